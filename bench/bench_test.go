//go:build unix

package main

import (
	"slices"
	"testing"
)

func TestRaceAlternatesAndTakesMedians(t *testing.T) {
	var order []string
	scripted := func(name string, seconds ...float64) contender {
		return func() (next float64) {
			order, next, seconds = append(order, name), seconds[0], seconds[1:]
			return next
		}
	}
	got := (&bench{rounds: 3}).race(scripted("a", 9, 1, 2), nil, scripted("b", 4, 5, 3))
	if !slices.Equal(got, []float64{2, 0, 4}) || !slices.Equal(order, []string{"a", "b", "a", "b", "a", "b"}) {
		t.Errorf("medians %v in the order %v", got, order)
	}
}

func TestLeadMarksWhereHeedIsBehind(t *testing.T) {
	got := []string{lead(9, 2), lead(2, 2), lead(1, 2), lead(0, 2), lead(2, 0), megabytes(1234e6)}
	if want := []string{"4.50×", "1.00×", "**0.50×**", "", "", "1,234 MB"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
