package schema

import (
	"errors"
	"slices"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/task"
	"github.com/heed-np/heed/table"
)

// Data is a table as tasks.
type Data struct {
	// Tasks, and the rows of each, are in an order that does not depend on the table's. The rows follow
	// the ordering column if there is one, and the windows of a series follow one another.
	Tasks []task.Points
	// Rows lists, for each task, the table's rows.
	Rows   [][]int32
	Values *Values
	// Blank lists, for each task, its rows with no y. One of them may give its start. Windows have none.
	Blank    [][]int32
	Warnings diag.Warnings
}

// MinTasks is one to learn from and one to hold out.
const MinTasks = 2

// Learn works out the schema of a training table, and returns the table as tasks.
func Learn(t *table.Table, roles Roles) (*Schema, *Data, error) {
	if t == nil {
		return nil, nil, diag.Usagef("there is no table to learn from")
	}
	s := &Schema{Order: -1, Window: roles.Window, Forecast: roles.Forecast != "" || roles.Window > 0}
	categorical, err := s.inferColumns(t, roles)
	if err != nil {
		return nil, nil, err
	}
	d, err := s.group(t, s.Task)
	if err != nil {
		return nil, nil, err
	}
	if len(d.Rows) == 0 {
		return nil, nil, t.Errorf(-1, "no row has both a task and a y to learn from")
	}
	for i := range s.X {
		s.mergeMisspelt(i, d, categorical[i])
		s.X[i].Varies = varies(d.Values.X[i], d.Rows)
	}
	if err := s.chooseOrder(t, roles.Forecast); err != nil {
		return nil, nil, err
	}
	source := t.Select(nil) // from here on, a large table's memory can be reused
	s.arrange(d)
	if s.Order >= 0 && !s.Forecast && s.X[s.Order].Format.Kind != table.Date && !distinct(d.Values.X[s.Order], d.Rows) {
		s.Order = -1
	}
	s.fitX(d, roles.OneAxis)
	if err := s.fitY(source, d); err != nil {
		return nil, nil, err
	}
	s.encode(d)
	s.Shape, s.Fingerprint = s.measure(d.Tasks), d.Values.Fingerprint(d.Rows...)
	if roles.OneAxis {
		s.keepAxes()
	}
	if len(d.Tasks) < MinTasks {
		return nil, nil, tooFewTasks(source, &roles, d)
	}
	return s, d, nil
}

// The settings that messages name.
const (
	setTask, setX, setY         diag.Setting = "task", "x", "y"
	setCategorical, setForecast diag.Setting = "categorical", "forecast"
	setWindow, setGrid          diag.Setting = "window", "grid"
)

func tooFewTasks(source *table.Table, roles *Roles, d *Data) error {
	mend := diag.Textf("check %s, or cut one long series into tasks with %s N", setTask, setWindow)
	if roles.Window > 0 {
		mend = diag.Textf("pass a %s well under its %s", setWindow, diag.Plural(d.Tasks[0].Rows, "row"))
	} else if len(roles.Task) == 0 {
		mend = diag.Textf("name the columns that tell tasks apart with %s, or cut one long series into tasks with %s N", setTask, setWindow)
	}
	return source.Errorf(-1, "there is only 1 task, which is too few to hold any out; %s", mend)
}

// Tasks reads a table of further tasks, as Learn read the training table.
func (s *Schema) Tasks(t *table.Table) (*Data, error) {
	if t == nil {
		return nil, ErrNoTargets
	}
	keys, err := TaskColumns(t, s.Task, s.Names(Known))
	if err != nil {
		return nil, err
	}
	d, err := s.group(t, keys)
	if err == nil && len(keys) == 0 {
		err = s.checkOneTask(t, d.Values)
	}
	if err != nil {
		return nil, err
	}
	s.arrange(d)
	s.encode(d)
	return d, nil
}

func (s *Schema) group(t *table.Table, keys []string) (*Data, error) {
	groups, err := Group(t, keys)
	if err != nil {
		return nil, err
	}
	d := &Data{}
	if d.Values, err = s.Read(t); err != nil {
		return nil, err
	}
	groups.review(&d.Warnings, len(keys) > 0)
	d.Rows, d.Blank = groups.usable(d.Values, len(keys) > 0)
	d.Warnings.Add(NoReading, groups.named(len(keys) > 0)-countRows(d.Rows), "")
	return d, nil
}

// arrange sorts each task's rows and cuts the windows.
func (s *Schema) arrange(d *Data) {
	compare := d.Values.comparer(s.Order)
	for _, rows := range d.Rows {
		slices.SortFunc(rows, compare)
	}
	if s.Window > 0 {
		d.Rows = windows(d.Rows, s.Window)
		d.Blank = make([][]int32, len(d.Rows))
	}
}

func (s *Schema) encode(d *Data) {
	rows := countRows(d.Rows)
	inputs, labels := s.widths()
	all := task.Points{
		X:      make([]float32, 0, rows*inputs),
		Labels: make([]int32, 0, rows*labels),
		Y:      make([]float32, 0, rows*len(s.Y)),
	}
	d.Tasks = make([]task.Points, len(d.Rows))
	likelihoods := s.Likelihoods()
	for i, rows := range d.Rows {
		s.Append(&all, d.Values, rows, s.Start(d, i), likelihoods)
		d.Tasks[i] = all.Slice(all.Rows-len(rows), all.Rows)
	}
}

// Len returns the number of rows in the tasks.
func (d *Data) Len() int { return countRows(d.Rows) }

// Start returns where a task's time is counted from, or NaN if it is not relative.
func (s *Schema) Start(d *Data, task int) float64 {
	return s.earliest(d.Values, d.Rows[task], d.Blank[task])
}

func countRows(tasks [][]int32) (n int) {
	for _, rows := range tasks {
		n += len(rows)
	}
	return n
}

// inferColumns finds each column, and what it holds. It returns which x were declared to be labels.
func (s *Schema) inferColumns(t *table.Table, roles Roles) (declared []bool, err error) {
	if len(roles.X) > MaxX || len(roles.Y) > MaxY {
		return nil, t.Errorf(-1, "a model takes at most %d x and %d y columns", MaxX, MaxY)
	}
	var tasks, xs, ys, categorical []*table.Column
	for _, role := range []struct {
		names   []string
		columns *[]*table.Column
	}{{roles.Task, &tasks}, {roles.X, &xs}, {roles.Y, &ys}, {roles.Categorical, &categorical}} {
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
	for _, c := range categorical {
		if !slices.Contains(xs, c) && !slices.Contains(tasks, c) {
			return nil, c.Errorf(-1, "%s applies to x columns; add it to %s", setCategorical, setX)
		}
	}
	for _, c := range tasks {
		s.Task = append(s.Task, c.Name())
	}
	for _, c := range xs {
		x, err := inferX(c, slices.Contains(categorical, c))
		if err != nil {
			return nil, err
		}
		s.X, declared = append(s.X, x), append(declared, slices.Contains(categorical, c))
	}
	for _, c := range ys {
		if slices.Contains(xs, c) || slices.Contains(tasks, c) {
			return nil, c.Errorf(-1, "a y column cannot also be an x or a task; take it out of one list")
		}
		format, err := c.InferAs(table.Number)
		if stray, ok := errors.AsType[*table.Error](err); ok {
			if own, _ := c.Infer(); own.Kind == table.Label {
				stray.Message += " (the column seems to hold labels, but a y must be a number; for two classes, write 0 and 1)"
			}
		}
		if err != nil {
			return nil, err
		}
		s.Y = append(s.Y, Y{Name: c.Name(), Format: format})
	}
	return declared, nil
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

// chooseOrder picks the x that may order a task's rows: the one named, or else the first date that
// varies within tasks, or else the only number that does.
func (s *Schema) chooseOrder(t *table.Table, forecast string) error {
	if forecast != "" {
		c, err := t.Column(forecast)
		if err != nil {
			return err
		}
		s.Order = slices.IndexFunc(s.X, func(x X) bool { return x.Name == c.Name() })
		switch {
		case s.Order < 0:
			return c.Errorf(-1, "%s names an x column; add it to %s", setForecast, setX)
		case s.X[s.Order].IsLabel():
			return c.Errorf(-1, "%s needs numbers or dates, but it holds labels", setForecast)
		case !s.X[s.Order].Varies:
			return c.Errorf(-1, "it never changes within a task, so there is nothing to forecast along; check %s and %s", setTask, setForecast)
		}
		return nil
	}
	varying := func(kind table.Kind) (places []int) {
		for i, x := range s.X {
			if x.Varies && x.Format.Kind == kind {
				places = append(places, i)
			}
		}
		return places
	}
	if dates := varying(table.Date); len(dates) > 0 {
		s.Order = dates[0]
	} else if numbers := varying(table.Number); len(numbers) == 1 {
		s.Order = numbers[0]
	} else if s.Window > 0 {
		return t.Errorf(-1, "%s needs to know which x column is time; name it with %s", setWindow, setForecast)
	}
	return nil
}

// varies reports whether some task holds two different values.
func varies(values []float64, tasks [][]int32) bool {
	return slices.ContainsFunc(tasks, func(rows []int32) bool {
		low, high := Span(values, rows)
		return low < high
	})
}

// distinct reports whether a task's rows, which are in order, seldom share a value.
func distinct(values []float64, tasks [][]int32) bool {
	var steps, ties int
	for _, rows := range tasks {
		for i := 1; i < len(rows); i++ {
			if steps++; values[rows[i]] == values[rows[i-1]] {
				ties++
			}
		}
	}
	return ties*10 <= steps
}
