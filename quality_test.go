package heed_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/simulate"
)

// These tests hold the default model to what docs/model.md claims of it.

func TestOneModelOfTwoOutputsBeatsOneForEach(t *testing.T) {
	if testing.Short() {
		t.Skip("trains three models")
	}
	const rows, shown = 24, 12
	rng := rand.New(rand.NewPCG(4, 0))
	var both, first, second []heed.Points
	for range 900 {
		x, a, b := simulate.Correlated(rng, rows)
		var y []float64
		for i := range x {
			y = append(y, a[i], b[i])
		}
		both, first, second = append(both, heed.Points{X: x, Y: y}), append(first, heed.Points{X: x, Y: a}), append(second, heed.Points{X: x, Y: b})
	}
	// The summed log density of new tasks' readings, and their number.
	score := func(tasks []heed.Points, outputs ...string) (total, readings float64) {
		m := must(heed.TrainFloats(t.Context(), tasks[:600], heed.Config{Y: outputs, Steps: 700, Ensemble: 1, Batch: 8}))
		for _, p := range tasks[600:] {
			preds := predictFloats(m, p.X[:shown], p.Y[:shown*len(outputs)], p.X[shown:])
			for i, y := range p.Y[shown*len(outputs):] {
				if !math.IsNaN(y) {
					total, readings = total+preds[i/len(outputs)].Output(i%len(outputs)).LogProb(y), readings+1
				}
			}
		}
		return total, readings
	}
	together, readings := score(both, "a", "b")
	a, _ := score(first, "a")
	b, _ := score(second, "b")
	t.Logf("log density of a reading: %.3f together, %.3f apart", together/readings, (a+b)/readings)
	if (together-a-b)/readings < 0.05 {
		t.Error("one model of both outputs is not clearly better")
	}
}

// The reading is within the range of training, so only the network can tell that it is wrong.
func TestAMildOutlierIsDiscounted(t *testing.T) {
	clean := predictFloats(sineModel(), sineX, sineY, sineAt)
	for i, p := range predictFloats(sineModel(), slices.Concat(sineX, []float64{3}), slices.Concat(sineY, []float64{2}), sineAt) {
		near(t, "the median", p.Median(), clean[i].Median(), 0.2)
	}
}

func TestRatingsGetSmoothPredictions(t *testing.T) {
	m := must(heed.TrainFloats(t.Context(), mapY(sines(1, 200, 30), math.Round), heed.Config{Steps: 500, Ensemble: 1, Batch: 8}))
	for _, p := range predictFloats(m, sineX, apply(sineY, math.Round), sineAt) {
		if density := p.Prob(math.Round(p.Median())); density > 2.5 {
			t.Errorf("a spike of density %v sits on a whole number", density)
		}
	}
}

func TestALongTimeLimitDoesNotOvertrainASmallTable(t *testing.T) {
	m := must(heed.TrainFloats(t.Context(), sines(1, 12, 6), heed.Config{Time: time.Hour, Ensemble: 1, Threads: 1}))
	if steps := m.Describe().Training.Steps; steps < 400 || steps > 1000 {
		t.Errorf("72 rows took %d steps", steps)
	}
}
