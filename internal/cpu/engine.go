// Package cpu runs graphs on the processor. Batches are ragged and never padded, memory comes from
// arenas, and each op's gradient sits under its forward.
package cpu

import (
	"runtime"
	"slices"

	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/simd"
)

// Engine is the CPU's ops.Backend.
type Engine struct {
	graph             ops.Graph
	weights, gradient []float32

	slots, fixedSlots []slot
	// arena lasts until Begin and fixedArena until Bind.
	arena, fixedArena ops.Arena[float32]
	// In Evaluate, values come from these two until Begin, and arena holds only each op's scratch.
	largeValues, smallValues ops.Arena[float32]
	// placed and alive are the working memory of shareMemory.
	placed, alive []placement
	// training is set while the forward pass must save what gradients need.
	training bool
	// bfloat16 is set if wide dense layers round their factors.
	bfloat16 bool
}

// slot is the state of a node.
type slot struct {
	// grad stays nil until something flows into it. Then the node owns it and may overwrite it.
	data, grad []float32
	// saved is what the forward pass keeps for the gradient.
	saved []float32
	// packed and transposed are a dense layer's weights as its products read them, made on first use.
	packed, transposed []float32
	// lastUse is the index of the last node that reads data, directly or through a view.
	lastUse int32
	needed  bool
	done    bool
	// live is set if the node depends on a weight, and so wants a gradient.
	live bool
	// gated is set while grad has already been through the node's ReLU.
	gated bool
	// wantsKL is set on an attention whose KL is needed, and revisited if its KL or its weights are.
	wantsKL, revisited bool
}

// op is a forward pass, which fills the slot's data, and its gradient, which hands the slot's grad on
// to the inputs.
type op struct {
	forward, backward func(e *Engine, n *ops.Node, s *slot)
}

var table = [ops.OpCount]op{
	ops.OpInput:            {(*Engine).input, nil},
	ops.OpWeight:           {(*Engine).weight, nil},
	ops.OpNormal:           {(*Engine).normal, nil},
	ops.OpDense:            {(*Engine).dense, (*Engine).denseGrad},
	ops.OpHeadProduct:      {(*Engine).headProduct, (*Engine).headProductGrad},
	ops.OpNorm:             {(*Engine).norm, (*Engine).normGrad},
	ops.OpMap:              {(*Engine).function, (*Engine).functionGrad},
	ops.OpAffine:           {(*Engine).affine, (*Engine).affineGrad},
	ops.OpAdd:              {(*Engine).combine, (*Engine).combineGrad},
	ops.OpSub:              {(*Engine).combine, (*Engine).combineGrad},
	ops.OpMul:              {(*Engine).combine, (*Engine).combineGrad},
	ops.OpDiv:              {(*Engine).combine, (*Engine).combineGrad},
	ops.OpRowSum:           {(*Engine).rowSum, (*Engine).rowSumGrad},
	ops.OpLogSumExp:        {(*Engine).logSumExp, (*Engine).logSumExpGrad},
	ops.OpReshape:          {(*Engine).alias, (*Engine).aliasGrad},
	ops.OpDetach:           {(*Engine).alias, nil},
	ops.OpColumns:          {(*Engine).columns, (*Engine).columnsGrad},
	ops.OpConcat:           {(*Engine).concat, (*Engine).concatGrad},
	ops.OpGather:           {(*Engine).gather, (*Engine).gatherGrad},
	ops.OpJoin:             {(*Engine).join, (*Engine).joinGrad},
	ops.OpPool:             {(*Engine).pool, (*Engine).poolGrad},
	ops.OpSpread:           {(*Engine).spread, (*Engine).spreadGrad},
	ops.OpAttend:           {(*Engine).attend, (*Engine).attendGrad},
	ops.OpAttentionKL:      {(*Engine).attentionKL, (*Engine).attentionKLGrad},
	ops.OpAttentionWeights: {(*Engine).attentionWeights, nil},
	ops.OpPairs:            {(*Engine).pairs, (*Engine).pairsGrad},
	ops.OpKernel:           {(*Engine).kernel, (*Engine).kernelGrad},
	ops.OpCovariance:       {(*Engine).covariance, (*Engine).covarianceGrad},
	ops.OpApply:            {(*Engine).applyPairs, (*Engine).applyPairsGrad},
	ops.OpWhiten:           {(*Engine).whiten, (*Engine).whitenGrad},
	ops.OpDiagonal:         {(*Engine).diagonal, (*Engine).diagonalGrad},
}

// New returns an engine with no weights bound.
func New() *Engine { return &Engine{} }

// NewTraining returns an engine whose wide dense layers multiply in bfloat16, if that is faster here.
// Their sums, and all other ops, stay in float32.
func NewTraining() *Engine { return &Engine{bfloat16: simd.BFloat16()} }

// PreferredRows is as many points as keep a graph's values near the L2 cache.
func (e *Engine) PreferredRows() int { return 256 }

// Bind implements ops.Backend.
func (e *Engine) Bind(weights, gradient []float32) {
	e.weights, e.gradient = weights, gradient
	e.fixedArena.Reset()
	clear(e.fixedSlots)
	e.fixedSlots = e.fixedSlots[:0]
}

// Begin implements ops.Backend.
func (e *Engine) Begin() *ops.Graph {
	e.graph.Reset()
	e.arena.Reset()
	e.largeValues.Reset()
	e.smallValues.Reset()
	clear(e.slots) // They would keep outgrown blocks from the garbage collector.
	e.slots = e.slots[:0]
	return &e.graph
}

// Evaluate implements ops.Backend.
func (e *Engine) Evaluate(outputs []ops.Value) {
	defer restoreFloats(flushDenormals())
	e.training = false
	e.forward(outputs)
}

// Read implements ops.Backend.
func (e *Engine) Read(v ops.Value) []float32 { return e.data(v.Ref) }

// Differentiate implements ops.Backend.
func (e *Engine) Differentiate(loss ops.Value) float32 {
	defer restoreFloats(flushDenormals())
	e.training = true
	e.forward([]ops.Value{loss})
	if e.live(loss.Ref) {
		e.grad(loss.Ref)[0]++
	}
	e.backward(e.graph.Nodes, e.slots)
	return e.data(loss.Ref)[0]
}

// Flush implements ops.Backend.
func (e *Engine) Flush() {
	defer restoreFloats(flushDenormals())
	e.backward(e.graph.Fixed, e.fixedSlots)
}

// flushDenormals makes this thread treat denormals as zero: sharp attention is full of them, and they
// are many times slower.
func flushDenormals() uint32 {
	runtime.LockOSThread()
	return simd.FlushDenormals()
}

func restoreFloats(old uint32) {
	simd.RestoreDenormals(old)
	runtime.UnlockOSThread()
}

// forward computes the nodes that the outputs need, and no others.
func (e *Engine) forward(outputs []ops.Value) {
	g := &e.graph
	// Slots past the length are always clear.
	clear(e.slots)
	e.slots = slices.Grow(e.slots[:0], len(g.Nodes))[:len(g.Nodes)]
	e.fixedSlots = slices.Grow(e.fixedSlots, len(g.Fixed)-len(e.fixedSlots))[:len(g.Fixed)]
	for _, v := range outputs {
		if v.Present() {
			e.need(v.Ref, int32(len(g.Nodes)))
		}
	}
	e.markNeeded(g.Nodes, e.slots)
	e.markNeeded(g.Fixed, e.fixedSlots)

	// Fixed nodes take their memory from the arena that outlives this graph.
	e.arena, e.fixedArena = e.fixedArena, e.arena
	e.run(g.Fixed, e.fixedSlots, &e.arena)
	e.arena, e.fixedArena = e.fixedArena, e.arena
	if e.training {
		e.run(g.Nodes, e.slots, &e.arena)
	} else {
		e.shareMemory()
		e.run(g.Nodes, e.slots, &e.smallValues)
	}
}

// need marks a node as one whose value is read by the node at an index.
func (e *Engine) need(r ops.Ref, reader int32) {
	s := e.slot(r)
	s.needed, s.lastUse = true, max(s.lastUse, reader)
}

func (e *Engine) markNeeded(nodes []ops.Node, slots []slot) {
	for i := len(slots) - 1; i >= 0; i-- {
		if !slots[i].needed || slots[i].done {
			continue
		}
		n, s := &nodes[i], &slots[i]
		inputs, reader := n.In[:], int32(i)
		// A view is its input's memory. An attention's KL and weights read the attention's inputs.
		if isView(n) || s.revisited {
			reader = s.lastUse
		}
		switch n.Op {
		case ops.OpAttentionKL, ops.OpAttentionWeights:
			attend := e.slot(inputs[0])
			attend.revisited, attend.wantsKL = true, attend.wantsKL || n.Op == ops.OpAttentionKL
		case ops.OpAttend:
			if !s.wantsKL {
				inputs = inputs[:ops.AttendPrior]
			}
		}
		for _, in := range inputs {
			if in != 0 {
				e.need(in, reader)
			}
		}
	}
}

// run computes the needed nodes. Values that have no place yet come from the given arena. If that is
// not the ops' own, what they save for a gradient is taken back at once.
func (e *Engine) run(nodes []ops.Node, slots []slot, values *ops.Arena[float32]) {
	for i := range slots {
		n, s := &nodes[i], &slots[i]
		if !s.needed || s.done {
			continue
		}
		if e.gradient != nil && table[n.Op].backward != nil {
			s.live = slices.ContainsFunc(n.In[:], e.live)
		}
		if s.data == nil {
			s.data = values.Take(ownSize(n))
		}
		mark := e.arena.Mark()
		table[n.Op].forward(e, n, s)
		if values != &e.arena && !s.wantsKL {
			e.arena.Release(mark)
		}
		s.done = true
	}
}

func (e *Engine) backward(nodes []ops.Node, slots []slot) {
	for i := len(slots) - 1; i >= 0; i-- {
		n, s := &nodes[i], &slots[i]
		if backward := table[n.Op].backward; s.grad != nil && backward != nil {
			backward(e, n, s)
		}
	}
}

func (e *Engine) slot(r ops.Ref) *slot {
	if r < 0 {
		return &e.fixedSlots[-r-1]
	}
	return &e.slots[r-1]
}

func (e *Engine) data(r ops.Ref) []float32 { return e.slot(r).data }

func (e *Engine) live(r ops.Ref) bool { return r != 0 && e.slot(r).live }

func (e *Engine) shape(r ops.Ref) (rows, cols int) {
	n := e.graph.Node(r)
	return n.Rows, n.Cols
}

// take returns room that holds junk and lasts at least as long as the running op.
func (e *Engine) take(n int) []float32 { return e.arena.Take(n) }

func (e *Engine) zeros(n int) []float32 {
	room := e.take(n)
	clear(room)
	return room
}

// takeLike is take for a matrix of r's shape.
func (e *Engine) takeLike(r ops.Ref) []float32 { return e.take(len(e.data(r))) }

// takeFor returns room that lasts as long as the node r.
func (e *Engine) takeFor(r ops.Ref, n int) []float32 {
	if r < 0 {
		return e.fixedArena.Take(n)
	}
	return e.arena.Take(n)
}

// gradRoom returns r's gradient and what to add to when writing it: itself, or nil if it holds junk.
func (e *Engine) gradRoom(r ops.Ref) (grad, sofar []float32) {
	s := e.slot(r)
	sofar, s.gated = s.grad, false
	if sofar == nil {
		s.grad = e.takeFor(r, len(s.data))
	}
	return s.grad, sofar
}

// grad returns r's gradient, ready to be added to.
func (e *Engine) grad(r ops.Ref) []float32 {
	grad, sofar := e.gradRoom(r)
	if sofar == nil {
		clear(grad)
	}
	return grad
}

// addGrad adds g to r's gradient, if r wants one.
func (e *Engine) addGrad(r ops.Ref, g []float32) {
	if !e.live(r) {
		return
	}
	if grad, sofar := e.gradRoom(r); sofar == nil {
		copy(grad, g)
	} else {
		simd.Add(grad, grad, g)
	}
}

// giveGrad is addGrad for a g that the caller has done with, which saves a copy.
func (e *Engine) giveGrad(r ops.Ref, g []float32) {
	if r > 0 && e.live(r) && e.slot(r).grad == nil {
		e.slot(r).grad = g
		return
	}
	e.addGrad(r, g)
}

func (e *Engine) input(n *ops.Node, s *slot) { s.data = n.Data }

func (e *Engine) weight(n *ops.Node, s *slot) {
	p := ops.Param{Offset: n.Int, Rows: n.Rows, Cols: n.Cols}
	s.data = p.In(e.weights)
	if e.gradient != nil {
		s.grad, s.live = p.In(e.gradient), true
	}
}

func (e *Engine) normal(n *ops.Node, s *slot) {
	for t := range n.Groups.Tasks() {
		simd.Normal(rowsOf(s.data, n.Cols, n.Groups, t), n.Random.Key(t))
	}
}

// rowsOf returns a task's rows of a matrix.
func rowsOf(matrix []float32, cols int, groups ops.Groups, task int) []float32 {
	return matrix[int(groups[task])*cols : int(groups[task+1])*cols]
}
