package fit

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/evaluate"
	"github.com/heed-np/heed/internal/parallel"
	"github.com/heed-np/heed/internal/predict"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/internal/score"
	"github.com/heed-np/heed/internal/task"
	"github.com/heed-np/heed/internal/train"
)

// A Table is a user's tasks, as their schema reads them.
type Table struct {
	Schema *schema.Schema
	*schema.Data
}

// Shape implements Data.
func (t Table) Shape() *task.Shape { return &t.Schema.Shape }

func (t Table) size() (tasks, rows int) {
	if series := t.Schema.Series; series != nil { // Each stretch of a series is as good as a task.
		return max(t.Len()/(series.Shown+series.Horizon), len(t.Tasks)), t.Len()
	}
	return len(t.Tasks), t.Len()
}

func (t Table) byOutput(figures []float64) []float64 {
	sums := make([]float64, len(t.Schema.Y))
	for i, l := range t.Schema.Likelihoods() {
		sums[l.Output] += figures[i]
	}
	return sums
}

func (t Table) fingerprint() any {
	tasks := make([]uint64, len(t.Rows))
	for i, rows := range t.Rows {
		tasks[i] = t.Values.Fingerprint(rows) + t.Values.Extras(slices.Concat(rows, t.Blank[i]))
	}
	return []any{t.Schema, tasks}
}

// deal returns, for each network, the tasks that it holds out and those that it trains on. Several
// networks hold out every task once between them; one alone holds out a sixth.
func (t Table) deal(s *Settings) (held, kept [][]int) {
	const leastParts, lone, mostHeld = 5, 6, 2 * evaluate.Enough
	order := make([]int, len(t.Tasks))
	for i := range order {
		order[i] = len(order) - 1 - i // The latest tasks are the first to be held out.
	}
	if t.Schema.Window == 0 { // Windows follow one another in time, so neighbours stay in the same fold.
		rand.New(rand.NewPCG(s.Seed, 1)).Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	}
	parts := min(max(s.Ensemble, leastParts), len(order))
	if s.Ensemble == 1 {
		parts = min(lone, len(order))
	}
	for i := range s.Ensemble {
		from, to := i%parts*len(order)/parts, (i%parts+1)*len(order)/parts
		to = min(to, from+max(mostHeld/s.Ensemble, 1))
		held, kept = append(held, order[from:to]), append(kept, slices.Concat(order[:from], order[to:]))
	}
	return held, kept
}

func (t Table) folds(s *Settings) []*fold {
	if t.Schema.Series != nil {
		return t.seriesFolds(s)
	}
	held, kept := t.deal(s)
	folds, judged := make([]*fold, len(held)), min(len(slices.Concat(held...)), len(t.Tasks))
	parallel.For(len(folds), min(s.Threads, 2), func(i int) { // each copies columns, so few at once
		own := t.Subset(kept[i])
		shape, scaling := t.Schema.Refit(own)
		f := &fold{shape: &shape, scaling: scaling, held: s.splits().Episodes(t.Schema, t.Data, held[i], judged)}
		f.source = Table{Schema: t.Schema, Data: own}.sourceIn(scaling.Shape(&shape), scaling, s)
		// Working out each task's start would cost more than the rest of a judgement.
		told := slices.Clone(f.held)
		for k, e := range told {
			if t.Schema.Relative && t.Schema.Window == 0 {
				told[k].Start = new(t.Schema.Start(t.Data, e.ID))
			}
		}
		f.outcomes = func(e *ensemble.Ensemble, quick bool) ([]score.Outcome, error) {
			episodes := f.held
			if quick {
				episodes = told
			}
			return evaluate.Outcomes(context.Background(), t.query(e, s), t.Values, episodes)
		}
		folds[i] = f
	})
	return folds
}

func (t Table) query(e *ensemble.Ensemble, s *Settings) *predict.Query {
	return &predict.Query{Model: predict.New(t.Schema, e), Threads: s.Threads}
}

// Scores returns how the networks of a run did on the tasks that they held out.
func (t Table) Scores(ctx context.Context, r *Result) (*evaluate.Evaluation, error) {
	var scorer evaluate.Scorer
	for i, f := range r.folds {
		if err := scorer.Add(ctx, t.query(r.byFold[i], &r.Settings), t.Values, f.held); err != nil {
			return nil, err
		}
	}
	return scorer.Evaluation(r.Settings.Network.Name, !r.Settings.Plain), nil
}

// chances is the running total of each task's weight.
type chances []float64

func (c *chances) add(weight float64) {
	if len(*c) > 0 {
		weight += (*c)[len(*c)-1]
	}
	*c = append(*c, weight)
}

func (c chances) draw(rng *rand.Rand) int { return sort.SearchFloat64s(c, rng.Float64()*c[len(c)-1]) }

// tableSource draws training episodes from some tasks, in one network's units.
type tableSource struct {
	Table
	chances      chances
	splitter     task.Splitter
	shape        *task.Shape
	scaling      task.Scaling
	perturbation task.Perturbation
}

func (t Table) source(s *Settings) train.Source {
	if t.Schema.Series != nil {
		return t.forecasts(nil, s)
	}
	return t.sourceIn(t.Shape(), task.Scaling{}, s)
}

// The chances that an episode forgets a label, and that it is roughened.
const forgetting, roughening = 0.03, 0.2

func (t Table) sourceIn(shape *task.Shape, scaling task.Scaling, s *Settings) train.Source {
	source := &tableSource{Table: t, splitter: s.splits().Splitter(t.Schema), shape: shape, scaling: scaling}
	for _, p := range t.Tasks {
		// An episode takes only part of a long task, so long tasks come up more often, yet do not swamp the rest.
		source.chances.add(math.Sqrt(float64(max(p.Rows, 64))))
	}
	if !s.Plain {
		source.splitter.Brief = true
		source.perturbation = task.Perturbation{Constants: task.Jitter(t.Tasks, shape), Forget: forgetting, Rough: roughening, Outlier: 0.03}
	}
	return source
}

func (t *tableSource) Draw(e *task.Episode, rng *rand.Rand) {
	chosen := t.chances.draw(rng)
	t.splitter.Split(e, t.Tasks[chosen], rng)
	t.Schema.Forget(t.Data, chosen, e)
	t.scaling.Apply(e.Context.X, e.Context.Y, e.Context.Slack)
	t.scaling.Apply(e.Target.X, e.Target.Y, e.Target.Slack)
	t.perturbation.Apply(e, t.shape, rng)
}
