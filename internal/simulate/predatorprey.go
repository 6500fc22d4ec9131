package simulate

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

// Populations holds counts of predators and prey, in order of time.
type Populations struct {
	Time, Predators, Prey []float64
}

// PredatorPreyPoints is the most points that the paper takes from one run.
const PredatorPreyPoints = 100

const maxEvents = 20000

// PredatorPrey simulates a new run and returns it at n of its events, chosen at random; n is 1 to
// 20,000. If noisy, each species gets 100 times its own draw of the periodic noise, so a count may
// be negative.
func PredatorPrey(rng *rand.Rand, n int, noisy bool) Populations {
	n = min(n, maxEvents)
	run := gillespie(rng)
	for len(run) < n {
		run = gillespie(rng)
	}
	var p Populations
	for i, e := range run {
		// Selection sampling: take each event with the chance wanted / left.
		if rng.IntN(len(run)-i) < n-len(p.Time) {
			p.Time, p.Predators, p.Prey = append(p.Time, e.time), append(p.Predators, e.predators), append(p.Prey, e.prey)
		}
	}
	if noisy {
		noise := PeriodicNoise.sampler(p.Time, paperJitter)
		floats.AddScaled(p.Predators, 100, noise(rng))
		floats.AddScaled(p.Prey, 100, noise(rng))
	}
	return p
}

// Survey simulates a new run and returns it as field counts would: at n evenly spaced times, and each
// wrong by a factor. Part of that factor is new at each count and part drifts; the sizes of both, up to
// about 50%, are drawn for each species and run.
func Survey(rng *rand.Rand, n int) (p Populations) {
	run := gillespie(rng)
	for len(run) < n {
		run = gillespie(rng)
	}
	for i, next := 0, 0; i < n; i++ {
		at := run[len(run)-1].time * float64(i) / float64(n)
		for run[next].time < at {
			next++
		}
		p.Time, p.Predators, p.Prey = append(p.Time, at), append(p.Predators, run[next].predators), append(p.Prey, run[next].prey)
	}
	for _, counts := range [][]float64{p.Predators, p.Prey} {
		fresh, drifting, memory, drift := rng.Float64()/2, rng.Float64()/2, rng.Float64(), rng.NormFloat64()
		for i := range counts {
			drift = wander(rng, drift, memory)
			counts[i] *= factor(rng, fresh) * math.Exp(drifting*drift)
		}
	}
	return p
}

// event is the state just after a birth or a death.
type event struct{ time, predators, prey float64 }

// gillespie simulates the stochastic Lotka-Volterra process exactly, until a species dies out or
// maxEvents have passed.
func gillespie(rng *rand.Rand) []event {
	e := event{0, math.Trunc(50 + rng.NormFloat64()), math.Trunc(100 + rng.NormFloat64())}
	run := make([]event, 0, maxEvents)
	for len(run) < maxEvents && e.predators > 0 && e.prey > 0 {
		meeting, death, birth := 0.01*e.predators*e.prey, 0.5*e.predators, e.prey
		total := 2*meeting + death + birth
		e.time += rng.ExpFloat64() / total
		switch u := total * rng.Float64(); {
		case u < meeting:
			e.predators++
		case u < meeting+death:
			e.predators--
		case u < meeting+death+birth:
			e.prey++
		default:
			e.prey--
		}
		run = append(run, e)
	}
	return run
}

func predatorPreyFamily(name, variant string, noisy bool) Family {
	return Family{
		Name:        name,
		Description: "Counts of predators and prey from a stochastic Lotka-Volterra process" + variant,
		Columns:     []Column{taskColumn("run"), number("time", Input, 4), number("predators", Output, 2), number("prey", Output, 2)},
		Tasks:       1000,
		draw: func(rng *rand.Rand) [][]float64 {
			p := PredatorPrey(rng, PredatorPreyPoints, noisy)
			return [][]float64{p.Time, p.Predators, p.Prey}
		},
	}
}
