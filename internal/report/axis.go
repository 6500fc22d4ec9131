package report

import (
	"math"
	"strconv"
	"time"

	"gonum.org/v1/plot"
)

// An axis marks round numbers, round dates, or labels at 0, 1, 2 and so on.
type axis struct {
	name       string
	date       bool
	labels     []string
	step       float64 // the least between ticks
	suffix     string
	horizontal bool
}

// Ticks implements [plot.Ticker]. It gives as many as there is room for.
func (a axis) Ticks(low, high float64) (ticks []plot.Tick) {
	const characters = 42 // along a horizontal axis
	for most := 8.0; most >= 2; most-- {
		fewer := a.ticks(low, high, (high-low)/most)
		if len(fewer) < 2 && ticks != nil {
			break
		}
		ticks = fewer
		longest := 0
		for _, t := range ticks {
			longest = max(longest, len([]rune(t.Label)))
		}
		if !a.horizontal || len(ticks)*(longest+1) <= characters {
			break
		}
	}
	return ticks
}

func (a axis) ticks(low, high, leastStep float64) []plot.Tick {
	switch {
	case a.date:
		return dateTicks(low, high, leastStep)
	case a.labels != nil:
		return multiples(max(low, 0), min(high, float64(len(a.labels)-1)), math.Ceil(leastStep), func(v float64) string {
			return fitted(a.labels[int(v)], 16)
		})
	}
	step := roundStep(max(leastStep, a.step))
	return multiples(low, high, step, func(v float64) string {
		if step < 1e-6 || step > 1e8 {
			return strconv.FormatFloat(v, 'g', 12, 64) + a.suffix
		}
		return strconv.FormatFloat(v, 'f', max(0, int(math.Ceil(-math.Log10(step)-1e-9))), 64) + a.suffix
	})
}

// roundStep returns the first of 1, 2 and 5 times a power of ten that is not below least.
func roundStep(least float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= least {
			return factor * power
		}
	}
	return 10 * power
}

func multiples(low, high, step float64, spell func(float64) string) (ticks []plot.Tick) {
	const most = 20 // should the step be lost in rounding
	for i := range most {
		if v := (math.Ceil(low/step)+float64(i))*step + 0; v <= high { // adding zero turns -0 into 0
			ticks = append(ticks, plot.Tick{Value: v, Label: spell(v)})
		}
	}
	return ticks
}

func dateTicks(low, high, leastStep float64) (ticks []plot.Tick) {
	const hour, day = 3600, 86400
	utc := func(seconds float64) time.Time { return time.Unix(int64(seconds), 0).UTC() }
	for _, step := range []float64{1, 5, 15, 60, 300, 900, hour, 3 * hour, 6 * hour, 12 * hour, day, 2 * day, 4 * day, 7 * day, 14 * day} {
		layout := time.TimeOnly
		if step >= day {
			layout = time.DateOnly
		} else if step >= 60 {
			layout = "Jan 2 15:04"
		}
		if step >= leastStep {
			return multiples(low, high, step, func(v float64) string { return utc(v).Format(layout) })
		}
	}
	months, layout := 12*int(max(roundStep(leastStep/(365*day)), 1)), "2006"
	for _, n := range []int{6, 4, 3, 2, 1} {
		if float64(n)*31*day >= leastStep {
			months, layout = n, "Jan 2006"
		}
	}
	year := utc(low).Year()
	for t := time.Date(year-year%max(months/12, 1), 1, 1, 0, 0, 0, 0, time.UTC); !t.After(utc(high)); t = t.AddDate(0, months, 0) {
		if v := float64(t.Unix()); v >= low {
			ticks = append(ticks, plot.Tick{Value: v, Label: t.Format(layout)})
		}
	}
	return ticks
}

// above keeps an axis's ticks from a floor up, since what is drawn under it is not on its scale.
type above struct {
	plot.Ticker
	floor float64
}

// Ticks implements [plot.Ticker].
func (a above) Ticks(_, high float64) []plot.Tick { return a.Ticker.Ticks(a.floor, high) }

// pad leaves a little room at both ends of an axis.
func pad(a *plot.Axis) {
	room := (a.Max - a.Min) * 0.04
	a.Min, a.Max = a.Min-room, a.Max+room
}
