// Package dist holds predictive distributions. A model answers with a [Mixture] in standardised
// units, a [Warp] maps those to the user's, and a [Distribution] is the two together.
package dist

import "math"

// Mixture is a mixture of Gaussians in the model's standardised units. The slices have one length
// and are views into the caller's buffer; the weights sum to 1 and the deviations are positive.
// No method allocates.
type Mixture struct {
	Weight, Mean, SD []float32
}

// component returns the weight, mean and deviation of component k. A deviation that has
// underflowed to zero is read as the least positive one.
func (m *Mixture) component(k int) (weight, mean, sd float64) {
	sd = float64(m.SD[k])
	if sd == 0 {
		sd = math.SmallestNonzeroFloat32
	}
	return float64(m.Weight[k]), float64(m.Mean[k]), sd
}

// total is the sum of the weights. Dividing by it removes their float32 rounding, which would
// otherwise show in far quantiles and in the mean of a narrow mixture far from zero.
func (m *Mixture) total() float64 {
	var sum float64
	for _, w := range m.Weight {
		sum += float64(w)
	}
	return sum
}

// Moments returns the mean and the standard deviation.
func (m Mixture) Moments() (mean, sd float64) {
	for k, w := range m.Weight {
		mean += float64(w) * float64(m.Mean[k])
	}
	total := m.total()
	mean /= total
	var variance float64
	for k := range m.Weight {
		w, mu, s := m.component(k)
		variance += w * (s*s + (mu-mean)*(mu-mean))
	}
	return mean, math.Sqrt(variance / total)
}

// CDF returns the probability of a value at or below z.
func (m Mixture) CDF(z float64) float64 { return m.tail(z, lower) }

// Survival returns the probability of a value above z. It stays accurate where 1 - CDF rounds to 0.
func (m Mixture) Survival(z float64) float64 { return m.tail(z, upper) }

// A side is a sign that mirrors the mixture, so that either tail is worked out as a lower one.
const (
	lower = 1.0
	upper = -1.0
)

func (m *Mixture) tail(z, side float64) float64 {
	var sum float64
	for k := range m.Weight {
		w, mu, s := m.component(k)
		sum += w * normalCDF(side*(z-mu)/s)
	}
	return sum / m.total()
}

// LogProb returns the log density at z. It stays finite where the density itself underflows.
func (m Mixture) LogProb(z float64) float64 {
	// The density is sum * exp(top), top being the largest exponent so far.
	top, sum := -math.MaxFloat64, 0.0
	for k := range m.Weight {
		w, mu, s := m.component(k)
		if w == 0 {
			continue
		}
		t := (z - mu) / s
		if exponent := -t * t / 2; exponent > top {
			sum = sum*math.Exp(top-exponent) + w/s
			top = exponent
		} else {
			sum += w / s * math.Exp(exponent-top)
		}
	}
	return top + math.Log(sum*invRoot2Pi/m.total())
}

// LogMass returns the log probability of a value between low and high or, if they are equal, the log density there.
func (m Mixture) LogMass(low, high float64) float64 {
	if low == high {
		return m.LogProb(low)
	}
	if mass := m.mass(low, high); mass > 0 {
		return math.Log(mass)
	}
	return max(m.LogProb(low), m.LogProb(high)) // it has underflowed, so the density at the nearer end stands in
}

func (m *Mixture) mass(low, high float64) (sum float64) {
	for k := range m.Weight {
		w, mu, s := m.component(k)
		sum += w * normalMass((low-mu)/s, (high-mu)/s)
	}
	return sum / m.total()
}

// Tail returns the chance of a value as far out as one between low and high, on either side.
func (m Mixture) Tail(low, high float64) float64 { return min(2*m.CDF(high), 2*m.Survival(low), 1) }

// QuickCDF is CDF to within 1e-7, in a fraction of the time.
func (m Mixture) QuickCDF(z float64) float64 {
	cdf, _, _ := m.tabled(z, lower)
	return cdf / m.total()
}

// Rescale multiplies, in place, each deviation by scale and each mean's distance from the overall
// mean by spread. With the two equal it stretches the whole mixture about its mean.
func (m Mixture) Rescale(scale, spread float64) {
	mean, _ := m.Moments()
	for k := range m.Weight {
		_, mu, s := m.component(k)
		m.Mean[k] = float32(mean + spread*(mu-mean))
		m.SD[k] = float32(scale * s)
	}
}

// Shift moves the mixture, in place.
func (m Mixture) Shift(by float64) {
	for k, mu := range m.Mean {
		m.Mean[k] = float32(float64(mu) + by)
	}
}
