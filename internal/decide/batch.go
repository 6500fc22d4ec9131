package decide

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/predict"
	"github.com/heed-np/heed/internal/simd"
)

// A shortlist is the candidates among which picks are made jointly.
type shortlist struct {
	*path
	// alone holds each one's score without the others, in the order of path.rows.
	alone []float64
	// taken marks those that are under way or have been picked.
	taken []bool
}

const (
	shortlistDraws = 512
	shortlistRows  = 384
)

// newShortlist takes the best of the ranked candidates and, since those crowd together, as many from
// all over the rest.
func (s *search) newShortlist(ranked []candidate, pending []int32) *shortlist {
	if half := max(shortlistRows/2, s.N); len(ranked) > 2*half {
		rest := ranked[half:]
		ranked = slices.Clone(ranked[:half])
		for i := range half {
			ranked = append(ranked, rest[i*len(rest)/half])
		}
	}
	scores := make(map[int32]float64, len(ranked))
	for _, c := range ranked {
		scores[c.row] = c.score
	}
	pending = pending[:min(len(pending), ensemble.MaxCurveRows-len(ranked))]
	sl := &shortlist{path: newPath(s.Posterior, s.candidates, append(candidateRows(ranked), pending...), s.Seed)}
	for _, row := range sl.rows {
		sl.alone, sl.taken = append(sl.alone, scores[row]), append(sl.taken, slices.Contains(pending, row))
	}
	return sl
}

// drawRows returns each row's draws of a latent value's level, and the variance of its noise if the model can tell.
func (sl *shortlist) drawRows(ctx context.Context, latent int) (draws [][]float32, noise []float32, err error) {
	curves, err := sl.draw(ctx, latent, shortlistDraws, true)
	if err != nil {
		return nil, nil, err
	}
	byRow := make([]float32, shortlistDraws*len(sl.rows))
	for i := range shortlistDraws {
		for k, z := range curves.Curve(i) {
			byRow[k*shortlistDraws+i] = z
		}
	}
	return slices.Collect(slices.Chunk(byRow, shortlistDraws)), curves.Noise, nil
}

// greedy picks the best-scoring place n times over. It tells take of the pending ones, and then of each pick.
func (sl *shortlist) greedy(ctx context.Context, n int, score func(k int) float64, take func(k int)) (picks []candidate) {
	for k, pending := range sl.taken {
		if pending {
			take(k)
		}
	}
	for len(picks) < n && slices.Contains(sl.taken, false) && ctx.Err() == nil {
		best, top := -1, 0.0
		for k := range sl.rows {
			if sl.taken[k] {
				continue
			}
			if own := score(k); best < 0 || own > top || own == top && sl.alone[k] > sl.alone[best] {
				best, top = k, own
			}
		}
		picks, sl.taken[best] = append(picks, candidate{sl.rows[best], top}), true
		take(best)
	}
	return picks
}

// gains returns each row's draws of how far it beats the readings. With several goals, each draw measures
// that along a random direction of its own, so that together they cover the front.
func (s *search) gains(ctx context.Context, sl *shortlist) ([][]float32, error) {
	draws := make([][][]float32, len(s.goals))
	for j, g := range s.goals {
		latent, sign := g.output, g.sign
		if g.label >= 0 {
			latent, sign = s.labelLatent(g)
		}
		var err error
		if draws[j], _, err = sl.drawRows(ctx, latent); err != nil {
			return nil, err
		}
		bar := 0.0
		if s.front == nil && g.label < 0 {
			bar = sign * s.Likelihoods[latent].Warp.Observe(s.best)
		}
		for _, own := range draws[j] {
			simd.Affine(own, own, float32(sign), float32(-bar))
		}
	}
	rng, direction, point := rand.New(rand.NewPCG(sl.key, 0)), make([]float64, len(draws)), make([]float64, len(draws))
	for i := 0; s.front != nil && i < shortlistDraws; i++ {
		for j := range direction {
			direction[j] = math.Abs(rng.NormFloat64()) + 1e-9
		}
		floats.Scale(1/floats.Norm(direction, 2), direction)
		bar := 0.0
		for _, reading := range s.front.points {
			bar = max(bar, s.front.reach(reading, direction))
		}
		for k := range sl.rows {
			for j := range point {
				point[j] = float64(draws[j][k][i])
			}
			draws[0][k][i] = float32(s.front.reach(point, direction) - bar)
		}
	}
	return draws[0], nil
}

// labelLatent returns the latent value that has most say in a goal's label, and the way that favours it.
func (s *search) labelLatent(g goal) (latent int, sign float64) {
	if s.Likelihoods[g.output].Split {
		return s.Latents(g.output)[g.label], 1
	}
	return g.output, math.Copysign(1, float64(2*g.label+1-len(s.Schema.Y[g.output].Labels)))
}

// complementary picks rows that add to one another. The score of a row alone is exact; joint draws then tell
// what share of it the earlier picks would not have brought anyway.
func (s *search) complementary(ctx context.Context, ranked []candidate, pending []int32) []candidate {
	sl := s.newShortlist(ranked, pending)
	draws, err := s.gains(ctx, sl)
	if err != nil {
		return nil
	}
	bars, whole := make([]float32, len(sl.rows)), make([]float32, len(sl.rows))
	reached := slices.Repeat([]float32{-math.MaxFloat32}, shortlistDraws)
	gain := func(k int) (sum float32) {
		for i, z := range draws[k] {
			if z > bars[k] && z > reached[i] {
				sum += z - max(bars[k], reached[i])
			}
		}
		return sum
	}
	for k, own := range draws {
		// Where improvement is rare, too few draws would show it, so the bar is at most the row's upper quartile.
		sorted := slices.Clone(own)
		slices.Sort(sorted)
		bars[k] = min(0, sorted[shortlistDraws*3/4])
		whole[k] = max(gain(k), math.SmallestNonzeroFloat32)
	}
	return sl.greedy(ctx, s.N, func(k int) float64 { return sl.alone[k] * float64(gain(k)/whole[k]) }, func(k int) {
		for i, z := range draws[k] {
			reached[i] = max(reached[i], z)
		}
	})
}

// informative picks by the information ½ ln(1 + level's variance / noise's) in a reading. Each pick
// then explains away some of the others' variance, as in a step of Cholesky's method.
func (s *search) informative(ctx context.Context, ranked []candidate, pending []int32) []candidate {
	sl, leastVariance := s.newShortlist(ranked, pending), ranked[len(ranked)-1].score
	all, noises, err := sl.drawRows(ctx, s.goals[0].output)
	if err != nil {
		return nil
	}
	s.each(ctx, pending, func(row int32, a *predict.Answer, i int) {
		if k := slices.Index(sl.rows, row); k >= 0 {
			sl.alone[k] = s.score(a, i)
		}
	})

	// The draws are scaled so that their inner products are the level's covariances.
	level, noise := make([]float64, len(sl.rows)), make([]float64, len(sl.rows))
	for k, draws := range all {
		if noise[k] = leastVariance / 2; noises != nil {
			noise[k] = max(float64(noises[k]), 1e-12)
		}
		level[k] = max(sl.alone[k]-noise[k], 0)
		simd.Affine(draws, draws, 1, -simd.Sum(draws)/shortlistDraws)
		simd.Affine(draws, draws, float32(math.Sqrt(level[k]/max(float64(simd.Dot(draws, draws)), 1e-30))), 0)
	}
	return sl.greedy(ctx, s.N, func(k int) float64 { return math.Log1p(level[k]/noise[k]) / 2 }, func(pick int) {
		// Potter's update leaves draws whose inner products are the covariances given the reading.
		total := level[pick] + noise[pick]
		step := float32(1 / (total + math.Sqrt(total*noise[pick])))
		for k, draws := range all {
			if k != pick {
				simd.Axpy(draws, all[pick], -step*simd.Dot(draws, all[pick]))
				level[k] = min(level[k], float64(simd.Dot(draws, draws)))
			}
		}
	})
}
