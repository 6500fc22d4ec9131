package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/table"
)

// A Context is a table of what has been seen of some tasks, as read. It settles how the tables that are
// asked about beside it are read. It is safe for concurrent use.
type Context struct {
	*Matcher
	// Values is nil if there are no rows.
	Values *Values
	schema *Schema
	// formats has, by x column, the order of day and month that the context's dates show. assumed lists
	// the columns in which they show none, and were read in the order of training.
	formats map[int]table.Format
	assumed []int
}

// ReadContext reads a context, which may be nil.
func (s *Schema) ReadContext(t *table.Table) (c *Context, err error) {
	c = &Context{schema: s, formats: map[int]table.Format{}}
	if c.Matcher, err = NewMatcher(t, s.Task, s.Names(Known)); err != nil || c.Table == nil {
		return c, err
	}
	if c.Values, err = s.Read(t); err != nil {
		return nil, err
	}
	for i := range s.X {
		if f, err := DateFormat(t, s.X[i].Name, s.X[i].Format); err != nil {
			c.assumed = append(c.assumed, i)
		} else if f.DateOrder != "" {
			f.Clock = s.X[i].Format.Clock
			c.formats[i] = f
		}
	}
	if len(c.columns) == 0 {
		err = s.checkOneTask(t, c.Values)
	}
	return c, err
}

// DateFormat returns what a column shows of its format, if training found dates in it. It returns an error
// if that is in doubt.
func DateFormat(t *table.Table, name string, trained table.Format) (table.Format, error) {
	c, err := t.Column(name)
	if err != nil || trained.Kind != table.Date {
		return table.Format{}, err
	}
	return c.InferAs(table.Date)
}

// checkOneTask refuses a table with no task column that plainly holds several tasks.
func (s *Schema) checkOneTask(t *table.Table, v *Values) error {
	for i, values := range v.X {
		x := &s.X[i]
		known := func(value float64) bool { return !missing(value) && (value != 0 || !x.IsLabel()) }
		first := slices.IndexFunc(values, known)
		if len(s.Task) == 0 || x.Varies || first < 0 {
			continue
		}
		if row := slices.IndexFunc(values, func(value float64) bool { return known(value) && value != values[first] }); row >= 0 {
			return t.Errorf(row, "%s changes here, which it never did within a task of training, and the table has no task column; name that column %s",
				x.Name, strings.Join(s.Task, ", "))
		}
	}
	return nil
}

// ErrNoTargets is returned for a nil table of rows to predict.
var ErrNoTargets = diag.Usagef("there is no table of rows to predict")

// ReadTargets reads the x of rows to predict, with dates in the context's order unless they show their own.
func (c *Context) ReadTargets(at *table.Table) (*Values, error) {
	if at == nil {
		return nil, ErrNoTargets
	}
	v, err := c.schema.readX(at, c.formats)
	if err != nil {
		return nil, err
	}
	for _, e := range c.schema.Events {
		if column, err := at.Column(e.Name); err == nil {
			amounts, err := readFloats(column, e.Format)
			if row := slices.IndexFunc(amounts, given); row >= 0 || err != nil {
				return nil, cmp.Or(err, column.Errorf(row, "events, planned ones too, go in the context, on rows with an empty y; move this one there"))
			}
		}
	}
	for _, i := range c.assumed {
		x := &c.schema.X[i]
		if f, _ := DateFormat(at, x.Name, x.Format); cmp.Or(f.DateOrder, x.Format.DateOrder) != x.Format.DateOrder {
			return nil, at.Errorf(-1, "its %s is in the order %s, but the context's could be that or %s, as in training; write dates like 2019-01-31%s",
				x.Name, f.DateOrder, x.Format.DateOrder, diag.Hintf(", or pass %s", diag.Setting("date_order")))
		}
	}
	return v, nil
}

// Review notes what is odd about the context's rows.
func (c *Context) Review(w *diag.Warnings) {
	if c.Values == nil {
		return
	}
	c.schema.Review(w, c.Values)
	c.Groups.review(w, len(c.columns) > 0)
	for i, rows := range c.Rows {
		if _, used := c.exact[c.Keys[i]]; used {
			read, blank := c.Values.Partition(rows)
			blank = c.Values.idle(blank)
			// A row that gives its task's start is not wasted.
			start := c.schema.earliest(c.Values, blank)
			if !missing(start) && !(c.schema.earliest(c.Values, read) < start) {
				blank = blank[1:]
			}
			w.Add(NoReading, len(blank), "")
		}
	}
}

// ContextOf returns the context of one task whose rows are already numbers.
func (s *Schema) ContextOf(v *Values) *Context {
	m, _ := NewMatcher(nil, nil, nil) // with no table it cannot fail
	m.Groups, m.exact[""] = Groups{Keys: []string{""}, Rows: [][]int32{AllRows(v.Len())}}, 0
	return &Context{Matcher: m, Values: v, schema: s}
}
