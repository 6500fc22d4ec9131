package dist

import "math"

// Distribution is a prediction in the user's units: that of Warp.Inverse(z), with z drawn from the mixture,
// taken to the nearest value of the support. A nil Warp is the identity, and a nil Support is all numbers.
type Distribution struct {
	Mixture Mixture
	Warp    *Warp
	Support *Support
}

var identity Warp

func (d *Distribution) warp() *Warp {
	if d.Warp == nil {
		return &identity
	}
	return d.Warp
}

// Mean returns the expected value.
func (d Distribution) Mean() float64 {
	mean, _ := d.Moments()
	return mean
}

// StdDev returns the standard deviation.
func (d Distribution) StdDev() float64 {
	_, sd := d.Moments()
	return sd
}

// Moments returns the mean and the standard deviation, for the cost of one.
func (d Distribution) Moments() (mean, sd float64) {
	w := d.warp()
	if d.Support != nil {
		return d.supportedMoments()
	} else if w.Kind == Identity {
		mean, sd = d.Mixture.Moments()
		return w.Inverse(mean), sd * w.scale() * w.unit()
	}
	// Pool the components one by one (West's update), which never subtracts large squares.
	var total, squares float64
	for k := range d.Mixture.Weight {
		weight, c := d.component(k)
		if weight == 0 {
			continue
		}
		own, variance := c.moments()
		gap, share := own-mean, weight/(total+weight)
		mean += share * gap
		squares += weight*variance + total*share*gap*gap
		total += weight
	}
	return w.Origin + w.unit()*mean, w.unit() * math.Sqrt(squares/total)
}

// Reading returns the one that a latent value gives.
func (d Distribution) Reading(z float64) float64 { return d.Support.nearest(d.warp().Inverse(z)) }

// Quantile returns the least value at or below which lies the probability p.
func (d Distribution) Quantile(p float64) float64 { return d.Reading(d.Mixture.Quantile(p)) }

// Quantiles sets dst[i] to the quantile at levels[i].
func (d Distribution) Quantiles(dst, levels []float64) {
	d.Mixture.Quantiles(dst, levels)
	for i := range levels {
		dst[i] = d.Reading(dst[i])
	}
}

// CDF returns the probability of a value at or below y.
func (d Distribution) CDF(y float64) float64 { return d.Mixture.CDF(d.Above(y)) }

// Survival returns the probability of a value above y.
func (d Distribution) Survival(y float64) float64 { return d.Mixture.Survival(d.Above(y)) }

// Under returns the probability of a value below y.
func (d Distribution) Under(y float64) float64 { return d.Mixture.CDF(d.Below(y)) }

// LogProb returns the log probability of y if that is a step or a limit, and else the log density there.
// It is -Inf beyond a limit, and under a Log warp for a y that is not positive.
func (d Distribution) LogProb(y float64) float64 {
	s := d.Support.orAll()
	if y < s.Low || y > s.High {
		return math.Inf(-1)
	}
	low, high := d.Interval(s.nearest(y))
	if low < high {
		return d.Mixture.LogMass(low, high)
	}
	return d.Mixture.LogProb(low) + d.warp().LogSlope(y)
}

// ExpectedImprovement returns the mean of max(0, y - best), or of max(0, best - y) when minimising.
func (d Distribution) ExpectedImprovement(best float64, maximise bool) (sum float64) {
	s := d.Support.orAll()
	sign, limit := 1.0, s.High
	if !maximise {
		sign, limit = -1, s.Low
	}
	if chances := d.Chances(); chances != nil {
		for i, chance := range chances {
			sum += chance * max(sign*(s.Low+float64(i)*s.Step-best), 0)
		}
		return sum
	} else if math.IsInf(limit, 0) {
		return d.improvement(best, maximise)
	}
	return max(d.improvement(best, maximise)-d.improvement(limit, maximise), 0)
}

// improvement is ExpectedImprovement with no support.
func (d *Distribution) improvement(best float64, maximise bool) float64 {
	w := d.warp()
	u := w.reduce(best)
	g, _ := w.curve(u)
	from, to, sign := g, math.Inf(1), 1.0
	if !maximise {
		from, to, sign = math.Inf(-1), g, -1
	}
	var sum float64
	for k := range d.Mixture.Weight {
		weight, c := d.component(k)
		gain, _ := c.partial(from, to, u)
		sum += weight * max(0, sign*gain)
	}
	return w.unit() * sum / d.Mixture.total()
}

func (d *Distribution) component(k int) (weight float64, c warped) {
	w := d.warp()
	weight, mean, sd := d.Mixture.component(k)
	return weight, warped{w, w.Center + w.scale()*mean, w.scale() * sd}
}
