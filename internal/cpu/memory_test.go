package cpu

import (
	"slices"
	"testing"

	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/simd"
)

// tangle records large values that are read long after they are made: through views, by an attention's
// KL and weights, and as outputs.
func tangle(g *ops.Graph, x []float32) []ops.Value {
	const rows, cols, heads = 2048, 8, 2
	churn := func(v ops.Value) ops.Value {
		for range 20 {
			v = v.Map(ops.Sin).Affine(1.5, 0.1)
		}
		return v
	}
	start, groups := g.Input(x, rows, cols), g.Even(32, rows/32)
	early, view := start.Scale(2), start.Scale(3).Reshape(cols, rows).Detach()
	attended := ops.Attention{Query: churn(start), Key: start.Scale(4), Value: start.Scale(5), Prior: start.Columns(0, heads),
		Queries: groups, Keys: groups, Heads: heads, Scale: 1, Weibull: 5}.Attend()
	late := churn(attended).Add(view.Reshape(rows, cols))
	return []ops.Value{early.Reshape(cols, rows), late, attended.AttentionKL(), attended.AttentionWeights(), churn(late)}
}

func TestEvaluateReusesOnlyMemoryThatIsDoneWith(t *testing.T) {
	x := make([]float32, 2048*8)
	simd.Normal(x, 1)
	reusing, keeping := New(), New()
	outputs := tangle(reusing.Begin(), x)
	reusing.Evaluate(outputs)
	keeping.training = true
	old := flushDenormals()
	keeping.forward(tangle(keeping.Begin(), x))
	restoreFloats(old)
	for i, v := range outputs {
		if !slices.Equal(reusing.Read(v), keeping.Read(v)) {
			t.Errorf("output %d differs", i)
		}
	}
	if held, most := reusing.largeValues.Mark(), 20*len(x); held > most {
		t.Errorf("%d floats are held, of %d in all; want at most %d", held, keeping.arena.Mark(), most)
	}
}
