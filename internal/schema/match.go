package schema

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/heed-np/heed/internal/match"
	"github.com/heed-np/heed/table"
)

// TaskColumns returns those of a model's task columns that tell a table's tasks apart: all of them, or
// none if it is one task.
func TaskColumns(t *table.Table, task, x []string) ([]string, error) {
	// A task column that is an x too is there either way, so only the others show what is meant.
	own := slices.DeleteFunc(slices.Clone(task), func(name string) bool { return slices.Contains(x, name) })
	if len(own) > 0 && !slices.ContainsFunc(own, t.Has) {
		return nil, nil
	}
	for _, name := range task {
		if _, err := t.Column(name); err != nil {
			return nil, err
		}
	}
	return task, nil
}

// A Matcher finds a context's tasks for the rows of other tables. It is safe for concurrent use.
type Matcher struct {
	// Table is the context, or nil if it has no rows.
	Table *table.Table
	Groups
	task, x []string
	// columns are the context's task columns.
	columns []string
	exact   map[string]int
	// spellings is worked out once some id does not match as typed.
	spellings func() *spellings
}

// NewMatcher groups a context, which may be nil, for a model with these task and x columns.
func NewMatcher(context *table.Table, task, x []string) (*Matcher, error) {
	m := &Matcher{task: task, x: x, exact: map[string]int{}}
	m.spellings = sync.OnceValue(m.spell)
	if context == nil || context.Len() == 0 {
		return m, nil
	}
	groups, columns, err := m.group(context)
	if err != nil {
		return nil, err
	}
	m.Table, m.Groups, m.columns = context, *groups, columns
	for i, key := range m.Keys {
		if key != "" || len(columns) == 0 {
			m.exact[key] = i
		}
	}
	return m, nil
}

func (m *Matcher) group(t *table.Table) (*Groups, []string, error) {
	columns, err := TaskColumns(t, m.task, m.x)
	if err != nil {
		return nil, nil, err
	}
	groups, err := Group(t, columns)
	return groups, columns, err
}

// Match groups a table's rows by task. For each group it returns the context's task, or -1. Ids match
// whatever their spacing, and dates whatever their spelling; letter case counts.
func (m *Matcher) Match(at *table.Table) (groups *Groups, found []int, err error) {
	groups, columns, err := m.group(at)
	if err != nil {
		return nil, nil, err
	}
	if m.Table != nil && at.Len() > 0 && len(columns) != len(m.columns) {
		lacking, other := at, "the context has"
		if len(columns) > 0 {
			lacking, other = m.Table, "the rows to predict have"
		}
		return nil, nil, lacking.Errorf(-1, "it has no task column (%s) but %s; put it in both, or in neither for one task", strings.Join(m.task, ", "), other)
	}
	var tidy []string
	for i, key := range groups.Keys {
		task, ok := m.exact[key]
		if !ok && key != "" && m.Table != nil {
			s := m.spellings()
			if tidy == nil {
				tidy = s.keys(at, groups, columns)
			}
			task, ok = s.tidy[tidy[i]]
			if twin, padded := s.unpadded[unpad(tidy[i])]; !ok && padded && !slices.Contains(groups.Keys, m.Keys[twin]) {
				return nil, nil, at.Errorf(int(groups.Rows[i][0]), "the task %s is %s in the context; spell the ids alike in both, as text if a spreadsheet drops their zeros",
					QuoteTask(key), QuoteTask(m.Keys[twin]))
			}
		}
		if !ok {
			task = -1
		}
		found = append(found, task)
	}
	return groups, found, nil
}

// spellings knows a context's tasks by ids that another file may spell otherwise.
type spellings struct {
	// dates has the format of each task column that holds dates.
	dates map[string]table.Format
	// tidy and unpadded give the task with a key, which in tidy is -1 if several have it.
	tidy, unpadded map[string]int
}

func (m *Matcher) spell() *spellings {
	s := &spellings{dates: map[string]table.Format{}, tidy: map[string]int{}, unpadded: map[string]int{}}
	for _, name := range m.columns {
		column, _ := m.Table.Column(name) // the context has been grouped by it
		if f, err := column.Infer(); err == nil && f.Kind == table.Date {
			s.dates[name] = f
		}
	}
	for i, key := range s.keys(m.Table, &m.Groups, m.columns) {
		_, taken := s.tidy[key]
		if s.tidy[key], s.unpadded[unpad(key)] = i, i; taken {
			s.tidy[key] = -1
		}
	}
	return s
}

// keys returns each group's key with its ids tidied, and its dates in ISO if they can be read.
func (s *spellings) keys(t *table.Table, g *Groups, columns []string) []string {
	keys := make([]string, len(g.Rows))
	for _, name := range columns {
		column, _ := t.Column(name) // the table has been grouped by it
		var dates []float64
		if f, dated := s.dates[name]; dated {
			dates, _ = column.Floats(f)
		}
		for i, rows := range g.Rows {
			id := match.Tidy(column.Label(int(rows[0])))
			if dates != nil && !math.IsNaN(dates[rows[0]]) {
				id = table.FormatDate(dates[rows[0]])
			}
			keys[i] += keySeparator + id
		}
	}
	return keys
}

var leadingZeros = regexp.MustCompile(keySeparator + `0+(\d)`)

func unpad(key string) string { return leadingZeros.ReplaceAllString(key, keySeparator+"$1") }
