package heed

import (
	"context"

	"github.com/heed-np/heed/internal/decide"
	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/predict"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/table"
)

// A Posterior is a model that has read one task's observations. It is safe for concurrent use.
type Posterior struct{ inner *predict.Single }

// Condition reads the observations of one task. They may be nil or have no rows, which gives the
// population's predictions. For a table of many tasks, use [Model.Predict].
func (m *Model) Condition(seen *table.Table) (*Posterior, error) {
	c, err := m.file.Schema.ReadContext(seen)
	if err != nil {
		return nil, err
	}
	return newPosterior(m.predictor.Single(c))
}

func newPosterior(inner *predict.Single, err error) (*Posterior, error) {
	if err != nil {
		return nil, err
	}
	return &Posterior{inner: inner}, nil
}

// Used returns, for each y, the number of the context's rows that were used.
func (p *Posterior) Used() (used []int) {
	for output := range p.inner.Schema.Y {
		used = append(used, p.inner.Used(output))
	}
	return used
}

// Warnings returns those about the context.
func (p *Posterior) Warnings() []Warning {
	var w diag.Warnings
	p.inner.Review(&w)
	return warningsOf(w.List())
}

// Predict returns a prediction for each row of at, which needs only the x columns.
func (p *Posterior) Predict(at *table.Table) (Predictions, error) {
	v, err := p.inner.Seen.ReadTargets(at)
	if err != nil {
		return nil, err
	}
	return p.predict(v, at), nil
}

func (p *Posterior) predict(v *schema.Values, at *table.Table) Predictions {
	answers, all := p.inner.Predict(v, at), make(Predictions, v.Len())
	for row := range all {
		all[row] = Prediction{all: answers, row: row}
	}
	return all
}

// Sample draws n coherent curves through the rows of at. A curve holds the y of each row in turn.
func (p *Posterior) Sample(ctx context.Context, at *table.Table, n int, seed uint64) ([][]float64, error) {
	v, err := p.inner.Seen.ReadTargets(at)
	if err != nil {
		return nil, err
	}
	return decide.Curves(ctx, p.inner.Posterior, v, n, seed)
}

// MaxAttentionRows is the most targets whose attention can be asked for at once.
const MaxAttentionRows = predict.MaxAttentionRows

// Attention returns where the model's first network looks: for each row of at, a weight for each row
// that the posterior was given, averaged over the heads. Rows that were not used weigh nothing.
func (p *Posterior) Attention(at *table.Table) ([][]float64, error) {
	v, err := p.inner.Seen.ReadTargets(at)
	if err != nil {
		return nil, err
	}
	return p.inner.Weights(v)
}
