package ensemble

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/internal/parallel"
	"github.com/heed-np/heed/internal/simd"
	"github.com/heed-np/heed/internal/task"
)

// A refinement moves predictions towards a level that was learnt from all of a task's rows.
type refinement struct {
	level Level
	// For each output, trust is how far to move, and narrow by how much that shrinks the error.
	trust, narrow []float64
}

func (r *refinement) apply(dst *Predictions, at task.Points) {
	for i, level := range r.level(at) {
		output := i % dst.Outputs
		m := dst.At(i/dst.Outputs, output)
		mean, _ := m.Moments()
		m.Rescale(r.narrow[output], r.narrow[output])
		m.Shift(r.trust[output] * (float64(level) - mean))
	}
}

// Absorb has the last member that can, which is the simplest, learn the level from all of a task's rows. It
// reports whether there is one, and returns the rows that lay too far out to count in full.
//
// One regression may be a poorer model than the ensemble. So the spared rows, which the members have not
// been shown, stay out of its fit and say how far to trust it.
func (p *Posterior) Absorb(all task.Points, spared []int32, threads int) (outliers []int32, ok bool) {
	var sparse Sparse
	for _, b := range p.beliefs {
		if own, can := b.(Sparse); can {
			sparse, ok = own, true
		}
	}
	if !ok {
		return nil, false
	}
	var check task.Points
	var before Predictions
	outputs := len(p.readings)
	check.AppendRows(all, spared)
	p.readings, all.Y = all.Readings(outputs), slices.Clone(all.Y)
	p.Predict(&before, check)
	for _, row := range spared {
		for output := range outputs {
			all.Y[int(row)*outputs+output] = float32(math.NaN())
		}
	}
	r := &refinement{}
	r.level, outliers = sparse.Absorb(all, p.ensemble.Usual, threads)

	// Trust is the slope of the misses on the moves, both in deviations. Its prior mean is the share of new rows.
	const priorWeight, furthest = 6, 4
	prior, levels := 1-float64(p.context.Rows)/float64(all.Rows), r.level(check)
	for output := range outputs {
		moves, both, misses := 0.0, 0.0, float64(priorWeight)
		for row := range check.Rows {
			if low, high := check.Ends(row*outputs + output); !math.IsNaN(low) {
				mean, sd := before.At(row, output).Moments()
				move, miss := (float64(levels[row*outputs+output])-mean)/sd, min(max(dist.TruncatedMean((low-mean)/sd, (high-mean)/sd), -furthest), furthest)
				moves, both, misses = moves+move*move, both+move*miss, misses+miss*miss
			}
		}
		trust := min(max((both+priorWeight*prior)/(moves+priorWeight), 0), 1)
		r.trust, r.narrow = append(r.trust, trust), append(r.narrow, math.Sqrt(min(1-(2*trust*both-trust*trust*moves)/misses, 1)))
	}
	p.refinement = r
	return outliers, true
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
func (b *regressed) Absorb(all task.Points, usual func(output int, z float32) bool, threads int) (Level, []int32) {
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
				row, y, sd := first+from+i, rows.Y[i*outputs+output], sqrt(m.level[i]+m.noise[i])
				if m.y != nil {
					y, sd = m.y[i], sqrt(sd*sd+m.further[i])
				}
				misses[i], sds[i] = y-m.mean[i], sd/rows.Seen[i*outputs+output]
				if limit := furthest * sd * sqrt(m.stretch); max(misses[i], -misses[i]) > limit && rows.Seen[i*outputs+output] > 0 && !usual(output, all.Y[row*outputs+output]) {
					misses[i], outliers[part] = min(max(misses[i], -limit), limit), append(outliers[part], int32(row))
				}
			}
			equations[output*parts+part].add(m.basis, m.stride, misses, sds)
		})
	})
	weights := make([][]float32, outputs)
	parallel.For(outputs, threads, func(output int) { weights[output] = solve(equations[output*parts:][:parts], ridge) })
	return func(at task.Points) []float32 {
		levels := make([]float32, at.Rows*outputs)
		b.marginals(at.Unread(), func(from, output int, m marginal, _ *task.Set) {
			for i := range m.mean {
				m.mean[i] += simd.Dot(m.basis[i*m.stride:][:n], weights[output])
			}
			if b.Scaling.Outputs != nil {
				b.Scaling.Outputs[output].Back(dist.Mixture{Mean: m.mean, SD: make([]float32, len(m.mean))})
			}
			for i, z := range m.mean {
				levels[(from+i)*outputs+output] = z
			}
		})
		return levels
	}, slices.Concat(outliers...)
}
