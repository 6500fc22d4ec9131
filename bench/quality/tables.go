package main

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/table"
)

// A folder holds a table cut by task: train.csv, the new tasks' context.csv and targets.csv, the columns'
// roles in columns.json, and other methods' CRPS in rivals.json.
type folder string

func (f folder) table(name string) *table.Table {
	return must(table.Read(filepath.Join(string(f), name)))
}

func (f folder) decode(name string, into any) {
	check(json.Unmarshal(must(os.ReadFile(filepath.Join(string(f), name))), into))
}

// columns returns the settings with the columns' roles filled in.
func (f folder) columns(cfg heed.Config) heed.Config {
	var roles struct {
		Task, Y, Forecast string
		X, Categorical    []string
	}
	f.decode("columns.json", &roles)
	cfg.Task, cfg.X, cfg.Y, cfg.Forecast = []string{roles.Task}, roles.X, []string{roles.Y}, roles.Forecast
	cfg.Categorical = roles.Categorical
	return cfg
}

// score returns a model's scores on the folder's new tasks. For yes or no and ratings that are written as
// numbers, the CRPS is replaced by the exact sum over thresholds, by which the rivals were scored.
func (f folder) score(m *heed.Model) heed.Scores {
	seen, at := f.table("context.csv"), f.table("targets.csv")
	s := must(m.EvaluateAt(context.Background(), seen, at, heed.EvaluateOptions{})).Outputs[0].All
	var truth struct {
		Y      string
		Levels []string
	}
	if f.decode("columns.json", &truth); truth.Levels == nil || s.LogLoss != nil {
		return s
	}
	numbers := func(t *table.Table, name string) []float64 {
		return must(must(t.Column(name)).Floats(table.Format{Kind: table.Number}))
	}
	s.CRPS.Value = 0
	for _, level := range truth.Levels[:len(truth.Levels)-1] {
		limit := must(strconv.ParseFloat(level, 64))
		out, _, err := m.Predict(context.Background(), seen, at, heed.PredictOptions{Above: map[string]float64{"": limit}})
		check(err)
		ys := numbers(at, truth.Y)
		for row, chance := range numbers(out, truth.Y+"_p_above") {
			if ys[row] > limit {
				chance = 1 - chance
			}
			s.CRPS.Value += chance * chance / float64(len(ys))
		}
	}
	return s
}

// tables trains on each folder and sets the error on its new tasks against the best rival's.
func tables(flags *flag.FlagSet, cfg *heed.Config) func() {
	past := flags.Int("past", 0, "train on only so many past tasks, drawn by the seed")
	return func() {
		var logRatio, seconds float64
		fmt.Println("| Table | Error | Best rival | Ratio | In 90% interval | Training |")
		for _, path := range flags.Args() {
			f, start := folder(path), time.Now()
			c, data := f.columns(*cfg), f.table("train.csv")
			if *past > 0 {
				data = someTasks(data, c.Task[0], *past, c.Seed)
			}
			m := must(heed.Train(context.Background(), data, c))
			took, s, covered := time.Since(start), f.score(m), ""
			var rivals map[string]float64
			f.decode("rivals.json", &rivals)
			best := slices.Min(slices.Collect(maps.Values(rivals)))
			if s.Intervals != nil {
				covered = fmt.Sprintf("%.1f%%", 100*s.Interval(0.9).Coverage.Value)
			}
			fmt.Printf("| %s | %.4g ± %.2g | %.4g | %.3f | %s | %.0f s |\n", filepath.Base(path), s.CRPS.Value, s.CRPS.StdErr, best, s.CRPS.Value/best, covered, took.Seconds())
			logRatio, seconds = logRatio+math.Log(s.CRPS.Value/best), seconds+took.Seconds()
		}
		fmt.Printf("| mean | | | %.3f | | %.1f s |\n", math.Exp(logRatio/float64(flags.NArg())), seconds/float64(flags.NArg()))
	}
}

// someTasks returns the rows of so many tasks, drawn at random.
func someTasks(t *table.Table, task string, count int, seed uint64) *table.Table {
	tasks := byTask(t, task)
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(tasks), func(i, j int) { tasks[i], tasks[j] = tasks[j], tasks[i] })
	some := tasks[0]
	for _, next := range tasks[1:min(count, len(tasks))] {
		some = stack(some, next)
	}
	return some
}

// parts trains variants on two thirds of each train.csv, and prints their CRPS on the rest as a ratio to
// that of one hybrid network.
func parts(flags *flag.FlagSet, cfg *heed.Config) func() {
	variants := []struct {
		name   string
		change func(c *heed.Config)
	}{
		{"One `hybrid` network", func(*heed.Config) {}},
		{"`gp`: regression alone", func(c *heed.Config) { c.Model = "gp" }},
		{"`mixed`: with the population", func(c *heed.Config) { c.Model = "mixed" }},
		{"`tnp`: attention alone", func(c *heed.Config) { c.Model = "tnp" }},
		{"No attention noise or KL", func(c *heed.Config) { c.Network = func(n *heed.Network) { n.AttentionNoise, n.AttentionKL = false, 0 } }},
		{"Adam for Muon", func(c *heed.Config) { c.Optimiser = func(o *heed.Optimiser) { o.Muon = false } }},
		{"No weight averaging", func(c *heed.Config) { c.Optimiser = func(o *heed.Optimiser) { o.Average = 0 } }},
		{"`plain`: no perturbation, stopping or calibration", func(c *heed.Config) { c.Plain = true }},
		{"The default ensemble", func(c *heed.Config) { c.Ensemble = 0 }},
	}
	return func() {
		reference := map[string]float64{}
		for _, v := range variants {
			fmt.Printf("| %s |", v.name)
			logRatio := 0.0
			for _, path := range flags.Args() {
				c := folder(path).columns(*cfg)
				c.Ensemble, c.Steps = 1, cmp.Or(c.Steps, 600)
				v.change(&c)
				past, fresh := holdOut(folder(path).table("train.csv"), c.Task[0], 0, 3)
				m := must(heed.Train(context.Background(), past, c))
				crps := must(m.Evaluate(context.Background(), fresh, heed.EvaluateOptions{Threads: c.Threads})).Outputs[0].All.CRPS.Value
				reference[path] = cmp.Or(reference[path], crps)
				fmt.Printf(" %.2f |", crps/reference[path])
				logRatio += math.Log(crps / reference[path])
			}
			fmt.Printf(" %.3f |\n", math.Exp(logRatio/float64(flags.NArg())))
		}
	}
}
