package dist

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// Quantile returns the value below which lies the probability p, to 1e-5 of the deviation
// or, in the tails, of its distance from the mean. It is infinite at 0 and 1, and NaN outside them.
func (m Mixture) Quantile(p float64) float64 {
	var q [1]float64
	m.Quantiles(q[:], []float64{p})
	return q[0]
}

// Quantiles sets dst[i] to the quantile at levels[i]. The levels may be in any order, and each
// answer is the one that [Mixture.Quantile] gives. The two slices may be the same.
func (m Mixture) Quantiles(dst, levels []float64) {
	var s search
	s.start(m)
	for i, p := range levels {
		switch {
		case p > 0 && p <= 0.5:
			dst[i] = s.quantile(p, lower)
		case p > 0.5 && p < 1:
			dst[i] = -s.quantile(1-p, upper)
		case p == 0 || p == 1:
			dst[i] = math.Inf(int(2*p - 1))
		default:
			dst[i] = math.NaN()
		}
	}
}

// search holds what the quantiles of one mixture have in common.
type search struct {
	Mixture
	total, mean, sd     float64
	leftmost, rightmost float64 // of the components' means
	narrowest, widest   float64 // of their deviations
}

func (s *search) start(m Mixture) {
	s.Mixture, s.total = m, m.total()
	s.mean, s.sd = m.Moments()
	s.leftmost, s.rightmost = extremes(m.Mean)
	s.narrowest, s.widest = extremes(m.SD)
}

// extremes compares by hand, because the built-in min and max are several times slower on floats.
func extremes(values []float32) (least, most float64) {
	lo, hi := float32(math.Inf(1)), float32(math.Inf(-1))
	for _, v := range values {
		if v < lo {
			lo = v
		}
		if v > hi {
			hi = v
		}
	}
	return float64(lo), float64(hi)
}

const (
	// leastTabledLevel is the level below which the mass beyond the table's reach would matter.
	leastTabledLevel = 1e-9
	// Halley's method cubes the error, so a step below this share of the narrowest deviation is the last.
	lastStep = 0.02
	// levelTolerance is the relative error in probability at which a search ends, as it must
	// between separated modes, where the CDF is flat.
	levelTolerance = 1e-7
	// maxSteps is enough for bisection alone to reach float64's resolution.
	maxSteps = 100
)

// quantile solves ln F(z) = ln p for p <= 1/2, F being the CDF of the mixture mirrored by side.
// The logarithm makes the tail nearly a parabola, which suits Halley's method.
func (s *search) quantile(p, side float64) float64 {
	// The answer lies between the least and the greatest of the components' own quantiles.
	t := mathext.NormalQuantile(p)
	lo, hi := s.leftmost, s.rightmost
	if side == upper {
		lo, hi = -hi, -lo
	}
	lo, hi = lo+t*s.widest, hi+t*s.narrowest
	z := min(max(side*s.mean+t*s.sd, lo), hi)
	if lo == hi || math.IsNaN(z) {
		return z
	}

	previous := math.Inf(1)
	for range maxSteps {
		var cdf, pdf, slope float64
		if p >= leastTabledLevel {
			cdf, pdf, slope = s.tabled(z, side)
		} else {
			cdf, pdf, slope = s.exact(z, side)
		}
		miss := logRatio(cdf, p*s.total)
		if math.Abs(miss) < levelTolerance {
			break
		}
		if miss < 0 {
			lo = z
		} else {
			hi = z
		}
		step := -miss * cdf / pdf
		if bend := step * (slope/pdf - pdf/cdf) / 2; math.Abs(bend) < 0.5 {
			step /= 1 + bend
		}
		size := math.Abs(step)
		if size < lastStep*s.narrowest && math.Abs(miss) < 2*lastStep {
			return z + step
		}
		if !(z+step > lo && z+step < hi && size < previous/2) {
			step, size = (lo+hi)/2-z, hi-lo
		}
		z, previous = z+step, size
	}
	return z
}

// logRatio returns ln(a/b), by a short series when the two are close, as they mostly are.
func logRatio(a, b float64) float64 {
	if u := (a - b) / (a + b); math.Abs(u) < 0.2 {
		return 2 * u * (1 + u*u/3)
	}
	return math.Log(a / b)
}

// tabled returns the mirrored mixture's CDF and its first two derivatives at z, each component
// by a Taylor step from the nearest node of the table.
func (m *Mixture) tabled(z, side float64) (cdf, pdf, slope float64) {
	means, sds := m.Mean[:len(m.Weight)], m.SD[:len(m.Weight)]
	for k, weight := range m.Weight {
		w, precision := float64(weight), 1/float64(sds[k])
		t := (z - side*float64(means[k])) * precision
		if !(t > -tableReach) {
			continue
		}
		cell := uint(int(t*tableDensity + tableNodes/2))
		if t >= tableReach || cell >= tableNodes {
			cdf += w
			continue
		}
		node := &normalTable[cell]
		d := t - node.t
		fall := node.t * d
		cdf += w * (node.cdf + node.pdf*d*(1-fall/2))
		density := w * precision * node.pdf * (1 - fall)
		pdf += density
		slope -= density * t * precision
	}
	return cdf, pdf, slope
}

// exact is tabled without the table.
func (s *search) exact(z, side float64) (cdf, pdf, slope float64) {
	for k := range s.Weight {
		w, mu, sd := s.component(k)
		t := (z - side*mu) / sd
		density := w * normalPDF(t) / sd
		cdf += w * normalCDF(t)
		pdf += density
		slope -= density * t / sd
	}
	return cdf, pdf, slope
}
