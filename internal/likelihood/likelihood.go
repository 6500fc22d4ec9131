// Package likelihood says how readings relate to the latent values of which a network predicts Gaussian
// mixtures. A reading is an interval of a latent value. That covers exact numbers, counts, yes or no,
// grades, limits and censoring; a class is several such readings.
package likelihood

import (
	"math"

	"github.com/heed-np/heed/internal/dist"
)

// A Likelihood relates one latent value to the readings of an output. It is safe for concurrent use.
type Likelihood struct {
	Output int
	Warp   dist.Warp
	// Support is nil if a reading can be any number.
	Support *dist.Support
	// Split is set if the latent value is one of those of a class, and says whether that has the Label.
	Split bool
	Label int
}

// Distribution returns the distribution of the reading, given that of the latent value.
func (l *Likelihood) Distribution(m dist.Mixture) dist.Distribution {
	return dist.Distribution{Mixture: m, Warp: &l.Warp, Support: l.Support}
}

// Decode returns the reading that a latent value gives.
func (l *Likelihood) Decode(z float64) float64 { return l.Distribution(dist.Mixture{}).Reading(z) }

// Reading returns what a value of the output says of this latent value. NaN is nothing.
func (l *Likelihood) Reading(y float64) float64 {
	if !l.Split || math.IsNaN(y) {
		return y
	} else if int(y) == l.Label {
		return 1
	}
	return 0
}

// Intervals reports whether a reading that is not censored can be more than a point.
func (l *Likelihood) Intervals() bool { return l.Support != nil && !l.Support.Exact }

// Encode returns the latent value that a model is shown for a value of the output, and how far its interval
// runs below and above that. The side is -1 for at most y, +1 for at least y, and else 0.
func (l *Likelihood) Encode(y float64, side int8) (z float32, slack [2]float32) {
	if y = l.Reading(y); math.IsNaN(y) || side == 0 && !l.Intervals() {
		return dist.Clamp(l.Warp.Observe(y)), slack
	}
	low, high := Censor(l.Distribution(dist.Mixture{}), y, side).Interval(y)
	shown := l.Warp.Observe(y)
	switch {
	case math.IsInf(high, -1): // at most zero, on the log scale
		return dist.Clamp(shown), slack
	case math.IsInf(low, -1) && math.IsInf(high, 1): // it says nothing
		return float32(math.NaN()), slack
	case math.IsInf(high-low, 1):
		shown = dist.TruncatedMean(low, high)
	}
	return dist.Clamp(shown), [2]float32{float32(max(shown-low, 0)), float32(max(high-shown, 0))}
}

// Censor returns the distribution of a reading that is cut off at y, on one side or, if that is 0, on none.
func Censor(d dist.Distribution, y float64, side int8) dist.Distribution {
	if side < 0 {
		d.Support = d.Support.Within(y, math.Inf(1))
	} else if side > 0 {
		d.Support = d.Support.Within(math.Inf(-1), y)
	}
	return d
}

// Given returns the likelihood for a task whose readings have this range. A limit gives way to a task that
// passes it, and a logarithm goes on through zero.
func (l Likelihood) Given(least, most float64) Likelihood {
	throughZero := l.Warp.Kind == dist.Log && least <= 0
	if s := l.Support; l.Split || !throughZero && (s == nil || s.Low <= least && most <= s.High) {
		return l
	}
	s := l.Support.Within(math.Inf(-1), math.Inf(1))
	if s.Exact = !l.Intervals(); least < s.Low {
		if s.Low = math.Inf(-1); least >= 0 && l.Support.Low > 0 && l.Warp.Kind != dist.Log {
			s.Low = 0
		}
	}
	if most > s.High {
		s.High = math.Inf(1)
	}
	if throughZero {
		if l.Warp = l.Warp.ThroughZero(); least == 0 {
			s.Low = 0
		}
	}
	l.Support = s
	return l
}
