package task_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/heed-np/heed/internal/task"
)

// ramp has y = the row's number, and so many rows at each x.
func ramp(rows, tied int) (p task.Points) {
	for i := range rows {
		p.Append(task.Points{Rows: 1, X: []float32{float32(i / tied)}, Y: []float32{float32(i)}})
	}
	return p
}

func TestSplitsNeverShowATarget(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	var e task.Episode
	for _, rows := range []int{1, 2, 7, 900} {
		for _, s := range []task.Splitter{{}, {ForecastShare: 1}, {ForecastShare: 0.5, Context: task.Range{Min: 3, Max: 5}, Target: task.Range{Min: 2, Max: 2}}} {
			p := ramp(rows, 2)
			for range 200 {
				s.Split(&e, p, rng)
				all := slices.Concat(e.Context.Y, e.Target.Y)
				if slices.Sort(all); e.Target.Rows == 0 || len(slices.Compact(all)) != e.Context.Rows+e.Target.Rows {
					t.Fatalf("%d rows split into %v and %v", rows, e.Context.Y, e.Target.Y)
				}
				if e.Forecast && e.Context.Rows > 0 && slices.Max(e.Context.X) >= slices.Min(e.Target.X) {
					t.Fatalf("a forecast of %v is shown %v", e.Target.X, e.Context.X)
				}
				if s.Context.Set() && (e.Context.Rows > 5 || e.Target.Rows > 2) {
					t.Fatalf("%d and %d rows pass the sizes asked for", e.Context.Rows, e.Target.Rows)
				}
			}
		}
	}
}

func TestEveryRowIsAsLikelyToBeShown(t *testing.T) {
	const rows, draws = 6, 12000
	rng, s, p := rand.New(rand.NewPCG(2, 0)), task.Splitter{Context: task.Range{Min: 2, Max: 2}}, ramp(rows, 1)
	var e task.Episode
	var shown [rows]float64
	for range draws {
		s.Split(&e, p, rng)
		for _, y := range e.Context.Y {
			shown[int(y)] += 1.0 / draws
		}
	}
	for row, share := range shown {
		if math.Abs(share-2.0/rows) > 0.02 {
			t.Errorf("row %d is shown %.3f of the time", row, share)
		}
	}
}

func TestRougheningKeepsWhatIsKnownOfTheReadings(t *testing.T) {
	const rows, shown = 30, 20
	shape := task.Bare(2, 1)
	shape.Inputs[1].Gap = 0
	var p task.Points
	for i := range rows {
		p.Append(task.Points{Rows: 1, X: []float32{float32(i), 7}, Y: []float32{float32(i * i * i)}})
	}
	p.Y[3] = float32(math.NaN())
	for _, intervals := range []bool{false, true} {
		if intervals {
			p.Slack = make([][2]float32, rows)
		}
		var e task.Episode
		e.Context.Append(p.Slice(0, shown))
		e.Target.Append(p.Slice(shown, rows))
		(&task.Perturbation{Rough: 1}).Apply(&e, &shape, rand.New(rand.NewPCG(1, 2)))
		e.Context.Append(e.Target)
		for row, y := range e.Context.Y {
			if moved := math.Abs(float64(e.Context.Input(row, 0)) - float64(row)); moved == 0 || moved > 4 || e.Context.Input(row, 1) != 7 {
				t.Errorf("row %d is at %v", row, e.Context.X[2*row:][:2])
			}
			if task.Seen(y) != task.Seen(p.Y[row]) || task.Seen(y) && (y == p.Y[row]) != intervals {
				t.Errorf("with intervals %v, the reading %v became %v", intervals, p.Y[row], y)
			}
		}
	}
}
