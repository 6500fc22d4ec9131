package simulate

import (
	"math"
	"math/rand/v2"
)

// SineNoise is the deviation of the noise on a sine's points.
const SineNoise = 0.1

// Sine returns n noisy points, in random order, of a sine on [0, 2π) with an amplitude from 0.5 to 2
// and any phase.
func Sine(rng *rand.Rand, n int) (x, y []float64) {
	amplitude, phase := uniform(rng, 0.5, 2), uniform(rng, 0, 2*math.Pi)
	x, y = uniforms(rng, n, 0, 2*math.Pi), make([]float64, n)
	for i := range y {
		y[i] = amplitude*math.Sin(x[i]+phase) + SineNoise*rng.NormFloat64()
	}
	return x, y
}

var sinesFamily = curveFamily("sines", "Noisy sines of random amplitude and phase", 1000,
	func(rng *rand.Rand) (x, y []float64) { return Sine(rng, 30) })

// Correlated returns n >= 1 noisy points, in random order, of two smooth functions on [0, 10) whose
// correlation is 0.95. Each reading is missing (NaN) with a chance of 40%, whatever the other is.
func Correlated(rng *rand.Rand, n int) (x, first, second []float64) {
	const correlation, noise, gaps = 0.95, 0.05, 0.4
	x = uniforms(rng, n, 0, 10)
	draw := RBF(1, 0.7).sampler(x, 1e-8)
	first, second = draw(rng), draw(rng)
	read := func(level float64) float64 {
		if rng.Float64() < gaps {
			return math.NaN()
		}
		return level + noise*rng.NormFloat64()
	}
	for i, shared := range first {
		first[i] = read(shared)
		second[i] = read(correlation*shared + math.Sqrt(1-correlation*correlation)*second[i])
	}
	return x, first, second
}

var correlatedFamily = Family{
	Name:        "correlated",
	Description: "Two correlated outputs, each missing from 40% of the rows",
	Columns:     []Column{taskColumn("task"), number("x", Input, 4), number("y1", Output, 4), number("y2", Output, 4)},
	Tasks:       1000,
	draw: func(rng *rand.Rand) [][]float64 {
		x, first, second := Correlated(rng, 30)
		return [][]float64{x, first, second}
	},
}
