package dist

import "math"

// warped is one component seen through a warp: g is normal with this mean and deviation, and the
// moments are those of u = uncurve(g).
type warped struct {
	warp     *Warp
	mean, sd float64
}

const (
	// Under this deviation the curve is as good as straight, and its closed forms lose their digits.
	narrow = 1e-5
	// A knot this many deviations away makes no difference.
	farKnot = 5.5
)

// moments returns the mean and the variance of u.
func (c warped) moments() (mean, variance float64) {
	if c.warp.Kind == Identity {
		return c.mean, c.sd * c.sd
	}
	low, high := c.warp.knots()
	// The weight exp(2g) of the second moment moves the normal by twice its variance.
	if reach := c.sd * (farKnot + 2*c.sd); c.mean-reach > low && c.mean+reach < high {
		growth := math.Expm1(c.sd * c.sd)
		if c.warp.Kind == Log {
			mean = math.Exp(c.mean + c.sd*c.sd/2)
			return mean, mean * mean * growth
		}
		mean = math.Sinh(c.mean) * math.Sqrt(1+growth)
		return mean, growth * (1 + growth/2 + mean*mean)
	}
	median, _ := c.warp.uncurve(c.mean)
	first, second := c.partial(math.Inf(-1), math.Inf(1), median)
	return median + first, max(0, second-first*first)
}

// within is partial, by a short cut if the component lies wholly inside the range or outside it.
func (c warped) within(from, to, about float64) (first, second float64) {
	switch reach := c.sd * (farKnot + 2*c.sd); {
	case c.mean+reach < from || c.mean-reach > to:
		return 0, 0
	case c.mean-reach > from && c.mean+reach < to:
		mean, variance := c.moments()
		return mean - about, variance + (mean-about)*(mean-about)
	case c.mean+reach < to:
		to = c.mean + reach // which spares the work on a tail past a knot
	}
	return c.partial(from, to, about)
}

// partial returns the integrals of u - about and of its square, under the density, over from < g < to.
func (c warped) partial(from, to, about float64) (first, second float64) {
	// For a piecewise curve the tangent is rough, but sums over the steps leave it little.
	if c.warp.Kind == Identity || c.warp.Kind == Piecewise || c.sd < narrow {
		return c.straight(from, to, about, c.mean)
	}
	low, high := c.warp.knots()
	below1, below2 := c.straight(from, min(to, low), about, low)
	inside1, inside2 := c.curved(max(from, low), min(to, high), about)
	above1, above2 := c.straight(max(from, high), to, about, high)
	return below1 + inside1 + above1, below2 + inside2 + above2
}

// straight is partial over a range where u follows its tangent at the knot.
func (c warped) straight(from, to, about, knot float64) (first, second float64) {
	if from >= to {
		return 0, 0
	}
	// With t standard normal, u - about = offset + slope t. The density is 0 well before ±40.
	u, rate := c.warp.uncurve(knot)
	offset, slope := u-about+rate*(c.mean-knot), rate*c.sd
	a, b := max((from-c.mean)/c.sd, -40), min((to-c.mean)/c.sd, 40)
	if a >= b {
		return 0, 0
	}
	mass, atA, atB := normalMass(a, b), normalPDF(a), normalPDF(b)
	t, tt := atA-atB, mass+a*atA-b*atB
	return offset*mass + slope*t, offset*offset*mass + 2*offset*slope*t + slope*slope*tt
}

// curved is partial over a range where u is exp g or sinh g.
func (c warped) curved(from, to, about float64) (first, second float64) {
	if from >= to {
		return 0, 0
	}
	a, b := (from-c.mean)/c.sd, (to-c.mean)/c.sd
	power := func(j float64) float64 { // the integral of exp(j g)
		shift := j * c.sd
		return tiltedMass(j*c.mean+shift*shift/2, a-shift, b-shift)
	}
	mass, u, uu := normalMass(a, b), power(1), power(2)
	if c.warp.Kind == Asinh {
		u, uu = (u-power(-1))/2, (uu+power(-2)-2*mass)/4
	}
	return u - about*mass, uu - 2*about*u + about*about*mass
}
