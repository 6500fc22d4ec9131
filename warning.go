package heed

import "github.com/heed-np/heed/internal/diag"

// A WarningKind tells programs what a [Warning] is about.
type WarningKind string

// The kinds of warning.
const (
	// RowsSkipped: rows with no reading, or no task id, were left out.
	RowsSkipped WarningKind = "rows_skipped"
	// WithoutContext: targets of a task with no readings got the population's prediction.
	WithoutContext WarningKind = "without_context"
	// TrainingData: a model was evaluated on the rows that it was trained on.
	TrainingData WarningKind = "training_data"
	// UnmatchedContext: some tasks of the context match no target and some targets no context, or a
	// [Posterior] was asked about another task.
	UnmatchedContext WarningKind = "unmatched_context"
	// UnseenLabel: a label that training did not hold was read as a generic one.
	UnseenLabel WarningKind = "unseen_label"
	// SimilarLabels: labels or task ids differ only in letter case or spacing.
	SimilarLabels WarningKind = "similar_labels"
	// MissingX: an x that had no gaps in training is missing, and was read as a typical value.
	MissingX WarningKind = "missing_x"
	// UnusualTask: a task's readings are unlike those of any training task.
	UnusualTask WarningKind = "unusual_task"
	// Outlier: a reading that later ones or its neighbours contradict was discounted.
	Outlier WarningKind = "outlier"
	// Surprise: a task's level has jumped, or its latest readings are not what the earlier ones led the model to expect.
	Surprise WarningKind = "surprise"
	// Extrapolation: targets or context rows lie well outside the x of training.
	Extrapolation WarningKind = "extrapolation"
	// BeyondLimit: readings, or a question, lie past a limit of y that training never passed.
	BeyondLimit WarningKind = "beyond_limit"
	// FutureInput: a forecast takes an x that changes within tasks as known ahead.
	FutureInput WarningKind = "future_input"
	// IndependentTasks: totals were drawn as if tasks shared no shocks.
	IndependentTasks WarningKind = "independent_tasks"
	// RarelyReached: targets lie further along than four fifths of the training tasks got.
	RarelyReached WarningKind = "rarely_reached"
	// RenamedColumn: a column of the targets had the name of one of the answer's, and now ends in _given.
	RenamedColumn WarningKind = "renamed_column"
	// Infeasible: a suggestion may well not meet the requirements.
	Infeasible WarningKind = "infeasible"
	// StartedAfresh: there was no checkpoint to resume.
	StartedAfresh WarningKind = "started_afresh"
)

// A Warning tells of something that did not stop the work but bears on how far to trust it. One
// warning stands for all cases of its kind in a column.
type Warning struct {
	Kind   WarningKind `json:"kind"`
	Column string      `json:"column,omitempty"`
	// Count is the number of rows, or for UnusualTask and Surprise of tasks, that it applies to.
	Count   int    `json:"count,omitempty"`
	Message string `json:"message"`
}

func (w Warning) String() string { return w.Message }

func warningsOf(found []diag.Warning) (warnings []Warning) {
	for _, w := range found {
		warnings = append(warnings, Warning{Kind: WarningKind(w.Kind), Column: w.Column, Count: w.Count, Message: w.Message})
	}
	return warnings
}
