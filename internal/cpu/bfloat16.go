package cpu

import (
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/simd"
)

// A product in bfloat16 takes two terms of each sum at once. Both factors pair the first half of the terms
// with the second, so packing moves nothing within a vector. An odd term at the end is paired with zero.

// rounds reports whether the dense layer with the weights w multiplies in bfloat16. A narrow one would
// gain little, and those that read or give a model's own quantities are narrow.
func (e *Engine) rounds(w ops.Ref) bool {
	const wide = 64
	in, out := e.shape(w)
	return e.bfloat16 && e.training && min(in, out) >= wide
}

// halve returns how many packed numbers hold n.
func halve(n int) int { return (n + 1) / 2 }

// packRows fills and returns dst, which has half the rows of the matrix.
func packRows(dst, matrix []float32, rows, cols int) []float32 {
	paired := rows / 2 * cols
	simd.Pack(dst, 0, matrix, 0, matrix[paired:], 0, 1, paired)
	odd := dst[paired:]
	clear(odd)
	simd.Pack(odd, 0, matrix[2*paired:], 0, odd, 0, 1, len(odd))
	return dst
}

// packColumns fills and returns dst, which has half the columns of the matrix.
func packColumns(dst, matrix []float32, rows, cols int) []float32 {
	paired, zero := cols/2, [1]float32{}
	simd.Pack(dst, halve(cols), matrix, cols, from(matrix, paired), cols, rows, paired)
	simd.Pack(from(dst, paired), halve(cols), from(matrix, cols-1), cols, zero[:], 0, rows, cols%2)
	return dst
}

// packedWeights returns w with its rows packed. A fixed node's are packed once per Bind.
func (e *Engine) packedWeights(w ops.Ref) []float32 {
	s := e.slot(w)
	if s.packed == nil {
		rows, cols := e.shape(w)
		s.packed = packRows(e.takeFor(w, halve(rows)*cols), s.data, rows, cols)
	}
	return s.packed
}

// multiply computes a product whose A is contiguous rows. If B is packed, it packs A to match.
func (e *Engine) multiply(p *simd.Product, packed bool) {
	mark := e.arena.Mark()
	if packed {
		p.A = packColumns(e.take(p.M*halve(p.K)), p.A, p.M, p.K)
		p.K, p.ARow, p.Packed = halve(p.K), halve(p.K), true
	}
	simd.Gemm(p)
	e.arena.Release(mark)
}
