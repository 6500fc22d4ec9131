package model

import (
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/task"
)

// mixed is the classical mixed model: a population mean and random effects, with a Gaussian process
// for the rest. All tasks share the hyperparameters; a task's evidence weighs the components.
type mixed struct {
	Population population
	Regression regression
	Objective  objective
}

func newMixed(s Settings, shape *task.Shape) (Model, error) {
	components := []component{{ops.RBF, 1, 0.15}, {ops.Matern52, 1.5, 0.3}, {ops.Exponential, 0.5, 0.2}}
	return &mixed{newPopulation(s.Width, 0, shape), newRegression(components, len(shape.Inputs)+learntPlaces, s, shape), newObjective(shape)}, nil
}

func (m *mixed) Encode(g *ops.Graph, e *Encoding) {
	hyperparameters := m.Regression.hyperparameters(g, e.Context.Groups.Tasks(), ops.Value{})
	e.Values = m.Regression.condition(e.Values, m.Population.describe(g, e.Context, e.Random), hyperparameters, e.Context)
}

func (m *mixed) Answer(g *ops.Graph, e *Encoding, targets *task.Set) Prediction {
	process := m.Process(g, e, targets)
	mean, sd, evidence := process.predict()
	return Prediction{Components: len(m.Regression.kernels), Mean: mean, SD: sd, LogWeight: evidence, Population: process.targets.mean}
}

func (m *mixed) Process(g *ops.Graph, e *Encoding, targets *task.Set) Process {
	return m.Regression.at(e.Values, e.Context.Groups, m.Population.describe(g, targets, e.Random))
}

func (m *mixed) Loss(g *ops.Graph, e *Encoding, batch *task.Batch) ops.Value {
	m.Encode(g, e)
	return m.Population.addKL(m.Objective.loss(m.Answer(g, e, &batch.Target), &batch.Target), &batch.Target)
}
