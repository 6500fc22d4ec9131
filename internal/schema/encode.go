package schema

import (
	"math"
	"slices"

	"github.com/heed-np/heed/internal/likelihood"
	"github.com/heed-np/heed/internal/task"
)

// maxInput bounds standardised inputs, far beyond any real data, so that nothing in a network overflows.
const maxInput = 1e4

// Append adds the listed rows to p as a model reads them, with their y if there are likelihoods. The
// history is that of the rows' task.
func (s *Schema) Append(p *task.Points, v *Values, rows []int32, h *History, likelihoods []likelihood.Likelihood) {
	inputs, labels := s.widths()
	p.Rows += len(rows)
	xs := extend(&p.X, len(rows)*inputs)
	ids := extend(&p.Labels, len(rows)*labels)

	input, label := 0, 0
	for i := range s.X {
		x, values := &s.X[i], v.X[i]
		if x.IsLabel() {
			for r, row := range rows {
				ids[r*labels+label] = int32(values[row])
			}
			label++
			continue
		}
		width := x.inputs()
		for r, row := range rows {
			place := values[row]
			if i == s.Order {
				place = s.place(place, h.Origin)
			}
			x.encode(xs[r*inputs+input:][:width], values[row], place)
		}
		input += width
	}
	events, past := s.derived()
	for r, derived := 0, events+past+s.recapped(); r < len(rows) && derived > 0; r++ {
		s.derive(xs[(r+1)*inputs-derived:(r+1)*inputs], h, s.time(v, rows[r]))
	}

	ys := extend(&p.Y, len(rows)*len(likelihoods))
	var slacks [][2]float32
	if v.intervals(likelihoods) {
		slacks = extend(&p.Slack, len(ys))
	}
	for i := range likelihoods {
		l := &likelihoods[i]
		for r, row := range rows {
			z, slack := l.Encode(v.Y[l.Output][row], v.Side(l.Output, row))
			if ys[r*len(likelihoods)+i] = z; slacks != nil {
				slacks[r*len(likelihoods)+i] = slack
			}
		}
	}
}

func bound(z float64) float32 { return float32(min(max(z, -maxInput), maxInput)) }

// place returns a value of the ordering column as training saw it: from the origin if it is relative or of a series.
// A task with no origin is at its start.
func (s *Schema) place(value, origin float64) float64 {
	switch {
	case !s.Relative && s.Series == nil || missing(value):
		return value
	case missing(origin):
		return 0
	case s.Series != nil:
		return s.Calendar.Position(value) - s.Calendar.Position(origin)
	}
	return value - origin
}

// encode fills a column's inputs, which start as zero: the centre, and so the stand-in for a gap.
func (x *X) encode(inputs []float32, value, place float64) {
	if missing(value) {
		if x.Missing > 0 {
			inputs[len(inputs)-1] = 1
		}
		return
	}
	if x.Min < x.Max {
		inputs[0] = bound(x.Warp.Observe(place))
		inputs = inputs[1:]
	}
	for i, period := range x.Seasons {
		sin, cos := math.Sincos(2 * math.Pi * math.Mod(value, period) / period)
		inputs[2*i], inputs[2*i+1] = float32(sin), float32(cos)
	}
}

// extend lengthens a slice by n zeros, and returns them.
func extend[T any](s *[]T, n int) []T {
	*s = append(*s, make([]T, n)...)
	return (*s)[len(*s)-n:]
}

// Context returns those of one task's rows that a model is to be shown. They are the rows with a reading
// and, for a model of windows, only as many of the latest as leave a third of a window to forecast.
//
// Where time is relative it also returns the task's start: its earliest row, or NaN if it has none. That
// is sure if the row has no y, and so is there to give the start, or if contexts precede their targets.
func (s *Schema) Context(v *Values, rows []int32) (kept []int32, start float64, sure bool) {
	kept, blank := v.Partition(rows)
	if most := WindowContext(s.Window); s.Window > 0 && len(kept) > 0 {
		kept, blank = slices.Clone(kept), nil
		s.Sort(v, kept)
		kept = kept[max(len(kept)-most, 0):]
	}
	start = s.earliest(v, kept, blank)
	return kept, start, !s.Relative || s.Forecast || start == s.earliest(v, blank)
}

// Recent returns those of a task's rows whose past inputs count: for a model of windows, none before the start.
func (s *Schema) Recent(v *Values, rows []int32, start float64) []int32 {
	if s.Window == 0 || len(s.Past) == 0 {
		return rows
	}
	return slices.DeleteFunc(slices.Clone(rows), func(row int32) bool { return s.time(v, row) < start })
}

// WindowContext returns the most rows of a context that a model of such windows reads.
func WindowContext(window int) int { return window - (window+2)/3 }

// earliest returns the first value of a relative ordering column among the rows, or else NaN.
func (s *Schema) earliest(v *Values, lists ...[]int32) float64 {
	first := math.NaN()
	for i := 0; s.Relative && i < len(lists); i++ {
		if low, high := Span(v.X[s.Order], lists[i]); low <= high && !(first < low) {
			first = low
		}
	}
	return first
}
