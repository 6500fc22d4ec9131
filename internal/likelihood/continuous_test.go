package likelihood

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/heed-np/heed/internal/dist"
)

func TestLossSpreadsOnlyRoundedReadings(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 0))
	furthest := func(reading func(i int) float32) (most float64) {
		var ys []float32
		for i := range 500 {
			ys = append(ys, reading(i))
		}
		slices.Sort(ys)
		loss := NewContinuous(dist.Warp{}, 0).Loss(ys)
		for _, y := range ys {
			most = max(most, math.Abs(float64(loss(y, rng)-y)))
		}
		return most
	}
	ratings, measured, constant := furthest(func(i int) float32 { return float32(i % 5) }), furthest(func(int) float32 { return rng.Float32() }), furthest(func(int) float32 { return 7 })
	if ratings < 0.45 || ratings > 0.5 || measured != 0 || constant != 0 {
		t.Errorf("ratings, measurements and a constant moved by up to %v, %v and %v", ratings, measured, constant)
	}
}

func TestALogScaleGivesWayToZeroAndBelow(t *testing.T) {
	trained := NewContinuous(dist.FitWarp(dist.Log, []float64{53, 120, 300, 839}), 53)
	for _, least := range []float64{0, -40} {
		l := trained.Given(least)
		for _, y := range []float64{least, 1, 53, 839, 5000} {
			if back := l.Decode(float64(l.Encode(y))); math.Abs(back-y) > 1e-4*(1+math.Abs(y)) {
				t.Errorf("%v comes back as %v", y, back)
			}
		}
		if got, want := l.Encode(120), trained.Encode(120); math.Abs(float64(got-want)) > 1e-3 {
			t.Errorf("a usual reading is %v, and was %v", got, want)
		}
		if low := l.Decode(-100); (low < 0) != (least < 0) {
			t.Errorf("after a reading of %v the lowest is %v", least, low)
		}
	}
}
