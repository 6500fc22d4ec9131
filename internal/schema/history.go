package schema

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"sort"

	"github.com/heed-np/heed/internal/task"
)

// A task's events and past inputs reach a model as further inputs of each row, which sum up what is known
// of them at that row's time. So every model can use them, and learns how much each matters.

// A History is what a task's rows are encoded with, besides their own values.
type History struct {
	// Origin is where relative time is counted from, or NaN.
	Origin float64
	// events has an entry for each event column, and past one for each signal of each past input.
	events []dosing
	past   []series
	// recaps has one for each output of a series.
	recaps []recap
}

// series is some values in the order of their times.
type series struct {
	times, values []float64
	mean          float64
}

// seriesOf returns the values that some rows have, at their times.
func (s *Schema) seriesOf(v *Values, rows []int32, value func(row int32) float64) (all series) {
	type point struct{ time, value float64 }
	var points []point
	for _, row := range rows {
		if p := (point{time: s.time(v, row), value: value(row)}); !missing(p.time) && !missing(p.value) {
			points = append(points, p)
		}
	}
	slices.SortFunc(points, func(a, b point) int { return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.value, b.value)) })
	for _, p := range points {
		all.times, all.values, all.mean = append(all.times, p.time), append(all.values, p.value), all.mean+p.value/float64(len(points))
	}
	return all
}

// times returns those that some rows have, in order.
func (s *Schema) times(v *Values, rows []int32) []float64 {
	return s.seriesOf(v, rows, func(int32) float64 { return 0 }).times
}

// upTo counts the values at or before a time.
func (s *series) upTo(time float64) int {
	return sort.Search(len(s.times), func(i int) bool { return s.times[i] > time })
}

// time returns a row's value of the ordering column, or 0 if there is none.
func (s *Schema) time(v *Values, row int32) float64 {
	if s.Order < 0 {
		return 0
	}
	return v.X[s.Order][row]
}

// History sums up the events of some rows, and the past inputs of others.
func (s *Schema) History(v *Values, origin float64, events, past []int32) History {
	h := History{Origin: origin}
	for i := range s.Events {
		h.events = append(h.events, s.dosing(i, v, events))
	}
	return s.recall(h, v, past)
}

// recall returns a history with the past inputs of other rows.
func (s *Schema) recall(h History, v *Values, rows []int32) History {
	h.past = nil
	for i := range s.Past {
		for _, signal := range s.Past[i].Signals {
			h.past = append(h.past, s.seriesOf(v, rows, func(row int32) float64 { return s.Past[i].value(&signal, v.Past[i][row]) }))
		}
	}
	return h
}

// derived returns how many inputs the events give, and how many the past inputs.
func (s *Schema) derived() (events, past int) {
	for i := range s.Events {
		events += s.Events[i].inputs()
	}
	for i := range s.Past {
		past += s.Past[i].inputs(s.Order >= 0)
	}
	return events, past
}

// DerivedInputs yields each event and past input, with the range of inputs that it gives.
func (s *Schema) DerivedInputs() iter.Seq2[string, [2]int] {
	return func(yield func(string, [2]int) bool) {
		events, past := s.derived()
		end := len(s.Shape.Inputs) - events - past - s.recapped()
		for i := range s.Events {
			if end += s.Events[i].inputs(); !yield(s.Events[i].Name, [2]int{end - s.Events[i].inputs(), end}) {
				return
			}
		}
		for i := range s.Past {
			if end += s.Past[i].inputs(s.Order >= 0); !yield(s.Past[i].Name, [2]int{end - s.Past[i].inputs(s.Order >= 0), end}) {
				return
			}
		}
	}
}

// derive fills a row's last inputs: those of the events, the past inputs and the recaps, as far as h has them.
func (s *Schema) derive(inputs []float32, h *History, time float64) {
	for i := range s.Events {
		if h.events != nil {
			s.Events[i].encode(inputs, &h.events[i], time)
		}
		inputs = inputs[s.Events[i].inputs():]
	}
	for i, past := 0, h.past; i < len(s.Past) && past != nil; i++ {
		p := &s.Past[i]
		p.encode(inputs, past, time, s.Order >= 0)
		inputs, past = inputs[p.inputs(s.Order >= 0):], past[len(p.Signals):]
	}
	for i := range h.recaps {
		size := recapInputs(len(s.Calendar.Periods))
		h.recaps[i].encode(inputs[len(inputs)-(len(h.recaps)-i)*size:], s.place(time, h.Origin), s.Series.Horizon)
	}
}

// Known returns the rows that a user would have of a task that has been split: those of the context, and
// those with no y that come before any forecast.
func (s *Schema) Known(d *Data, task int, e *task.Episode) (rows []int32) {
	first := math.Inf(1)
	for i, place := range e.Rows {
		if row := d.Rows[task][place]; i < e.Context.Rows {
			rows = append(rows, row)
		} else if e.Forecast {
			first = min(first, s.time(d.Values, row))
		}
	}
	return append(rows, s.Before(d, task, first)...)
}

// Forget leaves the rows of a task that has been split with only what its context shows of the past inputs.
func (s *Schema) Forget(d *Data, task int, e *task.Episode) {
	if len(s.Past) == 0 {
		return
	}
	h, width := s.recall(History{}, d.Values, s.Known(d, task, e)), len(s.Shape.Inputs)
	events, past := s.derived()
	for i, place := range e.Rows {
		xs := e.Context.X
		if i >= e.Context.Rows {
			i, xs = i-e.Context.Rows, e.Target.X
		}
		s.derive(xs[(i+1)*width-events-past:(i+1)*width], &h, s.time(d.Values, d.Rows[task][place]))
	}
}
