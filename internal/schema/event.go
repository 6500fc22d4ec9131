package schema

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/table"
)

// An Event is a column of amounts that are given at a time, such as doses. A row's inputs are the sums of
// those at or before it, fading at several rates, so a network can mix any effect that rises, fades or lasts.
type Event struct {
	Name   string       `json:"name"`
	Format table.Format `json:"format"`
	// Count is the number in training, whose amounts ran from Min to Max.
	Count int     `json:"count"`
	Min   float64 `json:"min"`
	Max   float64 `json:"max"`
	// Rates are those of the fading, in the units of the ordering column, and each sum has one of Warps.
	Rates []float64   `json:"rates"`
	Warps []dist.Warp `json:"transforms"`
	// Span is about the longest time from an event to a reading. One more input says how lately the last one came.
	Span float64 `json:"span"`
}

func (e *Event) inputs() int { return len(e.Rates) + 1 }

func given(amount float64) bool { return amount != 0 && !missing(amount) }

// dosing is a task's events of one column. For each rate, sums has the faded total just after each.
type dosing struct {
	series
	sums [][]float64
}

func (s *Schema) dosing(column int, v *Values, rows []int32) dosing {
	d := dosing{series: s.seriesOf(v, rows, func(row int32) float64 {
		if amount := v.Events[column][row]; amount != 0 {
			return amount
		}
		return math.NaN()
	})}
	for _, rate := range s.Events[column].Rates {
		sums := slices.Clone(d.values)
		for i := 1; i < len(sums); i++ {
			sums[i] += sums[i-1] * math.Exp(-rate*(d.times[i]-d.times[i-1]))
		}
		d.sums = append(d.sums, sums)
	}
	return d
}

// last returns the place of the last event at or before a time and how long ago it was, or -1.
func (d *dosing) last(time float64) (place int, since float64) {
	if place = d.upTo(time) - 1; place < 0 || missing(time) {
		return -1, math.Inf(1)
	}
	return place, time - d.times[place]
}

func (e *Event) sum(d *dosing, rate, last int, since float64) float64 {
	if last < 0 {
		return 0
	}
	return d.sums[rate][last] * math.Exp(-e.Rates[rate]*since)
}

func (e *Event) encode(inputs []float32, d *dosing, time float64) {
	last, since := d.last(time)
	for i := range e.Rates {
		inputs[i] = bound(e.Warps[i].Observe(e.sum(d, i, last, since)))
	}
	inputs[len(e.Rates)] = float32(3*math.Exp(-2*since/e.Span) - 2)
}

// findEvents returns the x that are events by their look: in many tasks, only rows with no y have an amount.
func (s *Schema) findEvents(d *Data, forecast string) (places []int) {
	const share, leastTasks = 0.25, 2
	for i, values := range d.Values.X {
		has := func(rows []int32) bool {
			return slices.ContainsFunc(rows, func(row int32) bool { return given(values[row]) })
		}
		var having, apart float64
		for task := 0; task < len(d.Rows) && s.X[i].Format.Kind == table.Number && s.X[i].Name != forecast; task++ {
			if has(d.Rows[task]) {
				having++
			} else if has(d.Blank[task]) {
				having, apart = having+1, apart+1
			}
		}
		if apart >= max(share*having, min(leastTasks, float64(len(d.Rows)))) {
			places = append(places, i)
		}
	}
	return places
}

// fitEvents chooses the rates, from about the shortest wait between an event and a reading to the longest.
func (s *Schema) fitEvents(source *table.Table, d *Data) error {
	const ratio, mostRates = 3, 6
	for column := range s.Events {
		e := &s.Events[column]
		var amounts, waits, spans []float64
		s.eachDosing(column, d, func(task int, own *dosing, first bool) {
			if first {
				amounts = append(amounts, own.values...)
			}
			for _, row := range d.Rows[task] {
				if last, since := own.last(s.time(d.Values, row)); last >= 0 {
					waits, spans = append(waits, since), append(spans, since+own.times[last]-own.times[0])
				}
			}
		})
		if len(waits) == 0 {
			c, _ := source.Column(e.Name) // it has been read
			return c.Errorf(-1, "it has no amount that comes before a reading, so its effect cannot be learnt; leave it out")
		}
		e.Min, e.Max, _ = extent(amounts)
		e.Count, e.Span = len(amounts), quantile(spans, 0.9)
		if s.Window > 0 { // a long series would add up without end
			e.Span = min(e.Span, 10*quantile(waits, 0.9))
		}
		e.Span = max(e.Span, s.usualGap(d))
		shortest := max(quantile(slices.DeleteFunc(waits, func(wait float64) bool { return wait == 0 }), 0.1), e.Span/1000)
		if shortest == e.Span/1000 {
			shortest = max(shortest, s.usualGap(d)/2)
		}
		count := min(math.Ceil(math.Log(e.Span/shortest)/math.Log(ratio)), mostRates-1)
		for i := 0.0; i <= count; i++ {
			e.Rates = append(e.Rates, math.Pow(e.Span/shortest, i/max(count, 1))/e.Span)
		}
		if s.Window == 0 {
			e.Rates = append(e.Rates, 0)
		}
		sums := make([][]float64, len(e.Rates))
		s.eachDosing(column, d, func(task int, own *dosing, _ bool) {
			for _, row := range d.Rows[task] {
				last, since := own.last(s.time(d.Values, row))
				for i := range sums {
					sums[i] = append(sums[i], e.sum(own, i, last, since))
				}
			}
		})
		for _, values := range sums {
			e.Warps = append(e.Warps, s.fitSum(values))
		}
	}
	return nil
}

// fitSum standardises a faded sum. Effects add on the scale of y, so where that is logarithmic, so is this.
func (s *Schema) fitSum(values []float64) dist.Warp {
	low, high, _ := extent(values)
	if low == high {
		return dist.Warp{Origin: low, Unit: math.Abs(low)}
	} else if low >= 0 && s.Y[0].Warp.Kind != dist.Identity {
		return dist.FitCounts(append(values, 0), stat.Mean(values, nil)/10)
	}
	return dist.FitWarp(dist.Identity, values)
}

// eachDosing hands each task's events to use. The windows of a series share them, and only the first is marked so.
func (s *Schema) eachDosing(column int, d *Data, use func(task int, own *dosing, first bool)) {
	var own dosing
	for task := range d.Rows {
		first := !d.continues(task)
		if first {
			own = s.dosing(column, d.Values, d.Events[task])
		}
		use(task, &own, first)
	}
}

func (e *Event) check() error {
	if len(e.Rates) != len(e.Warps) || len(e.Rates) > 64 || !(e.Span > 0) || slices.ContainsFunc(e.Rates, func(rate float64) bool { return rate < 0 }) {
		return errors.New("its rates are not valid")
	}
	for _, w := range e.Warps {
		if err := w.Check(); err != nil {
			return err
		}
	}
	return nil
}
