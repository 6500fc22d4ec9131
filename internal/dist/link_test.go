package dist

import (
	"math"
	"testing"
)

func TestALinkAgreesWithTheWarpsThatItJoins(t *testing.T) {
	all, some := []float64{1, 2, 3, 5, 8, 13, 40}, []float64{2, 3, 5, 13, 40}
	for _, from := range []Kind{Identity, Log, Asinh} {
		for _, to := range []Kind{Identity, Log, Asinh} {
			a, b := FitWarp(from, all), FitWarp(to, some)
			link := NewLink(a, b)
			for _, y := range some {
				z := link.Forward(float32(a.Forward(y)))
				m := Mixture{Weight: []float32{1}, Mean: []float32{z}, SD: []float32{0.01}}
				link.Back(m)
				want := Distribution{Mixture: Mixture{Weight: m.Weight, Mean: []float32{z}, SD: []float32{0.01}}, Warp: &b}.Quantile(0.9)
				if got := (Distribution{Mixture: m, Warp: &a}).Quantile(0.9); math.Abs(float64(z)-b.Forward(y)) > 1e-5 || math.Abs(got-want) > 2e-3*y {
					t.Errorf("from %v to %v, %v becomes %v, with a quantile of %v and not %v", from, to, y, z, got, want)
				}
			}
		}
	}
}
