package dist

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"
)

func single(mean, sd float32) Mixture { return Mixture{[]float32{1}, []float32{mean}, []float32{sd}} }

func TestDistributionMatchesGonum(t *testing.T) {
	type oracle interface {
		distuv.Quantiler
		distuv.LogProber
		Mean() float64
		StdDev() float64
		CDF(float64) float64
		Survival(float64) float64
	}
	for want, w := range map[oracle]*Warp{
		distuv.Normal{Mu: 1, Sigma: 0.5}:     nil,
		distuv.Normal{Mu: 16, Sigma: 3}:      {Origin: 10, Unit: 2, Scale: 3},
		distuv.LogNormal{Mu: 2.5, Sigma: 1.}: {Kind: Log, Center: 0.5, Scale: 2, High: 50},
	} {
		d := Distribution{Mixture: single(1, 0.5), Warp: w}
		near(t, "Mean", d.Mean(), want.Mean(), 1e-12)
		near(t, "StdDev", d.StdDev(), want.StdDev(), 1e-12)
		levels, ys := []float64{0.01, 0.5, 0.9}, make([]float64, 3)
		d.Quantiles(ys, levels)
		for i, y := range ys {
			near(t, "Quantiles", y, want.Quantile(levels[i]), 1e-12)
			near(t, "Quantile", d.Quantile(levels[i]), y, 0)
			near(t, "CDF", d.CDF(y), want.CDF(y), 1e-12)
			near(t, "Survival", d.Survival(y), want.Survival(y), 1e-12)
			near(t, "LogProb", d.LogProb(y), want.LogProb(y), 1e-12)
		}
	}
}

// expect integrates f(y) under d, piece by piece between the warp's knots and the kink.
func expect(d Distribution, kink float64, f func(y float64) float64) float64 {
	w := d.Warp
	return average(d.Mixture, func(c distuv.Normal) (sum float64) {
		from, to := c.Mu-12*c.Sigma, c.Mu+12*c.Sigma
		cuts := []float64{from, to, w.standardise(w.Low), w.standardise(w.High), w.Forward(kink)}
		cuts = mapped(cuts, func(z float64) float64 { return min(max(z, from), to) })
		slices.Sort(cuts)
		for i := 1; i < len(cuts); i++ {
			sum += quad.Fixed(func(z float64) float64 { return c.Prob(z) * f(w.Inverse(z)) }, cuts[i-1], cuts[i], 200, nil, 0)
		}
		return sum
	})
}

func TestClosedFormsMatchQuadrature(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 0))
	mixtures := []Mixture{single(0, 1e-6), single(1, 2e-5), single(100, 0.1), single(-9, 1), single(0, 40), single(500, 200)}
	for range 20 {
		mixtures = append(mixtures, randomMixture(rng, 3, 4, 2.5))
	}
	for _, kind := range allKinds {
		w := FitWarp(kind, skewed(300, 0))
		for _, m := range mixtures {
			d := Distribution{Mixture: m, Warp: &w}
			best := d.Quantile(0.7)
			mean := expect(d, best, func(y float64) float64 { return y })
			sd := math.Sqrt(expect(d, best, func(y float64) float64 { return (y - mean) * (y - mean) }))
			near(t, kind.String()+" mean", d.Mean(), mean, 1e-5*sd)
			near(t, kind.String()+" sd", d.StdDev(), sd, 1e-5*sd)
			near(t, kind.String()+" improvement above", d.ExpectedImprovement(best, true),
				expect(d, best, func(y float64) float64 { return max(0, y-best) }), 1e-5*sd)
			near(t, kind.String()+" improvement below", d.ExpectedImprovement(best, false),
				expect(d, best, func(y float64) float64 { return max(0, best-y) }), 1e-5*sd)
		}
	}
}

func TestSmallSpreadOnLargeValues(t *testing.T) {
	for _, kind := range allKinds {
		w := FitWarp(kind, []float64{1e9 - 0.01, 1e9 + 0.01})
		near(t, "Forward", w.Forward(1e9+0.01), 1, 1e-4)
		mean, sd := Distribution{Mixture: single(1, 0.01), Warp: &w}.Moments()
		near(t, kind.String()+" mean", mean, 1e9+0.01, 2e-6)
		near(t, kind.String()+" sd", sd, 1e-4, 2e-5)
	}
}

func TestConstantValues(t *testing.T) {
	for _, kind := range allKinds {
		for _, y := range []float64{0.1, 7e12, 0, -3} {
			if kind == Log && y <= 0 {
				continue
			}
			w := FitWarp(kind, []float64{y, y, y})
			d := Distribution{Mixture: single(0, 0.01), Warp: &w}
			near(t, "Forward", w.Forward(y), 0, 1e-9)
			near(t, "Mean", d.Mean(), y, 1e-9*math.Abs(y))
			if sd := d.StdDev(); w.Check() != nil || !(sd > 0 && sd < 1e-5*max(1, y)) {
				t.Errorf("%v of %g: deviation %g, check %v", kind, y, sd, w.Check())
			}
		}
	}
}

func TestNoAllocation(t *testing.T) {
	w := FitWarp(Asinh, skewed(50, -4))
	d := Distribution{Mixture: randomMixture(rand.New(rand.NewPCG(6, 0)), 50, 2, 1), Warp: &w}
	allocations := testing.AllocsPerRun(5, func() {
		d.Mixture.Rescale(1, 1)
		_ = d.Mean() + d.Quantile(0.1) + d.CDF(1) + d.LogProb(1) + d.ExpectedImprovement(1, true)
	})
	near(t, "allocations", allocations, 0, 0)
}

func BenchmarkMoments(b *testing.B) {
	for _, kind := range allKinds {
		b.Run(kind.String(), func(b *testing.B) {
			w := FitWarp(kind, skewed(300, 0))
			d := Distribution{Mixture: randomMixture(rand.New(rand.NewPCG(7, 0)), 12, 0.2, 0.5), Warp: &w}
			for b.Loop() {
				d.Moments()
			}
		})
	}
}
