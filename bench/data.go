//go:build unix

package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/fit"
	"github.com/heed-np/heed/internal/task"
	"github.com/heed-np/heed/table"
)

// noise is the deviation of a reading from its curve.
const noise = 0.1

// curve is the family of all the data here and in the peers: a sine of the first input.
func curve(x, phase float64) float64 { return math.Sin(2*x + phase) }

// readings draws rows of one task.
func readings(rng *rand.Rand, phase float64, rows, inputs int) heed.Points {
	p := heed.Points{X: make([]float64, rows*inputs), Y: make([]float64, rows)}
	for i := range p.X {
		p.X[i] = 4*rng.Float64() - 2
	}
	for i := range p.Y {
		p.Y[i] = curve(p.X[i*inputs], phase) + noise*rng.NormFloat64()
	}
	return p
}

func randomTask(rng *rand.Rand, rows, inputs int) heed.Points {
	return readings(rng, 2*math.Pi*rng.Float64(), rows, inputs)
}

func newRandom() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// episodes is a training source of a job's sizes. Like the peers, it makes its data beforehand.
type episodes []task.Episode

func newEpisodes(j job, size int) episodes {
	single := func(values []float64) []float32 {
		narrow := make([]float32, len(values))
		for i, v := range values {
			narrow[i] = float32(v)
		}
		return narrow
	}
	all, rng, rows := make(episodes, size), newRandom(), j.Context+j.Targets
	for i := range all {
		drawn := randomTask(rng, rows, j.Inputs)
		p := task.Points{Rows: rows, X: single(drawn.X), Y: single(drawn.Y)}
		all[i] = task.Episode{Context: p.Slice(0, j.Context), Target: p.Slice(j.Context, rows)}
	}
	return all
}

func (all episodes) Draw(e *task.Episode, rng *rand.Rand) {
	chosen := &all[rng.IntN(len(all))]
	e.Reset()
	e.Context.Append(chosen.Context)
	e.Target.Append(chosen.Target)
}

func inputNames(inputs int) []string {
	names := make([]string, inputs)
	for i := range names {
		names[i] = fmt.Sprint("x", i+1)
	}
	return names
}

// toTable returns the points with six decimals, and with no y column if they have no y.
func toTable(p heed.Points, inputs int) *table.Table {
	var columns []*table.Column
	step := []float64{1e-6}
	for i, name := range inputNames(inputs) {
		values := make([]float64, len(p.X)/inputs)
		for row := range values {
			values[row] = p.X[row*inputs+i]
		}
		columns = append(columns, table.Rounded(name, values, step))
	}
	if p.Y != nil {
		columns = append(columns, table.Rounded("y", p.Y, step))
	}
	return must(table.New(columns...))
}

// write returns the path of a new file of so many chunks.
func (b *bench) write(name string, chunks int, chunk func(i int) *table.Table) string {
	path := filepath.Join(b.dir, name)
	w := must(table.Create(path))
	defer w.Discard()
	for i := range chunks {
		check(w.Write(chunk(i)))
	}
	check(w.Close())
	return path
}

func (b *bench) save(name string, t *table.Table) string {
	return b.write(name, 1, func(int) *table.Table { return t })
}

// trainingArgs writes a table of tasks, and returns the arguments that train on it.
func (b *bench) trainingArgs(tasks, rows int) []string {
	rng := newRandom()
	path := b.write(fmt.Sprint("tasks", tasks, ".csv"), tasks, func(i int) *table.Table {
		return must(toTable(randomTask(rng, rows, 1), 1).With(table.Ints("task", slices.Repeat([]int{i}, rows))))
	})
	return []string{"train", path, "--task", "task", "--x", "x1", "--y", "y", "-o", filepath.Join(b.dir, "trained.heed")}
}

// recipe describes a model. A zero number of networks or draws is the default.
type recipe struct {
	model                          string
	inputs, networks, draws, steps int
}

// The models that the targets name. They are trained enough for their mixtures to be like real ones.
var (
	defaultNPSA = recipe{model: "npsa", inputs: 1, steps: 100}
	oneHybrid   = recipe{model: "hybrid", inputs: 1, networks: 1, steps: 300}
	allHybrid   = recipe{model: "hybrid", inputs: 1, networks: 8, steps: 60} // as a default run has on a small table
)

// trained is a model and its file.
type trained struct {
	*heed.Model
	path string
}

func (b *bench) model(r recipe) *trained {
	if b.models[r] == nil {
		const tasks, rows = 120, 30
		cfg := heed.Config{X: inputNames(r.inputs), Model: r.model, Ensemble: r.networks, Steps: max(r.steps, 1)}
		cfg.Network = func(n *heed.Network) {
			if n.Draws = cmp.Or(r.draws, n.Draws); r.networks == 1 { // as wide as its twin
				n.Width = must(fit.Defaults(n.Name)).Network.Width
			}
		}
		draw := func(rng *rand.Rand) heed.Points { return randomTask(rng, rows, r.inputs) }
		m := &trained{must(heed.TrainSimulator(context.Background(), tasks, draw, cfg)), filepath.Join(b.dir, fmt.Sprint(len(b.models), ".heed"))}
		check(m.Save(m.path))
		b.models[r] = m
	}
	return b.models[r]
}

// question is a context and targets of one task, whose phase is 0.
type question struct {
	seen   heed.Points
	at     []float64
	inputs int
}

func newQuestion(context, targets, inputs int) question {
	rng := newRandom()
	at := readings(rng, 0, targets, inputs).X
	return question{readings(rng, 0, context, inputs), at, inputs}
}

func (q question) tables() (seen, at *table.Table) {
	return toTable(q.seen, q.inputs), toTable(heed.Points{X: q.at}, q.inputs)
}

func (q question) body() map[string]any {
	seen, at := q.tables()
	return map[string]any{"context": seen, "at": at}
}

// args writes the question in a format, and returns a command that answers it in the same format.
func (b *bench) args(verb string, m *trained, q question, extension string) []string {
	seen, at := q.tables()
	name := fmt.Sprintf("%d-%d-%d%s", seen.Len(), at.Len(), q.inputs, extension)
	return []string{verb, m.path, "--context", b.save("seen"+name, seen), "--at", b.save("at"+name, at), "-o", filepath.Join(b.dir, "out"+extension)}
}
