package schema

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/internal/likelihood"
	"github.com/heed-np/heed/internal/task"
	"github.com/heed-np/heed/table"
)

// A Kind is how a y is read.
type Kind string

// The kinds.
const (
	// Number is any number, within any limits.
	Number Kind = "number"
	// Steps is numbers that are a whole number of steps apart, such as counts and ratings.
	Steps Kind = "steps"
	// Class is labels with no order, and Grades labels with one.
	Class  Kind = "class"
	Grades Kind = "grades"
)

// MaxClasses is the most labels of one y.
const MaxClasses = dist.MaxLevels

// Y is one y column.
type Y struct {
	Name    string       `json:"name"`
	Format  table.Format `json:"format"`
	Missing int          `json:"missing,omitempty"`
	Min     float64      `json:"min"`
	Max     float64      `json:"max"`
	Mean    float64      `json:"mean"`
	Warp    dist.Warp    `json:"transform"`

	Kind Kind `json:"kind"`
	// Step is the size of the steps, one of which is at Origin.
	Step   float64 `json:"step,omitempty"`
	Origin float64 `json:"origin,omitempty"`
	// Low and High are the limits, if any. Exact is set if the networks learnt readings there as points.
	Low   *Limit `json:"low,omitempty"`
	High  *Limit `json:"high,omitempty"`
	Exact bool   `json:"exact,omitempty"`

	// Rising is set for a running total: a y that never fell in training, and is forecast.
	Rising bool `json:"rising,omitempty"`

	// Flag names the column that marks censored readings, if one does. Censored counts them in training,
	// where the lowest and the highest limit of detection were Floor and Ceiling.
	Flag     string   `json:"flag,omitempty"`
	Censored int      `json:"censored,omitempty"`
	Floor    *float64 `json:"floor,omitempty"`
	Ceiling  *float64 `json:"ceiling,omitempty"`

	// Labels lists those of a class or grades, whose value is a place in it, and Counts their rows in training.
	Labels []string  `json:"labels,omitempty"`
	Counts []float64 `json:"counts,omitempty"`
}

// A Limit is a value that readings do not pass. Only a declared one is absolute.
type Limit struct {
	Value    float64 `json:"value"`
	Declared bool    `json:"declared,omitempty"`
}

func (l *Limit) or(none float64) float64 {
	if l == nil {
		return none
	}
	return l.Value
}

// IsLabel reports whether the column holds labels, not numbers.
func (y *Y) IsLabel() bool { return y.Format.Kind == table.Label }

// Limits returns the least and the greatest reading, which may be infinite.
func (y *Y) Limits() (low, high float64) { return y.Low.or(math.Inf(-1)), y.High.or(math.Inf(1)) }

// onSteps returns a limit that is on a step, or else the next step in a direction.
func (y *Y) onSteps(limit, direction float64) float64 {
	const slack = 0.02
	steps := direction * (limit - y.Origin) / y.Step
	if math.Abs(steps-math.Round(steps)) > slack {
		return y.Origin + direction*y.Step*math.Ceil(steps)
	}
	return limit
}

// splits reports whether it is a class of more than two labels, and so has several latent values.
func (y *Y) splits() bool { return y.Kind == Class && len(y.Labels) > 2 }

// likelihoods returns one for each of the column's latent values.
func (y *Y) likelihoods(output int) (all []likelihood.Likelihood) {
	if !y.splits() {
		l := likelihood.Likelihood{Output: output, Warp: y.Warp}
		if low, high := y.Limits(); y.Step > 0 || y.Low != nil || y.High != nil {
			if y.Step > 0 { // a declared limit may lie between steps
				low, high = y.onSteps(low, 1), y.onSteps(high, -1)
			}
			l.Support = &dist.Support{Low: low, High: high, Origin: y.Origin, Step: y.Step, Exact: y.Exact}
		}
		return append(all, l)
	}
	for label, count := range y.Counts {
		all = append(all, likelihood.Likelihood{
			Output: output, Warp: dist.FitCuts(0, 1, []float64{floats.Sum(y.Counts) - count, count}), Support: &dist.Support{High: 1, Step: 1}, Split: true, Label: label,
		})
	}
	return all
}

// Likelihoods returns one for each latent value. Each output's first is at the output's own place, and the
// further ones of classes follow them all.
func (s *Schema) Likelihoods() []likelihood.Likelihood {
	var firsts, further []likelihood.Likelihood
	for output := range s.Y {
		own := s.Y[output].likelihoods(output)
		firsts, further = append(firsts, own[0]), append(further, own[1:]...)
	}
	return append(firsts, further...)
}

// Measurable returns the distribution of a reading as an instrument would give it: cut off at y on a side,
// and otherwise at the limits of detection of training. A prediction of the true value is scored by that.
func (y *Y) Measurable(d dist.Distribution, reading float64, side int8) dist.Distribution {
	if y.Floor != nil && side >= 0 && reading > *y.Floor {
		d = likelihood.Censor(d, *y.Floor, -1)
	}
	if y.Ceiling != nil && side <= 0 && reading < *y.Ceiling {
		d = likelihood.Censor(d, *y.Ceiling, 1)
	}
	return likelihood.Censor(d, reading, side)
}

// FromFormat1 gives the columns what that format left unsaid.
func (s *Schema) FromFormat1() {
	for i := range s.Y {
		s.Y[i].keepContinuous()
	}
	for i := range s.Shape.Outputs {
		// It does not say which values were common, so any within the range of training may have been.
		o := &s.Shape.Outputs[i]
		*o = task.Output{Low: o.Low, High: o.High, Usual: [][2]float32{{o.Low, o.High}}}
	}
}

// keepContinuous has every reading learnt as a point. Predictions of a skewed amount still stop at zero.
func (y *Y) keepContinuous() {
	if y.Kind, y.Exact = Number, true; y.Warp.Kind == dist.Asinh && y.Min == 0 && y.Warp.Origin == 0 {
		y.Low = &Limit{}
	}
}

func (y *Y) check() error {
	low, high := y.Limits()
	switch labelled := y.Kind == Class || y.Kind == Grades; {
	case !labelled && y.Kind != Number && y.Kind != Steps:
		return fmt.Errorf("unknown kind %q", y.Kind)
	case labelled != y.IsLabel() || !labelled && y.Format.Kind != table.Number:
		return errors.New("its kind does not match its format")
	case labelled && (len(y.Labels) < 2 || len(y.Labels) > MaxClasses || len(y.Counts) != len(y.Labels) || slices.Min(y.Counts) < 0 ||
		low != 0 || high != float64(len(y.Labels)-1) || y.Step != 1 || y.Origin != 0):
		return errors.New("its labels are not valid")
	case !(low < high) || y.Step < 0:
		return errors.New("its steps or limits are not valid")
	}
	return y.Warp.Check()
}
