package gp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/optimize"
)

// The places of the hyperparameters, which are logarithms.
const (
	logSignal = iota
	logNoise
	logRelevance
)

// leastNoise keeps the covariance well conditioned when readings are exact.
const leastNoise = 1e-8

// A normal is the prior of one hyperparameter.
type normal struct{ mean, sd float64 }

// priors lets lengths grow with the root of the number of inputs, as distances do. That of the noise is
// vague, since a simulator has none and a laboratory much.
func priors(inputs int) []normal {
	length := 0.3 * math.Sqrt(float64(inputs))
	return append([]normal{logSignal: {0, 1.5}, logNoise: {-5, 4}}, slices.Repeat([]normal{{-2 * math.Log(length), 2.5}}, inputs)...)
}

// relevanceSpread is the prior deviation of each log relevance from their mean, so that a few readings
// settle the lengths together before they tell them apart.
const relevanceSpread = 1.2

func kernelOf(logs []float64) Kernel {
	k := Kernel{Signal: math.Exp(logs[logSignal]), Noise: leastNoise + math.Exp(logs[logNoise])}
	for _, v := range logs[logRelevance:] {
		k.Relevance = append(k.Relevance, math.Exp(v))
	}
	return k
}

// Fit returns the likeliest kernel for some readings, under weak priors.
func Fit(r Readings) Kernel {
	const iterations, flat = 40, 0.02
	e := newEvidence(r)
	logs := make([]float64, len(e.priors))
	for i, prior := range e.priors {
		logs[i] = prior.mean
	}
	logs[logNoise] = -2 // from a low start, noise is apt to be fitted as short wiggles
	problem := optimize.Problem{
		Func: func(x []float64) float64 { return e.at(x).loss },
		Grad: func(gradient, x []float64) { copy(gradient, e.at(x).gradient) },
	}
	// A line search that stalls is an error, but still leaves the best point so far.
	found, _ := optimize.Minimize(problem, logs, &optimize.Settings{MajorIterations: iterations, GradientThreshold: flat}, &optimize.LBFGS{})
	if found != nil && !math.IsInf(found.F, 0) {
		logs = found.X
	}
	return kernelOf(logs)
}

// evidence is the negative log posterior of the hyperparameters, with its gradient, as last asked for.
type evidence struct {
	Readings
	priors []normal
	// gaps has the squared distances of each pair of points, input by input.
	gaps           []float64
	logs, gradient []float64
	loss           float64
}

func newEvidence(r Readings) *evidence {
	n := r.Len()
	e := &evidence{Readings: r, priors: priors(r.Width), gaps: make([]float64, n*(n+1)/2*r.Width)}
	for i, rest := 0, e.gaps; i < n; i++ {
		for j := i; j < n; j, rest = j+1, rest[r.Width:] {
			r.gaps(rest[:r.Width], r.point(i), r.point(j))
		}
	}
	return e
}

// at uses that the derivative of the loss by the covariance is (K⁻¹ - ααᵀ)/2, with α = K⁻¹y.
func (e *evidence) at(logs []float64) *evidence {
	if slices.Equal(logs, e.logs) {
		return e
	}
	e.logs, e.gradient, e.loss = slices.Clone(logs), make([]float64, len(logs)), 0
	k, n, width := kernelOf(logs), e.Len(), e.Width
	c := blas64.General{Rows: n, Cols: n, Stride: max(n, 1), Data: make([]float64, n*n)}
	correlations, slopes := make([]float64, n*(n+1)/2), make([]float64, n*(n+1)/2)
	for i, pair := 0, 0; i < n; i++ {
		for j := i; j < n; j, pair = j+1, pair+1 {
			correlations[pair], slopes[pair] = matern(floats.Dot(e.gaps[pair*width:][:width], k.Relevance))
			c.Data[i*n+j] = k.Signal*correlations[pair] + level
		}
	}
	factor, alpha, ok := factorise(c, k.Noise, e.Readings)
	if !ok {
		e.loss = math.Inf(1)
		return e
	}
	for i, w := range alpha {
		e.loss += w*w/2 + math.Log(factor.Data[i*n+i])
	}
	blas64.Trsv(blas.NoTrans, factor, blas64.Vector{N: n, Inc: 1, Data: alpha})
	inverse, _ := lapack64.Potri(factor) // the factorisation has shown that it exists
	for i, pair := 0, 0; i < n; i++ {
		for j := i; j < n; j, pair = j+1, pair+1 {
			weight := inverse.Data[i*n+j] - alpha[i]*alpha[j] // a pair off the diagonal counts twice
			if i == j {
				weight /= 2
				e.gradient[logNoise] += weight * (k.Noise - leastNoise)
			}
			e.gradient[logSignal] += weight * k.Signal * correlations[pair]
			floats.AddScaled(e.gradient[logRelevance:], weight*k.Signal*slopes[pair], e.gaps[pair*width:][:width])
		}
	}
	floats.Mul(e.gradient[logRelevance:], k.Relevance)
	for i, prior := range e.priors {
		e.addPrior(i, prior)
	}
	usual := normal{floats.Sum(logs[logRelevance:]) / float64(width), relevanceSpread}
	for d := range width { // the terms through the mean cancel
		e.addPrior(logRelevance+d, usual)
	}
	return e
}

func (e *evidence) addPrior(i int, prior normal) {
	z := (e.logs[i] - prior.mean) / prior.sd
	e.loss, e.gradient[i] = e.loss+z*z/2, e.gradient[i]+z/prior.sd
}
