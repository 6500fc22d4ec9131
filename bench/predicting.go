//go:build unix

package main

import (
	"context"
	"fmt"
	"math"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/table"
)

func (q question) job(model string) job {
	return job{Kind: "predict", Model: model, Batch: 1, Context: len(q.seen.Y), Targets: len(q.at) / q.inputs, Inputs: q.inputs}
}

func (q question) posterior(m *trained) *heed.Posterior {
	return must(m.ConditionFloats(q.seen.X, q.seen.Y))
}

// answer predicts the targets and reads each one's mean and deviation.
func (q question) answer(p *heed.Posterior) {
	sum := 0.0
	for _, prediction := range must(p.PredictFloats(q.at)) {
		sum += prediction.Mean() + prediction.StdDev()
	}
	if math.IsNaN(sum) {
		check(fmt.Errorf("%v: a prediction is not a number", q.job("")))
	}
}

// api returns bursts of conditioning and answering through the Go API.
func (b *bench) api(m *trained, q question) contender {
	return b.repeat(func() { q.answer(q.posterior(m)) })
}

func (b *bench) manyTargets() {
	q, oneDraw := newQuestion(24, 200_000, 1), defaultNPSA
	oneDraw.draws = 1
	took := b.race(b.on(torch, q.job("npsa")), b.api(b.model(oneDraw), q), b.command(b.args("predict", b.model(defaultNPSA), q, ".csv")...))
	header("`npsa`, 24 context rows, 200,000 targets", "heed", "PyTorch's forward pass, one draw", "Ratio")
	againstPeer("Go API, one draw of z", took[1], took[0])
	againstPeer("`heed predict`: default draws and quantiles, CSV in and out", took[2], took[0])
}

func (b *bench) oneTarget() {
	q, one, all := newQuestion(20, 1, 1), b.model(oneHybrid), b.model(allHybrid)
	took := b.race(b.on(torch, q.job("hybrid")), b.api(one, q), b.api(all, q))
	header("`hybrid`, 20 context rows, 1 target", "heed", "PyTorch, one network", "Ratio")
	againstPeer("Go API, one network", took[1], took[0])
	row("Go API, default ensemble", duration(took[2]), "", "")

	header("The same question", "One network", "Default ensemble")
	// To standard output, as a person would ask.
	command := func(m *trained) contender {
		args := b.args("predict", m, q, ".csv")
		return b.command(args[:len(args)-2]...)
	}
	took = b.race(command(one), command(all))
	row("`heed predict`, start to exit", duration(took[0]), duration(took[1]))

	var loads []contender
	for _, m := range []*trained{one, all} {
		s := b.serve(m)
		defer s.Stop()
		loads = append(loads, b.load(post(s, "/v1/predict", q.body())))
	}
	took = b.race(loads...)
	row("`heed serve`, requests", perSecond(1/took[0]), perSecond(1/took[1]))
}

// quick returns a bench for cells that are many.
func (b *bench) quick() *bench {
	b.heed()
	short := *b
	short.rounds, short.burst = min(b.rounds, 3), b.burst/3
	return &short
}

func (b *bench) shapes() {
	models := []string{"npsa", "tnp", "hybrid"}
	header("Context", "Targets", "Inputs", "`npsa`", "Against PyTorch", "`tnp`", "Against PyTorch", "`hybrid`", "Against PyTorch")
	for _, size := range []struct {
		context, targets, inputs int
		// PyTorch would regress on every row of a context that heed samples, and a million targets would only repeat a smaller ratio.
		alone bool
	}{
		{1, 1, 1, false}, {7, 13, 3, false}, {100, 1000, 1, false}, {101, 1009, 50, false}, {997, 1, 3, false}, {1000, 1000, 3, false},
		{23, 30_011, 3, false}, {10_000, 1000, 1, true}, {20, 1_000_000, 1, true},
	} {
		q := newQuestion(size.context, size.targets, size.inputs)
		cells := []string{count(size.context), count(size.targets), count(size.inputs)}
		for _, name := range models {
			var peer contender
			short := b.quick()
			if size.alone {
				short.rounds = 1
			} else {
				peer = short.on(torch, q.job(name))
			}
			took := short.race(short.api(b.model(recipe{model: name, inputs: size.inputs, networks: 1, draws: 1}), q), peer)
			cells = append(cells, duration(took[0]), lead(took[1], took[0]))
		}
		row(cells...)
	}
}

// curves is how many are sampled at a time.
const curves = 10

func (q question) sample(p *heed.Posterior) {
	must(p.SampleFloats(context.Background(), q.at, curves, 0))
}

func (b *bench) everyModel() {
	short, many, few, one := b.quick(), newQuestion(24, 1000, 1), newQuestion(24, 50, 1), newQuestion(24, 1, 1)
	header("Model", "Step, 16 × (24 + 13)", "Condition on 24 rows", "Predict 1,000", "Sample 10 curves of 50", "Command, 1,000", "HTTP, 1 target")
	for _, name := range heed.Models() {
		m := b.model(recipe{model: name, inputs: 1, networks: 1})
		p, s := many.posterior(m), b.serve(m)
		cells := []string{"`" + name + "`"}
		for _, took := range short.race(
			short.ours(usualStep(name).asTrained()),
			short.repeat(func() { many.posterior(m) }),
			short.repeat(func() { many.answer(p) }),
			short.repeat(func() { few.sample(p) }),
			short.command(b.args("predict", m, many, ".csv")...),
			short.repeat(post(s, "/v1/predict", one.body())),
		) {
			cells = append(cells, duration(took))
		}
		s.Stop()
		row(cells...)
	}
}

func (b *bench) interfaces() {
	short, ctx := b.quick(), context.Background()
	header("One `hybrid` network", "Context", "Targets", "Inputs", "Go API on tables", "Command", "HTTP")
	for _, c := range []struct {
		verb                     string
		context, targets, inputs int
	}{
		{"predict", 1, 1, 1}, {"predict", 37, 1009, 3}, {"predict", 101, 1009, 50}, {"predict", 10_000, 1000, 1}, {"predict", 20, 10_000, 1},
		{"sample", 20, 13, 1}, {"sample", 101, 499, 3},
	} {
		m, q := b.model(recipe{model: "hybrid", inputs: c.inputs, networks: 1, draws: 1}), newQuestion(c.context, c.targets, c.inputs)
		s, args, body := b.serve(m), b.args(c.verb, m, q, ".csv"), q.body()
		seen, at := q.tables()
		call := func() (*table.Table, []heed.Warning, error) { return m.Predict(ctx, seen, at, heed.PredictOptions{}) }
		if c.verb == "sample" {
			call = func() (*table.Table, []heed.Warning, error) {
				return m.Sample(ctx, seen, at, heed.SampleOptions{N: curves})
			}
			args, body["n"] = append(args, "-n", fmt.Sprint(curves)), curves
		}
		took := short.race(short.repeat(func() { _, _, err := call(); check(err) }), short.command(args...), short.repeat(post(s, "/v1/"+c.verb, body)))
		s.Stop()
		row(c.verb, count(c.context), count(c.targets), count(c.inputs), duration(took[0]), duration(took[1]), duration(took[2]))
	}
}

// manyTasks asks about the same rows in two orders. Files are often sorted by time and not by task.
func (b *bench) manyTasks() {
	const tasks, context, targets = 500, 20, 60
	withTasks := func(rows int, taskOf func(row int) int) *table.Table {
		ids := make([]int, tasks*rows)
		for row := range ids {
			ids[row] = taskOf(row)
		}
		return must(toTable(readings(newRandom(), 0, len(ids), 1), 1).With(table.Ints("task", ids)))
	}
	short, seen := b.quick(), b.save("tasks-seen.csv", withTasks(context, func(row int) int { return row % tasks }))
	sorted := b.save("sorted.csv", withTasks(targets, func(row int) int { return row / targets }))
	interleaved := b.save("interleaved.csv", withTasks(targets, func(row int) int { return row % tasks }))
	header("`heed predict`, 500 tasks of 20 context rows and 60 targets", "Task by task", "Interleaved")
	for i, r := range []recipe{oneHybrid, allHybrid} {
		args := []string{"predict", b.model(r).path, "--context", seen, "--at"}
		took := short.race(short.command(append(args, sorted)...), short.command(append(args, interleaved)...))
		row([]string{"One `hybrid` network", "Default ensemble"}[i], duration(took[0]), duration(took[1]))
	}
}

func (b *bench) formats() {
	short, m, q := b.quick(), b.model(oneHybrid), newQuestion(20, 50_000, 1)
	wide := toTable(randomTask(newRandom(), 50_000, 4), 4)
	header("50,000 rows", "Write 5 columns", "Read them as numbers", "`heed predict`, in and out")
	for _, extension := range []string{".csv", ".csv.gz", ".jsonl", ".parquet", ".xlsx"} {
		path := b.save("wide"+extension, wide)
		took := short.race(
			short.repeat(func() { check(wide.Write(path)) }),
			short.repeat(func() {
				for _, c := range must(table.Read(path)).Columns() {
					must(c.Floats(table.Format{Kind: table.Number}))
				}
			}),
			short.command(b.args("predict", m, q, extension)...),
		)
		row("`"+extension+"`", duration(took[0]), duration(took[1]), duration(took[2]))
	}
}
