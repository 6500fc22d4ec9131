package model

import (
	"math"

	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/task"
)

// A reading may be an interval of the latent value. The loss is then the probability of that interval, and
// a regression reads it as a value with some further noise.

const (
	// farEnd stands in for an end that an interval lacks.
	farEnd = 1e3
	// leastWidth is that of an interval whose probability float32 can tell; a narrower one counts as a point.
	leastWidth = 1e-3
)

// ends returns three blocks of a column per output: each reading's lower end, its upper end, and 1 if it is
// an interval. It is absent if all readings are exact.
func ends(g *ops.Graph, set *task.Set, outputs int) ops.Value {
	if len(set.Slack) == 0 {
		return ops.Value{}
	}
	data := g.Floats(3 * len(set.Y))
	for i, slack := range set.Slack {
		var interval float32 = 1
		if !(slack[0]+slack[1] > leastWidth) {
			slack, interval = [2]float32{1, 1}, 0
		}
		at := i/outputs*3*outputs + i%outputs
		data[at], data[at+outputs], data[at+2*outputs] = set.Y[i]-min(slack[0], farEnd), set.Y[i]+min(slack[1], farEnd), interval
	}
	return g.Input(data, set.Rows(), 3*outputs)
}

// probit returns g with sigmoid(g) = Φ(t), to within 0.001 and with the same tails.
func probit(t ops.Value) ops.Value { return t.Mul(t.Square().Affine(0.25, 8/math.Pi).Map(ops.Sqrt)) }

// logMass returns ln(Φ(b) - Φ(a)). With s the sigmoid, s(b) - s(a) = s(b) s(-a) tanh(d/2) (1 + exp(-d)) for
// d = b - a, in which nothing cancels.
func logMass(a, b ops.Value) ops.Value {
	a, b = probit(a), probit(b)
	minusD := a.Sub(b)
	width := minusD.Scale(-0.5).Map(ops.Tanh).Map(ops.ReLU).Affine(1, 1e-9).Map(ops.Log).Add(minusD.Map(ops.Softplus))
	return width.Sub(b.Scale(-1).Map(ops.Softplus)).Sub(a.Map(ops.Softplus))
}

// Site returns the value and the further variance as which a regression is to read one output of a set, given
// the mean and variance that it expects of each reading. For an interval with one end these are nearly the
// site of expectation propagation, and for one with two they are those of rounding.
func Site(set *task.Set, output int, mean, variance ops.Value) (y, noise ops.Value) {
	g, rows := mean.Graph(), set.Rows()
	outputs := len(set.Y) / max(rows, 1)
	points, sides, rounding := g.Floats(rows), g.Floats(rows), g.Floats(rows)
	for row := range rows {
		slack := set.Slack[row*outputs+output]
		points[row], sides[row], rounding[row] = set.Y[row*outputs+output], 0, 0
		switch {
		case slack[0] > farEnd:
			points[row], sides[row] = points[row]+slack[1], -1
		case slack[1] > farEnd:
			points[row], sides[row] = points[row]-slack[0], 1
		default:
			rounding[row] = (slack[0] + slack[1]) * (slack[0] + slack[1]) / 12
		}
	}
	point, side, sd := g.Input(points, rows, 1), g.Input(sides, rows, 1), variance.Map(ops.Sqrt)
	// t is how many deviations the mean lies inside the interval. The value lies (√(t² + 2π) + t)/2 of them inside.
	t := mean.Sub(point).Mul(side).Div(sd)
	inside := t.Square().Affine(1, 2*math.Pi).Map(ops.Sqrt).Add(t).Scale(0.5)
	further := bounded(t, 4).Affine(1, float32(math.Log(math.Pi/2-1))).Map(ops.Exp).Mul(variance).Mul(side.Square())
	return inside.Mul(sd).Mul(side).Add(point), further.Add(g.Input(rounding, rows, 1))
}
