package model

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/heed-np/heed/internal/cpu"
	"github.com/heed-np/heed/internal/nn"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/task"
)

func batchOf(shape *task.Shape, episodes ...task.Episode) *task.Batch {
	var batch task.Batch
	batch.Reset(shape)
	for i := range episodes {
		batch.Add(&episodes[i], uint64(i))
	}
	return &batch
}

// fixture is a small network on two inputs, knots, a label and two outputs, and a ragged batch with gaps.
type fixture struct {
	Model
	layout  nn.Layout
	weights []float32
	batch   *task.Batch
	engine  *cpu.Engine
}

func newFixture(name string, change func(s *Settings)) *fixture {
	s, shape, rng := must(Defaults(name)), task.Bare(2, 2), rand.New(rand.NewPCG(3, 4))
	s.Width, s.Heads, s.Layers = 8, 2, 2
	if change != nil {
		change(&s)
	}
	shape.Inputs[1].Gap, shape.Labels = 0, []task.Label{{Size: 3, Rows: []int{5, 5, 5}}}
	shape.Knots = &task.Knots{Inputs: []int{0}, At: [][]float32{{-0.4}, {-0.1}, {0.2}, {0.4}}, Rows: []int{3, 3, 4, 5}}
	draw := func(rows int) task.Points {
		p := task.Points{Rows: rows}
		for i := range rows {
			p.X, p.Labels = append(p.X, rng.Float32()-0.5, 0.3), append(p.Labels, rng.Int32N(3))
			p.Y = append(p.Y, float32(rng.NormFloat64()), float32(rng.NormFloat64()))
			if i == 1 {
				p.Y[len(p.Y)-1] = float32(math.NaN())
			}
		}
		return p
	}
	f := &fixture{Model: must(New(s, &shape)), engine: cpu.New()}
	f.batch = batchOf(&shape, task.Episode{Context: draw(4), Target: draw(2)}, task.Episode{Target: draw(1)}, task.Episode{Context: draw(1), Target: draw(3)})
	f.layout = nn.Lay(f.Model)
	f.start(1)
	return f
}

func (f *fixture) start(seed uint64) {
	rng := rand.New(rand.NewPCG(seed, 7))
	f.weights = f.layout.Start(seed)
	for i := range f.weights { // Layers that start at zero would hide those before them.
		f.weights[i] += 0.2 * float32(rng.NormFloat64())
	}
	f.engine.Bind(f.weights, nil)
}

func (f *fixture) encoding() *Encoding {
	return &Encoding{Context: &f.batch.Context, Random: f.batch.Random()}
}

// terms returns a variational model's terms for the first task, 0 where absent.
func (f *fixture) terms() (surprise, latentKL, attentionKL, total float64) {
	terms := f.Model.(Variational).Terms(f.engine.Begin(), f.encoding(), f.batch)
	values, read := []ops.Value{terms.NLL, terms.LatentKL, terms.AttentionKL, terms.Total}, [4]float64{}
	f.engine.Evaluate(values)
	for i, v := range values {
		if v.Present() {
			read[i] = float64(f.engine.Read(v)[0])
		}
	}
	return read[0], read[1], read[2], read[3]
}

// checkLossGradient tries three sets of weights, and forgives a parameter once: a unit may sit on its kink.
func checkLossGradient(t *testing.T, f *fixture) {
	faults := map[string][]string{}
	for seed := range uint64(3) {
		f.start(seed)
		f.findFaults(faults)
	}
	for name, found := range faults {
		if len(found) > 1 {
			t.Errorf("%s: %q", name, found)
		}
	}
}

// findFaults compares the gradient with central differences along a random direction in each
// parameter. What the loss detaches is held still.
func (f *fixture) findFaults(faults map[string][]string) {
	gradient := make([]float32, len(f.weights))
	f.engine.Bind(f.weights, gradient)
	g, detached := f.engine.Begin(), map[int][]float32{}
	f.engine.Differentiate(f.Loss(g, f.encoding(), f.batch))
	for i, node := range g.Nodes {
		if node.Op == ops.OpDetach {
			detached[i] = slices.Clone(f.engine.Read(ops.Value{Ref: ops.Ref(i + 1)}))
		}
	}
	f.engine.Flush()

	lossAlong := func(p *nn.Param, direction []float32, step float32) float64 {
		moved := slices.Clone(f.weights)
		for i, d := range direction {
			moved[p.Offset+i] += step * d
		}
		f.engine.Bind(moved, nil)
		g := f.engine.Begin()
		loss := f.Loss(g, f.encoding(), f.batch)
		for i, data := range detached {
			g.Nodes[i].Op, g.Nodes[i].In, g.Nodes[i].Data = ops.OpInput, [ops.MaxInputs]ops.Ref{}, data
		}
		f.engine.Evaluate([]ops.Value{loss})
		return float64(f.engine.Read(loss)[0])
	}
	rng := rand.New(rand.NewPCG(5, 6))
	for _, p := range f.layout.Params {
		direction, got := make([]float32, p.Rows*p.Cols), 0.0
		for i := range direction {
			direction[i] = float32(rng.NormFloat64())
			got += float64(direction[i] * gradient[p.Offset+i])
		}
		// A long step crosses kinks and a short one drowns in rounding, so any one of several may agree.
		var slopes []float64
		for _, step := range []float32{1e-2, 3e-3, 1e-3, 3e-4, 1e-4} {
			slopes = append(slopes, (lossAlong(p, direction, step)-lossAlong(p, direction, -step))/float64(2*step))
		}
		if !slices.ContainsFunc(slopes, func(slope float64) bool { return math.Abs(got-slope) <= 3e-3+0.01*math.Abs(slope) }) {
			faults[p.Name] = append(faults[p.Name], fmt.Sprintf("the gradient gives a slope of %v, and differences give %v", got, slopes))
		}
	}
}

func TestLossGradientsMatchDifferences(t *testing.T) {
	for _, name := range Names() {
		t.Run(name, func(t *testing.T) { checkLossGradient(t, newFixture(name, nil)) })
	}
	for name, change := range map[string]func(s *Settings){
		"released":       func(s *Settings) { _ = s.Preset("released") },
		"summed KL":      func(s *Settings) { s.SumAttentionKL, s.AttentionKL, s.Weibull = true, 0.2, 2 },
		"constant prior": func(s *Settings) { s.KeyPrior = false },
		"self-attention": func(s *Settings) { s.SelfAttention = true },
		"importance":     func(s *Settings) { s.ImportanceDraws = 5 },
		"held-out only":  func(s *Settings) { s.ScoreContext = false },
	} {
		t.Run("npsa "+name, func(t *testing.T) { checkLossGradient(t, newFixture("npsa", change)) })
	}
}

func TestAttentionKLIsWeighedAsAMeanOrASum(t *testing.T) {
	const heads, scored, keys = 2, 6, 4
	for sum, weight := range map[bool]float64{false: 0.5, true: 0.5 * heads * scored * keys} {
		surprise, latentKL, attentionKL, total := newFixture("npsa", func(s *Settings) { s.AttentionKL, s.SumAttentionKL = 0.5, sum }).terms()
		if want := surprise + latentKL + weight*attentionKL; attentionKL <= 0 || math.Abs(total-want) > 1e-3 {
			t.Errorf("sum %v: the total is %v, want %v with an attention KL of %v", sum, total, want, attentionKL)
		}
	}
}

// Both bounds estimate the same evidence, and the importance-weighted one is the tighter.
func TestImportanceWeightingTightensTheBound(t *testing.T) {
	average := func(draws int) (mean float64) {
		const repeats = 400
		f := newFixture("np", func(s *Settings) { s.ImportanceDraws = draws })
		for key := range uint64(repeats) {
			f.batch.Keys[0] = key
			_, _, _, total := f.terms()
			mean += total / repeats
		}
		return mean
	}
	f := newFixture("np", func(s *Settings) { s.Draws = 64 })
	g, e := f.engine.Begin(), &Encoding{Context: &f.batch.Context}
	m := f.Model.(*np)
	ep := m.newEpisode(g, e, f.batch, true)
	z := m.Global.draw(m.Global.given(ep.context), 4096, f.batch.Random())
	evidence := logMeanExp(m.Decoder.apply(z, ops.Value{}, ep.scored).logLikelihood(ep.scored).Pool(ep.all))
	f.engine.Evaluate([]ops.Value{evidence})

	loose, tight, exact := average(1), average(64), -float64(f.engine.Read(evidence)[0])
	if math.Abs(tight-exact) > 0.1*(loose-exact) {
		t.Errorf("minus the bound is %v with one draw and %v with 64, and minus the evidence is %v", loose, tight, exact)
	}
}

// Each component of a mixture is what one draw of z alone predicts.
func TestDrawsShareWorkWithoutChangingTheAnswer(t *testing.T) {
	means := func(f *fixture) []float32 {
		g, e := f.engine.Begin(), &Encoding{Context: &f.batch.Context}
		f.Encode(g, e)
		p := f.Answer(g, e, &f.batch.Target)
		f.engine.Evaluate([]ops.Value{p.Mean})
		return f.engine.Read(p.Mean)
	}
	const draws = 3
	mixed := newFixture("npsa", func(s *Settings) { s.Draws = draws })
	all := means(mixed)
	if all[0] == all[1] {
		t.Error("two draws give the same mean")
	}
	for draw := range draws {
		single := newFixture("npsa", func(s *Settings) { s.Draws = 1 })
		single.Model.(*npsa).Global.fixed = mixed.Model.(*npsa).Global.fixed[draw*8:]
		for i, want := range means(single) {
			if got := all[i*draws+draw]; math.Abs(float64(got-want)) > 1e-5 {
				t.Errorf("draw %d of reading %d is %v, and alone it is %v", draw, i, got, want)
			}
		}
	}
}

func TestARandomAnswerIsOneDrawPerKey(t *testing.T) {
	for _, name := range []string{"npsa", "np", "anp", "anp-dropout", "anp-ba", "banp"} {
		f := newFixture(name, nil)
		means := map[float32]bool{}
		for key := range uint64(4) {
			f.batch.Keys[0] = key
			g, e := f.engine.Begin(), f.encoding()
			f.Encode(g, e)
			p := f.Answer(g, e, &f.batch.Target)
			f.engine.Evaluate([]ops.Value{p.Mean})
			if means[f.engine.Read(p.Mean)[0]] = true; p.Components != 1 {
				t.Fatalf("%s gives %d components", name, p.Components)
			}
		}
		if len(means) < 3 {
			t.Errorf("%s: four keys give the means %v", name, means)
		}
	}
}
