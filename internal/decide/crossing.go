package decide

import (
	"context"
	"math"
	"slices"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/predict"
	"github.com/heed-np/heed/table"
)

var errNoOrder = diag.Usagef("no x orders this model's rows, so nothing is crossed; train with %s COL, or use predict for each row's own chance", diag.Setting("forecast"))

func (s *sampler) crossings(ctx context.Context, at *table.Table) (*table.Table, error) {
	sc := s.Schema
	if sc.Order < 0 {
		return nil, errNoOrder
	}
	if err := checkDraws(s.draws, s.longestTask(), s.longestTask()); err != nil {
		return nil, err
	}
	times := s.at.Values.X[sc.Order]
	if row := slices.IndexFunc(times, math.IsNaN); row >= 0 {
		return nil, at.Errorf(row, "%s is missing, so the row has no place in the order; fill it in", sc.X[sc.Order].Name)
	}
	chances := make([][]float64, len(sc.Y))
	for output := range chances {
		if !math.IsNaN(s.Above[output]) || !math.IsNaN(s.Below[output]) {
			chances[output] = make([]float64, at.Len())
		}
	}
	err := s.eachPath(ctx, func(p *path, _ *predict.Answer) error {
		for output, own := range chances {
			if own == nil {
				continue
			}
			crossed, err := p.crossed(ctx, output, s.draws, s.Below[output], s.Above[output])
			if err != nil {
				return err
			}
			for k, row := range slices.Backward(p.rows) {
				if k+1 < len(p.rows) && times[row] == times[p.rows[k+1]] {
					crossed[k] = crossed[k+1]
				}
				own[row] = crossed[k]
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	var columns []*table.Column
	for output, own := range chances {
		if own != nil {
			columns = append(columns, table.Rounded(sc.Y[output].Name+"_p_crossed", own, []float64{0.1 / float64(s.draws)}))
		}
	}
	return s.Extend(at, columns...)
}

// crossed returns the chance that the level has left a range by each row. An end that is NaN is open.
//
// A forecast is learnt from the tasks that lasted. If a share q(t) of those has crossed, and they then drop
// out faster than the others at a rate λ, the share of all tasks that has not crossed is (1 - q(t)) exp(-λ ∫q).
// But q lies in the forecast's tail, and is known only to a factor. Averaging over an exponential one, as in a
// frailty model, turns exp(-λ ∫q) into 1 / (1 + λ ∫q).
func (p *path) crossed(ctx context.Context, output, draws int, low, high float64) ([]float64, error) {
	curves, err := p.draw(ctx, output, draws, true)
	if err != nil {
		return nil, err
	}
	d, times := p.Likelihoods[output].Distribution(dist.Mixture{}), p.values.X[p.Schema.Order]
	all := countCrossed(curves, d.Below(low), d.Above(high))
	losses := make([]float64, len(all)) // λq at each row
	for _, side := range []struct{ sign, limit, low, high float64 }{{1, high, math.NaN(), d.Above(high)}, {-1, low, d.Below(low), math.NaN()}} {
		if rate := side.sign * p.Schema.Population.DropoutRate(output, side.limit); rate > 0 && !math.IsNaN(side.limit) {
			for k, count := range countCrossed(curves, side.low, side.high) {
				losses[k] += rate * float64(count) / float64(draws)
			}
		}
	}
	chances, lost := make([]float64, len(all)), 0.0
	for k, count := range all {
		if k > 0 {
			lost += (losses[k-1] + losses[k]) / 2 * (times[p.rows[k]] - times[p.rows[k-1]])
		}
		chances[k] = 1 - (1-float64(count)/float64(draws))/(1+lost)
	}
	return chances, nil
}

// countCrossed returns how many curves have left a range by each row. An end that is NaN is open.
func countCrossed(curves *ensemble.Curves, low, high float64) []int {
	crossed := make([]int, curves.Rows)
	for i := range curves.Count {
		if k := slices.IndexFunc(curves.Curve(i), func(z float32) bool { return float64(z) < low || float64(z) > high }); k >= 0 {
			crossed[k]++
		}
	}
	for k := 1; k < len(crossed); k++ {
		crossed[k] += crossed[k-1]
	}
	return crossed
}
