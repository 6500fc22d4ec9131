package ensemble

import (
	"math"
	"slices"
	"sync"

	"github.com/heed-np/heed/internal/cpu"
	"github.com/heed-np/heed/internal/model"
	"github.com/heed-np/heed/internal/nn"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/simd"
	"github.com/heed-np/heed/internal/task"
)

// A Network is a member with trained weights. It must not be changed after its first use.
type Network struct {
	Settings model.Settings
	Model    model.Model
	Layout   nn.Layout
	// Weights is the flat buffer of Layout.
	Weights []float32
	// Shape is in the network's own units, to which Scaling leads.
	Shape   *task.Shape
	Scaling task.Scaling

	// sizes is worked out when it is first needed.
	sizes func() sizes
}

// sizes is what recording a network's graph shows: an encoding of n rows has linear·n + square·n² numbers.
type sizes struct {
	components     int
	linear, square float64
}

// NewNetwork builds a network. The caller gives it its weights.
func NewNetwork(s model.Settings, shape *task.Shape) (*Network, error) {
	m, err := model.New(s, shape)
	if err != nil {
		return nil, err
	}
	n := &Network{Settings: s, Model: m, Layout: nn.Lay(m), Shape: shape}
	n.sizes = sync.OnceValue(func() sizes {
		const rows = 16
		components, few := n.measure(rows)
		_, many := n.measure(2 * rows)
		square := max(many-2*few, 0) / (2 * rows * rows)
		return sizes{components: components, linear: few/rows - square*rows, square: square}
	})
	return n, nil
}

func (n *Network) measure(rows int) (components int, numbers float64) {
	var g ops.Graph
	var set task.Set
	set.Reset(n.Shape)
	set.Add(task.Points{Rows: rows, X: make([]float32, rows*len(n.Shape.Inputs)), Labels: make([]int32, rows*len(n.Shape.Labels)), Y: make([]float32, rows*len(n.Shape.Outputs))})
	encoding := model.Encoding{Context: &set}
	n.Model.Encode(&g, &encoding)
	for _, v := range encoding.Values {
		numbers += float64(v.Rows * v.Cols)
	}
	return n.Model.Answer(&g, &encoding, &set).Components, numbers
}

// With returns the same network with other weights.
func (n *Network) With(weights []float32) *Network {
	other := *n
	other.Weights = weights
	return &other
}

// Components implements Member.
func (n *Network) Components() int { return n.sizes().components }

// Bytes implements Member.
func (n *Network) Bytes(rows int) int {
	s := n.sizes()
	return 4 * rows * int(s.linear+s.square*float64(rows))
}

// runner is the memory that one goroutine needs in order to run any network.
type runner struct {
	*cpu.Engine
	bound    *Network
	encoding model.Encoding
	targets  task.Set
}

// runners keeps those that are idle. A sync.Pool would drop warm ones at every collection.
var runners struct {
	sync.Mutex
	idle []*runner
}

// borrow returns a runner that holds the network's weights. The caller releases it.
func (n *Network) borrow() (r *runner) {
	runners.Lock()
	if last := len(runners.idle) - 1; last >= 0 {
		r, runners.idle = runners.idle[last], runners.idle[:last]
	} else {
		r = &runner{Engine: cpu.New()}
	}
	runners.Unlock()
	if r.bound != n {
		r.Bind(n.Weights, nil)
		r.bound = n
	}
	return r
}

func (r *runner) release() {
	r.encoding.Context = nil // or it would keep a posterior alive
	runners.Lock()
	defer runners.Unlock()
	runners.idle = append(runners.idle, r)
}

// encoded is a network's belief.
type encoded struct {
	*Network
	context task.Set
	values  []matrix
}

// matrix is a value copied out of its graph.
type matrix struct {
	data       []float32
	rows, cols int
	present    bool
}

// set makes dst the points in the network's own units.
func (n *Network) set(dst *task.Set, p task.Points) {
	dst.Reset(n.Shape)
	dst.Add(p)
	n.Scaling.Apply(dst.X, dst.Y, dst.Slack)
	simd.Mul(dst.Y, dst.Y, dst.Seen)
}

// Condition implements Member.
func (n *Network) Condition(context task.Points) Belief {
	b, r := &encoded{Network: n}, n.borrow()
	defer r.release()
	n.set(&b.context, context)
	r.encoding.Reset(&b.context, ops.Random{})
	n.Model.Encode(r.Begin(), &r.encoding)
	r.Evaluate(r.encoding.Values)

	size := 0
	for _, v := range r.encoding.Values {
		size += v.Rows * v.Cols
	}
	data := make([]float32, size)
	b.values = make([]matrix, len(r.encoding.Values))
	for i, v := range r.encoding.Values {
		if v.Present() {
			count := copy(data, r.Read(v))
			b.values[i], data = matrix{data: data[:count], rows: v.Rows, cols: v.Cols, present: true}, data[count:]
		}
	}
	if m, ok := n.Model.(model.Regressor); ok {
		return &regressed{encoded: b, model: m}
	}
	return b
}

// resume starts a graph that holds the encoding, and puts the rows in r.targets.
func (b *encoded) resume(r *runner, at task.Points) *ops.Graph {
	b.set(&r.targets, at)
	g := r.Begin()
	r.encoding.Reset(&b.context, ops.Random{})
	for _, m := range b.values {
		var v ops.Value
		if m.present {
			v = g.Input(m.data, m.rows, m.cols)
		}
		r.encoding.Values = append(r.encoding.Values, v)
	}
	return g
}

// chunkRows is how many targets share a graph. Pair matrices grow with the context, so a large one leaves
// room in the cache for fewer.
func (b *encoded) chunkRows() int { return min(max(32768/(b.context.Rows()+1)/64*64, 64), 256) }

// Predict implements Belief.
func (b *encoded) Predict(dst *Predictions, first int, share float32, at task.Points) {
	const leastSD, mostSD = 1e-6, 1e6
	r := b.borrow()
	defer r.release()
	at = at.Unread()
	for from := 0; from < at.Rows; from += b.chunkRows() {
		g := b.resume(r, at.Slice(from, min(from+b.chunkRows(), at.Rows)))
		answer := b.Model.Answer(g, &r.encoding, &r.targets)
		r.Evaluate([]ops.Value{answer.Mean, answer.SD, answer.LogWeight})
		k, mean, sd := answer.Components, r.Read(answer.Mean), r.Read(answer.SD)
		weight := g.Floats(len(mean))
		if answer.LogWeight.Present() {
			simd.Exp(weight, r.Read(answer.LogWeight))
			simd.Affine(weight, weight, share, 0)
		} else {
			simd.Affine(weight, mean, 0, share/float32(k))
		}
		for row, i := from, 0; i < len(mean); row++ {
			for output := range dst.Outputs {
				m := dst.part(row, output, first, k)
				for c := range k {
					m.Weight[c], m.Mean[c], m.SD[c] = weight[i+c], mean[i+c], min(max(sd[i+c], leastSD), mostSD)
				}
				if i += k; b.Scaling.Outputs != nil {
					b.Scaling.Outputs[output].Back(m)
				}
			}
		}
	}
}

// Attention implements Attender.
func (b *encoded) Attention(at task.Points) (weights []float32, kl float64) {
	r := b.borrow()
	defer r.release()
	at, kl = at.Unread(), math.NaN()
	attended := b.Model.Answer(b.resume(r, at), &r.encoding, &r.targets).Attention
	if !attended.Present() {
		return nil, kl
	}
	var divergence ops.Value
	if node := attended.Graph().Node(attended.Ref); node.In[ops.AttendPrior] != 0 && node.Shift > 0 {
		divergence = attended.AttentionKL()
	}
	averaged := attended.AttentionWeights()
	if r.Evaluate([]ops.Value{averaged, divergence}); divergence.Present() {
		kl = float64(r.Read(divergence)[0])
	}
	return slices.Clone(r.Read(averaged)[:at.Rows*b.context.Rows()]), kl
}
