package ensemble

import (
	"context"
	"math"
	"runtime"
	"slices"

	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/internal/simd"
	"github.com/heed-np/heed/internal/task"
)

// A factor turns independent standard normals ε and η into correlated ones, z = εᵀ·shared + own∘η.
type factor struct {
	// shared has a row for each ε, and a column for each row of the targets.
	shared []float32
	own    []float32
}

// draw sets the listed curves to z, or to its shared part alone.
func (f *factor) draw(c *Curves, d *Draw, curves []int, withOwn bool) {
	if d.Shock.Share > 0 {
		f.drawShocked(c, d, curves, withOwn)
		return
	}
	const block = 64
	rank := len(f.shared) / c.Rows
	normals, mixed := make([]float32, block*rank), make([]float32, block*c.Rows)
	for part := range slices.Chunk(curves, block) {
		for i, curve := range part {
			simd.Normal(normals[i*rank:][:rank], d.key(curve, streamShared))
		}
		multiply(mixed, normals, f.shared, len(part), rank, c.Rows)
		for i, curve := range part {
			z := c.Curve(curve)
			if withOwn {
				simd.Normal(z, d.key(curve, streamOwn))
				simd.Mul(z, z, f.own)
			}
			simd.Add(z, z, mixed[i*c.Rows:][:c.Rows])
		}
	}
}

// multiply sets dst to the product of a, m × k, and b, k × n.
func multiply(dst, a, b []float32, m, k, n int) {
	if k == 0 {
		clear(dst)
		return
	}
	simd.Gemm(&simd.Product{M: m, N: n, K: k, A: a, ARow: k, ACol: 1, B: b, BRow: n, C: dst, CRow: n})
}

func sqrt(v float32) float32 { return float32(math.Sqrt(float64(max(v, 0)))) }

// jointFactor returns the factor of a covariance of the level, and variances of the noise.
func jointFactor(level, noise []float32) *factor {
	n := len(noise)
	f, left, unit := &factor{own: make([]float32, n)}, make([]float32, n), make([]float32, n)
	for i := range n {
		variance := max(level[i*n+i], 0)
		total := max(variance+noise[i], 1e-30)
		left[i], unit[i] = variance/total, 1/sqrt(total)
		f.own[i] = 1 - left[i]
	}
	f.shared = cholesky(left, func(dst []float32, row int) {
		simd.Mul(dst, level[row*n:][:n], unit)
		simd.Affine(dst, dst, unit[row], 0)
	})
	simd.Add(f.own, f.own, left)
	simd.Sqrt(f.own, f.own)
	return f
}

// cholesky returns the rows of R, where RᵀR is a correlation matrix whose rows read gives. It takes
// large pivots first, so a smooth level is soon used up, and rounding cannot make it fail. Left starts
// as the diagonal, and ends as what RᵀR lacks of it.
func cholesky(left []float32, read func(dst []float32, row int)) (r []float32) {
	const block, negligible, leastShare = 32, 1e-5, 0.01
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer simd.RestoreDenormals(simd.FlushDenormals())

	n := len(left)
	stretch := (n + block - 1) / block
	explained, columns := make([]float32, block*n), make([]float32, block*n)
	row, more := make([]float32, n), make([]float32, n)
	gather := func(dst, rows []float32, column int) {
		for k := range len(rows) / n {
			dst[k] = rows[k*n+column]
		}
	}
	for top := slices.Max(left); top >= negligible; top = slices.Max(left) {
		// The best pivots of each stretch of rows share one pass over the factor so far.
		var pivots []int
		rank := len(r) / n
		for part := range slices.Chunk(left, stretch) {
			pivot := len(pivots)*stretch + max(slices.Index(part, slices.Max(part)), 0)
			gather(columns[len(pivots)*rank:], r, pivot)
			pivots = append(pivots, pivot)
		}
		multiply(explained, columns, r, len(pivots), rank, n)
		for b, pivot := range pivots {
			if !(left[pivot] >= max(negligible, leastShare*top)) {
				continue
			}
			recent := r[rank*n:]
			gather(columns, recent, pivot)
			multiply(more, columns, recent, 1, len(recent)/n, n)
			read(row, pivot)
			root := sqrt(left[pivot])
			for i := range row {
				v := (row[i] - explained[b*n+i] - more[i]) / root
				if v*v > left[i] {
					v = float32(math.Copysign(float64(sqrt(left[i])), float64(v)))
				}
				row[i], left[i] = v, max(left[i]-v*v, 0)
			}
			row[pivot], left[pivot] = root, 0
			r = append(r, row...)
		}
	}
	return r
}

// maxProbes is the most rows that responseFactor feeds back.
const maxProbes = 48

// responseFactor finds the correlations that feeding each draw back as context would give, once for
// all curves. It shows the model a row's reading a deviation above and below its mean: how the rows
// still to come respond is that row's column of the Cholesky factor. The row then joins the context
// at its mean.
func (p *Posterior) responseFactor(ctx context.Context, d *Draw) (*factor, error) {
	var margins Predictions
	p.Predict(&margins, d.At)
	n, outputs := d.At.Rows, margins.Outputs
	f := &factor{own: make([]float32, n)}
	mean, sd, fed := make([]float32, n), make([]float32, n), make([]bool, n)
	for row := range n {
		m, s := margins.At(row, d.Output).Moments()
		mean[row], sd[row] = float32(m), float32(s)
	}
	var shown task.Points
	shown.Append(p.context)
	var above, below Predictions
	for _, place := range dist.Spread(n, maxProbes) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		probe := int(place)
		row := d.At.Slice(probe, probe+1)
		row.Y = slices.Repeat([]float32{float32(math.NaN())}, outputs)
		shown.Append(row)
		reading := &shown.Y[len(shown.Y)-outputs+d.Output]
		*reading = mean[probe] + sd[probe]
		p.ensemble.Condition(shown).Predict(&above, d.At)
		*reading = mean[probe] - sd[probe]
		p.ensemble.Condition(shown).Predict(&below, d.At)
		*reading = mean[probe]

		response := make([]float32, n)
		response[probe], sd[probe], fed[probe] = sd[probe], 0, true
		for i := range n {
			if !fed[i] {
				high, highSD := above.At(i, d.Output).Moments()
				low, lowSD := below.At(i, d.Output).Moments()
				response[i], mean[i], sd[i] = float32(high-low)/2, float32(high+low)/2, float32(highSD+lowSD)/2
			}
		}
		f.shared = append(f.shared, response...)
	}

	total := make([]float32, n)
	simd.Mul(total, sd, sd)
	for response := range slices.Chunk(f.shared, n) {
		simd.MulAdd(total, response, response)
	}
	simd.Sqrt(total, total)
	simd.Div(f.own, sd, total)
	for response := range slices.Chunk(f.shared, n) {
		simd.Div(response, response, total)
	}
	return f, nil
}
