package task

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"sort"

	"github.com/heed-np/heed/internal/dist"
)

// Knots are the points at which many tasks were read, such as the dates of a panel or the sites of a
// network of sensors. What happens at one, such as a holiday, may owe nothing to its neighbours.
type Knots struct {
	// Inputs lists those that place a knot, and At has their values for each knot, in lexical order.
	Inputs []int       `json:"inputs"`
	At     [][]float32 `json:"at"`
	// Rows counts the training rows at each. Only training needs it.
	Rows []int `json:"-"`
}

// MaxKnots is the most that are kept. Finding each one's nearest neighbour is quadratic in them.
const MaxKnots = 2048

// FindKnots returns the knots of all the inputs that vary within tasks or, if tasks do not share those, of
// the one that orders the rows. It returns nil if there are none.
func FindKnots(tasks []Points, shape *Shape, order int) *Knots {
	var varying []int
	for d, input := range shape.Inputs {
		if input.Gap > 0 && !input.Derived {
			varying = append(varying, d)
		}
	}
	knots := sharedBy(tasks, varying)
	if knots == nil && order >= 0 && len(varying) > 1 {
		return sharedBy(tasks, []int{order})
	}
	return knots
}

// A visit is one row of a task at some point.
type visit struct {
	at   []float32
	task int
	// kinks has how far the row's readings lie from the mean of those before and after it, in the order of the points.
	kinks []float64
}

func compareVisits(a, b visit) int { return cmp.Or(slices.Compare(a.at, b.at), a.task-b.task) }

// visits lists the rows of the first tasks, in the order of their points.
func visits(tasks []Points, inputs []int) (all []visit) {
	const enough = 100_000
	for t := 0; t < len(tasks) && len(all) < enough; t++ {
		p, own := tasks[t], make([]visit, min(tasks[t].Rows, enough))
		outputs := len(p.Y) / p.Rows
		for row := range own {
			own[row].task = t
			for _, d := range inputs {
				own[row].at = append(own[row].at, p.Input(row, d))
			}
			for _, y := range p.Y[row*outputs:][:outputs] {
				own[row].kinks = append(own[row].kinks, float64(y))
			}
		}
		slices.SortFunc(own, compareVisits)
		for output := range outputs {
			before := math.NaN()
			for row := range own {
				y, after := own[row].kinks[output], math.NaN()
				if row+1 < len(own) {
					after = own[row+1].kinks[output]
				}
				own[row].kinks[output], before = y-(before+after)/2, y
			}
		}
		all = append(all, own...)
	}
	slices.SortFunc(all, compareVisits)
	return all
}

// sharedBy returns the knots of some inputs, if most rows lie at them, they are too many for a smooth net to
// tell apart, and tasks have their kinks there in common. Otherwise a net would only learn their noise.
func sharedBy(tasks []Points, inputs []int) *Knots {
	const leastTasks, leastKnots, leastAgreement = 3, 16, 0.05
	all := visits(tasks, inputs)
	k, covered := &Knots{Inputs: inputs}, 0
	var agreeing, pairs []float64 // for each output, among pairs of kinks at the same knot
	for first, end := 0, 0; first < len(all); first = end {
		sharing := 0
		for ; end < len(all) && slices.Equal(all[end].at, all[first].at); end++ {
			if end == first || all[end].task != all[end-1].task {
				sharing++
			}
		}
		if sharing < leastTasks {
			continue
		}
		k.At, k.Rows, covered = append(k.At, all[first].at), append(k.Rows, end-first), covered+end-first
		if pairs == nil {
			agreeing, pairs = make([]float64, len(all[0].kinks)), make([]float64, len(all[0].kinks))
		}
		for output := range pairs {
			var signs, count float64
			for _, v := range all[first:end] {
				if kink := v.kinks[output]; math.Abs(kink) > 0 {
					signs, count = signs+math.Copysign(1, kink), count+1
				}
			}
			agreeing[output], pairs[output] = agreeing[output]+signs*signs-count, pairs[output]+count*(count-1)
		}
	}
	if len(k.At) < leastKnots || len(k.At) > MaxKnots || 2*covered < len(all) {
		return nil
	}
	for output, n := range pairs {
		if agreeing[output]/n > leastAgreement+3*math.Sqrt(2/n) {
			return k
		}
	}
	return nil
}

// rescale returns the knots in other units, where rounding may reorder or merge them.
func (k *Knots) rescale(links []dist.Link) *Knots {
	to := &Knots{Inputs: k.Inputs}
	for knot, at := range k.At {
		at = slices.Clone(at)
		for i, d := range k.Inputs {
			at[i] = links[d].Forward(at[i])
		}
		place, found := to.search(at)
		if !found {
			to.At, to.Rows = slices.Insert(to.At, place, at), slices.Insert(to.Rows, place, 0)
		}
		to.Rows[place] += k.Rows[knot]
	}
	return to
}

// Check reports why knots that were read from a file cannot be used with so many inputs.
func (k *Knots) Check(inputs int) error {
	misshapen := func(at []float32) bool { return len(at) != len(k.Inputs) }
	switch {
	case k == nil:
	case len(k.Inputs) == 0 || slices.Min(k.Inputs) < 0 || slices.Max(k.Inputs) >= inputs ||
		len(k.At) < 2 || len(k.At) > MaxKnots || slices.ContainsFunc(k.At, misshapen):
		return errors.New("a network's knots do not match the columns")
	case !rising(k.Inputs, cmp.Compare) || !rising(k.At, slices.Compare):
		return errors.New("a network's knots are repeated or out of order")
	}
	return nil
}

func rising[T any](list []T, compare func(a, b T) int) bool {
	for i := 1; i < len(list); i++ {
		if compare(list[i-1], list[i]) >= 0 {
			return false
		}
	}
	return true
}

// Spacing returns each knot's distance to the next nearest.
func (k *Knots) Spacing() []float32 {
	spacing := make([]float32, len(k.At))
	for i, at := range k.At {
		_, distances := k.nearest(at)
		spacing[i] = distances[1]
	}
	return spacing
}

// Weigh returns the two knots nearest to a row of inputs. A knot's weight falls from 1 to 0 over its spacing,
// which along an even axis is linear interpolation. It falls sooner if a third knot is about to take its
// place, so that no weight jumps.
func (k *Knots) Weigh(x, spacing []float32) (knots [2]int32, weights [2]float32) {
	at := make([]float32, 0, 8)
	for _, d := range k.Inputs {
		at = append(at, x[d])
	}
	if i, found := k.search(at); found {
		return [2]int32{int32(i), int32(i)}, [2]float32{1, 0}
	}
	knots, distances := k.nearest(at)
	for i, knot := range knots {
		if reach := min(spacing[knot], distances[2]); distances[i] < reach {
			weights[i] = 1 - distances[i]/reach
		}
	}
	return knots, weights
}

// search returns a point's place in the order of the knots. slices.BinarySearchFunc would move the point to the heap.
func (k *Knots) search(at []float32) (place int, found bool) {
	return sort.Find(len(k.At), func(i int) int { return slices.Compare(at, k.At[i]) })
}

// nearest returns the two nearest knots, and the distances to the nearest three. It looks outward in the order
// of the first input, until that alone puts the rest further off.
func (k *Knots) nearest(at []float32) (knots [2]int32, distances [3]float32) {
	squares := [3]float32{math.MaxFloat32, math.MaxFloat32, math.MaxFloat32}
	start, _ := k.search(at)
	for _, way := range [...]struct{ from, step int }{{start, 1}, {start - 1, -1}} {
		for i := way.from; 0 <= i && i < len(k.At) && (k.At[i][0]-at[0])*(k.At[i][0]-at[0]) < squares[2]; i += way.step {
			var square float32
			for d, v := range k.At[i] {
				square += (v - at[d]) * (v - at[d])
			}
			switch {
			case square < squares[0]:
				knots, squares = [2]int32{int32(i), knots[0]}, [3]float32{square, squares[0], squares[1]}
			case square < squares[1]:
				knots[1], squares[1], squares[2] = int32(i), square, squares[1]
			case square < squares[2]:
				squares[2] = square
			}
		}
	}
	for i, square := range squares {
		distances[i] = float32(math.Sqrt(float64(square)))
	}
	return knots, distances
}
