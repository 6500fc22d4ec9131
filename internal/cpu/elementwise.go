package cpu

import (
	"slices"

	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/simd"
)

var functions = [...]func(dst, a []float32){
	ops.Exp: simd.Exp, ops.Log: simd.Log, ops.Sqrt: simd.Sqrt, ops.Tanh: simd.Tanh,
	ops.Sigmoid: simd.Sigmoid, ops.Softplus: simd.Softplus, ops.Sin: simd.Sin, ops.ReLU: simd.ReLU,
}

func (e *Engine) function(n *ops.Node, s *slot) {
	functions[n.Int](s.data, e.data(n.In[0]))
}

func (e *Engine) functionGrad(n *ops.Node, s *slot) {
	x, y, g := e.data(n.In[0]), s.data, s.grad
	mark := e.arena.Mark()
	slope := e.take(len(g))
	switch ops.Function(n.Int) {
	case ops.Exp:
		slope = y
	case ops.Log:
		simd.Div(g, g, x)
		slope = nil
	case ops.Sqrt:
		simd.Div(g, g, y)
		fill(slope, 0.5)
	case ops.Tanh:
		simd.Mul(slope, y, y)
		simd.Affine(slope, slope, -1, 1)
	case ops.Sigmoid:
		simd.Affine(slope, y, -1, 1)
		simd.Mul(slope, slope, y)
	case ops.Softplus:
		simd.Sigmoid(slope, x)
	case ops.Sin:
		simd.Cos(slope, x)
	case ops.ReLU:
		simd.Gate(g, g, y)
		slope = nil
	}
	if slope != nil {
		simd.Mul(g, g, slope)
	}
	e.arena.Release(mark)
	e.giveGrad(n.In[0], g)
}

func (e *Engine) affine(n *ops.Node, s *slot) {
	simd.Affine(s.data, e.data(n.In[0]), n.Scale, n.Shift)
}

func (e *Engine) affineGrad(n *ops.Node, s *slot) {
	simd.Affine(s.grad, s.grad, n.Scale, 0)
	e.giveGrad(n.In[0], s.grad)
}

var operators = [...]func(dst, a, b []float32){ops.OpAdd: simd.Add, ops.OpSub: simd.Sub, ops.OpMul: simd.Mul, ops.OpDiv: simd.Div}

// combine is Add, Sub, Mul and Div.
func (e *Engine) combine(n *ops.Node, s *slot) {
	e.operate(n, s.data, e.data(n.In[0]))
}

// operate sets dst to a combined with n's second input, which it repeats as needed a few rows at a time.
func (e *Engine) operate(n *ops.Node, dst, a []float32) {
	const block = 2048
	b := e.data(n.In[1])
	if len(b) == len(dst) || len(dst) == 0 {
		operators[n.Op](dst, a, b)
		return
	}
	rows, _ := e.shape(n.In[1])
	defer e.arena.Release(e.arena.Mark())
	step := min(n.Rows, max(1, block/n.Cols))
	repeated := e.take(step * n.Cols)
	if rows == 1 {
		tile(repeated, b)
	}
	for i := 0; i < n.Rows; i += step {
		end := min(i+step, n.Rows)
		if rows > 1 {
			simd.FillRows(repeated, b[i:end], n.Cols)
		}
		operators[n.Op](dst[i*n.Cols:end*n.Cols], a[i*n.Cols:], repeated)
	}
}

func (e *Engine) combineGrad(n *ops.Node, s *slot) {
	a, b, g := n.In[0], n.In[1], s.grad
	if n.Op == ops.OpDiv {
		e.operate(n, g, g)
	}
	if e.live(b) {
		db := e.take(len(g))
		switch n.Op {
		case ops.OpMul:
			simd.Mul(db, g, e.data(a))
		case ops.OpDiv:
			simd.Mul(db, g, s.data)
			simd.Affine(db, db, -1, 0)
		case ops.OpSub:
			simd.Affine(db, g, -1, 0)
		default:
			copy(db, g)
		}
		e.giveRepeatedGrad(b, db, n.Rows, n.Cols)
	}
	if n.Op == ops.OpMul && e.live(a) {
		e.operate(n, g, g)
	}
	e.giveGrad(a, g)
}

// repeat stretches a column to a matrix.
func (e *Engine) repeat(column []float32, cols int) []float32 {
	out := e.take(len(column) * cols)
	simd.FillRows(out, column, cols)
	return out
}

// giveRepeatedGrad is giveGrad for an r that was repeated to rows × cols.
func (e *Engine) giveRepeatedGrad(r ops.Ref, g []float32, rows, cols int) {
	switch smallRows, smallCols := e.shape(r); {
	case smallRows == rows && smallCols == cols:
		e.giveGrad(r, g)
	case smallRows == 1 && smallCols == 1:
		e.grad(r)[0] += simd.Sum(g)
	case smallRows == 1:
		simd.SumRows(e.grad(r), g, rows, cols)
	default:
		e.giveGrad(r, rowSums(e.take(rows), g, cols))
	}
}

// tile fills dst with copies of a pattern, doubling what is done.
func tile(dst, pattern []float32) {
	for done := copy(dst, pattern); done < len(dst); done *= 2 {
		copy(dst[done:], dst[:done])
	}
}

func fill(dst []float32, v float32) { simd.FillRows(dst, []float32{v}, len(dst)) }

func rowSums(sums, matrix []float32, cols int) []float32 {
	clear(sums)
	simd.RowSums(sums, matrix, cols, cols)
	return sums
}

func (e *Engine) rowSum(n *ops.Node, s *slot) {
	_, cols := e.shape(n.In[0])
	rowSums(s.data, e.data(n.In[0]), cols)
}

func (e *Engine) rowSumGrad(n *ops.Node, s *slot) {
	_, cols := e.shape(n.In[0])
	e.giveGrad(n.In[0], e.repeat(s.grad, cols))
}

// logSumExp saves exp(x - the row's largest).
func (e *Engine) logSumExp(n *ops.Node, s *slot) {
	x := e.data(n.In[0])
	_, cols := e.shape(n.In[0])
	largest := e.take(n.Rows)
	for i := range largest {
		largest[i] = slices.Max(row(x, cols, i))
	}
	s.saved = e.repeat(largest, cols)
	simd.Sub(s.saved, x, s.saved)
	simd.Exp(s.saved, s.saved)
	rowSums(s.data, s.saved, cols)
	simd.Log(s.data, s.data)
	simd.Add(s.data, s.data, largest)
}

func (e *Engine) logSumExpGrad(n *ops.Node, s *slot) {
	_, cols := e.shape(n.In[0])
	simd.Div(s.grad, s.grad, rowSums(e.take(n.Rows), s.saved, cols))
	g := e.repeat(s.grad, cols)
	simd.Mul(g, g, s.saved)
	e.giveGrad(n.In[0], g)
}
