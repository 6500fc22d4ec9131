package predict

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/heed-np/heed/internal/diag"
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
	TotalBy      []string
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
	if t.Query, err = m.Query(seen, o.Threads); err != nil {
		return nil, err
	}
	for i := range m.Schema.Y {
		y := &m.Schema.Y[i]
		for _, asked := range []float64{t.Above[i], t.Below[i]} {
			if y.High != nil && !y.High.Declared && (asked > y.High.Value || t.Above[i] == y.High.Value) {
				t.Warnings.Add(schema.AskedBeyond.In(y.Name), 1, fmt.Sprint(y.High.Value))
			} else if y.Low != nil && !y.Low.Declared && (asked < y.Low.Value || t.Below[i] == y.Low.Value) {
				t.Warnings.Add(schema.AskedBeyond.In(y.Name), 1, fmt.Sprint(y.Low.Value))
			}
		}
	}
	return t, nil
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
		if m.Schema.Y[i].IsLabel() {
			return nil, diag.Usagef("%s does not apply to %s, which holds labels; predict gives the chance of each", setting, names[i])
		} else if math.IsNaN(limit) || !math.IsNaN(limits[i]) {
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
			a.Posterior, a.past = nil, nil
			spareAnswers.Put(a)
			return nil
		})
	})
	out, from := make([]*table.Table, len(tables)), 0
	for i := 0; i < len(tables) && err == nil; i++ {
		var columns []*table.Column
		for output := range outputs {
			columns = append(columns, t.columns(&outputs[output], from, from+tables[i].Len())...)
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
