package heed_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/table"
)

// shops simulates series that share a calendar. The last so many of its dates are the future.
func shops(count, rows, ahead int, date func(row int) time.Time, series func(rng *rand.Rand) func(row int) float64) (past, future *table.Table) {
	_, past, future = cohort("date,y", count, 1, func(rng *rand.Rand) (lines []string, shown int) {
		y := series(rng)
		for row := range rows {
			lines = append(lines, fmt.Sprintf("%s,%.2f", date(row).Format(time.DateOnly), y(row)))
		}
		return lines, rows - ahead
	})
	return past, future
}

func monthEnd(row int) time.Time { return time.Date(2016, time.Month(row+4), 0, 0, 0, 0, 0, time.UTC) }

func trainSeries(past *table.Table, horizon int) *heed.Model {
	return must(heed.Train(context.Background(), past, briefly(heed.Config{Task: []string{"id"}, X: []string{"date"}, Y: []string{"y"}, Horizon: horizon})))
}

// growingShops has three years of straight growth, and the next year.
func growingShops() (past, future *table.Table) {
	return shops(100, 48, 12, monthEnd, func(rng *rand.Rand) func(int) float64 {
		level, growth := math.Exp(5+rng.NormFloat64()), 0.05*rng.Float64()
		return func(row int) float64 { return level * (1 + growth*float64(row) + 0.05*rng.NormFloat64()) }
	})
}

func TestStraightGrowthIsForecastAsWellAsByALineForEach(t *testing.T) {
	past, future := growingShops()
	cfg := heed.Config{Task: []string{"id"}, X: []string{"date"}, Y: []string{"y"}, Horizon: 12}
	checkStraightGrowth(t, must(heed.Train(t.Context(), past, cfg)), past, future)
}

func checkStraightGrowth(t *testing.T, m *heed.Model, past, future *table.Table) {
	t.Helper()
	const rows, ahead = 48, 12
	out, warnings := predictTable(t, m, past, must(must(m.Horizon(past, ahead)).Table()), heed.PredictOptions{})
	// The series end on 28 February, and go on to 31 March.
	if got, want := must(out.Column("date")), must(future.Column("date")); got.Text(0) != "2019-03-31" || got.Text(out.Len()-1) != want.Text(future.Len()-1) {
		t.Fatalf("the dates run from %s to %s", got.Text(0), got.Text(out.Len()-1))
	}
	if len(ofKind(warnings, heed.RarelyReached))+len(ofKind(warnings, heed.Extrapolation)) > 0 {
		t.Errorf("the warnings are %v", warnings)
	}
	steps, before := make([]float64, rows-ahead), floats(past, "y")
	for i := range steps {
		steps[i] = float64(i)
	}
	var own, lines, covered float64
	medians, lows, highs := floats(out, "y_q0.5"), floats(out, "y_q0.05"), floats(out, "y_q0.95")
	for row, y := range floats(future, "y") {
		start, slope := stat.LinearRegression(steps, before[row/ahead*len(steps):][:len(steps)], nil, false)
		own, lines = own+math.Abs(medians[row]/y-1), lines+math.Abs((start+slope*float64(len(steps)+row%ahead))/y-1)
		if lows[row] <= y && y <= highs[row] {
			covered += 1 / float64(future.Len())
		}
	}
	if t.Logf("the error is %.3f of a line's, and %.3f are covered", own/lines, covered); own > 1.15*lines || covered < 0.85 {
		t.Error("it is behind a line for each")
	}
}

// seasonal has shops whose months each have a level of their own, and that all feel the same weather.
var seasonal = sync.OnceValues(func() (*heed.Model, [2]*table.Table) {
	weather := wander(rand.New(rand.NewPCG(5, 5)), 120, 0.3)
	past, future := shops(60, len(weather), 36, monthEnd, func(rng *rand.Rand) func(int) float64 {
		level, months := math.Exp(5+0.5*rng.NormFloat64()), wander(rng, 12, 0)
		return func(row int) float64 {
			return level * math.Exp(0.3*months[row%12]+0.05*weather[row]+0.05*rng.NormFloat64())
		}
	})
	return trainSeries(past, 6), [2]*table.Table{past, future}
})

// upTo returns the rows of the seasonal shops between two of their months.
func upTo(first, end int) *table.Table {
	_, parts := seasonal()
	text := "id,date,y\n"
	for _, part := range parts {
		for row, columns := 0, part.Columns(); row < part.Len(); row++ {
			if date := columns[1].Text(row); date >= monthEnd(first).Format(time.DateOnly) && date < monthEnd(end).Format(time.DateOnly) {
				text += columns[0].Text(row) + "," + date + "," + columns[2].Text(row) + "\n"
			}
		}
	}
	return csv(text)
}

func TestBacktestsMeetTheSeasonalBaseline(t *testing.T) {
	m, parts := seasonal()
	e := must(m.Evaluate(t.Context(), upTo(0, 120), heed.EvaluateOptions{Origins: 24}))
	o, claimed := e.Outputs[0], m.Describe().Scores.Outputs[0]
	if !strings.HasPrefix(o.ForecastingRule.Name, "repeating the last season") || o.ForecastingRule.Model != heed.Better {
		t.Errorf("the verdict is %v", e.Verdict)
	}
	if len(o.BySteps) != 6 || o.BySteps[5].Steps != 6 || o.BySteps[5].Rows != 24*60 {
		t.Errorf("the scores by steps are %+v", o.BySteps)
	}
	near(t, "the CRPS that train claims, over that of later years", claimed.All.CRPS.Value/o.All.CRPS.Value, 1, 0.3)

	plain := must(heed.Train(t.Context(), parts[0], heed.Config{Task: []string{"id"}, X: []string{"date"}, Y: []string{"y"}, Forecast: "date", Steps: 5, Ensemble: 1}))
	if rule := plain.Describe().Scores.Outputs[0].ForecastingRule; !strings.HasPrefix(rule.Name, "repeating the last season") {
		t.Errorf("with no horizon the baseline is %s", rule.Name)
	}
	grid := must(must(plain.Grid(parts[0], "date=2023-02-28:2023-04-30:1mo")).Table())
	_, warnings := predictTable(t, plain, parts[0], grid, heed.PredictOptions{})
	if next := must(grid.Column("date")).Text(1); next != "2023-03-31" || len(ofKind(warnings, heed.RarelyReached)) > 0 {
		t.Errorf("a month after February is %s, with the warnings %v", next, warnings)
	}
}

func TestTotalsOfSeriesThatShareShocksAreCovered(t *testing.T) {
	m, _ := seasonal()
	var held, all float64
	for cut := 84; cut < 120; cut += 6 {
		at, sums := upTo(cut, cut+6), map[string]float64{}
		for row, y := range floats(at, "y") {
			sums[must(at.Column("date")).Text(row)] += y
		}
		out := answer(m, upTo(0, cut), at, heed.PredictOptions{TotalBy: []string{"date"}})
		for row := range out.Len() {
			if sum := sums[must(out.Column("date")).Text(row)]; floats(out, "y_q0.05")[row] <= sum && sum <= floats(out, "y_q0.95")[row] {
				held++
			}
			all++
		}
	}
	if t.Logf("%v of %v totals are held", held, all); all != 36 || held < 0.8*all || held == all {
		t.Error("the intervals of totals are wrong")
	}
}

func TestANewSeriesGetsThePopulationsForecast(t *testing.T) {
	m, _ := seasonal()
	out := answer(m, nil, csv("date\n2026-01-31\n"), heed.PredictOptions{})
	if low, median, high := floats(out, "y_q0.05")[0], floats(out, "y_q0.5")[0], floats(out, "y_q0.95")[0]; low < 20 || low > 90 || median < 100 || median > 220 || high < 250 {
		t.Errorf("it is %v, from %v to %v", median, low, high)
	}
}

func TestADayThatTrainingLeftOutIsWiderAndWarnedOf(t *testing.T) {
	workday := func(row int) time.Time { return time.Date(2024, 1, 1+row/5*7+row%5, 0, 0, 0, 0, time.UTC) }
	past, _ := shops(20, 60, 0, workday, func(rng *rand.Rand) func(int) float64 {
		level := 100 + 10*rng.NormFloat64()
		return func(int) float64 { return level + rng.NormFloat64() }
	})
	for _, cfg := range []heed.Config{{Horizon: 5}, {Forecast: "date"}} {
		cfg.Task, cfg.X, cfg.Y, cfg.Steps, cfg.Ensemble = []string{"id"}, []string{"date"}, []string{"y"}, 100, 1
		m := must(heed.Train(t.Context(), past, cfg))
		out, warnings := predictTable(t, m, past, csv("id,date\n0,2024-03-24\n0,2024-03-25\n"), heed.PredictOptions{})
		if sds := floats(out, "y_sd"); sds[0] < 3*sds[1] || !slices.ContainsFunc(warnings, func(w heed.Warning) bool { return w.Count == 1 && strings.Contains(w.Message, "day of the week") }) {
			t.Errorf("Sunday and Monday have the deviations %v, with the warnings %v", sds, warnings)
		}
		if next := must(must(must(m.Horizon(past, 1)).Table()).Column("date")).Text(0); next != "2024-03-25" {
			t.Errorf("the step after Friday is %s", next)
		}
	}
}

func TestARunningTotalDoesNotFall(t *testing.T) {
	past, _ := shops(40, 30, 0, monthEnd, func(rng *rand.Rand) func(int) float64 {
		total := 0.0
		return func(int) float64 { total += math.Exp(1.5 * rng.NormFloat64()); return total }
	})
	for _, cfg := range []heed.Config{{Horizon: 4}, {Forecast: "date"}} {
		cfg.Task, cfg.X, cfg.Y, cfg.Steps, cfg.Ensemble = []string{"id"}, []string{"date"}, []string{"y"}, 60, 1
		m := must(heed.Train(t.Context(), past, cfg))
		seen := csv("date,y\n2016-03-31,5\n2016-04-30,30.5\n2016-05-31,31.234\n")
		at := must(must(m.Horizon(seen, 4)).Table())
		if low := slices.Min(floats(answer(m, seen, at, heed.PredictOptions{Quantiles: []float64{0.001}}), "y_q0.001")); low != 31.234 {
			t.Errorf("the lowest bound is %v", low)
		}
		for _, curve := range must(must(m.Condition(seen)).Sample(t.Context(), at, 200, 1)) {
			if !slices.IsSorted(curve) || curve[0] < 31.234 {
				t.Fatalf("a curve is %v", curve)
			}
		}
		out, warnings := predictTable(t, m, csv("date,y\n2016-03-31,30\n2016-04-30,20\n2016-05-31,10\n"), at, heed.PredictOptions{Quantiles: []float64{0.001}})
		if floats(out, "y_q0.001")[0] >= 10 || len(ofKind(warnings, heed.BeyondLimit)) != 1 {
			t.Errorf("after falls the bound is %v, with the warnings %v", floats(out, "y_q0.001"), warnings)
		}
	}
}

func TestSeriesTakeKnownInputsLabelsCountsAndGaps(t *testing.T) {
	all, past, future := cohort("week,kind,offer,lab,n,busy", 40, 1, func(rng *rand.Rand) (lines []string, shown int) {
		kind, level := []string{"a", "b"}[rng.IntN(2)], math.Exp(1+rng.NormFloat64())
		for week := range 60 {
			if offer := rng.IntN(4) / 3; rng.IntN(10) > 0 || week >= 56 {
				lines = append(lines, fmt.Sprintf("%d,%s,%d,%.2f,%s,%v", week, kind, offer, rng.NormFloat64(), poisson(rng, level*float64(1+3*offer)), rng.Float64() < 0.1+0.8*float64(offer)))
			}
		}
		return lines, len(lines) - 4
	})
	cfg := heed.Config{Task: []string{"id"}, X: []string{"week", "kind", "offer"}, Past: []string{"lab"}, Y: []string{"n", "busy"}, Forecast: "week", Horizon: 4}
	m := must(heed.LoadFrom(strings.NewReader(string(encoded(must(heed.Train(t.Context(), past, briefly(cfg))))))))
	for _, o := range must(m.EvaluateAt(t.Context(), past, future, heed.EvaluateOptions{})).Outputs {
		if o.ForecastingRule.Model != heed.Better {
			t.Errorf("%s has the error %v, and its baseline %+v", o.Column, o.All.RMSE, o.ForecastingRule)
		}
	}
	if q := floats(answer(m, past, future, heed.PredictOptions{}), "n_q0.05"); slices.Min(q) != 0 || slices.ContainsFunc(q, func(v float64) bool { return v != math.Round(v) }) {
		t.Errorf("the lower bounds of counts are %v", q)
	}
	_, err := m.Horizon(all, 4)
	wantError(t, err, "offer changes within tasks")
}

func TestCyclesFollowTheLocalClock(t *testing.T) {
	load := func(layout string) (past, future *table.Table) {
		_, past, future = cohort("time,y", 6, 1, func(rng *rand.Rand) (lines []string, shown int) {
			for hour := range 24 * 8 { // The clocks go forward on the fourth day.
				at := time.Date(2024, 3, 28, hour, 0, 0, 0, time.UTC).In(time.FixedZone("", 3600*(1+min(hour/73, 1))))
				lines = append(lines, fmt.Sprintf("%s,%.2f", at.Format(layout), float64(at.Hour()/8%2)+0.05*rng.NormFloat64()))
			}
			return lines, 24 * 7
		})
		return past, future
	}
	for _, cfg := range []heed.Config{{Horizon: 24}, {Forecast: "time"}} {
		cfg.Task, cfg.X, cfg.Y, cfg.Steps, cfg.Ensemble = []string{"id"}, []string{"time"}, []string{"y"}, 3, 1
		zoned, later := load(time.RFC3339)
		naive, naiveLater := load(time.DateTime)
		m := must(heed.Train(t.Context(), zoned, cfg))
		same(t, answer(m, zoned, later, heed.PredictOptions{}), answer(must(heed.Train(t.Context(), naive, cfg)), naive, naiveLater, heed.PredictOptions{}), "y_mean", "y_sd")
		same(t, answer(m, zoned, must(must(m.Horizon(zoned, 24)).Table()), heed.PredictOptions{}), answer(m, zoned, later, heed.PredictOptions{}), "y_mean")
		_, _, err := m.Predict(t.Context(), zoned, csv("id,time\n0,2024-04-04T06:00:00Z\n"), heed.PredictOptions{})
		wantError(t, err, "local clock")
	}
}
