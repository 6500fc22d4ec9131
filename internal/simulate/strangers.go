package simulate

import (
	"math"
	"math/rand/v2"
)

// Parasitoids simulates n generations of hosts and their parasitoids, with crowding among the hosts and
// good and bad years (Beddington, Free and Lawton 1975).
func Parasitoids(rng *rand.Rand, n int) (p Populations) {
	const settling = 50
	growth, attack, luck := uniform(rng, 0.3, 1.2), uniform(rng, 2.5, 4), uniform(rng, 0.02, 0.2)
	hosts, parasitoids := 0.5, 0.2
	for t := -settling; t < n; t++ {
		spared := math.Exp(-attack * parasitoids)
		hosts, parasitoids = hosts*math.Exp(growth*(1-hosts))*spared*factor(rng, luck), hosts*(1-spared)*factor(rng, luck)
		if t >= 0 {
			p.Time, p.Predators, p.Prey = append(p.Time, float64(t)), append(p.Predators, parasitoids), append(p.Prey, hosts)
		}
	}
	return p
}

// Drifters simulates two populations that wander, in part together, and do not cycle.
func Drifters(rng *rand.Rand, n int) (p Populations) {
	memory, shared, size := uniform(rng, 0.5, 0.99), rng.Float64(), uniform(rng, 0.1, 0.7)
	both, own := rng.NormFloat64(), rng.NormFloat64()
	for t := range n {
		both, own = wander(rng, both, memory), wander(rng, own, memory)
		predators := shared*both + math.Sqrt(1-shared*shared)*own
		p.Time, p.Predators, p.Prey = append(p.Time, float64(t)), append(p.Predators, math.Exp(size*predators)), append(p.Prey, math.Exp(size*both))
	}
	return p
}
