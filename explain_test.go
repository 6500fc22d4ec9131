package heed_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/table"
)

// additive has y = 2a + 3b² + 1.5 where the site is north + the task's level. Idle does nothing.
func additive(seed uint64, tasks, rows int) *table.Table {
	rng, lines := rand.New(rand.NewPCG(seed, 0)), []string{"task,a,b,idle,site,level,y"}
	for task := range tasks {
		level := rng.NormFloat64()
		for range rows {
			a, b, idle, north := 2*rng.Float64()-1, 2*rng.Float64()-1, rng.Float64(), rng.IntN(2)
			lines = append(lines, fmt.Sprintf("%d,%.3f,%.3f,%.3f,%s,%.3f,%.3f", task, a, b, idle, []string{"south", "north"}[north], level,
				2*a+3*b*b+1.5*float64(north)+level+0.1*rng.NormFloat64()))
		}
	}
	return csv(strings.Join(lines, "\n"))
}

func TestExplainRecoversKnownEffects(t *testing.T) {
	for name, past := range map[string]*table.Table{"many tasks": additive(1, 150, 20), "one task": additive(1, 1, 300)} {
		cfg := heed.Config{Task: []string{}, X: []string{"a", "b", "idle", "site"}, Y: []string{"y"}, Steps: 300, Ensemble: 1}
		seen, at := past, additive(1, 1, 40)
		if name == "many tasks" {
			cfg.Task, seen, at = []string{"task"}, additive(2, 8, 12), additive(2, 8, 12)
		}
		m := must(heed.Train(t.Context(), past, cfg))
		out, _, err := m.Explain(t.Context(), seen, at, heed.ExplainOptions{})
		out = must(out, err)
		predicted, _ := predictTable(t, m, seen, at, heed.PredictOptions{})
		misses, usualLevel := map[string]float64{}, 0.0
		for _, level := range floats(past, "level") {
			usualLevel += level / float64(past.Len())
		}
		for row := range at.Len() {
			cell := func(column string) float64 { return floats(out, column)[row] }
			sum, site := cell("y_base"), map[string]float64{"north": 0.75, "south": -0.75}[must(at.Column("site")).Text(row)]
			for input, want := range map[string]float64{"a": 2 * cell("a"), "b": 3*cell("b")*cell("b") - 1, "idle": 0, "site": site, "context": cell("level") - usualLevel} {
				sum, misses[input] = sum+cell("y_from_"+input), misses[input]+math.Abs(cell("y_from_"+input)-want)/float64(at.Len())
			}
			near(t, "the sum of the parts", sum, cell("y_mean"), 1e-9)
			near(t, "the mean", cell("y_mean"), floats(predicted, "y_mean")[row], 1e-3)
		}
		t.Log(name, misses)
		for input, most := range map[string]float64{"a": 0.12, "b": 0.12, "site": 0.12, "context": 0.2, "idle": 0.03} {
			near(t, name+": the mean miss of "+input, misses[input], 0, most)
		}
		if name == "one task" {
			continue
		}
		found, _, err := m.Importance(t.Context(), additive(3, 40, 20), heed.EvaluateOptions{})
		inputs, _ := must(must(found, err).Column("input")).Labels()
		if rise := floats(found, "rise"); inputs[0] != "a" || inputs[4] != "idle" || math.Abs(rise[4]) > 0.01 || rise[3] < 3*floats(found, "stderr")[3] {
			t.Errorf("without %v the error rises by %v", inputs, rise)
		}
	}
}
