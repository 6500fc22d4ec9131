package task_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/internal/task"
)

// lattice returns the whole points of a line or a rectangle, in lexical order.
func lattice(sides ...int) (points [][]float32) {
	if len(sides) == 0 {
		return [][]float32{nil}
	}
	for _, start := range lattice(sides[:len(sides)-1]...) {
		for i := range sides[len(sides)-1] {
			points = append(points, append(slices.Clone(start), float32(i)))
		}
	}
	return points
}

// A panel is tasks read at the same points, in any order. A reading is noise, and an effect of its point that all share.
type panel struct {
	tasks  int
	points [][]float32
	effect float64
	// jitter moves each reading along each input by up to so much.
	jitter [2]float32
}

func (p panel) findKnots(order int) *task.Knots {
	rng, effects := rand.New(rand.NewPCG(1, 2)), make([]float64, len(p.points))
	for i := range effects {
		effects[i] = p.effect * rng.NormFloat64()
	}
	tasks := make([]task.Points, p.tasks)
	for t := range tasks {
		for _, i := range rng.Perm(len(p.points)) {
			x := slices.Clone(p.points[i])
			for d := range x {
				x[d] += p.jitter[d] * rng.Float32()
			}
			tasks[t].Append(task.Points{Rows: 1, X: x, Y: []float32{float32(effects[i] + rng.NormFloat64())}})
		}
	}
	return task.FindKnots(tasks, new(task.Bare(len(p.points[0]), 1)), order)
}

func TestKnotsAreFoundWhereTasksShareKinks(t *testing.T) {
	line, sheet, thirty := lattice(40), lattice(8, 5), slices.Repeat([]int{30}, 40)
	for name, c := range map[string]struct {
		panel
		order int
		want  *task.Knots
	}{
		"one input":              {panel{tasks: 30, points: line, effect: 1}, 0, &task.Knots{Inputs: []int{0}, At: line, Rows: thirty}},
		"two inputs":             {panel{tasks: 30, points: sheet, effect: 1}, -1, &task.Knots{Inputs: []int{0, 1}, At: sheet, Rows: thirty}},
		"only the order shared":  {panel{30, lattice(40, 1), 1, [2]float32{0, 1}}, 0, &task.Knots{Inputs: []int{0}, At: line, Rows: thirty}},
		"one shared, no order":   {panel{30, lattice(40, 1), 1, [2]float32{0, 1}}, -1, nil},
		"independent noise":      {panel{tasks: 30, points: line}, 0, nil},
		"noise in two inputs":    {panel{tasks: 30, points: sheet}, 0, nil},
		"unshared points":        {panel{30, line, 1, [2]float32{0.5}}, 0, nil},
		"too few tasks":          {panel{tasks: 2, points: line, effect: 9}, 0, nil},
		"few enough for the net": {panel{tasks: 30, points: lattice(15), effect: 9}, 0, nil},
		"too many points":        {panel{tasks: 3, points: lattice(task.MaxKnots + 1), effect: 9}, 0, nil},
	} {
		if got := c.findKnots(c.order); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: the knots are %v, want %v", name, got, c.want)
		}
	}
}

// weights returns the weight of every knot at a row of inputs.
func weights(k *task.Knots, x ...float32) []float64 {
	all := make([]float64, len(k.At))
	knots, weights := k.Weigh(x, k.Spacing())
	for i, knot := range knots {
		all[knot] += float64(weights[i])
	}
	return all
}

func TestWeighInterpolatesLinearlyAlongAnEvenAxis(t *testing.T) {
	k := &task.Knots{Inputs: []int{1}, At: lattice(5)}
	for x := float32(-3); x <= 7; x += 0.125 {
		for knot, got := range weights(k, 99, x) {
			if want := max(1-math.Abs(float64(x)-float64(knot)), 0); !(math.Abs(got-want) < 1e-6) {
				t.Errorf("at %v, knot %d weighs %v, want %v", x, knot, got, want)
			}
		}
	}
}

func TestWeighIsContinuous(t *testing.T) {
	const step = 1.0 / 512
	for name, k := range map[string]*task.Knots{
		"two knots":      {Inputs: []int{0}, At: lattice(2)},
		"an uneven axis": {Inputs: []int{0}, At: [][]float32{{0}, {0.25}, {1.5}, {2.75}, {3}}},
		"a sheet":        {Inputs: []int{0, 1}, At: lattice(3, 3)},
	} {
		for _, y := range []float32{0, 0.3, 1} {
			before := weights(k, -2, y)
			for x := float32(-2); x < 5; x += step {
				now, total := weights(k, x, y), 0.0
				for knot, w := range now {
					if total += w; !(math.Abs(w-before[knot]) < 10*step) || total > 1+1e-6 {
						t.Fatalf("%s: at (%v, %v) the weights go from %.3f to %.3f", name, x, y, before, now)
					}
				}
				before = now
			}
		}
	}
}

func TestWeighIsWholeAtAKnotAndNothingFarAway(t *testing.T) {
	k := &task.Knots{Inputs: []int{0, 1}, At: lattice(3, 4)}
	for knot, at := range k.At {
		if on, near := weights(k, at...)[knot], weights(k, at[0]-0.06, at[1]+0.08)[knot]; on != 1 || math.Abs(near-0.85) > 0.06 {
			t.Errorf("the knot at %v weighs %v there, and %v close by", at, on, near)
		}
	}
	for _, x := range [][]float32{{-1, 0}, {1, 4.5}, {50, 50}, {-3e38, 3e38}} {
		if w := weights(k, x...); slices.Max(w) != 0 {
			t.Errorf("at %v the weights are %v", x, w)
		}
	}
}

func TestCheckRefusesDamagedKnots(t *testing.T) {
	for _, k := range []*task.Knots{nil, {Inputs: []int{1}, At: lattice(task.MaxKnots)}, {Inputs: []int{0, 1}, At: lattice(2, 2)}} {
		if err := k.Check(2); err != nil {
			t.Error(err)
		}
	}
	for name, k := range map[string]task.Knots{
		"no inputs":         {At: [][]float32{{}, {}}},
		"a negative input":  {Inputs: []int{-1}, At: lattice(3)},
		"an input too many": {Inputs: []int{2}, At: lattice(3)},
		"an input twice":    {Inputs: []int{0, 0}, At: lattice(2, 2)},
		"one knot":          {Inputs: []int{0}, At: lattice(1)},
		"too many knots":    {Inputs: []int{0}, At: lattice(task.MaxKnots + 1)},
		"a short knot":      {Inputs: []int{0, 1}, At: [][]float32{{0, 0}, {1}}},
		"a long knot":       {Inputs: []int{0}, At: [][]float32{{0}, {1, 1}}},
		"unsorted":          {Inputs: []int{0, 1}, At: [][]float32{{0, 1}, {0, 0}}},
		"a knot twice":      {Inputs: []int{0}, At: [][]float32{{0}, {1}, {1}}},
	} {
		if k.Check(2) == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}

func TestScalingMergesKnotsThatRoundToOnePoint(t *testing.T) {
	shape, scaling := task.Bare(2, 1), task.Scaling{Inputs: []dist.Link{{Slope: 2, Offset: 1}, {Slope: 1}}}
	shape.Knots = &task.Knots{Inputs: []int{0, 1}, At: [][]float32{{0, 5}, {1e-9, 4}, {1e-9, 5}, {1, 0}}, Rows: []int{3, 4, 5, 6}}
	want := &task.Knots{Inputs: []int{0, 1}, At: [][]float32{{1, 4}, {1, 5}, {3, 0}}, Rows: []int{4, 8, 6}}
	if got := scaling.Shape(&shape).Knots; !reflect.DeepEqual(got, want) {
		t.Errorf("the knots are %v, want %v", got, want)
	}
}
