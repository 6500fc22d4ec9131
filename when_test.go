package heed_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/heed-np/heed"
)

// failing writes units whose wear rises ever faster to 1 at the end of their lives. Their rows stop there, or at an age.
func failing(seed uint64, units, age int) (text string, crossings []float64) {
	rng, rows := rand.New(rand.NewPCG(seed, 0)), []string{"unit,cycle,wear"}
	for unit := range units {
		life := 30 * math.Exp(0.25*rng.NormFloat64())
		for cycle := 1; cycle <= min(int(life), age); cycle++ {
			rows = append(rows, fmt.Sprintf("%d,%d,%.3f", unit, cycle, math.Exp((float64(cycle)-life)/8)+0.05*rng.NormFloat64()))
		}
		crossings = append(crossings, math.Ceil(life+8*math.Log(0.8)))
	}
	return strings.Join(rows, "\n"), crossings
}

func TestWhenAllowsForUnitsThatLeaveOnFailing(t *testing.T) {
	past, _ := failing(1, 150, 100)
	m := must(heed.Train(t.Context(), csv(past), heed.Config{Task: []string{"unit"}, X: []string{"cycle"}, Y: []string{"wear"}, Forecast: "cycle", Steps: 200, Ensemble: 1}))
	seen, crossings := failing(2, 100, 8)
	out, _, err := m.When(t.Context(), csv(seen), heed.WhenOptions{Above: map[string]float64{"": 0.8}})
	var early, late float64
	for row, unit := range floats(must(out, err), "unit") {
		if !(crossings[int(unit)] >= floats(out, "cycle_q0.05")[row]) {
			early++
		}
		if !(crossings[int(unit)] >= floats(out, "cycle_q0.5")[row]) {
			late++
		}
	}
	if early > 12 || late < 25 || late > 75 {
		t.Errorf("of 100 units, %v crossed before their 5%% quantile and %v before their median", early, late)
	}
}

func TestWhenListsTheSoonestFirst(t *testing.T) {
	seen := csv("plant,day,soil,dose,height,leaves\nslow,1,clay,1,0,3\nslow,3,clay,1,2,3\npast,5,clay,1,8,6\npast,6,clay,1,10,6\n" +
		"fast,2,clay,1,1.9,5.7\nfast,3,clay,1,3.8,5.7\nnew,1,clay,1,,\n")
	options := heed.WhenOptions{Above: map[string]float64{"height": 6.5}}
	out, warnings, err := plantModel().When(t.Context(), seen, options)
	ids, _ := must(must(out, err).Column("plant")).Labels()
	if got := fmt.Sprint(out.Names(), ids, floats(out, "day_last")); got != "[plant day_last day_q0.05 day_q0.5 day_q0.95 p_crossed] [past fast slow] [6 3 3]" {
		t.Error(got)
	}
	near(t, "the median of one that is past", floats(out, "day_q0.5")[0], 6, 0)
	near(t, "the median of the fast one", floats(out, "day_q0.5")[1], 5, 1)
	if len(ofKind(warnings, heed.WithoutContext)) != 1 {
		t.Errorf("the warnings are %v", warnings)
	}
	options.Horizon = 1
	if out, _, err = plantModel().When(t.Context(), seen, options); !math.IsNaN(floats(must(out, err), "day_q0.5")[2]) || floats(out, "p_crossed")[2] > 0.1 {
		t.Errorf("within a day, the medians are %v", floats(out, "day_q0.5"))
	}
	for want, options := range map[string]heed.WhenOptions{
		"limit of one y": {}, "COL=V": {Above: map[string]float64{"": 1}}, "Horizon is -1": {Above: options.Above, Horizon: -1},
		"must be less than": {Above: options.Above, Below: map[string]float64{"height": 7}},
	} {
		_, _, err := plantModel().When(t.Context(), seen, options)
		wantError(t, err, want)
	}
	_, _, err = plantModel().When(t.Context(), nil, options)
	wantError(t, err, "readings so far")
}
