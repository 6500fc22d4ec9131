package simulate

import (
	"math"
	"math/rand/v2"
)

var dosingFamily = Family{
	Name:        "dosing",
	Description: "Drug levels after repeated doses, with a kidney test and a detection limit",
	Columns: []Column{
		taskColumn("patient"), number("hour", Order, 0), number("weight", Input, 0), number("dose", Event, 0),
		number("creatinine", Past, 2), {Name: "level", Role: Output, Decimals: 2, Floor: 2},
	},
	Tasks: 150,
	draw:  patient,
}

// patient draws six days of care, with a row for each dose in mg, each test of creatinine in mg/dL, and each
// level of the drug in mg/L. The drug is cleared more slowly when creatinine is high.
func patient(rng *rand.Rand) [][]float64 {
	weight, dose := float64(between(rng, 50, 100)), float64(100*between(rng, 1, 4))
	volume, rate, kidney := 0.6*weight*factor(rng, 0.2), 0.08*factor(rng, 0.2), rng.NormFloat64()
	columns, none, level := make([][]float64, 5), math.NaN(), 0.0
	add := func(row ...float64) {
		for i, v := range row {
			columns[i] = append(columns[i], v)
		}
	}
	for start := 0.0; start < 144; start += 12 {
		if rng.Float64() < 0.25 {
			dose = float64(100 * between(rng, 1, 4))
		}
		kidney = wander(rng, kidney, 0.97)
		creatinine, wait := math.Exp(0.35*kidney), float64(between(rng, 2, 11))
		level += dose / volume
		add(start, weight, dose, none, none)
		if math.Mod(start, 24) == 0 {
			add(start+1, weight, none, creatinine*factor(rng, 0.05), none)
		}
		add(start+wait, weight, none, none, level*math.Exp(-wait*rate/creatinine)*factor(rng, 0.08))
		level *= math.Exp(-12 * rate / creatinine)
	}
	return columns
}
