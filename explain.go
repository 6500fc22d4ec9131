package heed

import (
	"cmp"
	"context"

	"github.com/heed-np/heed/internal/decide"
	"github.com/heed-np/heed/internal/evaluate"
	"github.com/heed-np/heed/internal/task"
	"github.com/heed-np/heed/table"
)

// ExplainOptions say how [Model.Explain] works. The zero value gives the defaults.
type ExplainOptions struct {
	// Threads is how many to use; 0 stands for all cores.
	Threads int
}

// Explain returns the rows of at with <y>_mean, and parts that sum to it: <y>_base, the mean of training;
// <y>_from_<column> for each input; and <y>_from_context, what the task's own readings add. The parts of
// the x are Shapley values. For labels, each chance <y>_p_<label> is explained in the same way.
func (m *Model) Explain(ctx context.Context, seen, at *table.Table, options ExplainOptions) (*table.Table, []Warning, error) {
	out, warnings, err := decide.Explain(ctx, m.predictor, seen, at, options.Threads)
	return out, warningsOf(warnings), err
}

// Importance says how much the model relies on each input, and on the context, over tasks that it splits as
// [Model.Evaluate] does. It returns the columns y, input, error (the CRPS, or for labels the Brier or ranked
// probability score), rise (in that error without the input) and stderr (of the rise), the greatest rise first.
func (m *Model) Importance(ctx context.Context, data *table.Table, options EvaluateOptions) (*table.Table, []Warning, error) {
	splits := evaluate.Splits{
		ContextSize: task.Range(cmp.Or(options.ContextSize, m.training.ContextSize)), TargetSize: task.Range(m.training.TargetSize), Seed: options.Seed,
	}
	out, warnings, err := evaluate.Importance(ctx, m.predictor, data, splits, options.Threads)
	return out, warningsOf(warnings), err
}
