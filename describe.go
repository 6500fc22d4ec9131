package heed

import (
	"cmp"
	"math"
	"slices"

	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/internal/modelfile"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/table"
)

// A Description says what a model is. It can be stored as JSON.
type Description struct {
	Model         string `json:"model"`
	FormatVersion int    `json:"format_version"`
	Columns
	Members  []Member `json:"members"`
	Training Training `json:"training"`
	// Scores are those on the tasks that were held out in training.
	Scores *Evaluation `json:"scores"`
}

// Columns says how a training table was understood.
type Columns struct {
	Task []string `json:"task"`
	X    []Column `json:"x"`
	Y    []Column `json:"y"`
	// Past and Events are the inputs that only a context holds.
	Past   []Column `json:"past,omitempty"`
	Events []Column `json:"events,omitempty"`
	// Order names the x that orders a task's rows, if one does. Forecast says that contexts are taken
	// to precede their targets in it, and Relative that it counts from each task's start.
	Order    string `json:"order,omitempty"`
	Forecast bool   `json:"forecast"`
	Relative bool   `json:"relative,omitempty"`
	Window   int    `json:"window,omitempty"`
	// Horizon is how many steps a model of series was trained to forecast, and Periods the cycles, in steps, that it looks for.
	Horizon int   `json:"horizon,omitempty"`
	Periods []int `json:"periods,omitempty"`
	// Reach is how far along Order, from the start if it is relative, a fifth of the training tasks got.
	Reach float64 `json:"reach,omitempty"`
	// Onward, if not 0, is the horizon of the model of series that forecasts any task whose readings get to Reach.
	Onward int `json:"onward,omitempty"`
}

// A Column is one x or y, as training found it.
type Column struct {
	Name string `json:"name"`
	table.Format
	// Varies is set if it changes within tasks.
	Varies  bool `json:"varies"`
	Missing int  `json:"missing"`
	// Min and Max are the range of a number, or of a date in Unix seconds.
	Min float64 `json:"min"`
	Max float64 `json:"max"`
	// Transform is "log" or "asinh" if one is applied before scaling.
	Transform string `json:"transform,omitempty"`
	// Seasons lists the cycles of a date that the model sees: "day", "week" or "year".
	Seasons []string `json:"seasons,omitempty"`
	Labels  []string `json:"labels,omitempty"`
	// Median is that of an x: for labels a place in Labels, and for relative time from the start. Whole says
	// that its usual values are whole numbers. Models of format 1 have neither.
	Median *float64 `json:"median,omitempty"`
	Whole  bool     `json:"whole,omitempty"`

	// The rest is for a y. Reading is its kind: "number", "steps" (of Step), "class" or "grades".
	Reading string  `json:"reading,omitempty"`
	Step    float64 `json:"step,omitempty"`
	// Low and High are the limits of a number or steps, if it has any.
	Low  *Limit `json:"low,omitempty"`
	High *Limit `json:"high,omitempty"`
	// Censored counts such readings in training, and Flag names any column that marks them.
	Censored int    `json:"censored,omitempty"`
	Flag     string `json:"flag,omitempty"`
}

// A Limit is a value that a y does not pass. Unless it was declared, it gives way to a context that does.
type Limit struct {
	Value    float64 `json:"value"`
	Declared bool    `json:"declared,omitempty"`
}

// A Member is one network of a model.
type Member struct {
	Network Network `json:"network"`
	Weights int     `json:"weights"`
	// Share is its weight in the mixture.
	Share float64 `json:"share"`
}

// Describe returns the model's columns, settings, size and held-out scores. The scores are the
// model's own, and must not be changed.
func (m *Model) Describe() Description {
	d := Description{
		Model:         m.scores.Model,
		FormatVersion: cmp.Or(m.file.Version, modelfile.Version),
		Columns:       describeColumns(m.file.Schema),
		Training:      m.training,
		Scores:        m.scores,
	}
	if o := m.file.Onward; o != nil {
		d.Onward = o.Schema.Series.Horizon
	}
	for i, n := range m.file.Ensemble.Networks() {
		d.Members = append(d.Members, Member{Network: Network(n.Settings), Weights: n.Layout.Count(), Share: float64(m.file.Ensemble.Shares[i])})
	}
	return d
}

func describeColumns(s *schema.Schema) Columns {
	transform := func(w dist.Warp) string {
		if w.Kind == dist.Identity || w.Kind == dist.Piecewise {
			return ""
		}
		return w.Kind.String()
	}
	c := Columns{Task: slices.Clone(s.Task), Forecast: s.Forecast, Relative: s.Relative, Window: s.Window, Reach: s.Reach}
	if s.Order >= 0 {
		c.Order = s.X[s.Order].Name
	}
	if s.Series != nil {
		c.Horizon, c.Periods = s.Series.Horizon, slices.Clone(s.Calendar.Periods)
	}
	input := func(x *schema.X) Column {
		return Column{
			Name: x.Name, Format: x.Format, Varies: x.Varies, Missing: x.Missing, Min: x.Min, Max: x.Max,
			Transform: transform(x.Warp), Seasons: x.SeasonNames(), Labels: slices.Clone(x.Labels),
		}
	}
	for i := range s.X {
		x := input(&s.X[i])
		if s.Population != nil {
			typical := s.Population.Typical[i]
			x.Median = new(typical[len(typical)/2])
			x.Whole = x.Kind == table.Number && !slices.ContainsFunc(typical, func(v float64) bool { return v != math.Round(v) })
			if x.Kind == table.Label { // whose ids count from 1
				*x.Median = max(*x.Median-1, 0)
			}
		}
		c.X = append(c.X, x)
	}
	for i := range s.Past {
		c.Past = append(c.Past, input(&s.Past[i].X))
	}
	for _, e := range s.Events {
		c.Events = append(c.Events, Column{Name: e.Name, Format: e.Format, Varies: true, Min: e.Min, Max: e.Max})
	}
	for _, y := range s.Y {
		own := Column{
			Name: y.Name, Format: y.Format, Varies: y.Min < y.Max, Missing: y.Missing, Min: y.Min, Max: y.Max, Transform: transform(y.Warp),
			Labels: slices.Clone(y.Labels), Reading: string(y.Kind), Censored: y.Censored, Flag: y.Flag,
		}
		if s.Series != nil {
			own.Transform = "" // each series has its own level and scale
		}
		if !y.IsLabel() {
			own.Step, own.Low, own.High = y.Step, limitOf(y.Low), limitOf(y.High)
		}
		c.Y = append(c.Y, own)
	}
	return c
}

func limitOf(l *schema.Limit) *Limit {
	if l == nil {
		return nil
	}
	return new(Limit(*l))
}
