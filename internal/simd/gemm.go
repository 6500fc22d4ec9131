package simd

import "unsafe"

// Product describes C[M×N] = Add + A·B.
type Product struct {
	M, N, K int

	// A[i,k] is A[i*ARow+k*ACol], so A may be transposed.
	A          []float32
	ARow, ACol int

	// B[k,j] is B[k*BRow+j].
	B    []float32
	BRow int

	C    []float32
	CRow int

	// Add is nil, a bias (AddRow 0), another matrix, or C itself.
	Add    []float32
	AddRow int

	// ReLU zeroes negative results.
	ReLU bool

	// Gate, if set, has C's stride and zeroes the result wherever it is not positive.
	Gate []float32

	// Packed says that A and B hold packed numbers, so that each k stands for two terms.
	Packed bool
}

// A block of A, blockRows×blockDepth, stays in the second-level cache while the panels of B pass by.
const blockRows, blockDepth = 240, 256

// Rows of B that lie a multiple of copyStride apart compete for a few sets of the cache, so a panel that
// at least copyRows rows will read is first copied together.
const copyStride, copyRows, widestPanel = 256, 48, 64

// Gemm computes the product p. A row's result depends neither on M nor on the row's position.
func Gemm(p *Product) {
	if p.M == 0 || p.N == 0 {
		return
	}
	if !tiledPanels || p.K == 0 || p.Packed && !bfloat16 {
		gemmGo(p)
		return
	}
	p.checkBounds()
	switch {
	case p.N == 1 && p.BRow == 1 && p.CRow == 1 && !p.Packed && p.column():
	case p.BRow%copyStride == 0 && p.M >= copyRows && p.K >= copyRows:
		p.copiedPanels()
	default:
		p.panels(nil)
	}
}

// copiedPanels lends panels room on the stack that starts on a cache line.
//
//go:noinline
func (p *Product) copiedPanels() {
	const line = 16
	var room [blockDepth*widestPanel + line]float32
	p.panels(room[line-uintptr(unsafe.Pointer(&room))/4%line:])
}

// panels runs the assembly over blocks of the product. Given room, it copies each panel of B there first.
func (p *Product) panels(room []float32) {
	for i := 0; i < p.M; i += blockRows {
		for k := 0; k < p.K; k += blockDepth {
			depth, last := min(blockDepth, p.K-k), k+blockDepth >= p.K
			for j, width := 0, 0; j < p.N; j += width {
				width = panelWidth(p.N - j)
				b, bRow, c := &p.B[k*p.BRow+j], p.BRow, &p.C[i*p.CRow+j]
				if room != nil {
					CopyRows(room, width, p.B[k*p.BRow+j:], p.BRow, depth, width)
					b, bRow = &room[0], width
				}
				var add, gate *float32
				addRow := p.AddRow
				if k > 0 {
					add, addRow = c, p.CRow
				} else if p.Add != nil {
					add = &p.Add[i*p.AddRow+j]
				}
				if last && p.Gate != nil {
					gate = &p.Gate[i*p.CRow+j]
				}
				rows, a := min(blockRows, p.M-i), &p.A[i*p.ARow+k*p.ACol]
				if vector && p.Packed {
					bfloat16PanelVector(rows, width, depth, a, p.ARow, p.ACol, b, bRow, c, p.CRow, add, addRow, gate, last && p.ReLU)
				} else {
					panelVector(rows, width, depth, a, p.ARow, p.ACol, b, bRow, c, p.CRow, add, addRow, gate, last && p.ReLU)
				}
			}
		}
	}
}

// column computes a product of one contiguous column, which would fill one lane of each vector, in a
// way that fills them all. It reports whether it could.
func (p *Product) column() bool {
	if vector && p.ACol == 1 && p.K >= 16 {
		c := p.C[:p.M]
		if p.Add == nil {
			clear(c)
		} else {
			CopyRows(c, 1, p.Add, p.AddRow, p.M, 1)
		}
		rowDotsVector(c, &p.A[0], p.ARow, p.K, &p.B[0])
		p.rectify(c, 0)
		return true
	}
	if p.ACol > 1 && p.ARow == 1 && (p.Add == nil || p.AddRow == 1) {
		Gemm(&Product{M: 1, N: p.M, K: p.K, A: p.B, ACol: 1, B: p.A, BRow: p.ACol, C: p.C, Add: p.Add, ReLU: p.ReLU, Gate: p.Gate})
		return true
	}
	return false
}

// rectify applies the ReLU and the gate to the part c of C that starts at an offset.
func (p *Product) rectify(c []float32, offset int) {
	if p.ReLU {
		ReLU(c, c)
	}
	if p.Gate != nil {
		Gate(c, c, p.Gate[offset:])
	}
}

// checkBounds panics where the Go twin would, since the assembly checks nothing.
func (p *Product) checkBounds() {
	i, j, k := p.M-1, p.N-1, p.K-1
	_, _, _ = p.A[i*p.ARow+k*p.ACol], p.B[k*p.BRow+j], p.C[i*p.CRow+j]
	if p.Add != nil {
		_ = p.Add[i*p.AddRow+j]
	}
	if p.Gate != nil {
		_ = p.Gate[i*p.CRow+j]
	}
}

func gemmGo(p *Product) {
	for i := range p.M {
		c := p.C[i*p.CRow:][:p.N]
		if p.Add == nil {
			clear(c)
		} else {
			copy(c, p.Add[i*p.AddRow:][:p.N])
		}
		a := func(k int) float32 { return p.A[i*p.ARow+k*p.ACol] }
		b := func(k int) []float32 { return p.B[k*p.BRow:][:len(c)] }
		k := 0
		for ; p.Packed && k < p.K; k++ {
			for j, x := range b(k) {
				c[j] += packedDot(a(k), x)
			}
		}
		for ; k+4 <= p.K; k += 4 {
			a0, a1, a2, a3 := a(k), a(k+1), a(k+2), a(k+3)
			b0, b1, b2, b3 := b(k), b(k+1), b(k+2), b(k+3)
			for j := range c {
				c[j] += a0*b0[j] + a1*b1[j] + a2*b2[j] + a3*b3[j]
			}
		}
		for ; k < p.K; k++ {
			Axpy(c, b(k), a(k))
		}
		p.rectify(c, i*p.CRow)
	}
}

// Transpose writes the transpose of src, which is rows×cols, to dst. They must not overlap.
func Transpose(dst []float32, dstRow int, src []float32, srcRow, rows, cols int) {
	if vector && rows > 0 && cols > 0 {
		transposeVector(span(dst, dstRow, cols, rows), dstRow, span(src, srcRow, rows, cols), srcRow, rows, cols)
		return
	}
	for i := range rows {
		for j := range cols {
			dst[j*dstRow+i] = src[i*srcRow+j]
		}
	}
}

// span checks that a holds a matrix that is not empty, and returns its start.
func span(a []float32, stride, rows, cols int) *float32 {
	_ = a[(rows-1)*stride+cols-1]
	return &a[0]
}
