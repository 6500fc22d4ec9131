package schema

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/heed-np/heed/table"
)

// Stride returns the usual step of the ordering column between some rows or, if they show none, in training.
func (s *Schema) Stride(v *Values, rows []int32) float64 {
	times := slices.DeleteFunc(gather(v.X[s.Order], [][]int32{rows}), missing)
	slices.Sort(times)
	warp, input := s.X[s.Order].Warp, s.Shape.Inputs[s.OrderInput()]
	trained := significant(warp.Inverse(float64(input.Low+input.Gap))-warp.Inverse(float64(input.Low)), 3)
	return cmp.Or(significant(quantile(appendSteps(nil, times), 0.5), 10), trained, 1)
}

// End returns the furthest value of the ordering column in training, for a task that began at an origin.
func (s *Schema) End(origin float64) float64 {
	x := &s.X[s.Order]
	if !s.Relative {
		return x.Max
	}
	return origin + x.Warp.Inverse(float64(s.Shape.Inputs[s.OrderInput()].High))
}

// Column returns values of a number or date as a column of its kind, without the noise of their arithmetic.
func (x *X) Column(name string, values []float64) *table.Column {
	values = slices.Clone(values)
	for i, v := range values {
		values[i] = significant(v, 14)
	}
	switch {
	case x.Format.Kind == table.Date:
		return table.Dates(name, values)
	case x.Format.Duration:
		return table.Durations(name, values)
	}
	return table.Floats(name, values)
}

func significant(v float64, digits int) float64 {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64)
	return v
}
