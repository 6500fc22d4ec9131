package gpu

import (
	"math"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/simd"
)

// attention is what the KL and the weights need of an OpAttend node. Both are laid out
// [task, head, query, key], or "thij", and are zero for padded keys.
type attention struct{ probabilities, weights *graph.Node }

const (
	headAxis = iota + 1
	queryAxis
	keyAxis
	scoreRank
)

// unseen is the score of a padded key. It is finite so that a task with no keys makes no NaN.
const unseen = -1e30

// byHead returns an input as [task, point, head, column].
func (t *translator) byHead(in *value, g *grouping, heads int) *graph.Node {
	return graph.Reshape(g.blocks(t.exact(in)), g.tasks.room, g.widest.room, heads, -1)
}

// perKey returns an input of keys × heads as [task, head, 1, key].
func (t *translator) perKey(in *value, keys *grouping) *graph.Node {
	return graph.InsertAxes(graph.Transpose(keys.blocks(t.exact(in)), 1, 2), queryAxis)
}

func (t *translator) scores(v *value) *graph.Node {
	query, heads := v.in[ops.AttendQuery], v.Int
	keys := t.byHead(v.in[ops.AttendKey], v.keys, heads)
	var s *graph.Node
	if query.Cols == v.in[ops.AttendKey].Cols {
		s = graph.Einsum("tihd,tjhd->thij", t.byHead(query, v.groups, heads), keys)
	} else {
		s = graph.Einsum("tid,tjhd->thij", v.groups.blocks(t.exact(query)), keys)
	}
	s = graph.MulScalar(s, v.Scale)
	if bias := v.in[ops.AttendKeyBias]; bias != nil {
		s = graph.Add(s, t.perKey(bias, v.keys))
	}
	if decay := v.in[ops.AttendDecay]; decay != nil {
		gaps := differences(v.groups.blocks(t.exact(v.in[ops.AttendQueryAt])), v.keys.blocks(t.exact(v.in[ops.AttendKeyAt])))
		s = graph.Sub(s, graph.Einsum("hd,tijd->thij", resize(t.exact(decay), heads), graph.StopGradient(graph.Abs(gaps))))
	}
	return s
}

func (t *translator) attend(v *value) *graph.Node {
	seen := v.keys.mask(keyAxis, scoreRank)
	overKeys := func(s *graph.Node) *graph.Node { return keep(seen, graph.Softmax(keep(seen, s, unseen), keyAxis), 0) }

	// The weights are a softmax of ln p + ln(E)/k. Over keys, the scores serve as ln p.
	var a attention
	logP := t.scores(v)
	if v.Flags&ops.FlagSoftmaxOverHeads != 0 {
		a.probabilities = keep(seen, graph.Softmax(logP, headAxis), 0)
		logP = graph.Log(graph.AddScalar(a.probabilities, simd.WeightFloor))
		a.weights = overKeys(logP)
	} else {
		a.probabilities = overKeys(logP)
		a.weights = a.probabilities
	}
	if v.index != nil {
		a.weights = overKeys(graph.Add(logP, logWeibull(v)))
	}
	t.attentions[v] = &a

	values := t.byHead(v.in[ops.AttendValue], v.keys, v.Int)
	if v.Flags&ops.FlagAverageHeads != 0 {
		// Keys and heads become one axis: GoMLX's gradient of a product over two can mix them up.
		tasks := v.groups.tasks.room
		weights := graph.Reshape(graph.TransposeAllAxes(a.weights, 0, queryAxis, keyAxis, headAxis), tasks, v.groups.widest.room, -1)
		return graph.DivScalar(v.groups.unblock(product(weights, graph.Reshape(values, tasks, -1, v.Cols))), v.Int)
	}
	return v.groups.unblock(graph.Reshape(graph.Einsum("thij,tjhd->tihd", a.weights, values), v.groups.tasks.room, -1, v.Cols))
}

func (t *translator) attentionWeights(v *value) *graph.Node {
	attend := v.in[0]
	return graph.StopGradient(attend.groups.unblock(graph.ReduceMean(t.attentions[attend].weights, headAxis)))
}

// attentionKL takes the mean over the queries first, so that the terms in α are needed once per key.
func (t *translator) attentionKL(v *value) *graph.Node {
	attend := v.in[0]
	queries, keys, k := attend.groups, attend.keys, float64(attend.Shift)
	seen, asked := keys.mask(keyAxis, scoreRank), queries.mask(queryAxis, scoreRank)
	overQueries := func(x *graph.Node) *graph.Node {
		return graph.Div(graph.ReduceAndKeep(keep(asked, x, 0), graph.ReduceSum, queryAxis), graph.Reshape(queries.divisors(), -1, 1, 1, 1))
	}

	prior := keep(seen, t.perKey(attend.in[ops.AttendPrior], keys), unseen)
	logAlpha := keep(seen, graph.Sub(prior, logSumExp(prior, keyAxis)), 0)
	p := graph.AddScalar(t.attentions[attend].probabilities, simd.WeightFloor)
	logLambda := overQueries(graph.Log(graph.AddScalar(graph.DivScalar(p, math.Gamma(1+1/k)), simd.WeightFloor)))

	terms := graph.Mul(graph.Exp(logAlpha), graph.AddScalar(graph.Neg(logLambda), ops.EulerGamma/k))
	// The mean of p is a constant, since it is a softmax.
	terms = graph.Add(graph.Add(terms, graph.StopGradient(overQueries(p))), logGamma(logAlpha))
	terms = keep(seen, graph.AddScalar(terms, math.Log(k)-ops.EulerGamma-1), 0)
	sums := graph.Reshape(graph.ReduceSum(terms, headAxis, queryAxis, keyAxis), -1, 1)
	return keep(graph.IsPositive(queries.counts()), graph.Div(sums, graph.MulScalar(keys.divisors(), attend.Int)), 0)
}

// logGamma takes ln a, for a up to 1, and returns ln Γ(a) = ln Γ(a + 5) - ln(a (a + 1) … (a + 4)). At
// a + 5, two terms of Stirling's series are as good as float32.
func logGamma(logA *graph.Node) *graph.Node {
	const shift = 5
	a := graph.Exp(logA)
	rising := graph.OnePlus(a)
	for n := 2; n < shift; n++ {
		rising = graph.Mul(rising, graph.AddScalar(a, n))
	}
	z := graph.AddScalar(a, shift)
	inverse := graph.Reciprocal(z)
	series := graph.Mul(inverse, graph.AddScalar(graph.MulScalar(graph.Square(inverse), -1.0/360), 1.0/12))
	stirling := graph.Add(graph.Sub(graph.Mul(graph.SubScalar(z, 0.5), graph.Log(z)), z), graph.AddScalar(series, math.Log(2*math.Pi)/2))
	return graph.Sub(graph.Sub(stirling, graph.Log(rising)), logA)
}
