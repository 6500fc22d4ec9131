package simd

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// randomProduct picks strides and options at random.
func randomProduct(b *buffers, m, n, k int) *Product {
	pad := b.IntN(2)
	p := &Product{M: m, N: n, K: k, ARow: k + 1, ACol: 1, BRow: n + 2*pad, CRow: n + 3*pad, ReLU: b.IntN(2) == 0}
	if b.IntN(2) == 0 {
		p.ARow, p.ACol = 1, m+1
	}
	p.A, p.B, p.C = b.signed((m+1)*(k+1)), b.signed(k*p.BRow), b.signed(m*p.CRow)
	switch b.IntN(4) {
	case 1:
		p.Add = b.signed(n)
	case 2:
		p.Add, p.AddRow = b.signed(m*n), n
	case 3:
		p.Add, p.AddRow = p.C, p.CRow
	}
	if b.IntN(2) == 0 {
		p.Gate = b.signed(len(p.C))
	}
	return p
}

func TestGemmByHand(t *testing.T) {
	eachLevel(t, func(t *testing.T) {
		c := make([]float32, 4)
		Gemm(&Product{M: 2, N: 2, K: 3, A: []float32{1, 2, 3, 4, 5, 6}, ARow: 3, ACol: 1, B: []float32{1, 0, 0, 1, -1, 1}, BRow: 2,
			C: c, CRow: 2, Add: []float32{1, 10}, ReLU: true})
		if want := []float32{0, 15, 0, 21}; !slices.Equal(c, want) {
			t.Errorf("got %v, want %v", c, want)
		}
	})
}

func TestGemmMatchesItsTwin(t *testing.T) {
	for _, n := range awkward {
		matchesTwin(t, fmt.Sprint("Gemm of width ", n), 1e-4, func(b *buffers) {
			for m := range 14 {
				for _, k := range []int{0, 1, 2, 5, 16, 19} {
					Gemm(randomProduct(b, m, n, k))
				}
			}
			Gemm(randomProduct(b, blockRows+1, n, 3))
			Gemm(randomProduct(b, 7, n, blockDepth+1))
			Gemm(randomProduct(b, 2, n, 2*blockDepth))
		})
	}
}

func TestGemmOfCopiedPanelsMatchesItsTwin(t *testing.T) {
	matchesTwin(t, "Gemm", 1e-4, func(b *buffers) {
		p := randomProduct(b, copyRows+1, 83, blockDepth+3)
		p.B, p.BRow = b.signed(p.K*copyStride), copyStride
		Gemm(p)
	})
}

func TestPackedGemmMatchesItsTwin(t *testing.T) {
	for _, n := range awkward {
		matchesTwin(t, fmt.Sprint("packed Gemm of width ", n), 1e-4, func(b *buffers) {
			for m := range 14 {
				p := randomProduct(b, m, n, 5)
				p.Packed = true
				Pack(p.A, 0, p.A, 0, b.signed(len(p.A)), 0, 1, len(p.A))
				Pack(p.B, p.BRow, p.B, p.BRow, b.signed(p.BRow), 0, p.K, p.BRow)
				Gemm(p)
			}
		})
	}
}

func TestPackedGemmRoundsToEightBits(t *testing.T) {
	eachLevel(t, func(t *testing.T) {
		a, b, c := []float32{1 + 3.0/512, -2 - 1.0/256}, []float32{256, 3}, []float32{0}
		Pack(a, 0, a, 0, a[1:], 0, 1, 1)
		Pack(b, 0, b, 0, b[1:], 0, 1, 1)
		Gemm(&Product{M: 1, N: 1, K: 1, A: a, ACol: 1, B: b, BRow: 1, C: c, CRow: 1, Packed: true})
		if want := float32((1+1.0/128)*256 - 2*3); c[0] != want {
			t.Errorf("got %v, want %v", c[0], want)
		}
	})
}

func TestGemmRowsAreIndependent(t *testing.T) {
	eachLevel(t, func(t *testing.T) {
		b := &buffers{Rand: rand.New(rand.NewPCG(5, 6))}
		const m, k = 29, 300
		for _, n := range awkward {
			p := Product{M: m, N: n, K: k, A: b.signed(m * k), ARow: k, ACol: 1, B: b.signed(k * n), BRow: n, C: b.signed(m * n), CRow: n, Add: b.signed(n)}
			Gemm(&p)
			for i := range m {
				row := p
				row.M, row.A, row.C = 1, p.A[i*k:], make([]float32, n)
				Gemm(&row)
				if !slices.Equal(row.C, p.C[i*n:][:n]) {
					t.Fatalf("width %d: row %d differs when alone", n, i)
				}
			}
		}
	})
}

func BenchmarkGemm(b *testing.B) {
	for _, size := range [][3]int{{3700, 128, 128}, {148, 128, 128}, {96, 1024, 128}, {96, 128, 1024}, {50, 64, 64}, {1, 64, 64}, {25, 16, 25}, {25, 25, 25}, {200, 200, 1}, {200, 200, 9}, {200, 1, 200}, {500, 512, 512}} {
		m, n, k := size[0], size[1], size[2]
		p := Product{M: m, N: n, K: k, A: make([]float32, m*k), ARow: k, ACol: 1, B: make([]float32, k*n), BRow: n, C: make([]float32, m*n), CRow: n}
		b.Run(fmt.Sprintf("%dx%dx%d", m, n, k), func(b *testing.B) {
			b.ReportMetric(float64(2*m*n*k)/quickest(b, func() { Gemm(&p) }), "best-GFLOP/s")
		})
	}
}

func BenchmarkTranspose(b *testing.B) {
	for _, size := range [][2]int{{64, 64}, {128, 128}, {128, 1024}, {1024, 128}, {500, 500}} {
		rows, cols := size[0], size[1]
		dst, src := make([]float32, rows*cols), slices.Repeat([]float32{1}, rows*cols)
		b.Run(fmt.Sprintf("%dx%d", rows, cols), func(b *testing.B) {
			b.ReportMetric(quickest(b, func() { Transpose(dst, rows, src, cols, rows, cols) }), "best-ns")
		})
	}
}
