package heed

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/internal/match"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/table"
)

// MaxQuantiles is the most quantiles that one prediction can give.
const MaxQuantiles = 200

// PredictOptions choose the columns that [Model.Predict] adds. The zero value gives the defaults.
type PredictOptions struct {
	// Quantiles lists levels between 0 and 1. Nil stands for 0.05, 0.5 and 0.95.
	Quantiles []float64
	// Above and Below give, by y column, a limit whose chance of being passed is wanted. For a model
	// with one y, its name may be "".
	Above, Below map[string]float64
	// LogPDF adds the log density of the y that the targets hold.
	LogPDF bool
	// Threads is how many to use; 0 stands for all cores.
	Threads int
}

// Predict returns the rows of at, each followed for every y by the columns <y>_n (context rows used),
// <y>_mean, <y>_sd, <y>_q<level> and those that the options add.
//
// Rows of seen, which may be nil, and of at are matched by the task columns; if neither table has
// any, all rows are one task. A task with no context gets the population's prediction.
func (m *Model) Predict(ctx context.Context, seen, at *table.Table, options PredictOptions) (*table.Table, []Warning, error) {
	p, err := m.newPredictor(seen, options)
	if err != nil {
		return nil, nil, err
	}
	out, err := p.predict(ctx, at)
	if err != nil {
		return nil, nil, err
	}
	return out, p.finish(), nil
}

// A Source gives a table a chunk at a time, and io.EOF after the last. [table.Reader] and [Grid] are sources.
type Source interface {
	Next() (*table.Table, error)
}

// PredictStream is [Model.Predict] for any number of targets. It reads, predicts and writes a few
// chunks at a time, in order. The caller closes the writer.
func (m *Model) PredictStream(ctx context.Context, seen *table.Table, at Source, out *table.Writer, options PredictOptions) ([]Warning, error) {
	p, err := m.newPredictor(seen, options)
	if err != nil {
		return nil, err
	}
	m.Declare(out)
	work, stop := context.WithCancel(ctx)
	defer stop()
	queue := make(chan promise, cap(p.crew))
	go p.enqueue(work, at, out, queue)
	for {
		select {
		case <-ctx.Done(): // the source may be waiting for input that never comes
			return nil, ctx.Err()
		case next, more := <-queue:
			if !more {
				if err = cmp.Or(err, ctx.Err()); err != nil {
					return nil, err
				}
				return p.finish(), nil
			}
			// After a fault the queue is still drained, so that no work outlives the call.
			encoded, chunkErr := next()
			if err = cmp.Or(err, chunkErr); err == nil {
				err = out.WriteEncoded(encoded)
			}
			if err != nil {
				stop()
			}
		}
	}
}

// A promise waits for a chunk's bytes.
type promise func() (*table.Encoded, error)

// enqueue starts work on each chunk in turn. The queue keeps their order and bounds their number.
func (p *predictor) enqueue(ctx context.Context, at Source, out *table.Writer, queue chan<- promise) {
	defer close(queue)
	for chunks := 1; ctx.Err() == nil; chunks++ {
		chunk, err := at.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		p.chunked.Store(chunks > 1)
		next := sync.OnceValues(func() (*table.Encoded, error) {
			if err != nil {
				return nil, err
			}
			return p.encode(ctx, chunk, out)
		})
		select {
		case queue <- next:
			go next() //nolint:errcheck // the writer calls it again for the result
		case <-ctx.Done():
		}
		if err != nil {
			return
		}
	}
}

// Declare tells a writer what the model's task and x columns hold, so that formats with types store them as that.
func (m *Model) Declare(w *table.Writer) {
	for _, name := range m.file.Schema.Task {
		w.Declare(name, table.Format{Kind: table.Label})
	}
	for _, x := range m.file.Schema.X {
		w.Declare(x.Name, x.Format)
	}
}

// predictor adds predictions to tables of targets. It is safe for concurrent use.
type predictor struct {
	*posteriors
	crew         crew
	levels       []float64
	above, below []float64 // for each output; NaN if there is no limit
	logPDF       bool
}

func (m *Model) newPredictor(seen *table.Table, o PredictOptions) (p *predictor, err error) {
	p = &predictor{levels: o.Quantiles, logPDF: o.LogPDF}
	if p.levels == nil {
		p.levels = []float64{0.05, 0.5, 0.95}
	}
	if len(p.levels) > MaxQuantiles {
		return nil, usagef("there are %d quantiles, and the limit is %d", len(p.levels), MaxQuantiles)
	}
	for i, level := range p.levels {
		if !(level > 0 && level < 1) {
			return nil, usagef("the quantile %v is not between 0 and 1; for 90%%, write 0.9", level)
		} else if slices.Contains(p.levels[:i], level) {
			return nil, usagef("the quantile %v is listed twice", level)
		}
	}
	if p.above, err = m.limits("above", o.Above); err != nil {
		return nil, err
	}
	if p.below, err = m.limits("below", o.Below); err != nil {
		return nil, err
	}
	if p.crew, err = newCrew(o.Threads); err != nil {
		return nil, err
	}
	p.posteriors, err = m.newPosteriors(seen, p.crew)
	return p, err
}

// limits returns a limit for each output, NaN where none is given.
func (m *Model) limits(flag string, given map[string]float64) ([]float64, error) {
	limits := slices.Repeat([]float64{math.NaN()}, len(m.file.Schema.Y))
	for name, limit := range given {
		i, ok := match.NewIndex(m.Y()).Find(name)
		switch {
		case name == "" && len(limits) == 1:
			i = 0
		case !ok:
			return nil, usagef("--%s takes COL=V, where COL is one of %s", flag, strings.Join(m.Y(), ", "))
		}
		if math.IsNaN(limit) || !math.IsNaN(limits[i]) {
			return nil, usagef("--%s takes one number for %s", flag, m.Y()[i])
		}
		limits[i] = limit
	}
	return limits, nil
}

func (p *predictor) encode(ctx context.Context, at *table.Table, w *table.Writer) (encoded *table.Encoded, err error) {
	out, err := p.predict(ctx, at)
	if err == nil {
		p.crew.do(func() { encoded, err = w.Encode(out) })
	}
	return encoded, err
}

func (p *predictor) predict(ctx context.Context, at *table.Table) (*table.Table, error) {
	var ts *targets
	var err error
	if p.crew.do(func() { ts, err = p.readTargets(at, p.logPDF) }); err != nil {
		return nil, err
	}
	outputs := make([]figures, len(p.above))
	for i := range outputs {
		outputs[i] = p.newFigures(i, at.Len())
	}
	err = p.answer(ctx, p.crew, ts, func(rows []int32, a *answered) {
		for output := range outputs {
			p.fill(&outputs[output], output, rows, a, ts.readings)
		}
	})
	if err != nil {
		return nil, err
	}
	var columns []*table.Column
	for i := range outputs {
		columns = append(columns, p.columns(&outputs[i], &p.model.file.Schema.Y[i])...)
	}
	return p.extend(at, columns...)
}

// figures holds one output's new columns. Those that are not wanted are nil.
type figures struct {
	used                           []int
	mean, sd, above, below, logPDF []float64
	quantiles                      [][]float64
}

func (p *predictor) newFigures(output, rows int) figures {
	column := func(wanted bool) []float64 {
		if !wanted {
			return nil
		}
		return make([]float64, rows)
	}
	f := figures{
		used: make([]int, rows), mean: column(true), sd: column(true), logPDF: column(p.logPDF),
		above: column(!math.IsNaN(p.above[output])), below: column(!math.IsNaN(p.below[output])),
	}
	for range p.levels {
		f.quantiles = append(f.quantiles, column(true))
	}
	return f
}

func (p *predictor) fill(f *figures, output int, rows []int32, a *answered, readings [][]float64) {
	quantiles := make([]float64, len(p.levels))
	for i, row := range rows {
		d := a.at(i, output)
		f.used[row] = a.posterior.inner.Readings[output]
		f.mean[row], f.sd[row] = d.Moments()
		d.Quantiles(quantiles, p.levels)
		for k, q := range quantiles {
			f.quantiles[k][row] = q
		}
		if f.above != nil {
			f.above[row] = d.Survival(p.above[output])
		}
		if f.below != nil {
			f.below[row] = d.CDF(p.below[output])
		}
		if f.logPDF != nil {
			if f.logPDF[row] = readings[output][row]; !math.IsNaN(f.logPDF[row]) {
				f.logPDF[row] = d.LogProb(readings[output][row])
			}
		}
	}
}

// resolution is the share of a deviation, or of a probability, that printing keeps.
const resolution = 1e-3

func (p *predictor) columns(f *figures, y *schema.Y) []*table.Column {
	steps := func(step func(row int) float64) []float64 {
		all := make([]float64, len(f.sd))
		for row := range all {
			all[row] = resolution * step(row)
		}
		return all
	}
	bySD := steps(func(row int) float64 { return f.sd[row] })
	columns := []*table.Column{
		table.Ints(y.Name+"_n", f.used),
		table.Rounded(y.Name+"_mean", f.mean, bySD),
		table.Rounded(y.Name+"_sd", f.sd, bySD),
	}
	for k, q := range f.quantiles {
		fine := bySD
		if y.Warp.Kind == dist.Log { // a low quantile may be far smaller than the deviation
			fine = steps(func(row int) float64 { return min(f.sd[row], q[row]) })
		}
		columns = append(columns, table.Rounded(y.Name+"_q"+strconv.FormatFloat(p.levels[k], 'f', -1, 64), q, fine))
	}
	chance := func(suffix string, chances []float64) {
		if chances != nil {
			const finest = 1e-6
			fine := steps(func(row int) float64 { return max(min(chances[row], 1-chances[row])/10, finest) })
			columns = append(columns, table.Rounded(y.Name+suffix, chances, fine))
		}
	}
	chance("_p_above", f.above)
	chance("_p_below", f.below)
	if f.logPDF != nil {
		columns = append(columns, table.Rounded(y.Name+"_logpdf", f.logPDF, []float64{1e-5}))
	}
	return columns
}
