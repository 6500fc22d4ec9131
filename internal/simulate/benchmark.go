package simulate

import (
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"
	lapack "gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/mat"
)

// Benchmark is a kernel of the public GP benchmark, from the papers on bootstrapping (Lee et al.
// 2020) and transformer (Nguyen and Grover 2022) neural processes.
type Benchmark int

// The benchmark's kernels.
const (
	BenchmarkRBF Benchmark = iota
	BenchmarkMatern
	BenchmarkPeriodic
)

// Each function has its own length and scale, uniform on these ranges.
const (
	minLength, maxLength = 0.1, 0.6
	minScale, maxScale   = 0.1, 1.0
	benchmarkNugget      = 0.02 * 0.02
)

func (b Benchmark) kernel(scale, length, period float64) Kernel {
	switch b {
	case BenchmarkMatern:
		return Matern52(scale*scale, length)
	case BenchmarkPeriodic:
		return ExpSine(scale*scale, length, period)
	}
	return RBF(scale*scale, length)
}

// Draw returns n >= 1 noisy points of a new function. They are in random order, so the first
// few serve as a context.
func (b Benchmark) Draw(rng *rand.Rand, n int) (x, y []float64) {
	kernel := b.kernel(uniform(rng, minScale, maxScale), uniform(rng, minLength, maxLength), uniform(rng, 0.1, 0.5))
	x = uniforms(rng, n, -2, 2)
	return x, kernel.sampler(x, benchmarkNugget)(rng)
}

// BenchmarkSizes draws the numbers of context points and of held-out targets. The benchmark draws
// them once for each batch of 16 functions.
func BenchmarkSizes(rng *rand.Rand) (context, targets int) {
	context = between(rng, 3, 46)
	return context, between(rng, 3, 49-context)
}

func benchmarkFamily(name, title string, b Benchmark) Family {
	return curveFamily(name, "Functions of the public GP benchmark: "+title, 20000,
		func(rng *rand.Rand) (x, y []float64) { return b.Draw(rng, 50) })
}

// The size of the grid on which the Bayes limit integrates.
const (
	gridLengths = 24
	gridScales  = 16
)

// BayesLimit returns the log density of each point after the first context ones, given those, under
// the exact Gaussian process averaged over its length and scale by their posterior. No model
// scores higher on average. It is not defined for BenchmarkPeriodic.
func (b Benchmark) BayesLimit(x, y []float64, context int) ([]float64, error) {
	if b == BenchmarkPeriodic {
		return nil, errors.New("the Bayes limit is not worked out for the periodic kernel")
	}
	if len(x) != len(y) || context < 1 || context >= len(x) {
		return nil, errors.New("the Bayes limit needs a y for each x, a context and a target")
	}
	const cells = gridLengths * gridScales
	targets := len(x) - context
	evidence, joint := make([]float64, cells), mat.NewDense(targets, cells, nil)
	logProbs := make([]float64, targets)
	for i := range gridLengths {
		length := logGrid(minLength, maxLength, i, gridLengths)
		problem := tridiagonalise(b.kernel(1, length, 0), x, y, context)
		for j := range gridScales {
			scale, cell := logGrid(minScale, maxScale, j, gridScales), i*gridScales+j
			// Under uniform priors a cell of a geometric grid weighs as its width does.
			evidence[cell] = math.Log(length*scale) + problem.regress(scale*scale, logProbs)
			floats.AddConst(evidence[cell], logProbs)
			joint.SetCol(cell, logProbs)
		}
	}
	total := floats.LogSumExp(evidence)
	for t := range logProbs {
		logProbs[t] = floats.LogSumExp(joint.RawRowView(t)) - total
	}
	return logProbs, nil
}

// logGrid returns the middle of cell i of n that divide a range geometrically.
func logGrid(from, to float64, i, n int) float64 {
	return from * math.Pow(to/from, (float64(i)+0.5)/float64(n))
}

// tridiagonal is a regression in the basis that makes the context's correlation matrix
// tridiagonal. There each further scale costs linear time in the context, not cubic.
type tridiagonal struct {
	diagonal, beside []float64
	rotated          *mat.Dense // a row for each context point: its y, then its correlation with each target
	observed         []float64  // the targets' y
}

func tridiagonalise(correlation Kernel, x, y []float64, m int) tridiagonal {
	t := tridiagonal{make([]float64, m), make([]float64, m), new(mat.Dense), y[m:]}
	basis := correlation.gram(x[:m], 0).RawSymmetric().Data
	reflectors, work := make([]float64, m), make([]float64, m)
	lapack.Implementation{}.Dsytrd(blas.Upper, m, basis, m, t.diagonal, t.beside[1:], reflectors, work, m)
	lapack.Implementation{}.Dorgtr(blas.Upper, m, basis, m, reflectors, work, m)

	columns := mat.NewDense(m, 1+len(t.observed), nil)
	for i := range m {
		columns.Set(i, 0, y[i])
		for j, at := range x[m:] {
			columns.Set(i, 1+j, correlation(x[i], at))
		}
	}
	t.rotated.Mul(mat.NewDense(m, m, basis).T(), columns)
	return t
}

// regress sets each target's log density under a signal of the given variance, and returns the
// context's log evidence, less a constant. It factors the covariance as L D L', a row at a time.
func (t tridiagonal) regress(variance float64, logProbs []float64) float64 {
	width := 1 + len(logProbs)
	buffer := make([]float64, 3*width)
	solved, withY, withSelf := buffer[:width], buffer[width:2*width], buffer[2*width:]
	pivot, logDet := 1.0, 0.0
	for i := range t.diagonal {
		below := variance * t.beside[i] / pivot
		pivot = variance*t.diagonal[i] + benchmarkNugget - below*below*pivot
		logDet += math.Log(pivot)
		inverse := 1 / pivot
		for j, v := range t.rotated.RawRowView(i) {
			solved[j] = v - below*solved[j]
			withY[j] += solved[j] * solved[0] * inverse
			withSelf[j] += solved[j] * solved[j] * inverse
		}
	}
	for j, y := range t.observed {
		miss := y - variance*withY[1+j]
		spread := variance + benchmarkNugget - variance*variance*withSelf[1+j]
		logProbs[j] = -(miss*miss/spread + math.Log(2*math.Pi*spread)) / 2
	}
	return -(withY[0] + logDet) / 2
}
