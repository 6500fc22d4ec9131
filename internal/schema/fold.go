package schema

import (
	"cmp"

	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/internal/task"
)

// Subset returns some of the tasks.
func (d *Data) Subset(tasks []int) *Data {
	some := &Data{Values: d.Values}
	for _, i := range tasks {
		some.Tasks, some.Rows, some.Blank = append(some.Tasks, d.Tasks[i]), append(some.Rows, d.Rows[i]), append(some.Blank, d.Blank[i])
		some.Events = append(some.Events, d.Events[i])
	}
	return some
}

// Refit learns the warps and ranges again from some of the tasks, so that a network which trains on
// those owes nothing to the others. It returns their shape in the schema's units, and the scaling from
// there to their own.
func (s *Schema) Refit(d *Data) (task.Shape, task.Scaling) {
	shape, scaling := s.measure(d.Tasks), task.Scaling{}
	same := dist.Link{Slope: 1}
	for i, whole := range s.Shape.Inputs {
		// Which inputs vary within tasks is the network's structure, which all folds share.
		if shape.Inputs[i].Gap = cmp.Or(shape.Inputs[i].Gap, whole.Gap); whole.Gap == 0 {
			shape.Inputs[i].Gap = 0
		}
		scaling.Inputs = append(scaling.Inputs, same)
	}
	shape.Knots = task.FindKnots(d.Tasks, &shape, s.OrderInput())
	for column := range s.X {
		x, input := &s.X[column], s.Input(column)
		if input < 0 {
			continue
		}
		values := s.places(d, column, gather(d.Values.X[column], d.Rows))
		scaling.Inputs[input] = dist.Link{} // a constant is ignored
		if low, high, _ := extent(values); low < high {
			scaling.Inputs[input] = dist.NewLink(x.Warp, x.fit(values))
		}
		if x.Missing > 0 {
			scaling.Marks = append(scaling.Marks, [2]int{input + x.inputs() - 1, input})
		}
	}
	for i, l := range s.Likelihoods() {
		values, link := gather(d.Values.Y[l.Output], d.Rows), same
		if low, high, _ := extent(values); low >= high || l.Warp.Kind == dist.Piecewise { // it has no scale of its own
			shape.Outputs[i] = s.Shape.Outputs[i]
		} else if own := dist.NewLink(l.Warp, chooseWarp(d, values)); own.From == nil || len(d.Tasks[0].Slack) == 0 {
			link = own // A curve would move the ends of intervals on the way back.
		}
		scaling.Outputs = append(scaling.Outputs, link)
	}
	return shape, scaling
}
