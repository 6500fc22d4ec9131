package ensemble

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/internal/model"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/parallel"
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
	at.Y = nil
	process := b.model.Process(b.resume(r, at), &r.encoding, &r.targets)
	level, noise := process.Covariance(output*b.Components() + component)
	r.Evaluate([]ops.Value{level, noise})
	use(r.Read(level), r.Read(noise))
}

// Residuals implements CrossValidator. With K⁻¹ = WᵀW, residual i is (K⁻¹y)_i / (K⁻¹)_ii.
func (b *regressed) Residuals(output int) []float32 {
	n := b.context.Rows()
	whitener, whitened, _ := b.places(b.best(output))
	w, residuals, precision := b.values[whitener], make([]float32, n), make([]float32, n)
	for i, u := range b.values[whitened].data {
		row := w.data[i*w.cols:][:n]
		simd.Axpy(residuals, row, u)
		simd.MulAdd(precision, row, row)
	}
	simd.Div(residuals, residuals, precision)
	return residuals
}

// marginal is the best column's posterior of one output at some rows, as in [model.Marginal].
type marginal struct {
	// basis has stride numbers for each row.
	basis, mean, level, noise []float32
	stride                    int
	stretch                   float32
}

// marginals lends to use the posterior of each output, for a chunk of rows at a time, starting at from.
func (b *regressed) marginals(at task.Points, use func(from, output int, m marginal, rows *task.Set)) {
	r := b.borrow()
	defer r.release()
	for from := 0; from < at.Rows; from += b.chunkRows() {
		process := b.model.Process(b.resume(r, at.Slice(from, min(from+b.chunkRows(), at.Rows))), &r.encoding, &r.targets)
		var all []model.Marginal
		var values []ops.Value
		for output := range b.Shape.Outputs {
			m := process.Marginal(b.best(output))
			all, values = append(all, m), append(values, m.Basis, m.Mean, m.Level, m.Noise, m.Stretch)
		}
		r.Evaluate(values)
		for output, m := range all {
			use(from, output, marginal{
				basis: r.Read(m.Basis), mean: r.Read(m.Mean), level: r.Read(m.Level), noise: r.Read(m.Noise), stride: m.Basis.Cols, stretch: r.Read(m.Stretch)[0],
			}, &r.targets)
		}
	}
}

// Unresolved implements Sparse.
func (b *regressed) Unresolved(at task.Points) (worst float64) {
	ratios := make([]float64, len(b.Shape.Outputs))
	b.marginals(at, func(_, output int, m marginal, _ *task.Set) {
		for i, level := range m.level {
			ratios[output] += float64(level/m.noise[i]) / float64(at.Rows)
		}
		worst = max(worst, ratios[output])
	})
	return worst
}

// normalEquations are those of a weighted least-squares fit on n features: gram is n × n, and only its
// upper triangle is kept.
type normalEquations struct{ gram, moment []float32 }

// add takes in rows of features, which it overwrites, with their targets and deviations.
func (e *normalEquations) add(features []float32, stride int, targets, sds []float32) {
	const block = 128
	n := len(e.moment)
	for i, sd := range sds {
		row := features[i*stride:][:n]
		simd.Affine(row, row, 1/sd, 0)
		simd.Axpy(e.moment, row, targets[i]/sd)
	}
	for j := 0; j < n; j += block {
		end := min(j+block, n)
		simd.Gemm(&simd.Product{M: end, N: end - j, K: len(sds), A: features, ARow: 1, ACol: stride, B: features[j:], BRow: stride, C: e.gram[j:], CRow: n, Add: e.gram[j:], AddRow: n})
	}
}

// solve returns the weights of the sum of some equations, under a ridge.
func solve(parts []normalEquations, ridge float64) []float32 {
	n := len(parts[0].moment)
	gram, moment, weights := make([]float64, n*n), make([]float64, n), make([]float32, n)
	for _, e := range parts {
		for i, v := range e.gram {
			gram[i] += float64(v)
		}
		for i, v := range e.moment {
			moment[i] += float64(v)
		}
	}
	const rounding = 1e-5 // of sums in float32
	for i := range n {
		gram[i*n+i] = gram[i*n+i]*(1+rounding) + ridge
	}
	var factor mat.Cholesky
	solution := mat.NewVecDense(n, nil)
	if factor.Factorize(mat.NewSymDense(n, gram)) && factor.SolveVecTo(solution, mat.NewVecDense(n, moment)) == nil {
		for i := range weights {
			weights[i] = float32(solution.AtVec(i))
		}
	}
	return weights
}

// Absorb implements Sparse. It regresses what the best column leaves of every reading on that column's
// whitened basis: the deterministic training conditional of sparse Gaussian processes.
func (b *regressed) Absorb(all task.Points, usual func(output int, z float32) bool, threads int) (Refinement, []int32) {
	// The basis was whitened with the noise, and so is smoother than the prior; the ridge is loosened for that.
	const parts, ridge, furthest = 4, 0.25, 6
	n, outputs := b.context.Rows(), len(b.Shape.Outputs)
	equations, outliers := make([]normalEquations, outputs*parts), make([][]int32, parts)
	parallel.For(parts, threads, func(part int) {
		first := part * all.Rows / parts
		for output := range outputs {
			equations[output*parts+part] = normalEquations{gram: make([]float32, n*n), moment: make([]float32, n)}
		}
		b.marginals(all.Slice(first, (part+1)*all.Rows/parts), func(from, output int, m marginal, rows *task.Set) {
			misses, sds := m.mean, m.level
			for i := range misses {
				row, sd := first+from+i, sqrt(m.level[i]+m.noise[i])
				misses[i], sds[i] = rows.Y[i*outputs+output]-m.mean[i], sd/rows.Seen[i*outputs+output]
				if limit := furthest * sd * sqrt(m.stretch); max(misses[i], -misses[i]) > limit && rows.Seen[i*outputs+output] > 0 && !usual(output, all.Y[row*outputs+output]) {
					misses[i], outliers[part] = min(max(misses[i], -limit), limit), append(outliers[part], int32(row))
				}
			}
			equations[output*parts+part].add(m.basis, m.stride, misses, sds)
		})
	})
	weights := make([][]float32, outputs)
	parallel.For(outputs, threads, func(output int) { weights[output] = solve(equations[output*parts:][:parts], ridge) })

	// One column is a poorer model than the ensemble. It is trusted as far as it has seen more, and as
	// noise rather than a lack of detail limits both.
	more := 1 - float32(n)/float32(all.Rows)
	return func(dst *Predictions, at task.Points) {
		at.Y = nil
		b.marginals(at, func(from, output int, m marginal, _ *task.Set) {
			level := dist.Mixture{Mean: m.mean, SD: make([]float32, len(m.mean))}
			for i := range m.mean {
				m.mean[i] += simd.Dot(m.basis[i*m.stride:][:n], weights[output])
			}
			if b.Scaling.Outputs != nil {
				b.Scaling.Outputs[output].Back(level)
			}
			for i, z := range level.Mean {
				mixture := dst.At(from+i, output)
				mean, _ := mixture.Moments()
				mixture.Shift(float64(more*m.noise[i]/(m.noise[i]+m.level[i])) * (float64(z) - mean))
			}
		})
	}, slices.Concat(outliers...)
}
