package heed_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/table"
)

func TestHeldOutScoresAgreeWithFreshTasks(t *testing.T) {
	fresh := must(sineModel().Evaluate(t.Context(), long(sines(5, 300, 30)), heed.EvaluateOptions{}))
	claimed, found := sineModel().Describe().Scores.Outputs[0], fresh.Outputs[0]
	for name, pair := range map[string][2]heed.Estimate{
		"filling in's RMSE":  {claimed.FillingIn.RMSE, found.FillingIn.RMSE},
		"forecasting's RMSE": {claimed.Forecasting.RMSE, found.Forecasting.RMSE},
		"the rule's RMSE":    {claimed.FillingInRule.RMSE, found.FillingInRule.RMSE},
		"the coverage":       {claimed.All.Interval(0.9).Coverage, found.All.Interval(0.9).Coverage},
	} {
		near(t, name, pair[1].Value, pair[0].Value, 3*math.Hypot(pair[0].StdErr, pair[1].StdErr))
	}
	if info := fresh.Information; info.ContextGain.Value < 1 || info.TargetDependence.Value < 0.01 || found.FillingInRule.Model != heed.Better {
		t.Errorf("gain %v, dependence %v, rule %+v", info.ContextGain, info.TargetDependence, found.FillingInRule)
	}
}

func TestEvaluateAtScoresWhatPredictGives(t *testing.T) {
	var seen, at []heed.Points
	for _, p := range sines(6, 25, 15) {
		seen, at = append(seen, heed.Points{X: p.X[:8], Y: p.Y[:8]}), append(at, heed.Points{X: p.X[8:], Y: p.Y[8:]})
	}
	out, _ := predictTable(t, sineModel(), long(seen), long(at), heed.PredictOptions{LogPDF: true})
	y, mean, logPDF := floats(out, "y"), floats(out, "y_mean"), floats(out, "y_logpdf")
	var squares, logLik float64
	for i := range y {
		squares += (y[i] - mean[i]) * (y[i] - mean[i]) / float64(len(y))
		logLik += logPDF[i] / float64(len(y))
	}
	e := must(sineModel().EvaluateAt(t.Context(), long(seen), long(at), heed.EvaluateOptions{Threads: 1}))
	near(t, "the RMSE", e.Outputs[0].All.RMSE.Value, math.Sqrt(squares), 1e-4)
	near(t, "the log-likelihood", e.Outputs[0].All.LogLik.Value, logLik, 1e-4)
	if again := must(sineModel().EvaluateAt(t.Context(), long(seen), long(at), heed.EvaluateOptions{Threads: 3})); !reflect.DeepEqual(e, again) {
		t.Error("the threads changed the scores")
	}
}

func TestEvaluateAtWarnsOfFarTargetsAsPredictDoes(t *testing.T) {
	seen, at := csv(plantSeen), csv(plantHeader+"a,5,clay,2,6,4.5\na,700,clay,2,9,4.5\na,800,clay,2,9,4.5\n")
	far := func(all []heed.Warning) []heed.Warning {
		return slices.DeleteFunc(all, func(w heed.Warning) bool { return w.Kind != "extrapolation" })
	}
	_, want := predictTable(t, plantModel(), seen, at, heed.PredictOptions{})
	got := far(must(plantModel().EvaluateAt(t.Context(), seen, at, heed.EvaluateOptions{})).Warnings)
	if want = far(want); len(got) == 0 || !reflect.DeepEqual(got, want) {
		t.Errorf("the warnings are %v, want %v", got, want)
	}
}

func TestVerdictDoesNotFlatter(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	noise := func(seed uint64) []heed.Points {
		return mapY(sines(seed, 60, 10), func(float64) float64 { return rng.NormFloat64() })
	}
	says := func(e *heed.Evaluation) string { return strings.Join(e.Verdict, "\n") }

	m := trainBriefly(noise(1))
	fresh := must(m.Evaluate(t.Context(), long(noise(2)), heed.EvaluateOptions{}))
	if text := says(m.Describe().Scores) + says(fresh); strings.Contains(text, "less than") || !strings.Contains(text, "only 10 tasks") || !strings.Contains(text, "did not clearly help") {
		t.Errorf("on pure noise the verdicts are:\n%s", text)
	}
	noisier := mapY(sines(3, 40, 10), func(y float64) float64 { return y + 0.6*rng.NormFloat64() })
	if text := says(must(sineModel().Evaluate(t.Context(), long(noisier), heed.EvaluateOptions{ContextSize: heed.Range{Min: 3, Max: 3}}))); !strings.Contains(text, "too narrow") {
		t.Errorf("on noisier tasks the verdict is:\n%s", text)
	}
}

func TestCompare(t *testing.T) {
	cfg := brief()
	cfg.Steps, cfg.Network = 60, func(n *heed.Network) { n.Width = 16 }
	c := must(heed.Compare(t.Context(), long(sines(1, 24, 20)), cfg, heed.CompareOptions{Models: []string{"cnp", "gp"}, Folds: 2}))
	best, last := c.Models[0], c.Models[1]
	if c.Use != "gp" || last.Standing != heed.Worse || !strings.HasPrefix(c.Verdict[0], "Use gp") {
		t.Errorf("the verdict is %q", c.Verdict)
	}
	if a, b := best.Outputs[0], last.Outputs[0]; a.All.Tasks != 24 || a.All.Rows != b.All.Rows || a.FillingInRule.RMSE != b.FillingInRule.RMSE {
		t.Error("the models were not scored on the same splits of every task")
	}
	near(t, "the gap", last.Behind[0].Value, last.Outputs[0].All.CRPS.Value-best.Outputs[0].All.CRPS.Value, 1e-9)

	_, err := heed.Compare(t.Context(), long(sines(1, 2, 20)), cfg, heed.CompareOptions{})
	wantError(t, err, "cannot fill", "Window")
}

func TestCompareCallsModelsByTheirOwnNames(t *testing.T) {
	data, cfg := long(sines(1, 6, 5)), brief()
	cfg.Steps = 1
	var told string
	options := heed.CompareOptions{Models: []string{" GP"}, Trained: func(name string, _ *heed.Model, _ *table.Table) { told = name }}
	if c := must(heed.Compare(t.Context(), data, cfg, options)); c.Use != "gp" || told != "gp" {
		t.Errorf("it trained %q and says to use %q", told, c.Use)
	}
	_, err := heed.Compare(t.Context(), data, cfg, heed.CompareOptions{Models: []string{"gp", "GP"}})
	wantError(t, err, "gp is listed twice")
}

func TestVerdictSaysWhatItAssumes(t *testing.T) {
	seen, at := csv(plantSeen), csv(plantHeader+"a,5,clay,2,6,4.5\na,7,clay,2,9,4.5\nb,5,clay,2,900,4.5\n")
	e := must(plantModel().EvaluateAt(t.Context(), seen, at, heed.EvaluateOptions{}))
	if want := "Forecasting height: from 3 readings and 2 to 4 (3 on average) ahead in day, the error (RMSE) is"; !strings.HasPrefix(e.Verdict[0], want) {
		t.Errorf("the verdict is %q", e.Verdict)
	}
	if o := e.Outputs[0]; o.Forecasting.Rows != 2 || o.Forecasting.RMSE.Value > 5 || !strings.HasPrefix(e.Verdict[1], "Predicting height from no readings") {
		t.Errorf("forecasts score %+v, and the verdict is %q", o.Forecasting.RMSE, e.Verdict)
	}
}
