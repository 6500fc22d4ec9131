package evaluate

import (
	"slices"

	"github.com/heed-np/heed/internal/schema"
)

// Folds returns episodes that cross-validate the rows of a table's only task. A forecast instead holds out
// stretches of its later half, each with what came before.
func (o Splits) Folds(s *schema.Schema, d *schema.Data) (episodes []Episode) {
	const folds, mostTargets = 5, 400
	rows, first := slices.Clone(d.Rows[0]), len(d.Rows[0])/2
	if !s.Forecast {
		first = 0
		o.Random(0).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	}
	for fold := range folds {
		from, to := first+fold*(len(rows)-first)/folds, first+(fold+1)*(len(rows)-first)/folds
		e := Episode{Forecast: s.Forecast}
		e.Values, e.Events, e.Rows, e.Targets = d.Values, d.Events[0], rows[:from], rows[from:min(to, from+mostTargets)]
		if !s.Forecast {
			e.Rows = slices.Concat(rows[:from], rows[to:], d.Blank[0])
		}
		if len(e.Targets) > 0 {
			episodes = append(episodes, e)
		}
	}
	return episodes
}
