package schema

import (
	"math"
	"slices"

	"github.com/heed-np/heed/internal/task"
)

// measure returns the shape of some encoded tasks.
func (s *Schema) measure(tasks []task.Points) task.Shape {
	inputs, labels := s.widths()
	likelihoods := s.Likelihoods()
	outputs := len(likelihoods)
	shape := task.Shape{Inputs: make([]task.Input, inputs), Outputs: make([]task.Output, outputs)}
	events, past := s.derived()
	past += s.recapped()
	for i := range shape.Inputs {
		low, high := columnRange(tasks, i, inputs, func(p task.Points) []float32 { return p.X })
		shape.Inputs[i] = task.Input{Low: low, High: high, Gap: usualStep(tasks, i, inputs), Derived: i >= inputs-events-past}
		if i >= inputs-past { // Part of a task gives values that the whole does not, but none beyond those of one reading.
			const reach = 4
			shape.Inputs[i].Low, shape.Inputs[i].High = min(low, -reach), max(high, reach)
		}
	}
	for i, first := 0, inputs-events-past; i < len(s.Events); i++ {
		// A time before the first event, or just after one, is nothing unusual.
		none := make([]float32, s.Events[i].inputs())
		s.Events[i].encode(none, &dosing{}, 0)
		for k, z := range none {
			shape.Inputs[first+k].Low = min(shape.Inputs[first+k].Low, z)
		}
		first += len(none)
		shape.Inputs[first-1].High = 1
	}
	for i := range shape.Outputs {
		low, high := columnRange(tasks, i, outputs, func(p task.Points) []float32 { return p.Y })
		if low > high { // a rare label may leave its latent value with no reading
			low, high = -1, 1
		}
		shape.Outputs[i] = task.Output{Low: low, High: high, Split: likelihoods[i].Split, Usual: usualValues(Readings(tasks, i, outputs))}
	}
	for i := range s.X {
		if size := len(s.X[i].Labels) + 1; s.X[i].IsLabel() {
			shape.Labels = append(shape.Labels, task.Label{Size: size, Rows: make([]int, size)})
		}
	}
	for _, p := range tasks {
		for i, id := range p.Labels {
			shape.Labels[i%labels].Rows[id]++
		}
	}
	return shape
}

// keepAxes has the shape say that only the values of varying columns vary. Gaps would make others seem to.
func (s *Schema) keepAxes() {
	measured := slices.Clone(s.Shape.Inputs)
	for input := range measured {
		s.Shape.Inputs[input].Gap = 0
	}
	for column := range s.X {
		if input := s.Input(column); input >= 0 && s.X[column].Varies {
			s.Shape.Inputs[input] = measured[input]
		}
	}
}

func columnRange(tasks []task.Points, column, width int, matrix func(task.Points) []float32) (low, high float32) {
	low, high = math.MaxFloat32, -math.MaxFloat32
	for _, p := range tasks {
		m := matrix(p)
		for i := column; i < len(m); i += width {
			if task.Seen(m[i]) {
				low, high = min(low, m[i]), max(high, m[i])
			}
		}
	}
	return low, high
}

// usualStep returns the median step between neighbouring values of an input within a task.
func usualStep(tasks []task.Points, input, width int) float32 {
	const enough = 50_000
	var steps, values []float64
	for _, p := range tasks {
		values = values[:0]
		for i := input; i < len(p.X); i += width {
			values = append(values, float64(p.X[i]))
		}
		slices.Sort(values)
		if steps = appendSteps(steps, values); len(steps) >= enough {
			break
		}
	}
	return float32(quantile(steps, 0.5))
}

// Readings returns one output's encoded readings in rising order or, of very many, those of the first tasks.
func Readings(tasks []task.Points, output, outputs int) (sorted []float32) {
	const enough = 200_000
	for _, t := range tasks {
		for i := output; i < len(t.Y) && len(sorted) < enough; i += outputs {
			if task.Seen(t.Y[i]) {
				sorted = append(sorted, t.Y[i])
			}
		}
	}
	slices.Sort(sorted)
	return sorted
}

// usualValues returns the values that hold a twentieth of the readings, and all of an output with few values.
func usualValues(sorted []float32) (usual [][2]float32) {
	const few, share, leastCount = 12, 20, 4
	discrete := len(slices.Compact(slices.Clone(sorted))) <= few
	for first, end := 0, 0; first < len(sorted); first = end {
		for end < len(sorted) && sorted[end] == sorted[first] {
			end++
		}
		if count := end - first; count >= leastCount && (discrete || count*share >= len(sorted)) {
			usual = append(usual, [2]float32{sorted[first], sorted[first]})
		}
	}
	return usual
}
