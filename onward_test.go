package heed_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/table"
)

func TestPlainForecastCarriesStraightGrowthPastTheEnd(t *testing.T) {
	past, future := growingShops()
	// The model of series is as by default, and only the other is cut short.
	cfg := heed.Config{Task: []string{"id"}, X: []string{"date"}, Y: []string{"y"}, Forecast: "date", Steps: 600, Ensemble: 4}
	m := must(heed.LoadFrom(bytes.NewReader(encoded(must(heed.Train(t.Context(), past, cfg))))))
	checkStraightGrowth(t, m, past, future)
	if d := m.Describe(); d.Onward != 12 || !strings.Contains(fmt.Sprint(d.Scores.Verdict), "Past the end. Forecasting y: from 24 readings and 1 to 12 months") {
		t.Errorf("the horizon is %d, and the verdict %v", d.Onward, d.Scores.Verdict)
	}

	// A shop that grew by 3 a month to 205 should pass 222 in half a year, and reach 241 in a whole one.
	text := "date,y\n"
	for row := range 36 {
		text += fmt.Sprintf("%s,%d\n", monthEnd(row).Format("2006-01-02"), 100+3*row+row%2)
	}
	seen, at := csv(text), csv("date\n2020-02-29\n")
	mean := floats(answer(m, seen, at, heed.PredictOptions{}), "y_mean")[0]
	near(t, "a year on", mean, 241, 8)
	var drawn float64
	for _, curve := range must(must(m.Condition(seen)).Sample(t.Context(), at, 400, 1)) {
		drawn += curve[0] / 400
	}
	near(t, "the mean of draws", drawn, mean, 3)
	// Its fourth month is long before those that the model of series is shown.
	both := csv("date\n" + monthEnd(3).Format("2006-01-02") + "\n2020-02-29\n")
	means, curves := floats(answer(m, seen, both, heed.PredictOptions{}), "y_mean"), must(must(m.Condition(seen)).Sample(t.Context(), both, 1, 1))
	near(t, "an early month", means[0], 110, 6)
	near(t, "a draw of it", curves[0][0], 110, 20)
	near(t, "a year on, beside it", means[1], mean, 1e-3)
	parts, _, err := m.Explain(t.Context(), seen, at, heed.ExplainOptions{})
	near(t, "the part of the date, from the middle of the horizon", floats(must(parts, err), "y_from_date")[0], 16.5, 5)
	when, _, err := m.When(t.Context(), seen, heed.WhenOptions{Above: map[string]float64{"": 222}})
	if got := must(must(when, err).Column("date_q0.5")).Text(0); got < "2019-07" || got > "2019-11" {
		t.Errorf("it passes 222 on %q", got)
	}

	for _, c := range []struct {
		seen, at *table.Table
		options  heed.PredictOptions
		warning  string
	}{
		{csv(text[:strings.Index(text, "2019-02")] + "2019-02-28,\n"), at, heed.PredictOptions{}, "readings stop before it"},
		{nil, future, heed.PredictOptions{TotalBy: []string{"date"}}, "draws tasks independently"},
	} {
		if _, warnings := predictTable(t, m, c.seen, c.at, c.options); !strings.Contains(fmt.Sprint(warnings), c.warning) {
			t.Errorf("%q is not among %v", c.warning, warnings)
		}
	}
	if _, warnings := predictTable(t, m, past, future, heed.PredictOptions{TotalBy: []string{"date"}}); strings.Contains(fmt.Sprint(warnings), "independently") {
		t.Errorf("totals past the end have the warnings %v", warnings)
	}
}

// yearly has tasks that rise by one a year, from a first year.
func yearly(first, years int) *table.Table {
	all, _, _ := cohort("year,y", 12, 1, func(rng *rand.Rand) (lines []string, shown int) {
		level := 10 * rng.Float64()
		for i := range years {
			lines = append(lines, fmt.Sprintf("%d,%.2f", first+i, level+float64(i)+0.1*rng.NormFloat64()))
		}
		return lines, 1
	})
	return all
}

func yearlyConfig() heed.Config {
	return heed.Config{Task: []string{"id"}, X: []string{"year"}, Y: []string{"y"}, Forecast: "year", Steps: 24, Ensemble: 1}
}

func TestOnlyLongEnoughCalendarsGoOnward(t *testing.T) {
	plain, filling := yearlyConfig(), yearlyConfig()
	plain.Plain, filling.Forecast = true, ""
	for name, c := range map[string]struct {
		first, years int
		cfg          heed.Config
		onward       int
		warned       bool
	}{
		"years":      {1990, 18, yearlyConfig(), 6, false},
		"cycles":     {1, 18, yearlyConfig(), 0, false},
		"short":      {1990, 5, yearlyConfig(), 0, true},
		"plain":      {1990, 18, plain, 0, true},
		"filling in": {1990, 18, filling, 0, true},
	} {
		past := yearly(c.first, c.years)
		m := must(heed.Train(t.Context(), past, c.cfg))
		_, warnings := predictTable(t, m, past, must(must(m.Horizon(past, 1)).Table()), heed.PredictOptions{})
		if m.Describe().Onward != c.onward || strings.Contains(fmt.Sprint(warnings), "past the last date") != c.warned {
			t.Errorf("%s: the horizon is %d, with the warnings %v", name, m.Describe().Onward, warnings)
		}
	}
}

func TestBacktestsOfLaterRowsBeginAtTheEndOfTraining(t *testing.T) {
	m := must(heed.Train(t.Context(), yearly(1990, 18), yearlyConfig()))
	e := must(m.Evaluate(t.Context(), yearly(1990, 22), heed.EvaluateOptions{Origins: 3}))
	if steps := e.Outputs[0].BySteps; len(steps) != 4 || steps[0].Rows != 3*12 || steps[3].Rows != 12 || strings.Contains(fmt.Sprint(e.Warnings), "past the last date") {
		t.Errorf("the scores by steps are %+v, with the warnings %v", steps, e.Warnings)
	}
}

func TestEitherModelsTrainingResumes(t *testing.T) {
	past, cfg := yearly(1990, 18), yearlyConfig()
	unbroken := encoded(must(heed.Train(t.Context(), past, cfg)))
	for _, stop := range []int{1, 2} {
		ctx, cancel := context.WithCancel(t.Context())
		begun := 0
		cfg.Checkpoint, cfg.Resume = filepath.Join(t.TempDir(), "checkpoint"), true
		cfg.Progress = func(p heed.Progress) {
			if p.Step == 1 {
				if begun++; begun == stop {
					cancel()
				}
			}
		}
		_, err := heed.Train(ctx, past, cfg)
		if cancel(); !errors.Is(err, context.Canceled) {
			t.Fatalf("stopping model %d gave %v", stop, err)
		}
		if !bytes.Equal(encoded(must(heed.Train(t.Context(), past, cfg))), unbroken) {
			t.Errorf("the run that was stopped in model %d is not the unbroken one", stop)
		}
	}
}
