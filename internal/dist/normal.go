package dist

import "math"

const invRoot2Pi = 1 / (math.Sqrt2 * math.SqrtPi)

// normalCDF takes a Taylor step from the table where it can, which is good to ten digits even in the tails.
func normalCDF(t float64) float64 {
	if !(math.Abs(t) < tableReach-1.0/tableDensity) {
		return math.Erfc(-t/math.Sqrt2) / 2
	}
	node := &normalTable[int(t*tableDensity+tableNodes/2)]
	d, u, uu := t-node.t, node.t, node.t*node.t
	return node.cdf + node.pdf*d*(1+d*(-u/2+d*((uu-1)*(1.0/6)+d*(u*(3-uu)*(1.0/24)+d*(uu*(uu-6)+3)*(1.0/120)))))
}

func normalPDF(t float64) float64 { return invRoot2Pi * math.Exp(-t*t/2) }

// normalMass is the probability that a standard normal falls between a and b, accurate in both tails.
func normalMass(a, b float64) float64 {
	if a > 0 {
		a, b = -b, -a
	}
	if a < min(b, 0)-8.5 { // nothing that float64 could tell lies below a
		return normalCDF(b)
	}
	return normalCDF(b) - normalCDF(a)
}

// TruncatedMean returns the mean of a standard normal that is known to lie between a and b.
func TruncatedMean(a, b float64) float64 {
	if mass := normalMass(a, b); mass > 1e-9 {
		return (normalPDF(a) - normalPDF(b)) / mass
	}
	// The range is narrow, or so far out that the density falls off steeply from its nearer end.
	nearest := min(max(0, a), b)
	return min(max(nearest+1/math.Copysign(max(math.Abs(nearest), 1), nearest), a), b)
}

// tiltedMass is exp(exponent) * normalMass(a, b), also where one overflows and the other underflows.
func tiltedMass(exponent, a, b float64) float64 {
	if exponent < 300 {
		return math.Exp(exponent) * normalMass(a, b)
	}
	if a > 0 {
		a, b = -b, -a
	}
	return math.Exp(exponent+logNormalCDF(b)) - math.Exp(exponent+logNormalCDF(a))
}

func logNormalCDF(t float64) float64 {
	if t > -37 {
		return math.Log(normalCDF(t))
	}
	r := 1 / (t * t) // Mills' ratio by its asymptotic series
	return -t*t/2 + math.Log(invRoot2Pi/-t*(1-r*(1-3*r*(1-5*r))))
}

// The quantile search reads the normal from a table with this many nodes per unit, out to
// tableReach on either side.
const (
	tableDensity = 64
	tableReach   = 8
	tableNodes   = 2 * tableReach * tableDensity
)

// normalNode holds the standard normal at the middle, t, of one cell of the table.
type normalNode struct{ t, cdf, pdf float64 }

var normalTable = func() (table [tableNodes]normalNode) {
	for i := range table {
		t := (float64(i)+0.5)/tableDensity - tableReach
		table[i] = normalNode{t, math.Erfc(-t/math.Sqrt2) / 2, normalPDF(t)}
	}
	return table
}()
