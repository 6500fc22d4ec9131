package dist

import "math"

const invRoot2Pi = 1 / (math.Sqrt2 * math.SqrtPi)

func normalCDF(t float64) float64 { return math.Erfc(-t/math.Sqrt2) / 2 }

func normalPDF(t float64) float64 { return invRoot2Pi * math.Exp(-t*t/2) }

// normalMass is the probability that a standard normal falls between a and b, accurate in both tails.
func normalMass(a, b float64) float64 {
	if a > 0 {
		a, b = -b, -a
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
		table[i] = normalNode{t, normalCDF(t), normalPDF(t)}
	}
	return table
}()
