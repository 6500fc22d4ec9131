package heed

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/heed-np/heed/internal/match"
	"github.com/heed-np/heed/internal/schema"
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
	context *table.Table
	axes    []axis
	// copied lists the context's columns that the rows repeat, each with the row to take for each task.
	copied []copied
	// perTask counts a task's rows, and next is the first row that Next has not yet returned.
	tasks, perTask, next int
	started              bool
}

type axis struct {
	name       string
	kind       table.Kind
	labels     []string
	from, step float64
	// monthly is set if the step is in calendar months.
	monthly bool
	steps   int
	// decimals is how many the user typed, to which values are rounded so that 3 steps of 0.1 are 0.3.
	decimals int
}

type copied struct {
	column *table.Column
	rows   []int
}

// Grid lays out targets for the tasks of a context, which may be nil. Each axis is "COL=A:B:STEP",
// with both ends included, "COL=V" for one value, or "COL=A,B" for some labels. A step between dates is
// in days, or has a unit: 30s, 15m, 6h, 7d, 2w, 3mo or 1y.
func (m *Model) Grid(context *table.Table, axes ...string) (*Grid, error) {
	g := &Grid{context: context, tasks: 1, perTask: 1}
	for _, text := range axes {
		a, err := m.parseAxis(text)
		if err == nil && g.has(a.name) {
			err = fmt.Errorf("%s has two grids; give it one", a.name)
		}
		if err != nil {
			return nil, usagef("--grid %s: %v", text, err)
		}
		if a.steps > MaxGridRows/g.perTask {
			return nil, errGridSize(MaxGridRows)
		}
		g.axes, g.perTask = append(g.axes, a), g.perTask*a.steps
	}
	if len(axes) == 0 {
		return nil, usagef("a grid needs an axis, as in --grid COL=A:B:STEP")
	}
	if err := g.copyConstants(m); err != nil {
		return nil, err
	}
	if g.tasks > MaxGridRows/g.perTask {
		return nil, errGridSize(MaxGridRows)
	}
	return g, nil
}

func errGridSize(limit int) error {
	return usagef("the grid has more than %d rows; take a longer step", limit)
}

func (g *Grid) has(name string) bool {
	return slices.ContainsFunc(g.axes, func(a axis) bool { return a.name == name })
}

func (m *Model) parseAxis(text string) (a axis, err error) {
	name, values, ok := strings.Cut(text, "=")
	if !ok {
		return a, fmt.Errorf("write it as COL=A:B:STEP")
	}
	names := m.X()
	i, ok := match.NewIndex(names).Find(name)
	if !ok {
		return a, fmt.Errorf("the model's x columns are %s", strings.Join(names, ", "))
	}
	x := &m.file.Schema.X[i]
	a = axis{name: x.Name, kind: x.Format.Kind, steps: 1}
	if x.IsLabel() {
		a.labels = []string{values}
		if _, known := match.NewIndex(x.Labels).Find(values); !known { // a label may hold a comma
			a.labels = strings.Split(values, ",")
		}
		a.steps = len(a.labels)
		return a, nil
	}
	parse := func(text string) (float64, error) {
		v, err := table.Parse(text, table.Format{Kind: a.kind, DateOrder: x.Format.DateOrder, Decimal: "."})
		if err == nil && !(math.Abs(v) <= schema.MaxMagnitude) {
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
		steps = monthsBetween(a.from, to) / a.step
	}
	if !(steps >= 0) || math.IsInf(steps, 0) {
		return a, fmt.Errorf("steps of %s do not lead from the first value to the second", parts[2*half])
	}
	const rounding = 1e-6
	a.steps = int(min(steps+rounding, MaxGridRows)) + 1
	a.decimals = max(decimals(a.from), decimals(a.step))
	return a, nil
}

// The units of a step between dates.
var (
	unitSeconds = map[string]float64{"s": 1, "m": 60, "h": 3600, "": 86400, "d": 86400, "w": 7 * 86400}
	unitMonths  = map[string]float64{"mo": 1, "y": 12}
)

func (a *axis) parseStep(text string) error {
	number, unit := strings.TrimSpace(text), 1.0
	if a.kind == table.Date {
		suffix := number[len(strings.TrimRight(number, "smhdwoy")):]
		number = strings.TrimSuffix(number, suffix)
		if unit, a.monthly = unitMonths[suffix]; !a.monthly {
			unit = unitSeconds[suffix]
		}
	}
	step, err := strconv.ParseFloat(number, 64)
	if a.step = step * unit; err != nil || unit == 0 || math.IsInf(a.step, 0) || a.monthly && a.step != math.Trunc(a.step) {
		return fmt.Errorf("%q is not a step; use a number or, for dates, one such as 6h, 7d or 1mo", text)
	}
	return nil
}

// addMonths moves a date in Unix seconds. A day that the new month lacks becomes its last.
func addMonths(seconds float64, months int) float64 {
	whole := math.Floor(seconds)
	start := time.Unix(int64(whole), 0).UTC()
	moved := start.AddDate(0, months, 0)
	if moved.Day() != start.Day() {
		moved = moved.AddDate(0, 0, -moved.Day())
	}
	return float64(moved.Unix()) + (seconds - whole)
}

// monthsBetween returns how many whole months lead from one date towards another.
func monthsBetween(from, to float64) float64 {
	a, b := time.Unix(int64(math.Floor(from)), 0).UTC(), time.Unix(int64(math.Floor(to)), 0).UTC()
	months := 12*(b.Year()-a.Year()) + int(b.Month()-a.Month())
	if reached := addMonths(from, months); months > 0 && reached > to {
		months--
	} else if months < 0 && reached < to {
		months++
	}
	return float64(months)
}

func decimals(v float64) int {
	_, fraction, _ := strings.Cut(strconv.FormatFloat(v, 'f', -1, 64), ".")
	return len(fraction)
}

// copyConstants finds, for each task, its ids and the x that have no axis.
func (g *Grid) copyConstants(m *Model) error {
	s := m.file.Schema
	var constant []int
	for i := range s.X {
		switch x := &s.X[i]; {
		case g.has(x.Name):
		case x.Varies || g.context == nil || g.context.Len() == 0:
			return usagef("the grid gives no value for %s; add --grid %[1]s=A:B:STEP or --grid %[1]s=VALUE", x.Name)
		default:
			constant = append(constant, i)
		}
	}
	if g.context == nil || g.context.Len() == 0 {
		return nil
	}
	keys, err := m.taskColumns(g.context)
	if err != nil {
		return err
	}
	groups, err := schema.Group(g.context, keys)
	if err != nil {
		return err
	}
	values, err := s.ReadX(g.context)
	if err != nil {
		return err
	}
	g.tasks = len(groups.Rows)
	take := func(name string, pick func(rows []int32) int32) {
		c := copied{rows: make([]int, g.tasks)}
		c.column, _ = g.context.Column(name) // found above
		for t, rows := range groups.Rows {
			c.rows[t] = int(pick(rows))
		}
		g.copied = append(g.copied, c)
	}
	for _, name := range keys {
		if !g.has(name) {
			take(name, func(rows []int32) int32 { return rows[0] })
		}
	}
	for _, i := range constant {
		if name := s.X[i].Name; !slices.Contains(keys, name) {
			take(name, func(rows []int32) int32 { return s.Latest(values, rows, i) })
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

// Next returns the next few thousand rows, and io.EOF after the last. It makes a grid a [Source].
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
			v = addMonths(a.from, int(distance))
		}
		if math.Abs(v*scale) < 1<<53 {
			v = math.Round(v*scale)/scale + 0 // adding zero turns -0 into 0
		}
		values[i] = v
	}
	if a.kind == table.Date {
		return table.Dates(a.name, values)
	}
	return table.Floats(a.name, values)
}
