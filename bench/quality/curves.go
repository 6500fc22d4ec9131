package main

import (
	"context"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/simulate"
	"github.com/heed-np/heed/table"
)

func numbers(t *table.Table, name string) []float64 {
	return must(must(t.Column(name)).Floats(table.Format{Kind: table.Number}))
}

// wear draws so many tools, and returns their table and the true level at each row.
func wear(rng *rand.Rand, tools int) (t *table.Table, levels []float64) {
	var ids []int
	var materials []string
	var cycles, loads, readings []float64
	for id := range tools {
		u := simulate.Wear(rng)
		for range u.Cycle {
			ids, materials, loads = append(ids, id), append(materials, fmt.Sprint("m", u.Material)), append(loads, u.Load)
		}
		cycles, readings, levels = append(cycles, u.Cycle...), append(readings, u.Reading...), append(levels, u.Level...)
	}
	return must(table.New(table.Ints("unit", ids), table.Floats("cycle", cycles), table.Strings("material", materials),
		table.Floats("load", loads), table.Floats("wear", readings))), levels
}

func trainOnWear(rng *rand.Rand, tools int, cfg heed.Config) *heed.Model {
	past, _ := wear(rng, tools)
	cfg.Task, cfg.X, cfg.Y, cfg.Forecast = []string{"unit"}, []string{"cycle", "material", "load"}, []string{"wear"}, "cycle"
	return train(fmt.Sprint("wear-", tools), past, cfg)
}

// curves sets draws against predictions, and chances of crossing against what the tools then did.
func curves(flags *flag.FlagSet, cfg *heed.Config) func() {
	past := flags.Int("past", 200, "tools to train on")
	tools := flags.Int("tools", 1000, "new tools on which to score the chances")
	return func() {
		rng := rand.New(rand.NewPCG(cfg.Seed, 0))
		m := trainOnWear(rng, *past, *cfg)
		fresh, levels := wear(rng, *tools)
		var first, rest []int
		for row, cycle := range numbers(fresh, "cycle") {
			if cycle <= 12 {
				first = append(first, row)
			} else {
				rest = append(rest, row)
			}
		}
		seen := fresh.Select(first)
		margins(m, seen, fresh.Select(rest[:min(len(rest), 1000)]), cfg.Threads)
		for _, limit := range []float64{0.4, 0.6, 0.8} {
			options := heed.SampleOptions{Above: map[string]float64{"": limit}, Threads: cfg.Threads}
			chances := numbers(rows(m.Sample(context.Background(), seen, fresh.Select(rest), options)), "wear_p_crossed")
			own := numbers(rows(m.Predict(context.Background(), seen, fresh.Select(rest), heed.PredictOptions{Above: options.Above})), "wear_p_above")
			crossed := func(i int) bool { return levels[rest[i]] > limit } // the level only grows
			fmt.Printf("crossing %.1f: %s; predict's chance of being above: %s\n", limit, gaps(chances, crossed), gaps(own, crossed))
		}
	}
}

// gaps deals rows into ten bins by their chance, and sets each bin's mean chance against how often it happened.
func gaps(chances []float64, happened func(row int) bool) string {
	var bins [10]struct{ rows, excess float64 }
	for row, chance := range chances {
		bin := &bins[min(int(chance*10), 9)]
		if bin.rows, bin.excess = bin.rows+1, bin.excess+chance; happened(row) {
			bin.excess--
		}
	}
	var size, bias, filled float64
	for _, bin := range bins {
		if bin.rows > 0 {
			size, bias, filled = size+math.Abs(bin.excess)/bin.rows, bias+bin.excess/bin.rows, filled+1
		}
	}
	return fmt.Sprintf("mean gap %.3f over %.0f bins (signed %+.3f)", size/filled, filled, bias/filled)
}

func margins(m *heed.Model, seen, at *table.Table, threads int) {
	const draws = 500
	predicted := rows(m.Predict(context.Background(), seen, at, heed.PredictOptions{Threads: threads}))
	sums := make([]float64, at.Len())
	for i, y := range numbers(rows(m.Sample(context.Background(), seen, at, heed.SampleOptions{N: draws, Threads: threads})), "wear_sample") {
		sums[i%at.Len()] += y
	}
	worst, sd := 0.0, numbers(predicted, "wear_sd")
	for row, mean := range numbers(predicted, "wear_mean") {
		worst = max(worst, math.Abs(sums[row]/draws-mean)/sd[row])
	}
	fmt.Printf("margins: the mean of %d draws is at most %.3f deviations from predict's, over %d rows\n", draws, worst, at.Len())
}
