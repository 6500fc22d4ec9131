package dist

import "math"

// A Support is the values that a reading can take: those from Low to High and, if Step is not 0, only
// Origin plus a whole number of steps. Each of those, and each limit, stands for an interval of the latent value.
type Support struct {
	Low, High    float64
	Origin, Step float64
	// Exact is for a model that learnt readings at a limit as points.
	Exact bool
}

var allNumbers = Support{Low: math.Inf(-1), High: math.Inf(1)}

func (s *Support) orAll() *Support {
	if s == nil {
		return &allNumbers
	}
	return s
}

// Within returns the support of readings that are cut off at two further limits, either of which may be infinite.
func (s *Support) Within(low, high float64) *Support {
	narrowed := *s.orAll()
	narrowed.Low, narrowed.High, narrowed.Exact = max(narrowed.Low, low), min(narrowed.High, high), false
	return &narrowed
}

// AtLeast returns the support with a further lower limit, at which readings are as exact as they were.
func (s *Support) AtLeast(low float64) *Support {
	raised := s.Within(low, math.Inf(1))
	raised.Exact = s == nil || s.Exact
	return raised
}

// nearest returns the value that is nearest to y.
func (s *Support) nearest(y float64) float64 {
	if s == nil {
		return y
	} else if s.Step > 0 {
		y = s.value(math.Round((y - s.Origin) / s.Step))
	}
	return min(max(y, s.Low), s.High)
}

// value returns the step of a number, without the rounding error that would make 0.3 print as 0.30000000000000004.
func (s *Support) value(step float64) float64 {
	if perUnit := math.Round(1 / s.Step); perUnit > 1 && 1/perUnit == s.Step {
		return s.Origin + step/perUnit
	} else if perMillion := math.Round(1e6 * s.Step); perMillion/1e6 == s.Step {
		return s.Origin + step*perMillion/1e6
	}
	return s.Origin + step*s.Step
}

// Interval returns the range of the latent value that gives a reading. Its ends are equal if that is exact.
func (d Distribution) Interval(y float64) (low, high float64) {
	s, w := d.Support.orAll(), d.warp()
	low = w.Forward(y - s.Step/2)
	if high = low; s.Step > 0 {
		high = w.Forward(y + s.Step/2)
	}
	if y <= s.Low && !s.Exact {
		low = math.Inf(-1)
	}
	if y >= s.High && !s.Exact {
		high = math.Inf(1)
	}
	return low, high
}

// onStep is how near to a step, in steps, a number counts as on it.
const onStep = 1e-6

// Above returns the latent value above which readings are over y.
func (d Distribution) Above(y float64) float64 {
	switch s := d.Support.orAll(); {
	case y < s.Low:
		return math.Inf(-1)
	case y >= s.High:
		return math.Inf(1)
	case s.Step > 0:
		y = s.Origin + s.Step*(math.Floor((y-s.Origin)/s.Step+onStep)+0.5)
	}
	return d.warp().Forward(y)
}

// Below returns the latent value below which readings are under y.
func (d Distribution) Below(y float64) float64 {
	switch s := d.Support.orAll(); {
	case y <= s.Low:
		return math.Inf(-1)
	case y > s.High:
		return math.Inf(1)
	case s.Step > 0:
		y = s.Origin + s.Step*(math.Ceil((y-s.Origin)/s.Step-onStep)-0.5)
	}
	return d.warp().Forward(y)
}

// MaxLevels is the most values of which Chances gives the probabilities.
const MaxLevels = 64

// Chances returns the probability of each value in rising order, or nil if there are over MaxLevels.
func (d Distribution) Chances() []float64 {
	s := d.Support.orAll()
	levels := math.Round((s.High-s.Low)/s.Step) + 1
	if !(levels <= MaxLevels) {
		return nil
	}
	chances := make([]float64, int(levels))
	for i := range chances {
		chances[i] = d.Mixture.mass(d.Interval(s.nearest(s.Low + float64(i)*s.Step)))
	}
	return chances
}

// Categorical returns the distribution that gives 0, 1, 2 and so on with some probabilities.
func Categorical(chances []float64) Distribution {
	d := Distribution{Support: &Support{High: float64(len(chances) - 1), Step: 1}}
	for i, chance := range chances {
		d.Mixture.Weight, d.Mixture.Mean, d.Mixture.SD = append(d.Mixture.Weight, float32(chance)), append(d.Mixture.Mean, float32(i)), append(d.Mixture.SD, 0.01)
	}
	return d
}

// supportedMoments sums over the limits and over the steps near the middle. Further out, and wherever
// steps are fine beside the spread, they are as good as continuous.
func (d *Distribution) supportedMoments() (mean, sd float64) {
	const reach, fine, negligible = 4, 32, 1e-7 // steps on each side; steps in two deviations
	s, w, m := d.Support, d.warp(), &d.Mixture
	z, spread := m.Moments()
	centre := d.Reading(z)
	coarse := s.Step > 0 && w.Inverse(z+spread)-w.Inverse(z-spread) < fine*s.Step
	var first, second float64 // about the centre
	atom := func(y, chance float64) {
		if chance > 0 {
			first, second = first+chance*(y-centre), second+chance*(y-centre)*(y-centre)
		}
	}
	between := func(from, to float64) {
		for k := 0; from < to && k < len(m.Weight); k++ {
			weight, c := d.component(k)
			own, squares := c.within(w.Center+w.scale()*from, w.Center+w.scale()*to, w.reduce(centre))
			first, second = first+weight*own*w.unit(), second+weight*squares*w.unit()*w.unit()
		}
	}
	// From the centre outwards, edge is the latent value up to which the side is done, and left the probability past it.
	for _, side := range [...]struct{ sign, limit float64 }{{-1, s.Low}, {1, s.High}} {
		past := func(y float64) (edge, left float64) {
			if y == side.limit {
				return side.sign * math.Inf(1), 0
			}
			edge = w.Forward(y + side.sign*s.Step/2)
			left, _, _ = m.tabled(-side.sign*edge, -side.sign)
			return edge, left
		}
		y := centre
		edge, left := past(y)
		for i := 0; coarse && i < reach && left > negligible; i++ {
			before := left
			y = s.nearest(y + side.sign*s.Step)
			edge, left = past(y)
			atom(y, before-left)
		}
		if left > negligible {
			end := side.limit
			if !math.IsInf(end, 0) {
				end = w.Forward(side.limit - side.sign*s.Step/2)
				chance, _, _ := m.tabled(-side.sign*end, -side.sign)
				atom(side.limit, chance)
			}
			between(min(edge, end), max(edge, end))
		}
	}
	return centre + first, math.Sqrt(max(second-first*first, 0))
}
