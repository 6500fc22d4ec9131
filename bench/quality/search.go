package main

import (
	"context"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"syscall"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/table"
)

// A search has so many trials, of which the first are random unless there are past campaigns.
const trials, randomTrials = 30, 5

// A campaign is the points that have been tried on one function.
type campaign struct {
	objective
	points [][]float64
	// seconds is the processor time of all its suggestions.
	seconds float64
}

// costLimit makes a ball within the unit cube feasible.
const costLimit = 1

// cost is the squared distance from a point, over what is usual.
func cost(u []float64) (sum float64) {
	for _, x := range u {
		sum += (x - 0.6) * (x - 0.6) / (0.075 * float64(len(u)))
	}
	return sum
}

func inputNames(inputs int) (names []string) {
	for i := range inputs {
		names = append(names, fmt.Sprint("x", i))
	}
	return names
}

// tabulate lays out campaigns as one table. The last is numbered 0.
func tabulate(campaigns ...*campaign) *table.Table {
	var ids []int
	var ys, costs []float64
	xs := make([][]float64, campaigns[0].inputs)
	for id, c := range campaigns {
		for _, u := range c.points {
			ids, ys, costs = append(ids, len(campaigns)-1-id), append(ys, c.at(u)), append(costs, cost(u))
			for i := range xs {
				xs[i] = append(xs[i], u[i])
			}
		}
	}
	columns := []*table.Column{table.Ints("campaign", ids), table.Floats("y", ys), table.Floats("cost", costs)}
	for i, name := range inputNames(len(xs)) {
		columns = append(columns, table.Floats(name, xs[i]))
	}
	return must(table.New(columns...))
}

func processorSeconds() float64 {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

// extend adds a model's suggestion or, if that is nil, the suggestion of one that is trained on the points so far.
func (c *campaign) extend(m *heed.Model, cfg heed.Config, require []string) {
	start, seen := processorSeconds(), tabulate(c)
	if cfg.X, cfg.Y = inputNames(c.inputs), []string{"y", "cost"}[:1+len(require)]; m == nil {
		m = must(heed.Train(context.Background(), seen, cfg))
	}
	options := heed.SuggestOptions{Goal: heed.Min, Require: require, Seed: cfg.Seed, Threads: 1}
	for _, name := range cfg.X {
		options.Range = append(options.Range, name+"=0:1")
	}
	pick := rows(m.Suggest(context.Background(), seen, nil, options))
	var u []float64
	for _, name := range cfg.X {
		u = append(u, numbers(pick, name)[0])
	}
	c.points, c.seconds = append(c.points, u), c.seconds+processorSeconds()-start
}

// regret is that after so many trials.
func (c *campaign) regret(after int) float64 {
	best := math.Inf(1)
	for _, u := range c.points[:after] {
		best = min(best, c.at(u))
	}
	return best - c.least
}

// fromNothing runs a campaign with no history.
func fromNothing(o objective, seed uint64, require []string) *campaign {
	c, rng := &campaign{objective: o}, rand.New(rand.NewPCG(seed, 0))
	for range randomTrials {
		c.points = append(c.points, randomPoint(rng, o.inputs))
	}
	for len(c.points) < trials {
		c.extend(nil, heed.Config{Seed: seed, Threads: 1}, require)
	}
	return c
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

// searchFunctions minimises standard test functions.
func searchFunctions(flags *flag.FlagSet, cfg *heed.Config) func() {
	python := flags.String("python", "", "a Python with the packages of optuna/environment.yml, to run the rivals")
	runs := flags.Int("runs", 15, "searches of each function")
	past := flags.Int("past", 0, "train on so many related campaigns")
	require := flags.Bool("require", false, "add a constraint, and count the feasible picks")
	return func() {
		var r *rival
		if *python != "" {
			r = startRival(*python, optunaScript)
			defer r.stop()
		}
		for _, o := range objectives {
			switch fmt.Printf("%-12s", o.name); {
			case *require:
				countFeasible(o, cfg.Seed, *runs)
			case *past > 0:
				searchWithHistory(o, *cfg, *past, *runs)
			default:
				race(o, r, cfg.Seed, *runs)
			}
			fmt.Println()
		}
	}
}

// race prints the median regret of each searcher, and the mean time of a suggestion. That of heed includes training.
func race(o objective, r *rival, seed uint64, runs int) {
	for _, name := range []string{"heed", "gp", "tpe"} {
		regrets, total := make([]float64, runs), 0.0
		for i := range regrets {
			var seconds float64
			if name == "heed" {
				c := fromNothing(o, seed+uint64(i), nil)
				regrets[i], seconds = c.regret(trials), c.seconds/(trials-randomTrials)
			} else {
				regrets[i], seconds = r.search(name, o, seed+uint64(i))
			}
			total += seconds
		}
		if fmt.Printf("  %s %-8.2g %4.1f ms", name, median(regrets), 1000*total/float64(runs)); r == nil {
			return
		}
	}
}

func countFeasible(o objective, seed uint64, runs int) {
	var feasible, all float64
	for i := range runs {
		for _, u := range fromNothing(o, seed+uint64(i), []string{fmt.Sprint("cost<=", costLimit)}).points[trials/2:] {
			if all++; cost(u) <= costLimit {
				feasible++
			}
		}
	}
	fmt.Printf("  %.1f%% of the later half of the picks are feasible", 100*feasible/all)
}

// searchWithHistory trains on searches of related functions, and then searches new ones.
func searchWithHistory(o objective, cfg heed.Config, past, runs int) {
	cfg.Task, cfg.X, cfg.Y = []string{"campaign"}, inputNames(o.inputs), []string{"y"}
	rng := rand.New(rand.NewPCG(cfg.Seed, 1))
	var history []*campaign
	for range past {
		history = append(history, fromNothing(o.related(rng), rng.Uint64(), nil))
	}
	m := train(fmt.Sprint(o.name, "-", past), tabulate(history...), cfg)
	var regrets []float64
	for range runs {
		c := &campaign{objective: o.related(rng)}
		for len(c.points) < trials/2 {
			c.extend(m, cfg, nil)
		}
		regrets, cfg.Seed = append(regrets, c.regret(trials/2)), cfg.Seed+1
	}
	fmt.Printf("  median regret %.2g after %d trials", median(regrets), trials/2)
}
