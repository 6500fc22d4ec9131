package predict

import (
	"fmt"
	"math"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/internal/task"
	"github.com/heed-np/heed/table"
)

var (
	unusualTask   = diag.Concern{Kind: "unusual_task", Unit: "task", Text: "with readings unlike those of training; predictions follow the readings, with wide intervals"}
	outlier       = diag.Concern{Kind: "outlier", Unit: "context row", Text: "discounted, since the readings round it contradict it"}
	surprise      = diag.Concern{Kind: "surprise", Unit: "task", Text: "whose readings jump or surprise the model; something may have changed"}
	farTarget     = diag.Concern{Kind: "extrapolation", Unit: "target", Text: "well outside the range of training; treat those predictions as guesses"}
	farContext    = diag.Concern{Kind: "extrapolation", Unit: "context row", Text: "well outside the range of training; check the units, and treat the predictions as guesses"}
	rarelyReached = diag.Concern{Kind: "rarely_reached", Unit: "target", Text: "at a point that under a fifth of the training tasks reached; those that lasted may not be typical"}
	pastTheEnd    = diag.Concern{Kind: "extrapolation", Unit: "target", Text: "past the last date of training, where this model flattens trends; to forecast series, train with a horizon"}
	shortOfTheEnd = diag.Concern{Kind: "extrapolation", Unit: "target", Text: "past the last date of training, of a task whose readings stop before it, so trends are flattened; give its readings up to that date, or train with a horizon"}
	notAhead      = diag.Concern{Kind: "extrapolation", Unit: "target", Text: "before its task's last reading, where a model of series was never tested; end the context before it"}
	noContext     = diag.Concern{Kind: "without_context", Unit: "target", Text: "of a task with no readings; the prediction is the population's"}
	unmatched     = diag.Concern{Kind: "unmatched_context", Unit: "context task", Text: "not among the rows to predict, some of which have no context; check the task ids"}
	otherTask     = diag.Concern{Kind: "unmatched_context", Unit: "target", Text: "of another task than the posterior's, but predicted from its readings; for many tasks, use Model.Predict"}
	renamedColumn = diag.Concern{Kind: "renamed_column", Text: "it is now %q, since the answer has a column of that name"}
)

// Review notes what is odd about the context, whose rows are those of source if that is not nil.
func (p *Posterior) Review(w *diag.Warnings, source *table.Table) {
	name := schema.QuoteTask(p.Key)
	if p.FarOut() {
		w.Add(unusualTask, 1, name)
	}
	if len(p.Outliers) > 0 {
		row := int(p.Rows[p.Outliers[0]])
		where := fmt.Sprintf("row %d", row+1)
		if source != nil {
			if where = fmt.Sprintf("row %d", source.Line(row)); source.SourceOf(row) != source.Source() {
				where += " of " + source.SourceOf(row)
			}
		}
		w.Add(outlier, len(p.Outliers), where)
	}
	for output := 0; output < len(p.Schema.Y) && len(p.Rows) > 0; output++ {
		y := &p.Schema.Y[output]
		least, most := schema.Span(p.Values.Y[output], p.Rows)
		if low, high := y.Limits(); least < low || most > high {
			w.Add(schema.BeyondLimit.In(y.Name), 1, name)
		}
	}
	for _, column := range p.fell {
		w.Add(fallen.In(column), 1, name)
	}
	if p.Surprised() {
		w.Add(surprise, 1, name)
	}
	p.reviewRange(w, farContext, p.Points)
}

// Review notes the targets that lie where training had few tasks or none, or that have no context.
func (a *Answer) Review(w *diag.Warnings) {
	p, s := a.Posterior, a.Posterior.Schema
	p.reviewRange(w, farTarget, a.Points)
	if input := s.OrderInput(); s.Series != nil && len(p.Rows) > 0 && a.behind == nil {
		w.Add(notAhead.In(s.X[s.Order].Name), outside(a.Points, input, 0, math.MaxFloat32), "")
	} else if input >= 0 && s.Series == nil {
		x, concern := &s.X[s.Order], rarelyReached
		reach := float32(x.Warp.Observe(s.Reach)) + s.Shape.Inputs[input].Gap/2
		if p.Onward != nil {
			concern = shortOfTheEnd
		} else if s.Together {
			concern = pastTheEnd
		}
		if !s.Together || s.Dated() {
			w.Add(concern.In(x.Name), outside(a.Points, input, -math.MaxFloat32, reach), "")
		}
	}
	for _, time := range a.times {
		if p.strange(time) {
			w.Add(strangeDay.In(s.X[s.Order].Name), 1, "")
		}
	}
	if len(p.Rows) == 0 && p.Goal == nil { // a search starts with no readings
		w.Add(noContext, a.Points.Rows, schema.QuoteTask(p.Key))
	}
}

func (m *Model) reviewRange(w *diag.Warnings, c diag.Concern, points task.Points) {
	s := m.Schema
	far := func(input int) int {
		trained := s.Shape.Inputs[input]
		margin := (trained.High - trained.Low) / 2
		return outside(points, input, trained.Low-margin, trained.High+margin)
	}
	for column := range s.X {
		if input := s.Input(column); input >= 0 {
			w.Add(c.In(s.X[column].Name), far(input), "")
		}
	}
	for name, inputs := range s.DerivedInputs() {
		most := 0
		for input := inputs[0]; input < inputs[1]; input++ {
			most = max(most, far(input))
		}
		w.Add(c.In(name), most, "")
	}
}

func outside(points task.Points, input int, low, high float32) (n int) {
	for i := input; i < len(points.X); i += len(points.X) / points.Rows {
		if x := points.X[i]; x < low || x > high {
			n++
		}
	}
	return n
}
