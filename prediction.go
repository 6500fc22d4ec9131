package heed

import (
	"math"

	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/internal/predict"
)

// A Prediction is the distribution of one row's y, reading noise included, in the user's units. Its
// methods have the names and meanings of gonum's distuv. With several y columns they are about the
// first, and [Prediction.Output] gives the others. The value of a label is its place in [Column.Labels].
type Prediction struct {
	all         *predict.Answers
	row, output int
}

// Predictions has a [Prediction] for each row that was asked for, in order.
type Predictions []Prediction

// Warnings returns those about the rows that were asked for and about the context.
func (ps Predictions) Warnings() []Warning {
	if len(ps) == 0 {
		return nil
	}
	return warningsOf(ps[0].all.Warnings())
}

// Output returns the same row's prediction of the y column at place i in [Model.Y]. Like indexing
// a slice, it panics if there is no such column.
func (p Prediction) Output(i int) Prediction {
	_ = p.all.At(p.row, i)
	p.output = i
	return p
}

func (p Prediction) dist() dist.Distribution { return p.all.At(p.row, p.output) }

// Mean returns the expected value.
func (p Prediction) Mean() float64 { return p.dist().Mean() }

// StdDev returns the standard deviation.
func (p Prediction) StdDev() float64 { return p.dist().StdDev() }

// Median returns the value that y is as likely to be above as below.
func (p Prediction) Median() float64 { return p.Quantile(0.5) }

// Quantile returns the value below which y lies with probability level, or NaN if level is not from 0 to 1.
func (p Prediction) Quantile(level float64) float64 {
	if !(level >= 0 && level <= 1) {
		return math.NaN()
	}
	return p.dist().Quantile(level)
}

// Interval returns the ends of the central interval that holds y with probability level, such as 0.9.
func (p Prediction) Interval(level float64) (low, high float64) {
	return p.Quantile(0.5 - level/2), p.Quantile(0.5 + level/2)
}

// CDF returns the probability of a value at or below y.
func (p Prediction) CDF(y float64) float64 { return p.dist().CDF(y) }

// Survival returns the probability of a value above y.
func (p Prediction) Survival(y float64) float64 { return p.dist().Survival(y) }

// Chances returns the probability of each label, in the order of [Column.Labels], or of each step from the
// least if there are at most 64. For any other y it is nil.
func (p Prediction) Chances() []float64 { return p.dist().Chances() }

// LogProb returns the log probability of y if that is a label, a step or a limit, and else the log density there.
func (p Prediction) LogProb(y float64) float64 { return p.dist().LogProb(y) }

// Prob is the exponential of LogProb.
func (p Prediction) Prob(y float64) float64 { return math.Exp(p.LogProb(y)) }
