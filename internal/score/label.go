package score

import "math"

// A Scale says what an outcome's values are.
type Scale int8

// The scales. A label's value is its place among the labels.
const (
	Numbers Scale = iota
	Classes
	Grades
)

// bins is how many equal ranges of chance a reliability curve has.
const bins = 10

// ChanceError scores the chances of some labels against the one that came. For classes it is the Brier score,
// half the sum of the squared errors. For grades it is the ranked probability score, the sum of those of the
// cumulative chances. With two labels they are the same.
func ChanceError(chances []float64, came int, scale Scale) (sum float64) {
	var miss float64
	for label, chance := range chances {
		if scale == Classes {
			miss = 0
		}
		if miss += chance; label == came {
			miss--
		}
		sum += miss * miss
	}
	if scale == Classes {
		return sum / 2
	}
	return sum
}

// AddChances scores chances of an outcome's labels, which need not be its distribution's, and returns their error.
func (a *Accumulator) AddChances(o Outcome, chances []float64) float64 {
	miss := ChanceError(chances, int(o.Y), o.Scale)
	s := a.add(o, miss)
	s[ByCRPS] += miss
	s[ByLogLik] += math.Log(max(chances[int(o.Y)], math.SmallestNonzeroFloat32))
	for label, chance := range chances {
		bin := s[sumBins+3*min(int(chance*bins), bins-1):]
		if bin[0], bin[1] = bin[0]+1, bin[1]+chance; label == int(o.Y) {
			bin[2]++
		}
	}
	return miss
}

// reliability sets, for each range of chance, the mean chance against how often those labels came.
func (t *taskSums) reliability() (curve []CurvePoint) {
	for bin := sumBins; bin < sumBins+3*bins; bin += 3 {
		var came []share
		var count, chance float64
		for i := range t.values {
			if s := t.values[i][bin:]; s[0] > 0 {
				came, count, chance = append(came, share{s[2], s[0]}), count+s[0], chance+s[1]
			}
		}
		if count > 0 {
			curve = append(curve, CurvePoint{Nominal: chance / count, Observed: pool(came).estimate(), Cases: int(count)})
		}
	}
	return curve
}
