package schema

import (
	"slices"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/table"
)

// named is the columns of a table that the roles name.
type named struct{ task, x, y, categorical, past, events []*table.Column }

func findColumns(t *table.Table, roles *Roles) (*named, error) {
	n := &named{}
	for _, role := range []struct {
		names   []string
		columns *[]*table.Column
	}{{roles.Task, &n.task}, {roles.X, &n.x}, {roles.Y, &n.y}, {roles.Categorical, &n.categorical}, {roles.Past, &n.past}, {roles.Events, &n.events}} {
		for _, name := range role.names {
			c, err := t.Column(name)
			if err != nil {
				return nil, err
			}
			if slices.Contains(*role.columns, c) {
				return nil, c.Errorf(-1, "it is listed twice; list it once")
			}
			*role.columns = append(*role.columns, c)
		}
	}
	n.x = slices.DeleteFunc(n.x, func(c *table.Column) bool { return slices.Contains(n.past, c) || slices.Contains(n.events, c) })
	for _, c := range n.categorical {
		if !slices.Contains(slices.Concat(n.task, n.x, n.y, n.past), c) {
			return nil, c.Errorf(-1, "%s applies to x and y columns; add it to %s", setCategorical, setX)
		}
	}
	for _, c := range n.y {
		if slices.Contains(slices.Concat(n.task, n.x, n.past, n.events), c) {
			return nil, c.Errorf(-1, "a y column cannot also be an input or a task; take it out of one list")
		}
	}
	for _, c := range n.events {
		if slices.Contains(n.past, c) {
			return nil, c.Errorf(-1, "it is in both %s and %s; take it out of one", setPast, setEvents)
		}
	}
	switch {
	case len(n.x) == 0:
		return nil, t.Errorf(-1, "%s needs a column that is known ahead, such as time", setX)
	case len(n.x)+len(n.past)+len(n.events) > MaxX || len(n.y) > MaxY:
		return nil, t.Errorf(-1, "a model takes at most %d x and %d y columns", MaxX, MaxY)
	}
	return n, nil
}

// inferColumns finds each column, and what it holds. It returns which x were declared to be labels.
func (s *Schema) inferColumns(t *table.Table, roles *Roles, w *diag.Warnings) (declared []bool, err error) {
	if len(roles.X) > MaxX || len(roles.Y) > MaxY {
		return nil, t.Errorf(-1, "a model takes at most %d x and %d y columns", MaxX, MaxY)
	}
	n, err := findColumns(t, roles)
	if err != nil {
		return nil, err
	}
	for _, c := range n.task {
		s.Task = append(s.Task, c.Name())
	}
	for _, c := range slices.Concat(n.x, n.past) {
		categorical, past := slices.Contains(n.categorical, c), slices.Contains(n.past, c)
		if categorical = categorical || past && binned(c); past && !categorical {
			c, _ = c.Uncensored()
		}
		x, err := inferX(c, categorical)
		if err != nil {
			return nil, err
		} else if past {
			s.Past = append(s.Past, Past{X: x})
		} else {
			s.X, declared = append(s.X, x), append(declared, categorical)
		}
	}
	for _, c := range n.events {
		format, err := c.InferAs(table.Number)
		if err != nil {
			return nil, err
		}
		s.Events = append(s.Events, Event{Name: c.Name(), Format: format})
	}
	for _, c := range n.y {
		o, err := roles.declared(t, c, n)
		if err != nil {
			return nil, err
		}
		y, err := inferY(c, o, w)
		if err != nil {
			return nil, err
		}
		s.Y = append(s.Y, y)
	}
	return declared, nil
}

// declared gathers what has been said of a y, under any spelling of its name.
func (r *Roles) declared(t *table.Table, c *table.Column, n *named) (o Declared, err error) {
	found := false
	for name, own := range r.Outputs {
		if other, _ := t.Column(name); other == c && found {
			return o, c.Errorf(-1, "its name is spelt in two ways among %s, %s, %s and %s; spell it in one", setKind, setLevels, setBounds, setCensored)
		} else if other == c {
			o, found = own, true
		}
	}
	if slices.Contains(n.categorical, c) && o.Kind == "" && o.Levels == nil {
		o.Kind = Class
	}
	if o.Flag == "" {
		return o, nil
	}
	flag, err := t.Column(o.Flag)
	if err != nil {
		return o, err
	} else if slices.Contains(slices.Concat(n.task, n.x, n.y, n.events), flag) {
		return o, flag.Errorf(-1, "it marks censored readings, which would not be known of targets; take it out of the other lists")
	}
	o.Flag = flag.Name()
	return o, nil
}

func inferX(c *table.Column, categorical bool) (x X, err error) {
	x = X{Name: c.Name(), Format: table.Format{Kind: table.Label}}
	if !categorical {
		if x.Format, err = c.Infer(); err != nil {
			return x, err
		}
	}
	if x.IsLabel() {
		labels, _ := c.Labels()
		x.Labels = slices.DeleteFunc(slices.Sorted(slices.Values(labels)), func(label string) bool { return label == "" })
		if len(x.Labels) > MaxLabels {
			return x, c.Errorf(-1, "it has %d different labels, and the limit is %d; group the rare ones, or leave it out of %s", len(x.Labels), MaxLabels, setX)
		}
	}
	return x, nil
}
