package nn

import (
	"math"

	"github.com/heed-np/heed/internal/ops"
)

// Linear is x·Weight + Bias; Weight is inputs × outputs.
type Linear struct{ Weight, Bias Param }

// NewLinear returns a layer that starts evenly within ±1/√inputs.
func NewLinear(inputs, outputs int) Linear {
	const wide = 32
	role := Plain
	if min(inputs, outputs) >= wide {
		role = Hidden
	}
	start := Uniform(1 / math.Sqrt(float64(max(inputs, 1))))
	return Linear{NewParam(inputs, outputs, role, start), NewParam(1, outputs, Plain, start)}
}

// NewQuietLinear returns an output layer that starts near zero, so that it changes nothing until it
// has learnt something.
func NewQuietLinear(inputs, outputs int) Linear {
	return Linear{NewParam(inputs, outputs, Plain, Uniform(0.05/math.Sqrt(float64(inputs)))), NewParam(1, outputs, Plain, nil)}
}

// Apply returns the layer's output.
func (l *Linear) Apply(x ops.Value) ops.Value {
	return x.Dense(l.Weight.On(x.Graph()), l.Bias.On(x.Graph()), false)
}

// ReLU returns the layer's output, rectified.
func (l *Linear) ReLU(x ops.Value) ops.Value {
	return x.Dense(l.Weight.On(x.Graph()), l.Bias.On(x.Graph()), true)
}

// SideBySide is linear layers that read the same input. Narrow ones cost about as much together as each alone.
type SideBySide struct{ weight, bias ops.Value }

// Add sets more layers beside those so far.
func (s *SideBySide) Add(g *ops.Graph, layers ...Linear) {
	for i := range layers {
		s.weight, s.bias = ops.Concat(s.weight, layers[i].Weight.On(g)), ops.Concat(s.bias, layers[i].Bias.On(g))
	}
}

// Apply returns the layers' outputs side by side.
func (s *SideBySide) Apply(x ops.Value) ops.Value { return x.Dense(s.weight, s.bias, false) }

// MLP is linear layers with ReLU between them.
type MLP []Linear

// NewMLP returns layers from each width to the next.
func NewMLP(widths ...int) MLP {
	layers := make(MLP, len(widths)-1)
	for i := range layers {
		layers[i] = NewLinear(widths[i], widths[i+1])
	}
	return layers
}

// NewHeMLP is NewMLP with the start of He and others (2015), under which activations keep their size
// from layer to layer. Deep nets with no norm or residual need it to learn in few steps.
func NewHeMLP(widths ...int) MLP {
	layers := NewMLP(widths...)
	for i := range layers {
		layers[i].Weight.Start = Uniform(math.Sqrt(6 / float64(widths[i])))
		layers[i].Bias.Start = layers[i].Weight.Start
	}
	return layers
}

// Apply returns the last layer's output as it is.
func (m MLP) Apply(x ops.Value) ops.Value { return m[len(m)-1].Apply(m[:len(m)-1].ReLU(x)) }

// ReLU returns the last layer's output, rectified too.
func (m MLP) ReLU(x ops.Value) ops.Value {
	for i := range m {
		x = m[i].ReLU(x)
	}
	return x
}
