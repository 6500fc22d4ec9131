package heed_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/table"
)

// These tests cover readings that training did not prepare a model for.

const machineNoise = 0.5

// machine runs at a level, and is read at 1, 2, 3 and so on.
func machine(rng *rand.Rand, level float64, rows int) (p heed.Points) {
	for i := range rows {
		p.X, p.Y = append(p.X, float64(i+1)), append(p.Y, level+machineNoise*rng.NormFloat64())
	}
	return p
}

func trainOn(tasks int, cfg heed.Config, draw func(*rand.Rand) heed.Points) *heed.Model {
	cfg.Steps, cfg.Batch, cfg.Ensemble = 300, 8, max(cfg.Ensemble, 1)
	cfg.Network = func(n *heed.Network) { n.Width = 32 }
	return must(heed.TrainSimulator(context.Background(), tasks, draw, cfg))
}

// machineModels have seen machines that run steadily at 55 to 66. One regresses, and one does not.
var machineModels = sync.OnceValue(func() map[string]*heed.Model {
	models := map[string]*heed.Model{}
	for _, name := range []string{"hybrid", "cnp"} {
		models[name] = trainOn(150, heed.Config{Model: name, Forecast: "x"}, func(rng *rand.Rand) heed.Points { return machine(rng, 56.5+8*rng.Float64(), 40) })
	}
	return models
})

// next changes the readings of a machine at 60, and predicts the one after them with every model.
func next(t *testing.T, rows int, change func(y []float64), check func(t *testing.T, p, unchanged heed.Prediction, warnings []heed.Warning)) {
	for name, m := range machineModels() {
		t.Run(fmt.Sprint(name, " ", rows), func(t *testing.T) {
			p, at := machine(rand.New(rand.NewPCG(1, 1)), 60, rows), []float64{float64(rows + 1)}
			unchanged := predictFloats(m, p.X, p.Y, at)
			change(p.Y)
			changed := predictFloats(m, p.X, p.Y, at)
			check(t, changed[0], unchanged[0], changed.Warnings())
		})
	}
}

func raise(count int, by float64) func([]float64) {
	return func(y []float64) {
		for i := len(y) - count; i < len(y); i++ {
			y[i] += by
		}
	}
}

func TestReadingsThatAgreeAreFollowed(t *testing.T) {
	for _, c := range []struct {
		rows, last int
		by         float64
	}{{30, 3, 35}, {30, 2, 35}, {300, 30, 35}, {30, 3, -35}, {30, 4, 5}, {8, 4, 35}, {30, 3, 1e4}, {3000, 30, 35}} {
		next(t, c.rows, raise(c.last, c.by), func(t *testing.T, p, unchanged heed.Prediction, warnings []heed.Warning) {
			// Far past training cnp is off even with no change, and may stay as far off.
			before := min(max(p.Median()-c.by, min(unchanged.Median(), 60)), max(unchanged.Median(), 60))
			near(t, fmt.Sprintf("the median after %+v", c), p.Median(), before+c.by, max(1.5, unchanged.StdDev()))
			if low, high := p.Interval(0.9); low > 60+c.by || high < 60+c.by {
				t.Errorf("after %+v the interval is %v to %v", c, low, high)
			}
			if len(ofKind(warnings, heed.Outlier)) > 0 || math.Abs(c.by) > 10 && len(ofKind(warnings, heed.Surprise)) != 1 {
				t.Errorf("after %+v, warnings are %v", c, warnings)
			}
		})
	}
}

func TestAMachineThatFailsByDegreesIsNotCalledHealthy(t *testing.T) {
	for _, c := range []struct{ rows, step float64 }{{3, 10}, {10, 2}} {
		ramp := func(y []float64) {
			for i := 1; i <= int(c.rows); i++ {
				raise(i, c.step)(y)
			}
		}
		next(t, 30, ramp, func(t *testing.T, p, _ heed.Prediction, _ []heed.Warning) {
			if low, high := p.Interval(0.95); p.Survival(65) < 0.8 || low > 60+c.rows*c.step || high < 60+c.rows*c.step {
				t.Errorf("after %+v the interval is %v to %v, and the chance of being over 65 is %v", c, low, high, p.Survival(65))
			}
		})
	}
}

func TestALoneLastReadingWidensTheInterval(t *testing.T) {
	next(t, 30, raise(1, 35), func(t *testing.T, p, _ heed.Prediction, warnings []heed.Warning) {
		if low, high := p.Interval(0.9); low > 60 || high < 94 || len(ofKind(warnings, heed.Outlier)) > 0 || len(ofKind(warnings, heed.Surprise)) != 1 {
			t.Errorf("the interval is %v to %v, and warnings are %v", low, high, warnings)
		}
	})
}

func TestAContradictedSpikeIsDiscountedAndReported(t *testing.T) {
	for _, row := range []int{0, 14, 28} {
		for _, size := range []float64{5, -35, 1e9} {
			next(t, 30, func(y []float64) { y[row] += size }, func(t *testing.T, p, unchanged heed.Prediction, warnings []heed.Warning) {
				near(t, fmt.Sprint("the median after ", size, " at ", row), p.Median(), unchanged.Median(), machineNoise/2)
				near(t, "the deviation", p.StdDev(), unchanged.StdDev(), unchanged.StdDev()/4)
				if len(warnings) != 1 || warnings[0].Kind != heed.Outlier || warnings[0].Count != 1 {
					t.Errorf("after %v at %d, warnings are %v", size, row, warnings)
				}
			})
		}
	}
}

func spikes(y []float64) {
	for i := 2; i < len(y)-2; i += 7 {
		y[i] += 25 + float64(i%10)
	}
}

func TestSpikesThatRecurWidenTheTails(t *testing.T) {
	next(t, 39, spikes, func(t *testing.T, p, unchanged heed.Prediction, _ []heed.Warning) {
		near(t, "the median", p.Median(), unchanged.Median(), machineNoise/2)
		near(t, "the chance of a spike", p.Survival(75), 5.0/39, 0.04)
		near(t, "the lower tail", p.Quantile(0.05), unchanged.Quantile(0.05), machineNoise/2)
	})
}

func TestDrawsKeepTheMarginsOfAChangedTask(t *testing.T) {
	const draws = 4000
	p, at := machine(rand.New(rand.NewPCG(1, 1)), 60, 39), []float64{5.5, 20.5, 40}
	raise(19, 20)(p.Y)
	raise(1, -30)(p.Y)
	p.Y[8], p.Y[30] = 90, 120
	post := must(machineModels()["hybrid"].ConditionFloats(p.X, p.Y))
	curves, predictions := must(post.SampleFloats(t.Context(), at, draws, 0)), must(post.PredictFloats(at))
	near(t, "the level before the change", predictions[0].Median(), 60, 1)
	for row, p := range predictions {
		for _, level := range []float64{0.1, 0.3, 0.5, 0.9, 0.99} {
			limit := p.Quantile(level)
			below := len(slices.DeleteFunc(slices.Clone(curves), func(curve []float64) bool { return curve[row] > limit }))
			near(t, fmt.Sprint("the share of row ", row, "'s draws under a quantile"), float64(below)/draws, level, 0.03)
		}
	}
}

func TestSteadyTasksRaiseFewAlarms(t *testing.T) {
	rng, alarms := rand.New(rand.NewPCG(2, 2)), 0
	for range 1000 {
		p := machine(rng, 56.5+8*rng.Float64(), 3+rng.IntN(36))
		alarms += len(must(machineModels()["hybrid"].ConditionFloats(p.X, p.Y)).Warnings())
	}
	if alarms > 15 {
		t.Errorf("%d warnings in 1,000 tasks", alarms)
	}
}

func TestAValueThatTrainingOftenHadIsNeverAnOutlier(t *testing.T) {
	m := trainOn(200, heed.Config{}, func(rng *rand.Rand) heed.Points {
		p, rate := machine(rng, 0, 40), 0.02+0.4*math.Pow(rng.Float64(), 4)
		p.Y = apply(p.Y, func(float64) float64 { return math.Floor(rng.Float64() + rate) })
		return p
	})
	p := machine(rand.New(rand.NewPCG(1, 1)), 0, 40)
	clear(p.Y)
	p.Y[7], p.Y[22] = 1, 1
	if post := must(m.ConditionFloats(p.X, p.Y)); post.Used()[0] != 40 || len(ofKind(post.Warnings(), heed.Outlier)) > 0 {
		t.Errorf("%d readings were used, and warnings are %v", post.Used()[0], post.Warnings())
	}
}

func TestAShopThatStopsSellingIsPredictedNearZero(t *testing.T) {
	shop := func(rng *rand.Rand) heed.Points {
		p := machine(rng, 0, 40)
		level := 80 * math.Exp(2*rng.Float64())
		p.Y = apply(p.Y, func(noise float64) float64 { return math.Round(level * math.Exp(noise/4)) })
		return p
	}
	m, p := trainOn(150, heed.Config{Forecast: "x"}, shop), shop(rand.New(rand.NewPCG(1, 1)))
	if transform := m.Describe().Y[0].Transform; transform != "log" {
		t.Fatalf("the transform is %q", transform)
	}
	usual := predictFloats(m, p.X[:30], p.Y[:30], []float64{31})[0].Median()
	for _, sold := range []float64{0, -20} {
		for _, from := range []int{0, 20} {
			y := slices.Concat(p.Y[:from], slices.Repeat([]float64{sold}, 30-from))
			got := predictFloats(m, p.X[:30], y, []float64{31})[0]
			near(t, "the median", got.Median(), sold, 1-sold/10)
			near(t, "the upper end", got.Quantile(0.95), sold, 2-sold)
		}
	}
	p.Y[12] = 0
	near(t, "the median after one closed week", predictFloats(m, p.X[:30], p.Y[:30], []float64{31})[0].Median(), usual, usual/20)
}

// surface is a gentle function of two inputs at about 60, read at random places.
func surface(rng *rand.Rand, rows int) (p heed.Points) {
	level, tilt := 57+6*rng.Float64(), 2*rng.NormFloat64()
	for range rows {
		a, b := rng.Float64(), rng.Float64()
		p.X, p.Y = append(p.X, a, b), append(p.Y, level+tilt*(a-b)+machineNoise*rng.NormFloat64())
	}
	return p
}

var surfaceModel = sync.OnceValue(func() *heed.Model {
	return trainOn(150, heed.Config{X: []string{"a", "b"}}, func(rng *rand.Rand) heed.Points { return surface(rng, 40) })
})

func TestWithNoOrderNeighboursDecide(t *testing.T) {
	p := surface(rand.New(rand.NewPCG(1, 1)), 60)
	middle := []float64{0.5, 0.5}
	clean := predictFloats(surfaceModel(), p.X, p.Y, middle)[0]
	spiked := predictFloats(surfaceModel(), slices.Concat(p.X, middle), slices.Concat(p.Y, []float64{80}), middle)
	near(t, "the median at a spike", spiked[0].Median(), clean.Median(), machineNoise/2)
	if len(ofKind(spiked.Warnings(), heed.Outlier)) != 1 {
		t.Errorf("warnings are %v", spiked.Warnings())
	}
	peak := predictFloats(surfaceModel(), slices.Concat(p.X, middle, []float64{0.505, 0.5, 0.5, 0.505}), slices.Concat(p.Y, []float64{80, 80.5, 79.5}), middle)
	near(t, "the median at three that agree", peak[0].Median(), 80, 1.5)
}

func TestSuggestUsesABreakthrough(t *testing.T) {
	p := surface(rand.New(rand.NewPCG(1, 1)), 30)
	var a, b []float64
	for pair := range slices.Chunk(append(p.X, 0.3, 0.7), 2) {
		a, b = append(a, pair[0]), append(b, pair[1])
	}
	seen := must(table.New(table.Floats("a", a), table.Floats("b", b), table.Floats("y", append(p.Y, 80))))
	at := must(must(surfaceModel().Grid(nil, "a=0:1:0.02", "b=0:1:0.02")).Table())
	out, warnings, err := surfaceModel().Suggest(t.Context(), seen, at, heed.SuggestOptions{Goal: heed.Max})
	if err != nil || len(ofKind(warnings, heed.Outlier)) > 0 {
		t.Fatalf("the error is %v, and warnings are %v", err, warnings)
	}
	near(t, "the pick's distance from the breakthrough", math.Hypot(floats(out, "a")[0]-0.3, floats(out, "b")[0]-0.7), 0, 0.1)
	if score := floats(out, "score")[0]; score < 0.2 || score > 10 {
		t.Errorf("it expects to gain %v on 80", score)
	}
}

func TestAModelOfCleanCurvesCopesWithRoughOnes(t *testing.T) {
	t.Parallel()
	const shown, tasks = 16, 100
	curve := func(rng *rand.Rand, noise, ripple float64) (p heed.Points) {
		phase, height := 2*math.Pi*rng.Float64(), 1+rng.Float64()
		for range 2 * shown {
			x := 6 * rng.Float64()
			p.X, p.Y = append(p.X, x), append(p.Y, height*math.Sin(x+phase)+ripple*math.Sin(7*x+3*phase)+noise*rng.NormFloat64())
		}
		return p
	}
	m := must(heed.TrainSimulator(t.Context(), 300, func(rng *rand.Rand) heed.Points { return curve(rng, 0, 0) }, heed.Config{}))
	for name, c := range map[string]struct{ noise, ripple, mostError float64 }{"clean": {0, 0, 0.02}, "noisy": {0.3, 0, 0.3}, "rippled": {0, 0.4, 0.3}} {
		rng, inside, miss := rand.New(rand.NewPCG(1, 1)), 0.0, 0.0
		for range tasks {
			p := curve(rng, c.noise, c.ripple)
			for i, prediction := range predictFloats(m, p.X[:shown], p.Y[:shown], p.X[shown:]) {
				y := p.Y[shown+i]
				if miss += math.Abs(y-prediction.Quantile(0.5)) / (tasks * shown); prediction.Quantile(0.05) <= y && y <= prediction.Quantile(0.95) {
					inside += 1.0 / (tasks * shown)
				}
			}
		}
		t.Logf("%s: the 90%% intervals hold %.0f%%, and the median misses by %.3f", name, 100*inside, miss)
		if inside < 0.82 || miss > c.mostError {
			t.Errorf("%s: want at least 82%%, and a miss of at most %v", name, c.mostError)
		}
	}
}
