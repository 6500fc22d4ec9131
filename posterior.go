package heed

import (
	"runtime"
	"slices"
	"sync"

	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/match"
	"github.com/heed-np/heed/internal/parallel"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/internal/task"
	"github.com/heed-np/heed/table"
)

// A Posterior is a model that has read one task's observations. It is safe for concurrent use.
type Posterior struct {
	model *Model
	inner *ensemble.Posterior
	// key names the task. Its context is the rows of values, which are points to the networks.
	key    string
	values *schema.Values
	rows   []int32
	points task.Points
	origin float64
	// warps are the model's, less any floor that the task's own readings go below.
	warps []dist.Warp

	// For a posterior that a caller holds: how many rows were given, and their table if there was one.
	given  int
	source *table.Table
}

// Condition reads the observations of one task. They may be nil or have no rows, which gives the
// population's predictions. For a table of many tasks, use [Model.Predict].
func (m *Model) Condition(seen *table.Table) (*Posterior, error) {
	if seen == nil || seen.Len() == 0 {
		return m.condition("", nil, nil, 1), nil
	}
	key, err := m.onlyTask(seen)
	if err != nil {
		return nil, err
	}
	v, err := m.file.Schema.Read(seen)
	if err != nil {
		return nil, err
	}
	return m.conditionAll(key, v, seen), nil
}

// onlyTask returns the key of a table's task, and an error if it has several.
func (m *Model) onlyTask(t *table.Table) (string, error) {
	keys, err := m.taskColumns(t)
	if err != nil || len(keys) == 0 || t.Len() == 0 {
		return "", err
	}
	groups, err := schema.Group(t, keys)
	if err != nil {
		return "", err
	}
	if len(groups.Keys) > 1 {
		return "", t.Errorf(int(groups.Rows[1][0]), "a second task starts here, but a posterior is of one; for many, use Model.Predict")
	}
	return groups.Keys[0], nil
}

func (m *Model) conditionAll(key string, v *schema.Values, source *table.Table) *Posterior {
	p := m.condition(key, v, allRows(v.Len()), runtime.GOMAXPROCS(0))
	p.given, p.source = v.Len(), source
	return p
}

func (m *Model) condition(key string, v *schema.Values, rows []int32, threads int) *Posterior {
	s := m.file.Schema
	p := &Posterior{model: m, key: key, values: v, warps: m.warps}
	if p.rows, p.origin = s.Context(v, rows); len(p.rows) > 0 {
		s.Append(&p.points, v, p.rows, p.origin)
	}
	for i := range m.warps {
		if m.warps[i].Floor && slices.ContainsFunc(p.rows, func(row int32) bool { return v.Y[i][row] < 0 }) {
			p.warps = slices.Clone(p.warps)
			p.warps[i].Floor = false
		}
	}
	p.inner = m.file.Ensemble.ConditionOn(threads, p.points)
	return p
}

// Used returns, for each y, the number of the context's rows that were used.
func (p *Posterior) Used() []int { return slices.Clone(p.inner.Readings) }

// Warnings returns those about the context.
func (p *Posterior) Warnings() []Warning {
	var w warnings
	p.reviewAll(&w)
	return w.list()
}

// Predict returns a prediction for each row of at, which needs only the x columns.
func (p *Posterior) Predict(at *table.Table) (Predictions, error) {
	if at == nil {
		return nil, errNoTargets
	}
	v, err := p.model.file.Schema.ReadX(at)
	if err != nil {
		return nil, err
	}
	return p.predict(v, at), nil
}

// reviewTasks notes the rows of at, which may be nil, that name another task than the posterior's.
func (p *Posterior) reviewTasks(w *warnings, at *table.Table) {
	if at == nil || p.key == "" {
		return
	}
	groups, err := schema.Group(at, p.model.file.Schema.Task)
	if err != nil { // it names no tasks
		return
	}
	for i, key := range groups.Keys {
		if key != "" && match.Fold(key) != match.Fold(p.key) {
			w.add(otherTask, len(groups.Rows[i]), quoteTask(key))
		}
	}
}

var errNoTargets = usagef("there is no table of rows to predict")

// pieceRows is how many targets one thread takes at a time.
const pieceRows = 512

// predict answers the rows of v, which are those of at if that is not nil.
func (p *Posterior) predict(v *schema.Values, at *table.Table) Predictions {
	rows := allRows(v.Len())
	pieces := make([]answered, (len(rows)+pieceRows-1)/pieceRows)
	// Working out the warnings costs time that many callers would not want to spend.
	review := sync.OnceValue(func() []Warning {
		var w warnings
		p.reviewAll(&w)
		p.reviewTasks(&w, at)
		w.addValues(p.model.file.Schema, v)
		for i := range pieces {
			pieces[i].review(&w)
		}
		return w.list()
	})
	all := make(Predictions, len(rows))
	parallel.For(len(pieces), runtime.GOMAXPROCS(0), func(i int) {
		a, own := &pieces[i], rows[i*pieceRows:min((i+1)*pieceRows, len(rows))]
		p.answer(a, v, own)
		a.warnings = review
		for k, row := range own {
			all[row] = Prediction{all: a, row: k}
		}
	})
	return all
}

// answered is the predictions of some targets.
type answered struct {
	posterior *Posterior
	points    task.Points
	mixtures  ensemble.Predictions
	warnings  func() []Warning
}

// answer overwrites a with the predictions of some rows of v, whose y it does not read.
func (p *Posterior) answer(a *answered, v *schema.Values, rows []int32) {
	a.posterior = p
	a.points.Reset()
	p.model.file.Schema.Append(&a.points, &schema.Values{X: v.X}, rows, p.origin)
	p.inner.Predict(&a.mixtures, a.points)
}

func (a *answered) at(row, output int) dist.Distribution {
	return dist.Distribution{Mixture: a.mixtures.At(row, output), Warp: &a.posterior.warps[output]}
}
