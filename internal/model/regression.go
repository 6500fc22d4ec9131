package model

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/heed-np/heed/internal/nn"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/task"
)

// regression is exact kernel regression of each output by several components. A component's
// covariance of points i and j is
//
//	a_i a_j (k(|ℓ·place_i - ℓ·place_j|) + ρ exp(-|rough·(x_i - x_j)|)) + w² f_i·f_j + level²
//
// with a the amplitude and f the population's features. A column is one output and component.
type regression struct {
	// Hyperparameters holds, in logs, each column's numbers in the order of the constants below.
	Hyperparameters nn.Param `stored:"dials"`
	// Rough holds the logs of the inverse lengths of the short-range term, which all columns share.
	Rough nn.Param
	// Freedom is the logit of the Student process's degrees of freedom, as a share of the most: how firmly a
	// task's variance is known before its context is seen.
	Freedom nn.Param

	kernels []ops.Kernel
	places  int
	outputs int
	floor   float32
}

// The hyperparameters of a column. Its inverse lengths ℓ come last.
const (
	hyperAmplitude = iota
	hyperNoise
	hyperRough
	hyperFeatures
	hyperLevel
	hyperLengths
)

// component is where one component starts.
type component struct {
	kernel               ops.Kernel
	inverseLength, noise float64
}

func newRegression(components []component, places int, s Settings, shape *task.Shape) regression {
	// A yes or no says too little to choose among kernels, and a class has several to regress.
	if !slices.ContainsFunc(shape.Outputs, func(o task.Output) bool { return !o.Split }) {
		components = []component{{ops.Matern52, 1.5, 0.3}}
	}
	r := regression{places: places, outputs: len(shape.Outputs), floor: float32(s.SigmaFloor)}
	for _, c := range components {
		r.kernels = append(r.kernels, c.kernel)
	}
	perColumn, crowding := hyperLengths+places, math.Sqrt(shape.Varying())
	r.Hyperparameters = nn.NewParam(1, r.columns()*perColumn, nn.Direct, func(_ *rand.Rand, _, i int) float64 {
		c := components[i/perColumn%len(components)]
		start := [...]float64{hyperAmplitude: 0.5, hyperNoise: c.noise, hyperRough: 0.2, hyperFeatures: 0.5, hyperLevel: 0.5, hyperLengths: c.inverseLength / crowding}
		return math.Log(start[min(i%perColumn, hyperLengths)] * nearness(shape, i%perColumn-hyperLengths))
	})
	r.Rough = nn.NewParam(1, len(shape.Inputs), nn.Direct, func(_ *rand.Rand, _, input int) float64 {
		const gapsPerLength = 4
		if gap := float64(shape.Inputs[input].Gap); gap > 0 && !shape.Inputs[input].Derived {
			return -math.Log(gapsPerLength * gap * crowding)
		}
		return math.Log(nearness(shape, input))
	})
	r.Freedom = nn.NewParam(1, 1, nn.Direct, nn.Constant(0))
	return r
}

// nearness is the factor on an input's first say in which points are near.
func nearness(shape *task.Shape, input int) float64 {
	if 0 <= input && input < len(shape.Inputs) && shape.Inputs[input].Derived {
		return 0.05
	}
	return 1
}

func (r *regression) columns() int { return r.outputs * len(r.kernels) }

// hyperparameters returns a row of hyperparameters per task, given a row of changes to their logs or none.
func (r *regression) hyperparameters(g *ops.Graph, tasks int, change ops.Value) ops.Value {
	if !change.Present() {
		change = g.Full(0, tasks, r.Hyperparameters.Cols)
	}
	return bounded(change, 4).Add(r.Hyperparameters.On(g)).Map(ops.Exp)
}

// bounded squeezes v into ±bound and leaves small values as they are.
func bounded(v ops.Value, bound float32) ops.Value {
	return v.Scale(1 / bound).Map(ops.Tanh).Scale(bound)
}

// sites is points with all that the columns need of them.
type sites struct {
	described
	hyperparameters, rough ops.Value
}

func (r *regression) locate(p described, hyperparameters ops.Value) sites {
	if p.mean.Present() {
		p.amplitude, p.noise = bounded(p.amplitude, 5).Map(ops.Exp), bounded(p.noise, 7).Map(ops.Exp)
	}
	return sites{p, hyperparameters.Spread(p.groups), p.x.Mul(r.Rough.On(hyperparameters.Graph()).Map(ops.Exp))}
}

// terms is points under one column's covariance. noise is a variance.
type terms struct {
	groups                                   ops.Groups
	place, amplitude, features, rough, noise ops.Value
}

func (r *regression) terms(s *sites, column int) terms {
	first, output := column*(hyperLengths+r.places), column/len(r.kernels)
	hyper := func(d int) ops.Value { return s.hyperparameters.Columns(first+d, 1) }
	t := terms{s.groups, s.place.Mul(s.hyperparameters.Columns(first+hyperLengths, r.places)), hyper(hyperAmplitude), hyper(hyperLevel), hyper(hyperRough), hyper(hyperNoise)}
	if s.mean.Present() {
		t.amplitude, t.noise = t.amplitude.Mul(s.amplitude.Columns(output, 1)), t.noise.Mul(s.noise.Columns(output, 1))
		width := s.features.Cols / r.outputs
		t.features = ops.Concat(t.features, s.features.Columns(output*width, width).Mul(hyper(hyperFeatures)))
	}
	t.noise = t.noise.Square().Affine(1, r.floor*r.floor)
	return t
}

// covariance returns the pair matrix of a and b, given that of their short-range kernel.
func (r *regression) covariance(column int, a, b *terms, rough ops.Value) ops.Value {
	return ops.Covariance{
		Smooth: a.place.Kernel(r.kernels[column%len(r.kernels)], a.groups, b.place, b.groups), Rough: rough, Share: a.rough,
		Amplitude: a.amplitude, KeyAmplitude: b.amplitude, Features: a.features, KeyFeatures: b.features, Groups: a.groups, Keys: b.groups,
	}.Pairs()
}

// What an encoding holds: the first two once, then the rest for each column.
const (
	keptHyperparameters = iota
	keptRough
	keptColumns
)

const (
	keptPlace = iota
	keptAmplitude
	keptFeatures
	keptWhitener
	keptWhitened
	keptStretch
	keptEvidence
	keptPerColumn
)

// mostFreedom keeps a context that does not fit able to widen the intervals, however alike past tasks were.
const mostFreedom = 16

// prior returns the variance of each point's level.
func (t *terms) prior() ops.Value {
	return t.amplitude.Square().Mul(t.rough.Affine(1, 1)).Add(t.features.Square().RowSum())
}

// read returns one output's residuals, and the variance to add to each. An interval is set against what
// the components expect of the point before any is seen.
func (r *regression) read(context *task.Set, s *sites, output int, components []terms) (residuals, seen, further ops.Value) {
	const unseenNoise = 1e10
	g, rows := s.x.Graph(), context.Rows()
	residuals, seen = g.Input(context.Y, rows, r.outputs).Columns(output, 1), g.Input(context.Seen, rows, r.outputs).Columns(output, 1)
	further = seen.Affine(-unseenNoise, unseenNoise)
	var mean ops.Value
	if s.mean.Present() {
		mean = s.mean.Columns(output, 1)
	}
	if len(context.Slack) > 0 {
		zeros := g.Full(0, rows, 1)
		variance := zeros
		for i := range components {
			variance = variance.Add(components[i].prior()).Add(components[i].noise)
		}
		y, noise := Site(context, output, cmp.Or(mean, zeros), variance.Scale(1/float32(len(components))))
		residuals, further = y, further.Add(noise)
	}
	if mean.Present() {
		residuals = residuals.Sub(mean).Mul(seen)
	}
	return residuals, seen, further
}

// condition appends to kept the regression of the context's y.
func (r *regression) condition(kept []ops.Value, p described, hyperparameters ops.Value, context *task.Set) []ops.Value {
	const mostComponents = 8
	s, groups := r.locate(p, hyperparameters), p.groups
	rough := s.rough.Kernel(ops.Exponential, groups, s.rough, groups)
	kept = append(kept, hyperparameters, s.rough)
	freedom := r.Freedom.On(rough.Graph()).Map(ops.Sigmoid).Scale(mostFreedom)

	for output := range r.outputs {
		components, first := make([]terms, 0, mostComponents), output*len(r.kernels)
		for k := range r.kernels {
			components = append(components, r.terms(&s, first+k))
		}
		residuals, seen, further := r.read(context, &s, output, components)
		for k, t := range components {
			whitener := r.covariance(first+k, &t, &t, rough).Whiten(t.noise.Add(further), groups)
			whitened := whitener.Apply(groups, residuals, groups)

			// A context that does not fit, with a large Mahalanobis distance, stretches the variance.
			misfit, count := whitened.Square().Pool(groups).Add(freedom), seen.Pool(groups).Add(freedom)
			evidence := whitener.Diagonal(groups).Map(ops.Log).Mul(seen).Pool(groups).Sub(misfit.Div(freedom).Map(ops.Log).Mul(count.Scale(0.5)))
			kept = append(kept, t.place, t.amplitude, t.features, whitener, whitened, misfit.Div(count), evidence)
		}
	}
	return kept
}

// misses returns, for each point of the context and column, by how many deviations the other points
// miss its reading. It also returns each task's stretch of the variance.
func (r *regression) misses(kept []ops.Value, groups ops.Groups) (misses, stretch ops.Value) {
	columnSums := func(pairs ops.Value) ops.Value { return pairs.Pool(groups).Spread(groups).Diagonal(groups) }
	for column := range r.columns() {
		k := kept[keptColumns+column*keptPerColumn:]
		weights, precision := columnSums(k[keptWhitener].Mul(k[keptWhitened])), columnSums(k[keptWhitener].Square())
		misses, stretch = ops.Concat(misses, weights.Div(precision.Map(ops.Sqrt))), ops.Concat(stretch, k[keptStretch])
	}
	return misses.Div(stretch.Map(ops.Sqrt).Spread(groups)), stretch
}

// normalise turns logits into each output's log weights.
func (r *regression) normalise(logits ops.Value) ops.Value {
	byOutput := logits.Reshape(logits.Rows*r.outputs, len(r.kernels))
	return byOutput.Sub(byOutput.LogSumExp()).Reshape(logits.Rows, logits.Cols)
}
