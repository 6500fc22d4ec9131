//go:build unix

package main

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"time"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/fit"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/table"
)

func (b *bench) limits() {
	header("Input", "Time", "Memory")
	b.streamedTargets()
	b.trainingRows()
	header("Case", "Figure")
	b.largeContext()
	b.checkpoints()
}

// tenfold reports the costs of a job and of one ten times its size.
func tenfold(what string, size int, measure func(size int) cost) {
	for _, n := range []int{size / 10, size} {
		c := measure(n)
		row(count(n)+" "+what, duration(c.Seconds), megabytes(c.Bytes))
	}
}

func (b *bench) streamedTargets() {
	const chunk = 100_000
	m := b.model(oneHybrid)
	seen, at := newQuestion(20, chunk, 1).tables()
	tenfold("targets", 10_000_000, func(size int) cost {
		path := b.write("streamed.csv", size/chunk, func(int) *table.Table { return at })
		return b.measure("predict", m.path, "--context", b.save("seen.csv", seen), "--at", path)
	})
}

func (b *bench) trainingRows() {
	const rowsPerTask = 100
	tenfold("training rows", 5_000_000, func(size int) cost {
		return b.measure(append(b.trainingArgs(size/rowsPerTask, rowsPerTask), "--steps", "12", "--ensemble", "1")...)
	})
}

func (b *bench) largeContext() {
	const rows, few = 50_000, 500
	m, all := b.model(allHybrid), newQuestion(rows, 1000, 1)
	row("A context of 50,000 rows, 1,000 targets: time", duration(b.measure(b.args("predict", m, all, ".csv")...).Seconds))

	distance := func(q question) float64 {
		squares := 0.0
		for i, p := range must(q.posterior(m).PredictFloats(q.at)) {
			squares += math.Pow(p.Mean()-curve(q.at[i], 0), 2)
		}
		return math.Sqrt(squares)
	}
	some := all
	some.seen = heed.Points{X: all.seen.X[:few], Y: all.seen.Y[:few]}
	row("The same: error of the mean, against that from 500 of the rows", times(distance(all)/distance(some)))
}

// checkpoints times them within a run, since the difference of two runs would be lost in noise.
func (b *bench) checkpoints() {
	seen := must(table.Read(b.trainingArgs(200, 40)[1]))
	columns, data, err := schema.Learn(seen, schema.Roles{Task: []string{"task"}, X: []string{"x1"}, Y: []string{"y"}})
	s := must(fit.Defaults("hybrid"))
	s.Steps, s.Checkpoint = 600, filepath.Join(b.dir, "checkpoint")
	start := time.Now()
	saving := must(fit.Run(context.Background(), fit.Table{Schema: must(columns, err), Data: data}, s)).Saving.Seconds()
	took := time.Since(start).Seconds()
	row(fmt.Sprintf("Checkpoints of the default model, in %s: share of the time", duration(took)), percent(saving/took))
}
