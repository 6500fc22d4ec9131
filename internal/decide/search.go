package decide

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/heed-np/heed/internal/predict"
	"github.com/heed-np/heed/internal/schema"
)

// A search chooses among the candidates of one task. If its ctx is cancelled, its picks mean nothing.
type search struct {
	*suggester
	*predict.Posterior
	// candidates holds their x.
	candidates *schema.Values
	// score is a candidate's worth alone. One with less than the chance safe of being feasible ranks below all others.
	score func(a *predict.Answer, i int) float64
	safe  float64
	// weigh, if set, adjusts the scores of safe candidates.
	weigh func(context.Context, []candidate)
	// best is the reading to improve on or, with several goals, front is those.
	best  float64
	front *front
}

// A candidate is a row that could be measured.
type candidate struct {
	row   int32
	score float64
}

func byScore(a, b candidate) int {
	return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.row, b.row))
}

func candidateRows(candidates []candidate) []int32 {
	rows := make([]int32, len(candidates))
	for i, c := range candidates {
		rows[i] = c.row
	}
	return rows
}

// amongRows picks from a task's targets.
func (s *search) amongRows(ctx context.Context, t *predict.Task) []candidate {
	fresh, stale := novel(t.Context, s.candidates, t.Targets)
	if len(fresh) == 0 { // measuring again is all that is left
		fresh, stale = novel(predict.Context{}, s.candidates, t.Targets)
	}
	s.prepare(ctx, fresh)
	return fill(s.pick(ctx, s.rank(ctx, fresh), nil), stale, s.N)
}

// inRanges picks from the ranges, beside a task's targets. It leaves its candidates in the pool that it returns.
func (s *search) inRanges(ctx context.Context, t *predict.Task) ([]candidate, *pool) {
	p := &pool{
		Values: &schema.Values{X: make([][]float64, len(s.Schema.X))}, ranges: s.ranges, grid: s.candidates,
		rng: rand.New(rand.NewPCG(taskKey(s.Seed, s.Key), uint64(len(t.Rows)))),
	}
	s.candidates = p.Values
	rows := p.seed(s, t.Targets)
	s.prepare(ctx, rows)
	ranked := p.climb(ctx, s, t.Targets, s.rank(ctx, rows))
	fresh, _ := novel(t.Context, p.Values, candidateRows(ranked))
	isFresh := make([]bool, p.Len())
	for _, row := range fresh {
		isFresh[row] = true
	}
	picks := s.pick(ctx, slices.DeleteFunc(ranked, func(c candidate) bool { return !isFresh[c.row] }), p.addPending(s, t.Rows))
	if s.weigh != nil {
		s.unweigh(ctx, picks)
	}
	return picks, p
}

// fill makes picks up to n with other rows, which score 0.
func fill(picks []candidate, others []int32, n int) []candidate {
	for _, row := range others[:min(len(others), n-len(picks))] {
		picks = append(picks, candidate{row, 0})
	}
	return picks
}

// pick takes the best of some ranked candidates, each by what it adds to the pending rows and the picks before it.
func (s *search) pick(ctx context.Context, ranked []candidate, pending []int32) (picks []candidate) {
	var unsafe []int32
	if first := slices.IndexFunc(ranked, func(c candidate) bool { return c.score < 0 }); first >= 0 {
		ranked, unsafe = ranked[:first], candidateRows(ranked[first:])
	}
	switch g := s.goals[0]; {
	case len(ranked) == 0:
	case g.sign == 0 && g.label < 0:
		picks = s.informative(ctx, ranked, pending)
	case s.N+len(pending) == 1 || g.label >= 0 && s.ranges == nil:
		picks = slices.Clone(ranked[:min(len(ranked), s.N)])
	default:
		picks = s.complementary(ctx, ranked, pending)
	}
	return fill(picks, unsafe, s.N)
}

// prepare settles how candidates are scored, from the readings and from some that stand for them all.
func (s *search) prepare(ctx context.Context, rows []int32) {
	// A pick must be nearly as sure to be feasible as any. Weighing by that chance alone would put most
	// picks on the boundary, and half of those past it.
	const nearly = 0.95
	s.safe = 0
	if s.requirements != nil {
		s.safe = nearly * s.highest(ctx, rows, func(a *predict.Answer, i int) float64 { return feasibility(s.requirements, a, i) })
	}
	switch g := s.goals[0]; {
	case len(s.goals) > 1:
		s.front = newFront(s.latentReadings(s.readings()), len(s.goals))
		s.score = func(a *predict.Answer, i int) float64 {
			return s.front.improvement(func(j int, bar float64) float64 {
				return excess(a.Latent(i, s.goals[j].output).Mixture, bar, s.goals[j].sign)
			})
		}
	case g.label >= 0:
		s.score = func(a *predict.Answer, i int) float64 { return a.At(i, g.output).Chances()[g.label] }
	case g.sign == 0:
		s.score = func(a *predict.Answer, i int) float64 {
			_, sd := a.Latent(i, g.output).Mixture.Moments()
			return sd * sd
		}
	default:
		if leaders := s.leaders(); len(leaders) > 0 {
			s.best = s.Values.Y[g.output][leaders[0]]
		} else { // the least promising mean
			s.best = -g.sign * s.highest(ctx, rows, func(a *predict.Answer, i int) float64 { return -g.sign * a.At(i, g.output).Mean() })
		}
		s.score = func(a *predict.Answer, i int) float64 { return improvement(a.At(i, g.output), s.best, g.sign) }
		if s.ranges != nil {
			s.chooseWeights()
		}
	}
}

// readings returns the rows of the context that have all the goals' y, and are neither outliers nor infeasible.
func (s *search) readings() (rows []int32) {
	for i, row := range s.Rows {
		lacks := slices.ContainsFunc(s.goals, func(g goal) bool { return math.IsNaN(s.Values.Y[g.output][row]) })
		if !lacks && !slices.Contains(s.Outliers, int32(i)) && !breaks(s.requirements, s.Values, row) {
			rows = append(rows, row)
		}
	}
	return rows
}

// latentReadings returns the goals' latent values in some rows, times their signs.
func (s *search) latentReadings(rows []int32) (points [][]float64) {
	for _, row := range rows {
		var point []float64
		for _, g := range s.goals {
			point = append(point, g.sign*s.Likelihoods[g.output].Warp.Observe(s.Values.Y[g.output][row]))
		}
		points = append(points, point)
	}
	return points
}

// leaders returns the few readings that do best by the goals together, the best first.
func (s *search) leaders() []int32 {
	const few = 3
	rows := s.readings()
	var ranked []candidate
	for i, point := range s.latentReadings(rows) {
		ranked = append(ranked, candidate{rows[i], floats.Sum(point)})
	}
	slices.SortFunc(ranked, byScore)
	return candidateRows(ranked[:min(len(ranked), few)])
}

// each lends to use the prediction of each of some candidates.
func (s *search) each(ctx context.Context, rows []int32, use func(row int32, a *predict.Answer, i int)) {
	var a predict.Answer
	for piece := range slices.Chunk(rows, s.PieceRows()) {
		if ctx.Err() != nil {
			return
		}
		s.Answer(&a, s.candidates, piece)
		for i, row := range piece {
			use(row, &a, i)
		}
	}
}

func (s *search) highest(ctx context.Context, rows []int32, figure func(a *predict.Answer, i int) float64) float64 {
	most := math.Inf(-1)
	s.each(ctx, rows, func(_ int32, a *predict.Answer, i int) { most = max(most, figure(a, i)) })
	return most
}

// rank scores each row alone, and returns them best first. One that is not safe scores below zero, by how far.
func (s *search) rank(ctx context.Context, rows []int32) []candidate {
	ranked := make([]candidate, 0, len(rows))
	var unsafe []candidate
	s.each(ctx, rows, func(row int32, a *predict.Answer, i int) {
		if chance := feasibility(s.requirements, a, i); chance < s.safe {
			unsafe = append(unsafe, candidate{row, chance - s.safe})
		} else {
			ranked = append(ranked, candidate{row, s.score(a, i)})
		}
	})
	if s.weigh != nil {
		s.weigh(ctx, ranked)
	}
	ranked = append(ranked, unsafe...)
	slices.SortFunc(ranked, byScore)
	return ranked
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
