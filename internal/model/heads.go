package model

import (
	"math"

	"github.com/heed-np/heed/internal/nn"
	"github.com/heed-np/heed/internal/ops"
)

// wideHeads is the paper's three maps d → H·d, each head d wide. q_hi is never formed. With e the
// embedding of x,
//
//	q_hi·k_hj = e_i·(W_qh k_hj) + b_qh·k_hj
//
// so the query map is applied to the context alone, and all heads share e_i as their query. Both terms
// are linear in e_j too: given many keys, the weights are multiplied first, once a step, and k_hj is
// not formed either.
type wideHeads struct {
	Query, Key, Value nn.Linear

	heads int
	scale float32
	// overHeads is set if the softmax is over the heads.
	overHeads bool
}

func newWideHeads(s Settings) wideHeads {
	d, wide := s.Width, s.Heads*s.Width
	return wideHeads{nn.NewLinear(d, wide), nn.NewLinear(d, wide), nn.NewLinear(d, wide), s.Heads, float32(1 / math.Sqrt(float64(d))), s.SoftmaxOverHeads}
}

// headKeys is a context as the heads see it. The prior may be absent.
type headKeys struct{ key, bias, value, prior ops.Value }

// fewKeys is how many keys it takes to repay multiplying the weights in every step. Once they are trained,
// the engine keeps their product.
const fewKeys = 64

// project takes the context's embedded x and its values, and the prior's net or nil.
func (w *wideHeads) project(embedded, values ops.Value, prior nn.MLP, trained bool) headKeys {
	g := embedded.Graph()
	queryWeight, queryBias := w.Query.Weight.On(g), w.Query.Bias.On(g).Scale(w.scale)
	// Attention weights sum to one, so the 1 that the authors add to r_i joins the bias.
	keys := headKeys{value: values.Dense(w.Value.Weight.On(g), w.Value.Bias.On(g).Affine(1, 1), false)}
	if trained || embedded.Rows >= fewKeys {
		keys.key, keys.bias = w.keysTimes(embedded, queryWeight), w.keysTimes(embedded, queryBias)
		if prior != nil {
			keys.prior = w.mapKeys(embedded, prior)
		}
		return keys
	}
	k := embedded.Dense(w.Key.Weight.On(g), w.scoredBias(g), false)
	keys.key, keys.bias = k.HeadProduct(queryWeight, w.heads), k.HeadProduct(queryBias, w.heads)
	if prior != nil {
		if !w.overHeads {
			k = k.Add(w.Key.Bias.On(g))
		}
		keys.prior = prior.Apply(k.Reshape(k.Rows*w.heads, embedded.Cols)).Reshape(k.Rows, w.heads)
	}
	return keys
}

// scoredBias returns the keys' bias, or nothing under a softmax over the keys: there it raises all
// scores alike, and would add only rounding to the gradient.
func (w *wideHeads) scoredBias(g *ops.Graph) ops.Value {
	if !w.overHeads {
		return ops.Value{}
	}
	return w.Key.Bias.On(g)
}

// keysTimes returns k_hj·m_hᵀ for each head's block m_h of a matrix of weights.
func (w *wideHeads) keysTimes(embedded, m ops.Value) ops.Value {
	g := embedded.Graph()
	bias := w.scoredBias(g)
	if bias.Present() {
		bias = bias.HeadProduct(m, w.heads)
	}
	return embedded.Dense(w.Key.Weight.On(g).HeadProduct(m, w.heads), bias, false)
}

// mapKeys returns net(k_hj), keys × heads, for a net with one output. Its first layer is folded too.
func (w *wideHeads) mapKeys(embedded ops.Value, net nn.MLP) ops.Value {
	g, first := embedded.Graph(), &net[0]
	keys, d, hidden := embedded.Rows, embedded.Cols, first.Weight.Cols
	weight := w.Key.Weight.On(g).Reshape(d*w.heads, d).Dense(first.Weight.On(g), ops.Value{}, false)
	bias := first.Apply(w.Key.Bias.On(g).Reshape(w.heads, d))
	rectified := embedded.Dense(weight.Reshape(d, w.heads*hidden), bias.Reshape(1, w.heads*hidden), true)
	return net[1:].Apply(rectified.Reshape(keys*w.heads, hidden)).Reshape(keys, w.heads)
}

// attention returns the mean over heads of softmax(q_hi·k_hj / √d) v_hj, yet to be recorded.
func (w *wideHeads) attention(embedded ops.Value, queries ops.Groups, context headKeys, keys ops.Groups) ops.Attention {
	return ops.Attention{
		Query: embedded, Key: context.key, KeyBias: context.bias, Value: context.value, Prior: context.prior,
		Queries: queries, Keys: keys, Heads: w.heads, Scale: w.scale, AverageHeads: true,
	}
}

// manyKeys is the size of context from which a prediction applies the heads' maps to the targets. That
// spares the context nearly all its work and memory, and adds to a target's about as much as d more keys.
const manyKeys = 256

// long reports whether contexts are to be read by readLong.
func (w *wideHeads) long(contexts ops.Groups) bool {
	return !w.overHeads && contexts.Widest() >= manyKeys
}

// readLong returns what attention gives without noise, from the context's embedded x and its values as
// they are. Each head of a target is a query of its own, W_kh q_hi, and the value maps come last.
func (w *wideHeads) readLong(embedded ops.Value, targets ops.Groups, context, values ops.Value, keys ops.Groups) ops.Value {
	g, d, wide := embedded.Graph(), embedded.Cols, w.heads*embedded.Cols
	queries, byHead := ops.Groups(g.Ints(len(targets))), g.Ints(wide)
	for t, first := range targets {
		queries[t] = first * int32(w.heads)
	}
	for i := range byHead {
		byHead[i] = int32(i%d*w.heads + i/d)
	}
	key := w.Key.Weight.On(g)
	query := embedded.Dense(w.Query.Weight.On(g).HeadProduct(key, w.heads), w.Query.Bias.On(g).HeadProduct(key, w.heads), false)
	read := ops.Attention{
		Query: query.Reshape(queries.Rows(), d), Key: context, Value: values, Queries: queries, Keys: keys, Heads: 1, Scale: w.scale,
	}.Attend()
	stacked, bias := w.Value.Weight.On(g).Reshape(wide, d).Gather(byHead), w.Value.Bias.On(g).Reshape(w.heads, d).Pool(g.Even(1, w.heads))
	return read.Reshape(embedded.Rows, wide).Dense(stacked, bias, false).Affine(1/float32(w.heads), 1)
}
