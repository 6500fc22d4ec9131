package heed

import (
	"context"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/fit"
	"github.com/heed-np/heed/internal/modelfile"
	"github.com/heed-np/heed/internal/parallel"
)

// trainLone learns from a table that is one task. Starting fills in the plan's warnings.
func trainLone(ctx context.Context, t fit.Table, settings fit.Settings, cfg *Config, plan *Plan) (_ *Model, err error) {
	if cfg.Model != "" && cfg.modelName() != fit.ProcessName {
		return nil, diag.Usagef("%s learns from several tasks; name them with %s, or leave %s out", cfg.modelName(), diag.Setting("task"), diag.Setting("model"))
	}
	if settings.Threads, err = parallel.Threads(settings.Threads); err != nil {
		return nil, err
	}
	settings.Started(nil)
	members, found, err := t.Lone(ctx, &settings)
	scores, err := recast[Evaluation](found, err)
	if err != nil {
		return nil, err
	}
	m := newModel(&modelfile.Model{Schema: t.Schema, Ensemble: members}, Training{Tasks: 1, Rows: plan.Rows, Seed: settings.Seed}, scores)
	m.warnings = plan.Warnings
	return m, nil
}
