// Package gp is Gaussian process regression whose hyperparameters are fitted to the readings in hand. It
// needs no past tasks, and works in float64, so that a search can close in on an optimum.
package gp

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// Inputs is points in rows of Width numbers, which span about one unit. The last Labels of each are ids,
// and are a unit apart if they differ.
type Inputs struct {
	X             []float64
	Width, Labels int
}

// Len returns the number of points.
func (in Inputs) Len() int { return len(in.X) / in.Width }

func (in Inputs) point(i int) []float64 { return in.X[i*in.Width:][:in.Width] }

// gaps sets dst to the squared distance between two points along each input.
func (in Inputs) gaps(dst, a, b []float64) {
	for d := range dst {
		if dst[d] = (a[d] - b[d]) * (a[d] - b[d]); d >= in.Width-in.Labels {
			dst[d] = min(dst[d], 1)
		}
	}
}

// Readings is standardised values at some points. Each has the variance Further besides the noise.
type Readings struct {
	Inputs
	Y, Further []float64
}

// A Kernel gives points at the distance r the covariance
//
//	Signal (1 + √5 r + 5r²/3) exp(-√5 r) + level,  r² = Σ Relevance_d (a_d - b_d)²
//
// which is Matern 5/2 round an unknown level. A reading has the further variance Noise.
type Kernel struct {
	Signal, Noise float64
	Relevance     []float64
}

// level is the prior variance of the constant that the function varies round.
const level = 1

// matern returns the correlation at a squared distance, and its derivative by that.
func matern(squared float64) (correlation, slope float64) {
	r := math.Sqrt(5 * squared)
	decay := math.Exp(-r)
	return (1 + r + r*r/3) * decay, -5.0 / 6 * (1 + r) * decay
}

// between returns the covariances of a's points, in rows, with b's.
func (k *Kernel) between(a, b Inputs) blas64.General {
	out := blas64.General{Rows: a.Len(), Cols: b.Len(), Stride: max(b.Len(), 1), Data: make([]float64, a.Len()*max(b.Len(), 1))}
	gaps := make([]float64, a.Width)
	for i := range out.Rows {
		for j := range out.Cols {
			a.gaps(gaps, a.point(i), b.point(j))
			correlation, _ := matern(floats.Dot(gaps, k.Relevance))
			out.Data[i*out.Stride+j] = k.Signal*correlation + level
		}
	}
	return out
}

// A Posterior is a kernel that has been conditioned on readings. It is safe for concurrent use.
type Posterior struct {
	Kernel
	inputs Inputs
	// factor is U in K = UᵀU, and whitened is U⁻ᵀy.
	factor   blas64.Triangular
	whitened []float64
}

// Condition returns the posterior given some readings.
func (k Kernel) Condition(r Readings) *Posterior {
	for ; ; k.Noise *= 10 { // only rounding can make the factorisation fail, and more noise mends that
		c := k.between(r.Inputs, r.Inputs)
		if factor, whitened, ok := factorise(c, k.Noise, r); ok || k.Noise > k.Signal {
			return &Posterior{Kernel: k, inputs: r.Inputs, factor: factor, whitened: whitened}
		}
	}
}

// factorise adds the noise to a covariance, of which it reads the upper half, and overwrites it with its factor.
func factorise(c blas64.General, noise float64, r Readings) (factor blas64.Triangular, whitened []float64, ok bool) {
	for i, further := range r.Further {
		c.Data[i*c.Stride+i] += noise + further
	}
	factor, ok = lapack64.Potrf(blas64.Symmetric{Uplo: blas.Upper, N: c.Rows, Stride: c.Stride, Data: c.Data})
	whitened = append(whitened, r.Y...)
	blas64.Trsv(blas.Trans, factor, blas64.Vector{N: len(whitened), Inc: 1, Data: whitened})
	return factor, whitened, ok
}

// basis returns, for each point, a row whose inner products are the covariance that the readings explain.
func (p *Posterior) basis(at Inputs) blas64.General {
	b := p.between(at, p.inputs)
	blas64.Trsm(blas.Right, blas.NoTrans, 1, p.factor, b)
	return b
}

func row(m blas64.General, i int) []float64 { return m.Data[i*m.Stride:][:m.Cols] }

// Predict returns the mean and the variance of the level at each point.
func (p *Posterior) Predict(at Inputs) (mean, variance []float64) {
	b := p.basis(at)
	mean, variance = make([]float64, b.Rows), make([]float64, b.Rows)
	for i := range b.Rows {
		mean[i], variance[i] = floats.Dot(row(b, i), p.whitened), max(p.Signal+level-floats.Dot(row(b, i), row(b, i)), 0)
	}
	return mean, variance
}

// Covariance returns that of the level at some points, row by row.
func (p *Posterior) Covariance(at Inputs) []float64 {
	b, c := p.basis(at), p.between(at, at)
	blas64.Gemm(blas.NoTrans, blas.Trans, -1, b, b, 1, c)
	return c.Data
}
