package heed

import (
	"cmp"
	"context"
	"slices"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/evaluate"
	"github.com/heed-np/heed/internal/predict"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/internal/task"
	"github.com/heed-np/heed/table"
)

// EvaluateOptions say how a model is scored. The zero value gives the defaults.
type EvaluateOptions struct {
	// ContextSize is how many rows of a task [Model.Evaluate] shows the model. The default is that of training.
	ContextSize Range
	// Origins, if not 0, has Evaluate backtest each task from so many successive cut-offs.
	Origins int
	// Seed chooses its splits.
	Seed uint64
	// Threads is how many to use; 0 stands for all cores.
	Threads int
}

// Evaluate scores the model on a table of tasks that it was not trained on. Each task is split into
// context and targets a few times, in the ways that training used.
func (m *Model) Evaluate(ctx context.Context, data *table.Table, options EvaluateOptions) (*Evaluation, error) {
	splits := evaluate.Splits{
		ContextSize: task.Range(cmp.Or(options.ContextSize, m.training.ContextSize)), TargetSize: task.Range(m.training.TargetSize), Seed: options.Seed, Origins: options.Origins,
	}
	return recast[Evaluation](evaluate.Tasks(ctx, m.predictor, m.scores.Model, data, splits, options.Threads))
}

// EvaluateAt scores what [Model.Predict] would predict against the y that at holds.
func (m *Model) EvaluateAt(ctx context.Context, seen, at *table.Table, options EvaluateOptions) (*Evaluation, error) {
	return recast[Evaluation](evaluate.At(ctx, m.predictor, m.scores.Model, seen, at, options.Threads))
}

// CompareOptions say what [Compare] tries. The zero value gives the defaults.
type CompareOptions struct {
	// Models lists names from [Models]. The default is hybrid, mixed and gp.
	Models []string
	// Folds is the number of groups that tasks are dealt into, each held out in turn. The default is 3.
	Folds int
	// Progress, if set, is told of each training run, counted from 0 up to runs.
	Progress func(model string, run, runs int, p Progress)
	// Trained, if set, is handed each run's model with the rows that were held out of it.
	Trained func(model string, m *Model, held *table.Table)
}

// A Comparison is the result of cross-validating models by task.
type Comparison struct {
	// Use names the model to use: the simplest that is as good as the best.
	Use     string   `json:"use"`
	Verdict []string `json:"verdict"`
	Folds   int      `json:"folds"`
	Tasks   int      `json:"tasks"`
	// Models are in order of CRPS, best first.
	Models   []Contender `json:"models"`
	Warnings []Warning   `json:"warnings,omitempty"`
}

// A Contender is one model of a [Comparison].
type Contender struct {
	Evaluation
	// Behind holds, for each of Outputs, its CRPS less the best model's, paired task by task.
	Behind []Estimate `json:"crps_behind_best"`
	// Standing is Worse if the best model is clearly better on some output, and else AsGood.
	Standing Standing `json:"standing"`
}

// Compare cross-validates models by task, and says which to use. Each is trained as cfg says on all
// folds but one, so a budget in cfg is that of one run, and all are scored on the same splits of
// tasks that had no part in their training or calibration.
func Compare(ctx context.Context, data *table.Table, cfg Config, options CompareOptions) (*Comparison, error) {
	names := slices.Clone(options.Models)
	if len(names) == 0 {
		names = []string{"hybrid", "mixed", "gp"}
	}
	cfg.Checkpoint, cfg.Resume, cfg.Started = "", false, nil
	for i, name := range names {
		cfg.Model = name
		if names[i] = cfg.modelName(); slices.Contains(names[:i], names[i]) {
			return nil, diag.Usagef("the model %s is listed twice", names[i])
		} else if err := cfg.Check(); err != nil {
			return nil, err
		}
	}
	folds := cmp.Or(options.Folds, 3)
	if folds < 2 {
		return nil, diag.Usagef("%s must be at least 2", diag.Setting("folds"))
	}
	s, d, err := schema.Learn(data, cfg.roles())
	if err != nil {
		return nil, err
	}
	splits := evaluate.Splits{ContextSize: task.Range(cfg.ContextSize), TargetSize: task.Range(cfg.TargetSize), Seed: cfg.Seed}
	v := evaluate.CrossValidation{Models: names, Folds: folds, Threads: cfg.Threads, Splits: splits}
	v.Train = func(name string, run int, kept, held *table.Table) (*predict.Model, error) {
		if cfg.Model = name; options.Progress != nil {
			cfg.Progress = func(p Progress) { options.Progress(name, run, len(names)*folds, p) }
		}
		m, err := train(ctx, kept, cfg, cfg.roles().Pinned(s), false)
		if err != nil {
			return nil, err
		}
		if options.Trained != nil {
			options.Trained(name, m, held)
		}
		return m.predictor, nil
	}
	return recast[Comparison](v.Compare(ctx, data, s, d))
}
