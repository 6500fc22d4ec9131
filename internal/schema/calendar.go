package schema

import (
	"errors"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/heed-np/heed/table"
)

// A Calendar says how the ordering column goes from one reading to the next.
type Calendar struct {
	// Step is counted in the Unit: "month", "weekday", or "" for the column's own.
	Unit string  `json:"unit,omitempty"`
	Step float64 `json:"step"`
	// Periods lists the lengths of the cycles, in steps.
	Periods []int `json:"periods,omitempty"`
	// Skipped has a bit for each day of the week that training plainly leaves out.
	Skipped uint8 `json:"skipped,omitempty"`
}

const (
	months, weekdays = "month", "weekday"
	weekend          = 1<<time.Saturday | 1<<time.Sunday
)

func dateOf(seconds float64) time.Time { return time.Unix(int64(math.Floor(seconds)), 0).UTC() }

// Weekday returns the bit of a date's day of the week.
func Weekday(seconds float64) uint8 { return 1 << dateOf(seconds).Weekday() }

// Position returns a time in steps, from some fixed one.
func (c *Calendar) Position(at float64) float64 {
	switch {
	case missing(at):
		return at
	case c.Unit == months: // The day is left out, since months differ in length.
		year, month, _ := dateOf(at + day/2).Date() // A midnight east of Greenwich falls on the day before.
		return float64(12*year+int(month)) / c.Step
	case c.Unit == weekdays:
		const toMonday = 3 // from the Monday before 1970
		weeks := math.Floor((at/day + toMonday) / 7)
		own := at/day + toMonday - 7*weeks
		return 5*weeks + min(own, 4+(own-4)/3)
	}
	return at / c.Step
}

// latest returns as many of a task's last times as After needs: a year of them shows which day of the month it keeps to.
func latest(times []float64) []float64 { return times[max(len(times)-12, 0):] }

// After returns the time so many steps after the last of some, which are in order.
func (c *Calendar) After(times []float64, steps int) float64 {
	last := times[len(times)-1]
	switch c.Unit {
	case months:
		return addMonths(last, steps*int(c.Step), usualDay(last, times))
	case weekdays:
		for steps > 0 {
			if last += day; Weekday(last)&weekend == 0 {
				steps--
			}
		}
		return last
	}
	scale := math.Pow10(max(decimals(last), decimals(c.Step)))
	if next := last + float64(steps)*c.Step; math.Abs(next*scale) >= 1<<53 {
		return next
	}
	return math.Round((last+float64(steps)*c.Step)*scale) / scale
}

// usualDay returns the day of the month that steps from a date keep to. From a month's last day that is
// the last of each, unless the other dates show an earlier one.
func usualDay(from float64, others []float64) int {
	last := func(at float64) bool { return dateOf(at+day).Day() == 1 }
	if own := dateOf(from).Day(); !last(from) {
		return own
	}
	usual := 31
	for _, at := range others {
		if !missing(at) && !last(at) {
			if dateOf(at).Day() < dateOf(from).Day() || usual < 31 && dateOf(at).Day() != usual {
				return 31
			}
			usual = dateOf(at).Day()
		}
	}
	return usual
}

// addMonths moves a date in Unix seconds to a day of another month or, if that lacks it, to its last.
func addMonths(seconds float64, months, wanted int) float64 {
	start := dateOf(seconds)
	first := start.AddDate(0, 0, 1-start.Day()).AddDate(0, months, 0)
	return float64(first.AddDate(0, 0, min(wanted, first.AddDate(0, 1, -1).Day())-1).Unix()) + (seconds - math.Floor(seconds))
}

// monthsBetween returns how many whole months lead from one date towards another.
func monthsBetween(from, to float64, wanted int) float64 {
	a, b := dateOf(from), dateOf(to)
	count := 12*(b.Year()-a.Year()) + int(b.Month()-a.Month())
	if reached := addMonths(from, count, wanted); count > 0 && reached > to {
		count--
	} else if count < 0 && reached < to {
		count++
	}
	return float64(count)
}

// followClocks reads again, by the local clock, the dates that have offsets, since that is what people's days
// follow. The effects of events follow the time that has really passed, so a model with those keeps instants.
func (s *Schema) followClocks(t *table.Table, v *Values) (err error) {
	for i := 0; i < len(s.X) && len(s.Events) == 0 && err == nil; i++ {
		if x := &s.X[i]; x.Format.Kind == table.Date {
			c, _ := t.Column(x.Name) // it has been read
			if x.Format.Clock = c.Clock(); x.Format.Clock != "" {
				v.X[i], err = readFloats(c, x.Format)
			}
		}
	}
	return err
}

// fitCalendar finds the usual step between a task's readings, and the cycles that its tasks are long enough to show.
func (s *Schema) fitCalendar(d *Data) *Calendar {
	const month, enough = 365.2425 * day / 12, 2000
	some := &Data{Values: d.Values, Rows: d.Rows[:min(len(d.Rows), enough)]}
	c := &Calendar{Step: tidy(s.usualGap(some))}
	if s.X[s.Order].Format.Kind != table.Date {
		c.Periods = s.findPeriod(some, c)
		return c
	}
	var seen uint8
	dates := map[float64]bool{}
	for _, at := range slices.DeleteFunc(gather(d.Values.X[s.Order], some.Rows), missing) {
		if seen |= Weekday(at); len(dates) < enough {
			dates[math.Floor(at/day)] = true
		}
	}
	if c.Step <= 2*day && len(dates) >= 30 {
		c.Skipped = 127 &^ seen
	}
	cycles := []float64{day / c.Step, 7 * day / c.Step, 12 * month / c.Step}
	if count := math.Round(c.Step / month); count >= 1 && math.Abs(c.Step/month-count) < 0.09 {
		c.Unit, c.Step, cycles = months, count, []float64{12 / count}
	} else if c.Step == day && c.Skipped == weekend {
		c.Unit, c.Step, cycles = weekdays, 1, []float64{5, 261}
	}
	var lengths []float64
	for _, rows := range some.Rows {
		low, high := Span(d.Values.X[s.Order], rows)
		lengths = append(lengths, c.Position(high)-c.Position(low))
	}
	const longest, most = 700, 2
	for _, cycle := range cycles {
		if cycle > 1.9 && cycle < longest && 1.2*cycle < quantile(lengths, 0.75) && len(c.Periods) < most {
			c.Periods = append(c.Periods, int(math.Round(cycle)))
		}
	}
	return c
}

// findPeriod returns the lag, if any, at which the first y's moves clearly repeat.
func (s *Schema) findPeriod(d *Data, c *Calendar) []int {
	const longest, enough, clearly = 168, 20_000, 5
	var earlier, later [longest + 1][]float64
	for task := 0; task < len(d.Rows) && len(later[2]) < enough; task++ {
		y := s.seriesOf(d.Values, d.Rows[task], func(row int32) float64 { return d.Values.Y[0][row] })
		if len(y.times) < 8 {
			continue
		}
		dense := c.lay(y, enough)
		moves := make([]float64, len(dense)-1)
		for i := range moves {
			moves[i] = dense[i+1] - dense[i]
		}
		mean, sd := stat.MeanStdDev(slices.DeleteFunc(slices.Clone(moves), missing), nil)
		for lag := 2; lag <= min(longest, 2*len(moves)/3) && sd > 0; lag++ {
			for i := lag; i < len(moves); i++ {
				if !missing(moves[i] + moves[i-lag]) {
					earlier[lag], later[lag] = append(earlier[lag], (moves[i-lag]-mean)/sd), append(later[lag], (moves[i]-mean)/sd)
				}
			}
		}
	}
	var bonds [longest + 2]float64
	for lag := 2; lag <= longest; lag++ {
		if r := stat.Correlation(earlier[lag], later[lag], nil); r > 0.1 && r*math.Sqrt(float64(len(later[lag]))) > clearly {
			bonds[lag] = r
		}
	}
	// Multiples of a period repeat too, and smooth curves are bound at the shortest lags with no cycle at all.
	for lag, top := 3, slices.Max(bonds[3:]); lag <= longest && top > 0; lag++ {
		if bonds[lag] >= 0.7*top && bonds[lag] > bonds[lag-1] && bonds[lag] >= bonds[lag+1] {
			return []int{lag}
		}
	}
	return nil
}

// lay returns the values at each of at most so many steps up to the last, with NaN where there is none.
func (c *Calendar) lay(y series, most int) []float64 {
	end := c.Position(y.times[len(y.times)-1])
	dense := slices.Repeat([]float64{math.NaN()}, int(min(math.Round(end-c.Position(y.times[0]))+1, float64(most))))
	count, last := 0.0, -1
	for i, at := range y.times {
		if place := len(dense) - 1 - int(min(math.Round(end-c.Position(at)), float64(most))); place == last && place >= 0 {
			count++
			dense[place] += (y.values[i] - dense[place]) / count
		} else if place >= 0 {
			dense[place], count, last = y.values[i], 1, place
		}
	}
	return dense
}

func (c *Calendar) check() error {
	if !(c.Step > 0) || c.Unit != "" && c.Unit != months && c.Unit != weekdays || c.Unit == months && c.Step > 12000 ||
		len(c.Periods) > 2 || slices.ContainsFunc(c.Periods, func(p int) bool { return p < 2 || p > 1000 }) {
		return errors.New("the calendar is not valid")
	}
	return nil
}
