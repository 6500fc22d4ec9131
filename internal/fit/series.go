package fit

import (
	"context"
	"math"
	"math/rand/v2"
	"sort"

	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/evaluate"
	"github.com/heed-np/heed/internal/likelihood"
	"github.com/heed-np/heed/internal/score"
	"github.com/heed-np/heed/internal/task"
)

// seriesFolds holds out the future, not tasks. The first network learns nothing from the end of any series,
// and its backtests there judge the run. The others learn from every row, and stop when it does.
func (t Table) seriesFolds(s *Settings) []*fold {
	held, lengths := evaluate.Holdout(t.Schema, t.Data)
	folds := []*fold{{shape: t.Shape(), source: t.forecasts(lengths, s), held: held}}
	for len(folds) < s.Ensemble {
		folds = append(folds, &fold{shape: t.Shape(), source: t.forecasts(nil, s)})
	}
	for _, f := range folds {
		f.outcomes = func(e *ensemble.Ensemble, _ bool) ([]score.Outcome, error) {
			return evaluate.Outcomes(context.Background(), t.query(e, s), t.Values, f.held)
		}
	}
	return folds
}

// forecastSource draws forecasts from every offset of some series.
type forecastSource struct {
	Table
	// lengths counts the rows of each that may be used, and reach is the running total of their chances.
	lengths      []int
	reach        []float64
	likelihoods  []likelihood.Likelihood
	perturbation task.Perturbation
}

// forecasts draws from the first so many rows of each series or, with nil, from all.
func (t Table) forecasts(lengths []int, s *Settings) *forecastSource {
	source, total := &forecastSource{Table: t, likelihoods: t.Schema.Likelihoods()}, 0.0
	for i, rows := range t.Rows {
		length := len(rows)
		if lengths != nil {
			length = lengths[i]
		}
		total += math.Sqrt(float64(length))
		source.lengths, source.reach = append(source.lengths, length), append(source.reach, total)
	}
	if !s.Plain {
		source.perturbation.Forget = forgetting
	}
	return source
}

func (f *forecastSource) Draw(e *task.Episode, rng *rand.Rand) {
	chosen := sort.SearchFloat64s(f.reach, rng.Float64()*f.reach[len(f.reach)-1])
	f.Schema.DrawForecast(e, f.Data, chosen, f.lengths[chosen], f.likelihoods, rng)
	f.perturbation.Apply(e, f.Shape(), rng)
}
