package simulate

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"
)

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %.9g, want %.9g within %.3g", what, got, want, tolerance)
	}
}

func TestKernelValues(t *testing.T) {
	for name, c := range map[string]struct {
		kernel       Kernel
		same, atUnit float64
	}{
		"periodic noise":     {PeriodicNoise, 0.0997636, -0.0291557},
		"paper periodic":     {PaperPeriodic, 0.3978214, 0.0737658},
		"paper RBF":          {PaperRBF, 3, 2.8378784},
		"paper Matern":       {PaperMatern, 3, 2.6564972},
		"benchmark RBF":      {BenchmarkRBF.kernel(2, 0.5, 0), 4, 0.5413411},
		"benchmark Matern":   {BenchmarkMatern.kernel(2, 1, 0), 4, 2.0959764},
		"benchmark periodic": {BenchmarkPeriodic.kernel(2, 0.5, 4), 4, 0.0732626},
	} {
		near(t, name+" k(0, 0)", c.kernel(0, 0), c.same, 1e-7)
		near(t, name+" k(0, 1)", c.kernel(0, 1), c.atUnit, 1e-7)
	}
}

func TestPaperFunctionsHaveTheirCovariance(t *testing.T) {
	const points, draws = 5, 40000
	centring := mat.NewDense(points, points, repeat(-1.0/points, points*points))
	for i := range points {
		centring.Set(i, i, 1-1.0/points)
	}
	x := []float64{-4, -2, 0, 2, 4}
	for _, noisy := range []bool{false, true} {
		gp, rng, samples := PaperGP(PaperPeriodic, points, noisy), seeded(1), mat.NewDense(draws, points, nil)
		for i := range draws {
			_, y := gp(rng)
			samples.SetRow(i, y)
		}
		var got mat.SymDense
		var want mat.Dense
		stat.CovarianceMatrix(&got, samples, nil)
		want.Product(centring, PaperPeriodic.gram(x, paperJitter), centring)
		if noisy {
			want.Add(&want, PeriodicNoise.gram(x, paperJitter))
		}
		if !mat.EqualApprox(&got, &want, 0.015) {
			t.Errorf("noisy %v: covariance\n%.3f\nwant\n%.3f", noisy, mat.Formatted(&got), mat.Formatted(&want))
		}
	}
}

// The oracle is a ratio of marginal likelihoods, each by gonum's normal on a fine, even grid.
func TestBayesLimitMatchesBruteForce(t *testing.T) {
	marginal := func(b Benchmark, x, y []float64) float64 {
		var logProbs []float64
		for length := 0.105; length < 0.6; length += 0.01 {
			for scale := 0.11; scale < 1; scale += 0.02 {
				normal, _ := distmv.NewNormal(make([]float64, len(x)), b.kernel(scale, length, 0).gram(x, 0.02*0.02), nil)
				logProbs = append(logProbs, normal.LogProb(y))
			}
		}
		return floats.LogSumExp(logProbs)
	}
	for _, b := range []Benchmark{BenchmarkRBF, BenchmarkMatern} {
		for _, m := range []int{1, 6, 40} {
			x, y := b.Draw(seeded(uint64(m)), m+2)
			got, err := b.BayesLimit(x, y, m)
			if err != nil {
				t.Fatal(err)
			}
			context := marginal(b, x[:m], y[:m])
			for i := range got {
				x[m], y[m] = x[m+i], y[m+i]
				near(t, "log density", got[i], marginal(b, x[:m+1], y[:m+1])-context, 0.01)
			}
		}
	}
}

func TestBayesLimitOnTheBenchmark(t *testing.T) {
	rng, scores := seeded(2), make([]float64, 600)
	for i := range scores {
		m, n := BenchmarkSizes(rng)
		x, y := BenchmarkRBF.Draw(rng, m+n)
		logProbs, err := BenchmarkRBF.BayesLimit(x, y, m)
		if err != nil || m < 3 || n < 3 || m+n > 49 {
			t.Fatalf("%d context points and %d targets: %v", m, n, err)
		}
		scores[i] = stat.Mean(logProbs, nil)
	}
	mean, sd := stat.MeanStdDev(scores, nil)
	near(t, "limit", mean, 1.51, 3*stat.StdErr(sd, float64(len(scores))))
}

func TestBayesLimitRefuses(t *testing.T) {
	x := []float64{0, 1}
	if _, err := BenchmarkPeriodic.BayesLimit(x, x, 1); err == nil {
		t.Error("gave a limit for the periodic kernel")
	}
	if _, err := BenchmarkRBF.BayesLimit(x, x, 2); err == nil {
		t.Error("gave a limit with no targets")
	}
}

func BenchmarkBayesLimit(b *testing.B) {
	rng := seeded(3)
	for b.Loop() {
		m, n := BenchmarkSizes(rng)
		x, y := BenchmarkRBF.Draw(rng, m+n)
		if _, err := BenchmarkRBF.BayesLimit(x, y, m); err != nil {
			b.Fatal(err)
		}
	}
}
