package cpu

import (
	"math"

	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/simd"
)

// whiten: K [m × m], noise [m] → W = L⁻¹, task by task.
func (e *Engine) whiten(n *ops.Node, s *slot) {
	k, noise := e.data(n.In[0]), e.data(n.In[1])
	e.eachBlock(n.Groups, n.Groups, func(t block) {
		// The identity's half is as wide as the result, to give the zeros of its spare columns.
		m, wide := t.m, ops.Aligned(t.m+n.Cols)
		work, factors, floors := e.take(m*wide), e.take(m*m), e.take(m)
		// Past a jitter of m the matrix is diagonally dominant, so only a NaN can fail, and it is passed on.
		for jitter := ops.WhitenJitter(m); ; jitter *= 10 {
			clear(work)
			simd.CopyRows(work, wide, k[t.i*n.Cols:], n.Cols, m, m)
			for j := range m {
				added := noise[t.i+j] + jitter*work[j*wide+j]
				work[j*wide+j] += added
				work[j*wide+m+j], floors[j] = 1, added/2
			}
			if eliminate(work, factors, floors, m, wide) || jitter > float32(m) {
				break
			}
		}
		for j := range m {
			simd.Affine(row(s.data, n.Cols, t.i+j), work[j*wide+m:], 1/float32(math.Sqrt(float64(work[j*wide+j]))), 0)
		}
	})
}

// eliminate is Gaussian elimination. It turns [K | I] into [D Uᵀ | U⁻¹], where K = U D Uᵀ and U is lower
// triangular with ones on its diagonal. No true pivot is less than what was added to its diagonal, so one
// under its floor shows that rounding has won, and eliminate reports failure.
func eliminate(work, factors, floors []float32, m, wide int) bool {
	const panel = 12
	sound := true
	// subtract takes from the given rows their multiples of the finished rows from `done` up to `first`.
	subtract := func(first, rows, done int) {
		if target := work[first*wide+first:]; done < first {
			simd.Gemm(&simd.Product{M: rows, N: m, K: first - done, A: factors[done*m+first:], ARow: 1, ACol: m, B: work[done*wide+first:], BRow: wide,
				C: target, CRow: wide, Add: target, AddRow: wide})
		}
	}
	for first := 0; first < m; first += panel {
		last := min(first+panel, m)
		subtract(first, last-first, 0)
		for j := first; j < last; j++ {
			subtract(j, 1, first)
			finished := work[j*wide+j:]
			sound = sound && finished[0] >= floors[j]
			simd.Affine(row(factors, m, j)[j:], finished, -1/finished[0], 0)
		}
	}
	return sound
}

// A product of triangular matrices skips most of their zeros by going a tile of its result at a time.
const tileRows, tileCols = 24, 32

// whitenGrad: dK = -Wᵀ Φ(G Wᵀ) W, where Φ keeps the lower triangle and halves the diagonal. K is
// symmetric, so dK need not be.
func (e *Engine) whitenGrad(n *ops.Node, s *slot) {
	wide, dnoise := n.Cols, e.take(n.Rows)
	e.eachBlock(n.Groups, n.Groups, func(t block) {
		m, w, g := t.m, s.data[t.i*wide:], s.grad[t.i*wide:]
		wT, p, q := e.transpose(w, wide, m, m), e.take(tileRows*m), e.take(m*m)
		for i := 0; i < m; i += tileRows {
			end := min(i+tileRows, m)
			for j := 0; j < end; j += tileCols {
				cols := min(tileCols, end-j)
				simd.Gemm(&simd.Product{M: end - i, N: cols, K: j + cols, A: g[i*wide:], ARow: wide, ACol: 1, B: wT[j:], BRow: m, C: p[j:], CRow: end})
			}
			simd.Affine(p[:(end-i)*end], p, -1, 0)
			for k := i; k < end; k++ {
				r := row(p, end, k-i)
				r[k] /= 2
				clear(r[k+1:])
			}
			for j := 0; j < end; j += tileCols {
				simd.Gemm(&simd.Product{M: end - i, N: min(tileCols, m-j), K: end - j, A: p[j:], ARow: end, ACol: 1, B: w[j*wide+j:], BRow: wide,
					C: q[i*m+j:], CRow: m})
			}
		}
		// G has been read, so dK takes its place.
		for i := 0; i < m; i += tileRows {
			for j := 0; j < m; j += tileCols {
				k := max(i, j)
				simd.Gemm(&simd.Product{M: min(tileRows, m-i), N: min(tileCols, m-j), K: m - k, A: wT[i*m+k:], ARow: m, ACol: 1, B: q[k*m+j:], BRow: m,
					C: g[i*wide+j:], CRow: wide})
			}
		}
		for j := range m {
			dnoise[t.i+j] = g[j*wide+j]
			g[j*wide+j] *= 1 + ops.WhitenJitter(m)
		}
		e.clearSpareOf(s.grad, wide, t)
	})
	e.giveGrad(n.In[0], s.grad)
	e.giveGrad(n.In[1], dnoise)
}
