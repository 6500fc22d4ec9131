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

func (s *sampler) crossings(ctx context.Context, at *table.Table) (*table.Table, error) {
	sc := s.Schema
	if sc.Order < 0 {
		return nil, diag.Usagef("no x orders this model's rows, so nothing is crossed; train with %s COL, or use predict for each row's own chance", diag.Setting("forecast"))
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
			curves, err := p.draw(ctx, output, s.draws, true)
			if err != nil {
				return err
			}
			d := p.Likelihoods[output].Distribution(dist.Mixture{})
			crossed := countCrossed(curves, d.Below(s.Below[output]), d.Above(s.Above[output]))
			for k, row := range slices.Backward(p.rows) {
				if k+1 < len(p.rows) && times[row] == times[p.rows[k+1]] {
					crossed[k] = crossed[k+1]
				}
				own[row] = float64(crossed[k]) / float64(s.draws)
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
