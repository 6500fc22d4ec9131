package cpu

import (
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/simd"
)

// alias is Reshape and Detach.
func (e *Engine) alias(n *ops.Node, s *slot) { s.data = e.data(n.In[0]) }

func (e *Engine) aliasGrad(n *ops.Node, s *slot) { e.giveGrad(n.In[0], s.grad) }

// from returns a matrix from a column of its first row on; one with no rows stays empty.
func from(matrix []float32, column int) []float32 { return matrix[min(column, len(matrix)):] }

func (e *Engine) columns(n *ops.Node, s *slot) {
	_, wide := e.shape(n.In[0])
	simd.CopyRows(s.data, n.Cols, from(e.data(n.In[0]), n.Int), wide, n.Rows, n.Cols)
}

func (e *Engine) columnsGrad(n *ops.Node, s *slot) {
	_, wide := e.shape(n.In[0])
	simd.AddRows(from(e.grad(n.In[0]), n.Int), wide, s.grad, n.Cols, n.Rows, n.Cols)
}

func (e *Engine) concat(n *ops.Node, s *slot) {
	for i, at := 0, 0; at < n.Cols; i++ {
		_, cols := e.shape(n.In[i])
		simd.CopyRows(from(s.data, at), n.Cols, e.data(n.In[i]), cols, n.Rows, cols)
		at += cols
	}
}

func (e *Engine) concatGrad(n *ops.Node, s *slot) {
	for i, at := 0, 0; at < n.Cols; i++ {
		_, cols := e.shape(n.In[i])
		if e.live(n.In[i]) {
			if grad, sofar := e.gradRoom(n.In[i]); sofar == nil {
				simd.CopyRows(grad, cols, from(s.grad, at), n.Cols, n.Rows, cols)
			} else {
				simd.AddRows(grad, cols, from(s.grad, at), n.Cols, n.Rows, cols)
			}
		}
		at += cols
	}
}

func (e *Engine) gather(n *ops.Node, s *slot) {
	source := e.data(n.In[0])
	for i, picked := range n.Index {
		if picked < 0 {
			clear(row(s.data, n.Cols, i))
		} else {
			copy(row(s.data, n.Cols, i), row(source, n.Cols, int(picked)))
		}
	}
}

func (e *Engine) gatherGrad(n *ops.Node, s *slot) {
	grad := e.grad(n.In[0])
	for i, picked := range n.Index {
		if picked >= 0 {
			simd.AddRows(row(grad, n.Cols, int(picked)), 0, row(s.grad, n.Cols, i), 0, 1, n.Cols)
		}
	}
}

func (e *Engine) join(n *ops.Node, s *slot) {
	at := 0
	for t := range n.Groups.Tasks() {
		at += copy(s.data[at:], rowsOf(e.data(n.In[0]), n.Cols, n.Groups, t))
		at += copy(s.data[at:], rowsOf(e.data(n.In[1]), n.Cols, n.Keys, t))
	}
}

func (e *Engine) joinGrad(n *ops.Node, s *slot) {
	first, second := e.take(n.Groups.Rows()*n.Cols), e.take(n.Keys.Rows()*n.Cols)
	at := 0
	for t := range n.Groups.Tasks() {
		at += copy(rowsOf(first, n.Cols, n.Groups, t), s.grad[at:])
		at += copy(rowsOf(second, n.Cols, n.Keys, t), s.grad[at:])
	}
	e.giveGrad(n.In[0], first)
	e.giveGrad(n.In[1], second)
}

func sumGroups(sums, points []float32, cols int, groups ops.Groups) []float32 {
	clear(sums)
	for t := range groups.Tasks() {
		_, count := groups.Span(t)
		simd.SumRows(row(sums, cols, t), rowsOf(points, cols, groups, t), count, cols)
	}
	return sums
}

func spreadGroups(points, perTask []float32, cols int, groups ops.Groups) []float32 {
	for t := range groups.Tasks() {
		tile(rowsOf(points, cols, groups, t), row(perTask, cols, t))
	}
	return points
}

// divideByCounts turns a pool's sums into means, if it is a mean.
func divideByCounts(n *ops.Node, perTask []float32) {
	if n.Flags&ops.FlagMean == 0 {
		return
	}
	for t := range n.Groups.Tasks() {
		_, count := n.Groups.Span(t)
		sum := row(perTask, n.Cols, t)
		simd.Affine(sum, sum, 1/float32(max(count, 1)), 0)
	}
}

func (e *Engine) pool(n *ops.Node, s *slot) {
	sumGroups(s.data, e.data(n.In[0]), n.Cols, n.Groups)
	divideByCounts(n, s.data)
}

func (e *Engine) poolGrad(n *ops.Node, s *slot) {
	divideByCounts(n, s.grad)
	e.giveGrad(n.In[0], spreadGroups(e.takeLike(n.In[0]), s.grad, n.Cols, n.Groups))
}

func (e *Engine) spread(n *ops.Node, s *slot) {
	spreadGroups(s.data, e.data(n.In[0]), n.Cols, n.Groups)
}

func (e *Engine) spreadGrad(n *ops.Node, s *slot) {
	e.giveGrad(n.In[0], sumGroups(e.takeLike(n.In[0]), s.grad, n.Cols, n.Groups))
}
