package model

import (
	"github.com/heed-np/heed/internal/nn"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/task"
)

// anpDropout is anp with the information dropout of Achille and Soatto (2018) on its local codes.
type anpDropout struct {
	*npsa
	NoiseScale nn.Linear
}

func newANPDropout(s Settings, shape *task.Shape) (Model, error) {
	return &anpDropout{buildANP(s, shape), nn.NewLinear(s.Width, s.Width)}, nil
}

// drop multiplies r by log-normal noise of mean 1, whose log has the deviation α = 0.7 sigmoid(W r + b).
// It also returns each point's KL to a log-uniform prior, -ln(α / 0.7), as a mean over the units.
func (m *anpDropout) drop(r ops.Value, groups ops.Groups, random ops.Random) (dropped, kl ops.Value) {
	const widest = 0.7
	logit := m.NoiseScale.Apply(r)
	kl = logit.Scale(-1).Map(ops.Softplus).RowSum().Scale(1 / float32(r.Cols))
	if !random.On() {
		return r, kl
	}
	alpha := logit.Map(ops.Sigmoid).Scale(widest)
	noise := r.Graph().Normal(groups, r.Cols, random.Fork(forkDropout))
	return r.Mul(noise.Sub(alpha.Scale(0.5)).Mul(alpha).Map(ops.Exp)), kl
}

func (m *anpDropout) Answer(g *ops.Graph, e *Encoding, targets *task.Set) Prediction {
	at := m.locate(g, targets)
	z, r, attended := m.codes(e, at)
	if e.Random.On() {
		r, _ = m.drop(r, at.groups, e.Random)
	}
	return m.Decoder.apply(z, r, at).mixture(attended)
}

func (m *anpDropout) Loss(g *ops.Graph, e *Encoding, batch *task.Batch) ops.Value {
	return m.Terms(g, e, batch).Total.Sum()
}

func (m *anpDropout) Terms(g *ops.Graph, e *Encoding, batch *task.Batch) Terms {
	ep := m.newEpisode(g, e, batch, m.settings.ScoreContext)
	r, kl := m.drop(m.localCodes(&ep), ep.scored.groups, ep.random)
	terms := m.Global.bound(&m.Decoder, r, &ep)
	terms.Total = terms.Total.Add(kl.Pool(ep.scored.groups).Scale(float32(m.settings.DropoutKL)))
	return terms
}
