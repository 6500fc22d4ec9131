package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/match"
	"github.com/heed-np/heed/table"
)

// A Kind is a way to picture a task.
type Kind string

// The kinds.
const (
	// Bands shows the median and intervals over one input, with the observations.
	Bands Kind = "bands"
	// Map shows the mean and the deviation over two inputs.
	Map Kind = "map"
	// Attention shows how much each target looks at each observation.
	Attention Kind = "attention"
	// Fit sets predictions against the targets' own y, whatever the inputs.
	Fit Kind = "fit"
)

// Options say what [Plot] shows. The zero value chooses from the model and the rows.
type Options struct {
	Kind Kind
	// X names the inputs on the axes, Y the outputs, and Tasks the tasks.
	X, Y, Tasks []string
	// Curves is how many draws to show on bands, and Seed chooses them.
	Curves int
	Seed   uint64
	// Limit, if set, is a value of y to mark on bands.
	Limit *float64
}

// Limits on a figure.
const (
	DefaultPanels = 12
	MaxPanels     = 60
	MaxCurves     = 200
)

func usagef(format string, args ...any) error {
	return fmt.Errorf("%s%.0w", fmt.Sprintf(format, args...), heed.ErrUsage)
}

// Plot draws a panel for each task and output. It returns notes on the predictions, and on tasks left out.
func Plot(ctx context.Context, q Query, o Options) (f *Figure, notes []string, err error) {
	columns := q.Model.Describe().Columns
	outputs, err := o.check(columns)
	if err != nil {
		return nil, nil, err
	}
	most := DefaultPanels
	if len(o.Tasks) > 0 {
		most = MaxPanels
	}
	scenes, all, err := q.scenes(o.Tasks, max(most/len(outputs), 1))
	if err != nil {
		return nil, nil, err
	}
	along, err := o.settle(scenes)
	if err != nil {
		return nil, nil, err
	}
	if f = (&Figure{paired: o.Kind == Map}); f.paired {
		scenes = scenes[:min(len(scenes), max(most/2/len(outputs), 1))]
	}
	if len(scenes) < all {
		notes = append(notes, fmt.Sprintf("only the first %d of %d tasks are shown; choose with --task", len(scenes), all))
	}
	for _, s := range scenes {
		panels, err := s.panels(ctx, along, outputs, &o)
		if err != nil {
			return nil, nil, err
		}
		f.panels = append(f.panels, panels...)
		for _, w := range s.predictions.Warnings() {
			if q.At != nil || w.Kind != heed.RarelyReached { // a grid of our own reaches the end of training
				notes = append(notes, strings.TrimPrefix(fitted(s.title, 60)+": "+w.Message, ": "))
			}
		}
	}
	return f, notes, nil
}

// check returns the places of the outputs to show.
func (o *Options) check(c heed.Columns) (outputs []int, err error) {
	switch {
	case !slices.Contains([]Kind{"", Bands, Map, Attention, Fit}, o.Kind):
		return nil, usagef("--kind must be bands, map, attention or fit")
	case o.Curves < 0 || o.Curves > MaxCurves:
		return nil, usagef("--curves must be from 0 to %d", MaxCurves)
	case len(o.Y) > 0:
		return find("y", c.Y, o.Y)
	}
	for i := range min(len(c.Y), DefaultPanels) {
		outputs = append(outputs, i)
	}
	return outputs, nil
}

func find(role string, columns []heed.Column, wanted []string) (places []int, err error) {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	for _, name := range wanted {
		i, ok := match.NewIndex(names).Find(name)
		if !ok || slices.Contains(places, i) {
			return nil, usagef("--%s takes different columns from among %s", role, strings.Join(names, ", "))
		}
		places = append(places, i)
	}
	return places, nil
}

// settle chooses the kind if none is given, and returns the inputs on its axes.
func (o *Options) settle(scenes []*scene) (along []heed.Column, err error) {
	c := scenes[0].columns
	named, err := find("x", c.X, o.X)
	if err != nil {
		return nil, err
	}
	for _, i := range named {
		along = append(along, c.X[i])
	}
	if len(named) == 0 {
		along = varying(scenes)
	}
	if o.Kind == "" {
		if o.Kind = Bands; len(along) > 1 && (len(named) > 0 || along[0].Name != c.Order) {
			o.Kind = Map
		}
	}
	axes := map[Kind]int{Bands: 1, Attention: 1, Map: 2}[o.Kind]
	switch {
	case o.Kind == Fit && scenes[0].At == nil:
		return nil, usagef("--kind fit needs --at, with the y that was measured")
	case len(named) > axes:
		return nil, usagef("--kind %s takes %d columns in --x", o.Kind, axes)
	case len(c.X) < axes:
		return nil, usagef("a map needs two inputs, and the model has one")
	}
	for _, x := range c.X {
		if !slices.ContainsFunc(along, func(a heed.Column) bool { return a.Name == x.Name }) {
			along = append(along, x)
		}
	}
	return along[:axes], nil
}

// varying returns the inputs that change within the scenes' targets or, if there are none, within the
// tasks of training. The one that orders the rows comes first, and then those with the most values.
func varying(scenes []*scene) (inputs []heed.Column) {
	c, merit := scenes[0].columns, map[string]int{}
	for _, x := range c.X {
		for _, s := range scenes {
			merit[x.Name] = max(merit[x.Name], len(distinct(values(s.At, x)))-1)
		}
		if x.Varies && scenes[0].At == nil {
			if merit[x.Name] = 2; x.Kind == table.Label {
				merit[x.Name] = 1
			}
		}
		if merit[x.Name] > 0 {
			inputs = append(inputs, x)
		}
	}
	merit[c.Order] = maxSceneRows
	slices.SortStableFunc(inputs, func(a, b heed.Column) int { return cmp.Compare(merit[b.Name], merit[a.Name]) })
	return inputs
}

func (s *scene) panels(ctx context.Context, along []heed.Column, outputs []int, o *Options) (panels []*panel, err error) {
	if s.At == nil {
		if err := s.layTargets(along); err != nil {
			return nil, err
		}
	}
	if err := s.predict(ctx); err != nil {
		return nil, err
	}
	for _, x := range along {
		if len(distinct(values(s.At, x))) == 0 {
			return nil, s.At.Errorf(0, "the task has no known value of %s to plot along; choose another input with --x", x.Name)
		}
	}
	if o.Kind == Attention {
		p, err := s.attention(along[0])
		return []*panel{p}, err
	}
	var curves [][]float64
	if o.Kind == Bands && o.Curves > 0 {
		if curves, err = s.posterior.Sample(ctx, s.At, o.Curves, o.Seed); err != nil {
			return nil, err
		}
	}
	for _, output := range outputs {
		switch o.Kind {
		case Map:
			panels = append(panels, s.maps(along[0], along[1], output)...)
		case Fit:
			panels = append(panels, s.fit(output))
		default:
			panels = append(panels, s.bands(along[0], output, curves, o.Limit))
		}
	}
	return panels, nil
}
