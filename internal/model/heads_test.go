package model

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/heed-np/heed/internal/cpu"
	"github.com/heed-np/heed/internal/nn"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/task"
)

// Two tasks together have enough keys for the weights to be multiplied first, and each alone has not.
func TestMultiplyingTheWeightsFirstChangesNothing(t *testing.T) {
	t.Run("over keys", func(t *testing.T) { checkBothOrders(t, false) })
	t.Run("over heads", func(t *testing.T) { checkBothOrders(t, true) })
}

func checkBothOrders(t *testing.T, overHeads bool) {
	s, shape, rng := must(Defaults("npsa")), task.Bare(1, 1), rand.New(rand.NewPCG(1, 2))
	s.Width, s.Heads, s.SumAttentionKL, s.AttentionKL, s.SoftmaxOverHeads = 8, 2, true, 0.1, overHeads
	network := must(New(s, &shape))
	weights := nn.Lay(network).Start(1)
	for i := range weights {
		weights[i] *= 2 // Attention is then far from even.
	}
	var episode task.Episode
	for range fewKeys - 1 {
		episode.Context.Append(task.Points{Rows: 1, X: []float32{float32(rng.NormFloat64())}, Y: []float32{rng.Float32()}})
	}
	episode.Target = episode.Context.Slice(0, 3)

	perTask := func(tasks ...task.Episode) (loss float64, gradient []float32) {
		e, batch := cpu.New(), batchOf(&shape, tasks...)
		clear(batch.Keys)
		gradient = make([]float32, len(weights))
		e.Bind(weights, gradient)
		total := network.Loss(e.Begin(), &Encoding{Context: &batch.Context, Random: batch.Random()}, batch)
		loss = float64(e.Differentiate(total.Scale(1 / float32(len(tasks)))))
		e.Flush()
		return loss, gradient
	}
	wantLoss, want := perTask(episode)
	gotLoss, got := perTask(episode, episode)
	if math.Abs(gotLoss-wantLoss) > 1e-5*math.Abs(wantLoss) {
		t.Errorf("the loss is %v, want %v", gotLoss, wantLoss)
	}
	for i := range want {
		if math.Abs(float64(got[i]-want[i])) > 1e-3*(1+math.Abs(float64(want[i]))) {
			t.Fatalf("gradient %d is %v, want %v", i, got[i], want[i])
		}
	}
}

func TestALongContextGivesTheSameCodes(t *testing.T) {
	s, shape, rng := must(Defaults("npsa")), task.Bare(1, 1), rand.New(rand.NewPCG(1, 2))
	s.Width, s.Heads = 6, 3
	network := buildNPSA(s, &shape)
	weights := nn.Lay(network).Start(1)
	for i := range weights {
		weights[i] *= 2
	}
	var long task.Episode
	for range manyKeys {
		long.Context.Append(task.Points{Rows: 1, X: []float32{float32(rng.NormFloat64())}, Y: []float32{rng.Float32()}})
	}
	long.Target = long.Context.Slice(0, 3)
	batch := batchOf(&shape, long, task.Episode{Context: long.Context.Slice(0, 5), Target: long.Context.Slice(5, 7)})

	engine, e := cpu.New(), Encoding{Context: &batch.Context}
	engine.Bind(weights, nil)
	g := engine.Begin()
	network.Encode(g, &e)
	_, r, attended := network.codes(&e, network.locate(g, &batch.Target))
	if r == attended {
		t.Fatal("the context was not read as a long one")
	}
	engine.Evaluate([]ops.Value{r, attended})
	for i, want := range engine.Read(attended) {
		if got := engine.Read(r)[i]; !(math.Abs(float64(got-want)) < 1e-4*(1+math.Abs(float64(want)))) {
			t.Fatalf("code %d is %v, want %v", i, got, want)
		}
	}
}
