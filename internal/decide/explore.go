package decide

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/samplemv"

	"github.com/heed-np/heed/internal/schema"
)

// Limits on a search of ranges.
const (
	MaxRanges      = 64
	MaxRangeGrid   = 10_000 // rows of a grid beside them
	spreadPoints   = 384
	nearbyPoints   = 32 // round each of the best readings
	climbers       = 4
	climbingRounds = 24
	climbingPoints = 16
)

// A pool is the candidates that a search of ranges has made for one task.
type pool struct {
	*schema.Values
	ranges []schema.Range
	// grid holds the other x, and origins has the row of it that each candidate comes from.
	grid    *schema.Values
	origins []int32
	rng     *rand.Rand
}

// add makes a candidate from a row of the grid, with each range at a share of its way.
func (p *pool) add(origin int32, share func(i int) float64) int32 {
	for i := range p.X {
		p.X[i] = append(p.X[i], p.grid.X[i][origin])
	}
	row := len(p.origins)
	for i := range p.ranges {
		p.X[p.ranges[i].Column][row] = p.ranges[i].At(share(i))
	}
	p.origins = append(p.origins, origin)
	return int32(row)
}

// addNear makes a candidate about a step from a row of v.
func (p *pool) addNear(origin int32, v *schema.Values, row int32, step float64) int32 {
	return p.add(origin, func(i int) float64 {
		r := &p.ranges[i]
		if x := v.X[r.Column][row]; !math.IsNaN(x) {
			return (x-r.Low)/(r.High-r.Low) + step*p.rng.NormFloat64()
		}
		return p.rng.Float64()
	})
}

// seed makes candidates all over the ranges, and round the best readings.
func (p *pool) seed(s *search, origins []int32) (rows []int32) {
	spread := mat.NewDense(max(spreadPoints, 2*s.N, 2*len(origins)), len(p.ranges), nil)
	samplemv.Halton{Kind: samplemv.Owen, Q: distmv.NewUnitUniform(len(p.ranges), nil), Src: p.rng}.Sample(spread)
	for k := range spread.RawMatrix().Rows {
		rows = append(rows, p.add(origins[p.rng.IntN(len(origins))], func(i int) float64 { return spread.At(k, i) }))
	}
	for _, best := range s.leaders() {
		for range nearbyPoints {
			rows = append(rows, p.addNear(origins[p.rng.IntN(len(origins))], s.Values, best, 0.1*math.Pow(0.02, p.rng.Float64())))
		}
	}
	return rows
}

// climb improves on the best candidates by random steps that shrink when they fail, and returns all that it has
// ranked. Networks answer many rows far faster than one at a time, which rules out following a gradient.
func (p *pool) climb(ctx context.Context, s *search, origins []int32, ranked []candidate) []candidate {
	tops := slices.Clone(ranked[:min(len(ranked), climbers)])
	steps := slices.Repeat([]float64{0.1}, len(tops))
	for range climbingRounds {
		var rows []int32
		for k, top := range tops {
			for i := range climbingPoints {
				origin := p.origins[top.row]
				if i == 0 { // another row of the grid may do better here
					origin = origins[p.rng.IntN(len(origins))]
				}
				rows = append(rows, p.addNear(origin, p.Values, top.row, steps[k]*math.Pow(0.2, p.rng.Float64())))
			}
			steps[k] *= 0.4
		}
		tried, gained := s.rank(ctx, rows), make([]bool, len(tops))
		for _, c := range tried {
			if k := int(c.row-rows[0]) / climbingPoints; c.score > tops[k].score && !gained[k] {
				tops[k], steps[k], gained[k] = c, steps[k]/0.4, true
			}
		}
		ranked = append(ranked, tried...)
	}
	slices.SortFunc(ranked, byScore)
	return ranked
}

// addPending adds the rows of the context that have no reading yet, and returns them.
func (p *pool) addPending(s *search, rows []int32) (pending []int32) {
	for _, row := range rows {
		if !s.Values.HasY(row) && !s.Values.Informs(row) && len(pending) < shortlistRows {
			for i := range p.X {
				p.X[i] = append(p.X[i], s.Values.X[i][row])
			}
			pending, p.origins = append(pending, int32(len(p.origins))), append(p.origins, -1)
		}
	}
	return pending
}
