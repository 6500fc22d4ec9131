package model

import (
	"math"
	"math/rand/v2"

	"github.com/heed-np/heed/internal/nn"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/task"
)

// population is what past tasks say about a point before anything is known of the new task.
type population struct {
	Codes []code
	Waves nn.Linear
	Net   nn.MLP
	// Mean, Amplitude and Noise have a column per output; Features has a layer per output.
	Mean, Amplitude, Noise nn.Linear
	Features               []nn.Linear
	Place                  nn.Linear

	shape *task.Shape
}

const (
	// fastestWave is the greatest frequency that a wave starts with, in radians per deviation of x.
	fastestWave = 12
	// learntPlaces is how many coordinates the population adds to x for measuring likeness.
	learntPlaces  = 4
	leastFeatures = 8
)

// newPopulation builds a net that also reads so many waves: sines of x, by which it can tell close
// points apart.
func newPopulation(width, waves int, shape *task.Shape) population {
	p := population{shape: shape, Codes: newCodes(shape)}
	inputs, outputs, coded := len(shape.Inputs), len(shape.Outputs), codesWidth(p.Codes)
	p.Waves = nn.Linear{
		// Each wave runs over the inputs that vary within tasks, at its own scale.
		Weight: nn.NewParam(inputs, waves, nn.Plain, func(rng *rand.Rand, input, wave int) float64 {
			if shape.Inputs[input].Gap == 0 || shape.Inputs[input].Derived {
				return 0
			}
			return rng.NormFloat64() * math.Pow(fastestWave, float64(wave)/float64(waves)) / math.Sqrt(shape.Varying())
		}),
		Bias: nn.NewParam(1, waves, nn.Plain, nn.Uniform(math.Pi)),
	}
	p.Net = nn.NewMLP(inputs+coded+waves, width, width)
	traits := inputs + coded + width
	p.Mean, p.Amplitude, p.Noise = nn.NewQuietLinear(traits, outputs), nn.NewQuietLinear(traits, outputs), nn.NewQuietLinear(traits, outputs)
	for range outputs {
		p.Features = append(p.Features, nn.NewLinear(traits, max(leastFeatures, min(coded, 32))))
	}
	p.Place = nn.NewQuietLinear(traits, learntPlaces)
	return p
}

// described is a set as the regression sees it.
type described struct {
	groups ops.Groups
	// x is as given, and place is x with any learnt coordinates. traits is what layers read.
	x, place, traits ops.Value
	// mean and the logs of the factors on the amplitude and the noise have a column per output. All
	// three are absent with no population.
	mean, amplitude, noise ops.Value
	// features has a block of columns per output, and is absent with them.
	features ops.Value
}

func (p *population) describe(g *ops.Graph, set *task.Set, r ops.Random) described {
	x, near := g.Input(set.X, set.Rows(), len(p.shape.Inputs)), p.nearTraining(g, set)
	known := ops.Concat(near, lookUp(g, p.Codes, set, r))
	var waves ops.Value
	if p.Waves.Bias.Cols > 0 {
		waves = p.Waves.Apply(near).Map(ops.Sin)
	}
	traits := ops.Concat(known, p.Net.ReLU(ops.Concat(known, waves)))
	var layers nn.SideBySide
	layers.Add(g, p.Mean, p.Amplitude, p.Noise, p.Place)
	layers.Add(g, p.Features...)
	all, outputs := layers.Apply(traits), len(p.Features)
	features := 3*outputs + learntPlaces
	return described{
		groups: set.Groups, x: x, place: ops.Concat(x, all.Columns(3*outputs, learntPlaces)), traits: traits,
		mean: all.Columns(0, outputs), amplitude: all.Columns(outputs, outputs), noise: all.Columns(2*outputs, outputs),
		features: all.Columns(features, all.Cols-features),
	}
}

// nearTraining returns x held within a little of the range of training, since a net says nothing
// sensible further out.
func (p *population) nearTraining(g *ops.Graph, set *task.Set) ops.Value {
	near, inputs := g.Floats(len(set.X)), p.shape.Inputs
	for d, input := range inputs {
		margin := (input.High - input.Low) / 4
		for i := d; i < len(near); i += len(inputs) {
			near[i] = min(max(set.X[i], input.Low-margin), input.High+margin)
		}
	}
	return g.Input(near, set.Rows(), len(inputs))
}
