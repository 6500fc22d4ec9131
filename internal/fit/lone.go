package fit

import (
	"context"

	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/evaluate"
)

// ProcessName is that of the model of one task.
const ProcessName = "gp"

// Lone returns the model of a table that is one task, and its cross-validated scores. There is no population
// to learn, so the model is a Gaussian process that is fitted to whatever context it is given.
func (t Table) Lone(ctx context.Context, s *Settings) (*ensemble.Ensemble, *evaluate.Evaluation, error) {
	e := ensemble.OfProcess(t.Shape())
	q := t.query(e, s)
	var scorer evaluate.Scorer
	if err := scorer.Add(ctx, q, t.Values, s.splits().Folds(t.Schema, t.Data)); err != nil {
		return nil, nil, err
	}
	scores := scorer.Evaluation(ProcessName, false)
	scores.Verdict = append(scores.Verdict, "The model holds none of this task's rows. Give them, with any newer ones, as the context.")
	return e, scores, nil
}
