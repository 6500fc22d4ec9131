package fit

import (
	"context"
	"math"
	"math/rand/v2"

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
	for whole := t.forecasts(nil, s); len(folds) < s.Ensemble; {
		folds = append(folds, &fold{shape: t.Shape(), source: whole})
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
	// lengths counts the rows of each that may be used.
	lengths      []int
	chances      chances
	likelihoods  []likelihood.Likelihood
	perturbation task.Perturbation
}

// forecasts draws from the first so many rows of each series or, with nil, from all.
func (t Table) forecasts(lengths []int, s *Settings) *forecastSource {
	source := &forecastSource{Table: t, likelihoods: t.Schema.Likelihoods()}
	for i, rows := range t.Rows {
		length := len(rows)
		if lengths != nil {
			length = lengths[i]
		}
		source.lengths = append(source.lengths, length)
		source.chances.add(math.Sqrt(float64(length)))
	}
	if !s.Plain {
		source.perturbation.Forget = forgetting
	}
	return source
}

func (f *forecastSource) Draw(e *task.Episode, rng *rand.Rand) {
	chosen := f.chances.draw(rng)
	f.Schema.DrawForecast(e, f.Data, chosen, f.lengths[chosen], f.likelihoods, rng)
	f.perturbation.Apply(e, f.Shape(), rng)
}
