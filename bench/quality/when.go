package main

import (
	"context"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/table"
)

// A life is one unit's rows, which are a cycle apart from cycle 1, and its true level at each.
type life struct {
	rows   *table.Table
	y      []float64
	levels []float64
}

// crossing is the first cycle past a limit, or 0 if its rows end before that.
func (l life) crossing(limit float64) int {
	return 1 + slices.IndexFunc(l.levels, func(level float64) bool { return level > limit })
}

// A stage says how many rows of a life are shown.
type stage struct {
	name  string
	shown func(l life) int
	tally
}

func atCycle(cycle int) *stage {
	return &stage{name: fmt.Sprint("at cycle ", cycle), shown: func(life) int { return cycle }}
}

// atAlarm shows a life up to where the mean of its last five readings passes a level, as a user could.
func atAlarm(level float64) *stage {
	return &stage{name: fmt.Sprint("on reading ", level), shown: func(l life) int {
		for n := 5; n <= len(l.y); n++ {
			if stat.Mean(l.y[n-5:n], nil) > level {
				return n
			}
		}
		return 0
	}}
}

// inHindsight shows a life up to some cycles before it crosses.
func inHindsight(cycles int, limit float64) *stage {
	return &stage{name: fmt.Sprint(cycles, " cycles before"), shown: func(l life) int { return l.crossing(limit) - cycles }}
}

// tally counts the crossings before, after and on an end of their 90% intervals, and lists by how much each median was late.
type tally struct {
	cases, before, after, onEnd float64
	late                        []float64
}

// ask scores a model on a life. One that ends before it crosses is late if it outlasted the interval, and
// otherwise inside it.
func (s *stage) ask(m *heed.Model, l life, limit float64, threads int) {
	shown, crossing := s.shown(l), float64(l.crossing(limit))
	if shown < 1 || shown >= len(l.y) || crossing > 0 && crossing <= float64(shown) {
		return
	}
	first := make([]int, shown)
	for i := range first {
		first[i] = i
	}
	out := rows(m.When(context.Background(), l.rows.Select(first), heed.WhenOptions{Above: map[string]float64{"": limit}, Threads: threads}))
	low, median, high := numbers(out, "cycle_q0.05")[0], numbers(out, "cycle_q0.5")[0], numbers(out, "cycle_q0.95")[0]
	if crossing == 0 {
		if s.cases++; high <= float64(len(l.y)) {
			s.after++
		}
		return
	}
	if s.cases++; !(crossing >= low) {
		s.before++
	} else if crossing > high {
		s.after++
	} else if crossing == low || crossing == high {
		s.onEnd++
	}
	if !math.IsNaN(median) {
		s.late = append(s.late, median-crossing)
	}
}

func (s *stage) print() {
	slices.Sort(s.late)
	fmt.Printf("%-18s %4.0f units: %.1f%% inside (%.1f%% on an end), %.1f%% before, %.1f%% after; the median is late by %.1f\n", s.name, s.cases,
		100*(1-(s.before+s.after)/s.cases), 100*s.onEnd/s.cases, 100*s.before/s.cases, 100*s.after/s.cases, stat.Quantile(0.5, stat.Empirical, s.late, nil))
}

// when sets the intervals of crossing times against the truth, on simulated tools or a folder of engines.
func when(flags *flag.FlagSet, cfg *heed.Config) func() {
	folds := flags.Int("folds", 3, "groups of engines, each held out in turn")
	tools := flags.Int("tools", 400, "new tools to score")
	return func() {
		var stages []*stage
		if flags.NArg() > 0 {
			stages = whenEnginesFail(folder(flags.Arg(0)), *folds, *cfg)
		} else {
			stages = whenToolsFail(*tools, *cfg)
		}
		for _, s := range stages {
			s.print()
		}
	}
}

// whenToolsFail scores tools that are kept to the greatest age, so that the truth is known up to the horizon.
func whenToolsFail(tools int, cfg heed.Config) []*stage {
	const limit, oldest = 0.4, 50
	rng := rand.New(rand.NewPCG(cfg.Seed, 0))
	m, stages := trainOnWear(rng, 200, cfg), []*stage{atCycle(8), atAlarm(0.32), inHindsight(5, limit)}
	for range tools {
		t, levels := wear(rng, 1)
		for t.Len() < oldest {
			t, levels = wear(rng, 1)
		}
		for _, s := range stages {
			s.ask(m, life{rows: t, y: numbers(t, "wear"), levels: levels}, limit, cfg.Threads)
		}
	}
	return stages
}

// whenEnginesFail takes the level to be the mean of the 11 readings round each.
func whenEnginesFail(f folder, folds int, cfg heed.Config) []*stage {
	const limit, reach = 48, 5
	cfg = f.columns(cfg)
	all := stack(f.table("train.csv"), stack(f.table("context.csv"), f.table("targets.csv")))
	stages := []*stage{atCycle(60), atAlarm(47.8), inHindsight(20, limit)}
	for fold := range folds {
		past, held := holdOut(all, cfg.Task[0], fold, folds)
		m := train(fmt.Sprint("engines-", fold, "-of-", folds), past, cfg)
		for _, t := range byTask(held, cfg.Task[0]) {
			l := life{rows: t, y: numbers(t, cfg.Y[0])}
			for i := range l.y {
				l.levels = append(l.levels, stat.Mean(l.y[max(i-reach, 0):min(i+reach+1, len(l.y))], nil))
			}
			for _, s := range stages {
				s.ask(m, l, limit, cfg.Threads)
			}
		}
	}
	return stages
}
