package schema

import (
	"errors"
	"math"
	"reflect"
	"slices"

	"github.com/heed-np/heed/table"
)

// Dated reports whether the tasks share a calendar and end together, so that Reach is the last date of training.
func (s *Schema) Dated() bool {
	const firstYear, lastYear = 1800, 2200
	if !s.Together || s.Relative || s.Calendar == nil {
		return false
	}
	x := &s.X[s.Order]
	return x.Format.Kind == table.Date || firstYear <= x.Min && x.Max <= lastYear && s.Calendar.Step >= 1 && x.Max == math.Round(x.Max)
}

// Reaches reports whether a time is no earlier than the last step of training.
func (s *Schema) Reaches(time float64) bool {
	return s.Calendar.Position(time) > s.Calendar.Position(s.Reach)-0.5
}

// Onward returns the same columns and rows as series, for a model that forecasts past the last date of
// training. It returns nil if there is no such date, or the series are too short.
func (s *Schema) Onward(d *Data) (*Schema, *Data) {
	const usualHorizon = 12
	if !s.Forecast || !s.Dated() || s.X[s.Order].Missing > 0 {
		return nil, nil
	}
	var lengths []float64
	for _, rows := range d.Rows {
		lengths = append(lengths, float64(len(rows)))
	}
	length, horizon := int(quantile(lengths, 0.5)), usualHorizon
	if length < leastSeriesRows {
		return nil, nil
	} else if periods := s.Calendar.Periods; len(periods) > 0 {
		horizon = max(horizon, 2*periods[0])
	}
	onward := &Schema{
		Task: s.Task, X: slices.Clone(s.X), Y: s.Y, Events: s.Events, Past: s.Past, Order: s.Order, Forecast: true,
		Calendar: s.Calendar, Fingerprint: s.Fingerprint,
	}
	d = &Data{Rows: d.Rows, Values: d.Values, Blank: d.Blank, Events: d.Events}
	onward.Population = onward.summarise(d, true)
	onward.asSeries(d, min(horizon, length/3))
	return onward, d
}

// CheckOnward reports why a schema that was read from a file is not one that Onward could have made.
func (s *Schema) CheckOnward(onward *Schema) error {
	x := slices.Clone(onward.X)
	if s.Dated() && onward.Series != nil && onward.Population != nil && onward.Order == s.Order {
		x[s.Order].Warp = s.X[s.Order].Warp
		if reflect.DeepEqual([]any{x, onward.Y, onward.Events, onward.Past}, []any{s.X, s.Y, s.Events, s.Past}) {
			return nil
		}
	}
	return errors.New("its model of series has other columns")
}
