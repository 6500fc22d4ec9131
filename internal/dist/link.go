package dist

import (
	"errors"
	"math"
)

// Link maps the z of one warp to the z of another: Slope·z + Offset or, where no line does that, by way
// of the user's units.
type Link struct {
	Slope  float32 `json:"slope"`
	Offset float32 `json:"offset"`
	From   *Warp   `json:"from,omitempty"`
	To     *Warp   `json:"to,omitempty"`
}

// NewLink returns the link between two warps.
func NewLink(from, to Warp) Link {
	slope, offset := 1.0, 0.0 // of the second g in the first
	switch {
	case from.Kind != to.Kind, from.Kind == Asinh && (from.Origin != to.Origin || from.Unit != to.Unit):
		return Link{From: &from, To: &to}
	case from.Kind == Identity:
		slope, offset = from.unit()/to.unit(), to.reduce(from.Origin)
	case from.Kind == Log:
		offset = math.Log(from.unit() / to.unit())
	}
	return Link{Slope: float32(slope * from.scale() / to.scale()), Offset: float32(to.standardise(slope*from.Center + offset))}
}

// Check reports why a link that was read from a file cannot be used.
func (l *Link) Check() error {
	if (l.From == nil) != (l.To == nil) {
		return errors.New("a link lacks one of its transforms")
	} else if l.From == nil {
		return nil
	}
	return errors.Join(l.From.Check(), l.To.Check())
}

// MaxZ bounds standardised values, far beyond any real data, so that nothing in a network overflows.
const MaxZ = 1e6

// Clamp holds z within ±MaxZ.
func Clamp(z float64) float32 { return float32(min(max(z, -MaxZ), MaxZ)) }

// Forward maps a value to the second warp's units. NaN stays NaN.
func (l *Link) Forward(z float32) float32 {
	if l.From == nil {
		return l.Slope*z + l.Offset
	}
	return Clamp(l.To.Observe(l.From.Inverse(float64(z))))
}

// Back maps a mixture, in place, to the first warp's units. Through a curve, each component keeps the
// points a deviation from its mean.
func (l *Link) Back(m Mixture) {
	for k, mean := range m.Mean {
		if l.From == nil {
			m.Mean[k], m.SD[k] = (mean-l.Offset)/l.Slope, m.SD[k]/l.Slope
			continue
		}
		low, high := l.From.Observe(l.To.Inverse(float64(mean-m.SD[k]))), l.From.Observe(l.To.Inverse(float64(mean+m.SD[k])))
		m.Mean[k], m.SD[k] = Clamp((low+high)/2), max(Clamp(math.Abs(high-low)/2), m.SD[k]/100)
	}
}
