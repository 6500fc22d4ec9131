package schema

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/heed-np/heed/table"
)

// Clock returns the time so many steps after the last of some rows, and how many steps training reached past it
// for a task that began at an origin. The time is NaN if no row has one.
func (s *Schema) Clock(v *Values, rows []int32, origin float64) (after func(steps int) float64, reach float64) {
	times := s.times(v, rows)
	if len(times) == 0 {
		return func(int) float64 { return math.NaN() }, 0
	}
	x, input, calendar := &s.X[s.Order], s.Shape.Inputs[s.OrderInput()], s.Calendar
	if calendar == nil { // format 1
		calendar = &Calendar{Step: cmp.Or(significant(x.Warp.Inverse(float64(input.Low+input.Gap))-x.Warp.Inverse(float64(input.Low)), 3), 1)}
	}
	end := x.Max
	if s.Relative {
		end = origin + x.Warp.Inverse(float64(input.High))
	}
	if reach = math.Round(calendar.Position(end) - calendar.Position(times[len(times)-1])); s.Series != nil {
		reach = float64(s.Series.Horizon)
	}
	return func(steps int) float64 {
		if steps == 0 {
			return times[len(times)-1]
		}
		return calendar.After(latest(times), steps)
	}, reach
}

// Column returns values of a number or date as a column of its kind, without the noise of their arithmetic.
func (x *X) Column(name string, values []float64) *table.Column {
	values = slices.Clone(values)
	for i, v := range values {
		values[i] = significant(v, 14)
	}
	switch {
	case x.Format.Kind == table.Date:
		return table.Dates(name, values).OnClock(x.Format.Clock)
	case x.Format.Duration:
		return table.Durations(name, values)
	}
	return table.Floats(name, values)
}

func significant(v float64, digits int) float64 {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64)
	return v
}
