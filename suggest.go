package heed

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/heed-np/heed/internal/match"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/table"
)

// A Goal is what measurements are chosen for.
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
const MaxPicks = 1000

// SuggestOptions say what [Model.Suggest] seeks. Only the goal is needed.
type SuggestOptions struct {
	Goal Goal
	// N is how many rows to pick for each task. The default is 1.
	N int
	// Y names the column that the goal is about. The default is the model's first.
	Y    string
	Seed uint64
	// Threads is how many to use; 0 stands for all cores.
	Threads int
}

// Suggest picks what to measure next. For each task it returns N rows of at, or all if there are
// fewer, best first and with a column score. Each pick is scored by what it adds to the picks before
// it. Rows whose x the context holds, even with no y yet, come only after all others, and score 0.
func (m *Model) Suggest(ctx context.Context, seen, at *table.Table, options SuggestOptions) (*table.Table, []Warning, error) {
	s, err := m.newSuggester(options)
	if err != nil {
		return nil, nil, err
	}
	c, err := newCrew(options.Threads)
	if err != nil {
		return nil, nil, err
	}
	if s.posteriors, err = m.newPosteriors(seen, c); err != nil {
		return nil, nil, err
	}
	ts, err := s.readTargets(at, false)
	if err != nil {
		return nil, nil, err
	}
	picks := make([][]candidate, len(ts.groups.Rows))
	err = c.each(ctx, len(picks), func(i int) { picks[i] = s.pick(ctx, ts.groups.Keys[i], ts.values, ts.groups.Rows[i]) })
	if err != nil {
		return nil, nil, err
	}
	var rows []int
	var scores, steps []float64
	for _, pick := range slices.Concat(picks...) {
		rows, scores, steps = append(rows, int(pick.row)), append(scores, pick.score), append(steps, pick.score*resolution/10)
	}
	out, err := s.extend(at.Select(rows), table.Rounded("score", scores, steps))
	if err != nil {
		return nil, nil, err
	}
	return out, s.finish(), nil
}

type suggester struct {
	SuggestOptions
	*posteriors
	output int
}

func (m *Model) newSuggester(o SuggestOptions) (*suggester, error) {
	s, found := &suggester{SuggestOptions: o}, true
	if s.N = cmp.Or(s.N, 1); o.Y != "" {
		s.output, found = match.NewIndex(m.Y()).Find(o.Y)
	}
	switch {
	case o.Goal != Max && o.Goal != Min && o.Goal != Learn:
		return nil, usagef("the goal must be max, min or learn")
	case s.N < 1 || s.N > MaxPicks:
		return nil, usagef("the number of picks must be from 1 to %d", MaxPicks)
	case !found:
		return nil, usagef("the model has no y called %.60q; it has %s", o.Y, strings.Join(m.Y(), ", "))
	}
	return s, nil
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
func (s *suggester) pick(ctx context.Context, key string, v *schema.Values, rows []int32) (picks []candidate) {
	var held []int32
	if i := s.find(key); i < len(s.groups.Rows) {
		held = s.groups.Rows[i]
	}
	fresh, stale := s.novel(held, v, rows)
	if len(fresh) == 0 { // measuring again is all that is left
		fresh, stale = s.novel(nil, v, rows)
	}
	p := s.posterior(key)
	if s.Goal == Learn {
		picks = s.informative(ctx, p, v, fresh)
	} else {
		picks = s.improving(ctx, p, v, fresh)
	}
	p.newPath(v, candidateRows(picks), 0).review(&s.warnings)
	for _, row := range stale[:min(len(stale), s.N-len(picks))] {
		picks = append(picks, candidate{row, 0})
	}
	return picks
}

// novel parts rows into those with an x of their own, and those that repeat the x of an earlier one
// or of a held row of the context.
func (s *suggester) novel(held []int32, v *schema.Values, rows []int32) (fresh, stale []int32) {
	known := make(map[string]bool, len(held)+len(rows))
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
	for _, row := range held {
		isNew(s.values, row)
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
func (s *suggester) rank(ctx context.Context, p *Posterior, v *schema.Values, rows []int32, score func(a *answered, i int) float64) []candidate {
	ranked := make([]candidate, 0, len(rows))
	var a answered
	for piece := range slices.Chunk(rows, pieceRows) {
		if ctx.Err() != nil {
			return nil
		}
		p.answer(&a, v, piece)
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
