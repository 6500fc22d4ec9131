package decide

import (
	"context"
	"math"
	"slices"

	"github.com/heed-np/heed/internal/predict"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/internal/simd"
)

// A shortlist is the candidates among which picks are made jointly, with draws of their level.
type shortlist struct {
	*path
	// alone holds each one's score without the others, and draws its draws, in the order of path.rows.
	alone []float64
	draws [][]float32
	// noise is the variance of each one's reading noise, or nil if the model cannot tell.
	noise []float32
}

const (
	shortlistDraws = 512
	shortlistRows  = 384
)

// newShortlist takes the best of the ranked candidates and, since those crowd together, as many from
// all over the rest. It returns nil if ctx is cancelled.
func (s *suggester) newShortlist(ctx context.Context, p *predict.Posterior, v *schema.Values, ranked []candidate) *shortlist {
	if half := max(shortlistRows/2, s.N); len(ranked) > 2*half {
		rest := ranked[half:]
		for i := range half {
			rest[i] = rest[i*len(rest)/half]
		}
		ranked = ranked[:2*half]
	}
	scores := make(map[int32]float64, len(ranked))
	for _, c := range ranked {
		scores[c.row] = c.score
	}
	sl := &shortlist{path: newPath(p, v, candidateRows(ranked), s.Seed)}
	curves, err := sl.draw(ctx, s.output, shortlistDraws, true)
	if err != nil || ctx.Err() != nil {
		return nil
	}
	byRow := make([]float32, shortlistDraws*len(ranked))
	for i := range shortlistDraws {
		for k, z := range curves.Curve(i) {
			byRow[k*shortlistDraws+i] = z
		}
	}
	sl.draws, sl.noise = slices.Collect(slices.Chunk(byRow, shortlistDraws)), curves.Noise
	for _, row := range sl.rows {
		sl.alone = append(sl.alone, scores[row])
	}
	return sl
}

// greedy picks the best-scoring place n times over, and tells take of each.
func (sl *shortlist) greedy(ctx context.Context, n int, score func(k int) float64, take func(k int)) (picks []candidate) {
	taken := make([]bool, len(sl.rows))
	for len(picks) < min(n, len(sl.rows)) && ctx.Err() == nil {
		best, top := -1, 0.0
		for k := range sl.rows {
			if taken[k] {
				continue
			}
			if own := score(k); best < 0 || own > top || own == top && sl.alone[k] > sl.alone[best] {
				best, top = k, own
			}
		}
		picks, taken[best] = append(picks, candidate{sl.rows[best], top}), true
		take(best)
	}
	return picks
}

// improving picks by expected improvement. That of a row alone is exact; joint draws then tell what
// share of it the earlier picks would not have brought anyway.
func (s *suggester) improving(ctx context.Context, p *predict.Posterior, v *schema.Values, rows []int32) []candidate {
	sign := s.sign
	best := sign * s.incumbent(ctx, p, v, rows, sign)
	ranked := s.rank(ctx, p, v, rows, func(a *predict.Answer, i int) float64 {
		d := a.At(i, s.output)
		if d.Support != nil && (sign > 0 && best >= d.Support.High || sign < 0 && best <= d.Support.Low) {
			return math.Exp(d.LogProb(best)) // Nothing beats a limit, so the score is the chance of reaching it again.
		}
		return d.ExpectedImprovement(best, sign > 0)
	})
	if s.N == 1 || len(ranked) < 2 {
		return ranked[:min(len(ranked), 1)]
	}
	sl := s.newShortlist(ctx, p, v, ranked)
	if sl == nil {
		return nil
	}

	// Where improvement is rare, too few draws would show it, so the bar is at most the row's upper quartile.
	bar := float32(sign * p.Likelihoods[s.output].Warp.Forward(best))
	bars, gains := make([]float32, len(sl.rows)), make([]float32, len(sl.rows))
	reached, room := slices.Repeat([]float32{-math.MaxFloat32}, shortlistDraws), make([]float32, shortlistDraws)
	gain := func(k int) (sum float32) {
		for i, z := range sl.draws[k] {
			if z > bars[k] && z > reached[i] {
				sum += z - max(bars[k], reached[i])
			}
		}
		return sum
	}
	for k, draws := range sl.draws {
		simd.Affine(draws, draws, float32(sign), 0)
		copy(room, draws)
		slices.Sort(room)
		bars[k] = min(bar, room[shortlistDraws*3/4])
		gains[k] = max(gain(k), math.SmallestNonzeroFloat32)
	}
	return sl.greedy(ctx, s.N, func(k int) float64 { return sl.alone[k] * float64(gain(k)/gains[k]) }, func(k int) {
		for i, z := range sl.draws[k] {
			reached[i] = max(reached[i], z)
		}
	})
}

// incumbent returns the highest of the readings times sign or, with none, the lowest such mean of the rows.
func (s *suggester) incumbent(ctx context.Context, p *predict.Posterior, v *schema.Values, rows []int32, sign float64) float64 {
	best := math.Inf(-1)
	for i, row := range p.Rows {
		if y := sign * p.Values.Y[s.output][row]; y > best && !slices.Contains(p.Outliers, int32(i)) {
			best = y
		}
	}
	if math.IsInf(best, -1) {
		if means := s.rank(ctx, p, v, rows, func(a *predict.Answer, i int) float64 { return -sign * a.At(i, s.output).Mean() }); len(means) > 0 {
			return -means[0].score
		}
	}
	return best
}

// informative picks by the information ½ ln(1 + level's variance / noise's) in a reading. Each pick
// then explains away some of the others' variance, as in a step of Cholesky's method.
func (s *suggester) informative(ctx context.Context, p *predict.Posterior, v *schema.Values, rows []int32) []candidate {
	ranked := s.rank(ctx, p, v, rows, func(a *predict.Answer, i int) float64 {
		_, sd := a.Latent(i, s.output).Mixture.Moments()
		return sd * sd
	})
	if len(ranked) == 0 {
		return nil
	}
	leastVariance := ranked[len(ranked)-1].score
	sl := s.newShortlist(ctx, p, v, ranked)
	if sl == nil {
		return nil
	}

	// The draws are scaled so that their inner products are the level's covariances.
	level, noise := make([]float64, len(sl.rows)), make([]float64, len(sl.rows))
	for k, draws := range sl.draws {
		if noise[k] = leastVariance / 2; sl.noise != nil {
			noise[k] = max(float64(sl.noise[k]), 1e-12)
		}
		level[k] = max(sl.alone[k]-noise[k], 0)
		simd.Affine(draws, draws, 1, -simd.Sum(draws)/shortlistDraws)
		simd.Affine(draws, draws, float32(math.Sqrt(level[k]/max(float64(simd.Dot(draws, draws)), 1e-30))), 0)
	}
	return sl.greedy(ctx, s.N, func(k int) float64 { return math.Log1p(level[k]/noise[k]) / 2 }, func(pick int) {
		// Potter's update leaves draws whose inner products are the covariances given the reading.
		total := level[pick] + noise[pick]
		step := float32(1 / (total + math.Sqrt(total*noise[pick])))
		for k, draws := range sl.draws {
			if k != pick {
				simd.Axpy(draws, sl.draws[pick], -step*simd.Dot(draws, sl.draws[pick]))
				level[k] = min(level[k], float64(simd.Dot(draws, draws)))
			}
		}
	})
}
