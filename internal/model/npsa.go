package model

import (
	"github.com/heed-np/heed/internal/nn"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/task"
)

// npsa is the neural process with stochastic attention of Kim, Go and Yun (ICLR 2022).
type npsa struct {
	features
	Values  pointEncoder // [x, y] → d → d → d, each with ReLU,
	Value   nn.Linear    // then linear to v_j
	Embed   nn.MLP       // x → d → d, for queries and keys alike
	Heads   wideHeads    // three maps d → H·d
	Prior   nn.MLP       // k_hj → 10 → 1; α_hj is its softmax over j. Without it, α is constant.
	Global  latent       // q(z | points)
	Decoder decoder      // [z, r_i, x_i] → μ_i, σ_i

	settings Settings
}

func newNPSA(s Settings, shape *task.Shape) (Model, error) { return buildNPSA(s, shape), nil }

func buildNPSA(s Settings, shape *task.Shape) *npsa {
	f, d := newFeatures(shape), s.Width
	m := &npsa{
		features: f, settings: s,
		Values: newPointEncoder(s, &f), Value: nn.NewLinear(d, d),
		Embed: nn.NewHeMLP(f.xWidth(), d, d), Heads: newWideHeads(s),
		Global: newLatent(s, &f), Decoder: newDecoder(s, &f, d, d),
	}
	if s.KeyPrior {
		m.Prior = nn.NewMLP(d, 10, 1)
	}
	return m
}

func (m *npsa) Encode(g *ops.Graph, e *Encoding) {
	context := m.observe(g, e.Context)
	embedded, values, q := m.Embed.Apply(context.x), m.values(context), m.Global.given(context)
	if m.Heads.long(context.groups) {
		e.Values = append(e.Values, q.mean, q.sd, embedded, values)
		return
	}
	keys := m.keys(embedded, values, true)
	e.Values = append(e.Values, q.mean, q.sd, keys.key, keys.bias, keys.value, keys.prior)
}

func (m *npsa) Answer(g *ops.Graph, e *Encoding, targets *task.Set) Prediction {
	at := m.locate(g, targets)
	z, r, attended := m.codes(e, at)
	return m.Decoder.apply(z, r, at).mixture(attended)
}

// codes returns the global code z and the local codes r_i, and the latter again as the output of an Attend.
func (m *npsa) codes(e *Encoding, at points) (z, r, attended ops.Value) {
	kept, context, queries := e.Values[2:], e.Context.Groups, m.Embed.Apply(at.x)
	z = m.Global.predictive(diagonal{e.Values[0], e.Values[1]}, e.Random)
	attend := func(keys headKeys) ops.Value {
		return m.attend(m.Heads.attention(queries, at.groups, keys, context), e.Random)
	}
	if !m.Heads.long(context) {
		r = attend(headKeys{kept[0], kept[1], kept[2], kept[3]})
		return z, r, r
	}
	// The heads' keys are then formed only for noise, or to show where the targets look.
	if attended = attend(m.keys(kept[0], kept[1], true)); e.Random.On() {
		return z, attended, attended
	}
	return z, m.Heads.readLong(queries, at.groups, kept[0], kept[1], context), attended
}

// values returns v_j.
func (m *npsa) values(context points) ops.Value { return m.Value.Apply(m.Values.apply(context)) }

// keys returns each head's keys, values and prior, from the context's embedded x and its values.
func (m *npsa) keys(embedded, values ops.Value, trained bool) headKeys {
	keys := m.Heads.project(embedded, values, m.Prior, trained)
	if m.Prior == nil && m.settings.Weibull > 0 {
		keys.prior = embedded.Graph().Full(0, embedded.Rows, m.settings.Heads)
	}
	return keys
}

// attend returns r_i = 1 + mean_h Σ_j w_hij v_hj, where w is Weibull draws of mean p, normalised.
func (m *npsa) attend(a ops.Attention, r ops.Random) ops.Value {
	a.SoftmaxOverHeads, a.Weibull = m.settings.SoftmaxOverHeads, float32(m.settings.Weibull)
	if m.settings.AttentionNoise {
		a.Random = r.Fork(forkWeibull)
	}
	return a.Attend()
}

func (m *npsa) Loss(g *ops.Graph, e *Encoding, batch *task.Batch) ops.Value {
	return m.Terms(g, e, batch).Total.Sum()
}

// Terms gives -Σ_i ln N(y_i; μ_i, σ_i) + KL(q(z | all) ‖ q(z | context)) + KL(Weibull ‖ Gamma).
func (m *npsa) Terms(g *ops.Graph, e *Encoding, batch *task.Batch) Terms {
	ep := m.newEpisode(g, e, batch, m.settings.ScoreContext)
	r := m.localCodes(&ep)
	terms := m.Global.bound(&m.Decoder, r, &ep)
	if m.settings.Weibull > 0 {
		terms.AttentionKL = r.AttentionKL()
		terms.Total = terms.Total.Add(terms.AttentionKL.Mul(m.klWeights(g, &ep)))
	}
	return terms
}

// localCodes returns r_i for the scored points. A context point is embedded once, as key and query.
func (m *npsa) localCodes(ep *episode) ops.Value {
	embedded := m.Embed.Apply(ep.context.x)
	queries := ep.atScored(embedded, m.Embed.Apply(ep.target.x))
	attention := m.Heads.attention(queries, ep.scored.groups, m.keys(embedded, m.values(ep.context), false), ep.context.groups)
	return m.attend(attention, ep.random)
}

// klWeights returns what each task's mean attention KL is multiplied by.
func (m *npsa) klWeights(g *ops.Graph, ep *episode) ops.Value {
	weights := g.Floats(ep.all.Tasks())
	for t := range weights {
		weights[t] = float32(m.settings.AttentionKL)
		if m.settings.SumAttentionKL {
			_, queries := ep.scored.groups.Span(t)
			_, keys := ep.context.groups.Span(t)
			weights[t] *= float32(m.settings.Heads * queries * keys)
		}
	}
	return g.Input(weights, len(weights), 1)
}
