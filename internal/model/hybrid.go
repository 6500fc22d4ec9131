package model

import (
	"math"

	"github.com/heed-np/heed/internal/nn"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/task"
)

// hybrid is the default model. Attention reads the context and sets the hyperparameters of a kernel
// regression, the regression interpolates, and a head makes a bounded correction.
type hybrid struct {
	Population population
	// Pilot is a first, plain regression that tells each token how well the others predict it.
	Pilot  regression
	Embed  nn.MLP
	Blocks []readerBlock
	// Summary and Hyperparameters turn the mean of the context's tokens into changes of the hyperparameters.
	Summary         nn.Linear
	Hyperparameters nn.Linear `stored:"dials"`
	// Amplitude and Noise let each token change its own; that is how an outlier is discounted.
	Amplitude, Noise nn.Linear
	Regression       regression
	Head             nn.Linear
	Shift, Stretch   nn.Linear
	Choose           nn.Linear
	Objective        objective

	settings Settings
}

// readingTraits is how many numbers a token is told of each reading.
const readingTraits = 6

func newHybrid(s Settings, shape *task.Shape) (Model, error) {
	const waves = 32
	components := []component{{ops.RBF, 1, 0.15}, {ops.RBF, 2, 0.1}, {ops.Matern52, 1.5, 0.3}, {ops.Exponential, 0.5, 0.2}}
	d, outputs := s.Width, len(shape.Outputs)
	h := &hybrid{Population: newPopulation(d, waves, shape), Objective: newObjective(shape), settings: s}
	h.Regression = newRegression(components, len(shape.Inputs)+learntPlaces, s, shape)
	h.Pilot = newRegression([]component{{ops.Matern52, 1.5, 0.2}}, len(shape.Inputs)+learntPlaces, s, shape)
	h.Embed = nn.NewMLP(h.Population.Mean.Weight.Rows+readingTraits*outputs, d, d)
	for range s.Layers {
		h.Blocks = append(h.Blocks, newReaderBlock(s, shape))
	}
	columns := h.Regression.columns()
	h.Summary, h.Hyperparameters = nn.NewLinear(d+1, d), nn.NewQuietLinear(d, h.Regression.Hyperparameters.Cols)
	h.Amplitude, h.Noise = nn.NewQuietLinear(d, outputs), nn.NewQuietLinear(d, outputs)
	h.Head = nn.NewLinear(d+3*columns, d)
	h.Shift, h.Stretch, h.Choose = nn.NewQuietLinear(d, columns), nn.NewQuietLinear(d, columns), nn.NewQuietLinear(d, columns)
	return h, nil
}

// noise returns the randomness of the n-th attention.
func (h *hybrid) noise(e *Encoding, n int) ops.Random {
	if !h.settings.AttentionNoise {
		return ops.Random{}
	}
	return e.Random.Fork(n)
}

// adjust lets the points' final tokens change their amplitude and noise.
func (h *hybrid) adjust(p *described, tokens ops.Value) {
	p.amplitude, p.noise = p.amplitude.Add(h.Amplitude.Apply(tokens)), p.noise.Add(h.Noise.Apply(tokens))
}

func (h *hybrid) Encode(g *ops.Graph, e *Encoding) {
	p, groups := h.Population.describe(g, e.Context, e.Random), e.Context.Groups
	y, seen := g.Input(e.Context.Y, p.mean.Rows, p.mean.Cols), g.Input(e.Context.Seen, p.mean.Rows, p.mean.Cols)
	// The pilot borrows the encoding's memory, and keeps nothing in it.
	e.Values = h.Pilot.condition(e.Values, p, h.Pilot.hyperparameters(g, groups.Tasks(), ops.Value{}), e.Context)
	misses, stretch := h.Pilot.misses(e.Values, groups)
	e.Values = e.Values[:0]
	tokens := h.Embed.Apply(ops.Concat(p.traits, y, y.Sub(p.mean).Mul(seen), seen,
		misses, misses.Square().Affine(1, 1).Map(ops.Log).Scale(2), stretch.Map(ops.Log).Spread(groups)))
	for i := range h.Blocks {
		normed := tokens.Norm(false)
		e.Values = h.Blocks[i].remember(e.Values, normed)
		tokens, _ = h.Blocks[i].read(tokens, normed, &p, e.Values[i*keptPerBlock:], e.Context, h.noise(e, 2*i))
	}
	tokens = tokens.Norm(false)
	h.adjust(&p, tokens)

	change := h.Hyperparameters.Apply(h.Summary.ReLU(ops.Concat(tokens.Mean(groups), contextSize(g, groups))))
	e.Values = h.Regression.condition(e.Values, p, h.Regression.hyperparameters(g, groups.Tasks(), change), e.Context)
}

// contextSize returns a column that rises from -1 toward 1 with each task's number of points, and
// levels off so that contexts larger than any in training look familiar.
func contextSize(g *ops.Graph, groups ops.Groups) ops.Value {
	sizes := g.Floats(groups.Tasks())
	for t := range sizes {
		_, count := groups.Span(t)
		sizes[t] = float32(1 - 2/math.Sqrt(1+float64(count)/2))
	}
	return g.Input(sizes, len(sizes), 1)
}

// read returns the targets as the regression sees them, their final tokens, their last attention, and
// the sum over the blocks of its KL.
func (h *hybrid) read(g *ops.Graph, e *Encoding, targets *task.Set) (p described, tokens, attended, kl ops.Value) {
	p = h.Population.describe(g, targets, e.Random)
	tokens, kl = h.Embed.Apply(ops.Concat(p.traits, g.Full(0, p.mean.Rows, readingTraits*p.mean.Cols))), g.Full(0, 1, 1)
	for i := range h.Blocks {
		tokens, attended = h.Blocks[i].read(tokens, tokens.Norm(false), &p, e.Values[i*keptPerBlock:], e.Context, h.noise(e, 2*i+1))
		if h.settings.Weibull > 0 {
			kl = kl.Add(attended.AttentionKL().Sum())
		}
	}
	tokens = tokens.Norm(false)
	h.adjust(&p, tokens)
	return p, tokens, attended, kl
}

func (h *hybrid) regress(e *Encoding, targets described) Process {
	return h.Regression.at(e.Values[len(h.Blocks)*keptPerBlock:], e.Context.Groups, targets)
}

func (h *hybrid) answer(g *ops.Graph, e *Encoding, targets *task.Set) (Prediction, ops.Value) {
	p, tokens, attended, kl := h.read(g, e, targets)
	mean, sd, evidence := h.regress(e, p).predict()
	hidden := h.Head.ReLU(ops.Concat(tokens, mean, sd.Map(ops.Log).Scale(0.5), evidence.Map(ops.Exp)))
	return Prediction{
		Components: len(h.Regression.kernels),
		Mean:       mean.Add(sd.Mul(bounded(h.Shift.Apply(hidden), 3))),
		SD:         sd.Mul(bounded(h.Stretch.Apply(hidden), 1.2).Map(ops.Exp)),
		LogWeight:  h.Regression.normalise(bounded(h.Choose.Apply(hidden), 2).Add(evidence.Scale(0.5))),
		Population: p.mean,
		Attention:  attended,
	}, kl
}

func (h *hybrid) Answer(g *ops.Graph, e *Encoding, targets *task.Set) Prediction {
	prediction, _ := h.answer(g, e, targets)
	return prediction
}

func (h *hybrid) Process(g *ops.Graph, e *Encoding, targets *task.Set) Process {
	p, _, _, _ := h.read(g, e, targets)
	return h.regress(e, p)
}

func (h *hybrid) Loss(g *ops.Graph, e *Encoding, batch *task.Batch) ops.Value {
	h.Encode(g, e)
	prediction, kl := h.answer(g, e, &batch.Target)
	loss := h.Population.addKL(h.Objective.loss(prediction, &batch.Target), &batch.Target)
	if weight := float32(h.settings.AttentionKL); weight > 0 {
		loss = loss.Add(kl.Scale(weight / float32(len(h.Blocks))))
	}
	return loss
}
