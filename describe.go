package heed

import (
	"cmp"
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
	// Order names the x that orders a task's rows, if one does. Forecast says that contexts are taken
	// to precede their targets in it, and Relative that it counts from each task's start.
	Order    string `json:"order,omitempty"`
	Forecast bool   `json:"forecast"`
	Relative bool   `json:"relative,omitempty"`
	Window   int    `json:"window,omitempty"`
	// Reach is how far along Order, from the start if it is relative, a fifth of the training tasks got.
	Reach float64 `json:"reach,omitempty"`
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
	for i, n := range m.file.Ensemble.Networks() {
		d.Members = append(d.Members, Member{Network: Network(n.Settings), Weights: n.Layout.Count(), Share: float64(m.file.Ensemble.Shares[i])})
	}
	return d
}

func describeColumns(s *schema.Schema) Columns {
	transform := func(w dist.Warp) string {
		if w.Kind == dist.Identity {
			return ""
		}
		return w.Kind.String()
	}
	c := Columns{Task: slices.Clone(s.Task), Forecast: s.Forecast, Relative: s.Relative, Window: s.Window, Reach: s.Reach}
	if s.Order >= 0 {
		c.Order = s.X[s.Order].Name
	}
	for _, x := range s.X {
		c.X = append(c.X, Column{
			Name: x.Name, Format: x.Format, Varies: x.Varies, Missing: x.Missing, Min: x.Min, Max: x.Max,
			Transform: transform(x.Warp), Seasons: x.SeasonNames(), Labels: slices.Clone(x.Labels),
		})
	}
	for _, y := range s.Y {
		c.Y = append(c.Y, Column{Name: y.Name, Format: y.Format, Varies: y.Min < y.Max, Missing: y.Missing, Min: y.Min, Max: y.Max, Transform: transform(y.Warp)})
	}
	return c
}
