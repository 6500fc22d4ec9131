package decide

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/match"
	"github.com/heed-np/heed/internal/predict"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/table"
)

// MaxPicks is the most rows that can be suggested for one task.
const MaxPicks = 1000

// SuggestOptions are heed.SuggestOptions.
type SuggestOptions struct {
	Goal    string
	N       int
	Y       string
	Seed    uint64
	Threads int
}

type suggester struct {
	SuggestOptions
	query *predict.Query
	// output is the one that the goal is about, and sign +1 to raise it, -1 to lower it and 0 to learn it.
	output int
	sign   float64
	// label is the place of the one that is wanted, or -1.
	label int
}

// Suggest returns the rows of at that are most worth measuring for each task, with their scores.
func Suggest(ctx context.Context, m *predict.Model, seen, at *table.Table, o SuggestOptions) (_ *table.Table, _ []diag.Warning, err error) {
	s, names, found := &suggester{SuggestOptions: o}, m.Schema.Names(schema.Output), true
	if s.N = cmp.Or(s.N, 1); o.Y != "" {
		s.output, found = match.NewIndex(names).Find(o.Y)
	}
	sign, known := map[string]float64{"max": 1, "min": -1, "learn": 0}[o.Goal]
	if s.label = -1; found && m.Schema.Y[s.output].IsLabel() {
		if s.label, err = wantedLabel(&m.Schema.Y[s.output], o.Goal); err != nil {
			return nil, nil, err
		}
		sign, known = 0, true
	}
	switch {
	case !known:
		return nil, nil, diag.Usagef("the goal must be max, min or learn")
	case s.N < 1 || s.N > MaxPicks:
		return nil, nil, diag.Usagef("the number of picks must be from 1 to %d", MaxPicks)
	case !found:
		return nil, nil, diag.Usagef("the model has no y called %.60q; it has %s", o.Y, strings.Join(names, ", "))
	}
	if s.query, err = m.Query(seen, o.Threads); err != nil {
		return nil, nil, err
	}
	s.sign, s.query.Goal = sign, &predict.Goal{Output: s.output, Sign: float32(sign)}
	ts, err := s.query.Read(false, at)
	if err != nil {
		return nil, nil, err
	}
	picks := make([][]candidate, len(ts.Tasks))
	err = s.query.Each(ctx, ts.Tasks, func(i int, p *predict.Posterior, _ int) error {
		picks[i] = s.pick(ctx, p, &ts.Tasks[i], ts.Values)
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	var rows []int
	var scores, steps []float64
	for _, pick := range slices.Concat(picks...) {
		rows, scores, steps = append(rows, int(pick.row)), append(scores, pick.score), append(steps, pick.score*predict.Resolution/10)
	}
	out, err := s.query.Extend(at.Select(rows), table.Rounded("score", scores, steps))
	return out, s.query.Finish(), err
}

// wantedLabel returns the place of the label that a goal names, or -1 to learn.
func wantedLabel(y *schema.Y, goal string) (int, error) {
	switch place, found := match.NewIndex(y.Labels).Find(goal); {
	case found:
		return place, nil
	case goal == "learn":
		return -1, nil
	case goal == "min" && y.Kind == schema.Grades:
		return 0, nil
	case goal == "max" && y.Kind == schema.Grades:
		return len(y.Labels) - 1, nil
	}
	return 0, diag.Usagef("%s holds labels, so the goal must be learn, or the label that you want: %.300s", y.Name, strings.Join(y.Labels, ", "))
}

// A candidate is a row that could be measured.
type candidate struct {
	row   int32
	score float64
}

func byScore(a, b candidate) int {
	return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.row, b.row))
}

// pick chooses among the rows of one task. If ctx is cancelled, its picks mean nothing.
func (s *suggester) pick(ctx context.Context, p *predict.Posterior, t *predict.Task, v *schema.Values) (picks []candidate) {
	fresh, stale := novel(t.Context, v, t.Targets)
	if len(fresh) == 0 { // measuring again is all that is left
		fresh, stale = novel(predict.Context{}, v, t.Targets)
	}
	switch {
	case s.label >= 0:
		picks = s.rank(ctx, p, v, fresh, func(a *predict.Answer, i int) float64 { return a.At(i, s.output).Chances()[s.label] })
		picks = picks[:min(len(picks), s.N)]
	case s.sign == 0:
		picks = s.informative(ctx, p, v, fresh)
	default:
		picks = s.improving(ctx, p, v, fresh)
	}
	var a predict.Answer
	p.Answer(&a, v, candidateRows(picks))
	a.Review(&s.query.Warnings)
	for _, row := range stale[:min(len(stale), s.N-len(picks))] {
		picks = append(picks, candidate{row, 0})
	}
	return picks
}

// novel parts rows into those with an x of their own, and those that repeat the x of an earlier one
// or of a row of the context.
func novel(held predict.Context, v *schema.Values, rows []int32) (fresh, stale []int32) {
	known := make(map[string]bool, len(held.Rows)+len(rows))
	var key []byte
	isNew := func(v *schema.Values, row int32) bool {
		key = key[:0]
		for _, x := range v.X {
			key = binary.LittleEndian.AppendUint64(key, math.Float64bits(x[row]+0)) // adding zero turns -0 into 0
		}
		if known[string(key)] {
			return false
		}
		known[string(key)] = true
		return true
	}
	for _, row := range held.Rows {
		if held.Values.HasY(row) || !held.Values.Informs(row) {
			isNew(held.Values, row)
		}
	}
	for _, row := range rows {
		if isNew(v, row) {
			fresh = append(fresh, row)
		} else {
			stale = append(stale, row)
		}
	}
	return fresh, stale
}

// rank scores each row alone, and returns them best first.
func (s *suggester) rank(ctx context.Context, p *predict.Posterior, v *schema.Values, rows []int32, score func(a *predict.Answer, i int) float64) []candidate {
	ranked := make([]candidate, 0, len(rows))
	var a predict.Answer
	for piece := range slices.Chunk(rows, p.PieceRows()) {
		if ctx.Err() != nil {
			return nil
		}
		p.Answer(&a, v, piece)
		for i, row := range piece {
			ranked = append(ranked, candidate{row, score(&a, i)})
		}
	}
	slices.SortFunc(ranked, byScore)
	return ranked
}

func candidateRows(candidates []candidate) []int32 {
	rows := make([]int32, len(candidates))
	for i, c := range candidates {
		rows[i] = c.row
	}
	return rows
}
