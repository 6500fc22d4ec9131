package simulate

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// The kernels of the paper's one-dimensional experiment, and of the noise that it trains under.
var (
	PaperRBF      = RBF(3, 3)
	PaperMatern   = Matern32(3, 3)
	PaperPeriodic = Fourier(3, 3, 2*math.Pi, 10)
	PeriodicNoise = Fourier(1, 1, math.Pi, 30)
)

// The paper's numbers of points on a function.
const (
	PaperTrainPoints = 50
	PaperTestPoints  = 100
)

const paperJitter = 1e-4

// PaperGP returns a source of the functions of the paper's one-dimensional experiment, on an even grid
// of two or more points over [-4, 4]. Each is centred and then, if noisy, given its own draw of the
// periodic noise. The source is safe for concurrent use.
func PaperGP(kernel Kernel, points int, noisy bool) Curves {
	grid := floats.Span(make([]float64, points), -4, 4)
	signal, noise := kernel.sampler(grid, paperJitter), PeriodicNoise.sampler(grid, paperJitter)
	return func(rng *rand.Rand) (x, y []float64) {
		y = signal(rng)
		floats.AddConst(-stat.Mean(y, nil), y)
		if noisy {
			floats.Add(y, noise(rng))
		}
		return slices.Clone(grid), y
	}
}

func paperFamily(name, title string, kernel Kernel, noisy bool) Family {
	gp := sync.OnceValue(func() Curves { return PaperGP(kernel, PaperTrainPoints, noisy) })
	return curveFamily(name, "The paper's functions on a grid: "+title, 1000,
		func(rng *rand.Rand) (x, y []float64) { return gp()(rng) })
}
