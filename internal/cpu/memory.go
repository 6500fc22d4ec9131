package cpu

import (
	"slices"
	"unsafe"

	"github.com/heed-np/heed/internal/ops"
)

// largeValue is the size from which values share memory in Evaluate. Placing a smaller one would take
// a noticeable part of the time that it takes to compute.
const largeValue = 4096

// ownSize returns how many numbers a node's value takes from the engine.
func ownSize(n *ops.Node) int {
	if n.Op == ops.OpInput || n.Op == ops.OpWeight || isView(n) {
		return 0
	}
	return n.Rows * n.Cols
}

func isView(n *ops.Node) bool { return n.Op == ops.OpReshape || n.Op == ops.OpDetach }

// placement is the part of a shared block that holds a node's value.
type placement struct{ node, start, end int }

// shareMemory gives the large values places in one block, each in the first gap among the values that
// are still to be read when it is computed.
func (e *Engine) shareMemory() {
	placed, alive, size := e.placed[:0], e.alive[:0], 0
	for i := range e.slots {
		n := &e.graph.Nodes[i]
		if n.Rows*n.Cols < largeValue || ownSize(n) == 0 || !e.slots[i].needed {
			continue
		}
		alive = slices.DeleteFunc(alive, func(p placement) bool { return int(e.slots[p.node].lastUse) < i })
		gap, start := 0, 0
		for ; gap < len(alive) && alive[gap].start < start+ownSize(n); gap++ {
			start = ops.Aligned(alive[gap].end)
		}
		p := placement{node: i, start: start, end: start + ownSize(n)}
		placed, alive, size = append(placed, p), slices.Insert(alive, gap, p), max(size, p.end)
	}
	block := e.largeValues.Take(size)
	for _, p := range placed {
		e.slots[p.node].data = block[p.start:p.end:p.end]
	}
	e.placed, e.alive = placed, alive
}

// DifferentiateBytes estimates the memory that an engine holds once it has differentiated a graph.
func DifferentiateBytes(g *ops.Graph) int64 {
	const slack = 1.1 // of the arenas
	var floats, scratch int64
	hasGrad := map[ops.Ref]bool{}
	size := func(r ops.Ref) int64 { return int64(g.Node(r).Rows) * int64(g.Node(r).Cols) }
	for r := ops.Ref(len(g.Nodes)); int(r) >= -len(g.Fixed); r-- {
		if r == 0 {
			continue
		}
		n := g.Node(r)
		if ownSize(n) != 0 {
			floats += size(r)
		}
		switch n.Op {
		case ops.OpMap, ops.OpAffine, ops.OpNorm, ops.OpReshape, ops.OpDetach, ops.OpAttentionKL, ops.OpCovariance:
			hasGrad[n.In[0]] = true // These pass their own gradient on.
		case ops.OpAdd, ops.OpSub, ops.OpMul, ops.OpDiv:
			hasGrad[n.In[0]], hasGrad[n.In[1]] = true, true
			floats += size(r) // The second input's gradient starts at the full size.
		case ops.OpDense:
			hasGrad[n.In[2]] = true
		case ops.OpKernel:
			floats += size(r)
		case ops.OpWhiten:
			hasGrad[n.In[0]] = true
			scratch = max(scratch, 3*int64(n.Cols)*int64(n.Cols))
		case ops.OpAttend:
			a := attention{Node: n, withKL: n.In[ops.AttendPrior] != 0}
			scores := int64(n.Int) * int64(n.Keys.Widest()) * int64(n.Groups.Tasks()*ops.Aligned(n.Groups.Widest()))
			if floats += scores; a.reweighted() {
				floats += scores
			}
		}
		// A weight's gradient is the caller's, but its transpose takes as much.
		for _, in := range n.In {
			if in != 0 && !hasGrad[in] && g.Node(in).Op != ops.OpInput {
				floats, hasGrad[in] = floats+size(in), true
			}
		}
	}
	nodes := int64(len(g.Nodes)) * int64(unsafe.Sizeof(ops.Node{})+unsafe.Sizeof(slot{}))
	return int64(slack * float64(4*(floats+scratch)+nodes))
}
