package evaluate

import (
	"context"
	"slices"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/predict"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/table"
)

var trainingData = diag.Concern{Kind: "training_data", Text: "these are the rows that the model was trained on, so the scores flatter it; evaluate on new tasks%s"}

// Tasks scores a model on splits of each task of a table.
func Tasks(ctx context.Context, m *predict.Model, name string, data *table.Table, splits Splits, threads int) (*Evaluation, error) {
	s := Scorer{Measure: true, BySteps: splits.Origins > 0}
	d, err := s.addTasks(ctx, m, data, splits, 0, threads)
	if err != nil {
		return nil, err
	}
	m.Schema.Review(&d.Warnings, d.Values)
	return s.finish(name, &d.Warnings, d.Values.Fingerprint(d.Rows...)), nil
}

// addTasks numbers the table's tasks from first.
func (s *Scorer) addTasks(ctx context.Context, m *predict.Model, data *table.Table, splits Splits, first, threads int) (*schema.Data, error) {
	if size := splits.ContextSize; size.Min < 0 || size.Min > size.Max {
		return nil, diag.Usagef("the sizes %d:%d are not a rising range", size.Min, size.Max)
	}
	if splits.Origins < 0 || splits.Origins > MaxOrigins {
		return nil, diag.Usagef("%s must be from 1 to %d", diag.Setting("origins"), MaxOrigins)
	} else if splits.Origins > 0 && m.Schema.Order < 0 {
		return nil, diag.Usagef("no x orders this model's rows, so %s has no cut-offs to backtest from", diag.Setting("origins"))
	}
	q, err := m.Query(nil, threads)
	if err != nil {
		return nil, err
	}
	d, err := m.Schema.Tasks(data)
	if err != nil {
		return nil, err
	}
	if len(d.Tasks) == 0 {
		return nil, data.Errorf(-1, "no row has both a task and a y to score against")
	}
	tasks := make([]int, len(d.Tasks))
	for i := range tasks {
		tasks[i] = i
	}
	episodes := splits.Episodes(m.Schema, d, tasks, len(tasks))
	if m.Onward != nil && splits.Origins > 0 {
		episodes = backtestsOnward(m, d, splits.Origins, episodes)
	}
	if len(episodes) == 0 {
		return nil, data.Errorf(-1, "no task has two readings, to forecast one from the other")
	}
	for i := range episodes {
		episodes[i].ID += first
	}
	return d, s.Add(ctx, q, d.Values, episodes)
}

// At scores what a model predicts from a context against the y that the targets hold.
func At(ctx context.Context, m *predict.Model, name string, seen, at *table.Table, threads int) (*Evaluation, error) {
	q, err := m.Query(seen, threads)
	if err != nil {
		return nil, err
	}
	ts, err := q.Read(true, at)
	if err != nil {
		return nil, err
	}
	var episodes []Episode
	var fingerprint uint64
	for i, t := range ts.Tasks {
		e := Episode{Task: t, ID: i}
		var blank []int32
		e.Targets, blank = ts.Values.Partition(t.Targets)
		if q.Warnings.Add(schema.NoReading, len(blank), ""); len(e.Targets) > 0 {
			e.Forecast = precedes(m.Schema, t.Context, ts.Values, e.Targets)
			episodes, fingerprint = append(episodes, e), fingerprint+ts.Values.Fingerprint(e.Targets)
		}
	}
	if len(episodes) == 0 {
		return nil, at.Errorf(-1, "no row has a y to score against")
	}
	s := Scorer{Measure: true}
	if err := s.Add(ctx, q, ts.Values, episodes); err != nil {
		return nil, err
	}
	if q.Finish(); q.Seen.Values != nil && fingerprint != m.Schema.Fingerprint {
		fingerprint += q.Seen.Values.Fingerprint(q.Seen.Rows...)
	}
	return s.finish(name, &q.Warnings, fingerprint), nil
}

// precedes reports whether predicting some rows of v from a context is a forecast.
func precedes(s *schema.Schema, c predict.Context, v *schema.Values, rows []int32) bool {
	read, _ := c.Values.Partition(c.Rows)
	if s.Order < 0 || len(read) == 0 {
		return s.Forecast
	}
	_, end := schema.Span(c.Values.X[s.Order], read)
	return !slices.ContainsFunc(rows, func(row int32) bool { return v.X[s.Order][row] <= end })
}

// finish returns the evaluation of rows with a fingerprint.
func (s *Scorer) finish(name string, w *diag.Warnings, fingerprint uint64) *Evaluation {
	e := s.Evaluation(name, false)
	if fingerprint == s.schema.Fingerprint {
		w.Add(trainingData, 1, "")
		e.Verdict = append(e.Verdict, "These figures come from the rows that the model was trained on; new tasks will score worse.")
	}
	e.Warnings = w.List()
	return e
}
