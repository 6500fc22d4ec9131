package predict

import (
	"math/rand/v2"
	"slices"

	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/task"
)

// A departure is a part of one output that training did not prepare the members for: a change of level,
// an isolated peak, or spikes. It is taken out of what they are shown, and added to what they predict.
type departure struct {
	output int
	// chance is how likely it is to be there.
	chance float32
	// noise is set if it is drawn afresh for each reading, and so is no part of the level.
	noise bool
	// size gives its mean and deviation at one row.
	size func(row task.Points) (mean, sd float32)
}

// apply returns a row's mixture with the departure added. It may overwrite the old one.
func (d *departure) apply(m dist.Mixture, row task.Points) dist.Mixture {
	mean, sd := d.size(row)
	if mean == 0 && sd == 0 {
		return m
	}
	first := 0
	if d.chance < 1 {
		first, m = len(m.Weight), blend([]float32{1 - d.chance, d.chance}, []dist.Mixture{m, m})
	}
	for k := first; k < len(m.Weight); k++ {
		m.Mean[k], m.SD[k] = m.Mean[k]+mean, hypot(m.SD[k], sd)
	}
	return m
}

// blend returns a mixture of mixtures.
func blend(shares []float32, parts []dist.Mixture) (m dist.Mixture) {
	m.Weight = slices.Grow(m.Weight, len(parts)*len(parts[0].Weight))
	for i, part := range parts {
		for _, w := range part.Weight {
			m.Weight = append(m.Weight, w*shares[i])
		}
		m.Mean, m.SD = append(m.Mean, part.Mean...), append(m.SD, part.SD...)
	}
	return m
}

// draw adds the departure to some curves. Each of a posterior's departures has its own number.
func (d *departure) draw(curves *ensemble.Curves, draw *ensemble.Draw, number int) {
	if d.noise && draw.Level {
		return
	}
	means, sds := make([]float32, curves.Rows), make([]float32, curves.Rows)
	for row := range curves.Rows {
		means[row], sds[row] = d.size(draw.At.Slice(row, row+1))
	}
	for i := range curves.Count {
		rng := rand.New(rand.NewPCG(ops.Hash(draw.Key, uint64(i)), uint64(number)))
		var there bool
		var normal float32
		for row, curve := 0, curves.Curve(i); row < len(curve); row++ {
			if row == 0 || d.noise {
				there, normal = rng.Float32() < d.chance, float32(rng.NormFloat64())
			}
			if there {
				curve[row] += means[row] + sds[row]*normal
			}
		}
	}
}
