package heed_test

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/table"
)

var defaults = flag.Bool("defaults", false, "train the models of outputs and inputs with default settings, as for the figures in the docs")

// briefly returns settings that train in a second or two, unless the flag asks for the defaults.
func briefly(cfg heed.Config) heed.Config {
	if !*defaults {
		cfg.Steps, cfg.Ensemble, cfg.Network = 500, 1, func(n *heed.Network) { n.Width = 32 }
	}
	return cfg
}

// A simulator returns one task's lines of CSV, less the id, and how many of the first are its context.
type simulator func(rng *rand.Rand) (lines []string, shown int)

// cohort returns all rows of some tasks, and the same split into context and targets.
func cohort(header string, tasks int, seed uint64, draw simulator) (all, seen, at *table.Table) {
	rng, text := rand.New(rand.NewPCG(seed, 7)), "id,"+header+"\n"
	var b strings.Builder
	var first, rest []int
	for id := range tasks {
		lines, shown := draw(rng)
		for i, line := range lines {
			if fmt.Fprintf(&b, "%d,%s\n", id, line); i < shown {
				first = append(first, len(first)+len(rest))
			} else {
				rest = append(rest, len(first)+len(rest))
			}
		}
	}
	all = csv(text + b.String())
	return all, all.Select(first), all.Select(rest)
}

// visits simulates 20 readings of a level that drifts, and that a covariate raises.
func visits(reading func(rng *rand.Rand, level float64) string) simulator {
	return func(rng *rand.Rand) (lines []string, shown int) {
		covariate, own, slope := rng.NormFloat64(), rng.NormFloat64(), 0.03*rng.NormFloat64()
		for t := 1.0; t <= 20; t++ {
			lines = append(lines, fmt.Sprintf("%g,%.2f,%s", t, covariate, reading(rng, 0.5*covariate+own+(slope+0.02)*(t-10))))
		}
		return lines, rng.IntN(18)
	}
}

func poisson(rng *rand.Rand, rate float64) string {
	return fmt.Sprint(distuv.Poisson{Lambda: rate, Src: rng}.Rand())
}

func counts(rng *rand.Rand, level float64) string { return poisson(rng, math.Exp(1.2*level-0.5)) }

func choice(rng *rand.Rand, level float64) string {
	weights := []float64{1, math.Exp(level), math.Exp(-level - 0.5), 0.2}
	return []string{"bus", "car", "None", "walk"}[int(distuv.NewCategorical(weights, rng).Rand())]
}

// pastVisitors is enough tasks that their own sampling error leaves chances within a few hundredths.
const pastVisitors = 1000

// nextVisit keeps one of a task's targets, so that those of new tasks are independent.
func nextVisit(draw simulator) simulator {
	return func(rng *rand.Rand) ([]string, int) {
		lines, shown := draw(rng)
		return append(lines[:shown:shown], lines[shown+rng.IntN(len(lines)-shown)]), shown
	}
}

// newVisitors is how many tasks a model is tried on.
func newVisitors() int { return map[bool]int{true: 30_000, false: 8000}[*defaults] }

func trainVisits(draw simulator, cfg heed.Config) *heed.Model {
	past, _, _ := cohort("t,c,y", pastVisitors, 1, draw)
	cfg.Task, cfg.X, cfg.Y, cfg.Forecast = []string{"id"}, []string{"t", "c"}, []string{"y"}, "t"
	return must(heed.Train(context.Background(), past, briefly(cfg)))
}

func answer(m *heed.Model, seen, at *table.Table, o heed.PredictOptions) *table.Table {
	out, _, err := m.Predict(context.Background(), seen, at, o)
	return must(out, err)
}

// calibrated checks that in every tenth of the chances, things come as often as was said.
func calibrated(t *testing.T, what string, chances []float64, came func(row int) bool) {
	t.Helper()
	const enough = 500 // cases, for a standard error of 0.02
	var count, said, did [10]float64
	for row, chance := range chances {
		bin := min(int(10*chance), 9)
		if count[bin], said[bin] = count[bin]+1, said[bin]+chance; came(row) {
			did[bin]++
		}
	}
	worst := 0.0
	for bin := range count {
		if count[bin] >= enough {
			worst = max(worst, math.Abs(said[bin]-did[bin])/count[bin])
		}
	}
	if t.Logf("%s: off by at most %.3f", what, worst); worst > map[bool]float64{true: 0.05, false: 0.08}[*defaults] || worst == 0 {
		t.Errorf("%s: of %v cases, %.0f were said to come and %v did", what, count, said, did)
	}
}

func TestChancesAreCalibrated(t *testing.T) {
	if testing.Short() {
		t.Skip("trains a model of each kind")
	}
	grades := []string{"none", "mild", "bad", "grave"}
	for _, c := range []struct {
		name, kind string
		reading    func(rng *rand.Rand, level float64) string
		above      []float64
		levels     []string
	}{
		{name: "counts", kind: "steps", reading: counts, above: []float64{0, 2}},
		{name: "zero-heavy", kind: "steps", above: []float64{0, 5}, reading: func(rng *rand.Rand, level float64) string {
			if rng.Float64() < 1/(1+math.Exp(level-0.5)) {
				return "0"
			}
			return poisson(rng, math.Exp(1.5+0.4*level+0.5*rng.NormFloat64()))
		}},
		{name: "0 and 1", kind: "steps", above: []float64{0}, reading: func(rng *rand.Rand, level float64) string {
			return map[bool]string{true: "1", false: "0"}[rng.Float64() < 1/(1+math.Exp(1-1.5*level))]
		}},
		{name: "yes or no", kind: "class", reading: func(rng *rand.Rand, level float64) string {
			return fmt.Sprint(rng.Float64() < 1/(1+math.Exp(-2*level)))
		}},
		{name: "grades", kind: "grades", levels: grades, reading: func(rng *rand.Rand, level float64) string {
			grade, _ := slices.BinarySearch([]float64{-0.5, 1, 1.2}, level+0.7*rng.NormFloat64())
			return grades[grade]
		}},
		{name: "classes", kind: "class", reading: choice},
	} {
		t.Run(c.name, func(t *testing.T) {
			var cfg heed.Config
			if c.levels != nil {
				cfg.Levels = map[string][]string{"y": c.levels}
			}
			m := trainVisits(visits(c.reading), cfg)
			y := m.Describe().Y[0]
			if y.Reading != c.kind {
				t.Fatalf("it is read as %+v", y)
			}
			_, seen, at := cohort("t,c,y", newVisitors(), 2, nextVisit(visits(c.reading)))
			for _, limit := range c.above {
				out, ys := answer(m, seen, at, heed.PredictOptions{Above: map[string]float64{"y": limit}}), floats(at, "y")
				calibrated(t, fmt.Sprint("above ", limit), floats(out, "y_p_above"), func(row int) bool { return ys[row] > limit })
			}
			for i, out := 0, answer(m, seen, at, heed.PredictOptions{}); i < len(y.Labels); i++ {
				came := must(at.Column("y"))
				calibrated(t, y.Labels[i], floats(out, "y_p_"+y.Labels[i]), func(row int) bool { return came.Text(row) == y.Labels[i] })
			}
		})
	}
}

func TestARunOfZerosGivesTheRateAmongSuchTasks(t *testing.T) {
	const zeros = 14
	m, draw := trainVisits(visits(counts), heed.Config{}), visits(counts)
	_, seen, at := cohort("t,c,y", 3000, 3, func(rng *rand.Rand) ([]string, int) {
		for {
			if lines, _ := draw(rng); !slices.ContainsFunc(lines[:zeros], func(line string) bool { return !strings.HasSuffix(line, ",0") }) {
				return lines[:zeros+1], zeros
			}
		}
	})
	out := answer(m, seen, at, heed.PredictOptions{Above: map[string]float64{"": 0}})
	var said, did float64
	chances := floats(out, "y_p_above")
	for row, y := range floats(at, "y") {
		said, did = said+chances[row]/3000, did+min(y, 1)/3000
	}
	t.Logf("a chance of %.3f, and a rate of %.3f", said, did)
	near(t, "the chance of a count after a run of zeros", said, did, 0.04)
}

func TestCensoredReadingsGiveIntervalsOfTheTrueValue(t *testing.T) {
	const limit = 0.45
	value := func(rng *rand.Rand, level float64) float64 { return math.Exp(level + 0.3*rng.NormFloat64()) }
	measure := func(line string) string {
		cells := strings.Split(line, ",")
		if must(table.Parse(cells[2], table.Format{Kind: table.Number})) < limit {
			return fmt.Sprintf("%s,%s,<%v", cells[0], cells[1], limit)
		}
		return line
	}
	// Only the targets of new tasks keep their true values.
	draw := func(training bool) simulator {
		return func(rng *rand.Rand) ([]string, int) {
			lines, shown := visits(func(rng *rand.Rand, level float64) string { return fmt.Sprintf("%.4f", value(rng, level)) })(rng)
			for i := range lines {
				if training || i < shown {
					lines[i] = measure(lines[i])
				}
			}
			return lines, shown
		}
	}
	m := trainVisits(draw(true), heed.Config{})
	near(t, "the share that is censored", float64(m.Describe().Y[0].Censored)/20/pastVisitors, 0.25, 0.04)
	_, seen, at := cohort("t,c,y", newVisitors(), 2, nextVisit(draw(false)))
	out, ys := answer(m, seen, at, heed.PredictOptions{Below: map[string]float64{"": limit}}), floats(at, "y")
	calibrated(t, "under the limit", floats(out, "y_p_below"), func(row int) bool { return ys[row] < limit })
	covered, highs := 0.0, floats(out, "y_q0.95")
	for row, low := range floats(out, "y_q0.05") {
		if low <= ys[row] && ys[row] <= highs[row] {
			covered += 1 / float64(len(ys))
		}
	}
	claimed := m.Describe().Scores.Outputs[0].All.Interval(0.9).Coverage.Value
	t.Logf("the intervals hold %.3f of true values, and train said %.3f", covered, claimed)
	near(t, "the coverage of true values", covered, 0.9, 0.04)
	near(t, "the coverage that train claims", claimed, covered, 0.04)
}

func marks(rng *rand.Rand, level float64) string {
	return fmt.Sprintf("%.1f", min(88+12*level+8*rng.NormFloat64(), 100))
}

func TestAnInferredLimitHoldsUntilAContextPassesIt(t *testing.T) {
	m := trainVisits(visits(marks), heed.Config{})
	_, seen, at := cohort("t,c,y", 300, 2, visits(marks))
	out, warnings := predictTable(t, m, seen, at, heed.PredictOptions{Above: map[string]float64{"": 100}})
	if highs := floats(out, "y_q0.95"); slices.Max(highs) != 100 || slices.Max(floats(out, "y_p_above")) > 0 || len(ofKind(warnings, heed.BeyondLimit)) != 1 {
		t.Errorf("upper bounds reach %v, with the warnings %v", slices.Max(highs), warnings)
	}
	passed, next := csv("t,c,y\n1,0,118\n2,0,124\n3,0,121\n4,0,119\n"), csv("t,c\n5,0\n")
	out, warnings = predictTable(t, m, passed, next, heed.PredictOptions{})
	if near(t, "the median past the limit", floats(out, "y_q0.5")[0], 120, 8); len(ofKind(warnings, heed.BeyondLimit)) != 1 {
		t.Errorf("the warnings are %v", warnings)
	}

	m = trainVisits(visits(marks), heed.Config{Bounds: map[string]heed.Bounds{"y": {High: new(100.0)}}})
	_, _, err := m.Predict(context.Background(), passed, next, heed.PredictOptions{})
	wantError(t, err, "118 is past the limit of 100")
}

func TestEveryModelLearnsMixedKinds(t *testing.T) {
	// Each y follows the covariate, so each must beat its own baseline, and every draw must have its chance.
	draw := func(rng *rand.Rand) (lines []string, shown int) {
		c := rng.NormFloat64()
		for i := range 8 {
			level, assay := 1.5*c+0.2*rng.NormFloat64(), "<1"
			if level > 0 {
				assay = fmt.Sprintf("%.3f", 1+level)
			}
			lines = append(lines, fmt.Sprintf("%d,%.2f,%s,%s,%s,%v", i, c, counts(rng, level/2), choice(rng, 2*level), assay, level > 0))
		}
		return lines, 4
	}
	const header, draws = "t,c,n,mode,assay,ok", 4000
	past, _, _ := cohort(header, 150, 1, draw)
	_, seen, at := cohort(header, 100, 2, draw)
	for _, name := range heed.Models() {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && name != "hybrid" {
				t.Skip("trains every model")
			}
			cfg := heed.Config{Task: []string{"id"}, X: []string{"t", "c"}, Y: []string{"n", "mode", "assay", "ok"}, Forecast: "t", Model: name, Steps: 200, Batch: 8, Ensemble: 1}
			cfg.Network = func(n *heed.Network) { n.Width, n.Layers, n.Draws = 32, min(n.Layers, 2), 4 }
			trained := must(heed.Train(context.Background(), past, cfg))
			m := must(heed.LoadFrom(bytes.NewReader(encoded(trained))))
			same(t, answer(m, seen, at, heed.PredictOptions{}), answer(trained, seen, at, heed.PredictOptions{}), "n_mean", "mode_p_car", "assay_q0.5", "ok_p_true")
			alone := must(m.EvaluateAt(context.Background(), seen, at, heed.EvaluateOptions{}))
			// Guessing from all tasks alone scores about -1.5, -1.3, -1.3 and -0.69.
			for i, least := range []float64{-1.4, -1.0, -0.9, -0.4} {
				if o := alone.Outputs[i]; !(o.All.LogLik.Value > least) {
					t.Errorf("%s has a log likelihood of %v", o.Column, o.All.LogLik.Value)
				}
			}

			one := at.Select([]int{0})
			curves, _, err := m.Sample(context.Background(), seen, one, heed.SampleOptions{N: draws})
			drawn, chances := must(must(curves, err).Column("mode_sample")), answer(m, seen, one, heed.PredictOptions{})
			labels, codes := drawn.Labels()
			for code, label := range labels {
				others := slices.DeleteFunc(slices.Clone(codes), func(other int32) bool { return other == int32(code) })
				near(t, "the share of draws of "+label, 1-float64(len(others))/draws, floats(chances, "mode_p_"+label)[0], 0.03)
			}
		})
	}
}

func TestTrainPointsToPastForInputsThatAreMeasured(t *testing.T) {
	past, _, _ := cohort("t,age,season,lab,y", 30, 1, func(rng *rand.Rand) (lines []string, shown int) {
		for i, born := 0, rng.IntN(50); i < 6; i++ {
			lines = append(lines, fmt.Sprintf("%d,%d,%d,%.2f,%.2f", i, born+i, i%4, rng.NormFloat64(), rng.NormFloat64()))
		}
		return lines, 0
	})
	cfg := heed.Config{Task: []string{"id"}, X: []string{"t", "age", "season", "lab"}, Y: []string{"y"}, Forecast: "t", Steps: 1, Ensemble: 1}
	if w := must(heed.Train(context.Background(), past, cfg)).Warnings(); len(w) != 1 || w[0].Kind != heed.FutureInput || w[0].Column != "lab" {
		t.Errorf("the warnings are %v", w)
	}
	cfg.Past = []string{"lab"}
	m := must(heed.Train(context.Background(), past, cfg))
	seen := csv("t,age,season,lab,y\n0,5,0,1,1\n1,6,1,2,0\n")
	with := answer(m, seen, csv("t,age,season,lab\n2,7,2,99\n"), heed.PredictOptions{})
	if same(t, with, answer(m, seen, csv("t,age,season\n2,7,2\n"), heed.PredictOptions{}), "y_mean", "y_sd"); len(m.Warnings()) > 0 {
		t.Errorf("with it as a past input the warnings are %v", m.Warnings())
	}
}
