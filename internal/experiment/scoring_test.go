package experiment

import (
	"math"
	"slices"
	"testing"

	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/model"
	"github.com/heed-np/heed/internal/score"
	"github.com/heed-np/heed/internal/task"
)

func near(a, b float64) bool { return math.Abs(a-b) < 1e-5 }

// blank returns a network with no weights, which predicts N(0, ln 2) whatever it is shown.
func blank(t *testing.T, outputs int) trained {
	d := generated(task.Bare(1, outputs), nil, nil)
	s, err := model.Defaults("cnp")
	must(t, err)
	s.SigmaFloor = 0
	m, err := ensemble.NewNetwork(s, d.Shape())
	must(t, err)
	m.Weights = make([]float32, m.Layout.Size)
	return trained{ensemble: &ensemble.Ensemble{Shape: d.Shape(), Members: []ensemble.Member{m}, Shares: []float32{1}}, data: d}
}

func TestScoresStandApartAndHoldToTheFloor(t *testing.T) {
	var e task.Episode
	appendCurve(&e.Context, []float64{0}, []float64{0}, []float64{0})
	appendCurve(&e.Target, []float64{1, 2, 3}, []float64{2, 2, 2}, []float64{-2, 2, -2})
	// With a floor of 1, a reading y scores -0.9189 - y²/2.
	atZero := -math.Log(2 * math.Pi)
	want := map[string]float64{
		"context_loglik": atZero, "heldout_loglik": atZero - 4, "all_loglik": atZero - 3, "heldout_rmse": 2,
		"bayes_limit": 1, "bayes_gap": 5 - atZero, "heldout_loglik_floor_2": atZero - 2*math.Ln2 - 1,
	}
	measures := (&test{episodes: []task.Episode{e}, limit: []float64{1}, floors: []float64{2}}).run(blank(t, 2), 1, 1)
	for _, m := range measures {
		if !near(m.Value, want[m.Metric]) || len(measures) != len(want) {
			t.Errorf("%s, one of %d measures, is %v and not %v", m.Metric, len(measures), m.Value, want[m.Metric])
		}
	}
}

func TestAModelThatIgnoresItsContextGainsNothing(t *testing.T) {
	measures := information(blank(t, 1), gpTests(&Options{}, 3)[0].episodes)
	if len(measures) != 1 || !near(measures[0].Value, 0) {
		t.Errorf("the measures are %v", measures)
	}
}

func TestSeedsAddTheirSpreadToTheError(t *testing.T) {
	runs := make([]entry, 2)
	runs[0].Estimate, runs[1].Estimate = score.Estimate{Value: 1, StdErr: 3}, score.Estimate{Value: 9, StdErr: 3}
	if e := overSeeds(runs); !near(e.Value, 5) || !near(e.StdErr, 5) {
		t.Errorf("got %v", e)
	}
}

func TestSizesFollowTheProtocol(t *testing.T) {
	rng, contexts, totals := stream("sizes"), []int{}, []int{}
	for range 5000 {
		m, n := populationSizes.draw(rng, 100)
		contexts, totals = append(contexts, m), append(totals, m+n)
		if n < 15 {
			t.Fatalf("there are only %d targets", n)
		}
	}
	if got := []int{slices.Min(contexts), slices.Max(contexts), slices.Max(totals)}; !slices.Equal(got, []int{15, 84, 99}) {
		t.Errorf("the least and most context and the most points are %v", got)
	}
}

func TestStandardisingUsesTheContextAlone(t *testing.T) {
	context, targets := []float32{1, 10, 2, 30, 3, 50}, []float32{7, -10}
	standardise(context, targets, 2)
	if got := widen(context, targets); !slices.EqualFunc(got, []float64{-0.99999, -1, 0, 0, 0.99999, 1, 4.99995, -2}, near) {
		t.Errorf("got %v", got)
	}
}
