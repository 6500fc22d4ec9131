package heed

import (
	"context"

	"github.com/heed-np/heed/internal/decide"
	"github.com/heed-np/heed/table"
)

// WhenOptions say what [Model.When] looks for. A limit is needed.
type WhenOptions struct {
	// Above and Below give the limit of one y, as in [PredictOptions]. Both together give a range to leave.
	Above, Below map[string]float64
	// Quantiles lists levels between 0 and 1. Nil stands for 0.05, 0.5 and 0.95.
	Quantiles []float64
	// Horizon is how many steps past each task's last reading to look. The default is as far as training reached.
	Horizon int
	Seed    uint64
	// Threads is how many to use; 0 stands for all cores.
	Threads int
}

// When says when each task's level will first pass a limit, along the x that orders the rows. It returns
// a row for each task of seen, the soonest first: its task columns, <x>_last (of its last reading),
// <x>_q<level>, and p_crossed, the chance of passing within the horizon. A quantile past that is missing.
func (m *Model) When(ctx context.Context, seen *table.Table, options WhenOptions) (*table.Table, []Warning, error) {
	out, warnings, err := decide.When(ctx, m.predictor, seen, decide.WhenOptions(options))
	return out, warningsOf(warnings), err
}
