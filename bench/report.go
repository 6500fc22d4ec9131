//go:build unix

package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// header starts a Markdown table, and row adds to it.
func header(cells ...string) {
	fmt.Println()
	row(cells...)
	fmt.Println("|" + strings.Repeat("---|", len(cells)))
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

// digits spells a positive number to about three figures.
func digits(v float64) string {
	if v >= 100 {
		return count(int(math.Round(v)))
	}
	return strconv.FormatFloat(v, 'f', 2-int(math.Floor(math.Log10(max(v, 1)))), 64)
}

// count spells a whole number with commas.
func count(n int) string { return message.NewPrinter(language.English).Sprint(n) }

// duration spells seconds; 0 is a contender that is absent.
func duration(seconds float64) string {
	switch {
	case seconds == 0:
		return ""
	case seconds < 1e-3:
		return digits(seconds*1e6) + " µs"
	case seconds < 1:
		return digits(seconds*1e3) + " ms"
	}
	return digits(seconds) + " s"
}

func times(ratio float64) string {
	if ratio == 0 {
		return ""
	}
	return digits(ratio) + "×"
}

func megabytes(bytes float64) string { return digits(bytes/1e6) + " MB" }
func percent(share float64) string   { return digits(100*share) + "%" }
func perSecond(rate float64) string  { return digits(rate) + "/s" }

// A target is a bound on a figure, and the figure's spelling.
type target struct {
	bound   float64
	ceiling bool
	spell   func(float64) string
}

func atLeast(bound float64, spell func(float64) string) target { return target{bound, false, spell} }
func atMost(bound float64, spell func(float64) string) target  { return target{bound, true, spell} }

// ahead is the target of a ratio that has no other.
var ahead = atLeast(1, times)

func (t target) String() string {
	if t.ceiling {
		return "≤ " + t.spell(t.bound)
	}
	return "≥ " + t.spell(t.bound)
}

// judge spells a figure. One that misses its target is set in bold and kept for the list of misses.
// A figure of 0 was not measured.
func (b *bench) judge(what string, figure float64, t target) string {
	switch {
	case figure == 0:
		return ""
	case t.ceiling && figure <= t.bound, !t.ceiling && figure >= t.bound:
		return t.spell(figure)
	}
	b.misses = append(b.misses, fmt.Sprintf("%s: %s, where the target is %s", what, t.spell(figure), t))
	return "**" + t.spell(figure) + "**"
}

// reportFigure prints a row of what was measured, the figure and its target.
func (b *bench) reportFigure(what string, figure float64, t target) {
	row(what, b.judge(what, figure, t), t.String())
}

// reportRatio prints a row of what was measured, heed's time, PyTorch's, their ratio and its target.
func (b *bench) reportRatio(what string, heed, torch float64, t target) {
	row(what, duration(heed), duration(torch), b.judge(what, torch/heed, t), t.String())
}

func (b *bench) printMisses() {
	fmt.Print("## Misses\n\n")
	for _, miss := range b.misses {
		fmt.Printf("- %s.\n", miss)
	}
	if len(b.misses) == 0 {
		fmt.Println("None among the figures above.")
	}
	fmt.Println()
}
