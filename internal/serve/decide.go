package serve

import (
	"cmp"
	"context"
	"net/http"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/table"
)

type whenRequest struct {
	Context   rows      `json:"context"`
	Above     limits    `json:"above"`
	Below     limits    `json:"below"`
	Quantiles []float64 `json:"quantiles"`
	Horizon   *int      `json:"horizon"`
	Seed      *uint64   `json:"seed"`
}

func (r whenRequest) rows() query { return query{Context: r.Context, untargeted: true} }

func (r *whenRequest) answer(ctx context.Context, c *call) (*table.Table, []heed.Warning, error) {
	if r.Horizon != nil && *r.Horizon < 1 {
		return nil, nil, problemf(http.StatusBadRequest, `"horizon" must be at least 1`)
	}
	return c.model.When(ctx, c.seen, heed.WhenOptions{
		Above: r.Above, Below: r.Below, Quantiles: r.Quantiles, Horizon: *cmp.Or(r.Horizon, new(0)), Seed: *cmp.Or(r.Seed, &c.Seed), Threads: c.Threads,
	})
}

type explainRequest struct {
	query
	Data rows    `json:"data"`
	Seed *uint64 `json:"seed"`
}

func (r explainRequest) rows() query {
	r.untargeted = r.Data != nil
	return r.query
}

func (r *explainRequest) answer(ctx context.Context, c *call) (*table.Table, []heed.Warning, error) {
	if r.Data == nil {
		labels := 1
		for _, y := range c.columns.Y {
			labels = max(labels, len(y.Labels))
		}
		const perPart = 2 // its name is about as long again as the y's and a number
		if err := c.checkAnswer(1, perPart*labels*len(c.model.Columns()), false); err != nil {
			return nil, nil, err
		}
		return c.model.Explain(ctx, c.seen, c.at, heed.ExplainOptions{Threads: c.Threads})
	}
	if r.Context != nil || r.At != nil || r.Grid != nil || r.Horizon != 0 {
		return nil, nil, problemf(http.StatusBadRequest, `give either "data", or "context" with "at" or "grid"`)
	}
	data, err := c.readRows("data", r.Data, c.contextKeys())
	if err == nil {
		data, err = c.withAbsent(data)
	}
	if err != nil {
		return nil, nil, err
	}
	return c.model.Importance(ctx, data, heed.EvaluateOptions{Seed: *cmp.Or(r.Seed, &c.Seed), Threads: c.Threads})
}
