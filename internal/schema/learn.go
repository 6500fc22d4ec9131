package schema

import (
	"cmp"
	"slices"
	"sort"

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
	// Blank lists, for each task, its rows with no y. One of them may give its start, unless it is a window.
	Blank [][]int32
	// Events lists the rows with an event. The windows of a series share them.
	Events   [][]int32
	Warnings diag.Warnings
}

// MinTasks is one to learn from and one to hold out.
const MinTasks = 2

// Learn works out the schema of a training table, and returns the table as tasks.
func Learn(t *table.Table, roles Roles) (*Schema, *Data, error) {
	if t == nil {
		return nil, nil, diag.Usagef("there is no table to learn from")
	}
	s := &Schema{Order: -1, Window: roles.Window, Forecast: roles.Forecast != "" || roles.Window > 0 || roles.Horizon > 0}
	d := &Data{}
	categorical, err := s.inferColumns(t, &roles, &d.Warnings)
	if err != nil {
		return nil, nil, err
	}
	skipped, err := s.group(d, t, s.Task)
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
	if roles.Events == nil {
		s.takeEvents(d, t, roles.Forecast)
	}
	if err := s.chooseOrder(t, &roles); err != nil {
		return nil, nil, err
	}
	if err := cmp.Or(s.checkTimes(t, d.Values), refuseTaskID(t, &roles)); err != nil {
		return nil, nil, err
	}
	if err := s.followClocks(t, d.Values); err != nil {
		return nil, nil, err
	}
	skipped()
	source := t.Select(nil) // from here on, a large table's memory can be reused
	s.arrange(d)
	if s.Order >= 0 && !s.Forecast && len(s.Events) == 0 && s.X[s.Order].Format.Kind != table.Date && !distinct(d.Values.X[s.Order], d.Rows) {
		s.Order = -1
	}
	if s.fitX(d, &roles); s.Order >= 0 {
		s.Calendar = s.fitCalendar(d)
	}
	if err := cmp.Or(s.fitY(source, d, &roles), s.fitEvents(source, d)); err != nil {
		return nil, nil, err
	}
	s.fitPast(d)
	s.reviewFuture(d)
	s.Population = s.summarise(d, roles.Horizon > 0)
	if s.Fingerprint = d.Values.Fingerprint(d.Rows...); roles.Horizon > 0 {
		return s, d, s.learnSeries(source, d, roles.Horizon)
	}
	s.encode(d)
	s.Shape = s.measure(d.Tasks)
	if roles.OneAxis {
		s.keepAxes()
	}
	if err := checkTasks(source, &roles, d); err != nil {
		return nil, nil, err
	}
	return s, d, nil
}

// leastSeriesRows is the fewest that a forecast can be tested on.
const leastSeriesRows = 6

func (s *Schema) learnSeries(source *table.Table, d *Data, horizon int) error {
	if x := &s.X[s.Order]; x.Missing > 0 {
		c, _ := source.Column(x.Name) // it has been read
		return c.Errorf(-1, "it is empty in %s with a y, and %s needs each reading's time; fill those in", diag.Plural(x.Missing, "row"), setHorizon)
	} else if !slices.ContainsFunc(d.Rows, func(rows []int32) bool { return len(rows) >= leastSeriesRows }) {
		return source.Errorf(-1, "no series has %d readings, which is too few to test a forecast on; check %s", leastSeriesRows, setTask)
	}
	s.asSeries(d, horizon)
	return nil
}

func (s *Schema) asSeries(d *Data, horizon int) {
	s.fitSeries(d, horizon)
	s.encode(d)
	s.Shape = s.measureSeries(d)
}

func tooFewTasks(source *table.Table, roles *Roles, d *Data) error {
	mend := diag.Textf("check %s, leave it out to learn from that one task, or cut one long series into tasks with %s N", setTask, setWindow)
	if roles.Window > 0 {
		mend = diag.Textf("pass a %s well under its %s", setWindow, diag.Plural(d.Tasks[0].Rows, "row"))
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
	d := &Data{}
	skipped, err := s.group(d, t, keys)
	if err == nil && len(keys) == 0 {
		err = s.checkOneTask(t, d.Values)
	}
	if err != nil {
		return nil, err
	}
	skipped()
	s.arrange(d)
	s.encode(d)
	return d, nil
}

// group reads a table into d, by task. Once the events are known, skipped warns of the rows that say nothing.
func (s *Schema) group(d *Data, t *table.Table, keys []string) (skipped func(), err error) {
	groups, err := Group(t, keys)
	if err != nil {
		return nil, err
	}
	if d.Values, err = s.Read(t); err != nil {
		return nil, err
	}
	groups.review(&d.Warnings, len(keys) > 0)
	d.Rows, d.Blank = groups.usable(d.Values, len(keys) > 0)
	return func() {
		used := countRows(d.Rows)
		for _, rows := range d.Blank {
			used += len(rows) - len(d.Values.idle(rows))
		}
		d.Warnings.Add(NoReading, groups.named(len(keys) > 0)-used, "")
	}, nil
}

// takeEvents makes events of the x that look like them.
func (s *Schema) takeEvents(d *Data, t *table.Table, forecast string) {
	if c, err := t.Column(forecast); err == nil {
		forecast = c.Name()
	}
	v := d.Values
	for taken, i := range s.findEvents(d, forecast) {
		if i -= taken; len(s.X) > 1 {
			s.Events, v.Events = append(s.Events, Event{Name: s.X[i].Name, Format: s.X[i].Format}), append(v.Events, v.X[i])
			s.X, v.X = slices.Delete(s.X, i, i+1), slices.Delete(v.X, i, i+1)
		}
	}
}

// arrange sorts each task's rows, lists its events, and cuts the windows.
func (s *Schema) arrange(d *Data) {
	compare := d.Values.comparer(s.Order)
	d.Events = make([][]int32, len(d.Rows))
	for task, rows := range d.Rows {
		slices.SortFunc(rows, compare)
		if len(s.Events) > 0 {
			d.Events[task] = slices.DeleteFunc(slices.Concat(rows, d.Blank[task]), func(row int32) bool { return !d.Values.hasEvent(row) })
		}
	}
	if s.Window > 0 {
		s.cutWindows(d)
	}
}

// cutWindows cuts each task into pieces that end at its last row. The rows left over at its start make a shorter one.
func (s *Schema) cutWindows(d *Data) {
	whole := Data{Rows: d.Rows, Blank: d.Blank, Events: d.Events}
	d.Rows, d.Blank, d.Events = nil, nil, nil
	for task, rows := range whole.Rows {
		var blank []int32
		if len(s.Past) > 0 {
			blank = whole.Blank[task]
			s.Sort(d.Values, blank)
		}
		before := func(row int32) int {
			return sort.Search(len(blank), func(i int) bool { return s.time(d.Values, blank[i]) >= s.time(d.Values, row) })
		}
		for size := (len(rows)-1)%s.Window + 1; len(rows) > 0; rows, size = rows[size:], s.Window {
			d.Rows, d.Events = append(d.Rows, rows[:size]), append(d.Events, whole.Events[task])
			d.Blank = append(d.Blank, blank[before(rows[0]):before(rows[size-1])])
		}
	}
}

// continues reports whether a task is a further window of the same series, with events.
func (d *Data) continues(task int) bool {
	return task > 0 && len(d.Events[task]) > 0 && len(d.Events[task-1]) > 0 && d.Events[task][0] == d.Events[task-1][0]
}

func (s *Schema) encode(d *Data) {
	if d.Tasks = make([]task.Points, len(d.Rows)); s.Series != nil {
		return // A series' numbers depend on where it is cut.
	}
	rows, likelihoods := countRows(d.Rows), s.Likelihoods()
	inputs, labels := s.widths()
	all := task.Points{
		X:      make([]float32, 0, rows*inputs),
		Labels: make([]int32, 0, rows*labels),
		Y:      make([]float32, 0, rows*len(likelihoods)),
	}
	if d.Values.intervals(likelihoods) {
		all.Slack = make([][2]float32, 0, rows*len(likelihoods))
	}
	var h History
	for i, rows := range d.Rows {
		if !d.continues(i) {
			h = s.History(d.Values, 0, d.Events[i], nil)
		}
		if h.Origin = s.Start(d, i); len(s.Past) > 0 {
			h = s.recall(h, d.Values, slices.Concat(rows, d.Blank[i]))
		}
		s.Append(&all, d.Values, rows, &h, likelihoods)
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

// chooseOrder picks the x that may order a task's rows: the one named, or else the first date that
// varies within tasks, or else the only number that does.
func (s *Schema) chooseOrder(t *table.Table, roles *Roles) error {
	if roles.OneAxis && len(s.Events) > 0 {
		return errOneAxis
	}
	if roles.Forecast != "" {
		c, err := t.Column(roles.Forecast)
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
	} else if s.Forecast {
		setting := setHorizon
		if s.Window > 0 {
			setting = setWindow
		}
		return t.Errorf(-1, "%s needs to know which x column is time; name it with %s", setting, setForecast)
	} else if len(s.Events) > 0 {
		return t.Errorf(-1, "%s holds events, which need to know which x column is time; name it with %s", s.Events[0].Name, setForecast)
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
