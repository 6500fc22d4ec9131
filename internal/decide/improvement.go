package decide

import (
	"math"
	"slices"

	"github.com/heed-np/heed/internal/dist"
)

// improvement returns the expected improvement of a reading on the best, upwards if the sign is +1. Where a
// warp stretches y in that direction, it is taken along the tangent at the best: or else the widest prediction
// would win, by a tail that no reading has shown.
func improvement(d dist.Distribution, best, sign float64) float64 {
	if d.Support != nil && (sign > 0 && best >= d.Support.High || sign < 0 && best <= d.Support.Low) {
		return math.Exp(d.LogProb(best)) // Nothing beats a limit, so the score is the chance of reaching it again.
	}
	gain := d.ExpectedImprovement(best, sign > 0)
	if z := d.Warp.Forward(best); (d.Warp.Kind == dist.Log || d.Warp.Kind == dist.Asinh) && !math.IsInf(z, 0) {
		return min(gain, excess(d.Mixture, sign*z, sign)/math.Exp(d.Warp.LogSlope(best)))
	}
	return gain
}

// excess returns the mean of max(sign·z - bar, 0).
func excess(m dist.Mixture, bar, sign float64) float64 {
	if math.IsInf(bar, 1) {
		return 0
	}
	return dist.Distribution{Mixture: m}.ExpectedImprovement(sign*bar, sign > 0)
}

// A front is the readings that no other beats in every goal. Its numbers are latent values, times the goals' signs.
type front struct {
	points [][]float64
	// reference is the corner that volume is measured from, and boxes make up all beyond it that no point dominates.
	reference []float64
	boxes     []box
}

type box struct{ low, high []float64 }

func dominates(a, b []float64) bool {
	for j := range a {
		if a[j] < b[j] {
			return false
		}
	}
	return true
}

func newFront(readings [][]float64, goals int) *front {
	// The margin, in deviations, leaves room to extend the front at its ends.
	const margin, unseen, mostPoints = 0.5, -2.0, 48
	f := &front{reference: slices.Repeat([]float64{unseen}, goals)}
	slices.SortFunc(readings, func(a, b []float64) int { return slices.Compare(b, a) })
	var all [][]float64
	for _, point := range readings {
		if !slices.ContainsFunc(all, func(other []float64) bool { return dominates(other, point) }) {
			all = append(all, point)
		}
	}
	for k, place := range dist.Spread(len(all), mostPoints) {
		for j, z := range all[place] {
			if k == 0 || z-margin < f.reference[j] {
				f.reference[j] = z - margin
			}
		}
		f.points = append(f.points, all[place])
	}
	f.boxes = []box{{low: f.reference, high: slices.Repeat([]float64{math.Inf(1)}, goals)}}
	for _, point := range f.points {
		var left []box
		for _, b := range f.boxes {
			left = append(left, b.without(point)...)
		}
		f.boxes = left
	}
	return f
}

// without returns boxes that make up what a point does not dominate of this one.
func (b box) without(point []float64) (parts []box) {
	for j := range point {
		if point[j] <= b.low[j] {
			return []box{b}
		}
	}
	high := slices.Clone(b.high)
	for j, z := range point {
		if z < high[j] {
			part := box{low: slices.Clone(b.low), high: slices.Clone(high)}
			part.low[j], high[j] = z, z
			parts = append(parts, part)
		}
	}
	return parts
}

// improvement returns the volume that a reading is expected to add to what the front dominates. Given
// excess(j, bar) for each goal j, which are independent, a box's share is a product.
func (f *front) improvement(excess func(j int, bar float64) float64) (sum float64) {
	type edge struct {
		goal int
		bar  float64
	}
	known := map[edge]float64{} // boxes share their edges
	beyond := func(e edge) float64 {
		if _, found := known[e]; !found {
			known[e] = excess(e.goal, e.bar)
		}
		return known[e]
	}
	for _, b := range f.boxes {
		volume := 1.0
		for j := range b.low {
			volume *= max(beyond(edge{j, b.low[j]})-beyond(edge{j, b.high[j]}), 0)
		}
		sum += volume
	}
	return sum
}

// reach returns how far a point dominates along a direction from the reference.
func (f *front) reach(point, direction []float64) float64 {
	least := math.Inf(1)
	for j, z := range point {
		least = min(least, (z-f.reference[j])/direction[j])
	}
	return least
}
