package cpu

import (
	"math"

	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/simd"
)

// whiten: K [m × m], noise [m] → W = L⁻¹, task by task.
func (e *Engine) whiten(n *ops.Node, s *slot) {
	k, noise := e.data(n.In[0]), e.data(n.In[1])
	clearSpare(s.data, n.Groups)
	e.eachBlock(n.Groups, n.Groups, func(t block) {
		m, wide := t.m, 2*t.m
		work, floors := e.take(m*wide), e.take(m)
		// Past a jitter of m the matrix is diagonally dominant, so only a NaN can fail, and it is passed on.
		for jitter := ops.WhitenJitter(m); ; jitter *= 10 {
			clear(work)
			simd.CopyRows(work, wide, k[t.i*n.Cols:], n.Cols, m, m)
			for j := range m {
				added := noise[t.i+j] + jitter*work[j*wide+j]
				work[j*wide+j] += added
				work[j*wide+m+j], floors[j] = 1, added/2
			}
			if e.eliminate(work, floors, m) || jitter > float32(m) {
				break
			}
		}
		simd.CopyRows(s.data[t.i*n.Cols:], n.Cols, work[m:], wide, m, m)
	})
}

// eliminate turns [K | I] into [Lᵀ | L⁻¹] by row operations. No true pivot is less than what was added
// to its diagonal, so one under its floor shows that rounding has won, and eliminate reports failure.
func (e *Engine) eliminate(work, floors []float32, m int) bool {
	const panel = 12
	wide, factors, sound := 2*m, e.take(panel*m), true
	// subtract takes from the given rows their multiples of the finished rows from `done` up to `first`.
	subtract := func(first, rows, done int) {
		count := first - done
		if count == 0 {
			return
		}
		if rows == 1 {
			simd.CopyRows(factors, 1, work[done*wide+first:], wide, count, 1)
		} else {
			simd.Transpose(factors, count, work[done*wide+first:], wide, count, rows)
		}
		simd.Affine(factors[:rows*count], factors[:rows*count], -1, 0)
		target := work[first*wide+first:]
		simd.Gemm(&simd.Product{M: rows, N: m, K: count, A: factors, ARow: count, ACol: 1, B: work[done*wide+first:], BRow: wide,
			C: target, CRow: wide, Add: target, AddRow: wide})
	}
	for first := 0; first < m; first += panel {
		last := min(first+panel, m)
		subtract(first, last-first, 0)
		for j := first; j < last; j++ {
			subtract(j, 1, first)
			live := work[j*wide+j:][:m+1]
			sound = sound && live[0] >= floors[j]
			simd.Affine(live, live, 1/float32(math.Sqrt(float64(live[0]))), 0)
		}
	}
	return sound
}

// whitenGrad: dK = -Wᵀ Φ(G Wᵀ) W, where Φ keeps the lower triangle and halves the diagonal. K is
// symmetric, so dK need not be.
func (e *Engine) whitenGrad(n *ops.Node, s *slot) {
	const band = 48 // Working in bands of rows skips most of the triangles' zeros.
	wide := n.Cols
	dk, dnoise := clearSpare(e.take(len(s.data)), n.Groups), e.take(n.Rows)
	e.eachBlock(n.Groups, n.Groups, func(t block) {
		m, w, g, out := t.m, s.data[t.i*wide:], s.grad[t.i*wide:], dk[t.i*wide:]
		wT, p, q := e.transpose(w, wide, m, m), e.take(band*m), e.zeros(m*m)
		for first := 0; first < m; first += band {
			end := min(first+band, m)
			simd.Gemm(&simd.Product{M: end - first, N: end, K: end, A: g[first*wide:], ARow: wide, ACol: 1, B: wT, BRow: m, C: p, CRow: end})
			for i := first; i < end; i++ {
				r := row(p, end, i-first)
				r[i] /= 2
				clear(r[i+1:])
			}
			simd.Gemm(&simd.Product{M: end - first, N: end, K: end, A: p, ARow: end, ACol: 1, B: w, BRow: wide, C: q[first*m:], CRow: m})
		}
		simd.Affine(q, q, -1, 0)
		for first := 0; first < m; first += band {
			simd.Gemm(&simd.Product{M: min(band, m-first), N: m, K: m - first, A: wT[first*m+first:], ARow: m, ACol: 1, B: q[first*m:], BRow: m,
				C: out[first*wide:], CRow: wide})
		}
		for j := range m {
			dnoise[t.i+j] = out[j*wide+j]
			out[j*wide+j] *= 1 + ops.WhitenJitter(m)
		}
	})
	e.giveGrad(n.In[0], dk)
	e.giveGrad(n.In[1], dnoise)
}
