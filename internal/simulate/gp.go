package simulate

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Kernel is a covariance function of one input.
type Kernel func(a, b float64) float64

// RBF is variance * exp(-r²/2), with r = |a - b| / length.
func RBF(variance, length float64) Kernel {
	return func(a, b float64) float64 {
		r := (a - b) / length
		return variance * math.Exp(-r*r/2)
	}
}

// Matern32 is variance * (1 + r) exp(-r), with r = √3 |a - b| / length.
func Matern32(variance, length float64) Kernel {
	return func(a, b float64) float64 {
		r := math.Sqrt(3) * math.Abs(a-b) / length
		return variance * (1 + r) * math.Exp(-r)
	}
}

// Matern52 is variance * (1 + r + r²/3) exp(-r), with r = √5 |a - b| / length.
func Matern52(variance, length float64) Kernel {
	return func(a, b float64) float64 {
		r := math.Sqrt(5) * math.Abs(a-b) / length
		return variance * (1 + r + r*r/3) * math.Exp(-r)
	}
}

// ExpSine is variance * exp(-2 sin²(π |a - b| / period) / length²).
func ExpSine(variance, length, period float64) Kernel {
	return func(a, b float64) float64 {
		r := math.Sin(math.Pi*(a-b)/period) / length
		return variance * math.Exp(-2*r*r)
	}
}

// Fourier is the paper's periodic kernel, h(a - b) - h(a) h(b) / (s + h(0)), where
//
//	h(t) = sum over f = 1..terms of s l cos(w t) / (π (1 + l² w²)),  w = 2π f / period
func Fourier(s, l, period float64, terms int) Kernel {
	base := 2 * math.Pi / period
	weights := make([]float64, terms)
	for f := range weights {
		w := base * float64(f+1)
		weights[f] = s * l / (math.Pi * (1 + l*l*w*w))
	}
	h := func(t float64) (sum float64) {
		// Chebyshev's recurrence gives every cosine from the first.
		first := math.Cos(base * t)
		last, cos := 1.0, first
		for _, weight := range weights {
			sum += weight * cos
			last, cos = cos, 2*first*cos-last
		}
		return sum
	}
	atZero := h(0)
	return func(a, b float64) float64 { return h(a-b) - h(a)*h(b)/(s+atZero) }
}

// gram returns the kernel at each pair of inputs, with nugget added on the diagonal.
func (k Kernel) gram(x []float64, nugget float64) *mat.SymDense {
	gram := mat.NewSymDense(len(x), nil)
	for i, a := range x {
		gram.SetSym(i, i, k(a, a)+nugget)
		for j, b := range x[:i] {
			gram.SetSym(j, i, k(a, b))
		}
	}
	return gram
}

// sampler returns a function that draws the zero-mean Gaussian process at x, with independent noise
// of the variance nugget, which must be far above rounding.
func (k Kernel) sampler(x []float64, nugget float64) func(*rand.Rand) []float64 {
	var cholesky mat.Cholesky
	if !cholesky.Factorize(k.gram(x, nugget)) {
		panic("simulate: the kernel is not a covariance")
	}
	upper := cholesky.RawU().(*mat.TriDense).RawTriangular()
	return func(rng *rand.Rand) []float64 {
		y := make([]float64, upper.N)
		for i := range y {
			floats.AddScaled(y[i:], rng.NormFloat64(), upper.Data[i*upper.Stride:][i:upper.N])
		}
		return y
	}
}
