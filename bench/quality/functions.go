package main

import (
	"math"
	"math/rand/v2"
)

// An objective is a standard test function, moved to the unit cube, with its least value.
type objective struct {
	name   string
	inputs int
	least  float64
	at     func(u []float64) float64
}

var objectives = []objective{
	{"branin", 2, 0.397887357729738, func(u []float64) float64 {
		x, y := 15*u[0]-5, 15*u[1]
		return square(y-5.1*x*x/(4*math.Pi*math.Pi)+5*x/math.Pi-6) + 10*(1-1/(8*math.Pi))*math.Cos(x) + 10
	}},
	{"camel", 2, -1.031628453489877, func(u []float64) float64 {
		x, y := 6*u[0]-3, 4*u[1]-2
		return (4-2.1*x*x+x*x*x*x/3)*x*x + x*y + (4*y*y-4)*y*y
	}},
	{"hartmann3", 3, -3.86278214782076, hartmann(
		[4][]float64{{3, 10, 30}, {0.1, 10, 35}, {3, 10, 30}, {0.1, 10, 35}},
		[4][]float64{{3689, 1170, 2673}, {4699, 4387, 7470}, {1091, 8732, 5547}, {381.5, 5743, 8828}})},
	{"rosenbrock4", 4, 0, func(u []float64) (sum float64) {
		for i := range len(u) - 1 {
			x, next := 4.096*u[i]-2.048, 4.096*u[i+1]-2.048
			sum += 100*(next-x*x)*(next-x*x) + (1-x)*(1-x)
		}
		return sum
	}},
	{"hartmann6", 6, -3.32236801141551, hartmann(
		[4][]float64{{10, 3, 17, 3.5, 1.7, 8}, {0.05, 10, 17, 0.1, 8, 14}, {3, 3.5, 1.7, 10, 17, 8}, {17, 8, 0.05, 10, 0.1, 14}},
		[4][]float64{{1312, 1696, 5569, 124, 8283, 5886}, {2329, 4135, 8307, 3736, 1004, 9991}, {2348, 1451, 3522, 2883, 3047, 6650}, {4047, 8828, 8732, 5743, 1091, 381}})},
}

func square(x float64) float64 { return x * x }

func hartmann(steepness, centres [4][]float64) func([]float64) float64 {
	return func(u []float64) (sum float64) {
		for i, depth := range []float64{1, 1.2, 3, 3.2} {
			var distance float64
			for j, x := range u {
				distance += steepness[i][j] * square(x-centres[i][j]/1e4)
			}
			sum -= depth * math.Exp(-distance)
		}
		return sum
	}
}

// related returns a function that is moved by up to 5% of each range, and scaled by up to 10%.
func (o objective) related(rng *rand.Rand) objective {
	shift, scale, at := randomPoint(rng, o.inputs), 0.9+0.2*rng.Float64(), o.at
	o.least, o.at = scale*o.least, func(u []float64) float64 {
		moved := make([]float64, len(u))
		for i := range u {
			moved[i] = u[i] + 0.1*(shift[i]-0.5)
		}
		return scale * at(moved)
	}
	return o
}

func randomPoint(rng *rand.Rand, inputs int) []float64 {
	u := make([]float64, inputs)
	for i := range u {
		u[i] = rng.Float64()
	}
	return u
}
