package dist

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
)

// Kind names the curve of a [Warp].
type Kind int

// The kinds of warp.
const (
	Identity  Kind = iota
	Log            // for positive values
	Asinh          // for heavy tails with zeros or negative values
	Piecewise      // for a few steps, such as grades
)

var kindNames = []string{Identity: "identity", Log: "log", Asinh: "asinh", Piecewise: "piecewise"}

func (k Kind) known() bool { return k >= 0 && int(k) < len(kindNames) }

func (k Kind) String() string {
	if !k.known() {
		return fmt.Sprintf("Kind(%d)", int(k))
	}
	return kindNames[k]
}

// MarshalText returns the kind's name.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads a kind's name.
func (k *Kind) UnmarshalText(text []byte) error {
	i := slices.Index(kindNames, string(text))
	if i < 0 {
		return fmt.Errorf("unknown transform %q: use identity, log, asinh or piecewise", text)
	}
	*k = Kind(i)
	return nil
}

// Warp is the increasing map from the user's y to the model's z:
//
//	u = (y - Origin) / Unit,  g = curve(u),  z = (g - Center) / Scale
//
// The curve is u, ln u or asinh u. The last two follow their tangent where g is above High, and
// asinh also where it is below Low, so that a wide prediction of z does not explode in y.
// A piecewise curve instead runs straight from each of Cuts to the next, and on with a slope of 1.
// The zero Warp is the identity.
type Warp struct {
	Kind   Kind    `json:"kind"`
	Origin float64 `json:"origin"`
	Unit   float64 `json:"unit"` // 0 stands for 1
	Low    float64 `json:"low"`  // for Log, where Observe puts a reading that is not positive
	High   float64 `json:"high"`
	Center float64 `json:"center"`
	Scale  float64 `json:"scale"` // 0 stands for 1
	// Cuts has, for Piecewise, the g at u = 0.5, 1.5 and so on.
	Cuts []float64 `json:"cuts,omitempty"`
}

// maxKnot bounds Low and High so that the square of the curve's inverse fits a float64.
const maxKnot = 300

// Check reports why a warp that was read from a file cannot be used.
func (w Warp) Check() error {
	switch {
	case !w.Kind.known():
		return fmt.Errorf("unknown transform %v", w.Kind)
	case slices.ContainsFunc([]float64{w.Origin, w.Unit, w.Low, w.High, w.Center, w.Scale}, notFinite):
		return errors.New("the transform holds a number that is not finite")
	case w.Unit < 0 || w.Scale < 0:
		return errors.New("the transform has a negative scale")
	case w.Low > w.High || w.Low < -maxKnot || w.High > maxKnot:
		return fmt.Errorf("the transform's range, %g to %g, is not valid", w.Low, w.High)
	case w.Kind == Piecewise && (len(w.Cuts) == 0 || !slices.IsSorted(w.Cuts) || len(slices.Compact(slices.Clone(w.Cuts))) < len(w.Cuts)):
		return errors.New("the transform's cuts do not rise")
	case w.Kind == Log && w.Origin != 0:
		return errors.New("the log transform's origin is not zero")
	}
	return nil
}

func notFinite(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }

// Forward maps y to z. Under Log, a y that is not positive maps to -Inf.
func (w Warp) Forward(y float64) float64 {
	g, _ := w.curve(w.reduce(y))
	return w.standardise(g)
}

// Observe is Forward for a reading that the model is shown: under Log, one that is not positive
// counts as a little below the least training value.
func (w Warp) Observe(y float64) float64 {
	if w.Kind == Log && w.reduce(y) <= 0 {
		return w.standardise(w.Low)
	}
	return w.Forward(y)
}

// Inverse maps z to y. Under Log, y is always positive.
func (w Warp) Inverse(z float64) float64 {
	u, _ := w.uncurve(w.Center + w.scale()*z)
	y := w.Origin + w.unit()*u
	if w.Kind == Log {
		return max(y, math.SmallestNonzeroFloat64)
	}
	return y
}

// LogSlope returns ln dz/dy, which turns a log density of z into one of y. Under Log it is -Inf for
// a y that is not positive.
func (w Warp) LogSlope(y float64) float64 {
	_, rate := w.curve(w.reduce(y))
	if rate <= 0 {
		return math.Inf(-1)
	}
	return -math.Log(rate) - math.Log(w.unit()*w.scale())
}

func (w *Warp) unit() float64  { return orOne(w.Unit) }
func (w *Warp) scale() float64 { return orOne(w.Scale) }

func orOne(v float64) float64 {
	if v == 0 {
		return 1
	}
	return v
}

func (w *Warp) reduce(y float64) (u float64)      { return (y - w.Origin) / w.unit() }
func (w *Warp) standardise(g float64) (z float64) { return (g - w.Center) / w.scale() }

// knots returns the range of g outside which the curve is straight.
func (w *Warp) knots() (low, high float64) {
	switch w.Kind {
	case Log:
		return math.Inf(-1), w.High
	case Asinh:
		return w.Low, w.High
	}
	return 0, 0
}

// curve maps u to g, and returns du/dg there too.
func (w *Warp) curve(u float64) (g, rate float64) {
	switch w.Kind {
	case Log:
		g, rate = math.Log(max(u, 0)), u
	case Asinh:
		g, rate = math.Asinh(u), math.Hypot(1, u)
	case Piecewise:
		return w.piece(int(min(max(u+0.5, 0), float64(len(w.Cuts))))).curve(u)
	default:
		return u, 1
	}
	low, high := w.knots()
	if knot := min(max(g, low), high); knot != g {
		at, rate := w.uncurve(knot)
		return knot + (u-at)/rate, rate
	}
	return g, rate
}

// uncurve maps g to u, and returns du/dg there too.
func (w *Warp) uncurve(g float64) (u, rate float64) {
	low, high := w.knots()
	knot := min(max(g, low), high)
	switch w.Kind {
	case Log:
		u = math.Exp(knot)
		rate = u
	case Asinh:
		u = math.Sinh(knot)
		rate = math.Sqrt(1 + u*u)
	case Piecewise:
		return w.piece(sort.SearchFloat64s(w.Cuts, g)).uncurve(g)
	default:
		return g, 1
	}
	if knot != g {
		u += rate * (g - knot)
	}
	return u, rate
}

// A line passes through (u, g), and du/dg is its rate.
type line struct{ u, g, rate float64 }

// piece returns the part of a piecewise curve that has so many cuts below it.
func (w *Warp) piece(below int) line {
	if below <= 0 || below >= len(w.Cuts) {
		end := min(max(below, 0), len(w.Cuts)-1)
		return line{u: float64(end) + 0.5, g: w.Cuts[end], rate: 1}
	}
	return line{u: float64(below) + 0.5, g: w.Cuts[below], rate: 1 / (w.Cuts[below] - w.Cuts[below-1])}
}

func (l line) curve(u float64) (g, rate float64)   { return l.g + (u-l.u)/l.rate, l.rate }
func (l line) uncurve(g float64) (u, rate float64) { return l.u + (g-l.g)*l.rate, l.rate }

// ThroughZero returns a warp that is this Log one for the values of training, and goes on through zero
// and below. A hundredth of the least of those values counts as nearly zero.
func (w Warp) ThroughZero() Warp {
	unit := w.unit() * math.Exp(w.Low) / 100
	shift := math.Log(2 * w.unit() / unit) // asinh u is ln 2u for a large u
	return Warp{Kind: Asinh, Unit: unit, Low: -w.High - shift, High: w.High + shift, Center: w.Center + shift, Scale: w.Scale}
}
