package likelihood

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/heed-np/heed/internal/dist"
)

func encode(l Likelihood, y float64) float64 {
	z, _ := l.Encode(y, 0)
	return float64(z)
}

func TestAReadingIsTheIntervalThatGivesIt(t *testing.T) {
	inf := math.Inf(1)
	plain, counts := Likelihood{}, Likelihood{Support: &dist.Support{High: inf, Step: 1}}
	for _, c := range []struct {
		l         Likelihood
		y         float64
		side      int8
		low, high float64
	}{
		{plain, 0.6, 0, 0.6, 0.6}, {plain, 0.6, -1, -inf, 0.6}, {plain, 10, 1, 10, inf},
		{counts, 0, 0, -inf, 0.5}, {counts, 2, 0, 1.5, 2.5}, {counts, 2.25, 0, 1.75, 2.75}, {counts, 2, -1, -inf, 2.5}, {counts, 5, 1, 4.5, inf},
	} {
		z, slack := c.l.Encode(c.y, c.side)
		if low, high := float64(z-slack[0]), float64(z+slack[1]); math.Abs(low-c.low) > 1e-5 || math.Abs(high-c.high) > 1e-5 || math.IsNaN(low) {
			t.Errorf("%v on the side %d is %v to %v", c.y, c.side, low, high)
		}
	}
}

func TestALogScaleGivesWayToZeroAndBelow(t *testing.T) {
	trained := Likelihood{Warp: dist.FitWarp(dist.Log, []float64{53, 120, 300, 839})}
	for _, least := range []float64{0, -40} {
		l := trained.Given(least, 100)
		for _, y := range []float64{least, 1, 53, 839, 5000} {
			if back := l.Decode(encode(l, y)); math.Abs(back-y) > 1e-4*(1+math.Abs(y)) {
				t.Errorf("%v comes back as %v", y, back)
			}
		}
		if got, want := encode(l, 120), encode(trained, 120); math.Abs(got-want) > 1e-3 {
			t.Errorf("a usual reading is %v, and was %v", got, want)
		}
		if low := l.Decode(-100); (low < 0) != (least < 0) {
			t.Errorf("after a reading of %v the lowest is %v", least, low)
		}
	}
}

func TestLabelsAreChosenAsOftenAsTheirChances(t *testing.T) {
	const draws = 20_000
	chances, shares, rng := Chances([]float64{0.9, 0.05, 0.3, 0}), make([]float64, 4), rand.New(rand.NewPCG(1, 1))
	for range draws {
		shares[Choose(chances, []float64{rng.Float64(), rng.Float64(), rng.Float64(), rng.Float64()})] += 1.0 / draws
	}
	if !floats.EqualApprox(shares, []float64{0.72, 0.04, 0.24, 0}, 0.01) {
		t.Errorf("the shares are %v", shares)
	}
}
