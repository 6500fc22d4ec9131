package model

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/nlpodyssey/safetensors"

	"github.com/heed-np/heed/internal/cpu"
	"github.com/heed-np/heed/internal/nn"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/shared"
	"github.com/heed-np/heed/internal/task"
)

// reference is what the authors' code computes in float64, with their weights, on hare-lynx.
type reference struct {
	Weights       string
	Context       int
	X, Y          [][]float32
	LatentNoise   []float32 `json:"latent_noise"`
	Mean, SD      [][]float64
	LogLikelihood float64 `json:"log_likelihood"`
	LatentKL      float64 `json:"latent_kl"`
	AttentionKL   float64 `json:"attention_kl"`
	Loss          float64
	GradientNorms map[string]float64 `json:"gradient_norms"`
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestMatchesTheAuthorsCode(t *testing.T) {
	for _, c := range []struct {
		file, model        string
		overHeads          bool
		values, gradientBy float64
	}{
		{"cnp", "cnp", false, 1e-3, 3e-2},
		{"np", "np", false, 1e-3, 3e-2},
		{"anp", "anp", false, 3e-2, 0.15}, // Its scores reach 176,000.
		{"npsa-softmax-heads", "npsa", true, 1e-3, 3e-2},
		{"npsa-softmax-keys", "npsa", false, 1e-3, 3e-2},
	} {
		t.Run(c.file, func(t *testing.T) {
			var want reference
			if err := json.Unmarshal(must(os.ReadFile(shared.Path(t, "reference", c.file+".json"))), &want); err != nil {
				t.Fatal(err)
			}
			near := func(what string, got, want, relative float64) {
				t.Helper()
				if !(math.Abs(got-want) <= 1e-4+relative*math.Abs(want)) {
					t.Errorf("%s is %v, want %v", what, got, want)
				}
			}
			s, shape := must(Defaults(c.model)), task.Bare(1, 2)
			if err := s.Preset("released"); err != nil {
				t.Fatal(err)
			}
			s.Draws, s.SoftmaxOverHeads = 1, s.SoftmaxOverHeads && c.overHeads
			m := must(New(s, &shape))
			switch m := m.(type) {
			case *np:
				m.Global.fixed = want.LatentNoise
			case *npsa:
				m.Global.fixed = want.LatentNoise
			}

			layout := nn.Lay(m)
			file := must(os.ReadFile(shared.Path(t, "reference", want.Weights)))
			weights, gradient := must(ReadReleased(layout, file)), make([]float32, layout.Size)

			all := task.Points{Rows: len(want.X), X: slices.Concat(want.X...), Y: slices.Concat(want.Y...)}
			batch := batchOf(&shape, task.Episode{Context: all.Slice(0, want.Context), Target: all.Slice(want.Context, all.Rows)})
			engine := cpu.New()
			engine.Bind(weights, gradient)

			g, e := engine.Begin(), Encoding{Context: &batch.Context}
			m.Encode(g, &e)
			p := m.Answer(g, &e, &batchOf(&shape, task.Episode{Target: all}).Target)
			var terms Terms
			if v, ok := m.(Variational); ok {
				terms = v.Terms(g, &e, batch)
			} else {
				terms.NLL = m.Loss(g, &e, batch)
			}
			engine.Evaluate([]ops.Value{p.Mean, p.SD, terms.NLL, terms.LatentKL, terms.AttentionKL})
			for i, mean := range slices.Concat(want.Mean...) {
				near("a mean", float64(engine.Read(p.Mean)[i]), mean, c.values)
				near("a deviation", float64(engine.Read(p.SD)[i]), want.SD[i/2][i%2], c.values)
			}
			read := func(term ops.Value) float64 {
				if !term.Present() {
					return 0
				}
				return float64(engine.Read(term)[0])
			}
			near("the log likelihood", -read(terms.NLL), want.LogLikelihood, c.values)
			near("the latent KL", read(terms.LatentKL), want.LatentKL, c.values)
			near("the attention KL", read(terms.AttentionKL), want.AttentionKL, c.values)

			e.Reset(&batch.Context, ops.Random{})
			near("the loss", float64(engine.Differentiate(m.Loss(engine.Begin(), &e, batch))), want.Loss, c.values)
			engine.Flush()
			for _, tensor := range must(safetensors.Deserialize(file)).Tensors() {
				norm := 0.0
				for _, place := range releasedPlaces(layout, tensor) {
					norm = math.Hypot(norm, float64(gradient[place]))
				}
				near("the gradient of "+tensor.Name, norm, want.GradientNorms[tensor.Name], c.gradientBy)
			}
		})
	}
}
