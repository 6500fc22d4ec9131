// Package ops is the small language that networks are written in.
//
// A Value is a row-major float32 matrix whose rows are points, grouped by task. Calling its methods
// computes nothing: it checks shapes and records a Node in a Graph, which a Backend then runs. A
// model therefore cannot branch on a value, and holds no gradient code.
package ops

import "fmt"

// Backend runs the graphs of one network at a time. It serves one goroutine at a time.
type Backend interface {
	// Bind sets the flat buffers of weights and of their gradient, which may be nil. Call it again
	// whenever the weights have changed.
	Bind(weights, gradient []float32)
	// Begin returns an empty graph. Earlier values and what was read from them become invalid.
	Begin() *Graph
	// Evaluate computes the outputs, passing over absent ones, and may keep no other value. Call it
	// once per graph.
	Evaluate(outputs []Value)
	// Read returns an evaluated output.
	Read(v Value) []float32
	// Differentiate computes a 1×1 loss and adds its gradient to the bound buffer, in place of Evaluate.
	Differentiate(loss Value) float32
	// Flush completes the gradient after the last Differentiate since Bind.
	Flush()
	// PreferredRows is about how many points one graph should hold.
	PreferredRows() int
}

// Groups gives each task's rows: task t owns rows Groups[t] up to Groups[t+1].
type Groups []int32

// Tasks returns the number of groups.
func (g Groups) Tasks() int { return len(g) - 1 }

// Rows returns the number of rows of all groups.
func (g Groups) Rows() int { return int(g[len(g)-1]) }

// Span returns the first row of a task and how many it has.
func (g Groups) Span(task int) (first, count int) {
	return int(g[task]), int(g[task+1] - g[task])
}

// Widest returns the size of the largest group.
func (g Groups) Widest() int {
	widest := int32(0)
	for t := range g.Tasks() {
		widest = max(widest, g[t+1]-g[t])
	}
	return int(widest)
}

// Param is a matrix within the flat buffer of weights.
type Param struct{ Offset, Rows, Cols int }

// In returns the parameter's part of a flat buffer.
func (p Param) In(flat []float32) []float32 { return flat[p.Offset : p.Offset+p.Rows*p.Cols] }

// Ref names a node. Positive refs count Graph.Nodes from 1, negative ones Graph.Fixed; 0 is absent.
type Ref int32

// MaxInputs is the most inputs that a node has.
const MaxInputs = 8

// Signature is all that defines a node, apart from the data of a batch.
type Signature struct {
	Op         Op
	In         [MaxInputs]Ref
	Rows, Cols int
	// Int and Flags are an op's whole-number settings, Scale and Shift its real ones.
	Int          int
	Flags        Flag
	Scale, Shift float32
}

// Node is one recorded operation. The constants of Op say which fields each uses.
type Node struct {
	Signature
	Data         []float32
	Index        []int32
	Groups, Keys Groups
	Random       Random
}

// Graph is a recording of operations, in an order in which they can run. Alone, it is the
// shapes-only back end.
type Graph struct {
	// Nodes depend on the batch.
	Nodes []Node
	// Fixed nodes depend on weights alone. They outlive Reset and are recorded once however often
	// they are asked for, so algebra on weights costs once per step and not once per graph.
	Fixed []Node

	fixedRefs map[Signature]Ref
	// weightRefs spares the commonest fixed nodes the hashing of a whole signature. It holds the weight
	// last asked for at each offset.
	weightRefs map[int]Ref
	floats     Arena[float32]
	ints       Arena[int32]
}

// Reset forgets the nodes that depend on the batch.
func (g *Graph) Reset() {
	g.Nodes = g.Nodes[:0]
	g.floats.Reset()
	g.ints.Reset()
}

// ResetFixed forgets the fixed nodes. A back end whose graph it is must be bound again.
func (g *Graph) ResetFixed() {
	g.Fixed = g.Fixed[:0]
	clear(g.fixedRefs)
	clear(g.weightRefs)
}

// Node returns the node that a ref names.
func (g *Graph) Node(r Ref) *Node {
	if r < 0 {
		return &g.Fixed[-r-1]
	}
	return &g.Nodes[r-1]
}

// Floats returns room for an input that a model makes. It holds junk and lasts until Reset.
func (g *Graph) Floats(n int) []float32 { return g.floats.Take(n) }

// Ints returns room for indices or groups that a model makes. It holds junk and lasts until Reset.
func (g *Graph) Ints(n int) []int32 { return g.ints.Take(n) }

// Even returns groups of one size.
func (g *Graph) Even(tasks, size int) Groups {
	groups := g.Ints(tasks + 1)
	for t := range groups {
		groups[t] = int32(t * size)
	}
	return groups
}

// Value is a matrix in a graph. The zero Value is absent.
type Value struct {
	graph      *Graph
	Ref        Ref
	Rows, Cols int
}

// Present reports whether v is not the zero Value.
func (v Value) Present() bool { return v.Ref != 0 }

// Graph returns the graph that v belongs to.
func (v Value) Graph() *Graph { return v.graph }

// add appends a node, for the caller to complete and hand to record or apply. Filling it in place spares
// copies that would take longer than many a small op.
func (g *Graph) add(op Op, rows, cols int, inputs ...Value) *Node {
	g.Nodes = append(g.Nodes, Node{})
	n := &g.Nodes[len(g.Nodes)-1]
	n.Op, n.Rows, n.Cols = op, rows, cols
	for i := range inputs {
		n.In[i] = inputs[i].Ref
	}
	return n
}

// record returns the value of the node just added, which depends on the batch.
func (g *Graph) record(n *Node) Value { return Value{g, Ref(len(g.Nodes)), n.Rows, n.Cols} }

// apply is record for a node that its signature defines. If all its inputs are fixed, so is it.
func (g *Graph) apply(n *Node) Value {
	for i := range n.In {
		if n.In[i] > 0 {
			return g.record(n)
		}
	}
	g.Nodes = g.Nodes[:len(g.Nodes)-1]
	ref, known := g.fixedRefs[n.Signature]
	if !known {
		if g.fixedRefs == nil {
			g.fixedRefs, g.weightRefs = map[Signature]Ref{}, map[int]Ref{}
		}
		g.Fixed = append(g.Fixed, *n)
		ref = Ref(-len(g.Fixed))
		g.fixedRefs[n.Signature] = ref
	}
	return Value{g, ref, n.Rows, n.Cols}
}

// mustFit panics when shapes disagree, which is a fault in a model and never in a user's data.
func mustFit(fits bool, op string, a, b Value) {
	if !fits {
		panic(fmt.Sprintf("ops: %s of %d×%d and %d×%d", op, a.Rows, a.Cols, b.Rows, b.Cols))
	}
}
