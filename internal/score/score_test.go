package score

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/heed-np/heed/internal/dist"
)

func normal(mean, sd float32) dist.Distribution {
	return dist.Distribution{Mixture: dist.Mixture{Weight: []float32{1}, Mean: []float32{mean}, SD: []float32{sd}}}
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %.9g, want %.9g within %.3g", what, got, want, tolerance)
	}
}

// standardReadings returns N(0, 1) readings, each predicted as that. Half of their variance is shared within a task.
func standardReadings(seed uint64, tasks, rows int) []Outcome {
	rng := rand.New(rand.NewPCG(seed, 0))
	var outcomes []Outcome
	for task := range tasks {
		shared := rng.NormFloat64()
		for range rows {
			y := (shared + rng.NormFloat64()) / math.Sqrt2
			outcomes = append(outcomes, Outcome{Task: task, ContextRows: rng.IntN(1 << rng.IntN(7)), Y: y, Dist: normal(0, 1)})
		}
	}
	return outcomes
}

func accumulate(outcomes []Outcome) *Accumulator {
	var a Accumulator
	for _, o := range outcomes {
		a.Add(o)
	}
	return &a
}

func TestCRPS(t *testing.T) {
	oracle := distuv.Normal{Mu: 2, Sigma: 3}
	for _, y := range []float64{-20, 1, 2, 6.5} {
		var pinball []float64
		for p := 0.05; p < 0.96; p += 0.05 {
			miss := y - oracle.Quantile(p)
			pinball = append(pinball, (math.Abs(miss)+(2*p-1)*miss)/2)
		}
		near(t, "CRPS", CRPS(normal(2, 3), y), 2*stat.Mean(pinball, nil), 1e-12)
	}
}

func TestSummaryMatchesGonum(t *testing.T) {
	const tasks, rows = 400, 10
	outcomes := standardReadings(1, tasks, rows)
	byTask := func(f func(y float64) float64) Estimate {
		means := make([]float64, tasks)
		for _, o := range outcomes {
			means[o.Task] += f(o.Y) / rows
		}
		mean, sd := stat.MeanStdDev(means, nil)
		return Estimate{mean, stat.StdErr(sd, tasks)}
	}
	same := func(what string, got, want Estimate) {
		near(t, what, got.Value, want.Value, 1e-10)
		near(t, what+"'s error", got.StdErr, want.StdErr, 1e-10)
	}
	r := accumulate(outcomes).Report(0)
	same("LogLik", r.All.LogLik, byTask(distuv.UnitNormal.LogProb))
	same("CRPS", r.All.CRPS, byTask(func(y float64) float64 { return CRPS(normal(0, 1), y) }))
	mse := byTask(func(y float64) float64 { return y * y })
	same("RMSE", r.All.RMSE, Estimate{math.Sqrt(mse.Value), mse.StdErr / 2 / math.Sqrt(mse.Value)})
	coverage := func(level float64) Estimate {
		return byTask(func(y float64) float64 {
			if math.Abs(y) <= distuv.UnitNormal.Quantile(0.5+level/2) {
				return 1
			}
			return 0
		})
	}
	for _, level := range []float64{0.5, 0.8, 0.9, 0.95} {
		same("coverage", r.All.Interval(level).Coverage, coverage(level))
		same("width", r.All.Interval(level).Width, Estimate{Value: 2 * distuv.UnitNormal.Quantile(0.5+level/2)})
	}
	for i, level := range []float64{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95} {
		near(t, "nominal", r.Curve[i].Nominal, level, 0)
		same("observed", r.Curve[i].Observed, coverage(level))
	}
}

func TestReportsSplitTheRows(t *testing.T) {
	var a, odd Accumulator
	for n := range 13 {
		a.Add(Outcome{Task: n % 2, Output: 3, ContextRows: n, Forecast: n >= 10, Dist: normal(0, 1)})
	}
	positive := normal(0, 1)
	positive.Warp = &dist.Warp{Kind: dist.Log, High: 10}
	for _, y := range []float64{1, 0, math.NaN()} {
		odd.Add(Outcome{Output: 1, Y: y, Dist: positive})
	}
	a.Merge(&odd)

	reports := a.Reports()
	if len(reports) != 2 || reports[0].Output != 1 || reports[1].Output != 3 {
		t.Fatalf("got the reports %+v", reports)
	}
	if r := reports[0]; r.All.Rows != 2 || r.All.Impossible != 1 || r.Forecasting != nil {
		t.Errorf("with a zero and a missing reading: %+v", r)
	}
	near(t, "LogLik", reports[0].All.LogLik.Value, distuv.UnitNormal.LogProb(0), 1e-12)
	r := reports[1]
	if r.All.Tasks != 2 || r.FillingIn.Rows != 9 || r.Forecasting.Rows != 3 {
		t.Errorf("by split: %+v, %+v, %+v", r.All, r.FillingIn, r.Forecasting)
	}
	rows := map[string]int{}
	for _, b := range r.ByContext {
		rows[fmt.Sprint(b.From, "-", b.To)] = b.Rows
	}
	if !reflect.DeepEqual(rows, map[string]int{"0-0": 1, "1-2": 2, "3-5": 3, "6-11": 6, "12-23": 1}) {
		t.Errorf("by context: %v", rows)
	}

	reports = append(reports, a.Report(99))
	text, err := json.Marshal(reports)
	var back []Report
	if err != nil || json.Unmarshal(text, &back) != nil || !reflect.DeepEqual(back, reports) {
		t.Errorf("JSON changed the reports: %s (%v)", text, err)
	}
}

func TestAddKeepsNoOutcomes(t *testing.T) {
	var a Accumulator
	o := Outcome{Dist: normal(0, 1)}
	near(t, "allocations", testing.AllocsPerRun(10, func() { a.Add(o) }), 0, 0)
	near(t, "cells", float64(len(a.cells.keys)), 1, 0)
}

func TestMeanWeighsRows(t *testing.T) {
	var m Mean
	for i, value := range []float64{1, 5, 1, math.Inf(1), 1} {
		m.Add(i%2, value)
	}
	near(t, "mean", m.Estimate().Value, 2, 1e-15)
	near(t, "error", m.Estimate().StdErr, 1.5, 1e-15)
}

func TestContextGain(t *testing.T) {
	near(t, "gain", ContextGain(-1000, []float64{-1000 + math.Log(0.1), -1000 + math.Log(0.4)}), math.Log(4), 1e-9)
	if gain := ContextGain(0, nil); !math.IsNaN(gain) {
		t.Errorf("with no foreign context: %g", gain)
	}
}

// predictedAs scores the same readings, in reverse order, under another prediction.
func predictedAs(outcomes []Outcome, d dist.Distribution) *Accumulator {
	var a Accumulator
	for _, o := range slices.Backward(outcomes) {
		o.Dist = d
		a.Add(o)
	}
	return &a
}

func TestCompare(t *testing.T) {
	outcomes := standardReadings(2, 100, 5)
	right, biased := accumulate(outcomes), predictedAs(outcomes, normal(0.7, 1))
	for _, metric := range []Metric{ByLogLik, ByCRPS, ByRMSE} {
		forward, _ := Compare(right, biased, 0, metric)
		backward, _ := Compare(biased, right, 0, metric)
		itself, _ := Compare(right, right, 0, metric)
		if forward.Verdict != Better || backward.Verdict != Worse || itself.Verdict != AsGood {
			t.Errorf("metric %d: %+v, %+v, %+v", metric, forward, backward, itself)
		}
	}
	var gaps Mean
	for _, o := range outcomes {
		gaps.Add(o.Task, o.Dist.LogProb(o.Y)-normal(0.7, 1).LogProb(o.Y))
	}
	c, _ := Compare(right, biased, 0, ByLogLik)
	near(t, "difference", c.Difference.Value, gaps.Estimate().Value, 1e-12)
	near(t, "its error", c.Difference.StdErr, gaps.Estimate().StdErr, 1e-12)
	for _, other := range [][]Outcome{outcomes[1:], outcomes[5:], nil} {
		if _, err := Compare(right, accumulate(other), 0, ByCRPS); err == nil {
			t.Errorf("compared %d rows with %d", len(outcomes), len(other))
		}
	}
}

func TestEqualModelsAreRarelyToldApart(t *testing.T) {
	const runs = 400
	var alarms float64
	for seed := range uint64(runs) {
		outcomes := standardReadings(seed, 8, 10)
		c, err := Compare(predictedAs(outcomes, normal(0.3, 1)), predictedAs(outcomes, normal(-0.3, 1)), 0, ByLogLik)
		if err != nil || c.Verdict != AsGood {
			alarms++
		}
	}
	near(t, "false alarms", alarms/runs, 0.05, 0.03)
}
