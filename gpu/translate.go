package gpu

import (
	"cmp"
	"slices"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/heed-np/heed/internal/ops"
)

// translator builds the GoMLX graph of a plan. GoMLX derives the gradients.
type translator struct {
	graph      *graph.Graph
	weights    *graph.Node
	nodes      map[*value]*graph.Node
	attentions map[*value]*attention
}

// columnKind says how an op treats the padded columns of a pair matrix.
type columnKind uint8

const (
	// exact cuts the padding off, so a pair matrix of each width makes a program of its own.
	exact columnKind = iota
	readsPairs
	keepsPairs
	makesPairs
)

var translations = [ops.OpCount]struct {
	build   func(t *translator, v *value) *graph.Node
	columns columnKind
}{
	ops.OpInput:            {(*translator).input, exact},
	ops.OpWeight:           {(*translator).weight, exact},
	ops.OpNormal:           {(*translator).input, exact},
	ops.OpDense:            {(*translator).dense, exact},
	ops.OpHeadProduct:      {(*translator).headProduct, exact},
	ops.OpNorm:             {(*translator).norm, exact},
	ops.OpMap:              {(*translator).function, keepsPairs},
	ops.OpAffine:           {(*translator).affine, keepsPairs},
	ops.OpAdd:              {(*translator).combine, keepsPairs},
	ops.OpSub:              {(*translator).combine, keepsPairs},
	ops.OpMul:              {(*translator).combine, keepsPairs},
	ops.OpDiv:              {(*translator).combine, keepsPairs},
	ops.OpRowSum:           {(*translator).rowSum, readsPairs},
	ops.OpLogSumExp:        {(*translator).logSumExp, exact},
	ops.OpReshape:          {(*translator).reshape, exact},
	ops.OpDetach:           {(*translator).detach, keepsPairs},
	ops.OpColumns:          {(*translator).columns, exact},
	ops.OpConcat:           {(*translator).concat, exact},
	ops.OpGather:           {(*translator).gather, exact},
	ops.OpJoin:             {(*translator).join, exact},
	ops.OpPool:             {(*translator).pool, exact},
	ops.OpSpread:           {(*translator).spread, exact},
	ops.OpAttend:           {(*translator).attend, exact},
	ops.OpAttentionKL:      {(*translator).attentionKL, exact},
	ops.OpAttentionWeights: {(*translator).attentionWeights, makesPairs},
	ops.OpPairs:            {(*translator).pairs, makesPairs},
	ops.OpKernel:           {(*translator).kernel, makesPairs},
	ops.OpCovariance:       {(*translator).covariance, makesPairs},
	ops.OpApply:            {(*translator).applyPairs, readsPairs},
	ops.OpWhiten:           {(*translator).whiten, makesPairs},
	ops.OpDiagonal:         {(*translator).diagonal, readsPairs},
}

// translate returns a plan's flat result. The graph's parameters are the weights, floats and ints.
func translate(g *graph.Graph, p *plan) *graph.Node {
	t := &translator{graph: g, nodes: map[*value]*graph.Node{}, attentions: map[*value]*attention{}}
	t.weights = graph.Parameter(g, "weights", flatShape[float32](p.weights))
	unpack(g, "floats", p.floats)
	unpack(g, "ints", p.ints)
	for _, v := range p.values {
		t.nodes[v] = t.build(v)
	}
	if p.differentiate {
		return t.gradient(p)
	}
	var outputs []*graph.Node
	for _, v := range p.outputs {
		outputs = append(outputs, graph.Reshape(t.nodes[v], -1))
	}
	return graph.Concatenate(outputs, 0)
}

func (t *translator) build(v *value) *graph.Node {
	if v.empty() {
		return t.zeros(v.rows.room, v.cols.room)
	}
	translation := translations[v.Op]
	x := resize(translation.build(t, v), v.rows.room, v.cols.room)
	if translation.columns == keepsPairs && v.cols.varies() {
		return keep(t.inUse(v.cols, 1), x, 0)
	}
	return x
}

// empty reports whether a value has no elements in any batch. A row or column of zeros stands for it.
func (v *value) empty() bool {
	return v.Rows == 0 && !v.rows.varies() || v.Cols == 0 && !v.cols.varies()
}

// gradient returns the flat gradient, with the loss after it. Differentiating by the whole buffer would
// pad each parameter's gradient to the buffer's size.
func (t *translator) gradient(p *plan) *graph.Node {
	params := slices.DeleteFunc(slices.Clone(p.values), func(v *value) bool { return v.Op != ops.OpWeight || v.empty() })
	slices.SortFunc(params, func(a, b *value) int { return cmp.Compare(a.Int, b.Int) })
	var nodes, parts []*graph.Node
	for _, v := range params {
		nodes = append(nodes, t.nodes[v])
	}
	done := 0
	skipTo := func(offset int) {
		if offset > done {
			parts = append(parts, t.zeros(offset-done))
		}
	}
	loss := resize(t.nodes[p.outputs[0]], 1, 1)
	for i, gradient := range autodiff.Gradient(graph.Reshape(loss), nodes...) {
		skipTo(params[i].Int)
		parts, done = append(parts, graph.Reshape(gradient, -1)), params[i].Int+gradient.Shape().Size()
	}
	skipTo(p.weights)
	return graph.Concatenate(append(parts, graph.Reshape(loss, 1)), 0)
}

func (t *translator) input(v *value) *graph.Node { return v.data.node }

func (t *translator) weight(v *value) *graph.Node {
	return graph.Reshape(cut(t.weights, 0, v.Int, v.Rows*v.Cols), v.Rows, v.Cols)
}
