//go:build unix

package main

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/heed-np/heed/bench/internal/rig"
	"github.com/heed-np/heed/internal/cpu"
	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/model"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/task"
)

// TestTwinsGiveHeedsLoss shows that the peers time the same networks: each takes exactly heed's
// weights, and computes heed's loss from them.
func TestTwinsGiveHeedsLoss(t *testing.T) {
	python := os.Getenv("HEED_PYTHON")
	if python == "" {
		t.Skip("HEED_PYTHON does not name a Python with PyTorch and JAX")
	}
	t.Cleanup(rig.CleanUp)
	for _, script := range []string{"torch_peer.py", "jax_peer.py"} {
		p := startPeer(pythonCommand(python, filepath.Join("peers", script)))
		for twin, name := range map[string]string{"npsa": "npsa", "npsa-folded": "npsa", "tnp": "tnp", "hybrid": "hybrid"} {
			r, want := lossRequest(stepJob(name, 3, 7, 5, 2))
			r.Job.Model = twin
			if got := p.ask(r).Loss; !(math.Abs(got-want) < 1e-4*math.Abs(want)) {
				t.Errorf("%s: the loss of %s is %v, and heed's is %v", script, twin, got, want)
			}
		}
	}
}

// lossRequest returns weights and a batch, and heed's loss on them without noise.
func lossRequest(j job) (request, float64) {
	settings, shape := must(model.Defaults(j.Model)), task.Bare(j.Inputs, 1)
	settings.Draws = 1 // A single fixed draw of z is its mean.
	m := must(ensemble.NewNetwork(settings, &shape))
	r := request{Job: j, Weights: map[string][][]float32{}, Episodes: make([][][][]float32, 4)}
	rows := func(matrix []float32, cols int) [][]float32 { return slices.Collect(slices.Chunk(matrix, cols)) }

	// Some layers start near zero, where a fault in them would not show.
	weights, rng := m.Layout.Start(1), rand.New(rand.NewPCG(3, 4))
	for i := range weights {
		weights[i] += float32(0.05 * rng.NormFloat64())
	}
	for _, p := range m.Layout.Params {
		r.Weights[p.Name] = rows(p.In(weights), p.Cols)
	}

	var batch task.Batch
	batch.Reset(&shape)
	for _, e := range newEpisodes(j, j.Batch) {
		batch.Add(&e, 0)
		for i, part := range [][][]float32{rows(e.Context.X, j.Inputs), rows(e.Context.Y, 1), rows(e.Target.X, j.Inputs), rows(e.Target.Y, 1)} {
			r.Episodes[i] = append(r.Episodes[i], part)
		}
	}
	engine := cpu.New()
	engine.Bind(weights, nil)
	loss := m.Model.Loss(engine.Begin(), &model.Encoding{Context: &batch.Context}, &batch)
	engine.Evaluate([]ops.Value{loss})
	return r, float64(engine.Read(loss)[0]) / float64(j.Batch)
}
