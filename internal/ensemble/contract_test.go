package ensemble_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/heed-np/heed/internal/cpu"
	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/model"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/parallel"
	"github.com/heed-np/heed/internal/score"
	"github.com/heed-np/heed/internal/task"
	"github.com/heed-np/heed/internal/train"
)

// subject is one model on points of one shape, with weights that have left their start.
type subject struct {
	*testing.T
	*ensemble.Ensemble
	member      *ensemble.Network
	rng         *rand.Rand
	context, at task.Points
}

// TestContract holds what is true of every model.
func TestContract(t *testing.T) {
	varying, constant, y := task.Input{Low: -2, High: 2, Gap: 0.1}, task.Input{Low: -2, High: 2}, task.Output{Low: -3, High: 3}
	labels := []task.Label{{Size: 3, Rows: []int{0, 9, 9}}, {Size: 5, Rows: []int{1, 9, 9, 9, 9}}}
	knots := &task.Knots{Inputs: []int{1, 2}, At: [][]float32{{-0.5, -0.5}, {-0.5, 0.5}, {0, 0}, {0.5, -0.5}, {0.5, 0.5}}, Rows: []int{3, 4, 5, 6, 7}}
	shapes := map[string]*task.Shape{
		"curve":       {Inputs: []task.Input{varying}, Outputs: []task.Output{y}},
		"table":       {Inputs: []task.Input{constant, varying}, Labels: labels, Outputs: []task.Output{y, y, y}},
		"knots":       {Inputs: []task.Input{constant, varying, varying}, Labels: labels[:1], Outputs: []task.Output{y}, Knots: knots},
		"labels only": {Labels: labels[:1], Outputs: []task.Output{y}},
		"no x":        {Outputs: []task.Output{y, y}},
	}
	clauses := map[string]func(s *subject){
		"context order changes nothing":       (*subject).contextOrder,
		"other rows change nothing":           (*subject).otherRows,
		"threads change nothing":              (*subject).threads,
		"the context matters":                 (*subject).contextMatters,
		"awkward contexts are answered":       (*subject).awkwardContexts,
		"a gap is an absent row":              (*subject).gaps,
		"target y is never read":              (*subject).targetY,
		"tasks that share a graph stay apart": (*subject).sharedGraph,
		"warm work allocates nothing":         (*subject).allocations,
		"a bare graph has the same shapes":    (*subject).bareGraph,
	}
	for _, name := range model.Names() {
		for shapeName, shape := range shapes {
			if name == "convcnp" && len(shape.Inputs) == 0 {
				continue // It refuses these: its grid needs an axis.
			}
			if shape.Knots != nil && !model.TraitsOf(name).Regresses {
				continue // It ignores them.
			}
			for clause, check := range clauses {
				t.Run(name+"/"+shapeName+"/"+clause, func(t *testing.T) { check(newSubject(t, name, shape)) })
			}
		}
	}
}

func TestThreadsShareALargeContext(t *testing.T) {
	s := newSubject(t, "hybrid", new(task.Bare(2, 1)))
	other := newSubject(t, "mixed", s.Shape).member
	s.Members, s.Shares, s.Calibration = append(s.Members, other, other), []float32{0.5, 0.3, 0.2}, []score.Calibration{{MaxContext: 10}}
	context := s.draw(90)
	s.same(s.numbers(s.Sketch(context).Complete(3), s.at), s.predict(context, s.at), 0)
}

func newSubject(t *testing.T, name string, shape *task.Shape) *subject {
	settings, err := model.Defaults(name)
	if err != nil {
		t.Fatal(err)
	}
	settings.Width, settings.Draws = 16, min(settings.Draws, 6)
	member, err := ensemble.NewNetwork(settings, shape)
	if err != nil {
		t.Fatal(err)
	}
	s := &subject{T: t, Ensemble: &ensemble.Ensemble{Shape: shape, Members: []ensemble.Member{member}, Shares: []float32{1}}, member: member, rng: rand.New(rand.NewPCG(1, 2))}
	member.Weights = member.Layout.Start(0)
	for i := range member.Weights {
		member.Weights[i] += 0.15 * float32(s.rng.NormFloat64())
	}
	s.context, s.at = s.draw(13), s.draw(7)
	return s
}

var gap = float32(math.NaN())

// draw returns random points. With several outputs, every third row has a gap.
func (s *subject) draw(rows int) task.Points {
	p := task.Points{Rows: rows}
	for row := range rows {
		for range s.Shape.Inputs {
			p.X = append(p.X, 2*s.rng.Float32()-1)
		}
		for _, label := range s.Shape.Labels {
			p.Labels = append(p.Labels, s.rng.Int32N(int32(label.Size)))
		}
		for range s.Shape.Outputs {
			p.Y = append(p.Y, 2*s.rng.Float32()-1)
		}
		if len(s.Shape.Outputs) > 1 && row%3 == 0 {
			p.Y[len(p.Y)-1] = gap
		}
	}
	return p
}

func joined(parts ...task.Points) (all task.Points) {
	for _, part := range parts {
		all.Append(part)
	}
	return all
}

// numbers returns all that a posterior says of some rows, having checked that it is a distribution.
func (s *subject) numbers(posterior *ensemble.Posterior, at task.Points) (numbers []float32) {
	var p ensemble.Predictions
	posterior.Predict(&p, at)
	for i := range p.Rows * p.Outputs {
		m, total := p.At(i/p.Outputs, i%p.Outputs), float32(0)
		for c, weight := range m.Weight {
			if total += weight; !(m.SD[c] > 0) || m.Mean[c]-m.Mean[c] != 0 || m.SD[c] >= 1e6 {
				s.Errorf("a component has mean %v and deviation %v", m.Mean[c], m.SD[c])
			}
		}
		if !(total > 0.999 && total < 1.001) {
			s.Errorf("the weights sum to %v", total)
		}
		numbers = append(numbers, slices.Concat(m.Weight, m.Mean, m.SD)...)
	}
	return numbers
}

func (s *subject) predict(context, at task.Points) []float32 {
	return s.numbers(s.Condition(context), at)
}

// same fails unless the numbers agree to a share of the largest.
func (s *subject) same(got, want []float32, tolerance float32) {
	s.Helper()
	if len(got) != len(want) {
		s.Fatalf("got %d numbers, want %d", len(got), len(want))
	}
	tolerance *= max(slices.Max(want), -slices.Min(want))
	for i := range want {
		if !(max(got[i]-want[i], want[i]-got[i]) <= tolerance) {
			s.Fatalf("number %d is %v, want %v", i, got[i], want[i])
		}
	}
}

const rounding = 2e-5

func (s *subject) contextOrder() {
	s.same(s.predict(joined(s.context.Slice(9, 13), s.context.Slice(0, 9)), s.at), s.predict(s.context, s.at), 0)
}

func (s *subject) otherRows() {
	far := s.draw(300)
	for i := range far.X {
		far.X[i] *= 50
	}
	var alone []float32
	for row := range s.at.Rows {
		alone = append(alone, s.predict(s.context, s.at.Slice(row, row+1))...)
	}
	among := s.predict(s.context, joined(far, s.at))
	s.same(among[len(among)-len(alone):], alone, rounding)
}

// episodes is a train.Source that picks among its own.
type episodes []task.Episode

func (list episodes) Draw(e *task.Episode, rng *rand.Rand) {
	picked := &list[rng.IntN(len(list))]
	e.Reset()
	e.Context.Append(picked.Context)
	e.Target.Append(picked.Target)
}

func (s *subject) episodes() episodes {
	return episodes{{Context: s.context, Target: s.at}, {Target: s.draw(2)}, {Context: s.draw(1), Target: s.draw(1)}, {Context: s.draw(5), Target: s.draw(9)}}
}

func (s *subject) trainer(source train.Source, threads int) *train.Trainer {
	trainer := train.New(train.Job{
		Network: s.member.Model, Layout: s.member.Layout, Shape: s.Shape, Source: source, Optimiser: train.Optimiser{Rate: 1e-3},
		Batch: 5, Threads: threads, Backends: train.NewPool(func() ops.Backend { return cpu.New() }),
	})
	s.Cleanup(trainer.Close)
	return trainer
}

func (s *subject) advance(trainer *train.Trainer) {
	if err := trainer.Advance(100); err != nil || trainer.Skipped > 0 {
		s.Fatalf("a step failed or was not finite: %v", err)
	}
}

func (s *subject) threads() {
	posterior, answers := s.Condition(s.context), make([][]float32, 8)
	parallel.For(len(answers), 4, func(i int) { answers[i] = slices.Concat(s.numbers(posterior, s.at), s.predict(s.context, s.at)) })
	for _, answer := range answers {
		s.same(answer, slices.Repeat(s.numbers(posterior, s.at), 2), 0)
	}

	source := s.episodes()
	one, three := s.trainer(source, 1), s.trainer(source, 3)
	s.advance(one)
	s.advance(three)
	s.same(three.First, one.First, 10*rounding) // After one step, the first moment is in proportion to the gradient.
}

func (s *subject) contextMatters() {
	other := joined(s.context)
	for i := range other.Y {
		other.Y[i]++
	}
	if slices.Equal(s.predict(other, s.at), s.predict(s.context, s.at)) {
		s.Error("the context's y changes nothing")
	}
}

func (s *subject) awkwardContexts() {
	repeated, spread := s.draw(40), s.draw(3)
	clear(repeated.X)
	clear(repeated.Labels)
	for i := range spread.X {
		spread.X[i] *= 1e4
	}
	one := s.context.Slice(0, 1)
	for _, context := range []task.Points{{}, one, joined(one, one, one), repeated, spread} {
		s.predict(context, joined(s.at, context))
	}
	s.predict(s.context, task.Points{})
}

func (s *subject) gaps() {
	blank := s.draw(2)
	for i := range blank.Y {
		blank.Y[i] = gap
	}
	s.same(s.predict(joined(blank, s.context), s.at), s.predict(s.context, s.at), 0)
}

// direct encodes and answers a batch in one graph, as training does.
func (s *subject) direct(g *ops.Graph, batch *task.Batch, r ops.Random) model.Prediction {
	e := model.Encoding{Context: &batch.Context, Random: r}
	s.member.Model.Encode(g, &e)
	return s.member.Model.Answer(g, &e, &batch.Target)
}

// batch gives each episode a key by its number, counting from first.
func (s *subject) batch(first int, list ...task.Episode) *task.Batch {
	var batch task.Batch
	batch.Reset(s.Shape)
	for i := range list {
		batch.Add(&list[i], uint64(first+i))
	}
	return &batch
}

func (s *subject) loss(g *ops.Graph, batch *task.Batch) ops.Value {
	return s.member.Model.Loss(g, &model.Encoding{Context: &batch.Context, Random: batch.Random()}, batch)
}

func (s *subject) engine(gradient []float32) *cpu.Engine {
	engine := cpu.New()
	engine.Bind(s.member.Weights, gradient)
	return engine
}

func (s *subject) means(batch *task.Batch, r ops.Random) []float32 {
	engine := s.engine(nil)
	p := s.direct(engine.Begin(), batch, r)
	engine.Evaluate([]ops.Value{p.Mean, p.SD})
	return slices.Concat(engine.Read(p.Mean), engine.Read(p.SD))
}

func (s *subject) targetY() {
	other := s.at
	other.Y = s.draw(s.at.Rows).Y
	s.same(s.predict(s.context, other), s.predict(s.context, s.at), 0)

	batch := s.batch(0, task.Episode{Context: s.context, Target: s.at})
	for _, r := range []ops.Random{{}, batch.Random()} {
		blind := *batch
		blind.Target.Y, blind.Target.Seen = nil, nil
		s.same(s.means(&blind, r), s.means(batch, r), 0)
	}
}

func (s *subject) sharedGraph() {
	list := s.episodes()
	differentiate := func(perGraph int) (loss, gradient []float32) {
		loss, gradient = make([]float32, 1), make([]float32, s.member.Layout.Size)
		engine := s.engine(gradient)
		for first := 0; first < len(list); first += perGraph {
			loss[0] += engine.Differentiate(s.loss(engine.Begin(), s.batch(first, list[first:first+perGraph]...)))
		}
		engine.Flush()
		return loss, gradient
	}
	loss, gradient := differentiate(len(list))
	wantLoss, wantGradient := differentiate(1)
	s.same(loss, wantLoss, rounding)
	s.same(gradient, wantGradient, 10*rounding)
}

func (s *subject) allocations() {
	trainer, posterior := s.trainer(s.episodes()[:1], 2), s.Condition(s.context)
	var p ensemble.Predictions
	work := func() {
		s.advance(trainer)
		posterior.Predict(&p, s.at)
	}
	work()
	if count := testing.AllocsPerRun(2, work); count > 0 {
		s.Errorf("a warm step and a prediction allocate %v times", count)
	}
}

// bareGraph records on a graph that can compute nothing, and on the CPU, whose values must have the
// sizes that the bare one declared.
func (s *subject) bareGraph() {
	batch, engine := s.batch(0, s.episodes()...), s.engine(nil)
	record := func(g *ops.Graph) []ops.Value {
		p := s.direct(g, batch, ops.Random{})
		if p.Mean.Rows != batch.Target.Rows() || p.Mean.Cols != len(s.Shape.Outputs)*p.Components {
			s.Errorf("the means are %d×%d", p.Mean.Rows, p.Mean.Cols)
		}
		return []ops.Value{p.Mean, p.SD, s.loss(g, batch)}
	}
	var bare ops.Graph
	declared, g := record(&bare), engine.Begin()
	computed := record(g)
	engine.Evaluate(computed)
	for i, v := range declared {
		if got := len(engine.Read(computed[i])); got != v.Rows*v.Cols {
			s.Errorf("value %d has %d elements, and was declared as %d×%d", i, got, v.Rows, v.Cols)
		}
	}
	if !slices.EqualFunc(bare.Nodes, g.Nodes, func(a, b ops.Node) bool { return a.Signature == b.Signature }) {
		s.Error("the two recordings differ")
	}
}
