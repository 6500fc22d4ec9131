package ensemble

import (
	"math"

	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/internal/gp"
	"github.com/heed-np/heed/internal/score"
	"github.com/heed-np/heed/internal/task"
)

// A Process is a member with no weights: a Gaussian process for each output, fitted to each context.
type Process struct{ Shape *task.Shape }

// OfProcess returns the ensemble whose only member is a Process.
func OfProcess(shape *task.Shape) *Ensemble {
	e := &Ensemble{Shape: shape}
	e.Add(&Process{Shape: shape}, 1)
	for range shape.Outputs { // Nothing shows what a wild reading would be, so none within the range is doubted.
		e.Calibration = append(e.Calibration, score.Calibration{Jumpy: true, MaxContext: MaxContext})
	}
	return e
}

// Components implements Member.
func (*Process) Components() int { return 1 }

// Bytes implements Member.
func (m *Process) Bytes(rows int) int { return 8 * rows * rows * len(m.Shape.Outputs) }

// inputs scales each to its range in training.
func (m *Process) inputs(p task.Points) gp.Inputs {
	labels := len(m.Shape.Labels)
	in := gp.Inputs{Width: len(m.Shape.Inputs) + labels, Labels: labels}
	in.X = make([]float64, 0, p.Rows*in.Width)
	for row := range p.Rows {
		for d, trained := range m.Shape.Inputs {
			x := p.Input(row, d)
			if trained.High > trained.Low {
				x /= trained.High - trained.Low
			}
			in.X = append(in.X, float64(x))
		}
		for _, id := range p.Labels[row*labels:][:labels] {
			in.X = append(in.X, float64(id))
		}
	}
	return in
}

// readings returns those of an output, or at most so many from all over. An interval counts as a value
// with the variance of a point within it.
func (m *Process) readings(context task.Points, output, most int) (r gp.Readings) {
	const open = 0.1 // kept small, or a yes would never make the next one likely
	var rows []int32
	for row := range context.Rows {
		if task.Seen(context.Y[row*len(m.Shape.Outputs)+output]) {
			rows = append(rows, int32(row))
		}
	}
	var own task.Points
	for _, k := range dist.Spread(len(rows), min(len(rows), most)) {
		place := int(rows[k])*len(m.Shape.Outputs) + output
		low, high := context.Ends(place)
		own.AppendRows(context, rows[k:k+1])
		r.Y, r.Further = append(r.Y, float64(context.Y[place])), append(r.Further, min((high-low)*(high-low)/12, open))
	}
	r.Inputs = m.inputs(own)
	return r
}

// Condition implements Member.
func (m *Process) Condition(context task.Points) Belief {
	const mostFitted = 160 // rows; more would change the kernel little, at a cubic cost for each step
	b := &fitted{Process: m}
	for output := range m.Shape.Outputs {
		b.outputs = append(b.outputs, gp.Fit(m.readings(context, output, mostFitted)).Condition(m.readings(context, output, context.Rows)))
	}
	return b
}

// fitted is the belief of a Process.
type fitted struct {
	*Process
	outputs []*gp.Posterior
}

// Predict implements Belief.
func (b *fitted) Predict(dst *Predictions, first int, share float32, at task.Points) {
	in := b.inputs(at)
	for output, p := range b.outputs {
		mean, variance := p.Predict(in)
		for row := range at.Rows {
			m := dst.part(row, output, first, 1)
			m.Weight[0], m.Mean[0], m.SD[0] = share, float32(mean[row]), float32(math.Sqrt(variance[row]+p.Noise))
		}
	}
}

// Covariance implements Joint.
func (b *fitted) Covariance(at task.Points, output, _ int, use func(level, noise []float32)) {
	p, level, noise := b.outputs[output], make([]float32, at.Rows*at.Rows), make([]float32, at.Rows)
	for i, c := range p.Covariance(b.inputs(at)) {
		level[i] = float32(c)
	}
	for i := range noise {
		noise[i] = float32(p.Noise)
	}
	use(level, noise)
}
