package main

import (
	"context"
	"flag"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/table"
)

const rounds = 10

// regret searches each new task of a folder for its highest y, starting with no context.
func regret(flags *flag.FlagSet, cfg *heed.Config) func() {
	folds := flags.Int("folds", 0, "in place of the new tasks, hold each of so many folds out of train.csv")
	return func() {
		f := folder(flags.Arg(0))
		*cfg = f.columns(*cfg)
		read, id, y := f.table, cfg.Task[0], cfg.Y[0]

		past, results := read("train.csv"), map[string]*regrets{"random": {}, "gp": {}}
		results[cfg.Model] = &regrets{}
		for fold := range max(*folds, 1) {
			var train, fresh *table.Table
			if *folds > 0 {
				train, fresh = holdOut(past, id, fold, *folds)
			} else {
				train, fresh = past, stack(read("context.csv"), read("targets.csv"))
			}
			tasks := byTask(fresh, id)
			for _, task := range tasks {
				ys := numbers(task, y)
				results["random"].add(ys, expectedBest(ys))
			}
			for _, name := range slices.Compact([]string{cfg.Model, "gp"}) {
				own := *cfg
				own.Model = name
				m := must(heed.Train(context.Background(), train, own))
				for _, task := range tasks {
					results[name].add(numbers(task, y), search(m, task))
				}
			}
		}
		fmt.Printf("regret after %d rounds, mean ± standard error over %d tasks\n", rounds, len(results["random"].inY))
		for _, name := range slices.Compact([]string{cfg.Model, "gp", "random"}) {
			fmt.Printf("%-8s %s in y; %s of the task's range\n", name, summary(results[name].inY), summary(results[name].ofRange))
		}
	}
}

func summary(values []float64) string {
	mean, sd := stat.MeanStdDev(values, nil)
	return fmt.Sprintf("%.4f ± %.4f", mean, sd/math.Sqrt(float64(len(values))))
}

// regrets lists how far the search of each task fell short of its best y, and that as a share of its range.
type regrets struct{ inY, ofRange []float64 }

func (r *regrets) add(ys []float64, found float64) {
	short := slices.Max(ys) - found
	r.inY, r.ofRange = append(r.inY, short), append(r.ofRange, short/(slices.Max(ys)-slices.Min(ys)))
}

// search returns the best y that the model's suggestions find.
func search(m *heed.Model, task *table.Table) float64 {
	places := make([]int, task.Len())
	for i := range places {
		places[i] = i
	}
	candidates := []*table.Column{table.Ints("place", places)}
	for _, name := range append(m.Task(), m.X()...) {
		candidates = append(candidates, must(task.Column(name)))
	}
	var tried []int
	for range rounds {
		pick := rows(m.Suggest(context.Background(), task.Select(tried), must(table.New(candidates...)), heed.SuggestOptions{Goal: heed.Max}))
		tried = append(tried, int(numbers(pick, "place")[0]))
	}
	return slices.Max(numbers(task.Select(tried), m.Y()[0]))
}

// expectedBest is the exact mean of the best of as many different rows, drawn at random.
func expectedBest(ys []float64) (mean float64) {
	sorted, missed := slices.Sorted(slices.Values(ys)), 1.0
	for i, y := range slices.Backward(sorted) {
		hit := min(rounds/float64(i+1), 1)
		mean, missed = mean+missed*hit*y, missed*(1-hit)
	}
	return mean
}

func byTask(t *table.Table, column string) (tasks []*table.Table) {
	names, codes := must(t.Column(column)).Labels()
	own := make([][]int, len(names))
	for row, code := range codes {
		own[code] = append(own[code], row)
	}
	for _, rows := range own {
		tasks = append(tasks, t.Select(rows))
	}
	return tasks
}

func holdOut(t *table.Table, column string, fold, folds int) (train, held *table.Table) {
	_, codes := must(t.Column(column)).Labels()
	parts := map[bool][]int{}
	for row, code := range codes {
		out := int(code)%folds == fold
		parts[out] = append(parts[out], row)
	}
	return t.Select(parts[false]), t.Select(parts[true])
}

func stack(top, bottom *table.Table) *table.Table {
	var columns []*table.Column
	for _, name := range top.Names() {
		var cells []string
		for _, part := range []*table.Table{top, bottom} {
			c := must(part.Column(name))
			for row := range c.Len() {
				cells = append(cells, c.Text(row))
			}
		}
		columns = append(columns, table.Strings(name, cells))
	}
	return must(table.New(columns...))
}
