package likelihood

import (
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/heed-np/heed/internal/dist"
)

// Continuous reads a number as the latent value itself, seen through a warp.
type Continuous struct{ warp dist.Warp }

// NewContinuous returns the likelihood of an output with this warp and least value in training. A
// skewed one that starts at zero is a count or an amount, and is held at zero or above.
func NewContinuous(warp dist.Warp, least float64) *Continuous {
	warp.Floor = warp.Kind == dist.Asinh && least == 0 && warp.Origin == 0
	return &Continuous{warp}
}

// Encode implements Likelihood.
func (c *Continuous) Encode(y float64) float32 { return dist.Clamp(c.warp.Observe(y)) }

// Decode implements Likelihood.
func (c *Continuous) Decode(z float64) float64 { return c.warp.Inverse(z) }

// Threshold implements Likelihood.
func (c *Continuous) Threshold(y float64) float64 { return c.warp.Forward(y) }

// Distribution implements Likelihood.
func (c *Continuous) Distribution(m dist.Mixture) dist.Distribution {
	return dist.Distribution{Mixture: m, Warp: &c.warp}
}

// Given implements Likelihood.
func (c *Continuous) Given(least float64) Likelihood {
	warp := c.warp
	switch {
	case warp.Kind == dist.Log && least <= 0:
		warp = warp.ThroughZero()
	case !warp.Floor || least >= 0:
		return c
	}
	warp.Floor = least == 0
	return &Continuous{warp}
}

// Loss implements Likelihood. A value that recurs was rounded, as ratings are, and so is spread over the
// interval that it stands for. Otherwise a network would gain more by spikes on the few values than by
// predicting them.
func (*Continuous) Loss(sorted []float32) Loss {
	const recurring = 4
	var values, steps []float32
	for first, end := range Runs(sorted) {
		step := float32(math.Inf(1))
		if first > 0 {
			step = sorted[first] - sorted[first-1]
		}
		if end < len(sorted) {
			step = min(step, sorted[end]-sorted[first])
		}
		if end-first >= recurring && end-first < len(sorted) {
			values, steps = append(values, sorted[first]), append(steps, step)
		}
	}
	return func(z float32, rng *rand.Rand) float32 {
		if at, found := slices.BinarySearch(values, z); found {
			return z + steps[at]*(rng.Float32()-0.5)
		}
		return z
	}
}

// Runs yields where each run of equal values starts and ends.
func Runs(sorted []float32) iter.Seq2[int, int] {
	return func(yield func(first, end int) bool) {
		for first, end := 0, 0; first < len(sorted); first = end {
			for end < len(sorted) && sorted[end] == sorted[first] {
				end++
			}
			if !yield(first, end) {
				return
			}
		}
	}
}
