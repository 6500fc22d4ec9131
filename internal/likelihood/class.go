package likelihood

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A class has a latent value for each label, which says whether it is that one. So every model can learn it
// as it does yes or no.

// Chances turns, in place, the probability of a yes for each label into the probability of that label.
func Chances(yes []float64) []float64 {
	floats.AddConst(1e-12, yes) // in case all have underflowed
	floats.Scale(1/floats.Sum(yes), yes)
	return yes
}

// Choose draws a label with some chances, given an independent uniform number for each. A higher number
// favours its own label, so numbers that change little from row to row give labels that last.
func Choose(chances, uniforms []float64) (label int) {
	best := math.Inf(1)
	for i, u := range uniforms {
		// Of exponential waits at these rates, each is the shortest as often as its chance.
		if wait := -math.Log(u) / chances[i]; wait < best {
			label, best = i, wait
		}
	}
	return label
}
