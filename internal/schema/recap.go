package schema

import (
	"cmp"
	"math"
	"slices"
)

// A recap sums up the past of one output of a series by classical decomposition: a level, a scale, seasons
// and slopes. The series is seen in that level and scale, and the rest become inputs of each row, so a
// network learns from all series how far to trust each.
type recap struct {
	level, scale float64
	// slopes are over a long, a middling and a short stretch.
	slopes  [3]float64
	seasons []season
	// traits hold for all rows, and are of order one.
	traits [recapTraits]float64
	// length is how many steps were read, or 0 if the series has no readings.
	length int
}

const recapTraits = 10

func recapInputs(periods int) int { return recapTraits + 3 + 3*periods }

// A season is a cycle about a moving average.
type season struct {
	period int
	// base is what the cycle is in proportion to at each step, and growth how that goes on past the last.
	base   []float64
	growth float64
	// moves has each step's departure from the average, over its base.
	moves []float64
	// For each of seasonFading, sums and weights have the total of each phase's moves and of their weights.
	sums, weights [len(seasonFading)][]float64
	// trust is how far the slowly fading pattern bears out on moves that it was not shown.
	trust float64
}

// seasonFading is the weight of a cycle beside the next one's.
var seasonFading = [...]float64{0.85, 0.4}

func newSeason(y []float64, period int, positive bool) season {
	n := len(y)
	s := season{period: period, base: make([]float64, n), moves: make([]float64, n)}
	average := movingAverage(y, period)
	usual, _ := fadingMean(y, math.Inf(1))
	for i := range y {
		if s.base[i] = 1; positive && usual > 0 {
			s.base[i] = max(average[i], usual/10)
		}
		s.moves[i] = (y[i] - average[i]) / s.base[i]
	}
	s.growth = (s.base[n-1] - s.base[max(n-1-2*period, 0)]) / float64(4*period)
	for k, fading := range seasonFading {
		s.sums[k], s.weights[k] = make([]float64, period), make([]float64, period)
		for back, weight := 0, 1.0; back < n; back++ {
			if back > 0 && back%period == 0 {
				weight *= fading
			}
			if move := s.moves[n-1-back]; !missing(move) {
				s.sums[k][back%period] += weight * move
				s.weights[k][back%period] += weight
			}
		}
	}
	var both, squares, total float64
	for i, move := range s.moves {
		if guess := s.pattern(0, i+1-n); !missing(move) {
			both, squares, total = both+guess*move, squares+guess*guess, total+move*move
		}
	}
	// With little to go by, half of the pattern is believed.
	prior := 2*total/float64(n) + math.SmallestNonzeroFloat32
	s.trust = min(max((both+prior/2)/(squares+prior), 0), 1)
	return s
}

// pattern returns the mean move of the phase that lies so many steps past the last. A step's own is left out.
func (s *season) pattern(k, ahead int) float64 {
	phase := ((-ahead)%s.period + s.period) % s.period
	sum, weight := s.sums[k][phase], s.weights[k][phase]
	if i := len(s.moves) - 1 + ahead; ahead <= 0 && i >= 0 && !missing(s.moves[i]) {
		own := math.Pow(seasonFading[k], float64(-ahead/s.period))
		sum, weight = sum-own*s.moves[i], weight-own
	}
	if weight < 1e-6 {
		return 0
	}
	return sum / weight
}

// effect is pattern in the series' own units.
func (s *season) effect(k, ahead int) float64 {
	last := len(s.base) - 1
	base := s.base[min(max(last+ahead, 0), last)]
	if ahead > 0 {
		base = min(max(base+s.growth*float64(ahead), base/2), 2*base)
	}
	return base * s.pattern(k, ahead)
}

// movingAverage returns the centred mean of a period of values. Near the ends it goes on as it was going.
func movingAverage(y []float64, period int) []float64 {
	n, half := len(y), period/2
	sums, counts, average := make([]float64, n+1), make([]float64, n+1), make([]float64, n)
	for i, v := range y {
		if sums[i+1], counts[i+1] = sums[i], counts[i]; !missing(v) {
			sums[i+1], counts[i+1] = sums[i]+v, counts[i]+1
		}
	}
	first, last := half, n-1-half
	for i := range y {
		if average[i] = sums[n] / counts[n]; first <= i && i <= last {
			// An even period takes the mean of the two windows that are nearest to centred.
			if odd := period % 2; counts[i+half+1] > counts[i-half] {
				average[i] = (sums[i+half+odd] - sums[i-half] + sums[i+half+1] - sums[i-half+1-odd]) /
					(counts[i+half+odd] - counts[i-half] + counts[i+half+1] - counts[i-half+1-odd])
			}
		}
	}
	if reach := min(last-first, period); reach > 0 {
		for k := 1; k <= half; k++ {
			average[first-k] = average[first] - float64(k)*(average[first+reach]-average[first])/float64(reach)
			average[last+k] = average[last] + float64(k)*(average[last]-average[last-reach])/float64(reach)
		}
	}
	return average
}

// fadingMean returns the mean and the slope of some values, whose weights fade back from the last over a length.
func fadingMean(y []float64, length float64) (mean, slope float64) {
	var total, t, tt, ty float64
	weight, fading := 1.0, math.Exp(-1/length)
	for back, v := range slices.Backward(y) {
		if at := float64(back + 1 - len(y)); !missing(v) {
			total, mean, t, tt, ty = total+weight, mean+weight*v, t+weight*at, tt+weight*at*at, ty+weight*at*v
		} else if total == 0 {
			continue
		}
		if weight *= fading; weight < 1e-4 {
			break
		}
	}
	if total == 0 {
		return 0, 0
	} else if spread := tt - t*t/total; spread > 1e-9 {
		slope = (ty - t*mean/total) / spread
	}
	return mean / total, slope
}

// moved returns the fading mean size of the changes over a lag.
func moved(y []float64, lag int, length float64) float64 {
	sizes := make([]float64, max(len(y)-lag, 0))
	for i := range sizes {
		sizes[i] = math.Abs(y[i+lag] - y[i])
	}
	size, _ := fadingMean(sizes, length)
	return size
}

// newRecap reads a value for each step up to the last. The scale is at least the resolution, and where
// readings are few it leans on the usual one, if that is given.
func newRecap(y []float64, horizon int, periods []int, resolution float64, usual Scale) recap {
	r, n, h := recap{length: len(y)}, len(y), float64(max(horizon, 4))
	var readings, zeros, swing float64
	positive := true
	for _, v := range y {
		if !missing(v) {
			if readings, positive = readings+1, positive && v >= 0; v == 0 {
				zeros++
			}
		}
	}
	y = slices.Clone(y)
	for _, period := range periods {
		s := newSeason(y, period, positive)
		for i := range y {
			effect := s.trust * s.effect(0, i+1-n)
			if y[i] -= effect; i >= n-period {
				swing += math.Abs(effect) / float64(min(period, n))
			}
		}
		r.seasons = append(r.seasons, s)
	}

	r.level, _ = fadingMean(y, max(h/6, 1))
	lag := max(min(int(h/2), n/2), 1)
	far, near := moved(y, lag, 2*h), moved(y, 1, 2*h)
	prior := usual.Absolute / (readings * readings) // One that has long been still is likely to stay so.
	if positive && r.level > 0 {
		prior = usual.Relative * r.level
	} else if readings > 3 && far > 0 {
		prior = far
	}
	weight := 3 / (readings + 2)
	if usual == (Scale{}) {
		weight = 0
	}
	r.scale = max(math.Hypot(far, swing/2)*(1-weight)+weight*prior, resolution/2, 1e-3*math.Abs(r.level), 1e-6*usual.Absolute)

	var means [3]float64
	for i, length := range [...]float64{8 * h, h, h / 3} {
		means[i], r.slopes[i] = fadingMean(y, length)
	}
	last, _ := fadingMean(y, 0.1)
	ratio := func(a, b float64) float64 { return math.Log(min(max(a, b/100), b*100)/b) / 2 }
	r.traits = [recapTraits]float64{
		math.Log(readings)/2 - 1, 2 * zeros / readings, ratio(math.Abs(r.level), r.scale) - 1, ratio(near, r.scale), ratio(far, r.scale),
		ratio(moved(y, 1, h/3)+r.scale/100, near+r.scale/100) * 4,
		math.Asinh((means[0] - r.level) / r.scale), (means[1] - r.level) / r.scale, (last - r.level) / r.scale,
		// Large series may behave otherwise than small ones.
		2 * ratio(math.Abs(r.level)+r.scale, cmp.Or(usual.Absolute, 1)/cmp.Or(usual.Relative, 1)),
	}
	return r
}

// furthest bounds a recap's inputs, in scales.
const furthest = 10

// encode fills the inputs of a row that lies so many steps past the last reading.
func (r *recap) encode(inputs []float32, ahead float64, horizon int) {
	put := func(v float64) { inputs[0], inputs = float32(min(max(v, -furthest), furthest)), inputs[1:] }
	if r.length == 0 || missing(ahead) {
		put(-3)
		return
	}
	for _, trait := range r.traits {
		put(trait)
	}
	h := float64(max(horizon, 4))
	put(r.slopes[0] * ahead / r.scale)
	put(r.slopes[1] * ahead / r.scale)
	put(r.slopes[2] * h / 2 * math.Tanh(2*ahead/h) / r.scale)
	for i := range r.seasons {
		s, step := &r.seasons[i], int(math.Round(min(max(ahead, -1e9), 1e9)))
		put(s.trust * s.effect(0, step) / r.scale)
		put(s.trust * (s.effect(1, step) - s.effect(0, step)) / r.scale)
		put(2*s.trust - 1)
	}
}
