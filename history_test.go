package heed_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/shared"
	"github.com/heed-np/heed/table"
)

func crps(m *heed.Model, seen, at *table.Table) float64 {
	return must(m.EvaluateAt(context.Background(), seen, at, heed.EvaluateOptions{})).Outputs[0].All.CRPS.Value
}

// A lead is a way in which a lab foretells y. It returns the lab's readings, y, and what an oracle is told of each row.
type lead func(rng *rand.Rand, rows, shown int) (lab, y, told []float64)

func wander(rng *rand.Rand, rows int, bond float64) []float64 {
	values := []float64{rng.NormFloat64()}
	for len(values) < rows {
		values = append(values, bond*values[len(values)-1]+math.Sqrt(1-bond*bond)*rng.NormFloat64())
	}
	return values
}

var leads = map[string]lead{
	"by five steps": func(rng *rand.Rand, rows, _ int) (lab, y, told []float64) {
		lab, level := wander(rng, rows+5, 0.6), rng.NormFloat64()
		for _, earlier := range lab[:rows] {
			y = append(y, level+earlier+0.3*rng.NormFloat64())
		}
		return lab[5:], y, lab[:rows]
	},
	"a later fall": func(rng *rand.Rand, rows, _ int) (lab, y, told []float64) {
		risk, level := rng.NormFloat64(), rng.NormFloat64()
		for t := range rows {
			lab, told = append(lab, risk+0.5*rng.NormFloat64()), append(told, risk)
			y = append(y, level-0.5*risk*float64(max(t-13, 0))+0.3*rng.NormFloat64())
		}
		return lab, y, told
	},
	"the slope": func(rng *rand.Rand, rows, shown int) (lab, y, told []float64) {
		lab, y = wander(rng, rows, 0.9), []float64{rng.NormFloat64()}
		for t := range rows {
			y = append(y, y[t]+0.3*lab[t])
		}
		for t := range rows {
			y[t] += 0.5 * rng.NormFloat64()
		}
		return lab, y[:rows], nil
	},
	"not at all": func(rng *rand.Rand, rows, _ int) (lab, y, told []float64) {
		y, level := wander(rng, rows, 0.8), rng.NormFloat64()
		for t := range y {
			y[t] += level + 0.1*float64(t) + 0.3*rng.NormFloat64()
		}
		return wander(rng, rows, 0.5), y, nil
	},
}

func TestPastInputsGainWhatTheyForetellAndCostLittle(t *testing.T) {
	if testing.Short() {
		t.Skip("trains many models")
	}
	const rows, ahead = 24, 5
	for name, lead := range leads {
		t.Run(name, func(t *testing.T) {
			draw := func(whole bool) simulator {
				return func(rng *rand.Rand) (lines []string, shown int) {
					shown = 10 + rng.IntN(5)
					lab, y, told := lead(rng, rows, shown)
					for t := 0; t < rows && (whole || t < shown+ahead); t++ {
						lines = append(lines, fmt.Sprintf("%d,%.3f,%.3f,%.3f", t, lab[t], append(told, make([]float64, rows)...)[t], y[t]))
					}
					return lines, shown
				}
			}
			past, _, _ := cohort("t,lab,told,y", 200, 1, draw(true))
			_, seen, at := cohort("t,lab,told,y", 2000, 2, draw(false))
			score := func(x, measured []string) float64 {
				return crps(must(heed.Train(context.Background(), past, briefly(heed.Config{Task: []string{"id"}, X: x, Past: measured, Y: []string{"y"}, Forecast: "t"}))), seen, at)
			}
			without, with := score([]string{"t"}, nil), score([]string{"t"}, []string{"lab"})
			t.Logf("CRPS %.4f without the lab and %.4f with it", without, with)
			switch _, _, told := lead(rand.New(rand.NewPCG(0, 0)), rows, 0); {
			case name == "not at all":
				if with > 1.02*without {
					t.Error("a lab that is noise costs too much")
				}
			case told == nil:
				if with > 0.9*without {
					t.Error("the lab gains too little")
				}
			default:
				oracle := score([]string{"t", "told"}, nil)
				if t.Logf("an oracle gets %.4f", oracle); without-with < 0.7*(without-oracle) {
					t.Error("the lab gains too little of what an oracle does")
				}
			}
		})
	}
}

// dosed simulates a drug that is given about every 12 hours, absorbed and cleared, and measured now and then.
func dosed(rng *rand.Rand) (lines []string, shown int) {
	volume, clearing, usual := math.Exp(0.3*rng.NormFloat64()), 0.04*math.Exp(0.3*rng.NormFloat64()), 50+100*rng.Float64()
	var times, doses []float64
	for t := 0.0; t < 120; t += 12 {
		if rng.IntN(8) > 0 {
			times, doses = append(times, t), append(doses, math.Round(usual*(0.5+rng.Float64())))
			lines = append(lines, fmt.Sprintf("%g,%g,", t, doses[len(doses)-1]))
		}
	}
	shown = len(lines) + 3
	for t := 2 + 10*rng.Float64(); t < 130; t += 5 + 15*rng.Float64() {
		level := 1.0
		for i, given := range times {
			if given <= t {
				level += doses[i] / volume * (math.Exp(-clearing*(t-given)) - math.Exp(given-t))
			}
		}
		lines = append(lines, fmt.Sprintf("%.1f,,%.2f", t, level*math.Exp(0.1*rng.NormFloat64())))
	}
	return lines, shown
}

func TestALargerPlannedDoseRaisesLaterForecastsAndNoEarlierOne(t *testing.T) {
	past, _, _ := cohort("t,dose,y", 200, 1, dosed)
	cfg := briefly(heed.Config{Task: []string{"id"}, X: []string{"t", "dose"}, Y: []string{"y"}, Forecast: "t"})
	m := must(heed.Train(context.Background(), past, cfg))
	if d := m.Describe(); len(d.Events) != 1 || len(d.X) != 1 || len(m.Warnings()) > 0 {
		t.Fatalf("the columns are %+v, with warnings %v", d.Columns, m.Warnings())
	}
	at := csv("t\n40\n55\n59.9\n63\n70\n80\n100\n")
	forecast := func(planned float64) ([]float64, []heed.Warning) {
		seen := csv(fmt.Sprintf("t,dose,y\n0,100,\n6,,80\n12,100,\n20,,115\n24,100,\n30,,155\n36,100,\n48,100,\n60,%g,\n72,100,\n", planned))
		out, warnings, err := m.Predict(context.Background(), seen, at, heed.PredictOptions{})
		return floats(must(out, err), "y_q0.5"), warnings
	}
	before, _ := forecast(0)
	for _, planned := range []float64{50, 100, 200, 1000} {
		after, warnings := forecast(planned)
		t.Logf("a dose of %v: %v", planned, after)
		for i, time := range floats(at, "t") {
			if time < 60 && after[i] != before[i] || time > 60 && !(after[i] > before[i]) {
				t.Errorf("at %v a dose of %v takes the forecast from %v to %v", time, planned, before[i], after[i])
			}
		}
		if unusual := slices.ContainsFunc(warnings, func(w heed.Warning) bool { return w.Column == "dose" }); unusual != (planned > 200) || len(ofKind(warnings, heed.RowsSkipped)) > 0 {
			t.Errorf("a dose of %v gives the warnings %v", planned, warnings)
		}
		before = after
	}

	_, seen, later := cohort("t,dose,y", 1000, 2, dosed)
	cfg.X = cfg.X[:1]
	with, without := crps(m, seen, later), crps(must(heed.Train(context.Background(), past, cfg)), seen, later)
	if t.Logf("CRPS %.2f with the doses and %.2f without", with, without); with > 0.6*without {
		t.Error("the doses gain too little")
	}
	if _, _, err := m.Predict(context.Background(), nil, csv("t,dose\n5,\n6,100\n"), heed.PredictOptions{}); err == nil || !strings.Contains(err.Error(), "go in the context") {
		t.Errorf("a dose among the targets gives %v", err)
	}
}

// handBuilt returns the rows that have a reading, with the sum of the doses so far, and that sum as it fades.
func handBuilt(doses *table.Table) *table.Table {
	const halfLife = 100 // hours, about the drug's own
	ids, times, amounts := floats(doses, "Subject"), floats(doses, "time"), floats(doses, "dose")
	total, faded := make([]float64, len(ids)), make([]float64, len(ids))
	var read []int
	for row, y := range floats(doses, "conc") {
		for i, amount := range amounts {
			if ids[i] == ids[row] && times[i] <= times[row] && amount > 0 {
				total[row], faded[row] = total[row]+amount, faded[row]+amount*math.Exp2((times[i]-times[row])/halfLife)
			}
		}
		if !math.IsNaN(y) {
			read = append(read, row)
		}
	}
	return must(doses.With(table.Floats("total", total), table.Floats("faded", faded))).Select(read)
}

func TestDosesDoAsWellAsColumnsBuiltByHand(t *testing.T) {
	published := must(table.Read(shared.Path(t, "data/as-published/Phenobarb.csv")))
	score := func(data *table.Table, x ...string) float64 {
		cfg := briefly(heed.Config{Task: []string{"Subject"}, X: append(x, "time", "Wt", "Apgar"), Y: []string{"conc"}, Forecast: "time"})
		return must(heed.Compare(context.Background(), data, cfg, heed.CompareOptions{Models: []string{"hybrid"}, Folds: 5})).Models[0].Outputs[0].All.CRPS.Value
	}
	events, byHand := score(published, "dose"), score(handBuilt(published), "total", "faded")
	if t.Logf("CRPS %.3f with events, and %.3f with columns built by hand", events, byHand); events > 1.05*byHand {
		t.Error("the events do clearly worse")
	}
}
