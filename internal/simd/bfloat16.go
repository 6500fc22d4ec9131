package simd

import "math"

// A packed number is two bfloat16 in the bits of one float32. Only a Packed product can read it.

// BFloat16 reports whether a Packed product is the faster kind at the level in use.
func BFloat16() bool { return bfloat16 }

// Pack rounds the elements of low and high, which are rows×cols, and packs them in pairs into dst.
func Pack(dst []float32, dstRow int, low []float32, lowRow int, high []float32, highRow, rows, cols int) {
	if vector && rows > 0 && cols > 0 {
		packVector(span(dst, dstRow, rows, cols), dstRow, span(low, lowRow, rows, cols), lowRow, span(high, highRow, rows, cols), highRow, rows, cols)
		return
	}
	rounded := func(x float32) uint32 { return (math.Float32bits(x) + 1<<15) >> 16 }
	for i := range rows {
		for j := range cols {
			dst[i*dstRow+j] = math.Float32frombits(rounded(low[i*lowRow+j]) | rounded(high[i*highRow+j])<<16)
		}
	}
}

// packedDot returns the sum of the products of two packed numbers' halves.
func packedDot(a, b float32) float32 {
	low := func(x float32) float32 { return math.Float32frombits(math.Float32bits(x) << 16) }
	high := func(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ 0xffff) }
	return low(a)*low(b) + high(a)*high(b)
}
