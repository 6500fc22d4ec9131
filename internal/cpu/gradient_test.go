package cpu_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/heed-np/heed/internal/cpu"
	"github.com/heed-np/heed/internal/ops"
)

// probe hands out the operands of one trial from a buffer of weights. No weight is near zero,
// where ReLU has its kink.
type probe struct {
	*ops.Graph
	// groups and keys are two sets of points of the same tasks.
	groups, keys ops.Groups
	used         int
}

// weight returns a fixed operand.
func (p *probe) weight(rows, cols int) ops.Value {
	p.used += rows * cols
	return p.Weight(ops.Param{Offset: p.used - rows*cols, Rows: rows, Cols: cols})
}

// free returns an operand that belongs to the batch, as an activation does.
func (p *probe) free(rows, cols int) ops.Value { return p.weight(rows, cols).Add(p.Full(0, 1, 1)) }

func (p *probe) points(cols int) ops.Value { return p.free(p.groups.Rows(), cols) }

func (p *probe) others(cols int) ops.Value { return p.free(p.keys.Rows(), cols) }

func positive(v ops.Value) ops.Value { return v.Square().Affine(1, 0.5) }

// offKink returns ±3, so that a small product added to it is on both sides of zero and never near it.
func (p *probe) offKink(rows, cols int) ops.Value {
	signs := p.Floats(rows * cols)
	for i := range signs {
		signs[i] = float32(i%3%2*6 - 3)
	}
	return p.Input(signs, rows, cols)
}

func (p *probe) rectified() ops.Value {
	return p.points(3).Dense(p.weight(3, 5).Scale(0.3), p.offKink(p.groups.Rows(), 5).Add(p.weight(1, 5)), true)
}

func whitened(p *probe) ops.Value {
	x := p.points(2)
	return x.Kernel(ops.RBF, p.groups, x, p.groups).Whiten(positive(p.points(1)), p.groups)
}

func opTrials() map[string]func(p *probe) ops.Value {
	trials := map[string]func(p *probe) ops.Value{
		"dense":             func(p *probe) ops.Value { return p.points(3).Dense(p.weight(3, 17), ops.Value{}, false) },
		"dense with bias":   func(p *probe) ops.Value { return p.points(17).Dense(p.weight(17, 1), p.weight(1, 1), false) },
		"dense with addend": func(p *probe) ops.Value { return p.points(2).Dense(p.free(2, 4), p.points(4), false) },
		"dense ReLU":        (*probe).rectified,
		"dense after ReLU":  func(p *probe) ops.Value { return p.rectified().Dense(p.weight(5, 2), ops.Value{}, false) },
		"ReLU with three readers": func(p *probe) ops.Value {
			h := p.rectified()
			return ops.Concat(h.Scale(2), h.Dense(p.weight(5, 2), ops.Value{}, false), h.Scale(3))
		},
		"dense adding its input": func(p *probe) ops.Value { h := p.rectified(); return h.Dense(p.weight(5, 5), h, false) },
		"head product":           func(p *probe) ops.Value { return p.points(6).HeadProduct(p.weight(4, 6), 2) },
		"folded weights": func(p *probe) ops.Value {
			w := p.weight(3, 4)
			folded := w.HeadProduct(w, 2).Reshape(6, 3).Dense(p.weight(3, 2), p.weight(1, 2), false).Map(ops.Tanh)
			return p.points(6).Dense(folded, ops.Value{}, false).Add(folded.RowSum().Reshape(1, 6).Columns(1, 2))
		},
		"norm":         func(p *probe) ops.Value { return p.points(5).Norm(false) },
		"centred norm": func(p *probe) ops.Value { return p.points(19).Norm(true) },
		"affine":       func(p *probe) ops.Value { return p.points(3).Affine(-2, 1) },
		"square":       func(p *probe) ops.Value { return p.points(3).Square() },
		"row sum":      func(p *probe) ops.Value { return ops.Concat(p.points(3).RowSum(), p.points(13).RowSum()) },
		"log sum exp":  func(p *probe) ops.Value { return p.points(4).LogSumExp() },
		"reshape":      func(p *probe) ops.Value { return p.points(6).Reshape(3*p.groups.Rows(), 2) },
		"columns": func(p *probe) ops.Value {
			v := p.points(15)
			return ops.Concat(v.Columns(14, 1), p.Full(1, v.Rows, 2), v.Columns(2, 13))
		},
		"gather": func(p *probe) ops.Value { return p.weight(3, 2).Gather([]int32{2, -1, 0, 2}) },
		"join":   func(p *probe) ops.Value { return p.points(2).Join(p.groups, p.others(2), p.keys) },
		"pool":   func(p *probe) ops.Value { return p.points(3).Pool(p.groups) },
		"mean":   func(p *probe) ops.Value { return p.points(3).Mean(p.groups) },
		"spread": func(p *probe) ops.Value { return p.free(p.groups.Tasks(), 3).Spread(p.groups) },
		"noise": func(p *probe) ops.Value {
			return p.points(2).Mul(p.Normal(p.groups, 2, ops.Random{Keys: []uint64{1, 2, 3, 4}}))
		},
		"covariance": func(p *probe) ops.Value {
			return ops.Covariance{
				Smooth: p.points(p.keys.Widest()), Rough: p.points(p.keys.Widest()), Share: p.points(1), Amplitude: p.points(1), KeyAmplitude: p.others(1),
				Features: p.points(2), KeyFeatures: p.others(2), Groups: p.groups, Keys: p.keys,
			}.Pairs()
		},
		"covariance of a set with itself": func(p *probe) ops.Value {
			pairs, column := p.points(p.groups.Widest()), p.points(1)
			return ops.Covariance{
				Smooth: pairs, Rough: pairs, Share: p.Full(0.5, column.Rows, 1), Amplitude: column, KeyAmplitude: column,
				Features: column, KeyFeatures: column, Groups: p.groups, Keys: p.groups,
			}.Pairs()
		},
		"whiten":   whitened,
		"diagonal": func(p *probe) ops.Value { return p.points(p.groups.Widest()).Diagonal(p.groups) },
	}
	for name, f := range map[string]ops.Function{"exp": ops.Exp, "tanh": ops.Tanh, "sigmoid": ops.Sigmoid, "softplus": ops.Softplus, "sin": ops.Sin, "ReLU": ops.ReLU} {
		trials[name] = func(p *probe) ops.Value { return p.points(3).Map(f) }
	}
	for name, f := range map[string]ops.Function{"log": ops.Log, "sqrt": ops.Sqrt} {
		trials[name] = func(p *probe) ops.Value { return positive(p.points(3)).Map(f) }
	}
	for name, combine := range map[string]func(a, b ops.Value) ops.Value{"add": ops.Value.Add, "sub": ops.Value.Sub, "mul": ops.Value.Mul, "div": ops.Value.Div} {
		trials[name] = func(p *probe) ops.Value { return combine(p.points(3), positive(p.points(3))) }
		trials[name+" a row"] = func(p *probe) ops.Value { return combine(p.points(3), positive(p.weight(1, 3))) }
		trials[name+" a column"] = func(p *probe) ops.Value { return combine(p.points(13), positive(p.points(1))) }
		trials[name+" a number"] = func(p *probe) ops.Value { return combine(p.points(3), positive(p.weight(1, 1))) }
		trials[name+" with a constant"] = func(p *probe) ops.Value { return combine(p.Full(2, p.groups.Rows(), 3), positive(p.points(3))) }
	}
	for _, d := range []int{1, 3} {
		trials[fmt.Sprint("pairs ", d)] = func(p *probe) ops.Value { return p.points(d).Pairs(p.groups, p.others(d), p.keys) }
		trials[fmt.Sprint("apply ", d)] = func(p *probe) ops.Value { return p.points(p.keys.Widest()).Apply(p.groups, p.others(d), p.keys) }
		for name, k := range map[string]ops.Kernel{"RBF": ops.RBF, "Matern": ops.Matern52, "exponential": ops.Exponential} {
			// The sets lie apart, since the exponential kernel has a kink at no distance.
			trials[fmt.Sprint(name, " kernel ", d)] = func(p *probe) ops.Value {
				return p.points(d).Scale(0.3).Kernel(k, p.groups, p.others(d).Affine(0.3, 0.7), p.keys)
			}
		}
	}
	return trials
}

// layouts are pairs of sets: ragged with empty tasks, even, of one point, and with a side empty.
var layouts = [][2]ops.Groups{
	{{0, 3, 3, 4, 9}, {0, 2, 4, 4, 7}},
	{{0, 2, 4}, {0, 3, 6}},
	{{0, 1}, {0, 1}},
	{{0, 2}, {0, 0}},
	{{0, 0}, {0, 2}},
}

// coefficient weighs an output's element, so that errors cannot cancel in the sum.
func coefficient(i int) float32 { return float32(math.Cos(float64(i*i + 1))) }

// checkGradient compares the gradient of a weighted sum of the trial's outputs, over one graph per
// layout and a single Flush, with central differences.
func checkGradient(t *testing.T, trial func(p *probe) ops.Value, layouts ...[2]ops.Groups) {
	t.Helper()
	rng, weights := rand.New(rand.NewPCG(1, 2)), make([]float32, 512)
	for i := range weights {
		weights[i] = (0.1 + 0.9*rng.Float32()) * float32(1-2*rng.IntN(2))
	}
	engine, gradient, used := cpu.New(), make([]float32, len(weights)), 0
	record := func(layout [2]ops.Groups) ops.Value {
		p := probe{Graph: engine.Begin(), groups: layout[0], keys: layout[1]}
		out := trial(&p)
		used = max(used, p.used)
		return out
	}
	engine.Bind(weights, gradient)
	for _, layout := range layouts {
		out := record(layout)
		coefficients := out.Graph().Floats(out.Rows * out.Cols)
		for i := range coefficients {
			coefficients[i] = coefficient(i)
		}
		engine.Differentiate(out.Mul(out.Graph().Input(coefficients, out.Rows, out.Cols)).Sum())
	}
	engine.Flush()

	sumAt := func(i int, shift float32) (sum float64) {
		moved := slices.Clone(weights)
		moved[i] += shift
		engine.Bind(moved, nil)
		for _, layout := range layouts {
			out := record(layout)
			engine.Evaluate([]ops.Value{out})
			for j, v := range engine.Read(out) {
				sum += float64(coefficient(j)) * float64(v)
			}
		}
		return sum
	}
	const step = 1.0 / 128
	for i := range used {
		want := (sumAt(i, step) - sumAt(i, -step)) / (2 * step)
		if got := float64(gradient[i]); !(math.Abs(got-want) <= 1e-3+2e-3*math.Abs(want)) {
			t.Fatalf("groups %v: the gradient of weight %d is %v, and differences give %v", layouts, i, got, want)
		}
	}
}

func TestGradientsMatchDifferences(t *testing.T) {
	for name, trial := range opTrials() {
		t.Run(name, func(t *testing.T) {
			for _, layout := range layouts {
				checkGradient(t, trial, layout)
			}
			// Graphs of the same layout share their fixed nodes.
			checkGradient(t, trial, layouts[0], layouts[1], layouts[0])
		})
	}
}

func TestWhitenGradientAcrossPanelsAndTiles(t *testing.T) {
	checkGradient(t, whitened, [2]ops.Groups{{0, 53, 66}})
}

func TestEveryOpHasATrial(t *testing.T) {
	var g ops.Graph
	for _, trial := range opTrials() {
		trial(&probe{Graph: &g, groups: layouts[0][0], keys: layouts[0][1]})
	}
	tried := map[ops.Op]bool{ops.OpDetach: true, ops.OpAttend: true, ops.OpAttentionKL: true, ops.OpAttentionWeights: true} // tested apart
	for _, node := range slices.Concat(g.Nodes, g.Fixed) {
		tried[node.Op] = true
	}
	for op := range ops.OpCount {
		if !tried[op] {
			t.Errorf("op %d has no gradient trial", op)
		}
	}
}

func TestDetachStopsTheGradient(t *testing.T) {
	engine, gradient := cpu.New(), make([]float32, 2)
	engine.Bind([]float32{3, 5}, gradient)
	w := (&probe{Graph: engine.Begin()}).free(1, 2)
	loss := engine.Differentiate(w.Mul(w.Detach()).Sum())
	engine.Flush()
	if loss != 34 || !slices.Equal(gradient, []float32{3, 5}) {
		t.Errorf("got loss %v and gradient %v, want 34 and [3 5]", loss, gradient)
	}
}
