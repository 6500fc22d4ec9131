package heed

import (
	"context"

	"github.com/heed-np/heed/internal/decide"
	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/table"
)

// Limits on drawing curves.
const (
	MaxCurveRows  = ensemble.MaxCurveRows // rows of one task
	MaxSampleRows = decide.MaxSampleRows  // draws times rows; for chances of crossing, of one task
)

// The default numbers of draws.
const (
	DefaultDraws         = decide.DefaultDraws
	DefaultCrossingDraws = decide.DefaultCrossingDraws
)

// SampleOptions say what [Model.Sample] draws. The zero value gives the defaults.
type SampleOptions struct {
	// N is the number of curves for each task.
	N int
	// Above and Below give limits as in [PredictOptions], and ask for chances of crossing them.
	Above, Below map[string]float64
	// The same Seed gives a task the same curves, whatever the other tasks and the threads.
	Seed uint64
	// Threads is how many to use; 0 stands for all cores.
	Threads int
}

// Sample draws coherent curves, whose margins are those of [Model.Predict]. It returns the rows of at
// once for each draw, with the columns sample (from 1) and <y>_sample, reading noise included.
//
// Given a limit, it instead returns each row once with <y>_p_crossed: the share of curves that have
// passed the limit at that row or an earlier one of at, along the column that orders the rows. Those
// curves leave out reading noise if the model tells it from the level, as hybrid, mixed and gp do.
func (m *Model) Sample(ctx context.Context, seen, at *table.Table, options SampleOptions) (*table.Table, []Warning, error) {
	out, warnings, err := decide.Sample(ctx, m.predictor, seen, at, decide.SampleOptions(options))
	return out, warningsOf(warnings), err
}

// A Goal is what measurements are chosen for. It may also be a label that is wanted, or several goals to
// trade off, as in "yield=max,cost=min".
type Goal string

// The goals.
const (
	// Max and Min seek the highest and the lowest y. A row's score is its expected improvement on the
	// best reading, in the units of y; with no reading, on the least promising row's mean.
	Max Goal = "max"
	Min Goal = "min"
	// Learn seeks to know the task. A row's score is the information, in nats, that its reading would give.
	Learn Goal = "learn"
)

// MaxPicks is the most rows that can be suggested for one task.
const MaxPicks = decide.MaxPicks

// SuggestOptions say what [Model.Suggest] seeks. Only the goal is needed.
type SuggestOptions struct {
	Goal Goal
	// N is how many rows to pick for each task. The default is 1.
	N int
	// Y names the column that the goal is about. The default is the model's first.
	Y string
	// Range lists x to search continuously, each as "COL=LOW:HIGH", and Grid gives the others as for
	// [Model.Grid]. With either, there is no table of rows to choose from.
	Range, Grid []string
	// Require lists what picks must meet, such as "cost<=5", "purity>0.9" or "outcome=passed".
	Require []string
	// Quantiles lists the levels at which each pick is predicted. Nil stands for 0.05, 0.5 and 0.95.
	Quantiles []float64
	Seed      uint64
	// Threads is how many to use; 0 stands for all cores.
	Threads int
}

// Suggest picks what to measure next. For each task it returns N rows of at, or all if there are
// fewer, best first and with a column score. Each pick is scored by what it adds to the picks before
// it. Rows whose x the context holds, even with no y yet, come only after all others, and score 0.
//
// Before the score come the columns of [Model.Predict] and, with requirements, p_feasible. With one goal
// and no ranges, requirements or quantiles, there is the score alone.
func (m *Model) Suggest(ctx context.Context, seen, at *table.Table, options SuggestOptions) (*table.Table, []Warning, error) {
	out, warnings, err := decide.Suggest(ctx, m.predictor, seen, at, decide.SuggestOptions{
		Goal: string(options.Goal), N: options.N, Y: options.Y, Range: options.Range, Grid: options.Grid, Require: options.Require,
		Quantiles: options.Quantiles, Seed: options.Seed, Threads: options.Threads,
	})
	return out, warningsOf(warnings), err
}
