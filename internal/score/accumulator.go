package score

import (
	"math"
	"math/bits"

	"gonum.org/v1/gonum/floats"
)

// Accumulator scores a stream of outcomes, in any order. It keeps sums for each task, never the
// outcomes, so the caller may reuse their buffers. The zero Accumulator is empty. It is not safe
// for concurrent use: give each goroutine one, and merge them.
type Accumulator struct {
	cells ledger[Cell, sums]
}

// Cell is the finest group of rows that a summary needs.
type Cell struct {
	Task, Output int
	// Readings is the least size of context in the rows' bucket.
	Readings int
	Forecast bool
	Scale    Scale
}

// FillingIn accepts the rows that were predicted from readings round them.
func FillingIn(c Cell) bool { return c.Readings > 0 && !c.Forecast }

// Forecasting accepts the rows that were predicted from readings before them.
func Forecasting(c Cell) bool { return c.Readings > 0 && c.Forecast }

// Metric names a score by which models can be compared.
type Metric int

// The metrics.
const (
	ByLogLik Metric = iota
	ByCRPS
	ByRMSE
)

// intervals is the number of central intervals that levels bound: 95%, 90%, 80%, ..., 10%.
const intervals = len(levels) / 2

// The places in sums, after one for each Metric.
const (
	sumRows = int(ByRMSE) + 1 + iota
	sumImpossible
	sumCovered // one for each interval
	sumWidth   = sumCovered + intervals
	sumBins    = sumCovered // Labels have no intervals. For each bin they have a count, the chances, and how many came.
)

// sums adds up the figures of some rows.
type sums [sumBins + 3*bins]float64

func (s *sums) add(other *sums) { floats.Add(s[:], other[:]) }

// Add scores one outcome, and returns its CRPS and how far the 90% interval holds it, which for a label is NaN.
// A missing reading (NaN) is passed over.
func (a *Accumulator) Add(o Outcome) (crps, covered90 float64) {
	if math.IsNaN(o.Y) {
		return o.Y, o.Y
	} else if o.Scale != Numbers {
		return a.AddChances(o, o.Dist.Chances()), math.NaN()
	}
	miss := o.Y - o.Dist.Mean()
	s := a.add(o, miss*miss)
	if logProb := o.Dist.LogProb(o.Y); math.IsInf(logProb, -1) {
		s[sumImpossible]++
	} else {
		s[ByLogLik] += logProb
	}

	var q quantiles
	o.Dist.Quantiles(q[:], levels[:])
	s[ByCRPS] += q.crps(o.Y)
	low, high := o.Dist.Interval(o.Y)
	from, to := o.Dist.Mixture.QuickCDF(low), o.Dist.Mixture.QuickCDF(high)
	for i := range intervals {
		s[sumWidth+i] += q[len(q)-1-i] - q[i]
		s[sumCovered+i] += covered(from, to, nominal(i))
	}
	return q.crps(o.Y), covered(from, to, 0.9)
}

// AddGuess scores, by its error alone, a guess at an outcome's reading.
func (a *Accumulator) AddGuess(o Outcome, guess float64) { a.add(o, (o.Y-guess)*(o.Y-guess)) }

func (a *Accumulator) add(o Outcome, squaredError float64) *sums {
	s := a.cells.at(Cell{Task: o.Task, Output: o.Output, Readings: bucketOf(o.ContextRows), Forecast: o.Forecast, Scale: o.Scale})
	s[sumRows]++
	s[ByRMSE] += squaredError
	return s
}

// Where returns an accumulator of the cells that keep accepts.
func (a *Accumulator) Where(keep func(Cell) bool) *Accumulator {
	var some Accumulator
	for i, c := range a.cells.keys {
		if keep(c) {
			*some.cells.at(c) = a.cells.values[i]
		}
	}
	return &some
}

// RMSE returns that of all the rows.
func (a *Accumulator) RMSE() Estimate {
	return a.byTask(func(Cell) bool { return true }).pool(int(ByRMSE)).estimate()
}

// Error returns, of all the rows, the RMSE or that of the chances of labels.
func (a *Accumulator) Error() Estimate {
	if all := a.byTask(func(Cell) bool { return true }); all.scale != Numbers {
		return all.pool(int(ByCRPS)).estimate()
	}
	return a.RMSE()
}

// Merge adds all that other has seen.
func (a *Accumulator) Merge(other *Accumulator) {
	for i, c := range other.cells.keys {
		a.cells.at(c).add(&other.cells.values[i])
	}
}

// bucketOf returns the least size in a context's bucket. Those double in width: 0, 1-2, 3-5, 6-11, 12-23, and so on.
func bucketOf(contextRows int) int {
	if contextRows < 3 {
		return min(contextRows, 1)
	}
	return 3 << (bits.Len(uint(contextRows/3)) - 1)
}

// taskSums holds the sums of each task.
type taskSums struct {
	ledger[int, sums]
	scale Scale
}

// byTask gathers the cells that keep accepts.
func (a *Accumulator) byTask(keep func(Cell) bool) *taskSums {
	var tasks taskSums
	for i, c := range a.cells.keys {
		if keep(c) {
			tasks.at(c.Task).add(&a.cells.values[i])
			tasks.scale = c.Scale
		}
	}
	return &tasks
}

// pool returns the mean over rows of one of the sums, or for ByRMSE its root.
func (t *taskSums) pool(sum int) pooled {
	shares := make([]share, len(t.values))
	for i := range shares {
		s := &t.values[i]
		shares[i] = share{s[sum], s[sumRows]}
		if sum == int(ByLogLik) {
			shares[i].rows -= s[sumImpossible]
		}
	}
	if sum == int(ByRMSE) {
		return pool(shares).root()
	}
	return pool(shares)
}
