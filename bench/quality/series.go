package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/table"
)

// bySeries returns each series' rows, which follow one another in order of time.
func bySeries(t *table.Table) map[string][]int {
	ids, rows := must(t.Column("series")), map[string][]int{}
	for row := range t.Len() {
		rows[ids.Label(row)] = append(rows[ids.Label(row)], row)
	}
	return rows
}

func column(t *table.Table, name string) []float64 {
	return must(must(t.Column(name)).Floats(table.Format{Kind: table.Number}))
}

var forecastLevels = []float64{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9}

// forecasts trains on each folder's past.csv.gz, and scores its forecast of future.csv.gz. Both have the
// columns series, date and value.
func forecasts(flags *flag.FlagSet, cfg *heed.Config) func() {
	back := flags.Bool("backtest", false, "forecast the end of the past, and leave the future unread")
	python := flags.String("python", "", "a Python with the packages of autoets/environment.yml, to run the rival")
	return func() {
		var r *rival
		if *python != "" {
			r = startRival(*python, autoETSScript)
			defer r.stop()
		}
		fmt.Println("| Set | Method | WQL | MASE | In 80% interval | WQL of own past quantiles | Totals in 90% interval | Training and forecasting |")
		for _, path := range flags.Args() {
			past, future := folder(path).table("past.csv.gz"), folder(path).table("future.csv.gz")
			horizon := future.Len() / len(bySeries(future))
			if *back {
				var before, after []int
				for _, rows := range bySeries(past) {
					before, after = append(before, rows[:len(rows)-horizon]...), append(after, rows[len(rows)-horizon:]...)
				}
				slices.Sort(before)
				slices.Sort(after)
				past, future = past.Select(before), past.Select(after)
			}
			report := func(method string, out *table.Table, quantiles [][]float64, totals string, seconds float64) {
				wql, mase, covered, own := scoreForecast(past, out, quantiles, forecastLevels)
				fmt.Printf("| %s | %s | %.4f | %.3f | %.1f%% | %.4f | %s | %.1f s |\n", filepath.Base(path), method, wql, mase, 100*covered, own, totals, seconds)
			}
			if r != nil { // It goes first, so that its imports take no time from heed.
				quantiles, seconds := r.forecast(past, future, horizon, cmp.Or(cfg.Threads, runtime.GOMAXPROCS(0)))
				report("AutoETS", future, quantiles, "", seconds)
			}
			c, start := *cfg, time.Now()
			c.Task, c.X, c.Y, c.Horizon = []string{"series"}, []string{"date"}, []string{"value"}, horizon
			m := must(heed.Train(context.Background(), past, c))
			out := rows(m.Predict(context.Background(), past, future, heed.PredictOptions{Quantiles: forecastLevels}))
			took := time.Since(start)
			var quantiles [][]float64
			for _, level := range forecastLevels {
				quantiles = append(quantiles, column(out, fmt.Sprint("value_q", level)))
			}
			report("heed", out, quantiles, totals(m, past, future), took.Seconds())
		}
	}
}

// seasonOf returns the number of steps in a year.
func seasonOf(past *table.Table) int {
	dates := must(must(past.Column("date")).Floats(table.Format{Kind: table.Date}))
	return int(math.Round(365.25 * 86400 / (dates[1] - dates[0])))
}

// scoreForecast scores the quantiles, at each level, of the rows of out.
func scoreForecast(past, out *table.Table, quantiles [][]float64, levels []float64) (wql, mase, covered, own float64) {
	history, ys, earlier, season := column(past, "value"), column(out, "value"), bySeries(past), seasonOf(past)
	var size, scaled float64
	for id, rows := range bySeries(out) {
		values, change := history[earlier[id][0]:][:len(earlier[id])], 0.0
		for i := season; i < len(values); i++ {
			change += math.Abs(values[i]-values[i-season]) / float64(len(values)-season)
		}
		sorted := slices.Sorted(slices.Values(values))
		for _, row := range rows {
			for k, level := range levels {
				pinball := func(q float64) float64 {
					return 2 * max(level*(ys[row]-q), (1-level)*(q-ys[row])) / float64(len(levels))
				}
				wql, own = wql+pinball(quantiles[k][row]), own+pinball(stat.Quantile(level, stat.Empirical, sorted, nil))
			}
			if size += math.Abs(ys[row]); change > 0 {
				mase, scaled = mase+math.Abs(ys[row]-quantiles[len(levels)/2][row])/change, scaled+1
			}
			if quantiles[0][row] <= ys[row] && ys[row] <= quantiles[len(levels)-1][row] {
				covered++
			}
		}
	}
	return wql / size, mase / scaled, covered / float64(len(ys)), own / size
}

// totals returns how many of the sums over all series at one date lay in their 90% interval.
func totals(m *heed.Model, past, future *table.Table) string {
	out := rows(m.Predict(context.Background(), past, future, heed.PredictOptions{TotalBy: []string{"date"}}))
	dates, sums, held := must(future.Column("date")), map[string]float64{}, 0
	for row, y := range column(future, "value") {
		sums[dates.Label(row)] += y
	}
	lows, highs := column(out, "value_q0.05"), column(out, "value_q0.95")
	for row := range out.Len() {
		if sum := sums[must(out.Column("date")).Label(row)]; lows[row] <= sum && sum <= highs[row] {
			held++
		}
	}
	return fmt.Sprintf("%d of %d", held, out.Len())
}
