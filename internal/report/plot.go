package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/match"
	"github.com/heed-np/heed/table"
)

// A Kind is a way to picture a task.
type Kind string

// The kinds.
const (
	// Bands shows the median and intervals over one input, or the chance of each label, with the observations.
	Bands Kind = "bands"
	// Map shows the mean and the deviation over two inputs, or the chance of each label.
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

// Plot draws a panel for each task and output. It returns notes on the predictions, and on tasks left out.
func Plot(ctx context.Context, q Query, o Options) (f *Figure, notes []string, err error) {
	most := DefaultPanels
	if len(o.Tasks) > 0 {
		most = MaxPanels
	}
	l, err := q.layOut(o, most)
	if err != nil {
		return nil, nil, err
	}
	if f = (&Figure{paired: l.Kind == Map}); f.paired {
		maps := 0
		for _, output := range l.outputs {
			maps += max(len(l.scenes[0].columns.Y[output].Labels), 2)
		}
		l.scenes = l.scenes[:min(len(l.scenes), max(most/maps, 1))]
	}
	if len(l.scenes) < l.tasks {
		notes = append(notes, fmt.Sprintf("only the first %d of %d tasks are shown; choose with --task", len(l.scenes), l.tasks))
	}
	for _, s := range l.scenes {
		if err := f.addScene(ctx, s, l); err != nil {
			return nil, nil, err
		}
		for _, w := range s.predictions.Warnings() {
			if q.At != nil || w.Kind != heed.RarelyReached && w.Kind != heed.WithoutContext { // a grid of our own reaches the end of training
				notes = append(notes, titled(s.title, 60, w.Message))
			}
		}
	}
	return f, notes, nil
}

// A layout is options with every choice made.
type layout struct {
	Options
	// scenes are the first of so many tasks.
	scenes []*scene
	tasks  int
	// along lists the inputs on the axes, and outputs the places of the outputs to show.
	along   []heed.Column
	outputs []int
}

// layOut chooses what to show in about so many panels.
func (q Query) layOut(o Options, panels int) (l layout, err error) {
	l.Options = o
	if l.outputs, err = l.check(q.Model.Describe().Columns); err != nil {
		return l, err
	}
	if l.scenes, l.tasks, err = q.scenes(o.Tasks, max(panels/len(l.outputs), 1)); err != nil {
		return l, err
	}
	l.along, err = l.chooseAxes(l.scenes)
	return l, err
}

// check returns the places of the outputs to show.
func (o *Options) check(c heed.Columns) (outputs []int, err error) {
	switch {
	case !slices.Contains([]Kind{"", Bands, Map, Attention, Fit}, o.Kind):
		return nil, diag.Usagef("--kind must be bands, map, attention or fit")
	case o.Curves < 0 || o.Curves > MaxCurves:
		return nil, diag.Usagef("--curves must be from 0 to %d", MaxCurves)
	case len(o.Y) > 0:
		return find("y", c.Y, o.Y)
	}
	for i := range min(len(c.Y), DefaultPanels) {
		outputs = append(outputs, i)
	}
	return outputs, nil
}

// place returns the index of the column of a name, or -1.
func place(columns []heed.Column, name string) int {
	return slices.IndexFunc(columns, func(c heed.Column) bool { return c.Name == name })
}

func find(role string, columns []heed.Column, wanted []string) (places []int, err error) {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	for _, name := range wanted {
		i, ok := match.NewIndex(names).Find(name)
		if !ok || slices.Contains(places, i) {
			return nil, diag.Usagef("--%s takes different columns from among %s", role, strings.Join(names, ", "))
		}
		places = append(places, i)
	}
	return places, nil
}

// chooseAxes chooses the kind if none is given, and returns the inputs on its axes.
func (o *Options) chooseAxes(scenes []*scene) (along []heed.Column, err error) {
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
		return nil, diag.Usagef("--kind fit needs --at, with the y that was measured")
	case len(named) > axes:
		return nil, diag.Usagef("--kind %s takes %d columns in --x", o.Kind, axes)
	case len(c.X) < axes:
		return nil, diag.Usagef("a map needs two inputs, and the model has one")
	}
	for _, x := range c.X {
		if place(along, x.Name) < 0 {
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

// addScene predicts a scene's targets, and adds its panels.
func (f *Figure) addScene(ctx context.Context, s *scene, l layout) (err error) {
	if err := s.predict(ctx, l.along); err != nil {
		return err
	}
	if l.Kind == Attention {
		return f.addSceneAttention(s, l.along[0])
	}
	var draws [][]float64
	if l.Kind == Bands && l.Curves > 0 {
		if draws, err = s.posterior.Sample(ctx, s.At, l.Curves, l.Seed); err != nil {
			return err
		}
	}
	for _, output := range l.outputs {
		y := s.columns.Y[output]
		sketch := &Sketch{
			Title: s.title, Output: y, sides: sides(s.At, y), seenSides: sides(s.Seen, y),
			Quantile: func(row int, level float64) float64 { return s.predictions[row].Output(output).Quantile(level) },
			chance:   func(row int, value float64) float64 { return s.predictions[row].Output(output).Prob(value) },
		}
		switch l.Kind {
		case Map:
			f.addMaps(s, l.along[0], l.along[1], output)
		case Fit:
			sketch.X = values(s.At, y)
			f.addFit(sketch)
		default:
			var curves []func(row int) float64
			for _, draw := range draws {
				curves = append(curves, func(row int) float64 { return draw[row*len(s.columns.Y)+output] })
			}
			sketch.Input, sketch.X, sketch.Y = l.along[0], values(s.At, l.along[0]), values(s.At, y)
			sketch.SeenX, sketch.SeenY = s.observed(sketch.Input), values(s.Seen, y)
			f.AddBands(sketch, curves, l.Limit)
			for n, e := range s.columns.Events {
				if sketch.Input.Name == s.columns.Order {
					f.panels[len(f.panels)-1].events(n, e.Name, sketch.SeenX, values(s.Seen, e))
				}
			}
		}
	}
	return nil
}

func (f *Figure) addSceneAttention(s *scene, x heed.Column) error {
	weights, err := s.posterior.Attention(s.At)
	if err != nil {
		return err
	}
	if err := checkKnown(s.Seen, x); err != nil {
		return err
	}
	sketch := &Sketch{Title: titled(s.title, 24, "attention weights"), Input: x, X: values(s.At, x), SeenX: values(s.Seen, x)}
	f.AddAttention(sketch, func(target, seen int) float64 { return weights[target][seen] })
	return nil
}
