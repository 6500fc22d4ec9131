package task

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// roughen makes an episode less regular than its task was: the rows move a little along x, and each y is
// stretched by a changing factor. A network that has met such contexts knows one, and does not force it to fit.
func roughen(e *Episode, shape *Shape, rng *rand.Rand) {
	// The deviations of the moves, in those of x, and of the factor's log. Each is drawn from a seventh of this up.
	const mostMove, mostStretch = 0.1, 0.6
	size := func(most float64) float64 { return logUniform(rng, 0.15*most, most) }

	all, inputs, outputs := e.All(), len(shape.Inputs), len(shape.Outputs)
	spreads := make([]float64, inputs)
	for d, input := range shape.Inputs {
		if input.Gap > 0 && !input.Derived {
			spreads[d] = stat.PopStdDev(column(all.X, inputs, d), nil)
		}
	}
	// Readings that are intervals keep their steps.
	for output := 0; output < outputs && len(all.Slack) == 0; output++ {
		if ys := column(all.Y, outputs, output); len(ys) > 1 {
			base, stretch := baseline(ys, rng), size(mostStretch)
			for row, w := range wobble(&all, spreads, rng) {
				y := &all.Y[row*outputs+output]
				*y = float32(base + (float64(*y)-base)*math.Exp(stretch*w-stretch*stretch))
			}
		}
	}
	move := size(mostMove)
	for d, spread := range spreads {
		if spread > 0 {
			for row, w := range wobble(&all, spreads, rng) {
				all.X[row*inputs+d] += float32(move * spread * w)
			}
		}
	}
	copy(e.Target.X, all.X[copy(e.Context.X, all.X):])
	copy(e.Target.Y, all.Y[copy(e.Context.Y, all.Y):])
}

// baseline returns a value just past the end at which readings crowd. They stay on their side of it.
func baseline(ys []float64, rng *rand.Rand) float64 {
	margin := 0.2 * stat.PopStdDev(ys, nil) * rng.Float64()
	if stat.Skew(ys, nil) < 0 {
		return slices.Max(ys) + margin
	}
	return slices.Min(ys) - margin
}

// wobble returns a random function of deviation 1 at each row. It is part noise and part waves, whose
// frequencies have the heavy tail of a rough process.
func wobble(p *Points, spreads []float64, rng *rand.Rand) []float64 {
	const waves = 8
	noise, usual := rng.Float64(), logUniform(rng, 1, 20)
	values, frequencies := make([]float64, p.Rows), make([]float64, len(spreads))
	for row := range values {
		values[row] = noise * rng.NormFloat64()
	}
	for range waves {
		phase, scale := 2*math.Pi*rng.Float64(), usual/(math.Abs(rng.NormFloat64())+1e-9)
		for d, spread := range spreads {
			if spread > 0 {
				frequencies[d] = scale * rng.NormFloat64() / spread
			}
		}
		for row := range values {
			angle := phase
			for d, frequency := range frequencies {
				angle += frequency * float64(p.Input(row, d))
			}
			values[row] += math.Sqrt(2*(1-noise*noise)/waves) * math.Cos(angle)
		}
	}
	return values
}

func logUniform(rng *rand.Rand, low, high float64) float64 {
	return low * math.Pow(high/low, rng.Float64())
}

// column returns one column of a matrix, without its gaps.
func column(matrix []float32, cols, c int) (values []float64) {
	for i := c; i < len(matrix); i += cols {
		if Seen(matrix[i]) {
			values = append(values, float64(matrix[i]))
		}
	}
	return values
}
