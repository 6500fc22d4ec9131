package score

import (
	"math"
	"slices"
)

// Summary holds the scores of a group of rows, as heed.Scores documents.
type Summary struct {
	Tasks      int        `json:"tasks"`
	Rows       int        `json:"rows"`
	Impossible int        `json:"impossible,omitempty"`
	LogLik     Estimate   `json:"loglik"`
	CRPS       Estimate   `json:"crps"`
	RMSE       Estimate   `json:"rmse"`
	Intervals  []Interval `json:"intervals"` // at 50%, 80%, 90% and 95%
	LogLoss    *Estimate  `json:"log_loss,omitempty"`
	Brier      *Estimate  `json:"brier,omitempty"`
	RPS        *Estimate  `json:"rps,omitempty"`
}

// Interval says how often the central interval of a level held the reading, and how wide it was.
type Interval struct {
	Level    float64  `json:"level"`
	Coverage Estimate `json:"coverage"`
	Width    Estimate `json:"width"`
}

// Interval returns the interval of the level 0.5, 0.8, 0.9 or 0.95, and the zero Interval for any other.
func (s Summary) Interval(level float64) Interval {
	for _, interval := range s.Intervals {
		if interval.Level == level {
			return interval
		}
	}
	return Interval{}
}

// Report holds the scores of one output, in all and by parts. A part with no rows is left out.
// FillingIn and Forecasting leave out predictions from no readings.
type Report struct {
	Output      int          `json:"output"`
	All         Summary      `json:"all"`
	FillingIn   *Summary     `json:"filling_in,omitempty"`
	Forecasting *Summary     `json:"forecasting,omitempty"`
	ByContext   []Bucket     `json:"by_context"`
	Curve       []CurvePoint `json:"calibration_curve"`
	Reliability []CurvePoint `json:"reliability,omitempty"`
}

// Bucket holds the scores of the rows that had From to To rows of context, both included.
type Bucket struct {
	From int `json:"from"`
	To   int `json:"to"`
	Summary
}

// CurvePoint sets the level of a central interval against the share of readings that fell in it.
type CurvePoint struct {
	Nominal  float64  `json:"nominal"`
	Observed Estimate `json:"observed"`
	Cases    int      `json:"cases,omitempty"`
}

// Reports returns a report for each output that has been seen, in order.
func (a *Accumulator) Reports() []Report {
	var reports []Report
	for _, output := range a.distinct(func(c Cell) int { return c.Output }) {
		reports = append(reports, a.Report(output))
	}
	return reports
}

// Report returns the scores of one output. They are all zero if it has not been seen.
func (a *Accumulator) Report(output int) Report {
	part := func(keep func(Cell) bool) *Summary {
		tasks := a.byTask(func(c Cell) bool { return c.Output == output && keep(c) })
		if len(tasks.keys) == 0 {
			return nil
		}
		return new(tasks.summary())
	}
	all := a.byTask(func(c Cell) bool { return c.Output == output })
	r := Report{
		Output:      output,
		All:         all.summary(),
		FillingIn:   part(FillingIn),
		Forecasting: part(Forecasting),
	}
	for _, b := range a.distinct(func(c Cell) int { return c.Readings }) {
		if s := part(func(c Cell) bool { return c.Readings == b }); s != nil {
			r.ByContext = append(r.ByContext, Bucket{From: b, To: max(2*b-1, 2*min(b, 1)), Summary: *s})
		}
	}
	if all.scale != Numbers {
		r.Reliability = all.reliability()
		return r
	}
	for i := intervals - 1; i >= 0; i-- {
		r.Curve = append(r.Curve, CurvePoint{Nominal: nominal(i), Observed: all.pool(sumCovered + i).estimate()})
	}
	return r
}

// distinct returns the values that a field of the cells takes, in order.
func (a *Accumulator) distinct(field func(Cell) int) []int {
	var values []int
	for _, c := range a.cells.keys {
		if i, found := slices.BinarySearch(values, field(c)); !found {
			values = slices.Insert(values, i, field(c))
		}
	}
	return values
}

// nominal is the level of central interval i, rounded so that it equals its literal.
func nominal(i int) float64 { return math.Round(100*(1-2*levels[i])) / 100 }

// reported lists the 50%, 80%, 90% and 95% intervals.
var reported = [...]int{5, 2, 1, 0}

func (t *taskSums) summary() Summary {
	s := Summary{
		Tasks:  len(t.keys),
		LogLik: t.pool(int(ByLogLik)).estimate(),
		CRPS:   t.pool(int(ByCRPS)).estimate(),
		RMSE:   t.pool(int(ByRMSE)).estimate(),
	}
	for i := range t.values {
		s.Rows += int(t.values[i][sumRows])
		s.Impossible += int(t.values[i][sumImpossible])
	}
	if t.scale != Numbers {
		if s.LogLoss, s.Brier = (&Estimate{Value: -s.LogLik.Value, StdErr: s.LogLik.StdErr}), new(s.CRPS); t.scale == Grades {
			s.Brier, s.RPS = nil, s.Brier
		}
		return s
	}
	for _, i := range reported {
		s.Intervals = append(s.Intervals, Interval{nominal(i), t.pool(sumCovered + i).estimate(), t.pool(sumWidth + i).estimate()})
	}
	return s
}
