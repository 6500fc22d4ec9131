//go:build unix

package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/table"
)

// measured returns tasks of so many rows, in which one level is read in every way.
func measured(rng *rand.Rand, tasks, rows int) *table.Table {
	var text strings.Builder
	text.WriteString("task,x,lab,dose,number,count,flag,class,assay\n")
	for task := range tasks {
		phase := 2 * math.Pi * rng.Float64()
		for row := range rows {
			x := 4 * float64(row) / float64(rows)
			y := curve(x, phase) + 5*noise*rng.NormFloat64()
			assay := fmt.Sprintf("%.4f", y)
			if y < -0.6 {
				assay = "<-0.6"
			}
			fmt.Fprintf(&text, "%d,%.4f,%.4f,%d,%.4f,%d,%v,%c,%s\n", task, x, y+rng.NormFloat64(), rng.IntN(5)/4, y, int(math.Exp(1.5*y)), y > 0, 'a'+int(min(max(1.5*y+2, 0), 3)), assay)
		}
	}
	return must(table.ReadFrom(strings.NewReader(text.String()), "measured.csv"))
}

func (b *bench) kinds() {
	ctx, rng := context.Background(), newRandom()
	past, seen, at, one, many := measured(rng, 100, 20), measured(rng, 500, 12), measured(rng, 500, 12), measured(rng, 1, 12), measured(rng, 1, 50_000)
	at, many = must(table.New(at.Columns()[:2]...)), must(table.New(many.Columns()[:2]...))
	header("y and inputs", "Training", "Predicting 500 tasks", "50,000 targets of one")
	var plain []float64
	for _, c := range []struct {
		name, y      string
		past, events []string
	}{
		{name: "A number", y: "number"}, {name: "Counts", y: "count"}, {name: "Yes or no", y: "flag"}, {name: "Four classes", y: "class"},
		{name: "Censored", y: "assay"}, {name: "A past input", y: "number", past: []string{"lab"}}, {name: "Events", y: "number", events: []string{"dose"}},
	} {
		cfg, start := heed.Config{Task: []string{"task"}, X: []string{"x"}, Y: []string{c.y}, Forecast: "x", Past: c.past, Events: c.events}, b.now()
		must(heed.Train(ctx, past, cfg))
		took := []float64{(b.now() - start).Seconds()}
		cfg.Ensemble, cfg.Steps = 1, 300
		m := must(heed.Train(ctx, past, cfg))
		predict := func(seen, at *table.Table) contender {
			return b.repeat(func() {
				_, _, err := m.Predict(ctx, seen, at, heed.PredictOptions{})
				check(err)
			})
		}
		if took = append(took, b.race(predict(seen, at), predict(one, many))...); plain == nil {
			plain = took
			row(c.name, duration(took[0]), duration(took[1]), duration(took[2]))
			continue
		}
		row(c.name, times(took[0]/plain[0]), times(took[1]/plain[1]), times(took[2]/plain[2]))
	}
}
