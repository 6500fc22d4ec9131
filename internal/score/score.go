// Package score judges predictions against held-out readings, and recalibrates them.
//
// A score is a mean over rows. Rows of one task are correlated, so its standard error is over tasks.
package score

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/heed-np/heed/internal/dist"
)

// Outcome is one held-out reading with the prediction that was made for it.
type Outcome struct {
	Task, Output int
	ContextRows  int
	Forecast     bool    // the context came before the reading, not around it
	Y            float64 // in the user's units
	Dist         dist.Distribution
	Scale        Scale
	// Unit, if not 0, is the scale of its own series, by which training weighs its error.
	Unit float64
}

// levels holds CRPS's 0.05, 0.10, ..., 0.95 between the ends of the 95% interval. So the levels
// i places from either end bound a central interval.
var levels = func() (l [21]float64) {
	for i := range l {
		l[i] = float64(i) / 20
	}
	l[0], l[20] = 0.025, 0.975
	return l
}()

// quantiles holds a distribution's quantiles at levels.
type quantiles [len(levels)]float64

// CRPS returns the continuous ranked probability score of d at y, taken as twice the mean pinball
// loss at the levels 0.05, 0.10, ..., 0.95. It is in the units of y, and lower is better.
func CRPS(d dist.Distribution, y float64) float64 {
	var q quantiles
	d.Quantiles(q[1:20], levels[1:20])
	return q.crps(y)
}

// Error is the CRPS of an outcome. Where it has few values, that is exact: the ranked probability score.
func (o *Outcome) Error() float64 {
	const few = 12
	if s := o.Dist.Support; s != nil && s.High-s.Low < few*s.Step && s.Low <= o.Y && o.Y <= s.High {
		return s.Step * ChanceError(o.Dist.Chances(), int(math.Round((o.Y-s.Low)/s.Step)), Grades)
	}
	return CRPS(o.Dist, o.Y)
}

// covered returns the share of a reading that a central interval holds, where the distribution gives the
// probabilities from and to of lying below its two ends. So a step on the interval's end counts in part, and a
// right distribution of counts is not called too wide.
func covered(from, to, level float64) float64 {
	low, high := 0.5-level/2, 0.5+level/2
	if to-from > 1e-9 {
		return max(min(to, high)-max(from, low), 0) / (to - from)
	} else if low <= from && from <= high {
		return 1
	}
	return 0
}

func (q *quantiles) crps(y float64) float64 {
	var loss float64
	for i := 1; i < 20; i++ {
		loss += max(levels[i]*(y-q[i]), (1-levels[i])*(q[i]-y))
	}
	return 2 * loss / 19
}

// ContextGain returns, for one reading, its log density given its own task's context less the log
// of its mean density given other tasks' contexts. Average it with a [Mean]: near zero says that the
// model ignores what it is shown. With no foreign densities it is NaN.
func ContextGain(own float64, foreign []float64) float64 {
	if len(foreign) == 0 {
		return math.NaN()
	}
	return own - floats.LogSumExp(foreign) + math.Log(float64(len(foreign)))
}
