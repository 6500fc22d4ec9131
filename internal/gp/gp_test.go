package gp

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
)

// wave is a sine of the first input, with noise. The second input and the label do nothing.
func wave(n int, noise float64) Readings {
	rng, r := rand.New(rand.NewPCG(1, 1)), Readings{Inputs: Inputs{Width: 3, Labels: 1}, Further: make([]float64, n)}
	for range n {
		x := rng.Float64()
		r.X, r.Y = append(r.X, x, rng.Float64(), float64(rng.IntN(4))), append(r.Y, math.Sin(8*x)+noise*rng.NormFloat64())
	}
	return r
}

func TestGradientAgreesWithDifferences(t *testing.T) {
	e, logs := newEvidence(wave(12, 0.1)), []float64{0.3, -3, 1, -1, 0.2}
	want := fd.Gradient(nil, func(x []float64) float64 { return e.at(x).loss }, logs, &fd.Settings{Formula: fd.Central})
	if got := e.at(logs).gradient; !floats.EqualApprox(got, want, 1e-5) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFitFindsTheNoiseAndWhatMatters(t *testing.T) {
	r := wave(80, 0.1)
	k := Fit(r)
	if math.Abs(math.Sqrt(k.Noise)-0.1) > 0.03 || k.Relevance[0] < 30*max(k.Relevance[1], k.Relevance[2]) {
		t.Errorf("the kernel is %+v", k)
	}
	at := Inputs{X: []float64{0.5, 0.5, 1, 3, 0.5, 1}, Width: 3, Labels: 1}
	mean, variance := k.Condition(r).Predict(at)
	if math.Abs(mean[0]-math.Sin(4)) > 0.1 || variance[0] > 0.01 || variance[1] < 0.3 || math.Abs(k.Condition(r).Covariance(at)[3]-variance[1]) > 1e-9 {
		t.Errorf("the means are %v and the variances %v", mean, variance)
	}
}
