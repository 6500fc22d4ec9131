package gpu

import (
	"cmp"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/heed-np/heed/internal/cpu"
	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/model"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/task"
)

const tolerance = 1e-3

// open returns the device that GOMLX_BACKEND names, or else GoMLX's Go back end.
func open(t testing.TB) *Device {
	d, err := Open(cmp.Or(os.Getenv("GOMLX_BACKEND"), "go"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(d.Close)
	return d
}

func largest(numbers []float32) (size float64) {
	for _, x := range numbers {
		size = max(size, math.Abs(float64(x)))
	}
	return size
}

// agree wants every difference within the tolerance of the CPU's largest number, or of least if that is more.
func agree(t *testing.T, what string, device, processor []float32, least float64) {
	t.Helper()
	if len(device) != len(processor) {
		t.Fatalf("%s: %d numbers on the device and %d on the CPU", what, len(device), len(processor))
	}
	limit := tolerance * max(largest(processor), least)
	for i := range device {
		if !(math.Abs(float64(device[i]-processor[i])) <= limit) {
			t.Errorf("%s[%d] is %v on the device and %v on the CPU", what, i, device[i], processor[i])
			return
		}
	}
}

var (
	varying, constant = task.Input{Low: -2, High: 2, Gap: 0.1}, task.Input{Low: -2, High: 2}
	output            = task.Output{Low: -3, High: 3}

	curve = &task.Shape{Inputs: []task.Input{varying}, Outputs: []task.Output{output}}
	sheet = &task.Shape{Inputs: []task.Input{constant, varying}, Labels: []task.Label{{Size: 3, Rows: []int{0, 9, 9}}}, Outputs: []task.Output{output, output}}
	noX   = &task.Shape{Outputs: []task.Output{output}}
	panel = &task.Shape{
		Inputs: sheet.Inputs, Labels: sheet.Labels, Outputs: curve.Outputs,
		Knots: &task.Knots{Inputs: []int{1}, At: [][]float32{{-0.5}, {-0.2}, {0.1}, {0.4}, {0.6}}, Rows: []int{3, 4, 5, 6, 7}},
	}
)

// drawPoints returns random points. With several outputs, every third row has a gap.
func drawPoints(shape *task.Shape, rows int, rng *rand.Rand) task.Points {
	p := task.Points{Rows: rows}
	for range rows * len(shape.Inputs) {
		p.X = append(p.X, 2*rng.Float32()-1)
	}
	for i := range rows * len(shape.Labels) {
		p.Labels = append(p.Labels, rng.Int32N(int32(shape.Labels[i%len(shape.Labels)].Size)))
	}
	for i := range rows * len(shape.Outputs) {
		if p.Y = append(p.Y, 2*rng.Float32()-1); len(shape.Outputs) > 1 && i%(3*len(shape.Outputs)) == 1 {
			p.Y[i] = float32(math.NaN())
		}
	}
	return p
}

// sizes lists the context and further rows of each task.
type sizes [][2]int

func (s sizes) draw(shape *task.Shape, rng *rand.Rand) *task.Batch {
	var b task.Batch
	b.Reset(shape)
	for _, rows := range s {
		b.Add(&task.Episode{Context: drawPoints(shape, rows[0], rng), Target: drawPoints(shape, rows[1], rng)}, rng.Uint64())
	}
	return &b
}

// newMember returns a small network with weights that have left their start.
func newMember(t testing.TB, name string, shape *task.Shape, change func(*model.Settings)) *ensemble.Network {
	s, err := model.Defaults(name)
	if err != nil {
		t.Fatal(err)
	}
	// Noise as faint as the default would hide wrong draws.
	s.Width, s.Heads, s.Layers, s.Draws, s.Weibull = 8, min(s.Heads, 2), 2, 3, 3
	if change != nil {
		change(&s)
	}
	m, err := ensemble.NewNetwork(s, shape)
	if err != nil {
		t.Fatal(err)
	}
	rng := rand.New(rand.NewPCG(3, 4))
	m.Weights = m.Layout.Start(0)
	for i := range m.Weights {
		m.Weights[i] += 0.1 * float32(rng.NormFloat64())
	}
	return m
}

func differentiate(backend ops.Backend, m *ensemble.Network, batch *task.Batch) (loss, gradient []float32) {
	gradient = make([]float32, len(m.Weights))
	backend.Bind(m.Weights, gradient)
	e := model.Encoding{Context: &batch.Context, Random: batch.Random()}
	loss = []float32{backend.Differentiate(m.Model.Loss(backend.Begin(), &e, batch))}
	backend.Flush()
	return loss, gradient
}

// predict returns the means, deviations, log weights and attention weights. It answers in a second
// graph, from an encoding that was read back.
func predict(backend ops.Backend, m *ensemble.Network, batch *task.Batch) (results [4][]float32) {
	backend.Bind(m.Weights, nil)
	e := model.Encoding{Context: &batch.Context}
	m.Model.Encode(backend.Begin(), &e)
	backend.Evaluate(e.Values)
	kept := make([][]float32, len(e.Values))
	for i, v := range e.Values {
		if v.Present() {
			kept[i] = slices.Clone(backend.Read(v))
		}
	}
	g := backend.Begin()
	for i, v := range e.Values {
		if v.Present() {
			e.Values[i] = g.Input(kept[i], v.Rows, v.Cols)
		}
	}
	p := m.Model.Answer(g, &e, &batch.Target)
	outputs := []ops.Value{p.Mean, p.SD, p.LogWeight, {}}
	if p.Attention.Present() {
		outputs[3] = p.Attention.AttentionWeights()
	}
	backend.Evaluate(outputs)
	for i, v := range outputs {
		if v.Present() {
			results[i] = slices.Clone(backend.Read(v))
		}
	}
	return results
}

// checkParity runs the batches in turn on one device, so that later ones meet the padding of earlier ones.
func checkParity(t *testing.T, m *ensemble.Network, shape *task.Shape, batches ...sizes) {
	device, processor, rng := open(t).newEngine(), cpu.New(), rand.New(rand.NewPCG(1, 2))
	for _, s := range batches {
		batch := s.draw(shape, rng)
		loss, gradient := differentiate(device, m, batch)
		wantLoss, want := differentiate(processor, m, batch)
		agree(t, "loss", loss, wantLoss, 1)
		for _, p := range m.Layout.Params {
			// Some gradients, such as that of the keys' bias, are zero but for rounding.
			agree(t, "gradient of "+p.Name, p.In(gradient), p.In(want), 1e-3*largest(want))
		}
		got, expected := predict(device, m, batch), predict(processor, m, batch)
		for i, name := range []string{"mean", "deviation", "log weight", "attention"} {
			agree(t, name, got[i], expected[i], 0)
		}
	}
}

var (
	ragged = sizes{{17, 5}, {3, 19}, {0, 4}, {9, 1}}
	fewer  = sizes{{2, 3}, {6, 2}, {5, 0}}
)

func TestEveryModelMatchesTheCPU(t *testing.T) {
	for _, name := range model.Names() {
		for shapeName, shape := range map[string]*task.Shape{"curve": curve, "table": sheet} {
			t.Run(name+"/"+shapeName, func(t *testing.T) { checkParity(t, newMember(t, name, shape, nil), shape, ragged, fewer) })
		}
	}
}

func TestOtherSettingsMatchTheCPU(t *testing.T) {
	for _, c := range []struct {
		what, model string
		shape       *task.Shape
		change      func(*model.Settings)
		batches     []sizes
	}{
		{"softmax over heads", "npsa", curve, func(s *model.Settings) { s.SoftmaxOverHeads = true }, []sizes{ragged}},
		{"no noise, constant prior", "npsa", curve, func(s *model.Settings) { s.AttentionNoise, s.KeyPrior = false, false }, []sizes{ragged}},
		{"summed KL", "npsa", curve, func(s *model.Settings) { s.SumAttentionKL = true }, []sizes{ragged, fewer}},
		{"importance weights", "anp", sheet, func(s *model.Settings) { s.ImportanceDraws, s.SelfAttention = 3, true }, []sizes{ragged, fewer}},
		{"several tiles of noise", "npsa", curve, nil, []sizes{{{20, 130}, {70, 3}}}},
		{"knots", "hybrid", panel, nil, []sizes{ragged, fewer, {{0, 2}}}},
		{"knots without attention", "mixed", panel, nil, []sizes{ragged}},
		{"no x", "hybrid", noX, nil, []sizes{fewer}},
		{"one point, none, then more", "hybrid", curve, nil, []sizes{{{1, 1}}, {{0, 2}}, fewer, ragged}},
	} {
		t.Run(c.what, func(t *testing.T) { checkParity(t, newMember(t, c.model, c.shape, c.change), c.shape, c.batches...) })
	}
}

func TestPaddingMakesNoNaN(t *testing.T) {
	const rows = 17 // This is padded with a row of zeros.
	gradient := func(backend ops.Backend) []float32 {
		gradient := make([]float32, 1)
		backend.Bind([]float32{0.5}, gradient)
		g := backend.Begin()
		x, groups := g.Full(3, rows, 1).Mul(g.Weight(ops.Param{Rows: 1, Cols: 1})), g.Even(1, rows)
		pairs := x.Pairs(groups, x, groups)
		column := x.Map(ops.Log).Add(x.Map(ops.Sqrt)).Add(x.Affine(-100, 150).Map(ops.Exp).Square().Scale(1e-3))
		backend.Differentiate(pairs.Map(ops.Log).Div(pairs).RowSum().Add(column).Div(x).Sum())
		backend.Flush()
		return gradient
	}
	agree(t, "gradient", gradient(open(t).newEngine()), gradient(cpu.New()), 0)
}

func TestRaggedBatchesSeldomCompile(t *testing.T) {
	for _, name := range []string{"npsa", "gp"} {
		d, m, rng := open(t), newMember(t, name, curve, nil), rand.New(rand.NewPCG(5, 6))
		backend := d.newEngine()
		const steps, most = 60, 8
		for range steps {
			var s sizes
			for range 8 {
				s = append(s, [2]int{3 + rng.IntN(20), 3 + rng.IntN(20)})
			}
			differentiate(backend, m, s.draw(curve, rng))
		}
		if d.compilations > most {
			t.Errorf("%s compiled %d times in %d steps", name, d.compilations, steps)
		}
	}
}
