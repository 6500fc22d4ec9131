package ops

// A pair matrix relates two sets of points task by task. Row i belongs to a point of the first set,
// and column j to the j-th point of the same task in the second. It is as wide as the second set's
// largest group; the ops here write zeros in the spare columns and need finite numbers there.

// Pairs returns the pair matrix of inner products v_i·w_j.
func (v Value) Pairs(groups Groups, w Value, keys Groups) Value {
	return v.pairwise(OpPairs, 0, groups, w, keys)
}

// Kernel returns the pair matrix of covariances k(|v_i - w_j|).
func (v Value) Kernel(k Kernel, groups Groups, w Value, keys Groups) Value {
	return v.pairwise(OpKernel, int(k), groups, w, keys)
}

func (v Value) pairwise(op Op, setting int, groups Groups, w Value, keys Groups) Value {
	mustFit(v.Cols == w.Cols && v.Rows == groups.Rows() && w.Rows == keys.Rows(), "pairs", v, w)
	n := v.graph.add(op, v.Rows, keys.Widest(), v, w)
	n.Int = setting
	n.Groups, n.Keys = groups, keys
	return v.graph.record(n)
}

// Covariance is the pair matrix
//
//	Amplitude_i KeyAmplitude_j (Smooth_ij + Share_i Rough_ij) + Features_i·KeyFeatures_j
//
// Other ops could compose it, but would each take a pass over the pairs and a matrix of their own.
type Covariance struct {
	// Smooth and Rough are pair matrices, and the next three are columns.
	Smooth, Rough                  Value
	Share, Amplitude, KeyAmplitude Value
	Features, KeyFeatures          Value
	Groups, Keys                   Groups
}

// The places of an OpCovariance node's inputs.
const (
	CovarianceSmooth = iota
	CovarianceRough
	CovarianceShare
	CovarianceAmplitude
	CovarianceKeyAmplitude
	CovarianceFeatures
	CovarianceKeyFeatures
)

// Pairs records the covariance and returns it.
func (c Covariance) Pairs() Value {
	rows, keys, wide := c.Groups.Rows(), c.Keys.Rows(), c.Keys.Widest()
	inputs := [...]Value{c.Smooth, c.Rough, c.Share, c.Amplitude, c.KeyAmplitude, c.Features, c.KeyFeatures}
	for i, shape := range [...][2]int{{rows, wide}, {rows, wide}, {rows, 1}, {rows, 1}, {keys, 1}, {rows, c.Features.Cols}, {keys, c.Features.Cols}} {
		mustFit(shape == [2]int{inputs[i].Rows, inputs[i].Cols}, "covariance", inputs[i], Value{Rows: shape[0], Cols: shape[1]})
	}
	n := c.Smooth.graph.add(OpCovariance, rows, wide, inputs[:]...)
	n.Groups, n.Keys = c.Groups, c.Keys
	return c.Smooth.graph.record(n)
}

// Apply multiplies the pair matrix v by each task's rows of w: Σ_j v_ij w_j.
func (v Value) Apply(groups Groups, w Value, keys Groups) Value {
	mustFit(v.Cols == keys.Widest() && v.Rows == groups.Rows() && w.Rows == keys.Rows(), "apply", v, w)
	n := v.graph.add(OpApply, v.Rows, w.Cols, v, w)
	n.Groups, n.Keys = groups, keys
	return v.graph.record(n)
}

// WhitenJitter is the share of each diagonal element that Whiten adds to it for a task of m points,
// to cover float32's rounding.
func WhitenJitter(m int) float32 { return 2e-6 + 4e-8*float32(m) }

// Whiten takes the symmetric pair matrix v of a set with itself and a column of positive variances,
// and returns the lower-triangular L⁻¹, where L·Lᵀ = v + diag(noise) + jitter. It never fails: where
// rounding defeats the factorisation, the jitter grows.
func (v Value) Whiten(noise Value, groups Groups) Value {
	mustFit(v.Cols == groups.Widest() && v.Rows == groups.Rows() && noise.Rows == v.Rows && noise.Cols == 1, "whiten", v, noise)
	n := v.graph.add(OpWhiten, v.Rows, v.Cols, v, noise)
	n.Groups = groups
	return v.graph.record(n)
}

// Diagonal returns, as a column, each point's own element in the pair matrix of a set with itself.
func (v Value) Diagonal(groups Groups) Value {
	mustFit(v.Cols == groups.Widest() && v.Rows == groups.Rows(), "diagonal", v, Value{Rows: groups.Rows()})
	n := v.graph.add(OpDiagonal, v.Rows, 1, v)
	n.Groups = groups
	return v.graph.record(n)
}
