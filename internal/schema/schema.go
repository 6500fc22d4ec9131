// Package schema turns the columns of a table into the numbers that a model reads.
//
// [Learn] works out a [Schema] from the training table. After that the schema alone decides how a
// row is read, so a row's numbers never depend on the rows around it.
package schema

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/internal/match"
	"github.com/heed-np/heed/internal/task"
	"github.com/heed-np/heed/table"
)

// Limits on a model's columns.
const (
	MaxX      = 1024    // x columns
	MaxY      = 256     // y columns
	MaxLabels = 200_000 // different labels in one x column
)

// Schema says how a model's columns become numbers. It is stored with the model, and is safe for
// concurrent use.
type Schema struct {
	Task []string `json:"task"`
	X    []X      `json:"x"`
	Y    []Y      `json:"y"`
	// Events and Past give the last of the inputs, in that order.
	Events []Event `json:"events,omitempty"`
	Past   []Past  `json:"past,omitempty"`
	// Order is the place in X of the column that orders a task's rows, or -1.
	Order int `json:"order"`
	// Forecast is set when contexts precede their targets in that order.
	Forecast bool `json:"forecast"`
	// Relative is set when the ordering column counts from each task's start,
	// because tasks cover short stretches of it that lie far apart.
	Relative bool `json:"relative,omitempty"`
	// Reach is the furthest value of the ordering column that a fifth of the training tasks reached.
	Reach float64 `json:"reach"`
	// Together is set if nearly all training tasks got as far, so that none dropped out.
	Together bool `json:"together,omitempty"`
	// Calendar is nil if there is no ordering column, and in format 1.
	Calendar *Calendar `json:"calendar,omitempty"`
	Series   *Series   `json:"series,omitempty"`
	// Window is the length of the pieces that long series were cut into, or 0.
	Window int        `json:"window,omitempty"`
	Shape  task.Shape `json:"shape"`
	// Fingerprint is that of the training rows. It is 0 in format 1.
	Fingerprint uint64 `json:"fingerprint,omitempty,string"`
	// Population is nil in format 1.
	Population *Population `json:"population,omitempty"`

	mutex sync.Mutex // guards the making of indexes
}

// X is one x column.
type X struct {
	Name   string       `json:"name"`
	Format table.Format `json:"format"`
	// Varies is set if some task holds more than one value of it.
	Varies bool `json:"varies"`
	// Missing counts its gaps in training. A number or date with any has an input that marks them.
	Missing int `json:"missing,omitempty"`
	// Min and Max are the range of a number or date. When they are equal the column is not used.
	Min  float64   `json:"min"`
	Max  float64   `json:"max"`
	Warp dist.Warp `json:"transform,omitzero"`
	// Seasons lists the periods, in seconds, whose sine and cosine are inputs too.
	Seasons []float64 `json:"seasons,omitempty"`
	// Labels lists a label column's values. Label i has the id i+1.
	Labels []string `json:"labels,omitempty"`

	index *match.Index
}

// IsLabel reports whether the column holds labels, not numbers or dates.
func (x *X) IsLabel() bool { return x.Format.Kind == table.Label }

// inputs returns the number of inputs that the column feeds: its value, seasons and gap mark.
func (x *X) inputs() int {
	if x.IsLabel() {
		return 0
	}
	n := 2 * len(x.Seasons)
	if x.Min < x.Max {
		n++
	}
	if x.Missing > 0 {
		n++
	}
	return n
}

// widths returns the numbers of inputs and of labels. There is always an input, if only a zero.
func (s *Schema) widths() (inputs, labels int) {
	for i := range s.X {
		if inputs += s.X[i].inputs(); s.X[i].IsLabel() {
			labels++
		}
	}
	events, past := s.derived()
	return max(inputs, 1) + events + past + s.recapped(), labels
}

// OrderInput returns the input that orders a task's rows, or -1.
func (s *Schema) OrderInput() int {
	if s.Order < 0 {
		return -1
	}
	return s.Input(s.Order)
}

// Input returns the input that holds the value of an x column, or -1 for a label or a constant.
func (s *Schema) Input(column int) int {
	if x := &s.X[column]; x.IsLabel() || x.Min >= x.Max {
		return -1
	}
	input := 0
	for i := range column {
		input += s.X[i].inputs()
	}
	return input
}

// Check reports why a schema that was read from a file cannot be used.
func (s *Schema) Check() error {
	if err := s.checkSeries(); err != nil {
		return err
	}
	for i := range s.Y {
		if err := s.Y[i].check(); err != nil {
			return fmt.Errorf("column %q: %w", s.Y[i].Name, err)
		}
	}
	for i := range s.Events {
		if err := s.Events[i].check(); err != nil {
			return fmt.Errorf("column %q: %w", s.Events[i].Name, err)
		}
	}
	for i := range s.Past {
		if err := s.Past[i].check(s.Order >= 0); err != nil {
			return fmt.Errorf("column %q: %w", s.Past[i].Name, err)
		}
	}
	inputs, labels := s.widths()
	switch {
	case len(s.X) == 0 || len(s.X)+len(s.Past)+len(s.Events) > MaxX || len(s.Y) == 0 || len(s.Y) > MaxY || len(s.Shape.Outputs) > MaxY || len(s.Task) > MaxX:
		return errors.New("the number of columns is out of range")
	case len(s.Shape.Inputs) != inputs || len(s.Shape.Labels) != labels || len(s.Shape.Outputs) != len(s.Likelihoods()):
		return errors.New("the columns do not match the network's shape")
	case s.Order < -1 || s.Order >= len(s.X) || s.Window < 0:
		return errors.New("the ordering column is out of range")
	case s.Order < 0 && (s.Calendar != nil || slices.ContainsFunc(s.Y, func(y Y) bool { return y.Rising }) || s.Forecast || s.Relative || s.Window > 0 || len(s.Events) > 0):
		return errors.New("the ordering column is missing")
	case s.Order >= 0 && (s.X[s.Order].IsLabel() || s.X[s.Order].Min >= s.X[s.Order].Max):
		return errors.New("the ordering column cannot order rows")
	}
	sizes := s.Shape.Labels
	for i := range s.X {
		x := &s.X[i]
		if err := x.check(); err != nil {
			return fmt.Errorf("column %q: %w", x.Name, err)
		}
		if x.IsLabel() {
			if sizes[0].Size != len(x.Labels)+1 {
				return fmt.Errorf("column %q: its labels do not match the network's shape", x.Name)
			}
			sizes = sizes[1:]
		}
	}
	return s.Population.check(s)
}

func (x *X) check() error {
	switch {
	case !slices.Contains([]table.Kind{table.Number, table.Date, table.Label}, x.Format.Kind):
		return fmt.Errorf("unknown kind %q", x.Format.Kind)
	case len(x.Labels) > MaxLabels:
		return errors.New("too many labels")
	case len(x.Seasons) > len(seasons) || slices.ContainsFunc(x.Seasons, func(p float64) bool { return !(p >= 1) }):
		return errors.New("its seasons are not valid")
	}
	return x.Warp.Check()
}

func missing(v float64) bool { return math.IsNaN(v) }
