package predict

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/internal/match"
	"github.com/heed-np/heed/internal/parallel"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/table"
)

// MaxQuantiles is the most quantiles that one prediction can give.
const MaxQuantiles = 200

// TableOptions are heed.PredictOptions.
type TableOptions struct {
	Quantiles    []float64
	Above, Below map[string]float64
	LogPDF       bool
	Threads      int
}

// A Tabulator adds columns of predictions to tables of targets.
type Tabulator struct {
	*Query
	// Above and Below have a limit for each output, or NaN.
	Above, Below []float64
	levels       []float64
	logPDF       bool
}

// Tabulator checks the options and reads a context, which may be nil.
func (m *Model) Tabulator(seen *table.Table, o TableOptions) (t *Tabulator, err error) {
	t = &Tabulator{levels: o.Quantiles, logPDF: o.LogPDF}
	if t.levels == nil {
		t.levels = []float64{0.05, 0.5, 0.95}
	}
	if len(t.levels) > MaxQuantiles {
		return nil, diag.Usagef("there are %d quantiles, and the limit is %d", len(t.levels), MaxQuantiles)
	}
	for i, level := range t.levels {
		if !(level > 0 && level < 1) {
			return nil, diag.Usagef("the quantile %v is not between 0 and 1; for 90%%, write 0.9", level)
		} else if slices.Contains(t.levels[:i], level) {
			return nil, diag.Usagef("the quantile %v is listed twice", level)
		}
	}
	if t.Above, err = m.limits("above", o.Above); err != nil {
		return nil, err
	}
	if t.Below, err = m.limits("below", o.Below); err != nil {
		return nil, err
	}
	t.Query, err = m.Query(seen, o.Threads)
	return t, err
}

// limits returns a limit for each output, NaN where none is given.
func (m *Model) limits(setting diag.Setting, given map[string]float64) ([]float64, error) {
	names := m.Schema.Names(schema.Output)
	limits := slices.Repeat([]float64{math.NaN()}, len(names))
	for name, limit := range given {
		i, ok := match.NewIndex(names).Find(name)
		switch {
		case name == "" && len(limits) == 1:
			i = 0
		case !ok:
			return nil, diag.Usagef("%s takes COL=V, where COL is one of %s", setting, strings.Join(names, ", "))
		}
		if math.IsNaN(limit) || !math.IsNaN(limits[i]) {
			return nil, diag.Usagef("%s takes one number for %s", setting, names[i])
		}
		limits[i] = limit
	}
	return limits, nil
}

var spareAnswers = sync.Pool{New: func() any { return new(Answer) }}

// Tabulate returns each table with the predictions of its rows. A task is conditioned on once for them all.
func (t *Tabulator) Tabulate(ctx context.Context, tables ...*table.Table) ([]*table.Table, error) {
	ts, err := t.Read(t.logPDF, tables...)
	if err != nil {
		return nil, err
	}
	outputs := make([]figures, len(t.Above))
	for i := range outputs {
		outputs[i] = t.newFigures(i, ts.Values.Len())
	}
	tasks := t.balance(ts)
	err = t.Each(ctx, tasks, func(i int, p *Posterior, threads int) error {
		pieces := slices.Collect(slices.Chunk(tasks[i].Targets, t.PieceRows()))
		return parallel.Try(ctx, len(pieces), threads, func(k int) error {
			a := spareAnswers.Get().(*Answer)
			p.Answer(a, ts.Values, pieces[k])
			a.Review(&t.Warnings)
			for output := range outputs {
				t.fill(&outputs[output], output, pieces[k], a, ts.Values)
			}
			a.Posterior = nil
			spareAnswers.Put(a)
			return nil
		})
	})
	out, from := make([]*table.Table, len(tables)), 0
	for i := 0; i < len(tables) && err == nil; i++ {
		var columns []*table.Column
		for output := range outputs {
			columns = append(columns, t.columns(&outputs[output], &t.Schema.Y[output], from, from+tables[i].Len())...)
		}
		out[i], err = t.Extend(tables[i], columns...)
		from += tables[i].Len()
	}
	return out, err
}

// balance joins the tasks with no context, which share a posterior, and cuts up any whose targets would
// keep one thread busy long after the others.
func (t *Tabulator) balance(ts *Targets) (tasks []Task) {
	population := -1
	for _, task := range ts.Tasks {
		if task.asked == nil && population >= 0 {
			tasks[population].Targets = append(tasks[population].Targets, task.Targets...)
			continue
		} else if task.asked == nil {
			population = len(tasks)
		}
		tasks = append(tasks, task)
	}
	for i, count := 0, len(tasks); i < count && count > 1; i++ {
		// Conditioning again costs about as much as answering a few times the context's rows.
		for most := max(ts.Values.Len()/t.Threads/2, 8*len(tasks[i].Rows), t.PieceRows()); len(tasks[i].Targets) > most; {
			part := tasks[i]
			part.Targets, tasks[i].Targets = part.Targets[:most], part.Targets[most:]
			tasks = append(tasks, part)
		}
	}
	return tasks
}

// figures holds one output's new columns. Those that are not wanted are nil.
type figures struct {
	used                           []int
	mean, sd, above, below, logPDF []float64
	quantiles                      [][]float64
}

func (t *Tabulator) newFigures(output, rows int) figures {
	column := func(wanted bool) []float64 {
		if !wanted {
			return nil
		}
		return make([]float64, rows)
	}
	f := figures{
		used: make([]int, rows), mean: column(true), sd: column(true), logPDF: column(t.logPDF),
		above: column(!math.IsNaN(t.Above[output])), below: column(!math.IsNaN(t.Below[output])),
	}
	for range t.levels {
		f.quantiles = append(f.quantiles, column(true))
	}
	return f
}

func (t *Tabulator) fill(f *figures, output int, rows []int32, a *Answer, v *schema.Values) {
	quantiles := make([]float64, len(t.levels))
	for i, row := range rows {
		d := a.At(i, output)
		f.used[row] = a.Posterior.Readings[output]
		f.mean[row], f.sd[row] = d.Moments()
		d.Quantiles(quantiles, t.levels)
		for k, q := range quantiles {
			f.quantiles[k][row] = q
		}
		if f.above != nil {
			f.above[row] = d.Survival(t.Above[output])
		}
		if f.below != nil {
			f.below[row] = d.CDF(t.Below[output])
		}
		if f.logPDF != nil {
			if f.logPDF[row] = v.Y[output][row]; !math.IsNaN(f.logPDF[row]) {
				f.logPDF[row] = d.LogProb(v.Y[output][row])
			}
		}
	}
}

// Resolution is the share of a deviation, or of a probability, that printing keeps.
const Resolution = 1e-3

// columns returns the figures of some rows.
func (t *Tabulator) columns(f *figures, y *schema.Y, from, to int) []*table.Column {
	columns := []*table.Column{table.Ints(y.Name+"_n", f.used[from:to])}
	add := func(suffix string, values []float64, step func(row int) float64) {
		if values != nil {
			steps := make([]float64, to-from)
			for i := range steps {
				steps[i] = Resolution * step(from+i)
			}
			columns = append(columns, table.Rounded(y.Name+suffix, values[from:to], steps))
		}
	}
	bySD := func(row int) float64 { return f.sd[row] }
	add("_mean", f.mean, bySD)
	add("_sd", f.sd, bySD)
	for k, q := range f.quantiles {
		step := bySD
		if y.Warp.Kind == dist.Log { // a low quantile may be far smaller than the deviation
			step = func(row int) float64 { return min(f.sd[row], math.Abs(q[row])) }
		}
		add("_q"+strconv.FormatFloat(t.levels[k], 'f', -1, 64), q, step)
	}
	const finest = 1e-6
	add("_p_above", f.above, func(row int) float64 { return max(min(f.above[row], 1-f.above[row])/10, finest) })
	add("_p_below", f.below, func(row int) float64 { return max(min(f.below[row], 1-f.below[row])/10, finest) })
	add("_logpdf", f.logPDF, func(int) float64 { return 0.01 })
	return columns
}
