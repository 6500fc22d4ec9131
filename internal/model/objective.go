package model

import (
	"math"

	"github.com/heed-np/heed/internal/nn"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/task"
)

// objective is the loss of a model that regresses: the NLL and the CRPS together. Both are proper. The NLL alone
// spends the network on quiet tasks, whose errors are small anyway, and widens all intervals for a few wild readings.
type objective struct {
	// Unit learns the log of each output's mean CRPS, which puts it on the scale of the NLL.
	Unit nn.Param
}

func newObjective(shape *task.Shape) objective {
	return objective{Unit: nn.NewParam(1, len(shape.Outputs), nn.Direct, nn.Constant(-1.5))}
}

// loss is summed over the targets' readings. Those that are intervals have only their NLL.
func (o *objective) loss(p Prediction, targets *task.Set) ops.Value {
	const crpsShare, priorWeight = 0.7, 3 // The weight is in readings a task.
	nll := p.NLL(targets)
	if len(targets.Slack) > 0 {
		return nll
	}
	g, rows, outputs := p.Mean.Graph(), p.Mean.Rows, o.Unit.Cols
	unit, y, seen := o.Unit.On(g), g.Input(targets.Y, rows, outputs), g.Input(targets.Seen, rows, outputs)
	crps := p.crps(y).Div(unit.Map(ops.Exp)).Add(unit).Mul(seen)
	// A context explains most of a task, so without its own smooth absolute error the population's mean would hardly be learnt.
	prior := y.Sub(p.Population).Square().Affine(1, 0.1).Map(ops.Sqrt).Mul(seen).Mean(targets.Groups)
	return nll.Scale(1 - crpsShare).Add(crps.Sum().Scale(crpsShare)).Add(prior.Sum().Scale(priorWeight))
}

// crps returns E|X - y| - E|X - X'|/2 for each target and output, where X and X' are drawn from the mixture.
func (p Prediction) crps(y ops.Value) ops.Value {
	readings, k := y.Rows*y.Cols, p.Components
	mean, sd, weight := p.Mean.Reshape(readings, k), p.SD.Reshape(readings, k), p.LogWeight.Map(ops.Exp).Reshape(readings, k)
	// pairs returns a column for each pair of components, with the first's value and with the second's.
	pairs := func(v ops.Value) (first, second ops.Value) {
		for turn := range k {
			first, second = ops.Concat(first, v), ops.Concat(second, v.Columns(turn, k-turn), v.Columns(0, turn))
		}
		return first, second
	}
	mean1, mean2 := pairs(mean)
	variance1, variance2 := pairs(sd.Square())
	weight1, weight2 := pairs(weight)
	miss := meanSize(mean.Sub(y.Reshape(readings, 1)), sd).Mul(weight).RowSum()
	spread := meanSize(mean1.Sub(mean2), variance1.Add(variance2).Map(ops.Sqrt)).Mul(weight1).Mul(weight2).RowSum()
	return miss.Sub(spread.Scale(0.5)).Reshape(y.Rows, y.Cols)
}

// meanSize returns E|X| for a normal X, with 2Φ(z) - 1 as a tanh that is within 0.0004 of it.
func meanSize(mean, sd ops.Value) ops.Value {
	z := mean.Div(sd)
	square, root := z.Square(), float32(math.Sqrt(2/math.Pi))
	return mean.Mul(z.Mul(square.Affine(0.044715*root, root)).Map(ops.Tanh)).Add(sd.Mul(square.Scale(-0.5).Map(ops.Exp)).Scale(root))
}
