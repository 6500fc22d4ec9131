package ensemble_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/model"
	"github.com/heed-np/heed/internal/score"
	"github.com/heed-np/heed/internal/task"
)

var curveShape = &task.Shape{Inputs: []task.Input{{Low: -2, High: 2, Gap: 0.1}}, Outputs: []task.Output{{Low: -3, High: 3}, {Low: -3, High: 3}}}

func (s *subject) draws(ctx context.Context, d ensemble.Draw) (*ensemble.Curves, error) {
	var margins ensemble.Predictions
	p := s.Condition(s.context)
	d.At.Y = nil
	p.Predict(&margins, d.At)
	return p.Sample(ctx, d, &margins)
}

func (s *subject) sample(d ensemble.Draw) *ensemble.Curves {
	curves, err := s.draws(s.Context(), d)
	if err != nil {
		s.Fatal(err)
	}
	return curves
}

func drawsAt(c *ensemble.Curves, row int) (draws []float64) {
	for i := range c.Count {
		draws = append(draws, float64(c.Curve(i)[row]))
	}
	return draws
}

// The margins are tested by Kolmogorov's distance, at a level of about one in a million.
func TestDrawsKeepTheMargins(t *testing.T) {
	const count = 4000
	for _, name := range model.Names() {
		t.Run(name, func(t *testing.T) {
			s := newSubject(t, name, curveShape)
			s.Calibration = []score.Calibration{{}, {LogScale: 0.7}}
			if name == "hybrid" {
				other := newSubject(t, "gp", curveShape).member
				s.Shares, s.Members = []float32{0.7, 0.3}, append(s.Members, other)
			}
			var margins ensemble.Predictions
			s.Condition(s.context).Predict(&margins, s.at)
			curves := s.sample(ensemble.Draw{At: s.at, Output: 1, Count: count})
			for row := range s.at.Rows {
				distance := 0.0
				for i, z := range slices.Sorted(slices.Values(drawsAt(curves, row))) {
					distance = max(distance, math.Abs(margins.At(row, 1).CDF(z)-(float64(i)+0.5)/count))
				}
				if !(distance < 2.7/math.Sqrt(count)) {
					t.Errorf("row %d: the draws lie %v from the prediction", row, distance)
				}
			}
		})
	}
}

// opaque hides that a model knows its covariance.
type opaque struct{ model.Model }

func TestFeedingBackFindsAProcessesCorrelations(t *testing.T) {
	at := task.Points{Rows: 4, X: []float32{1.3, 1.35, 1.8, -1.8}}
	correlations := func(hide bool) (with []float64) {
		s := newSubject(t, "gp", curveShape)
		for row, x := range s.context.X {
			s.context.Y[2*row] = x / 2
		}
		if hide {
			s.member.Model = opaque{s.member.Model}
		}
		curves := s.sample(ensemble.Draw{At: at, Count: 4000})
		for row := 1; row < at.Rows; row++ {
			with = append(with, stat.Correlation(drawsAt(curves, 0), drawsAt(curves, row), nil))
		}
		return with
	}
	exact, found := correlations(false), correlations(true)
	if !slices.EqualFunc(exact, found, func(a, b float64) bool { return math.Abs(a-b) < 0.15 }) || exact[0] < exact[2]+0.4 {
		t.Errorf("the correlations are %.2f, and by feeding back %.2f", exact, found)
	}
}

func TestTheLevelLeavesOutReadingNoise(t *testing.T) {
	s := newSubject(t, "gp", curveShape)
	twice := task.Points{Rows: 2, X: []float32{0.3, 0.3}}
	gap := func(level bool) (variance, noise float64) {
		curves := s.sample(ensemble.Draw{At: twice, Count: 4000, Level: level})
		for i := range curves.Count {
			variance += math.Pow(float64(curves.Curve(i)[0]-curves.Curve(i)[1]), 2) / float64(curves.Count)
		}
		return variance, float64(curves.Noise[0])
	}
	readings, noise := gap(false)
	if levels, _ := gap(true); levels > 1e-3*noise || math.Abs(readings/(2*noise)-1) > 0.15 {
		t.Errorf("with noise %v, two readings at one place differ by %v and two levels by %v", noise, readings, levels)
	}
}

func TestSamplingStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, name := range []string{"hybrid", "cnp"} {
		s := newSubject(t, name, curveShape)
		if _, err := s.draws(ctx, ensemble.Draw{At: s.at, Count: 3}); err != context.Canceled {
			t.Errorf("%s: the error is %v", name, err)
		}
	}
}
