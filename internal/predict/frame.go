package predict

import (
	"math"
	"slices"

	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/internal/task"
)

// A network says nothing sensible about numbers far from those of its training. So it is shown a context
// that has been brought into range, and what comes out is mapped back and widened.
type framed struct {
	*ensemble.Posterior
	shape  *task.Shape
	frames []frame
	// reach is the range of each input in training and the context together.
	reach []task.Input
}

// sketch has an ensemble's first member read a context.
func sketch(e *ensemble.Ensemble, context task.Points) *framed {
	f := &framed{shape: e.Shape, reach: slices.Clone(e.Shape.Inputs)}
	for output := range e.Shape.Outputs {
		f.frames = append(f.frames, newFrame(context, e.Shape, output))
	}
	f.Posterior = e.Sketch(f.enter(context))
	return f
}

// enter returns some rows of the context in the frames, and widens the reach to them.
func (f *framed) enter(context task.Points) task.Points {
	for d := range f.reach {
		for i, reach := d, &f.reach[d]; i < len(context.X) && reach.Gap > 0; i += len(f.reach) {
			reach.Low, reach.High = min(reach.Low, context.X[i]), max(reach.High, context.X[i])
		}
	}
	context.Y = slices.Clone(context.Y)
	context.Slack = slices.Clone(context.Slack)
	for output, frame := range f.frames {
		for i := output; i < len(context.Y); i += len(f.frames) {
			if context.Y[i] = (context.Y[i] - frame.shift) / frame.scale; len(context.Slack) > 0 {
				context.Slack[i] = [2]float32{context.Slack[i][0] / frame.scale, context.Slack[i][1] / frame.scale}
			}
		}
	}
	return context
}

func (f *framed) predict(dst *ensemble.Predictions, at task.Points) {
	f.Predict(dst, at)
	for row := range at.Rows {
		beyond := f.beyond(at.X[row*len(f.reach):][:len(f.reach)])
		for output, frame := range f.frames {
			frame.restore(dst.At(row, output), beyond)
		}
	}
}

// beyond returns how far x lies outside both training and the context, in widths of the range of
// training, by the input that lies furthest.
func (f *framed) beyond(x []float32) (furthest float32) {
	for d, reach := range f.reach {
		if outside := max(reach.Low-x[d], x[d]-reach.High); outside > 0 {
			furthest = max(furthest, outside/width(f.shape.Inputs[d].Low, f.shape.Inputs[d].High))
		}
	}
	return furthest
}

// width is that of a range, or 1 for a constant.
func width(low, high float32) float32 {
	if low == high {
		return 1
	}
	return high - low
}

// frame maps one output's y to (y - shift) / scale for the networks. It is the identity for a context
// within the range of training, and departs from it smoothly.
type frame struct {
	shift, scale float32
	// doubt is how far the frame is from the identity, in widths of that range.
	doubt float32
	// unsure is the deviation that this adds. Readings soon settle a new level, but not a wider range.
	unsure float32
	// unexplained is a deviation to add to every prediction, outside the frame.
	unexplained float32
}

func newFrame(context task.Points, shape *task.Shape, output int) frame {
	trained := shape.Outputs[output]
	sorted := schema.Readings([]task.Points{context}, output, len(shape.Outputs))
	if len(sorted) == 0 {
		return frame{scale: 1}
	}
	// The median of an even count is taken as the middle reading nearer to the range.
	lower, upper := sorted[(len(sorted)-1)/2], sorted[len(sorted)/2]
	median, width := min(max(trained.Low, lower), upper), width(trained.Low, trained.High)
	inside := min(max(median, trained.Low), trained.High)
	scale := max((sorted[len(sorted)-1]-sorted[0])/(2*width), 1)
	if median == inside && scale == 1 {
		return frame{scale: 1}
	}
	// A task far out lands in the middle of the range, where nothing pulls it back.
	outside := max(median-inside, inside-median) / width
	doubt := outside + (scale - 1)
	inside += ((trained.Low+trained.High)/2 - inside) * min(doubt, 1)
	return frame{shift: median - inside*scale, scale: scale, doubt: doubt, unsure: min(outside/float32(len(sorted))+scale-1, 1) / 2}
}

// restore takes a prediction out of the frame, and widens it for the frame's doubt and for lying
// beyond the inputs seen.
func (f frame) restore(m dist.Mixture, beyond float32) {
	if f.doubt == 0 && beyond == 0 && f.unexplained == 0 {
		return
	}
	stretch, added := 1+min(f.doubt, 1)+min(beyond, 1), hypot(f.unsure+beyond*beyond/(1+beyond)/2, f.unexplained/f.scale)
	for i := range m.Mean {
		m.Mean[i], m.SD[i] = m.Mean[i]*f.scale+f.shift, hypot(m.SD[i]*stretch, added)*f.scale
	}
}

func hypot(a, b float32) float32 { return float32(math.Hypot(float64(a), float64(b))) }

func abs(v float32) float32 { return max(v, -v) }
