package heed

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/fit"
	"github.com/heed-np/heed/internal/modelfile"
)

// The model of series gets one part in onwardParts of a time limit, and otherwise at most onwardSteps.
const onwardParts, onwardSteps, onwardNetworks = 5, 600, 4

// trainOnward trains the small model of series that forecasts past the last date of training, and words its
// backtests. It keeps no checkpoint: a resumed run trains it afresh.
func trainOnward(ctx context.Context, series fit.Table, s fit.Settings, limit time.Duration) (_ *modelfile.Model, verdict []string, _ error) {
	s.Start, s.Time, s.Started, s.Checkpoint, s.Resume = time.Now(), limit, nil, "", false
	if limit == 0 {
		s.Steps = min(cmp.Or(s.Steps, onwardSteps), onwardSteps)
	}
	s.Ensemble = min(cmp.Or(s.Ensemble, onwardNetworks), onwardNetworks)
	result, err := fit.Run(ctx, series, s)
	if err != nil {
		return nil, nil, err
	}
	scores, err := series.Scores(context.WithoutCancel(ctx), result)
	if err != nil {
		return nil, nil, err
	}
	verdict = []string{fmt.Sprintf("Those figures are for the dates of training. A task whose readings reach the last of them is forecast by a small model of series, "+
		"trained for %s ahead and backtested on the latest readings; training with a horizon learns for longer.", diag.Plural(series.Schema.Series.Horizon, "step"))}
	for _, line := range scores.Verdict[:len(scores.Verdict)-1] { // the last says that they are backtests
		verdict = append(verdict, "Past the end. "+line)
	}
	return &modelfile.Model{Schema: series.Schema, Ensemble: result.Ensemble}, verdict, nil
}
