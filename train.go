package heed

import (
	"context"
	"time"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/fit"
	"github.com/heed-np/heed/internal/modelfile"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/table"
)

// A Plan says how the training data were understood.
type Plan struct {
	Tasks, Rows int
	Columns     Columns
	Warnings    []Warning
}

// Progress says how far training has come.
type Progress struct {
	// Step of Steps have been taken by each network; Done is their ratio. Under a time limit, Steps is
	// an estimate, and training may stop before it when more steps no longer help. They start again
	// for the model of series that goes on past the last date of training.
	Step, Steps int
	Done        float64
	// Loss is the recent training loss of a task.
	Loss float64
}

// Training records how a model was trained, with the choices that were left to the data filled in.
type Training struct {
	Tasks       int       `json:"tasks" toml:"-"`
	Rows        int       `json:"rows" toml:"-"`
	Seed        uint64    `json:"seed" toml:"seed"`
	Steps       int       `json:"steps" toml:"steps"`
	Ensemble    int       `json:"ensemble" toml:"ensemble"`
	Batch       int       `json:"batch" toml:"batch"`
	ContextSize Range     `json:"context_size,omitzero" toml:"context_size,omitempty"`
	TargetSize  Range     `json:"target_size,omitzero" toml:"target_size,omitempty"`
	Plain       bool      `json:"plain" toml:"plain"`
	Optimiser   Optimiser `json:"optimiser" toml:"optimiser"`
}

// Train learns from a table of past tasks, with a row for each observation. It holds tasks out in order
// to calibrate and score the model; [Model.Describe] gives the scores. If ctx is cancelled, it saves
// any checkpoint and returns an error that wraps the cause.
func Train(ctx context.Context, data *table.Table, cfg Config) (*Model, error) {
	return train(ctx, data, cfg, cfg.roles(), true)
}

// train also learns to forecast past the last date of training, if onward is set and the data have one.
func train(ctx context.Context, data *table.Table, cfg Config, roles schema.Roles, onward bool) (*Model, error) {
	start := time.Now()
	settings, err := cfg.settings()
	if err != nil {
		return nil, err
	}
	s, d, err := schema.Learn(data, roles)
	if err != nil {
		return nil, err
	}
	plan := Plan{Tasks: len(d.Tasks), Rows: d.Len(), Columns: describeColumns(s)}
	settings.Start, settings.Started = start, func(more []diag.Warning) {
		if plan.Warnings = warningsOf(append(d.Warnings.List(), more...)); cfg.Started != nil {
			cfg.Started(plan)
		}
	}
	if cfg.Progress != nil {
		settings.Progress = func(p fit.Progress) { cfg.Progress(Progress(p)) }
	}
	tasks := fit.Table{Schema: s, Data: d}
	if roles.Lone() {
		return trainLone(ctx, tasks, settings, &cfg, &plan)
	}
	var series fit.Table
	if onward && !cfg.Plain && !roles.OneAxis {
		if series.Schema, series.Data = s.Onward(d); series.Schema != nil {
			settings.Time -= cfg.Time / onwardParts
		}
	}
	result, err := fit.Run(ctx, tasks, settings)
	if err != nil {
		return nil, err
	}
	scores, err := recast[Evaluation](tasks.Scores(context.WithoutCancel(ctx), result))
	if err != nil {
		return nil, err
	}
	file, used := &modelfile.Model{Schema: s, Ensemble: result.Ensemble}, &result.Settings
	if series.Schema != nil {
		var verdict []string
		settings.Threads = used.Threads // a resumed run keeps those that it began with
		if file.Onward, verdict, err = trainOnward(ctx, series, settings, cfg.Time/onwardParts); err != nil {
			return nil, err
		}
		scores.Verdict = append(scores.Verdict, verdict...)
	}
	m := newModel(file, Training{
		Tasks: plan.Tasks, Rows: plan.Rows, Seed: used.Seed, Steps: used.Steps, Ensemble: used.Ensemble, Batch: used.Batch,
		ContextSize: Range(used.ContextSize), TargetSize: Range(used.TargetSize), Plain: used.Plain, Optimiser: Optimiser(used.Optimiser),
	}, scores)
	m.warnings, m.checkpoint = plan.Warnings, cfg.Checkpoint
	return m, nil
}
