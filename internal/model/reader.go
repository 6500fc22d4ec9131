package model

import (
	"math"
	"math/rand/v2"

	"github.com/heed-np/heed/internal/nn"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/task"
)

// readerBlock is one pre-norm block of the paper's stochastic attention, in which every point attends
// to the context only, and more to its nearer points.
type readerBlock struct {
	Query, Key, Value, Output nn.Linear
	// Decay holds the logs of each head's penalty on distance in each input.
	Decay   nn.Param
	Prior   nn.Linear
	Forward nn.MLP

	heads   int
	weibull float32
}

func newReaderBlock(s Settings, shape *task.Shape) readerBlock {
	d := s.Width
	return readerBlock{
		Query: nn.NewLinear(d, d), Key: nn.NewLinear(d, d), Value: nn.NewLinear(d, d), Output: nn.NewLinear(d, d),
		// The heads start out looking at different ranges.
		Decay: nn.NewParam(s.Heads, len(shape.Inputs), nn.Direct, func(_ *rand.Rand, head, input int) float64 {
			return -1 + 4*float64(head)/float64(max(s.Heads-1, 1)) - math.Log(shape.Varying()/nearness(shape, input))
		}),
		Prior: nn.NewQuietLinear(d, s.Heads), Forward: nn.NewMLP(d, 2*d, d),
		heads: s.Heads, weibull: float32(s.Weibull),
	}
}

// What an encoding holds of each block.
const (
	keptKeys = iota
	keptValues
	keptPrior
	keptPerBlock
)

// remember appends to kept what others need in order to attend to the context's tokens.
func (b *readerBlock) remember(kept []ops.Value, normed ops.Value) []ops.Value {
	keys := b.Key.Apply(normed)
	return append(kept, keys, b.Value.Apply(normed), b.Prior.Apply(keys))
}

// read returns the points' next tokens, and the output of their attention.
func (b *readerBlock) read(tokens, normed ops.Value, p *described, kept []ops.Value, context *task.Set, r ops.Random) (next, attended ops.Value) {
	g := tokens.Graph()
	a := ops.Attention{
		Query: b.Query.Apply(normed), Key: kept[keptKeys], Value: kept[keptValues], Queries: p.groups, Keys: context.Groups,
		Heads: b.heads, Scale: float32(1 / math.Sqrt(float64(tokens.Cols/b.heads))),
		Weibull: b.weibull, Random: r, Prior: kept[keptPrior],
	}
	if p.x.Cols > 0 {
		a.QueryAt, a.KeyAt, a.Decay = p.x, g.Input(context.X, context.Rows(), p.x.Cols), b.Decay.On(g).Map(ops.Exp)
	}
	attended = a.Attend()
	tokens = tokens.Add(b.Output.Apply(attended))
	return tokens.Add(b.Forward.Apply(tokens.Norm(false))), attended
}
