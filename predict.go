package heed

import (
	"context"

	"github.com/heed-np/heed/internal/decide"
	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/predict"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/table"
)

// MaxQuantiles is the most quantiles that one prediction can give.
const MaxQuantiles = predict.MaxQuantiles

// PredictOptions choose the columns that [Model.Predict] adds. The zero value gives the defaults.
type PredictOptions struct {
	// Quantiles lists levels between 0 and 1. Nil stands for 0.05, 0.5 and 0.95.
	Quantiles []float64
	// Above and Below give, by y column, a limit whose chance of being passed is wanted. For a model
	// with one y, its name may be "".
	Above, Below map[string]float64
	// LogPDF adds the log density of the y that the targets hold.
	LogPDF bool
	// TotalBy names columns of the targets. [Model.Predict] then returns a row for each combination of them,
	// with the prediction of the sum of y over its rows.
	TotalBy []string
	// Threads is how many to use; 0 stands for all cores.
	Threads int
}

// Predict returns the rows of at, each followed for every y by the columns <y>_n (context rows used),
// <y>_mean, <y>_sd, <y>_q<level> and those that the options add.
//
// Rows of seen, which may be nil, and of at are matched by the task columns; if neither table has
// any, all rows are one task. A task with no context gets the population's prediction.
func (m *Model) Predict(ctx context.Context, seen, at *table.Table, options PredictOptions) (*table.Table, []Warning, error) {
	if len(options.TotalBy) > 0 {
		out, warnings, err := decide.Totals(ctx, m.predictor, seen, at, predict.TableOptions(options))
		return out, warningsOf(warnings), err
	}
	t, err := m.predictor.Tabulator(seen, predict.TableOptions(options))
	if err != nil {
		return nil, nil, err
	}
	out, err := t.Tabulate(ctx, at)
	if err != nil {
		return nil, nil, err
	}
	return out[0], warningsOf(t.Finish()), nil
}

// A Source gives a table a chunk at a time, and io.EOF after the last. [table.Reader] and [Grid] are sources.
type Source interface {
	Next() (*table.Table, error)
}

// PredictStream is [Model.Predict] for any number of targets. It reads, predicts and writes a few
// chunks at a time, in order. The caller closes the writer.
func (m *Model) PredictStream(ctx context.Context, seen *table.Table, at Source, out *table.Writer, options PredictOptions) ([]Warning, error) {
	if len(options.TotalBy) > 0 {
		return nil, diag.Usagef("totals need all their rows at once, so use Predict")
	}
	t, err := m.predictor.Tabulator(seen, predict.TableOptions(options))
	if err != nil {
		return nil, err
	}
	if err := t.Stream(ctx, at.Next, out); err != nil {
		return nil, err
	}
	return warningsOf(t.Finish()), nil
}

// Limits on a grid.
const (
	MaxGridRows      = schema.MaxGridRows      // read a chunk at a time
	MaxGridTableRows = schema.MaxGridTableRows // held as one table
)

// A Grid stands in for a table of targets. It has a row for each task of a context and each
// combination of steps along its axes; x columns that tasks hold constant come from the context.
type Grid struct{ inner *schema.Grid }

// Grid lays out targets for the tasks of a context, which may be nil. Each axis is "COL=A:B:STEP",
// with both ends included, "COL=V" for one value, or "COL=A,B" for some labels. A step between dates is
// in days, or has a unit: 30s, 15m, 6h, 7d, 2w, 3mo or 1y.
func (m *Model) Grid(context *table.Table, axes ...string) (*Grid, error) {
	c, err := m.file.Schema.ReadContext(context)
	if err != nil {
		return nil, err
	}
	inner, err := c.Grid(axes)
	if err != nil {
		return nil, err
	}
	return &Grid{inner: inner}, nil
}

// Horizon lays out, for each task of a context, so many steps after its last reading, on its own calendar.
func (m *Model) Horizon(context *table.Table, steps int) (*Grid, error) {
	c, err := m.file.Schema.ReadContext(context)
	if err != nil {
		return nil, err
	}
	inner, err := c.Horizon(steps)
	if err != nil {
		return nil, err
	}
	return &Grid{inner: inner}, nil
}

// Len returns the number of rows.
func (g *Grid) Len() int { return g.inner.Len() }

// Table returns all the rows.
func (g *Grid) Table() (*table.Table, error) { return g.inner.Table() }

// Next returns the next few thousand rows, and io.EOF after the last. It makes a grid a [Source].
func (g *Grid) Next() (*table.Table, error) { return g.inner.Next() }
