package heed_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"testing"
	"time"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/table"
)

// waves returns a source of noisy readings of one function of several inputs, with their true level.
func waves(rng *rand.Rand, inputs int) func(rows int) (p heed.Points, level []float64) {
	weights, offset := make([]float64, 2*inputs), rng.NormFloat64()
	for i := range weights {
		weights[i] = 1.2 * rng.NormFloat64() / math.Sqrt(float64(inputs))
	}
	return func(rows int) (p heed.Points, level []float64) {
		for range rows {
			a, b := offset, 2*offset
			for i := range inputs {
				x := 4*rng.Float64() - 2
				p.X, a, b = append(p.X, x), a+weights[i]*x, b+weights[inputs+i]*x
			}
			y := math.Sin(a) + math.Sin(b)
			p.Y, level = append(p.Y, y+0.4*rng.NormFloat64()), append(level, y)
		}
		return p, level
	}
}

func numbered(prefix string, n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprint(prefix, i))
	}
	return names
}

func TestMoreRowsNeverMakeItWorse(t *testing.T) {
	if testing.Short() {
		t.Skip("conditions on large contexts")
	}
	for _, inputs := range []int{1, 3, 8} {
		m := trainOn(300, heed.Config{X: numbered("x", inputs), Ensemble: 2}, func(rng *rand.Rand) heed.Points {
			p, _ := waves(rng, inputs)(60)
			return p
		})
		draw := waves(rand.New(rand.NewPCG(7, 7)), inputs)
		all, _ := draw(50_000)
		at, level := draw(1000)
		least, misses := math.Inf(1), map[int]float64{}
		for _, rows := range []int{1000, 1024, 1025, 2000, 5000, 50_000} {
			crps := 0.0
			for i, p := range predictFloats(m, all.X[:rows*inputs], all.Y[:rows], at.X) {
				for q := 0.05; q < 0.99; q += 0.05 {
					miss := at.Y[i] - p.Quantile(q)
					crps += 2 * max(q*miss, (q-1)*miss) / 19 / float64(len(level))
				}
				misses[rows] = math.Hypot(misses[rows], (p.Mean()-level[i])/math.Sqrt(float64(len(level))))
			}
			t.Logf("%d inputs, %d rows: CRPS %.4f, level missed by %.4f", inputs, rows, crps, misses[rows])
			if least = min(least, crps); !(crps <= 1.1*least) {
				t.Errorf("with %d inputs and %d rows the CRPS has risen from %v to %v", inputs, rows, least, crps)
			}
		}
		if !(misses[50_000] < 0.75*misses[1000]) {
			t.Errorf("with %d inputs the level is missed by %v", inputs, misses)
		}
	}
}

// peakLive returns the most memory that was live at any collection during some work, less that before it.
func peakLive(work func()) uint64 {
	defer debug.SetGCPercent(debug.SetGCPercent(10))
	live := func() uint64 {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	runtime.GC()
	before, done := live(), make(chan struct{})
	go func() { work(); close(done) }()
	for peak := before; ; peak = max(peak, live()) {
		select {
		case <-done:
			return peak - before
		case <-time.After(time.Millisecond):
		}
	}
}

func TestMemoryIsBoundedForAnyNumberOfTasksAndOutputs(t *testing.T) {
	if testing.Short() {
		t.Skip("conditions on large contexts")
	}
	for _, c := range []struct{ outputs, tasks int }{{1, 6}, {64, 1}} {
		rng := rand.New(rand.NewPCG(1, 1))
		draw := func(tasks, rows int) *table.Table {
			data := long(sines(1, tasks, rows))
			for _, name := range numbered("y", c.outputs) {
				data = must(data.With(table.Floats(name, apply(floats(data, "y"), func(y float64) float64 { return y + rng.Float64()/10 }))))
			}
			return data
		}
		cfg := brief()
		cfg.Y, cfg.Steps, cfg.Ensemble, cfg.Threads = numbered("y", c.outputs), 1, 6, 0
		m, seen := must(heed.Train(t.Context(), draw(6, 4), cfg)), draw(c.tasks, 1000)
		at := must(must(m.Grid(seen, "x=1:3:1")).Table())
		var out *table.Table
		peak := peakLive(func() { out, _, _ = m.Predict(t.Context(), seen, at, heed.PredictOptions{Threads: 4}) })
		if peak > 420e6 || out == nil || floats(out, "y0_n")[0] < 990 {
			t.Errorf("%+v took %d MB", c, peak/1e6)
		}
	}
}

func TestTrainingThatCannotFitIsRefusedAtOnce(t *testing.T) {
	const rows = 200
	tasks := sines(1, 4, rows)
	vast := heed.Config{Steps: 1, Network: func(n *heed.Network) { n.Width, n.Layers = 1024, 24 }}
	wide := heed.Config{Steps: 1, Y: numbered("y", 256), ContextSize: heed.Range{Min: 1, Max: rows - 1}}
	for _, cfg := range []heed.Config{vast, wide} {
		for i := range tasks {
			tasks[i].Y = slices.Repeat(tasks[i].Y[:rows], max(len(cfg.Y), 1))
		}
		var err error
		if peak := peakLive(func() { _, err = heed.TrainFloats(t.Context(), tasks, cfg) }); peak > 200e6 {
			t.Errorf("refusing took %d MB", peak/1e6)
		}
		wantError(t, err, "GiB of memory", "the limit is 4.0")
	}
}
