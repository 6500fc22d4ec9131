package gpu

import (
	"math"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/heed-np/heed/internal/ops"
)

// In the products here, t is a task, i a point of the first set, j one of the second, and d a column.

func (t *translator) pairs(v *value) *graph.Node {
	a, b := t.nodes[v.in[0]], t.nodes[v.in[1]]
	b = resize(b, dims(b)[0], dims(a)[1])
	return v.groups.unblock(timesTransposed(v.groups.blocks(a), v.keys.blocks(b)))
}

// differences returns a_id - b_jd as [t, i, j, d]. Unlike inner products, they lose no digits for
// close points.
func differences(a, b *graph.Node) *graph.Node {
	return graph.Sub(graph.InsertAxes(a, 2), graph.InsertAxes(b, 1))
}

func (t *translator) kernel(v *value) *graph.Node {
	gaps := differences(v.groups.blocks(t.exact(v.in[0])), v.keys.blocks(t.exact(v.in[1])))
	covariance := kernels[v.Int](graph.ReduceSum(graph.Square(gaps), 3))
	return v.groups.unblock(keep(v.keys.mask(2, 3), covariance, 0))
}

// kernels take squared distances.
var kernels = [...]func(q *graph.Node) *graph.Node{
	ops.RBF: func(q *graph.Node) *graph.Node { return graph.Exp(graph.MulScalar(q, -0.5)) },
	ops.Matern52: func(q *graph.Node) *graph.Node {
		s := graph.MulScalar(distance(q), math.Sqrt(5))
		return graph.Mul(graph.Add(graph.OnePlus(s), graph.MulScalar(q, 5.0/3)), graph.Exp(graph.Neg(s)))
	},
	ops.Exponential: func(q *graph.Node) *graph.Node { return graph.Exp(graph.Neg(distance(q))) },
}

// distance is √q with a finite gradient at 0.
func distance(q *graph.Node) *graph.Node { return graph.Sqrt(graph.MaxScalar(q, 1e-24)) }

func (t *translator) covariance(v *value) *graph.Node {
	own := func(input int) *graph.Node { return v.groups.blocks(t.exact(v.in[input])) }
	others := func(input int) *graph.Node { return v.keys.blocks(t.exact(v.in[input])) }
	pairs := func(input int) *graph.Node { return t.pairBlocks(v.in[input], v.groups, v.keys) }
	sum := graph.Add(pairs(ops.CovarianceSmooth), graph.Mul(own(ops.CovarianceShare), pairs(ops.CovarianceRough)))
	scaled := graph.Mul(sum, timesTransposed(own(ops.CovarianceAmplitude), others(ops.CovarianceKeyAmplitude)))
	return v.groups.unblock(graph.Add(scaled, timesTransposed(own(ops.CovarianceFeatures), others(ops.CovarianceKeyFeatures))))
}

// pairBlocks returns a pair matrix as [t, i, j].
func (t *translator) pairBlocks(in *value, groups, keys *grouping) *graph.Node {
	x := t.nodes[in]
	return groups.blocks(resize(x, dims(x)[0], keys.widest.room))
}

func (t *translator) applyPairs(v *value) *graph.Node {
	return v.groups.unblock(product(t.pairBlocks(v.in[0], v.groups, v.keys), v.keys.blocks(t.exact(v.in[1]))))
}

func (t *translator) diagonal(v *value) *graph.Node {
	x := t.nodes[v.in[0]]
	own := graph.Equal(counting(t.graph, dims(x)[1], 1, 2), resize(cut(v.groups.places.node, 1, 1, 1), dims(x)[0]))
	return graph.ReduceAndKeep(keep(own, x, 0), graph.ReduceSum, 1)
}

// whiten factorises in float64, where the least jitter is enough and no second try is needed. Each
// task's matrix is padded with the identity.
func (t *translator) whiten(v *value) *graph.Node {
	g, m := v.groups, v.groups.widest.room
	i, j := counting(t.graph, m, 1, 3), counting(t.graph, m, 2, 3)
	k := graph.ConvertDType(keep(g.mask(2, 3), t.pairBlocks(v.in[0], g, g), 0), dtypes.Float64)
	noise := graph.ConvertDType(keep(g.mask(1, 3), g.blocks(t.nodes[v.in[1]]), 1), dtypes.Float64)

	const many = 1000
	least, perPoint := ops.WhitenJitter(0), (ops.WhitenJitter(many)-ops.WhitenJitter(0))/many
	jitter := graph.AddScalar(graph.MulScalar(graph.ConvertDType(graph.InsertAxes(g.counts(), -1), dtypes.Float64), perPoint), least)
	k = graph.Add(k, keep(graph.Equal(i, j), graph.Add(graph.Mul(k, jitter), noise), 0))

	w := graph.StopGradient(inverseCholesky(k, graph.MulScalar(noise, 0.5)))
	// The gradient is -Wᵀ Φ(G Wᵀ) W, where Φ keeps the lower triangle and halves the diagonal. It
	// reaches k through a term whose value is zero.
	carrier := graph.IdentityWithCustomGradient(k, func(_, gradient *graph.Node) *graph.Node {
		p := timesTransposed(gradient, w)
		phi := graph.Add(keep(graph.GreaterThan(i, j), p, 0), keep(graph.Equal(i, j), graph.MulScalar(p, 0.5), 0))
		return graph.Neg(product(graph.Transpose(w, 1, 2), product(phi, w)))
	})
	whitener := graph.Add(w, graph.Sub(carrier, graph.StopGradient(k)))
	return g.unblock(graph.ConvertDType(whitener, dtypes.Float32))
}

// inverseCholesky returns L⁻¹ for each matrix L Lᵀ, by halves:
//
//	W₁ of K₁₁;  B = K₂₁ W₁ᵀ;  W₂ of K₂₂ - B Bᵀ;  L⁻¹ = [W₁, 0; -W₂ B W₁, W₂]
//
// No pivot is let under its floor, which only rounding in K could bring about.
func inverseCholesky(k, floors *graph.Node) *graph.Node {
	tasks, m := dims(k)[0], dims(k)[1]
	if m == 1 {
		return graph.Rsqrt(graph.Max(k, floors))
	}
	half, rest := m/2, m-m/2
	upper, lower := cut(k, 1, 0, half), cut(k, 1, half, rest)
	w1 := inverseCholesky(cut(upper, 2, 0, half), cut(floors, 1, 0, half))
	b := timesTransposed(cut(lower, 2, 0, half), w1)
	w2 := inverseCholesky(graph.Sub(cut(lower, 2, half, rest), timesTransposed(b, b)), cut(floors, 1, half, rest))
	below := graph.Concatenate([]*graph.Node{graph.Neg(product(w2, product(b, w1))), w2}, 2)
	return graph.Concatenate([]*graph.Node{resize(w1, tasks, half, m), below}, 1)
}

func product(a, b *graph.Node) *graph.Node { return graph.Einsum("tij,tjd->tid", a, b) }

func timesTransposed(a, b *graph.Node) *graph.Node { return graph.Einsum("tid,tjd->tij", a, b) }
