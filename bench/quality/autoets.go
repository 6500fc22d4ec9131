package main

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/heed-np/heed/table"
)

//go:embed autoets/rival.py
var autoETSScript string

// forecast returns AutoETS's quantiles at each level for the rows of future, and the seconds that it took.
func (r *rival) forecast(past, future *table.Table, horizon, jobs int) (quantiles [][]float64, seconds float64) {
	history, earlier, later := column(past, "value"), bySeries(past), bySeries(future)
	ids := slices.Sorted(maps.Keys(later))
	var series [][]float64
	for _, id := range ids {
		if len(later[id]) != horizon || len(earlier[id]) == 0 {
			check(fmt.Errorf("AutoETS needs a past and %d steps to forecast, which the series %s lacks", horizon, id))
		}
		series = append(series, history[earlier[id][0]:][:len(earlier[id])])
	}
	check(json.NewEncoder(r.in).Encode(map[string]any{"series": series, "season": seasonOf(past), "horizon": horizon, "levels": forecastLevels, "jobs": jobs}))
	must(fmt.Fscan(r.out, &seconds))
	for range forecastLevels {
		quantiles = append(quantiles, make([]float64, future.Len()))
	}
	for _, id := range ids {
		for _, row := range later[id] {
			for k := range quantiles {
				must(fmt.Fscan(r.out, &quantiles[k][row]))
			}
		}
	}
	return quantiles, seconds
}
