package evaluate

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/internal/predict"
	"github.com/heed-np/heed/internal/schema"
)

// MaxOrigins is the most cut-offs of a backtest.
const MaxOrigins = 1000

// backtest returns the forecast of some steps from a cut in a task's rows.
func backtest(s *schema.Schema, d *schema.Data, task, cut, steps int) Episode {
	e, rows := Episode{ID: task, Forecast: true}, d.Rows[task]
	cut = s.Cut(d, task, cut)
	e.Values, e.Rows, e.Targets, e.Events = d.Values, rows[:cut], s.Ahead(d.Values, rows, cut, steps), d.Events[task]
	if len(s.Past) > 0 {
		e.Rows = append(s.Before(d, task, d.Values.X[s.Order][rows[cut]]), e.Rows...)
	}
	if s.Relative && s.Window == 0 {
		e.Start = new(s.Start(d, task))
	}
	return e
}

// Backtests returns forecasts of each task from so many successive cut-offs, the last of which leaves a
// whole horizon or, of a short task, a third of its rows.
func Backtests(s *schema.Schema, d *schema.Data, origins int) (episodes []Episode) {
	for origin := range origins {
		for task, rows := range d.Rows {
			steps := max(len(rows)/3, 1)
			if s.Series != nil {
				steps = s.Series.Horizon
			}
			if cut := len(rows) - min(steps, max(len(rows)/3, 1)) - origin; cut > 0 {
				episodes = append(episodes, backtest(s, d, task, cut, steps))
			}
		}
	}
	return episodes
}

// backtestsOnward returns, in place of some backtests, those of the rows past the last date of training, if
// there are any. No cut-off comes before that date, so it is the model of series that is tested.
func backtestsOnward(m *predict.Model, d *schema.Data, origins int, otherwise []Episode) (episodes []Episode) {
	s := m.Onward.Schema
	for origin := range origins {
		for task, rows := range d.Rows {
			first := 1 + slices.IndexFunc(rows, func(row int32) bool { return m.Schema.Reaches(d.Values.X[s.Order][row]) })
			if cut := max(first, len(rows)-s.Series.Horizon-origins+1) + origin; first > 0 && cut < len(rows) {
				episodes = append(episodes, backtest(s, d, task, cut, s.Series.Horizon))
			}
		}
	}
	if episodes == nil {
		return otherwise
	}
	return episodes
}

// Holdout returns backtests from the latest cut-offs, which judge a training run, and how many rows of each
// series come before them all. Where series are few, each gets several.
func Holdout(s *schema.Schema, d *schema.Data) (episodes []Episode, lengths []int) {
	const mostSeries, mostOrigins = 2 * Enough, 48
	horizon := s.Series.Horizon
	origins, stride, judged := min(max(Enough/2/len(d.Rows), 1), mostOrigins), max(horizon/4, 1), dist.Spread(len(d.Rows), mostSeries)
	for task, rows := range d.Rows {
		// One horizon may take a third of a series, but several only a fifth.
		last := len(rows) - min(horizon, len(rows)/3)
		first := last - stride*min(origins-1, max(last-4*len(rows)/5, 0)/stride)
		lengths = append(lengths, max(s.Cut(d, task, first), 1))
		for cut := first; cut <= last && cut < len(rows); cut += stride {
			if _, found := slices.BinarySearch(judged, int32(task)); found {
				episodes = append(episodes, backtest(s, d, task, cut, horizon))
			}
		}
	}
	return episodes, lengths
}

// Shocks returns, for each latent value, the correlation between the errors of two series at the same time,
// over forecasts from cut-offs all through the recent past.
func Shocks(ctx context.Context, q *predict.Query, d *schema.Data) ([]float64, error) {
	const mostSeries, origins, most = 100, 12, 0.9
	s := q.Schema
	var episodes []Episode
	for _, task := range dist.Spread(len(d.Rows), mostSeries) {
		rows := len(d.Rows[task])
		for cut, left := rows, origins; left > 0 && cut-max(s.Series.Horizon/2, 1) > rows/4; left-- {
			cut -= max(s.Series.Horizon/2, 1)
			episodes = append(episodes, backtest(s, d, int(task), cut, s.Series.Horizon))
		}
	}
	type moment struct {
		latent     int
		from, time float64
	}
	type miss struct {
		moment
		score float64
	}
	parts, times := make([][]miss, len(episodes)), d.Values.X[s.Order]
	err := each(ctx, q, episodes, func(k int, p *predict.Posterior) {
		e := &episodes[k]
		e.answer(p, d.Values, func(row int32, a *predict.Answer, i int) {
			for latent := range p.Likelihoods {
				if y := p.Likelihoods[latent].Reading(d.Values.Y[p.Likelihoods[latent].Output][row]); !math.IsNaN(y) {
					own := a.Latent(i, latent)
					low, high := own.Interval(y)
					score := func(z float64) float64 { return mathext.NormalQuantile(min(max(own.Mixture.CDF(z), 1e-4), 1-1e-4)) }
					parts[k] = append(parts[k], miss{moment{latent, times[e.Targets[0]], times[row]}, dist.TruncatedMean(score(low), score(high))})
				}
			}
		})
	})
	// Each error is set against the sum of those that came before it at the same moment.
	sums, counts := map[moment]float64{}, map[moment]float64{}
	latents := len(q.Ensemble.Shape.Outputs)
	shocks, pairs, squares, errors := make([]float64, latents), make([]float64, latents), make([]float64, latents), make([]float64, latents)
	for _, e := range slices.Concat(parts...) {
		shocks[e.latent], pairs[e.latent] = shocks[e.latent]+e.score*sums[e.moment], pairs[e.latent]+counts[e.moment]
		squares[e.latent], errors[e.latent] = squares[e.latent]+e.score*e.score, errors[e.latent]+1
		sums[e.moment], counts[e.moment] = sums[e.moment]+e.score, counts[e.moment]+1
	}
	for i := range shocks {
		shocks[i] = min(max(shocks[i]*errors[i]/cmp.Or(pairs[i]*squares[i], 1), 0), most)
	}
	return shocks, err
}
