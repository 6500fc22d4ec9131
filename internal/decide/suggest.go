package decide

import (
	"cmp"
	"context"
	"slices"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/predict"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/table"
)

// MaxPicks is the most rows that can be suggested for one task.
const MaxPicks = 1000

// SuggestOptions are heed.SuggestOptions.
type SuggestOptions struct {
	Goal                 string
	N                    int
	Y                    string
	Range, Grid, Require []string
	Quantiles            []float64
	Seed                 uint64
	Threads              int
}

var (
	unheardOf = diag.Concern{Kind: "extrapolation", Unit: "pick", Text: "predicted well beyond any reading so far; take that as a guess to be tested"}
	risky     = diag.Concern{Kind: "infeasible", Unit: "pick", Text: "with under a 90% chance of meeting the requirements; there was no safer candidate"}
	forgotten = diag.Concern{Kind: "without_context", Text: "the model holds none of the rows that it learnt from, so these picks are blind; give those rows as the context%s"}
)

type suggester struct {
	SuggestOptions
	tabulator    *predict.Tabulator
	goals        []goal
	requirements []requirement
	ranges       []schema.Range
}

// A suggestion is one pick.
type suggestion struct {
	// row is that of the targets, and values has what the ranges put in it.
	row                int
	values             []float64
	score, feasibility float64
}

// Suggest returns what is most worth measuring for each task, with scores.
func Suggest(ctx context.Context, m *predict.Model, seen, at *table.Table, o SuggestOptions) (_ *table.Table, _ []diag.Warning, err error) {
	s, err := newSuggester(m, seen, o)
	if err != nil {
		return nil, nil, err
	}
	if at, err = s.targets(at); err != nil {
		return nil, nil, err
	}
	q := s.tabulator.Query
	ts, err := q.Read(false, at)
	if err != nil {
		return nil, nil, err
	}
	picks := make([][]suggestion, len(ts.Tasks))
	err = q.Each(ctx, ts.Tasks, func(i int, p *predict.Posterior, _ int) error {
		picks[i] = (&search{suggester: s, Posterior: p, candidates: ts.Values}).run(ctx, &ts.Tasks[i])
		return ctx.Err()
	})
	if err != nil {
		return nil, nil, err
	}
	out, err := s.tabulate(ctx, at, slices.Concat(picks...))
	return out, q.Finish(), err
}

func newSuggester(m *predict.Model, seen *table.Table, o SuggestOptions) (s *suggester, err error) {
	s = &suggester{SuggestOptions: o}
	if s.goals, err = parseGoals(m.Schema, o.Goal, o.Y); err != nil {
		return nil, err
	}
	if s.requirements, err = parseRequirements(m.Schema, o.Require); err != nil {
		return nil, err
	}
	if s.N = cmp.Or(s.N, 1); s.N < 1 || s.N > MaxPicks {
		return nil, diag.Usagef("the number of picks must be from 1 to %d", MaxPicks)
	}
	if s.tabulator, err = m.Tabulator(seen, predict.TableOptions{Quantiles: o.Quantiles, Threads: o.Threads}); err != nil {
		return nil, err
	}
	s.tabulator.Goal = &predict.Goal{Output: s.goals[0].output, Sign: float32(s.goals[0].sign)}
	if p := m.Schema.Population; p != nil && p.Tasks == 1 && s.tabulator.Seen.Values == nil {
		s.tabulator.Warnings.Add(forgotten, 1, "")
	}
	return s, nil
}

// plain reports whether picks get their scores alone, without their predictions.
func (s *suggester) plain() bool {
	return len(s.Range)+len(s.Require) == 0 && s.Quantiles == nil && len(s.goals) == 1
}

// targets returns the rows to choose from: those given, or those of the grid, which the ranges will fill in.
func (s *suggester) targets(at *table.Table) (_ *table.Table, err error) {
	const setRange, setGrid diag.Setting = "range", "grid"
	switch {
	case len(s.Range)+len(s.Grid) == 0:
		return at, nil
	case at != nil:
		return nil, diag.Usagef("%s and %s stand in for the rows to choose from; give one or the other", setRange, setGrid)
	case len(s.Range) > MaxRanges:
		return nil, diag.Usagef("there are %d ranges, and the limit is %d", len(s.Range), MaxRanges)
	}
	var grid *schema.Grid
	if s.ranges, grid, err = s.tabulator.Seen.Ranges(s.Range, s.Grid); err != nil {
		return nil, err
	}
	if s.ranges != nil && grid.Len() > MaxRangeGrid {
		return nil, diag.Usagef("a grid beside ranges may have %d rows over all tasks; turn some of its axes into ranges", MaxRangeGrid)
	}
	return grid.Table()
}

// run makes one task's picks, and notes what is doubtful about them.
func (s *search) run(ctx context.Context, t *predict.Task) (all []suggestion) {
	var picks []candidate
	origin := func(row int32) int32 { return row }
	if s.ranges == nil {
		picks = s.amongRows(ctx, t)
	} else {
		var p *pool
		picks, p = s.inRanges(ctx, t)
		origin = func(row int32) int32 { return p.origins[row] }
	}
	s.each(ctx, candidateRows(picks), func(row int32, a *predict.Answer, i int) {
		if i == 0 && s.plain() { // otherwise they are reviewed as they are predicted
			a.Review(&s.tabulator.Warnings)
		}
		own := suggestion{row: int(origin(row)), score: picks[len(all)].score, feasibility: feasibility(s.requirements, a, i)}
		for _, r := range s.ranges {
			own.values = append(own.values, s.candidates.X[r.Column][row])
		}
		if all = append(all, own); own.feasibility < 0.9 {
			s.tabulator.Warnings.Add(risky, 1, "")
		}
		for _, g := range s.goals {
			if g.sign != 0 && s.unheardOf(g, a.At(i, g.output).Mean()) {
				s.tabulator.Warnings.Add(unheardOf.In(s.Schema.Y[g.output].Name), 1, "")
			}
		}
	})
	return all
}

// unheardOf reports whether a mean beats all readings, of training too, by a tenth of their range.
func (s *search) unheardOf(g goal, mean float64) bool {
	low, high := s.Schema.Y[g.output].Min, s.Schema.Y[g.output].Max
	if len(s.Rows) > 0 {
		least, most := schema.Span(s.Values.Y[g.output], s.Rows)
		low, high = min(low, least), max(high, most)
	}
	return max(g.sign*low, g.sign*high)+(high-low)/10 < g.sign*mean
}

// tabulate returns the picks with their scores and, unless plain, their predictions.
func (s *suggester) tabulate(ctx context.Context, at *table.Table, picks []suggestion) (*table.Table, error) {
	var rows []int
	var scores, steps, chances []float64
	values := make([][]float64, len(s.ranges))
	for _, p := range picks {
		rows, scores, steps, chances = append(rows, p.row), append(scores, p.score), append(steps, p.score*predict.Resolution/10), append(chances, p.feasibility)
		for i, v := range p.values {
			values[i] = append(values[i], v)
		}
	}
	out := at.Select(rows)
	if s.ranges != nil {
		columns := slices.Clone(out.Columns())
		for i, r := range s.ranges {
			x := &s.tabulator.Schema.X[r.Column]
			columns[slices.Index(out.Names(), x.Name)] = x.Column(x.Name, values[i])
		}
		out, _ = table.New(columns...) // the names and lengths are those of a table
	}
	if !s.plain() {
		predicted, err := s.tabulator.Tabulate(ctx, out)
		if err != nil {
			return nil, err
		}
		out = predicted[0]
	}
	var columns []*table.Column
	if s.requirements != nil {
		columns = append(columns, table.Rounded("p_feasible", chances, []float64{predict.Resolution}))
	}
	return s.tabulator.Extend(out, append(columns, table.Rounded("score", scores, steps))...)
}
