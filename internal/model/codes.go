package model

import (
	"math"

	"github.com/heed-np/heed/internal/nn"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/task"
)

// code is a label's embedding, with doubt: each value has a Gaussian posterior under a standard
// normal prior, so that a rare value stays near the generic one.
type code struct {
	Mean, LogSD nn.Param
	rows        []int
}

func newCode(label task.Label) code {
	width := min(1+int(math.Round(math.Pow(float64(label.Size), 0.4))), 24)
	return code{
		Mean:  nn.NewParam(label.Size, width, nn.Direct, nn.Uniform(0.1)),
		LogSD: nn.NewParam(label.Size, width, nn.Direct, nn.Constant(-1)),
		rows:  label.Rows,
	}
}

func newCodes(shape *task.Shape) []code {
	codes := make([]code, len(shape.Labels))
	for i, label := range shape.Labels {
		codes[i] = newCode(label)
	}
	return codes
}

func codesWidth(codes []code) int {
	width := 0
	for i := range codes {
		width += codes[i].Mean.Cols
	}
	return width
}

// embed returns some values' means or, in training, one draw for each value and task.
func (c *code) embed(g *ops.Graph, values []int32, groups ops.Groups, r ops.Random) ops.Value {
	const mostDraws = 512
	embedded := c.Mean.On(g).Gather(values)
	if !r.On() {
		return embedded
	}
	draws, picks := min(c.Mean.Rows, mostDraws), g.Ints(len(values))
	for t := range groups.Tasks() {
		for row := groups[t]; row < groups[t+1]; row++ {
			picks[row] = int32(t*draws) + values[row]%int32(draws)
		}
	}
	noise := g.Normal(g.Even(groups.Tasks(), draws), c.Mean.Cols, r).Gather(picks)
	return embedded.Add(c.LogSD.On(g).Gather(values).Map(ops.Exp).Mul(noise))
}

// kl returns some rows' part of the embeddings' KL to their prior. Each bears an equal share of its value's, times its weight.
func (c *code) kl(g *ops.Graph, values []int32, weight func(row int) float32) ops.Value {
	const temper = 0.3 // The full KL of a factorised posterior switches off dimensions that predict well.
	shares := g.Floats(len(values))
	for row, value := range values {
		if shares[row] = 0; c.rows != nil {
			shares[row] = temper * weight(row) / float32(max(c.rows[value], 1))
		}
	}
	mean, logSD := c.Mean.On(g).Gather(values), c.LogSD.On(g).Gather(values)
	kl := mean.Square().Add(logSD.Map(ops.Exp).Square()).Affine(0.5, -0.5).Sub(logSD)
	return kl.RowSum().Mul(g.Input(shares, len(values), 1)).Sum()
}

// lookUp returns the labels' embeddings side by side.
func lookUp(g *ops.Graph, codes []code, set *task.Set, r ops.Random) (all ops.Value) {
	for i := range codes {
		all = ops.Concat(all, codes[i].embed(g, set.Labels[i], set.Groups, r.Fork(-1-i)))
	}
	return all
}

// addCodesKL adds to a loss the targets' part of the embeddings' KL. The generic value has none.
func addCodesKL(loss ops.Value, codes []code, targets *task.Set) ops.Value {
	for i, labels := range targets.Labels[:len(codes)] {
		loss = loss.Add(codes[i].kl(loss.Graph(), labels, func(row int) float32 { return float32(min(labels[row], 1)) }))
	}
	return loss
}
