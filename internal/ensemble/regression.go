package ensemble

import (
	"math"

	"github.com/heed-np/heed/internal/model"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/simd"
	"github.com/heed-np/heed/internal/task"
)

// regressed is the belief of a network that ends in kernel regression.
type regressed struct {
	*encoded
	model model.Regressor
}

func (b *regressed) places(column int) (whitener, whitened, evidence int) {
	return model.Places(len(b.values), len(b.Shape.Outputs)*b.Components(), column)
}

// best returns the output's column with the most evidence.
func (b *regressed) best(output int) (best int) {
	top := float32(math.Inf(-1))
	for column := output * b.Components(); column < (output+1)*b.Components(); column++ {
		if _, _, evidence := b.places(column); !(b.values[evidence].data[0] <= top) {
			best, top = column, b.values[evidence].data[0]
		}
	}
	return best
}

// Covariance implements Joint.
func (b *regressed) Covariance(at task.Points, output, component int, use func(level, noise []float32)) {
	r := b.borrow()
	defer r.release()
	at = at.Unread()
	process := b.model.Process(b.resume(r, at), &r.encoding, &r.targets)
	level, noise := process.Covariance(output*b.Components() + component)
	r.Evaluate([]ops.Value{level, noise})
	use(r.Read(level), r.Read(noise))
}

// Residuals implements CrossValidator. With K⁻¹ = WᵀW, residual i is (K⁻¹y)_i / (K⁻¹)_ii.
func (b *regressed) Residuals(output int) (raw, scaled []float32) {
	n := b.context.Rows()
	whitener, whitened, _ := b.places(b.best(output))
	w, weights, precision := b.values[whitener], make([]float32, n), make([]float32, n)
	for i, u := range b.values[whitened].data {
		row := w.data[i*w.cols:][:n]
		simd.Axpy(weights, row, u)
		simd.MulAdd(precision, row, row)
	}
	simd.Sqrt(precision, precision)
	simd.Div(weights, weights, precision)
	simd.Div(precision, weights, precision)
	return precision, weights
}

// marginal is the best column's posterior of one output at some rows, as in [model.Marginal].
type marginal struct {
	// basis has stride numbers for each row.
	basis, mean, level, noise []float32
	stride                    int
	stretch                   float32
	// y and further are the rows' [model.Site], if some of their readings are intervals.
	y, further []float32
}

// marginals lends to use the posterior of each output, for a chunk of rows at a time, starting at from.
func (b *regressed) marginals(at task.Points, use func(from, output int, m marginal, rows *task.Set)) {
	r := b.borrow()
	defer r.release()
	for from := 0; from < at.Rows; from += b.chunkRows() {
		process := b.model.Process(b.resume(r, at.Slice(from, min(from+b.chunkRows(), at.Rows))), &r.encoding, &r.targets)
		var all []model.Marginal
		var values, sites []ops.Value
		for output := range b.Shape.Outputs {
			m := process.Marginal(b.best(output))
			all, values = append(all, m), append(values, m.Basis, m.Mean, m.Level, m.Noise, m.Stretch)
			if len(at.Slack) > 0 {
				y, further := model.Site(&r.targets, output, m.Mean, m.Level.Add(m.Noise))
				sites = append(sites, y, further)
			}
		}
		r.Evaluate(append(values, sites...))
		for output, m := range all {
			own := marginal{basis: r.Read(m.Basis), mean: r.Read(m.Mean), level: r.Read(m.Level), noise: r.Read(m.Noise), stride: m.Basis.Cols, stretch: r.Read(m.Stretch)[0]}
			if sites != nil {
				own.y, own.further = r.Read(sites[2*output]), r.Read(sites[2*output+1])
			}
			use(from, output, own, &r.targets)
		}
	}
}
