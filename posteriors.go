package heed

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/heed-np/heed/internal/match"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/table"
)

// taskColumns returns the columns that tell a table's tasks apart, or none if it is all one task.
func (m *Model) taskColumns(t *table.Table) ([]string, error) {
	names := m.file.Schema.Task
	xs := m.X()
	// A task column that is an x too is there either way, so only the others show what is meant.
	own := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(xs, name) })
	if len(own) > 0 && !slices.ContainsFunc(own, t.Has) {
		return nil, nil
	}
	for _, name := range names {
		if _, err := t.Column(name); err != nil {
			return nil, err
		}
	}
	return names, nil
}

// posteriors holds the contexts of many tasks, and conditions on each when it is first needed. It is
// safe for concurrent use.
type posteriors struct {
	model   *Model
	context *table.Table // nil if there is none
	keys    []string     // the context's task columns
	values  *schema.Values
	groups  *schema.Groups
	index   *match.Index
	dated   func() *datedTasks
	// threads is each task's share of the crew. A crew's other threads wait while their task is conditioned on.
	threads int
	// warnings gathers those of the context and of all that is predicted from it.
	warnings warnings
	// chunked is set once the targets are known to come in several chunks.
	chunked atomic.Bool

	mu sync.Mutex
	// tasks has an entry for each group, and a last one for tasks with no context.
	tasks []cached
	// recent lists the tasks whose posteriors may be dropped, oldest first. The others that are held
	// have pinnedRows rows in all.
	recent     []int
	pinnedRows int
}

type cached struct {
	get func() *Posterior // nil unless it is held
	// builds counts the times that the task has been conditioned on.
	builds int
	// recurs is set if later chunks are likely to ask for it.
	recurs bool
}

// Posteriors take far more memory than their rows. So only the most recent are held, which is enough
// when targets come task by task, and besides them those that will be, or keep being, asked for again.
const (
	recentTasks   = 32
	buildsToPin   = 3
	maxPinnedRows = 200_000
)

// newPosteriors reads a context, which may be nil.
func (m *Model) newPosteriors(context *table.Table, c crew) (*posteriors, error) {
	ps := &posteriors{model: m, groups: &schema.Groups{}}
	if context != nil && context.Len() > 0 {
		var err error
		ps.context = context
		if ps.keys, err = m.taskColumns(context); err != nil {
			return nil, err
		}
		if ps.groups, err = schema.Group(context, ps.keys); err != nil {
			return nil, err
		}
		if ps.values, err = m.file.Schema.Read(context); err != nil {
			return nil, err
		}
		ps.warnings.addValues(m.file.Schema, ps.values)
		ps.warnings.addLookalikes(ps.groups.Lookalikes())
		for i, rows := range ps.groups.Rows {
			if ps.groups.Keys[i] == "" && len(ps.keys) > 0 {
				ps.warnings.add(noTaskID, len(rows), "")
			} else {
				ps.warnings.add(noReading, count(rows, func(row int32) bool { return !ps.values.HasY(row) }), "")
			}
		}
	}
	ps.threads = max(cap(c)/max(len(ps.groups.Keys), 1), 1)
	ps.index, ps.dated = match.NewIndex(ps.groups.Keys), sync.OnceValue(ps.findDatedTasks)
	ps.tasks = make([]cached, len(ps.groups.Keys)+1)
	return ps, nil
}

// group gathers the rows of a table of targets by task.
func (ps *posteriors) group(at *table.Table) (*schema.Groups, error) {
	keys, err := ps.model.taskColumns(at)
	if err != nil {
		return nil, err
	}
	if ps.context != nil && at.Len() > 0 && len(keys) != len(ps.keys) {
		lacking, other := at, "the context has"
		if len(keys) > 0 {
			lacking, other = ps.context, "the rows to predict have"
		}
		return nil, lacking.Errorf(-1, "it has no task column (%s) but %s; put it in both, or in neither for one task",
			strings.Join(ps.model.file.Schema.Task, ", "), other)
	}
	groups, err := schema.Group(at, keys)
	if err == nil {
		ps.respell(at, groups)
	}
	return groups, err
}

// find returns the place in tasks of the task with a key.
func (ps *posteriors) find(key string) int {
	if i, ok := ps.index.Find(key); ok && (key != "" || len(ps.keys) == 0) {
		return i
	}
	return len(ps.groups.Keys)
}

// posterior returns the posterior of the task with a key.
func (ps *posteriors) posterior(key string) *Posterior {
	i := ps.find(key)
	ps.mu.Lock()
	t := &ps.tasks[i]
	if t.get == nil {
		ps.hold(i)
	}
	get := t.get
	ps.mu.Unlock()
	return get()
}

// noteRows takes a task's rows in a chunk. If they lie among those of others, as in a file that is sorted
// by time, the task is likely to be in the other chunks too.
func (ps *posteriors) noteRows(key string, rows []int32) {
	if ps.chunked.Load() && int(rows[len(rows)-1]-rows[0]) >= len(rows) {
		ps.mu.Lock()
		defer ps.mu.Unlock()
		ps.tasks[ps.find(key)].recurs = true
	}
}

func (ps *posteriors) hold(i int) {
	var key string
	var rows []int32
	if i < len(ps.groups.Keys) {
		key, rows = ps.groups.Keys[i], ps.groups.Rows[i]
	}
	t := &ps.tasks[i]
	t.builds++
	first := t.builds == 1
	t.get = sync.OnceValue(func() *Posterior {
		p := ps.model.condition(key, ps.values, rows, ps.threads)
		if first {
			p.review(&ps.warnings, ps.context)
		}
		return p
	})
	const overhead = 8 // of a posterior, in rows
	if size := len(rows) + overhead; (t.recurs || t.builds >= buildsToPin) && ps.pinnedRows+size <= maxPinnedRows {
		ps.pinnedRows += size
		return
	}
	if ps.recent = append(ps.recent, i); len(ps.recent) > recentTasks {
		ps.tasks[ps.recent[0]].get = nil
		ps.recent = ps.recent[1:]
	}
}

// finish returns the warnings, once all targets have been predicted.
func (ps *posteriors) finish() []Warning {
	known, none := ps.tasks[:len(ps.tasks)-1], ps.tasks[len(ps.tasks)-1]
	if none.builds > 0 && len(known) > 0 && !slices.ContainsFunc(known, func(t cached) bool { return t.builds > 0 }) {
		ps.warnings.add(unmatched, len(known), quoteTask(ps.groups.Keys[0]))
	}
	return ps.warnings.list()
}

// extend returns a table of targets with the columns of an answer. Scripts rely on those names, so a
// column of the targets that has one of them gives it up.
func (ps *posteriors) extend(at *table.Table, answer ...*table.Column) (*table.Table, error) {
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
		ps.warnings.add(renamedColumn.in(c.Name()), 1, strconv.Quote(name))
	}
	if renamed {
		return table.New(columns...)
	}
	return at.With(answer...)
}

// targets is a table of rows to predict, as read.
type targets struct {
	groups *schema.Groups
	values *schema.Values
	// readings holds the table's y, if they were asked for. They are kept apart from what a model sees.
	readings [][]float64
}

func (ps *posteriors) readTargets(at *table.Table, withY bool) (ts *targets, err error) {
	if at == nil {
		return nil, errNoTargets
	}
	s := ps.model.file.Schema
	ts = &targets{}
	if ts.groups, err = ps.group(at); err != nil {
		return nil, err
	}
	if ts.values, err = s.ReadX(at); err != nil {
		return nil, err
	}
	if withY {
		if ts.readings, err = s.ReadY(at); err != nil {
			return nil, err
		}
	}
	ps.warnings.addValues(s, ts.values)
	return ts, nil
}

var spareAnswers = sync.Pool{New: func() any { return new(answered) }}

// answer predicts the targets a piece at a time, and lends each piece to use, concurrently.
func (ps *posteriors) answer(ctx context.Context, c crew, ts *targets, use func(rows []int32, a *answered)) error {
	type piece struct {
		key  string
		rows []int32
	}
	var pieces []piece
	cut := func(whole piece) {
		for rows := range slices.Chunk(whole.rows, pieceRows) {
			pieces = append(pieces, piece{whole.key, rows})
		}
	}
	var population piece // tasks with no context share a posterior, and so can share pieces
	for task, key := range ts.groups.Keys {
		if rows := ts.groups.Rows[task]; ps.find(key) == len(ps.groups.Keys) {
			population = piece{key, append(population.rows, rows...)}
		} else {
			cut(piece{key, rows})
		}
	}
	cut(population)
	return c.each(ctx, len(pieces), func(i int) {
		ps.noteRows(pieces[i].key, pieces[i].rows)
		p, rows := ps.posterior(pieces[i].key), pieces[i].rows
		a := spareAnswers.Get().(*answered)
		p.answer(a, ts.values, rows)
		a.review(&ps.warnings)
		use(rows, a)
		a.posterior = nil
		spareAnswers.Put(a)
	})
}
