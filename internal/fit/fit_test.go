package fit

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/internal/task"
	"github.com/heed-np/heed/table"
)

// ramps has tasks with ids that sort as their numbers do. The odd ones lie elsewhere, in every column.
func ramps(t *testing.T, tasks int, odd []int) Table {
	rng := rand.New(rand.NewPCG(1, 1))
	var ids []int
	var kind []string
	var x, dose, y []float64
	for i := range tasks {
		level, amount := rng.NormFloat64(), rng.Float64()
		for row := range 12 {
			ids, kind = append(ids, 1000+i), append(kind, []string{"a", "b"}[i%2])
			x, dose, y = append(x, float64(row)), append(dose, amount), append(y, 4*(level+float64(row)/4+rng.NormFloat64()/5))
			if last := len(y) - 1; slices.Contains(odd, i) {
				x[last], dose[last], y[last], kind[last] = 1.5*x[last]+0.25, amount+1, 1.5*y[last]-7.25, "a"
			}
		}
	}
	data, err := table.New(table.Ints("task", ids), table.Floats("x", x), table.Floats("dose", dose), table.Strings("kind", kind), table.Floats("y", y))
	if err != nil {
		t.Fatal(err)
	}
	s, d, err := schema.Learn(data, schema.Roles{Task: []string{"task"}, X: []string{"x", "dose", "kind"}, Y: []string{"y"}})
	if err != nil {
		t.Fatal(err)
	}
	return Table{Schema: s, Data: d}
}

func small(t *testing.T, networks int) Settings {
	s, err := Defaults("hybrid")
	if err != nil {
		t.Fatal(err)
	}
	s.Network.Width, s.Steps, s.Batch, s.Ensemble, s.Threads = 8, 12, 4, networks, 1
	return s
}

func TestFoldsAreDisjoint(t *testing.T) {
	for _, tasks := range []int{2, 7, 40} {
		for _, networks := range []int{1, 2, 6} {
			d, s := ramps(t, tasks, nil), small(t, networks)
			held, kept := d.deal(&s)
			for i, f := range d.folds(&s) {
				both := slices.Sorted(slices.Values(slices.Concat(held[i], kept[i])))
				if len(held[i]) == 0 || len(kept[i]) == 0 || len(both) != tasks || len(slices.Compact(both)) != tasks {
					t.Fatalf("fold %d of %d holds out %v and keeps %v", i, networks, held[i], kept[i])
				}
				for _, e := range f.held {
					rows := slices.Sorted(slices.Values(slices.Concat(e.Rows, e.Targets)))
					if !slices.Contains(held[i], e.ID) || len(slices.Compact(slices.Clone(rows))) != len(rows) || rows[0] < int32(12*e.ID) || rows[len(rows)-1] >= int32(12*e.ID+12) {
						t.Fatalf("fold %d is judged on the rows %v of task %d", i, rows, e.ID)
					}
				}
			}
			if all := slices.Sorted(slices.Values(slices.Concat(held...))); tasks > 6 && (len(slices.Compact(slices.Clone(all))) != len(all) || networks == 6 && len(all) != tasks) {
				t.Errorf("%d networks hold out %v", networks, held)
			}
		}
	}
}

func closeTo(a, b []float32, tolerance float64) bool {
	return slices.EqualFunc(a, b, func(a, b float32) bool { return math.Abs(float64(a-b)) <= tolerance })
}

// Changing the tasks that a fold holds out moves the model's own units, yet must change nothing that the
// fold's network sees.
func TestAFoldOwesNothingToItsHeldOutTasks(t *testing.T) {
	s := small(t, 6)
	before := ramps(t, 30, nil)
	held, _ := before.deal(&s)
	after := ramps(t, 30, held[0])
	same := func(fold int) bool {
		a, b := before.folds(&s)[fold], after.folds(&s)[fold]
		var ranges [2][]float32
		for i, shape := range []*task.Shape{a.scaling.Shape(a.shape), b.scaling.Shape(b.shape)} {
			for _, in := range shape.Inputs {
				ranges[i] = append(ranges[i], in.Low, in.High, in.Gap)
			}
			ranges[i] = append(ranges[i], shape.Outputs[0].Low, shape.Outputs[0].High, float32(shape.Labels[0].Rows[1]))
		}
		alike := closeTo(ranges[0], ranges[1], 1e-4)
		for seed := range uint64(200) {
			var first, second task.Episode
			a.source.Draw(&first, rand.New(rand.NewPCG(seed, 0)))
			b.source.Draw(&second, rand.New(rand.NewPCG(seed, 0)))
			first.Context.Append(first.Target)
			second.Context.Append(second.Target)
			alike = alike && closeTo(first.Context.X, second.Context.X, 1e-4) && closeTo(first.Context.Y, second.Context.Y, 1e-4) && slices.Equal(first.Context.Labels, second.Context.Labels)
		}
		return alike
	}
	if reflect.DeepEqual(before.Schema.Y[0].Warp, after.Schema.Y[0].Warp) || !same(0) || same(1) {
		t.Errorf("the fold that holds them out sees the same: %v; one that keeps them: %v", same(0), same(1))
	}
}

// With no stopping, mixing or calibration, the held-out tasks have no way left to reach a network's answers.
func TestHeldOutTasksChangeNoPrediction(t *testing.T) {
	s := small(t, 1)
	s.Plain = true
	before := ramps(t, 30, nil)
	held, kept := before.deal(&s)
	means := func(d Table) (means []float32) {
		result, err := Run(t.Context(), d, s)
		if err != nil {
			t.Fatal(err)
		}
		var predictions ensemble.Predictions
		points := d.Tasks[kept[0][0]]
		result.Ensemble.Condition(points.Slice(0, 5)).Predict(&predictions, points)
		for row := range points.Rows {
			means = append(means, float32(d.Schema.Likelihoods()[0].Distribution(predictions.At(row, 0)).Mean()))
		}
		return means
	}
	if a, b := means(before), means(ramps(t, 30, held[0])); !closeTo(a, b, 0.01) {
		t.Errorf("the means are %v and %v", a, b)
	}
}

func TestAnyNumberOfKindsIsWeighed(t *testing.T) {
	// Each reading is explained by one kind alone, so the shares are how often each does.
	densities := make([][]float64, 4)
	for reading := range 100 {
		for k := range densities {
			densities[k] = append(densities[k], 1e-9)
		}
		densities[[]int{0, 0, 1, 1, 1, 1, 1, 3, 3, 3}[reading%10]][reading] = 1
	}
	if got := likeliestShares(densities); !floats.EqualApprox(got, []float64{0.2, 0.5, 0, 0.3}, 1e-9) {
		t.Errorf("the shares are %v", got)
	}
}
