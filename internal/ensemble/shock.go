package ensemble

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/simd"
)

// A Shock is what tasks share when they are drawn with the same seed.
type Shock struct {
	// Share is the correlation of two tasks' surprises at the same time.
	Share float64
	Seed  uint64
	// Times has that of each row.
	Times []float64
}

// drawShocked is draw for a task that shares shocks. Each row's surprise, given the earlier rows, is partly
// its own and partly that of all tasks at its time.
func (f *factor) drawShocked(c *Curves, d *Draw, curves []int, withOwn bool) {
	const jitter = 1e-5
	n := c.Rows
	correlation := mat.NewSymDense(n, nil)
	for i := range n {
		if correlation.SetSym(i, i, jitter); withOwn {
			correlation.SetSym(i, i, jitter+float64(f.own[i]*f.own[i]))
		}
	}
	if rank := len(f.shared) / n; rank > 0 {
		shared := make([]float64, len(f.shared))
		for i, v := range f.shared {
			shared[i] = float64(v)
		}
		correlation.SymRankK(correlation, 1, mat.NewDense(rank, n, shared).T())
	}
	var root mat.Cholesky
	root.Factorize(correlation) // the jitter makes it positive definite
	upper, keys := make([]float32, n*n), make([]uint64, n)
	for i, u := 0, root.RawU(); i < n; i++ {
		for j := i; j < n; j++ {
			upper[i*n+j] = float32(u.At(i, j))
		}
		// Rows of one task at the same time must not share a surprise, or their own correlation would change.
		if keys[i] = ops.Hash(ops.Hash(d.Shock.Seed, uint64(d.Output)), math.Float64bits(d.Shock.Times[i])); i > 0 && d.Shock.Times[i] == d.Shock.Times[i-1] {
			keys[i] = ops.Hash(keys[i-1], 1)
		}
	}
	if c.shocks == nil {
		c.shocks = make([]float32, n*c.Count)
		for i, key := range keys {
			simd.Normal(c.shocks[i*c.Count:][:c.Count], key)
		}
	}
	surprises, own, common := make([]float32, n), float32(math.Sqrt(1-d.Shock.Share)), float32(math.Sqrt(d.Shock.Share))
	for _, curve := range curves {
		simd.Normal(surprises, d.key(curve, streamOwn))
		for i := range surprises {
			surprises[i] = own*surprises[i] + common*c.shocks[i*c.Count+curve]
		}
		multiply(c.Curve(curve), surprises, upper, 1, n, n)
	}
}
