package task

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/heed-np/heed/internal/dist"
)

// Scaling takes points from a model's units to those of one of its networks, which were fitted on that
// network's own tasks. The zero Scaling changes nothing.
type Scaling struct {
	Inputs  []dist.Link `json:"inputs"`
	Outputs []dist.Link `json:"outputs"`
	// Marks lists pairs of inputs. Where the first marks a gap, the second is 0 in any units.
	Marks [][2]int `json:"marks,omitempty"`
}

// Check reports why a scaling that was read from a file cannot be used.
func (s *Scaling) Check(shape *Shape) error {
	misplaced := func(pair [2]int) bool { return min(pair[0], pair[1]) < 0 || max(pair[0], pair[1]) >= len(s.Inputs) }
	flat := func(l dist.Link) bool { return l.From == nil && !(l.Slope > 0) }
	if len(s.Inputs) != len(shape.Inputs) || len(s.Outputs) != len(shape.Outputs) || slices.ContainsFunc(s.Marks, misplaced) || slices.ContainsFunc(s.Outputs, flat) {
		return errors.New("a network's scaling does not match the columns")
	}
	err := shape.Knots.Check(len(shape.Inputs))
	for _, l := range slices.Concat(s.Inputs, s.Outputs) {
		err = cmp.Or(err, l.Check())
	}
	return err
}

// Apply rescales the matrices of some points, in place.
func (s *Scaling) Apply(x, y []float32, slack [][2]float32) {
	for i := 0; s.Outputs != nil && i < len(slack); i++ {
		link := &s.Outputs[i%len(s.Outputs)]
		for end, sign := range [...]float32{-1, 1} {
			if reach := slack[i][end]; reach > 0 && reach <= math.MaxFloat32 {
				slack[i][end] = sign * (link.Forward(y[i]+sign*reach) - link.Forward(y[i]))
			}
		}
	}
	forward(s.Inputs, x)
	forward(s.Outputs, y)
	for _, pair := range s.Marks {
		for row := 0; row < len(x); row += len(s.Inputs) {
			if x[row+pair[0]] > 0.5 {
				x[row+pair[1]] = 0
			}
		}
	}
}

func forward(links []dist.Link, matrix []float32) {
	for column := range links {
		for i := column; i < len(matrix); i += len(links) {
			matrix[i] = links[column].Forward(matrix[i])
		}
	}
}

// Shape returns a shape in the network's units.
func (s *Scaling) Shape(from *Shape) *Shape {
	to := &Shape{Inputs: slices.Clone(from.Inputs), Labels: from.Labels, Outputs: slices.Clone(from.Outputs)}
	for i, l := range s.Inputs {
		in := &to.Inputs[i]
		low, high := l.Forward(in.Low), l.Forward(in.High)
		if low < high {
			in.Gap *= (high - low) / (in.High - in.Low)
		}
		in.Low, in.High = low, high
	}
	for i, l := range s.Outputs {
		to.Outputs[i] = Output{Low: l.Forward(from.Outputs[i].Low), High: l.Forward(from.Outputs[i].High), Split: from.Outputs[i].Split}
	}
	if from.Knots != nil {
		to.Knots = from.Knots.rescale(s.Inputs)
	}
	return to
}
