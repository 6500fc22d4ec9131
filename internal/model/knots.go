package model

import (
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/task"
)

// knotCode embeds the knots as if they were the values of a label, and interpolates between them.
type knotCode struct {
	Code    code
	knots   *task.Knots
	spacing []float32
}

func newKnotCode(knots *task.Knots) knotCode {
	if knots == nil {
		return knotCode{}
	}
	return knotCode{Code: newCode(task.Label{Size: len(knots.At), Rows: knots.Rows}), knots: knots, spacing: knots.Spacing()}
}

// width has a column more than the embedding, which says how far from any knot a row is.
func (k *knotCode) width() int {
	if k.knots == nil {
		return 0
	}
	return k.Code.Mean.Cols + 1
}

// weigh returns each row's two nearest knots and their weights. Training forgets a few knots in each task,
// and so learns what to say of a new one.
func (k *knotCode) weigh(g *ops.Graph, set *task.Set, r ops.Random) (knots [2][]int32, weights [2][]float32) {
	const oneIn = 20
	rows := set.Rows()
	knots, weights = [2][]int32{g.Ints(rows), g.Ints(rows)}, [2][]float32{g.Floats(rows), g.Floats(rows)}
	for t := range set.Groups.Tasks() {
		for row := int(set.Groups[t]); row < int(set.Groups[t+1]); row++ {
			near, weight := k.knots.Weigh(set.X[row*(len(set.X)/rows):], k.spacing)
			for i, knot := range near {
				if knots[i][row], weights[i][row] = knot, weight[i]; r.On() && ops.Hash(^r.Key(t), uint64(knot))%oneIn == 0 {
					weights[i][row] = 0
				}
			}
		}
	}
	return knots, weights
}

func (k *knotCode) lookUp(g *ops.Graph, set *task.Set, r ops.Random) ops.Value {
	if k.knots == nil {
		return ops.Value{}
	}
	r = r.Fork(-1 - len(set.Labels))
	knots, weights := k.weigh(g, set, r)
	first, second := g.Input(weights[0], set.Rows(), 1), g.Input(weights[1], set.Rows(), 1)
	embedded := k.Code.embed(g, knots[0], set.Groups, r).Mul(first).Add(k.Code.Mean.On(g).Gather(knots[1]).Mul(second))
	return ops.Concat(embedded, first.Add(second).Affine(-1, 1))
}

func (k *knotCode) addKL(loss ops.Value, targets *task.Set) ops.Value {
	if k.knots == nil {
		return loss
	}
	knots, weights := k.weigh(loss.Graph(), targets, ops.Random{})
	return loss.Add(k.Code.kl(loss.Graph(), knots[0], func(row int) float32 { return weights[0][row] }))
}
