package score

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/heed-np/heed/internal/dist"
)

// Calibration stretches one output's predictions about their means, in the model's units, by
//
//	exp(LogScale + Trend * ln(1 + n))
//
// where n is the number of context rows, held within the range that it was fitted on.
// The zero Calibration changes nothing.
type Calibration struct {
	LogScale   float64 `json:"log_scale"`
	Trend      float64 `json:"trend"`
	MinContext int     `json:"min_context"`
	MaxContext int     `json:"max_context"`
	// Widest * (1 + n)^WidestTrend is the deviation that few held-out predictions passed; 0 if it is not known.
	Widest      float64 `json:"widest,omitempty"`
	WidestTrend float64 `json:"widest_trend,omitempty"`
	// Jumpy is set if held-out tasks showed that wild readings within the range of training are real, and
	// are best left to the networks.
	Jumpy bool `json:"jumpy,omitempty"`
	// Shared is the correlation between the errors of two series at the same time.
	Shared float64 `json:"shared,omitempty"`
}

// Bounds on the fit. Narrowing is the riskier way, so it is the more limited.
const (
	minLogScale = -1.1
	maxLogScale = 2.3
	maxTrend    = 0.3
)

// Check reports why a calibration that was read from a file cannot be used.
func (c Calibration) Check() error {
	if math.IsNaN(c.LogScale) || math.IsInf(c.LogScale, 0) || !(math.Abs(c.Trend) <= maxTrend) || !(0 <= c.Shared && c.Shared < 1) || c.Widest < 0 {
		return errors.New("the calibration's scale is out of range")
	}
	if c.MinContext < 0 || c.MinContext > c.MaxContext {
		return errors.New("the calibration's range of context sizes is not valid")
	}
	return nil
}

// Scale returns the usual stretch for a context of so many rows.
func (c Calibration) Scale(contextRows int) float64 {
	return math.Exp(min(max(c.LogScale+c.Trend*c.size(contextRows), minLogScale), maxLogScale))
}

// For returns the function that calibrates, in place, a prediction from a context of so many rows. One that is
// wider than the held-out ones is of a context unlike theirs, so it loses no more width than they did.
func (c Calibration) For(contextRows int) func(dist.Mixture) {
	usual, widest := c.Scale(contextRows), c.Widest*math.Exp(c.WidestTrend*c.size(contextRows))
	return func(m dist.Mixture) {
		scale := usual
		if scale < 1 && widest > 0 {
			if _, sd := m.Moments(); sd > widest {
				scale = 1 - (1-scale)*widest/sd
			}
		}
		if scale != 1 {
			m.Rescale(scale, scale)
		}
	}
}

func (c Calibration) size(contextRows int) float64 {
	return logSize(min(max(contextRows, c.MinContext), c.MaxContext))
}

func logSize(contextRows int) float64 { return math.Log(1 + float64(contextRows)) }

// aims are the central intervals that the fit makes right, with their weights.
var aims = [...]struct{ level, weight float64 }{{0.5, 0.05}, {0.8, 0.25}, {0.9, 0.35}, {0.95, 0.35}}

const (
	// So many tasks' worth of belief that the scale is 1, and that there is no trend.
	scalePrior = 3
	trendPrior = 15
	// No task weighs more than this many average ones.
	maxTaskShare = 3
	// More outcomes than this would add time and no accuracy.
	maxOutcomes = 20000
)

// Calibrate fits one output's calibration to outcomes that the model was not trained on, so that
// their central intervals hold as many readings as they should. It counts only whether a reading is
// inside or outside, so an outlier has no more say than a near miss. With few tasks it moves little.
func Calibrate(outcomes []Outcome) Calibration {
	c := Calibration{MinContext: math.MaxInt}
	var residuals residuals
	var tasks ledger[int, float64]
	for _, i := range dist.Spread(len(outcomes), maxOutcomes) {
		o := &outcomes[i]
		if r, ok := newResidual(o); ok {
			residuals = append(residuals, r)
			*tasks.at(o.Task)++
			c.MinContext, c.MaxContext = min(c.MinContext, o.ContextRows), max(c.MaxContext, o.ContextRows)
		}
	}
	if len(residuals) == 0 {
		return Calibration{}
	}
	c.Widest, c.WidestTrend = residuals.widest()
	evidence := residuals.weigh(&tasks)
	centre, variance := residuals.centre()

	// Centring makes the two nearly independent, so they can be solved in turn.
	scale := residuals.solveScale(0)
	if c.MinContext < c.MaxContext {
		for range 2 {
			c.Trend = residuals.solveTrend(scale)
			scale = residuals.solveScale(c.Trend)
		}
		c.Trend *= evidence * variance / (evidence*variance + trendPrior)
		scale = residuals.solveScale(c.Trend)
	}
	c.LogScale = scale*evidence/(evidence+scalePrior) - c.Trend*centre
	return c
}

// residual is what the fit needs of an outcome.
type residual struct {
	task         int
	weight, size float64 // size is ln(1 + context rows)
	mixture      dist.Mixture
	// low and high are the ends of the reading's interval, from the mixture's mean.
	mean, sd, low, high float64
}

func newResidual(o *Outcome) (r residual, ok bool) {
	r = residual{task: o.Task, size: logSize(o.ContextRows), mixture: o.Dist.Mixture}
	low, high := o.Dist.Interval(o.Y)
	r.mean, r.sd = r.mixture.Moments()
	r.low, r.high = low-r.mean, high-r.mean
	return r, !math.IsNaN(r.low)
}

type residuals []residual

// widest fits a power of the context's size to the deviations, and raises it above all but a fiftieth of them.
func (rs residuals) widest() (widest, trend float64) {
	sizes, logs := make([]float64, len(rs)), make([]float64, len(rs))
	for i, r := range rs {
		sizes[i], logs[i] = r.size, math.Log(r.sd)
	}
	if slices.Min(sizes) < slices.Max(sizes) {
		const steepest = 3 // Sizes that hardly differ could give any slope.
		_, trend = stat.LinearRegression(sizes, logs, nil, false)
		trend = min(max(trend, -steepest), steepest)
	}
	floats.AddScaled(logs, -trend, sizes)
	slices.Sort(logs)
	return math.Exp(logs[len(logs)*49/50]), trend
}

// weigh sets weights that sum to 1, given each task's count of residuals. It returns the number of
// equal tasks that they are worth.
func (rs residuals) weigh(tasks *ledger[int, float64]) float64 {
	limit := maxTaskShare * float64(len(rs)) / float64(len(tasks.keys))
	var sum, squares float64
	for _, rows := range tasks.values {
		counted := min(rows, limit)
		sum += counted
		squares += counted * counted
	}
	for i := range rs {
		rs[i].weight = min(1, limit / *tasks.at(rs[i].task)) / sum
	}
	return sum * sum / squares
}

// centre takes their mean off the sizes, and returns it with their variance.
func (rs residuals) centre() (mean, variance float64) {
	for _, r := range rs {
		mean += r.weight * r.size
	}
	for i := range rs {
		r := &rs[i]
		r.size -= mean
		variance += r.weight * r.size * r.size
	}
	return mean, variance
}

// excess returns by how much the coverage is above its aim under a stretch, and how that goes with
// size. These are the gradient of a quantile regression's loss, so each rises with its parameter.
func (rs residuals) excess(logScale, trend float64) (overall, bySize float64) {
	for i := range rs {
		r := &rs[i]
		shrink := math.Exp(-logScale - trend*r.size)
		from := r.mixture.QuickCDF(r.mean + shrink*r.low)
		to, over := from, 0.0
		if r.low < r.high {
			to = r.mixture.QuickCDF(r.mean + shrink*r.high)
		}
		for _, aim := range aims {
			over += aim.weight * (covered(from, to, aim.level) - aim.level)
		}
		overall += r.weight * over
		bySize += r.weight * over * r.size
	}
	return overall, bySize
}

func (rs residuals) solveScale(trend float64) float64 {
	return bisect(minLogScale, maxLogScale, func(logScale float64) float64 {
		overall, _ := rs.excess(logScale, trend)
		return overall
	})
}

func (rs residuals) solveTrend(logScale float64) float64 {
	return bisect(-maxTrend, maxTrend, func(trend float64) float64 {
		_, bySize := rs.excess(logScale, trend)
		return bySize
	})
}

// bisect returns where in [lo, hi] the rising function f crosses zero, or else the nearer end.
func bisect(lo, hi float64, f func(float64) float64) float64 {
	for hi-lo > 1e-3 {
		if mid := (lo + hi) / 2; f(mid) < 0 {
			lo = mid
		} else {
			hi = mid
		}
	}
	return (lo + hi) / 2
}
