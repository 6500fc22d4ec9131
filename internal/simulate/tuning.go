package simulate

import (
	"math"
	"math/rand/v2"
)

var tuningFamily = Family{
	Name:        "tuning",
	Description: "The yield of related reactions over a grid of two settings, for choosing the next experiment",
	Columns:     []Column{taskColumn("reaction"), number("temperature", Input, 0), number("ph", Input, 1), number("yield", Output, 1)},
	Tasks:       150,
	draw:        reaction,
}

// peak is a tilted Gaussian hill over the unit square.
type peak struct{ height, u, v, along, across, angle float64 }

func newPeak(rng *rand.Rand, height float64) peak {
	return peak{
		height: height, u: uniform(rng, 0.1, 0.9), v: uniform(rng, 0.1, 0.9),
		along: uniform(rng, 0.25, 0.45), across: uniform(rng, 0.12, 0.25), angle: uniform(rng, 0.2, 1.2),
	}
}

func (p peak) at(u, v float64) float64 {
	u, v = u-p.u, v-p.v
	sin, cos := math.Sincos(p.angle)
	along, across := (u*cos+v*sin)/p.along, (v*cos-u*sin)/p.across
	return p.height * math.Exp(-(along*along+across*across)/2)
}

// reaction draws yields in percent, with noise of one point. They have a main peak, and a lesser one
// elsewhere to mislead a greedy search.
func reaction(rng *rand.Rand) [][]float64 {
	height, floor := uniform(rng, 35, 55), uniform(rng, 8, 18)
	main, lesser := newPeak(rng, height), newPeak(rng, height*uniform(rng, 0.2, 0.45))
	var temperatures, pHs, yields []float64
	for temperature := 40.0; temperature <= 90; temperature += 5 {
		for pH := 5.0; pH <= 9; pH += 0.5 {
			u, v := (temperature-40)/50, (pH-5)/4
			temperatures, pHs = append(temperatures, temperature), append(pHs, pH)
			yields = append(yields, floor+main.at(u, v)+lesser.at(u, v)+rng.NormFloat64())
		}
	}
	return [][]float64{temperatures, pHs, yields}
}
