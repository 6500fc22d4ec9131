package score

import (
	"math"
	"testing"

	"github.com/heed-np/heed/internal/dist"
)

// stretched returns readings that are wider than their prediction by scale(context rows).
func stretched(seed uint64, tasks, rows int, scale func(n int) float64) []Outcome {
	outcomes := standardReadings(seed, tasks, rows)
	for i := range outcomes {
		outcomes[i].Y *= scale(outcomes[i].ContextRows)
	}
	return outcomes
}

func always(scale float64) func(int) float64 { return func(int) float64 { return scale } }

func TestCalibrateFindsTheScale(t *testing.T) {
	for name, scale := range map[string]func(int) float64{
		"right":    always(1),
		"narrow":   always(2.5),
		"wide":     always(0.6),
		"trending": func(n int) float64 { return 1.8 * math.Pow(1+float64(n), -0.2) },
	} {
		c := Calibrate(stretched(1, 6000, 5, scale))
		if err := c.Check(); err != nil {
			t.Error(err)
		}
		for _, n := range []int{0, 5, 50} {
			near(t, name, c.Scale(n)/scale(n), 1, 0.05)
		}
		near(t, name+", past the sizes seen", c.Scale(50000), c.Scale(63), 0)
	}
}

func TestCalibratedIntervalsCoverFreshReadings(t *testing.T) {
	warp := &dist.Warp{Kind: dist.Log, Unit: 40, High: 3}
	draw := func(seed uint64) []Outcome {
		outcomes := stretched(seed, 2000, 3, always(1.7))
		for i := range outcomes {
			o := &outcomes[i]
			o.Y = warp.Inverse(o.Y)
			o.Dist = dist.Distribution{Warp: warp, Mixture: dist.Mixture{
				Weight: []float32{0.7, 0.3}, Mean: []float32{-0.3, 0.7}, SD: []float32{0.7, 1}}}
		}
		return outcomes
	}
	c, fresh := Calibrate(draw(1)), draw(2)
	for _, o := range fresh {
		c.For(o.ContextRows)(o.Dist.Mixture)
	}
	summary := accumulate(fresh).Report(0).All
	for _, level := range []float64{0.8, 0.9, 0.95} {
		near(t, "coverage", summary.Interval(level).Coverage.Value, level, 0.02)
	}
}

func TestOnlyFamiliarWidthsAreNarrowed(t *testing.T) {
	for scale, wants := range map[float64][2]float64{0.6: {0.6, 49.6}, 2: {2, 100}} {
		c := Calibrate(stretched(1, 6000, 5, always(scale)))
		for i, sd := range []float32{1, 50} {
			m := dist.Mixture{Weight: []float32{1}, Mean: []float32{0}, SD: []float32{sd}}
			c.For(5)(m)
			near(t, "the deviation", float64(m.SD[0])/wants[i], 1, 0.05)
		}
	}
}

func TestCalibrateResistsOutliers(t *testing.T) {
	outcomes := standardReadings(3, 1000, 5)
	clean := Calibrate(outcomes).Scale(5)
	for i := 0; i < len(outcomes); i += 200 {
		outcomes[i].Y, outcomes[i+1].Y = 1e12, math.NaN()
	}
	near(t, "scale with wild readings", Calibrate(outcomes).Scale(5), clean, 0.03)
}

func TestCalibrateMovesLittleOnFewTasks(t *testing.T) {
	if scale := Calibrate(stretched(4, 2, 500, always(3))).Scale(5); scale < 1.1 || scale > 2 {
		t.Errorf("two tasks gave the scale %g", scale)
	}
	if c := Calibrate(nil); c != (Calibration{}) || c.Check() != nil || c.Scale(9) != 1 {
		t.Errorf("no outcomes gave %+v", c)
	}
}

func TestCalibrationCheck(t *testing.T) {
	for _, c := range []Calibration{{LogScale: math.NaN()}, {Trend: 5}, {MinContext: -1}, {MinContext: 2, MaxContext: 1}} {
		if c.Check() == nil {
			t.Errorf("%+v passed its check", c)
		}
	}
}

func benchmarkOutcomes() []Outcome {
	var m dist.Mixture
	for k := range 16 {
		m.Weight, m.Mean, m.SD = append(m.Weight, 1.0/16), append(m.Mean, float32(k%5)/5), append(m.SD, 0.5+float32(k)/16)
	}
	outcomes := standardReadings(5, 1000, 50)
	for i := range outcomes {
		outcomes[i].Dist.Mixture = m
	}
	return outcomes
}

func BenchmarkCalibrate(b *testing.B) {
	outcomes := benchmarkOutcomes()
	for b.Loop() {
		Calibrate(outcomes)
	}
}

func BenchmarkAdd(b *testing.B) {
	outcomes := benchmarkOutcomes()
	var a Accumulator
	for i := 0; b.Loop(); i++ {
		a.Add(outcomes[i%len(outcomes)])
	}
}
