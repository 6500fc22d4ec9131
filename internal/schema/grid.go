package schema

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/match"
	"github.com/heed-np/heed/table"
)

// Limits on a grid.
const (
	MaxGridRows      = 1_000_000_000 // read a chunk at a time
	MaxGridTableRows = 5_000_000     // held as one table
)

// A Grid stands in for a table of targets. It has a row for each task of a context and each
// combination of steps along its axes; x columns that tasks hold constant come from the context.
type Grid struct {
	axes []axis
	// copied lists the context's columns that the rows repeat, each with the row to take for each task.
	copied []copied
	// perTask counts a task's rows, and next is the first row that Next has not yet returned.
	tasks, perTask, next int
	started              bool
}

type axis struct {
	name       string
	kind       table.Kind
	duration   bool
	clock      table.Clock
	labels     []string
	from, step float64
	// monthly is set if the step is in calendar months.
	monthly bool
	// day is that of the month which such steps keep to.
	day   int
	steps int
	// decimals is how many the user typed, to which values are rounded so that 3 steps of 0.1 are 0.3.
	decimals int
	// after, if set, gives the value at one of a task's steps, in place of from and step.
	after func(task, step int) float64
}

type copied struct {
	column *table.Column
	rows   []int
}

// Grid lays out targets for the context's tasks.
func (c *Context) Grid(axes []string) (*Grid, error) {
	g := &Grid{tasks: 1, perTask: 1}
	for _, text := range axes {
		a, err := c.parseAxis(text)
		if err == nil && g.has(a.name) {
			err = fmt.Errorf("%s has two grids; give it one", a.name)
		}
		if err != nil {
			return nil, diag.Usagef("%s %s: %v", setGrid, text, err)
		}
		if a.steps > MaxGridRows/g.perTask {
			return nil, errGridSize(MaxGridRows)
		}
		g.axes, g.perTask = append(g.axes, a), g.perTask*a.steps
	}
	if len(axes) == 0 {
		return nil, diag.Usagef("a grid needs an axis, such as COL=A:B:STEP")
	}
	if err := g.copyConstants(c); err != nil {
		return nil, err
	}
	if g.tasks > MaxGridRows/g.perTask {
		return nil, errGridSize(MaxGridRows)
	}
	return g, nil
}

// Horizon lays out, for each task of the context, the steps after its last reading.
func (c *Context) Horizon(steps int) (*Grid, error) {
	s := c.schema
	switch {
	case steps < 1 || steps > MaxHorizon:
		return nil, diag.Usagef("%s must be from 1 to %d", setHorizon, MaxHorizon)
	case s.Order < 0:
		return nil, diag.Usagef("no x orders this model's rows, so there are no steps ahead; train it with %s", setHorizon)
	case c.Table == nil:
		return nil, diag.Usagef("%s counts from each task's last reading, so it needs a context", setHorizon)
	}
	for i, x := range s.X {
		if x.Varies && i != s.Order {
			return nil, diag.Usagef("%s changes within tasks, so its future values are needed; give the rows to predict in place of %s", x.Name, setHorizon)
		}
	}
	x, ends, read := &s.X[s.Order], make([][]float64, len(c.Rows)), &Data{Values: c.Values}
	for task, rows := range c.Rows {
		rows, _ = c.Values.Partition(rows)
		times := s.times(c.Values, rows)
		if len(times) == 0 {
			return nil, c.Table.Errorf(int(c.Rows[task][0]), "this task has no reading with a %s to count steps from; give the rows to predict in place of %s", x.Name, setHorizon)
		}
		ends[task], read.Rows = slices.Clone(latest(times)), append(read.Rows, rows)
	}
	calendar := s.Calendar
	if calendar == nil { // format 1
		calendar = s.fitCalendar(read)
	}
	a := axis{name: x.Name, kind: x.Format.Kind, duration: x.Format.Duration, clock: x.Format.Clock, steps: steps, step: calendar.Step, monthly: calendar.Unit != ""}
	a.after = func(task, step int) float64 { return calendar.After(ends[task], step) }
	g := &Grid{axes: []axis{a}, perTask: steps}
	return g, g.copyConstants(c)
}

func errGridSize(limit int) error {
	return diag.Usagef("the grid has more than %d rows; take a longer step", limit)
}

func (g *Grid) has(name string) bool {
	return slices.ContainsFunc(g.axes, func(a axis) bool { return a.name == name })
}

func (c *Context) parseAxis(text string) (a axis, err error) {
	name, values, ok := strings.Cut(text, "=")
	if !ok {
		return a, fmt.Errorf("write it as COL=A:B:STEP")
	}
	names := c.schema.Names(Known)
	i, ok := match.NewIndex(names).Find(name)
	if !ok {
		return a, fmt.Errorf("the model's x columns are %s", strings.Join(names, ", "))
	}
	x := &c.schema.X[i]
	a = axis{name: x.Name, kind: x.Format.Kind, duration: x.Format.Duration, clock: x.Format.Clock, steps: 1}
	if x.IsLabel() {
		a.labels = []string{values}
		if _, known := match.NewIndex(x.Labels).Find(values); !known { // a label may hold a comma
			a.labels = strings.Split(values, ",")
		}
		a.steps = len(a.labels)
		return a, nil
	}
	parse := func(text string) (float64, error) {
		v, err := table.Parse(text, table.Format{Kind: a.kind, Duration: a.duration, Clock: x.Format.Clock, DateOrder: cmp.Or(c.formats[i], x.Format).DateOrder, Decimal: "."})
		if err == nil && !(math.Abs(v) <= MaxMagnitude) {
			err = fmt.Errorf("%q is not a finite %s", text, a.kind)
		}
		return v, err
	}
	if a.from, err = parse(values); err == nil {
		a.decimals = decimals(a.from)
		return a, nil
	}
	// Times of day hold colons too, so the ends are the two halves of what comes before the step.
	parts := strings.Split(values, ":")
	half := len(parts) / 2
	if len(parts) < 3 || len(parts)%2 == 0 {
		return a, fmt.Errorf("write it as %s=A:B:STEP", a.name)
	}
	if a.from, err = parse(strings.Join(parts[:half], ":")); err != nil {
		return a, err
	}
	to, err := parse(strings.Join(parts[half:2*half], ":"))
	if err != nil {
		return a, err
	}
	if err = a.parseStep(parts[2*half]); err != nil {
		return a, err
	}
	steps := (to - a.from) / a.step
	if a.monthly {
		var others []float64
		if c.Values != nil {
			others = c.Values.X[i]
		}
		a.day = usualDay(a.from, others)
		steps = monthsBetween(a.from, to, a.day) / a.step
	}
	if !(steps >= 0) || math.IsInf(steps, 0) {
		return a, fmt.Errorf("steps of %s do not lead from the first value to the second", parts[2*half])
	}
	const rounding = 1e-6
	a.steps = int(min(steps+rounding, MaxGridRows)) + 1
	a.decimals = max(decimals(a.from), decimals(a.step))
	return a, nil
}

func decimals(v float64) int {
	_, fraction, _ := strings.Cut(strconv.FormatFloat(v, 'f', -1, 64), ".")
	return len(fraction)
}

// copyConstants finds, for each task, its ids and the x that have no axis.
func (g *Grid) copyConstants(c *Context) error {
	take := func(name string, pick func(rows []int32) int32) {
		own := copied{rows: make([]int, len(c.Rows))}
		own.column, _ = c.Table.Column(name) // the context has been read
		for t, rows := range c.Rows {
			own.rows[t] = int(pick(rows))
		}
		g.copied = append(g.copied, own)
	}
	g.tasks = max(len(c.Rows), 1)
	for _, name := range c.columns {
		if !g.has(name) {
			take(name, func(rows []int32) int32 { return rows[0] })
		}
	}
	for i := range c.schema.X {
		switch x := &c.schema.X[i]; {
		case g.has(x.Name):
		case x.Varies || c.Table == nil:
			return diag.Usagef("the grid gives no value for %s; add %s %[1]s=A:B:STEP or %[2]s %[1]s=VALUE", x.Name, setGrid)
		case !slices.Contains(c.columns, x.Name):
			take(x.Name, func(rows []int32) int32 { return c.schema.Latest(c.Values, rows, i) })
		}
	}
	return nil
}

// Len returns the number of rows.
func (g *Grid) Len() int { return g.tasks * g.perTask }

// Table returns all the rows.
func (g *Grid) Table() (*table.Table, error) {
	if g.Len() > MaxGridTableRows {
		return nil, errGridSize(MaxGridTableRows)
	}
	return g.rows(0, g.Len())
}

// Next returns the next few thousand rows, and io.EOF after the last.
func (g *Grid) Next() (*table.Table, error) {
	if g.started && g.next == g.Len() {
		return nil, io.EOF
	}
	const chunk = 4096
	from := g.next
	g.next, g.started = min(from+chunk, g.Len()), true
	return g.rows(from, g.next)
}

func (g *Grid) rows(from, to int) (*table.Table, error) {
	var columns []*table.Column
	picks := make([]int, to-from)
	for _, c := range g.copied {
		for i := range picks {
			picks[i] = c.rows[(from+i)/g.perTask]
		}
		alone, err := table.New(c.column)
		if err != nil {
			return nil, err
		}
		columns = append(columns, alone.Select(picks).Columns()...)
	}
	stride := g.perTask
	for _, a := range g.axes {
		stride /= a.steps
		columns = append(columns, a.column(from, to, stride))
	}
	return table.New(columns...)
}

// column returns the axis's values in some rows of the grid, where each lasts for stride rows.
func (a axis) column(from, to, stride int) *table.Column {
	if a.kind == table.Label {
		labels := make([]string, to-from)
		for i := range labels {
			labels[i] = a.labels[(from+i)/stride%a.steps]
		}
		return table.Strings(a.name, labels)
	}
	values, scale := make([]float64, to-from), math.Pow10(a.decimals)
	for i := range values {
		distance := a.step * float64((from+i)/stride%a.steps)
		v := a.from + distance
		if a.monthly {
			v = addMonths(a.from, int(distance), a.day)
		}
		if a.after != nil {
			v = a.after((from+i)/a.steps, (from+i)%a.steps+1)
		} else if math.Abs(v*scale) < 1<<53 {
			v = math.Round(v*scale)/scale + 0 // adding zero turns -0 into 0
		}
		values[i] = v
	}
	if a.kind == table.Date {
		return table.Dates(a.name, values).Every(a.seconds()).OnClock(a.clock)
	} else if a.duration {
		return table.Durations(a.name, values).Every(a.step)
	}
	return table.Floats(a.name, values)
}
