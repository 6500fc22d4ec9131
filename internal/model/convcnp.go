package model

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/heed-np/heed/internal/nn"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/task"
)

const (
	gridMargin = 48   // cells beyond each end of the context
	gridLimit  = 2048 // cells across the context, past which they widen
	gridWindow = 5    // cells that a convolution reads
)

// convcnp is the convolutional conditional neural process of Gordon and others (ICLR 2020): a set
// convolution from the context to a grid, a CNN, and Gaussian smoothing to the targets.
type convcnp struct {
	features
	// Gathering and Smoothing are the logs of the Gaussians' lengths, in cells: one to the grid, and one
	// per channel from it.
	Gathering, Smoothing nn.Param
	Channels             nn.Linear
	CNN                  []nn.Linear
	// Head is linear, unless there are other inputs than the grid's: then it is a net that reads x too.
	Head nn.MLP

	axis     int
	density  float64
	settings Settings
}

func newConvCNP(s Settings, shape *task.Shape) (Model, error) {
	f := newFeatures(shape)
	m := &convcnp{
		features: f, settings: s,
		Gathering: nn.NewParam(1, 1, nn.Direct, nn.Constant(math.Log(6))),
		Smoothing: nn.NewParam(1, 8, nn.Direct, func(_ *rand.Rand, _, channel int) float64 { return 1 + 0.4*float64(channel) }),
		Channels:  nn.NewLinear(2*f.outputs, 8), Head: nn.NewMLP(8, 2*f.outputs),
	}
	varying := 0
	for i, input := range shape.Inputs {
		if input.Gap > 0 {
			m.axis = i
			varying++
		}
	}
	if varying != 1 {
		return nil, fmt.Errorf("convcnp needs exactly one numeric input that varies within tasks, and there are %d; choose another model", varying)
	}
	if m.density = s.GridDensity; m.density == 0 {
		// The CNN sees 17 cells, so on a grid much finer than the data it cannot see from point to point.
		m.density = min(max(1/float64(shape.Inputs[m.axis].Gap), 12), 64)
	}
	for _, channels := range [][2]int{{8, 16}, {16, 32}, {32, 16}, {16, 8}} {
		m.CNN = append(m.CNN, nn.NewHeMLP(gridWindow*channels[0], channels[1])...)
	}
	if f.xWidth() > 1 {
		m.Head = nn.NewMLP(8+f.xWidth(), s.Width, s.Width, 2*f.outputs)
	}
	return m, nil
}

// grid returns each task's cells and their places, and the places of a set's points, all in cells.
// It depends on the context alone: a point beyond it takes the place of its edge.
func (m *convcnp) grid(g *ops.Graph, context, set *task.Set) (cells ops.Groups, cellAt, pointAt ops.Value) {
	cells = g.Ints(len(context.Groups))
	cells[0] = 0
	places := g.Floats(set.Rows())
	for t := range cells.Tasks() {
		low, high := m.extent(context, t)
		density := min(m.density, gridLimit/(high-low))
		span := math.Ceil((high - low) * density)
		cells[t+1] = cells[t] + int32(span) + 2*gridMargin + 1
		for i := int(set.Groups[t]); i < int(set.Groups[t+1]); i++ {
			place := (float64(set.X[i*m.inputs+m.axis]) - low) * density
			places[i] = float32(gridMargin + min(max(place, -gridMargin), span+gridMargin))
		}
	}
	counted := g.Floats(cells.Rows())
	for t := range cells.Tasks() {
		first, count := cells.Span(t)
		for i := range count {
			counted[first+i] = float32(i)
		}
	}
	return cells, g.Input(counted, len(counted), 1), g.Input(places, len(places), 1)
}

// extent returns the least and greatest place of a task's points.
func (m *convcnp) extent(set *task.Set, t int) (low, high float64) {
	first, count := set.Groups.Span(t)
	for i := range count {
		x := float64(set.X[(first+i)*m.inputs+m.axis])
		if i == 0 {
			low, high = x, x
		}
		low, high = min(low, x), max(high, x)
	}
	return low, high
}

func (m *convcnp) Encode(g *ops.Graph, e *Encoding) {
	context := m.observe(g, e.Context)
	cells, cellAt, pointAt := m.grid(g, e.Context, e.Context)
	length := m.Gathering.On(g).Map(ops.Exp)
	sums := cellAt.Div(length).Kernel(ops.RBF, cells, pointAt.Div(length), context.groups).Apply(cells, ops.Concat(context.seen, context.y), context.groups)
	density := sums.Columns(0, m.outputs)
	value := sums.Columns(m.outputs, m.outputs).Div(density.Affine(1, 1e-8))
	// The logarithm keeps a context of thousands of rows within the range that training saw.
	h := m.Channels.Apply(ops.Concat(density.Affine(1, 1).Map(ops.Log), value))

	windows := gridWindows(g, cells)
	for i := range m.CNN {
		layer := &m.CNN[i]
		h = h.Gather(windows).Reshape(h.Rows, gridWindow*h.Cols).Dense(layer.Weight.On(g), layer.Bias.On(g), i < len(m.CNN)-1)
	}
	e.Values = append(e.Values, h)
}

// gridWindows lists each cell's neighbours, with -1 past the ends of its task's grid.
func gridWindows(g *ops.Graph, cells ops.Groups) []int32 {
	windows := g.Ints(gridWindow * cells.Rows())[:0]
	for t := range cells.Tasks() {
		for cell := cells[t]; cell < cells[t+1]; cell++ {
			for near := cell - gridWindow/2; near <= cell+gridWindow/2; near++ {
				if near < cells[t] || near >= cells[t+1] {
					windows = append(windows, -1)
				} else {
					windows = append(windows, near)
				}
			}
		}
	}
	return windows
}

func (m *convcnp) Answer(g *ops.Graph, e *Encoding, targets *task.Set) Prediction {
	cells, cellAt, pointAt := m.grid(g, e.Context, targets)
	var h ops.Value
	for channel := range m.Smoothing.Cols {
		length := m.Smoothing.On(g).Columns(channel, 1).Map(ops.Exp)
		weights := pointAt.Div(length).Kernel(ops.RBF, targets.Groups, cellAt.Div(length), cells)
		h = ops.Concat(h, weights.Apply(targets.Groups, e.Values[0].Columns(channel, 1), cells).Div(weights.RowSum().Affine(1, 1e-8)))
	}
	if m.xWidth() > 1 {
		h = ops.Concat(h, m.locate(g, targets).x)
	}
	return softplusNormals(m.Head.Apply(h), float32(m.settings.SigmaFloor), 1).mixture(ops.Value{})
}

func (m *convcnp) Loss(g *ops.Graph, e *Encoding, batch *task.Batch) ops.Value {
	m.Encode(g, e)
	loss := m.Answer(g, e, &batch.Target).NLL(&batch.Target)
	if m.settings.ScoreContext {
		return loss.Add(m.Answer(g, e, e.Context).NLL(e.Context))
	}
	return loss
}
