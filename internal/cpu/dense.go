package cpu

import (
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/simd"
)

// transposed returns the transpose of a dense layer's weights r, packed if it rounds. A fixed node's is
// made once per Bind.
func (e *Engine) transposed(r ops.Ref) []float32 {
	s := e.slot(r)
	if s.transposed == nil {
		rows, cols := e.shape(r)
		data := s.data
		if e.rounds(r) {
			data, cols = packColumns(e.take(rows*halve(cols)), data, rows, cols), halve(cols)
		}
		s.transposed = e.takeFor(r, rows*cols)
		simd.Transpose(s.transposed, rows, data, cols, rows, cols)
	}
	return s.transposed
}

// transpose returns the transpose of a matrix whose rows are stride apart.
func (e *Engine) transpose(matrix []float32, stride, rows, cols int) []float32 {
	out := e.take(rows * cols)
	simd.Transpose(out, rows, matrix, stride, rows, cols)
	return out
}

// dense: x [rows × in] · w [in × out] + add.
func (e *Engine) dense(n *ops.Node, s *slot) {
	x, w, add := n.In[0], n.In[1], n.In[2]
	in, out := e.shape(w)
	p := simd.Product{M: n.Rows, N: out, K: in, A: e.data(x), ARow: in, ACol: 1, B: e.data(w), BRow: out,
		C: s.data, CRow: out, ReLU: n.Flags&ops.FlagReLU != 0}
	if add != 0 {
		if p.Add = e.data(add); len(p.Add) == len(s.data) {
			p.AddRow = out
		}
	}
	if e.rounds(w) {
		p.B = e.packedWeights(w)
	}
	e.multiply(&p, e.rounds(w))
}

func (e *Engine) denseGrad(n *ops.Node, s *slot) {
	x, w, add := n.In[0], n.In[1], n.In[2]
	in, out := e.shape(w)
	if n.Flags&ops.FlagReLU != 0 && !s.gated {
		simd.Gate(s.grad, s.grad, s.data)
	}
	if e.live(w) {
		grad, sofar := e.gradRoom(w)
		p := simd.Product{M: in, N: out, K: n.Rows, A: e.data(x), ARow: 1, ACol: in, B: s.grad, BRow: out,
			C: grad, CRow: out, Add: sofar, AddRow: out}
		mark := e.arena.Mark()
		if e.rounds(w) {
			p.K, p.Packed = halve(p.K), true
			p.A, p.B = packRows(e.take(p.K*in), p.A, n.Rows, in), packRows(e.take(p.K*out), p.B, n.Rows, out)
		}
		simd.Gemm(&p)
		e.arena.Release(mark)
	}
	if e.live(x) {
		grad, sofar := e.gradRoom(x)
		p := simd.Product{M: n.Rows, N: in, K: out, A: s.grad, ARow: out, ACol: 1, B: e.transposed(w), BRow: in,
			C: grad, CRow: in, Add: sofar, AddRow: in}
		if e.graph.Node(x).Flags&ops.FlagReLU != 0 {
			p.Gate, e.slot(x).gated = e.data(x), true
		}
		e.multiply(&p, e.rounds(w))
	}
	if !e.live(add) {
		return
	}
	if len(e.data(add)) == len(s.grad) {
		e.giveGrad(add, s.grad)
	} else {
		simd.SumRows(e.grad(add), s.grad, n.Rows, out)
	}
}

// headProduct: a [r × heads·d], b [c × heads·d] → [r × heads·c].
func (e *Engine) headProduct(n *ops.Node, s *slot) {
	c, wide := e.shape(n.In[1])
	a, b, d := e.data(n.In[0]), e.data(n.In[1]), wide/n.Int
	for h := 0; h < n.Int && len(s.data) > 0; h++ {
		mark := e.arena.Mark()
		simd.Gemm(&simd.Product{M: n.Rows, N: c, K: d, A: a[h*d:], ARow: wide, ACol: 1, B: e.transpose(b[h*d:], wide, c, d), BRow: c,
			C: s.data[h*c:], CRow: n.Cols})
		e.arena.Release(mark)
	}
}

func (e *Engine) headProductGrad(n *ops.Node, s *slot) {
	c, wide := e.shape(n.In[1])
	a, b, d := e.data(n.In[0]), e.data(n.In[1]), wide/n.Int
	da, db := e.grad(n.In[0]), e.grad(n.In[1])
	for h := 0; h < n.Int && len(s.data) > 0; h++ {
		simd.Gemm(&simd.Product{M: n.Rows, N: d, K: c, A: s.grad[h*c:], ARow: n.Cols, ACol: 1, B: b[h*d:], BRow: wide,
			C: da[h*d:], CRow: wide, Add: da[h*d:], AddRow: wide})
		simd.Gemm(&simd.Product{M: c, N: d, K: n.Rows, A: s.grad[h*c:], ARow: 1, ACol: n.Cols, B: a[h*d:], BRow: wide,
			C: db[h*d:], CRow: wide, Add: db[h*d:], AddRow: wide})
	}
}

// norm saves each row's inverse root mean square.
func (e *Engine) norm(n *ops.Node, s *slot) {
	s.saved = e.take(n.Rows)
	simd.Norm(s.data, s.saved, e.data(n.In[0]), n.Cols, centring(n), ops.NormEpsilon)
}

func (e *Engine) normGrad(n *ops.Node, s *slot) {
	simd.NormGrad(s.grad, s.saved, s.data, n.Cols, centring(n))
	e.giveGrad(n.In[0], s.grad)
}

func centring(n *ops.Node) float32 {
	if n.Flags&ops.FlagCentre != 0 {
		return 1
	}
	return 0
}

func row(matrix []float32, cols, i int) []float32 { return matrix[i*cols : (i+1)*cols] }
