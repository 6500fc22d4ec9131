package decide

import (
	"context"
	"math"
	"slices"

	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/predict"
)

// chooseWeights settles how a search of ranges makes up for what the model's expected improvement is blind to.
func (s *search) chooseWeights() {
	const leastReadings = 3
	switch {
	case len(s.Ensemble.Networks()) == 0:
		s.weigh = s.awayFromEnds
	case s.Readings[s.goals[0].output] >= leastReadings:
		// This fails only on a reading so far out that the networks have set it aside.
		if p, err := predict.New(s.Schema, ensemble.OfProcess(s.Ensemble.Shape)).Condition(s.Context, 1); err == nil {
			s.weigh = s.secondOpinion(p)
		}
	}
}

// awayFromEnds is a weak prior that the optimum lies inside the ranges. A Gaussian process is least sure at
// their ends, and would waste runs there.
func (s *search) awayFromEnds(_ context.Context, candidates []candidate) {
	for k, c := range candidates {
		for _, r := range s.ranges {
			out := (2*s.candidates.X[r.Column][c.row] - r.Low - r.High) / (r.High - r.Low)
			candidates[k].score *= 1 - out*out*out*out/2
		}
	}
}

// secondOpinion gives a Gaussian process of the task's own readings a third of the say, in a geometric mean.
// Networks know where related tasks did well, but take the detail round an optimum for noise.
func (s *search) secondOpinion(own *predict.Posterior) func(context.Context, []candidate) {
	other := &search{Posterior: own, candidates: s.candidates}
	return func(ctx context.Context, candidates []candidate) {
		other.each(ctx, candidateRows(candidates), func(_ int32, a *predict.Answer, i int) {
			c := &candidates[0]
			c.score, candidates = math.Cbrt(c.score*c.score*max(s.score(a, i), 0)), candidates[1:]
		})
	}
}

// unweigh turns the scores of picks back into the model's expected improvements.
func (s *search) unweigh(ctx context.Context, picks []candidate) {
	var plain []candidate
	s.each(ctx, candidateRows(picks), func(row int32, a *predict.Answer, i int) { plain = append(plain, candidate{row, s.score(a, i)}) })
	weighed := slices.Clone(plain)
	s.weigh(ctx, weighed)
	for k, c := range weighed {
		if c.score > 0 {
			picks[k].score *= plain[k].score / c.score
		}
	}
}
