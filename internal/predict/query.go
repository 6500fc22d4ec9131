package predict

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/parallel"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/table"
)

// A Query answers rows of many tasks from one table of contexts, and gathers the warnings.
type Query struct {
	*Model
	Seen     *schema.Context
	Threads  int
	Goal     *Goal
	Warnings diag.Warnings

	// asked marks the context's tasks that some target has matched, and strangers that some target matched none.
	asked     []atomic.Bool
	strangers bool
}

// Query reads a context, which may be nil. Zero threads stands for all cores.
func (m *Model) Query(seen *table.Table, threads int) (q *Query, err error) {
	q = &Query{Model: m}
	if q.Threads, err = parallel.Threads(threads); err != nil {
		return nil, err
	}
	if q.Seen, err = m.Schema.ReadContext(seen); err != nil {
		return nil, err
	}
	q.Seen.Review(&q.Warnings)
	q.asked = make([]atomic.Bool, len(q.Seen.Keys))
	return q, nil
}

// Targets is rows to predict, by task.
type Targets struct {
	// Values holds their y too, if those were asked for. No model sees them.
	Values *schema.Values
	Tasks  []Task
}

// A Task is some targets and their context.
type Task struct {
	Context
	Targets []int32
	// asked is the mark of its context, if that is one of the query's.
	asked *atomic.Bool
}

// Read reads the rows of one or more tables, as if they were one.
func (q *Query) Read(withY bool, tables ...*table.Table) (*Targets, error) {
	values, groups, found := make([]*schema.Values, len(tables)), make([]*schema.Groups, len(tables)), make([][]int, len(tables))
	err := parallel.Try(context.Background(), len(tables), q.Threads, func(i int) (err error) {
		if tables[i] == nil {
			return schema.ErrNoTargets
		}
		if groups[i], found[i], err = q.Seen.Match(tables[i]); err != nil {
			return err
		}
		if values[i], err = q.Seen.ReadTargets(tables[i]); err == nil && withY {
			err = q.Schema.ReadY(tables[i], values[i])
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	ts, places, first := &Targets{Values: schema.Join(values)}, map[string]int{}, int32(0)
	for i, v := range values {
		q.Schema.Review(&q.Warnings, v)
		for k, key := range groups[i].Keys {
			if _, known := places[key]; !known {
				places[key], ts.Tasks = len(ts.Tasks), append(ts.Tasks, q.task(key, found[i][k]))
			}
			t := &ts.Tasks[places[key]]
			for _, row := range groups[i].Rows[k] {
				t.Targets = append(t.Targets, first+row)
			}
		}
		first += int32(v.Len())
	}
	return ts, nil
}

func (q *Query) task(key string, place int) Task {
	if place < 0 {
		q.strangers = true
		return Task{Context: Context{Key: key, Goal: q.Goal}}
	}
	return Task{Context: Context{Key: q.Seen.Keys[place], Values: q.Seen.Values, Rows: q.Seen.Rows[place], Goal: q.Goal}, asked: &q.asked[place]}
}

// Each is [Model.Each] for tasks that Read returned. It reviews each context once.
func (q *Query) Each(ctx context.Context, tasks []Task, use func(i int, p *Posterior, threads int) error) error {
	contexts := make([]Context, len(tasks))
	for i := range tasks {
		contexts[i] = tasks[i].Context
	}
	return q.Model.Each(ctx, contexts, q.Threads, func(i int, p *Posterior, threads int) error {
		if asked := tasks[i].asked; asked != nil && !asked.Swap(true) {
			p.Review(&q.Warnings, q.Seen.Table)
		}
		return use(i, p, threads)
	})
}

// Finish returns the warnings, once all targets have been answered.
func (q *Query) Finish() []diag.Warning {
	for i, key := range q.Seen.Keys {
		if q.strangers && key != "" && !q.asked[i].Load() {
			q.Warnings.Add(unmatched, 1, schema.QuoteTask(key))
		}
	}
	return q.Warnings.List()
}

// Extend returns a table of targets with the columns of an answer. Scripts rely on those names, so a
// column of the targets that has one of them gives it up.
func (q *Query) Extend(at *table.Table, answer ...*table.Column) (*table.Table, error) {
	columns := slices.Concat(at.Columns(), answer)
	own := columns[:len(columns)-len(answer)]
	taken := func(among []*table.Column, name string) bool {
		return slices.ContainsFunc(among, func(c *table.Column) bool { return c.Name() == name })
	}
	renamed := false
	for i, c := range own {
		name := c.Name()
		if !taken(answer, name) {
			continue
		}
		for taken(columns, name) {
			name += "_given"
		}
		own[i], renamed = c.Named(name), true
		q.Warnings.Add(renamedColumn.In(c.Name()), 1, name)
	}
	if renamed {
		return table.New(columns...)
	}
	return at.With(answer...)
}
