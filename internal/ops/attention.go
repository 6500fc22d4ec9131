package ops

// Attention is multi-head attention from queries to the keys of the same task. For head h:
//
//	s_hij = Scale q_hi·k_hj + KeyBias_jh - Σ_d Decay_hd |QueryAt_id - KeyAt_jd|
//	p_hij = softmax of s over j (over h, if SoftmaxOverHeads)
//	u_hij = (p_hij + 1e-20) E^(1/Weibull), E exponential; without randomness, E = 1
//	out_hi = Σ_j u_hij v_hj / Σ_j u_hij
//
// A task with no keys gives zeros.
type Attention struct {
	// Key and Value have a block of columns per head. Query has too, or one block that all heads share.
	Query, Key, Value Value
	Queries, Keys     Groups
	Heads             int
	Scale             float32

	// KeyBias is absent or keys × heads.
	KeyBias Value
	// Decay is absent or heads × dimensions. The positions get no gradient.
	QueryAt, KeyAt, Decay Value

	// AverageHeads gives the mean of the heads' outputs instead of setting them side by side.
	AverageHeads     bool
	SoftmaxOverHeads bool

	// Weibull is the shape k of the noise and of the KL. Zero means neither.
	Weibull float32
	Random  Random
	// Prior, keys × heads, is needed for KL: α_hj is its softmax over j.
	Prior Value
}

// Attention's noise is drawn for a tile of up to TileQueries queries at a time, key by key, with each
// key's queries padded to an Aligned count. Back ends that keep to this draw the same noise.
const TileQueries = 64

// EulerGamma is the Euler-Mascheroni constant γ.
const EulerGamma = 0.5772156649015329

// The places of an OpAttend node's inputs.
const (
	AttendQuery = iota
	AttendKey
	AttendValue
	AttendKeyBias
	AttendQueryAt
	AttendKeyAt
	AttendDecay
	AttendPrior
)

// Attend records the attention and returns its output, a row per query.
func (a Attention) Attend() Value {
	q, k, v := a.Query, a.Key, a.Value
	mustFit(q.Rows == a.Queries.Rows() && (q.Cols == k.Cols || q.Cols*a.Heads == k.Cols), "attention queries", q, k)
	mustFit(k.Rows == a.Keys.Rows() && v.Rows == k.Rows && k.Cols%a.Heads == 0 && v.Cols%a.Heads == 0, "attention values", k, v)
	for _, perKey := range [...]Value{a.KeyBias, a.Prior} {
		mustFit(!perKey.Present() || perKey.Rows == k.Rows && perKey.Cols == a.Heads, "attention bias or prior", k, perKey)
	}
	mustFit(!a.Decay.Present() || a.Decay.Rows == a.Heads && a.QueryAt.Cols == a.Decay.Cols && a.KeyAt.Cols == a.Decay.Cols &&
		a.QueryAt.Rows == q.Rows && a.KeyAt.Rows == k.Rows, "attention decay", a.Decay, a.KeyAt)

	cols := v.Cols
	if a.AverageHeads {
		cols /= a.Heads
	}
	n := q.graph.add(OpAttend, q.Rows, cols, q, k, v, a.KeyBias, a.QueryAt, a.KeyAt, a.Decay, a.Prior)
	n.Int, n.Scale, n.Shift = a.Heads, a.Scale, a.Weibull
	n.Flags = flagIf(a.AverageHeads, FlagAverageHeads) | flagIf(a.SoftmaxOverHeads, FlagSoftmaxOverHeads)
	n.Groups, n.Keys, n.Random = a.Queries, a.Keys, a.Random
	return q.graph.record(n)
}

// AttentionKL takes the output of an Attend with a Prior, and returns a row per task: the mean over
// heads, queries and keys (0 if there are none) of
//
//	KL(Weibull(k, λ) ‖ Gamma(α, 1)) = γα/k - α ln(λ + 1e-20) + ln k + λ Γ(1 + 1/k) - γ - 1 + ln Γ(α)
//
// with λ = (p + 1e-20) / Γ(1 + 1/k).
func (v Value) AttentionKL() Value {
	attend := v.graph.Node(v.Ref)
	mustFit(attend.Op == OpAttend && attend.In[AttendPrior] != 0 && attend.Shift > 0, "attention KL", v, v)
	return v.graph.apply(v.graph.add(OpAttentionKL, attend.Groups.Tasks(), 1, v))
}

// AttentionWeights takes the output of an Attend and returns the pair matrix of its normalised
// weights, averaged over the heads. It has no gradient.
func (v Value) AttentionWeights() Value {
	attend := v.graph.Node(v.Ref)
	mustFit(attend.Op == OpAttend, "attention weights", v, v)
	return v.graph.apply(v.graph.add(OpAttentionWeights, v.Rows, attend.Keys.Widest(), v))
}
