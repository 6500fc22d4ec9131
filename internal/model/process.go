package model

import (
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/task"
)

// Regressor is a model that ends in kernel regression. It knows how its predictions vary together, and
// tells the level from reading noise. Its encoding ends with the regression's columns.
type Regressor interface {
	Process(g *ops.Graph, e *Encoding, targets *task.Set) Process
}

// Places returns where, in a Regressor's encoding of so many values and columns, one column has the
// inverse W of its Cholesky factor, the whitened residuals, and its log evidence.
func Places(values, columns, column int) (whitener, whitened, evidence int) {
	first := values - (columns-column)*keptPerColumn
	return first + keptWhitener, first + keptWhitened, first + keptEvidence
}

// Process is a regression's posterior at some targets.
type Process struct {
	*regression
	targets sites
	kept    []ops.Value
	context ops.Groups
	// rough is the short-range kernel of the targets and the context.
	rough ops.Value
}

func (r *regression) at(kept []ops.Value, context ops.Groups, p described) Process {
	s := r.locate(p, kept[keptHyperparameters])
	return Process{regression: r, targets: s, kept: kept, context: context, rough: s.rough.Kernel(ops.Exponential, p.groups, kept[keptRough], context)}
}

// Marginal is one column's posterior at each target.
type Marginal struct {
	// Basis is the pair matrix of the targets' whitened covariance with the context.
	Basis, Mean ops.Value
	// Level and Noise are variances. Both are yet to be multiplied by Stretch, which has a row for each task.
	Level, Noise, Stretch ops.Value

	terms terms
}

// Marginal returns one column's posterior.
func (p *Process) Marginal(column int) Marginal {
	k, s := p.kept[keptColumns+column*keptPerColumn:], &p.targets
	t, seen := p.terms(s, column), terms{groups: p.context, place: k[keptPlace], amplitude: k[keptAmplitude], features: k[keptFeatures]}
	basis := p.covariance(column, &t, &seen, p.rough).Pairs(s.groups, k[keptWhitener], p.context)
	mean := basis.Apply(s.groups, k[keptWhitened], p.context)
	if s.mean.Present() {
		mean = mean.Add(s.mean.Columns(column/len(p.kernels), 1))
	}
	prior := t.prior()
	// The share of the prior stands for the jitter, and keeps rounding from leaving nothing.
	level := prior.Sub(basis.Square().RowSum()).Map(ops.ReLU).Add(prior.Scale(ops.WhitenJitter(0)))
	return Marginal{Basis: basis, Mean: mean, Level: level, Noise: t.noise, Stretch: k[keptStretch], terms: t}
}

// predict returns each column's mean and deviation, and its log evidence for each target.
func (p Process) predict() (mean, sd, evidence ops.Value) {
	var variance, stretch ops.Value
	for column := range p.columns() {
		m := p.Marginal(column)
		mean, variance, stretch = ops.Concat(mean, m.Mean), ops.Concat(variance, m.Level.Add(m.Noise)), ops.Concat(stretch, m.Stretch)
		evidence = ops.Concat(evidence, p.kept[keptColumns+column*keptPerColumn+keptEvidence])
	}
	groups := p.targets.groups
	return mean, variance.Mul(stretch.Spread(groups)).Map(ops.Sqrt), p.normalise(evidence).Spread(groups)
}

// Covariance returns one column's pair matrix of the covariance of the targets' level, and the variance
// of each one's reading noise. Only their proportions have meaning: the margins are the Prediction's.
func (p *Process) Covariance(column int) (level, noise ops.Value) {
	m, s := p.Marginal(column), &p.targets
	prior := p.covariance(column, &m.terms, &m.terms, s.rough.Kernel(ops.Exponential, s.groups, s.rough, s.groups))
	return prior.Sub(m.Basis.Pairs(s.groups, m.Basis, s.groups)), m.Noise
}
