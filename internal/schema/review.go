package schema

import (
	"fmt"

	"github.com/heed-np/heed/internal/diag"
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
		for _, value := range v.X[i] {
			if missing(value) && x.Missing == 0 {
				gaps++
			} else if x.Min == x.Max && value != x.Min && !missing(value) {
				changed++
			}
		}
		w.Add(missingX.In(x.Name), gaps, "")
		w.Add(ignoredX.In(x.Name), changed, "")
	}
}
