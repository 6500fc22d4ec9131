package heed

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/heed-np/heed/internal/decide"
	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/table"
)

// Points is one task's observations as plain numbers. X holds the inputs of each row in turn, and Y
// the outputs; NaN is missing.
type Points struct{ X, Y []float64 }

// TrainFloats is [Train] for tasks of plain numbers. The names in cfg.X and cfg.Y say how many inputs
// and outputs a row has; left out, there is one of each, called x and y.
func TrainFloats(ctx context.Context, tasks []Points, cfg Config) (*Model, error) {
	if len(cfg.X) == 0 {
		cfg.X = []string{"x"}
	}
	if len(cfg.Y) == 0 {
		cfg.Y = []string{"y"}
	}
	if len(cfg.Task) == 0 {
		cfg.Task = []string{"task"}
	}
	var ids []int
	var x, y []float64
	for i, p := range tasks {
		rows, err := schema.CountRows(p.X, p.Y, len(cfg.X), len(cfg.Y))
		if err != nil {
			return nil, fmt.Errorf("task %d: %w", i+1, err)
		}
		ids, x, y = append(ids, slices.Repeat([]int{i + 1}, rows)...), append(x, p.X...), append(y, p.Y...)
	}
	columns := slices.Concat([]*table.Column{table.Ints(cfg.Task[0], ids)}, schema.FloatColumns(cfg.X, x), schema.FloatColumns(cfg.Y, y))
	data, err := table.New(columns...)
	if err != nil {
		return nil, err
	}
	return Train(ctx, data, cfg)
}

// TrainSimulator is [TrainFloats] on so many tasks drawn from a simulator, whose randomness follows cfg.Seed.
func TrainSimulator(ctx context.Context, tasks int, draw func(*rand.Rand) Points, cfg Config) (*Model, error) {
	if tasks < 1 || draw == nil {
		return nil, diag.Usagef("a simulator and a positive number of tasks are needed")
	}
	rng := rand.New(rand.NewPCG(cfg.Seed, 0))
	var drawn []Points
	for range tasks {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		p := draw(rng)
		drawn = append(drawn, Points{X: slices.Clone(p.X), Y: slices.Clone(p.Y)}) // it may reuse its slices
	}
	return TrainFloats(ctx, drawn, cfg)
}

// ConditionFloats is [Model.Condition] for plain numbers, laid out as in [Points] with the columns of
// [Model.X] and [Model.Y]. A date is Unix seconds, and a label must be a number.
func (m *Model) ConditionFloats(x, y []float64) (*Posterior, error) {
	return newPosterior(m.predictor.SingleFloats(x, y))
}

// PredictFloats is [Posterior.Predict] for plain numbers, laid out as for [Model.ConditionFloats].
func (p *Posterior) PredictFloats(x []float64) (Predictions, error) {
	v, err := p.inner.Schema.ReadFloats(x, nil, 0)
	if err != nil {
		return nil, err
	}
	return p.predict(v, nil), nil
}

// SampleFloats is [Posterior.Sample] for plain numbers, laid out as for [Model.ConditionFloats].
func (p *Posterior) SampleFloats(ctx context.Context, x []float64, n int, seed uint64) ([][]float64, error) {
	v, err := p.inner.Schema.ReadFloats(x, nil, 0)
	if err != nil {
		return nil, err
	}
	return decide.Curves(ctx, p.inner.Posterior, v, n, seed)
}
