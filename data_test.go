package heed_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/table"
)

// These tests cover the awkward data that users bring.

// A sine with 12 evenly spread readings, and places between them.
var (
	sineX  = apply([]float64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, func(i float64) float64 { return 0.3 + i/2 })
	sineY  = apply(sineX, sine)
	sineAt = []float64{1, 2, 3.1, 4, 5}
)

func sine(x float64) float64 { return 1.2 * math.Sin(x+1) }

func TestSinesAreFittedWell(t *testing.T) {
	var squares, covered, n float64
	for _, p := range sines(2, 100, 30) {
		for i, pred := range predictFloats(sineModel(), p.X[:12], p.Y[:12], p.X[12:]) {
			y := p.Y[12+i]
			squares += (y - pred.Mean()) * (y - pred.Mean())
			if low, high := pred.Interval(0.9); low <= y && y <= high {
				covered++
			}
			n++
		}
	}
	near(t, "the RMSE", math.Sqrt(squares/n), 0.1, 0.1) // the noise alone is 0.1
	near(t, "the coverage", covered/n, 0.9, 0.05)
}

func TestTasksOfAnySizeTrainAndPredictTogether(t *testing.T) {
	var tasks []heed.Points
	for i, rows := range []int{1, 2, 7, 900, 1, 2, 7, 30} {
		tasks = append(tasks, sines(uint64(i), 1, rows)...)
	}
	sorted := long(tasks)
	mixed := sorted.Select(rand.New(rand.NewPCG(1, 0)).Perm(sorted.Len()))
	m := must(heed.Train(t.Context(), mixed, brief()))
	if !slices.Equal(encoded(m), encoded(must(heed.Train(t.Context(), sorted, brief())))) {
		t.Error("the order of the rows changed the model")
	}
	out, _ := predictTable(t, m, mixed, csv("task,x\n1,3\n2,3\n3,3\n4,3\n"), heed.PredictOptions{})
	for i, p := range tasks[:4] {
		alone := predictFloats(m, p.X, p.Y, []float64{3})[0]
		near(t, "the rows used", floats(out, "y_n")[i], float64(len(p.X)), 0)
		near(t, "the mean", floats(out, "y_mean")[i], alone.Mean(), 1e-4)
		near(t, "the deviation", floats(out, "y_sd")[i], alone.StdDev(), 1e-4)
	}
}

const (
	plantHeader = "plant,day,soil,dose,height,leaves\n"
	plantSeen   = plantHeader + "a,1,clay,2,0.1,4.4\na,2,clay,2,1.4,4.6\na,3,clay,2,3.1,4.5\n"
	plantAt     = "plant,day,soil,dose\na,5,clay,2\na,7,clay,2\n"
)

var plantFigures = []string{"height_n", "height_mean", "height_sd", "leaves_n", "leaves_mean", "leaves_sd"}

func predictPlants(t *testing.T, seen, at string) (*table.Table, []heed.Warning) {
	t.Helper()
	return predictTable(t, plantModel(), csv(seen), csv(at), heed.PredictOptions{})
}

func TestMissingYInTheContext(t *testing.T) {
	clean, _ := predictPlants(t, plantSeen, plantAt)
	gaps, warnings := predictPlants(t, plantSeen+"a,4,clay,2,,NA\n", plantAt)
	same(t, gaps, clean, plantFigures...)
	if skipped := ofKind(warnings, heed.RowsSkipped); len(skipped) != 1 || skipped[0].Count != 1 {
		t.Errorf("warnings are %v", warnings)
	}
	half, _ := predictPlants(t, plantSeen+"a,4,clay,2,4.0,\n", plantAt)
	if floats(half, "height_n")[0] != 4 || floats(half, "leaves_n")[0] != 3 || floats(half, "height_mean")[0] == floats(clean, "height_mean")[0] {
		t.Error("a row with one of two outputs was not used")
	}
}

func TestMissingX(t *testing.T) {
	out, warnings := predictPlants(t, plantSeen+"a,4,,,4.4,4.5\n", plantAt+"a,,clay,\n")
	if sd := floats(out, "height_sd"); len(sd) != 3 || !(sd[2] > 0) || floats(out, "height_n")[0] != 4 {
		t.Errorf("a row with a gap was dropped: %v", sd)
	}
	if gaps := ofKind(warnings, heed.MissingX); len(gaps) != 2 || gaps[1].Column != "dose" || gaps[1].Count != 2 {
		t.Errorf("warnings are %v", warnings)
	}

	tasks := sines(1, 10, 10)
	tasks[0].X[0] = math.NaN()
	m := trainBriefly(tasks)
	preds := predictFloats(m, sineX, sineY, []float64{math.NaN()})
	if d := m.Describe(); d.Training.Rows != 100 || d.X[0].Missing != 1 || len(ofKind(preds.Warnings(), heed.MissingX)) > 0 {
		t.Errorf("trained on %d rows; warnings are %v", d.Training.Rows, preds.Warnings())
	}
}

func TestThinContexts(t *testing.T) {
	for _, p := range []heed.Points{{}, {X: []float64{1}, Y: []float64{0.5}}, {X: []float64{1, 1}, Y: []float64{0.5, -0.5}}} {
		for _, pred := range predictFloats(sineModel(), p.X, p.Y, sineAt) {
			if !(math.Abs(pred.Mean()) < 3 && pred.StdDev() > 0 && pred.StdDev() < 10) {
				t.Errorf("from %v: %v ± %v", p, pred.Mean(), pred.StdDev())
			}
		}
	}
}

func TestConstantColumns(t *testing.T) {
	m := trainBriefly(mapY(sines(1, 10, 10), func(float64) float64 { return 7 }))
	pred := predictFloats(m, []float64{1}, []float64{7}, []float64{2})[0]
	near(t, "a constant y", pred.Mean(), 7, 1e-3)
	near(t, "its deviation", pred.StdDev(), 0, 1e-2)
	if verdict := m.Describe().Scores.Verdict[0]; !strings.Contains(verdict, "needs no model") {
		t.Errorf("the verdict is %q", verdict)
	}

	tasks := sines(1, 10, 10)
	for i := range tasks {
		tasks[i].X = apply(tasks[i].X, func(float64) float64 { return 3 })
	}
	preds := predictFloats(trainBriefly(tasks), []float64{3}, []float64{1}, []float64{3, 4})
	near(t, "the mean at another value of a constant x", preds[1].Mean(), preds[0].Mean(), 1e-6)
	if w := ofKind(preds.Warnings(), heed.Extrapolation); len(w) != 1 || w[0].Count != 1 {
		t.Errorf("warnings are %v", preds.Warnings())
	}
}

// Training sees the same standardised numbers in any unit, so even a brief run must map exactly.
func TestUnitsAndOffsets(t *testing.T) {
	tasks := sines(1, 20, 15)
	plain := predictFloats(trainBriefly(tasks), sineX, sineY, sineAt)
	for _, c := range []struct{ xOffset, yOffset, yUnit float64 }{{0, 0, 1000}, {1.7e9, 1e9, 0.01}} {
		toX := func(x float64) float64 { return c.xOffset + x }
		toY := func(y float64) float64 { return c.yOffset + c.yUnit*y }
		moved := mapY(tasks, toY)
		for i := range moved {
			moved[i].X = apply(moved[i].X, toX)
		}
		for i, p := range predictFloats(trainBriefly(moved), apply(sineX, toX), apply(sineY, toY), apply(sineAt, toX)) {
			tolerance := 0.02 * c.yUnit * plain[i].StdDev()
			near(t, "the mean", p.Mean(), toY(plain[i].Mean()), tolerance)
			near(t, "the deviation", p.StdDev(), c.yUnit*plain[i].StdDev(), tolerance)
			near(t, "a quantile", p.Quantile(0.9), toY(plain[i].Quantile(0.9)), tolerance)
			y := plain[i].Mean()
			near(t, "the log density", p.LogProb(toY(y)), plain[i].LogProb(y)-math.Log(c.yUnit), 0.02)
		}
	}
}

func TestPositiveSkewedY(t *testing.T) {
	skew := func(y float64) float64 { return math.Exp(1.5 * y) }
	m := trainBriefly(mapY(sines(1, 30, 15), skew))
	for _, y := range [][]float64{nil, apply(sineY, skew)} {
		for _, p := range predictFloats(m, sineX[:len(y)], y, sineAt) {
			if !(p.Quantile(0.001) > 0 && p.Mean() < 50 && p.StdDev() < 200) {
				t.Errorf("from %d rows: %v ± %v, down to %v", len(y), p.Mean(), p.StdDev(), p.Quantile(0.001))
			}
		}
	}
}

func TestCountsAreNeverNegative(t *testing.T) {
	counts := func(y float64) float64 { return math.Floor(math.Exp(2 * y)) }
	m := trainBriefly(mapY(sines(1, 30, 15), counts))
	zeros := make([]float64, len(sineX))
	post := must(m.ConditionFloats(sineX, zeros))
	for _, p := range must(post.PredictFloats(sineAt)) {
		if p.Quantile(0.05) != 0 || p.CDF(-0.01) != 0 || !(p.CDF(0) > 0.05 && p.Mean() > 0 && p.StdDev() > 0) {
			t.Errorf("%v ± %v, down to %v", p.Mean(), p.StdDev(), p.Quantile(0.05))
		}
	}
	if least := slices.Min(slices.Concat(must(post.SampleFloats(t.Context(), sineAt, 50, 0))...)); least != 0 {
		t.Errorf("the least draw is %v", least)
	}
	debts := apply(zeros, func(float64) float64 { return -3 })
	if median := predictFloats(m, sineX, debts, sineAt)[0].Median(); median >= 0 {
		t.Errorf("after readings of -3 the median is %v", median)
	}
}

func TestTaskFarOutsideTraining(t *testing.T) {
	usual := predictFloats(sineModel(), sineX, sineY, sineAt)
	far := predictFloats(sineModel(), sineX, apply(sineY, func(y float64) float64 { return y + 100 }), sineAt)
	for i, p := range far {
		near(t, "the mean", p.Mean(), 100+sine(sineAt[i]), 2)
		if p.StdDev() <= usual[i].StdDev() {
			t.Errorf("the deviation is %v, and %v for a usual task", p.StdDev(), usual[i].StdDev())
		}
	}
	if len(ofKind(far.Warnings(), heed.UnusualTask)) != 1 || len(usual.Warnings()) > 0 {
		t.Errorf("warnings are %v, and %v for a usual task", far.Warnings(), usual.Warnings())
	}
}

func TestTaskTooFarOutToFollow(t *testing.T) {
	m := trainBriefly(sines(1, 10, 10))
	_, err := m.ConditionFloats(sineX, apply(sineY, func(y float64) float64 { return y + 1e9 }))
	wantError(t, err, "too far to follow", "check the units")
	wild := predictFloats(m, append(sineX[:6:6], 4), append(sineY[:6:6], 1e9), sineAt)
	if len(ofKind(wild.Warnings(), heed.UnusualTask)) > 0 {
		t.Errorf("with one wild reading, warnings are %v", wild.Warnings())
	}
}

func TestTargetsFarBeyondTraining(t *testing.T) {
	preds := predictFloats(sineModel(), sineX, sineY, []float64{3, 60, -1e6})
	for _, p := range preds[1:] {
		if !(p.StdDev() > 4*preds[0].StdDev()) || math.IsInf(p.StdDev(), 0) {
			t.Errorf("the deviation is %v, and %v among the readings", p.StdDev(), preds[0].StdDev())
		}
	}
	if w := ofKind(preds.Warnings(), heed.Extrapolation); len(w) != 1 || w[0].Count != 2 {
		t.Errorf("warnings are %v", preds.Warnings())
	}
}

func TestWildOutlier(t *testing.T) {
	clean := predictFloats(sineModel(), sineX, sineY, sineAt)
	for _, wild := range []float64{-50, 1e6} {
		preds := predictFloats(sineModel(), slices.Concat(sineX, []float64{2.5}), slices.Concat(sineY, []float64{wild}), sineAt)
		for i, p := range preds {
			near(t, "the mean", p.Mean(), clean[i].Mean(), clean[i].StdDev()/2)
			near(t, "the deviation", p.StdDev(), clean[i].StdDev(), clean[i].StdDev()/2)
		}
		if len(ofKind(preds.Warnings(), heed.Outlier)) != 1 {
			t.Errorf("warnings are %v", preds.Warnings())
		}
	}
}

func TestSurprisingLatestRows(t *testing.T) {
	y := slices.Clone(sineY)
	y[10], y[11] = y[10]-2, y[11]-2
	if warnings := predictFloats(sineModel(), sineX, y, []float64{6}).Warnings(); len(ofKind(warnings, heed.Surprise)) != 1 {
		t.Errorf("warnings are %v", warnings)
	}
}

func TestRarelyReachedTargets(t *testing.T) {
	_, warnings := predictPlants(t, plantSeen, plantAt+"a,8,clay,2\na,12,clay,2\n")
	if w := ofKind(warnings, heed.RarelyReached); len(w) != 1 || w[0].Count != 1 || w[0].Column != "day" {
		t.Errorf("warnings are %v", warnings)
	}
}

func TestUnseenLabel(t *testing.T) {
	out, warnings := predictPlants(t, plantHeader, "plant,day,soil,dose\na,5,peat,2\nb,5,chalk,2\nc,5,,2\nd,5, CLAY,2\ne,5,clay,2\n")
	if mean := floats(out, "height_mean"); mean[0] != mean[1] || mean[0] != mean[2] || mean[3] != mean[4] || mean[0] == mean[4] {
		t.Errorf("means are %v", mean)
	}
	if len(warnings) != 2 || warnings[0].Kind != heed.UnseenLabel || warnings[0].Count != 2 {
		t.Errorf("warnings are %v", warnings)
	}
}

func TestYOfTargetsIsNotRead(t *testing.T) {
	clean, _ := predictPlants(t, plantSeen, plantAt)
	junk, _ := predictPlants(t, plantSeen, plantHeader+"a,5,clay,2,junk,1e9\na,7,clay,2,Inf,?\n")
	same(t, junk, clean, plantFigures...)
}

func TestContextThatMatchesNoTask(t *testing.T) {
	out, warnings := predictPlants(t, plantSeen, "plant,day,soil,dose\nb,5,clay,2\n")
	if floats(out, "height_n")[0] != 0 || len(ofKind(warnings, heed.UnmatchedContext)) != 1 {
		t.Errorf("warnings are %v", warnings)
	}
	if _, warnings := predictPlants(t, plantSeen, plantAt+"b,5,clay,2\n"); len(ofKind(warnings, heed.UnmatchedContext)) > 0 {
		t.Errorf("with one match, warnings are %v", warnings)
	}
	post := must(plantModel().Condition(csv(plantSeen)))
	if w := must(post.Predict(csv(plantAt + "b,5,clay,2\n"))).Warnings(); len(w) != 1 || w[0].Kind != heed.UnmatchedContext || w[0].Count != 1 {
		t.Errorf("asking a posterior about another task, warnings are %v", w)
	}
}

func TestTaskIDsThatAreDatesMatchInAnySpelling(t *testing.T) {
	cfg := brief()
	cfg.Task, cfg.Steps = []string{"site", "task"}, 1
	const header = "site,task,x,y\n"
	seen := csv(header + "a,13/01/2019,1,1\na,02/03/2019,1,2\na,02/03/2019,2,2\n")
	m := must(heed.Train(t.Context(), seen, cfg))
	for _, at := range []string{
		"a,2019-01-13,1,\na,2019-03-02,1,\na,2019-02-03,1,\nb,2019-01-13,1,\n",
		"a,13.1.2019,1,\na,2.3.2019,1,\na,3.2.2019,1,\nb,13.1.2019,1,\n",
		"a,13/01/2019,1,\na,02/03/2019,1,\na,later,1,\nb,13/01/2019,1,\n",
	} {
		if out, _ := predictTable(t, m, seen, csv(header+at), heed.PredictOptions{}); !slices.Equal(floats(out, "y_n"), []float64{1, 2, 0, 0}) {
			t.Errorf("%q used %v rows", at, floats(out, "y_n"))
		}
	}
}

func TestOneLongSeries(t *testing.T) {
	var p heed.Points
	rng := rand.New(rand.NewPCG(1, 0))
	level := func(x float64) float64 { return math.Sin(x / 15) }
	for i := range 600 {
		p.X, p.Y = append(p.X, float64(i)), append(p.Y, level(float64(i))+0.02*rng.NormFloat64())
	}
	cfg := brief()
	_, err := heed.Train(t.Context(), long([]heed.Points{p}), cfg)
	wantError(t, err, "1 task", "Window")

	cfg.Task, cfg.Window, cfg.Steps = nil, 24, 100
	m := must(heed.Train(t.Context(), long([]heed.Points{p}), cfg))
	next := predictFloats(m, p.X, p.Y, []float64{600})
	near(t, "the next value", next[0].Mean(), level(600), 0.15)
	if w := ofKind(next.Warnings(), heed.Extrapolation); len(w) > 0 {
		t.Errorf("warnings are %v", w)
	}
}

func TestInfinityIsNamed(t *testing.T) {
	_, err := heed.Train(t.Context(), csv("task,x,y\n1,1,1\n1,2,Inf\n2,1,1\n3,1,1\n"), brief())
	wantError(t, err, "test.csv", "row 3", `column "y"`)
	_, err = sineModel().ConditionFloats([]float64{1, 2}, []float64{0, math.Inf(-1)})
	wantError(t, err, "y[1]")
}

func TestLabelsThatDifferOnlyInCase(t *testing.T) {
	cfg := brief()
	cfg.X, cfg.Steps = []string{"soil", "gene"}, 1
	m := must(heed.Train(t.Context(), csv("task,soil,gene,y\na,clay,Aa,1\na,clay,Aa,2\nb,clay,Aa,3\nB,Clay,aa,4\n"), cfg))
	if d := m.Describe(); !slices.Equal(d.X[0].Labels, []string{"clay"}) || d.X[0].Missing != 0 || len(d.X[1].Labels) != 2 || d.Training.Tasks != 3 {
		t.Errorf("%d tasks with the columns %+v", d.Training.Tasks, d.X)
	}
	if len(ofKind(m.Warnings(), heed.SimilarLabels)) != 3 {
		t.Errorf("warnings are %v", m.Warnings())
	}
}

func TestConvCNPTakesADateWithSeasonsAndGaps(t *testing.T) {
	var ids []int
	var day, dose, y []float64
	for row := range 120 {
		ids, day = append(ids, row/30), append(day, float64(row%30*86400))
		dose, y = append(dose, float64(row/30)), append(y, float64(row%7))
	}
	day[3], dose[5] = math.NaN(), math.NaN()
	data := must(table.New(table.Ints("task", ids), table.Dates("day", day), table.Floats("dose", dose), table.Floats("y", y)))
	cfg := brief()
	cfg.X, cfg.Steps = []string{"day", "dose"}, 1
	for name, seasons := range map[string]int{"cnp": 1, "convcnp": 0} {
		cfg.Model = name
		if x := must(heed.Train(t.Context(), data, cfg)).Describe().X[0]; len(x.Seasons) != seasons || x.Missing != 1 {
			t.Errorf("%s read the date as %+v", name, x)
		}
	}
}
