package dist

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"
)

func TestSupportsAgreeWithTheirReadings(t *testing.T) {
	inf := math.Inf(1)
	counts, grades := FitCounts([]float64{0, 0, 1, 2, 5, 40, 900}, 1), FitCuts(1, 1, []float64{50, 2, 30, 18})
	for name, d := range map[string]Distribution{
		"counts":      {Warp: &counts, Support: &Support{High: inf, Step: 1}},
		"grades":      {Warp: &grades, Support: &Support{Low: 1, High: 4, Step: 1}},
		"tenths":      {Support: &Support{Low: -inf, High: inf, Step: 0.1}},
		"odd numbers": {Warp: &Warp{Unit: 4}, Support: &Support{Low: -inf, High: 3, Origin: 1, Step: 2}},
		"marks":       {Warp: &Warp{Origin: 90, Unit: 10}, Support: &Support{High: 100}},
		"amounts":     {Warp: &counts, Support: &Support{High: inf}},
	} {
		for _, c := range [][2]float32{{0, 1}, {-1.5, 0.3}, {1, 0.05}, {-3, 0.5}, {0.5, 0.4}} {
			// The readings at even levels of two components stand in for draws.
			const each = 100_000
			var ys []float64
			d.Mixture = Mixture{Weight: []float32{0.5, 0.5}, Mean: []float32{c[0], c[0] + c[1]}, SD: []float32{c[1], c[1] / 2}}
			for i := range 2 * each {
				ys = append(ys, d.Reading(float64(d.Mixture.Mean[i%2])+float64(d.Mixture.SD[i%2])*mathext.NormalQuantile((float64(i/2)+0.5)/each)))
			}
			share := func(keep func(y float64) bool) (sum float64) {
				for _, y := range ys {
					if keep(y) {
						sum += 0.5 / each
					}
				}
				return sum
			}
			mean, sd := stat.PopMeanStdDev(ys, nil)
			check := func(what string, got, want, tolerance float64) {
				if !(math.Abs(got-want) <= tolerance) {
					t.Errorf("%s, from %v: %s is %v, not %v", name, c, what, got, want)
				}
			}
			check("the mean", d.Mean(), mean, 0.005*sd+1e-4)
			check("the deviation", d.StdDev(), sd, 0.01*sd+3e-3)
			for _, level := range []float64{0.05, 0.5, 0.95} {
				q := d.Quantile(level)
				under, over := share(func(y float64) bool { return y < q }), share(func(y float64) bool { return y > q })
				check(fmt.Sprint("the chance under ", q), d.Under(q), under, 1e-4)
				check(fmt.Sprint("the chance over ", q), d.Survival(q), over, 1e-4)
				if under > level+1e-4 || over > 1-level+1e-4 {
					t.Errorf("%s, from %v: %v is not the quantile at %v", name, c, q, level)
				}
				if at := 1 - under - over; at > 1e-3 {
					check(fmt.Sprint("the chance of ", q), math.Exp(d.LogProb(q)), at, 1e-4)
				}
			}
			if best := d.Quantile(0.3); d.Support.Step == 0 || d.Chances() != nil {
				for i, y := range ys {
					ys[i] = max(y-best, 0)
				}
				check("the expected improvement", d.ExpectedImprovement(best, true), stat.Mean(ys, nil), 0.005*sd+1e-4)
			}
		}
	}
}

func TestStepsPrintAsTheyWereTyped(t *testing.T) {
	for step, want := range map[float64]string{0.1: "0.3", 0.05: "0.15", 0.7: "2.1", 2.5: "7.5"} {
		if got := fmt.Sprint((&Support{High: 9, Step: step}).nearest(3.2 * step)); got != want {
			t.Errorf("three steps of %v are %s", step, got)
		}
	}
}
