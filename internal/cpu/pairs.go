package cpu

import (
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/simd"
)

// block is one task's part of a pair matrix: n rows from row i, against m points from row j of the
// second set.
type block struct{ i, n, j, m int }

func blockOf(groups, keys ops.Groups, task int) (b block) {
	b.i, b.n = groups.Span(task)
	b.j, b.m = keys.Span(task)
	return b
}

// eachBlock visits the tasks that have pairs, and takes back what each visit took from the arena.
func (e *Engine) eachBlock(groups, keys ops.Groups, visit func(b block)) {
	mark := e.arena.Mark()
	for t := range groups.Tasks() {
		if b := blockOf(groups, keys, t); b.n > 0 && b.m > 0 {
			visit(b)
			e.arena.Release(mark)
		}
	}
}

// clearSpare returns room for a pair matrix, with zeros in any spare columns.
func clearSpare(room []float32, keys ops.Groups) []float32 {
	if keys.Rows() != keys.Tasks()*keys.Widest() {
		clear(room)
	}
	return room
}

// clearSpareOf zeroes the spare columns in one task's rows of a pair matrix.
func (e *Engine) clearSpareOf(matrix []float32, cols int, t block) {
	simd.CopyRows(from(rowsAt(matrix, cols, t), t.m), cols, e.zeros(cols-t.m), 0, t.n, cols-t.m)
}

// innerProducts fills and returns out, the pair matrix of a_i·b_j, for points of d columns.
func (e *Engine) innerProducts(out, a, b []float32, d int, groups, keys ops.Groups) []float32 {
	clearSpare(out, keys)
	wide := keys.Widest()
	e.eachBlock(groups, keys, func(t block) {
		const band = 64
		for j := 0; j < t.m; j += band {
			count := min(band, t.m-j)
			points, depth := b[(t.j+j)*d:][:count*d], d
			if d > band && zeroFrom(points, d, j+count) { // as in a whitener, which is triangular
				depth = j + count
			}
			mark := e.arena.Mark()
			simd.Gemm(&simd.Product{M: t.n, N: count, K: depth, A: a[t.i*d:], ARow: d, ACol: 1, B: e.transpose(points, d, count, depth), BRow: count,
				C: out[t.i*wide+j:], CRow: wide})
			e.arena.Release(mark)
		}
	})
	return out
}

// zeroFrom reports whether a matrix has columns from first on, and only zeros in them.
func zeroFrom(matrix []float32, cols, first int) bool {
	for i := 0; i < len(matrix) && first < cols; i += cols {
		if rest := matrix[i+first : i+cols]; simd.Dot(rest, rest) != 0 {
			return false
		}
	}
	return first < cols
}

// addApplied adds Σ_j p_ij b_j to out_i.
func (e *Engine) addApplied(out, p, b []float32, d int, groups, keys ops.Groups) {
	wide := keys.Widest()
	e.eachBlock(groups, keys, func(t block) {
		simd.Gemm(&simd.Product{M: t.n, N: d, K: t.m, A: p[t.i*wide:], ARow: wide, ACol: 1, B: b[t.j*d:], BRow: d,
			C: out[t.i*d:], CRow: d, Add: out[t.i*d:], AddRow: d})
	})
}

// addAppliedBack adds Σ_i p_ij a_i to out_j.
func (e *Engine) addAppliedBack(out, p, a []float32, d int, groups, keys ops.Groups) {
	wide := keys.Widest()
	e.eachBlock(groups, keys, func(t block) {
		simd.Gemm(&simd.Product{M: t.m, N: d, K: t.n, A: p[t.i*wide:], ARow: 1, ACol: wide, B: a[t.i*d:], BRow: d,
			C: out[t.j*d:], CRow: d, Add: out[t.j*d:], AddRow: d})
	})
}

func (e *Engine) pairs(n *ops.Node, s *slot) {
	_, d := e.shape(n.In[0])
	e.innerProducts(s.data, e.data(n.In[0]), e.data(n.In[1]), d, n.Groups, n.Keys)
}

func (e *Engine) pairsGrad(n *ops.Node, s *slot) { e.innerProductsGrad(n, s, n.In[0], n.In[1]) }

func (e *Engine) innerProductsGrad(n *ops.Node, s *slot, a, b ops.Ref) {
	_, d := e.shape(a)
	if e.live(a) {
		e.addApplied(e.grad(a), s.grad, e.data(b), d, n.Groups, n.Keys)
	}
	if e.live(b) {
		e.addAppliedBack(e.grad(b), s.grad, e.data(a), d, n.Groups, n.Keys)
	}
}

func (e *Engine) applyPairs(n *ops.Node, s *slot) {
	clear(s.data)
	e.addApplied(s.data, e.data(n.In[0]), e.data(n.In[1]), n.Cols, n.Groups, n.Keys)
}

func (e *Engine) applyPairsGrad(n *ops.Node, s *slot) {
	p, b := n.In[0], n.In[1]
	if e.live(p) {
		e.giveGrad(p, e.innerProducts(e.takeLike(p), s.grad, e.data(b), n.Cols, n.Groups, n.Keys))
	}
	if e.live(b) {
		e.addAppliedBack(e.grad(b), e.data(p), s.grad, n.Cols, n.Groups, n.Keys)
	}
}

var kernels = [...]func(value, slope, q []float32){ops.RBF: simd.RBF, ops.Matern52: simd.Matern52, ops.Exponential: simd.Exponential}

// kernel saves the covariance's slope by the squared distance.
func (e *Engine) kernel(n *ops.Node, s *slot) {
	a, b := e.data(n.In[0]), e.data(n.In[1])
	_, d := e.shape(n.In[0])
	clearSpare(s.data, n.Keys)
	if s.live {
		s.saved = clearSpare(e.take(len(s.data)), n.Keys)
	}
	e.eachBlock(n.Groups, n.Keys, func(t block) {
		values := rowsAt(s.data, n.Cols, t)
		var slopes []float32
		if s.live {
			slopes = rowsAt(s.saved, n.Cols, t)
		}
		simd.Distances(values, n.Cols, a[t.i*d:], e.transpose(b[t.j*d:], d, t.m, d), t.n, t.m, d)
		kernels[n.Int](values, slopes, values)
		e.clearSpareOf(s.data, n.Cols, t)
	})
}

func (e *Engine) kernelGrad(n *ops.Node, s *slot) {
	a, b := e.data(n.In[0]), e.data(n.In[1])
	_, d := e.shape(n.In[0])
	da, db := e.zeros(len(a)), e.zeros(len(b))
	// pull sets the gradient of the m points of own, given g with a row for each of the others.
	pull := func(grad, own, others, g []float32, gRow, rows, m int) {
		gradT := e.zeros(d * m)
		simd.DistancesGrad(gradT, g, gRow, others, e.transpose(own, d, m, d), rows, m, d)
		simd.Transpose(grad, d, gradT, m, d, m)
	}
	e.eachBlock(n.Groups, n.Keys, func(t block) {
		g := rowsAt(s.grad, n.Cols, t)
		simd.Mul(g, g, rowsAt(s.saved, n.Cols, t))
		gT := e.transpose(g, n.Cols, t.n, t.m)
		if n.In[0] == n.In[1] && t.i == t.j && t.n == t.m { // A set with itself: both gradients are one sum.
			simd.AddRows(gT, t.n, g, n.Cols, t.n, t.m)
		} else {
			pull(db[t.j*d:], b[t.j*d:], a[t.i*d:], g, n.Cols, t.n, t.m)
		}
		pull(da[t.i*d:], a[t.i*d:], b[t.j*d:], gT, t.n, t.m, t.n)
	})
	e.giveGrad(n.In[0], da)
	e.giveGrad(n.In[1], db)
}

// rowsAt returns a block's rows of a pair matrix.
func rowsAt(matrix []float32, cols int, t block) []float32 { return matrix[t.i*cols:][:t.n*cols] }

func (e *Engine) diagonal(n *ops.Node, s *slot) {
	p, wide := e.data(n.In[0]), n.Groups.Widest()
	e.eachBlock(n.Groups, n.Groups, func(t block) { simd.CopyRows(s.data[t.i:], 1, p[t.i*wide:], wide+1, t.m, 1) })
}

func (e *Engine) diagonalGrad(n *ops.Node, s *slot) {
	grad, wide := e.grad(n.In[0]), n.Groups.Widest()
	e.eachBlock(n.Groups, n.Groups, func(t block) { simd.AddRows(grad[t.i*wide:], wide+1, s.grad[t.i:], 1, t.m, 1) })
}
