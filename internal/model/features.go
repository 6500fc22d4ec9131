package model

import (
	"math/rand/v2"

	"github.com/heed-np/heed/internal/nn"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/task"
)

// labelWidth is the width of one label's embedding.
const labelWidth = 16

// features turns a set's numbers and labels into the x and y that the papers speak of.
type features struct {
	// Labels holds the embeddings of all label columns, one column's after another's.
	Labels nn.Param

	inputs, outputs int
	firstLabel      []int32
}

func newFeatures(shape *task.Shape) features {
	f := features{inputs: len(shape.Inputs), outputs: len(shape.Outputs)}
	size := 0
	for _, label := range shape.Labels {
		f.firstLabel = append(f.firstLabel, int32(size))
		size += label.Size
	}
	f.Labels = nn.NewParam(size, labelWidth, nn.Direct, nn.Uniform(0.1))
	return f
}

// xWidth is the width of x. With neither numbers nor labels, x is a column of zeros.
func (f *features) xWidth() int { return max(1, f.inputs+labelWidth*len(f.firstLabel)) }

// points is a set within a graph. y and seen are absent where the points are to be predicted.
type points struct {
	x, y, seen ops.Value
	// ends is present only in points that are scored, and only if some are intervals.
	ends   ops.Value
	groups ops.Groups
}

// locate returns the points' x alone.
func (f *features) locate(g *ops.Graph, set *task.Set) points {
	rows, columns := set.Rows(), len(f.firstLabel)
	var numbers, labels ops.Value
	if f.inputs > 0 {
		numbers = g.Input(set.X, rows, f.inputs)
	} else if columns == 0 {
		numbers = g.Full(0, rows, 1)
	}
	if columns > 0 {
		index := g.Ints(rows * columns)
		for i := range index {
			index[i] = f.firstLabel[i%columns] + set.Labels[i%columns][i/columns]
		}
		labels = f.Labels.On(g).Gather(index).Reshape(rows, columns*labelWidth)
	}
	return points{x: ops.Concat(numbers, labels), groups: set.Groups}
}

// observe returns the points with their y.
func (f *features) observe(g *ops.Graph, set *task.Set) points {
	p := f.locate(g, set)
	p.y, p.seen = g.Input(set.Y, set.Rows(), f.outputs), g.Input(set.Seen, set.Rows(), f.outputs)
	return p
}

// pairs returns [x, y] and, where there are several outputs, a mark for each gap among them.
func (p points) pairs() ops.Value {
	if p.y.Cols == 1 {
		return ops.Concat(p.x, p.y)
	}
	return ops.Concat(p.x, p.y, p.seen.Affine(-1, 1))
}

// newPairNet returns layers of the given widths that read pairs. The weights of the gap marks start
// at zero and only gaps move them, so on whole data this is the published network.
func (f *features) newPairNet(widths ...int) nn.MLP {
	published := f.xWidth() + f.outputs
	net := nn.NewHeMLP(append([]int{published}, widths...)...)
	if f.outputs > 1 {
		first, start := &net[0].Weight, net[0].Weight.Start
		first.Rows += f.outputs
		first.Start = func(rng *rand.Rand, row, col int) float64 {
			if row >= published {
				return 0
			}
			return start(rng, row, col)
		}
	}
	return net
}

// episode is a training batch within a graph.
type episode struct {
	context, target points
	// scored is the points whose likelihood counts: all of them, or the further ones alone.
	scored       points
	all          ops.Groups
	scoreContext bool
	random       ops.Random
}

func (f *features) newEpisode(g *ops.Graph, e *Encoding, batch *task.Batch, scoreContext bool) episode {
	c, t := f.observe(g, &batch.Context), f.observe(g, &batch.Target)
	c.ends, t.ends = ends(g, &batch.Context, f.outputs), ends(g, &batch.Target, f.outputs)
	ep := episode{context: c, target: t, scored: t, all: batch.All, scoreContext: scoreContext, random: e.Random}
	if scoreContext {
		ep.scored = points{x: ep.join(c.x, t.x), y: ep.join(c.y, t.y), seen: ep.join(c.seen, t.seen), ends: t.ends, groups: batch.All}
		if c.ends.Present() {
			ep.scored.ends = ep.join(c.ends, t.ends)
		}
	}
	return ep
}

// join takes a row per context point and a row per further point, and returns a row per point.
func (ep *episode) join(context, target ops.Value) ops.Value {
	return context.Join(ep.context.groups, target, ep.target.groups)
}

// atScored is like join, but returns a row per scored point.
func (ep *episode) atScored(context, target ops.Value) ops.Value {
	if ep.scoreContext {
		return ep.join(context, target)
	}
	return target
}

// repeatRows returns each row of v several times running.
func repeatRows(v ops.Value, times int) ops.Value {
	if times == 1 || !v.Present() {
		return v
	}
	return v.Spread(v.Graph().Even(v.Rows, times))
}
