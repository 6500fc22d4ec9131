package model

import (
	"github.com/heed-np/heed/internal/nn"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/simd"
	"github.com/heed-np/heed/internal/task"
)

// Terms is a loss and its parts, each with a row per task. A part that a model lacks is absent.
type Terms struct {
	// NLL is minus the log likelihood, or minus the whole importance-weighted bound.
	NLL ops.Value
	// LatentKL is KL(q(z | all points) ‖ q(z | context)).
	LatentKL ops.Value
	// AttentionKL is the mean KL from the attention weights to their prior, before any weighing.
	AttentionKL ops.Value
	// Total is what Loss sums.
	Total ops.Value
}

// Variational is a model whose loss is a variational bound.
type Variational interface {
	// Terms is Loss, taken apart.
	Terms(g *ops.Graph, e *Encoding, batch *task.Batch) Terms
}

// The forks of an encoding's randomness.
const (
	forkLatent = iota
	forkWeibull
	forkDropout
	forkBootstrap
)

// latent is the global code z.
type latent struct {
	Points    pointEncoder
	Aggregate aggregator

	// fixed holds the standard normal draws that stand in when randomness is off, a row each.
	fixed             []float32
	draws, importance int
	fromContext       bool
}

// aggregator makes each task's q(z) from its encoded points.
type aggregator interface {
	aggregate(encoded ops.Value, groups ops.Groups) diagonal
}

func newLatent(s Settings, f *features) latent {
	// The draws come in opposite pairs; an odd one out is the mean.
	fixed := make([]float32, max(s.Draws, s.ImportanceDraws)*s.Width)
	for pair := range s.Draws / 2 {
		both := fixed[2*pair*s.Width:]
		simd.Normal(both[:s.Width], uint64(pair))
		for i, draw := range both[:s.Width] {
			both[s.Width+i] = -draw
		}
	}
	return latent{
		Points:    newPointEncoder(s, f),
		Aggregate: &meanAggregator{nn.NewHeMLP(s.Width, s.Width)[0], nn.NewLinear(s.Width, s.Width)},
		fixed:     fixed, draws: s.Draws, importance: s.ImportanceDraws, fromContext: s.LatentFromContext,
	}
}

// meanAggregator is the mean over points, then linear heads for μ and σ = 0.1 + 0.9 sigmoid.
type meanAggregator struct{ Mean, SD nn.Linear }

func (a *meanAggregator) aggregate(encoded ops.Value, groups ops.Groups) diagonal {
	pooled := encoded.Mean(groups)
	return diagonal{a.Mean.Apply(pooled), a.SD.Apply(pooled).Map(ops.Sigmoid).Affine(0.9, 0.1)}
}

// given returns q(z | set).
func (l *latent) given(set points) diagonal { return l.infer(l.Points.embed(set), set.groups) }

func (l *latent) infer(embedded ops.Value, groups ops.Groups) diagonal {
	return l.Aggregate.aggregate(l.Points.relate(embedded, groups), groups)
}

// predictive returns the z to predict with: one random draw per task, or else the fixed ones.
func (l *latent) predictive(q diagonal, r ops.Random) ops.Value {
	if r.On() {
		return l.draw(q, 1, r)
	}
	return l.draw(q, l.draws, r)
}

// draw returns z = μ + σε, a row per task and draw.
func (l *latent) draw(q diagonal, draws int, r ops.Random) ops.Value {
	g, tasks, width := q.mean.Graph(), q.mean.Rows, q.mean.Cols
	var noise ops.Value
	if r.On() {
		noise = g.Normal(g.Even(tasks, draws), width, r.Fork(forkLatent))
	} else {
		noise = repeatRows(g.Input(l.fixed, 1, draws*width), tasks).Reshape(tasks*draws, width)
	}
	q = q.repeat(draws)
	return noise.Mul(q.sd).Add(q.mean)
}

// bound returns minus the variational bound on the scored points, whose local code r may be absent:
//
//	-Σ_i ln N(y_i; μ_i, σ_i) + KL(q(z | all) ‖ q(z | context))
//
// or, over several draws z_s from q, -ln mean_s p(y | z_s) q(z_s | context) / q(z_s).
func (l *latent) bound(d *decoder, r ops.Value, ep *episode) Terms {
	embedded := l.Points.embed(ep.context)
	prior := l.infer(embedded, ep.context.groups)
	posterior := l.infer(ep.join(embedded, l.Points.embed(ep.target)), ep.all)
	q := posterior
	if l.fromContext {
		q = prior
	}
	draws := l.importance
	z := l.draw(q, draws, ep.random)
	likelihood := d.apply(z, r, ep.scored).logLikelihood(ep.scored).Pool(ep.scored.groups)
	if draws == 1 {
		surprise, kl := likelihood.Scale(-1), posterior.divergence(prior)
		return Terms{NLL: surprise, LatentKL: kl, Total: surprise.Add(kl)}
	}
	ratio := prior.repeat(draws).logDensity(z).Sub(q.repeat(draws).logDensity(z))
	surprise := logMeanExp(likelihood.Add(ratio.Reshape(likelihood.Rows, draws))).Scale(-1)
	return Terms{NLL: surprise, Total: surprise}
}

// diagonal is a Gaussian over each row, with independent columns.
type diagonal struct{ mean, sd ops.Value }

func (q diagonal) repeat(times int) diagonal {
	return diagonal{repeatRows(q.mean, times), repeatRows(q.sd, times)}
}

func (q diagonal) logDensity(z ops.Value) ops.Value {
	return Prediction{Components: 1, Mean: q.mean, SD: q.sd}.LogProb(z, ops.Value{}).RowSum()
}

// divergence returns KL(q ‖ p) of each row.
func (q diagonal) divergence(p diagonal) ops.Value {
	ratio, shift := q.sd.Div(p.sd), q.mean.Sub(p.mean).Div(p.sd)
	return ratio.Square().Add(shift.Square()).Affine(0.5, -0.5).Sub(ratio.Map(ops.Log)).RowSum()
}
