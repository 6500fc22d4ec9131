package schema

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/table"
)

// NoReading is the concern of rows that were skipped for having no y.
var NoReading = diag.Concern{Kind: "rows_skipped", Unit: "row", Text: "skipped for having no y"}

var (
	noTaskID     = diag.Concern{Kind: "rows_skipped", Unit: "row", Text: "skipped for having no task id"}
	unseenLabel  = diag.Concern{Kind: "unseen_label", Unit: "row", Text: "with a label that training did not hold; a generic label stands in"}
	mergedLabel  = diag.Concern{Kind: "similar_labels", Unit: "row", Text: "with a rare spelling of a common label and the same kind of readings, which is read as that label"}
	similarLabel = diag.Concern{Kind: "similar_labels", Unit: "row", Text: "with a label or task id that differs from another only in case or spacing; they are kept apart"}
	missingX     = diag.Concern{Kind: "missing_x", Unit: "row", Text: "with a gap where training had none; a typical value stands in"}
	ignoredX     = diag.Concern{Kind: "extrapolation", Unit: "row", Text: "with a new value where training had only one; the model ignores this column"}
)

// Review notes the labels and gaps in v that training did not prepare the model for.
func (s *Schema) Review(w *diag.Warnings, v *Values) {
	for _, u := range v.Unseen {
		w.Add(unseenLabel.In(u.Column), u.Rows, fmt.Sprintf("%.60q", u.Example))
	}
	for i := range s.X {
		x, gaps, changed := &s.X[i], 0, 0
		if x.IsLabel() {
			continue
		}
		for row, value := range v.X[i] {
			if v.Informs(int32(row)) && !v.HasY(int32(row)) {
				continue // only its time is read
			} else if missing(value) && x.Missing == 0 {
				gaps++
			} else if x.Min == x.Max && value != x.Min && !missing(value) {
				changed++
			}
		}
		w.Add(missingX.In(x.Name), gaps, "")
		w.Add(ignoredX.In(x.Name), changed, "")
	}
}

var futureInput = diag.Concern{
	Kind: "future_input", Text: "it changes within tasks, so forecasts and their scores take its future values as known; if it is measured along with y, make it a past-only input%s",
}

// reviewFuture points out the numbers that a forecast must be given ahead, unless time alone settles them.
func (s *Schema) reviewFuture(d *Data) {
	for i := 0; s.Forecast && i < len(s.X); i++ {
		if x := &s.X[i]; i != s.Order && x.Varies && x.Format.Kind == table.Number && !s.followsTime(d, i) {
			d.Warnings.Add(futureInput.In(x.Name), 1, " (--past)")
		}
	}
}

// followsTime reports whether a column moves in step with time, as an age does, or is the same for all tasks at a time.
func (s *Schema) followsTime(d *Data, column int) bool {
	const enough = 100_000
	byTime, shared, repeats, straight := map[float64]float64{}, true, 0, true
	for _, rows := range d.Rows {
		own := s.seriesOf(d.Values, rows, func(row int32) float64 { return d.Values.X[column][row] })
		straight = straight && (len(own.times) < 3 || !(math.Abs(stat.Correlation(own.times, own.values, nil)) < 0.999))
		for i := 0; i < len(own.times) && len(byTime) < enough; i++ {
			if earlier, known := byTime[own.times[i]]; known {
				shared, repeats = shared && earlier == own.values[i], repeats+1
			}
			byTime[own.times[i]] = own.values[i]
		}
	}
	return straight || shared && repeats > len(byTime)
}
