package dist

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/stat"
)

var allKinds = []Kind{Identity, Log, Asinh}

func mapped(values []float64, f func(float64) float64) []float64 {
	out := make([]float64, len(values))
	for i, v := range values {
		out[i] = f(v)
	}
	return out
}

// skewed returns n log-normal values plus offset.
func skewed(n int, offset float64) []float64 {
	rng := rand.New(rand.NewPCG(4, 0))
	return mapped(make([]float64, n), func(float64) float64 { return offset + 5*math.Exp(rng.NormFloat64()) })
}

func TestWarpStandardisesAndInverts(t *testing.T) {
	columns := map[string][]float64{
		"positive":     skewed(300, 0),
		"signed":       skewed(300, -4),
		"mostly zero":  mapped(skewed(300, -10), func(y float64) float64 { return max(y, 0) }),
		"mostly equal": {-3, -3, -3, -3, 8},
		"huge":         mapped(skewed(300, 0), func(y float64) float64 { return 1e200 * y }),
		"long":         skewed(70000, -4),
	}
	for name, ys := range columns {
		for _, kind := range Kinds(ys) {
			t.Run(name+"/"+kind.String(), func(t *testing.T) {
				w := FitWarp(kind, append(ys, math.NaN()))
				if err := w.Check(); err != nil {
					t.Fatal(err)
				}
				mean, sd := stat.PopMeanStdDev(mapped(ys, w.Forward), nil)
				near(t, "mean", mean, 0, 1e-9)
				near(t, "sd", sd, 1, 1e-9)
				thousand := FitWarp(kind, mapped(ys, func(y float64) float64 { return 1000 * y }))
				for z := -12.0; z < 100; z += 0.7 {
					y := w.Inverse(z)
					near(t, "round trip", w.Forward(y), z, 1e-9)
					near(t, "in another unit", thousand.Forward(1000*y), z, 1e-9)
					slope := fd.Derivative(w.Inverse, z, &fd.Settings{Formula: fd.Central})
					near(t, "LogSlope", w.LogSlope(y), -math.Log(slope), 1e-5)
				}
				near(t, "bend far above", (w.Inverse(3000)-w.Inverse(2000))/(w.Inverse(2000)-w.Inverse(1000)), 1, 1e-9)
			})
		}
	}
}

func TestKinds(t *testing.T) {
	for _, c := range []struct {
		ys   []float64
		want []Kind
	}{
		{nil, []Kind{Identity}},
		{[]float64{2, 2, math.NaN()}, []Kind{Identity}},
		{[]float64{1, math.NaN(), 2}, []Kind{Identity, Log}},
		{[]float64{0, 2}, []Kind{Identity, Asinh}},
	} {
		if got := Kinds(c.ys); !slices.Equal(got, c.want) {
			t.Errorf("Kinds(%v) = %v, want %v", c.ys, got, c.want)
		}
	}
}

func TestLogStaysPositive(t *testing.T) {
	w := FitWarp(Log, []float64{1, 10, 100})
	if y := w.Inverse(-1e6); y <= 0 {
		t.Errorf("Inverse far below = %g", y)
	}
	near(t, "Observe(3)", w.Observe(3), w.Forward(3), 0)
	d := Distribution{Mixture: single(0, 1), Warp: &w}
	for _, y := range []float64{0, -5} {
		near(t, "Observe", w.Observe(y), w.Forward(0.5), 1e-12)
		near(t, "CDF", d.CDF(y), 0, 0)
		near(t, "LogProb", d.LogProb(y), math.Inf(-1), 0)
		near(t, "improvement above", d.ExpectedImprovement(y, true), d.Mean()-y, 1e-9)
		near(t, "improvement below", d.ExpectedImprovement(y, false), 0, 0)
	}
}

func TestWarpJSON(t *testing.T) {
	for _, kind := range allKinds {
		w := FitWarp(kind, skewed(20, 0))
		text, err := json.Marshal(w)
		var back Warp
		if err != nil || json.Unmarshal(text, &back) != nil || !reflect.DeepEqual(back, w) {
			t.Errorf("%s came back as %+v (%v)", text, back, err)
		}
	}
	if json.Unmarshal([]byte(`{"kind":"cube"}`), new(Warp)) == nil {
		t.Error("an unknown kind was read")
	}
	for _, w := range []Warp{{Kind: 7}, {Scale: -1}, {Unit: math.Inf(1)}, {Low: 1}, {High: 1e4}, {Kind: Log, Origin: 1}} {
		if w.Check() == nil {
			t.Errorf("%+v passed its check", w)
		}
	}
}

func TestZeroWarpIsTheIdentity(t *testing.T) {
	var w Warp
	if w.Check() != nil || w.Forward(-3) != -3 || w.Observe(-3) != -3 || w.Inverse(7) != 7 || w.LogSlope(2) != 0 {
		t.Error("the zero warp changes values")
	}
}
