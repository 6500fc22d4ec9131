// Package task holds tasks as numbers: their points, the splits into context and targets that
// training draws, and the ragged batches that networks read.
package task

// Shape describes the numbers of a model's points. It is stored with the model.
type Shape struct {
	Inputs  []Input  `json:"inputs"`
	Labels  []Label  `json:"labels"`
	Outputs []Output `json:"outputs"`
	// Knots is nil unless a network's tasks share their points.
	Knots *Knots `json:"knots,omitempty"`
}

// Input is one standardised number of x.
type Input struct {
	// Low and High are the least and greatest values in training.
	Low  float32 `json:"low"`
	High float32 `json:"high"`
	// Gap is the usual step between neighbouring values within a task; 0 if tasks hold it constant.
	Gap float32 `json:"gap"`
	// Derived is set if it sums up a task's events or past inputs. It then starts with little say in which rows are near.
	Derived bool `json:"derived,omitempty"`
}

// Label is one categorical x.
type Label struct {
	// Size counts its values, with the generic value 0 that stands for a missing or unseen one.
	Size int `json:"size"`
	// Rows counts the training rows that have each value. Only training needs it.
	Rows []int `json:"-"`
}

// Output is one latent value: a standardised y, or a part of a class.
type Output struct {
	// Low and High are the least and greatest values in training.
	Low  float32 `json:"low"`
	High float32 `json:"high"`
	// Split is set if it is one of several that settle a class.
	Split bool `json:"split,omitempty"`
	// Usual lists ranges of values that training often had, and so are never outliers.
	Usual [][2]float32 `json:"usual,omitempty"`
}

// Varying counts the inputs that vary within tasks, as at least one.
func (s *Shape) Varying() float64 {
	count := 0.0
	for _, input := range s.Inputs {
		if input.Gap > 0 && !input.Derived {
			count++
		}
	}
	return max(count, 1)
}

// Bare returns the shape of numbers that are already of order one, for sources with no table.
func Bare(inputs, outputs int) Shape {
	const unbounded = 1e30
	s := Shape{Inputs: make([]Input, inputs), Outputs: make([]Output, outputs)}
	for i := range s.Inputs {
		s.Inputs[i] = Input{Low: -unbounded, High: unbounded, Gap: 0.05}
	}
	for i := range s.Outputs {
		s.Outputs[i] = Output{Low: -unbounded, High: unbounded, Usual: [][2]float32{{-unbounded, unbounded}}}
	}
	return s
}
