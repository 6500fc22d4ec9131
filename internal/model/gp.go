package model

import (
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/task"
)

// gp is a Gaussian process for each task alone, with no population. Its hyper-parameters are
// averaged over a grid by that task's evidence; past tasks only move the grid to where it is needed.
type gp struct {
	Codes      []code
	Regression regression
	inputs     int
}

func newGP(s Settings, shape *task.Shape) (Model, error) {
	var grid []component
	for _, inverseLength := range []float64{0.4, 1.2, 3.6} {
		for _, noise := range []float64{0.05, 0.3} {
			grid = append(grid, component{ops.Matern52, inverseLength, noise})
		}
	}
	codes := newCodes(shape)
	return &gp{codes, newRegression(grid, len(shape.Inputs)+codesWidth(codes), s, shape), len(shape.Inputs)}, nil
}

func (m *gp) describe(g *ops.Graph, set *task.Set, r ops.Random) described {
	x := g.Input(set.X, set.Rows(), m.inputs)
	return described{groups: set.Groups, x: x, place: ops.Concat(x, lookUp(g, m.Codes, set, r))}
}

func (m *gp) Encode(g *ops.Graph, e *Encoding) {
	hyperparameters := m.Regression.hyperparameters(g, e.Context.Groups.Tasks(), ops.Value{})
	e.Values = m.Regression.condition(e.Values, m.describe(g, e.Context, e.Random), hyperparameters, e.Context)
}

func (m *gp) Answer(g *ops.Graph, e *Encoding, targets *task.Set) Prediction {
	mean, sd, evidence := m.Process(g, e, targets).predict()
	return Prediction{Components: len(m.Regression.kernels), Mean: mean, SD: sd, LogWeight: evidence}
}

func (m *gp) Process(g *ops.Graph, e *Encoding, targets *task.Set) Process {
	return m.Regression.at(e.Values, e.Context.Groups, m.describe(g, targets, e.Random))
}

func (m *gp) Loss(g *ops.Graph, e *Encoding, batch *task.Batch) ops.Value {
	m.Encode(g, e)
	return addCodesKL(m.Answer(g, e, &batch.Target).NLL(&batch.Target), m.Codes, &batch.Target)
}
