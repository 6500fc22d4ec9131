package simd

// Blend is the matrix Left_i Right_j (Smooth_ij + Share_i Rough_ij), of len(Left) rows and len(Right) columns.
type Blend struct{ Smooth, Rough, Share, Left, Right []float32 }

// AddTo adds the blend to dst. The rows of all three matrices are stride apart.
func (b Blend) AddTo(dst []float32, stride int) {
	if rows, cols := len(b.Left), len(b.Right); vector && rows > 0 && cols > 0 {
		blendVector(span(dst, stride, rows, cols), span(b.Smooth, stride, rows, cols), span(b.Rough, stride, rows, cols), stride, b.Share[:rows], b.Left, b.Right)
		return
	}
	for i, left := range b.Left {
		for j, right := range b.Right {
			at := i*stride + j
			dst[at] += left * right * (b.Smooth[at] + b.Share[i]*b.Rough[at])
		}
	}
}

// Grad turns grad.Smooth, the gradient of the blend, into that of Smooth, and adds to grad's other parts.
func (b Blend) Grad(grad Blend, stride int) {
	if rows, cols := len(b.Left), len(b.Right); vector && rows > 0 && cols > 0 {
		blendGradVector(span(grad.Smooth, stride, rows, cols), span(grad.Rough, stride, rows, cols), grad.Share[:rows], grad.Left[:rows], grad.Right[:cols],
			span(b.Smooth, stride, rows, cols), span(b.Rough, stride, rows, cols), stride, b.Share[:rows], b.Left, b.Right)
		return
	}
	for i, left := range b.Left {
		for j, right := range b.Right {
			at := i*stride + j
			scaled := grad.Smooth[at] * (b.Smooth[at] + b.Share[i]*b.Rough[at])
			grad.Left[i] += scaled * right
			grad.Right[j] += scaled * left
			grad.Smooth[at] *= left * right
			grad.Share[i] += grad.Smooth[at] * b.Rough[at]
			grad.Rough[at] += grad.Smooth[at] * b.Share[i]
		}
	}
}
