package cpu

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/heed-np/heed/internal/ops"
)

// denseGradient returns the gradient of a weighted sum of one layer's outputs. Its inputs and weights are
// small whole numbers, which bfloat16 holds exactly, plus an excess.
func denseGradient(e *Engine, rows, in, out int, excess float32) []float32 {
	rng := rand.New(rand.NewPCG(1, 2))
	x, w := ops.Param{Rows: rows, Cols: in}, ops.Param{Offset: rows * in, Rows: in, Cols: out}
	numbers := make([]float32, (rows+out)*in+rows*out)
	for i := range numbers {
		numbers[i] = float32(1+rng.IntN(8))*float32(1-2*rng.IntN(2)) + excess
	}
	gradient := make([]float32, len(numbers))
	e.Bind(numbers, gradient)
	g := e.Begin()
	layer := g.Weight(x).Add(g.Full(0, 1, 1)).Dense(g.Weight(w), ops.Value{}, false)
	e.Differentiate(layer.Mul(g.Weight(ops.Param{Offset: (rows + out) * in, Rows: rows, Cols: out})).Sum())
	e.Flush()
	return gradient
}

func TestOnlyWideLayersRoundTheirFactors(t *testing.T) {
	const lost = 1.0 / 1024
	for _, c := range []struct {
		rows, in, out int
		kept          float32
	}{{4, 64, 66, 0}, {7, 65, 67, 0}, {1, 64, 65, 0}, {0, 65, 64, 0}, {4, 63, 64, lost}, {4, 64, 63, lost}} {
		got, want := denseGradient(&Engine{bfloat16: true}, c.rows, c.in, c.out, lost), denseGradient(New(), c.rows, c.in, c.out, c.kept)
		if !slices.Equal(got, want) {
			t.Errorf("%d × %d × %d: the gradient is not that of factors with an excess of %v", c.rows, c.in, c.out, c.kept)
		}
	}
}
