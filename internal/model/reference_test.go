package model

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math"
	"os"
	"slices"
	"strings"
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

// ourNames turns the authors' tensor names into ours.
var ourNames = strings.NewReplacer(
	"_deterministic_encoder._attention._layers", "embed",
	"_deterministic_encoder._attention.weights_k_1", "prior.0",
	"_deterministic_encoder._attention.weights_k_2", "prior.1",
	"_deterministic_encoder._attention.weights_q", "heads.query",
	"_deterministic_encoder._attention.weights_k", "heads.key",
	"_deterministic_encoder._attention.weights_v", "heads.value",
	"_deterministic_encoder._layers", "values.net",
	"_deterministic_encoder._last_layer", "value",
	"_stochastic_encoder._layers", "global.points.net",
	"_stochastic_encoder.hidden_to_mu", "global.aggregate.mean",
	"_stochastic_encoder.hidden_to_sigma", "global.aggregate.sd",
	"_decoder._layers.0.weight", "decoder.z decoder.r decoder.x",
	"_decoder._layers.0.bias", "decoder.bias",
	"_decoder._layers.1", "decoder.net.0",
	"_decoder._layers.2", "decoder.net.1",
	"_decoder.hidden_to_mu", "decoder.net.2",
	"_decoder.hidden_to_sigma", "decoder.net.2",
)

// places returns where in our buffer each element of one of the authors' tensors belongs.
func places(layout nn.Layout, name string, shape []uint64) []int {
	outputs, inputs, firstColumn := int(shape[0]), 1, 0
	if len(shape) == 2 {
		inputs = int(shape[1])
	}
	if strings.HasPrefix(name, "_decoder.hidden_to_sigma") {
		firstColumn = outputs
	}
	var rowStarts, places []int
	for _, p := range layout.Params {
		if slices.Contains(strings.Fields(ourNames.Replace(name)), p.Name) {
			for row := range p.Rows {
				rowStarts = append(rowStarts, p.Offset+row*p.Cols+firstColumn)
			}
		}
	}
	for output := range outputs {
		for _, start := range rowStarts[:inputs] {
			places = append(places, start+output)
		}
	}
	return places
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
			weights, gradient := make([]float32, layout.Size), make([]float32, layout.Size)
			tensors := must(safetensors.Deserialize(must(os.ReadFile(shared.Path(t, "reference", want.Weights))))).Tensors()
			for _, tensor := range tensors {
				data := make([]float32, tensor.TensorView.DataLen()/4)
				if err := binary.Read(bytes.NewReader(tensor.TensorView.Data()), binary.LittleEndian, data); err != nil {
					t.Fatal(err)
				}
				for i, place := range places(layout, tensor.Name, tensor.TensorView.Shape()) {
					weights[place] = data[i]
				}
			}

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
			for _, tensor := range tensors {
				norm := 0.0
				for _, place := range places(layout, tensor.Name, tensor.TensorView.Shape()) {
					norm = math.Hypot(norm, float64(gradient[place]))
				}
				near("the gradient of "+tensor.Name, norm, want.GradientNorms[tensor.Name], c.gradientBy)
			}
		})
	}
}
