package dist

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"
)

// Kinds returns the kinds of warp that suit the values, Identity first. Positive values get Log
// and others Asinh; constant ones get neither. NaN counts as missing.
func Kinds(ys []float64) []Kind {
	least, most := math.Inf(1), math.Inf(-1)
	for _, y := range ys {
		if !notFinite(y) {
			least, most = min(least, y), max(most, y)
		}
	}
	switch {
	case least >= most:
		return []Kind{Identity}
	case least > 0:
		return []Kind{Identity, Log}
	}
	return []Kind{Identity, Asinh}
}

// constantScale is the size of one unit of z, relative to the value, when all values are equal.
const constantScale = 1e-4

// FitWarp returns the warp of the given kind under which the values have mean 0 and deviation 1.
// It passes over values that are not finite and, for Log, those that are not positive.
func FitWarp(kind Kind, ys []float64) Warp { return fitWarp(kind, ys, 0) }

// FitCounts is FitWarp for an Asinh warp of counts. It is straight over the first few steps, where chance
// alone makes the noise large beside the level.
func FitCounts(ys []float64, step float64) Warp { return fitWarp(Asinh, ys, 3*step) }

func fitWarp(kind Kind, ys []float64, leastUnit float64) Warp {
	values := slices.DeleteFunc(slices.Clone(ys), func(y float64) bool {
		return notFinite(y) || kind == Log && y <= 0
	})
	if len(values) == 0 {
		return Warp{Kind: kind}
	}
	least, most := floats.Min(values), floats.Max(values)

	w := Warp{Kind: kind, Low: -maxKnot, High: maxKnot}
	switch {
	case kind == Log:
		w.Unit = math.Sqrt(least) * math.Sqrt(most)
	case least == most:
		w.Origin, w.Unit = least, math.Abs(least)
	case kind == Identity:
		w.Origin, w.Unit = least/2+most/2, most/2-least/2
	case least == 0:
		// Amounts and counts: like a logarithm for all but the smallest.
		w.Unit = max(distanceQuantile(values, 0, 0.25), leastUnit)
	default:
		sample := thin(values)
		slices.Sort(sample)
		w.Origin = sample[len(sample)/2]
		w.Unit = distanceQuantile(values, w.Origin, 0.5)
	}

	for i, y := range values {
		values[i], _ = w.curve(w.reduce(y))
	}
	w.Center, w.Scale = stat.PopMeanStdDev(values, nil)
	if !(w.Scale > 0) || least == most {
		w.Scale = constantScale
	}
	if kind == Identity {
		w.Low, w.High = 0, 0
		return w
	}
	margin := min(w.Scale, math.Ln2)
	w.Low = max(floats.Min(values)-margin, -maxKnot)
	w.High = min(floats.Max(values)+margin, maxKnot)
	return w
}

// FitCuts returns the warp of evenly spaced values under which a standard normal gives each as often as it
// was counted. There must be two or more.
func FitCuts(first, step float64, counts []float64) Warp {
	const unseen = 0.5 // the count that keeps a value with none possible
	w, below, total := Warp{Kind: Piecewise, Origin: first, Unit: step}, 0.0, floats.Sum(counts)+unseen*float64(len(counts))
	for _, count := range counts[:len(counts)-1] {
		below += count + unseen
		w.Cuts = append(w.Cuts, mathext.NormalQuantile(below/total))
	}
	return w
}

// distanceQuantile returns the quantile p of the distances from origin that are not zero.
// There must be one.
func distanceQuantile(values []float64, origin, p float64) float64 {
	distances := make([]float64, 0, len(values))
	for _, y := range values {
		if y != origin {
			distances = append(distances, math.Abs(y-origin))
		}
	}
	distances = thin(distances)
	slices.Sort(distances)
	return distances[int(p*float64(len(distances)))]
}

// thin returns a copy of the values or, of very many, enough to give a quantile.
func thin(values []float64) []float64 {
	const enough = 1 << 16
	var sample []float64
	for _, i := range Spread(len(values), enough) {
		sample = append(sample, values[i])
	}
	return sample
}

// Spread returns at most so many of n places, in order. Steps of the golden ratio cover them evenly,
// whatever period the rows have.
func Spread(n, most int) []int32 {
	places := make([]int32, min(n, most))
	for i := range places {
		// One place is taken from each of equal stretches.
		from, to := i*n/len(places), (i+1)*n/len(places)
		_, share := math.Modf(float64(i) * math.Phi)
		places[i] = int32(from + int(share*float64(to-from)))
	}
	return places
}
