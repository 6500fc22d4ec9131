package report

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot/plotter"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/match"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/table"
)

// A Query is a model, what it has seen of some tasks, and the rows to show. Either table may be nil.
type Query struct {
	Model    *heed.Model
	Seen, At *table.Table
}

// A scene is the part of a query that is about one task.
type scene struct {
	Query
	columns     heed.Columns
	title       string
	posterior   *heed.Posterior
	predictions heed.Predictions
}

func selectRows(t *table.Table, rows []int32) *table.Table {
	picked := make([]int, len(rows))
	for i, row := range rows {
		picked[i] = int(row)
	}
	return t.Select(picked)
}

// scenes returns the first few of the query's tasks, or of those that are wanted, and how many there are.
func (q Query) scenes(wanted []string, most int) (scenes []*scene, all int, err error) {
	columns := q.Model.Describe().Columns
	seen, err := schema.NewMatcher(q.Seen, q.Model.Task(), q.Model.X())
	if err != nil {
		return nil, 0, err
	}
	for i := 0; seen.Table != nil && i < len(columns.X); i++ {
		// The context settles the order of day and month, as it does in predicting.
		if f, _ := schema.DateFormat(q.Seen, columns.X[i].Name, columns.X[i].Format); f.DateOrder != "" {
			columns.X[i].Format = f
		}
	}
	at, found := &schema.Groups{Keys: []string{""}}, []int{-1}
	switch {
	case q.At != nil && q.At.Len() == 0:
		err = q.At.Errorf(-1, "it has no rows to plot")
	case q.At != nil || seen.Table != nil:
		at, found, err = seen.Match(cmp.Or(q.At, q.Seen))
	}
	if err != nil {
		return nil, 0, err
	}
	chosen, err := choose(at.Keys, wanted)
	for _, i := range chosen[:min(len(chosen), most)] {
		s := &scene{Query: Query{Model: q.Model}, columns: columns}
		if key := at.Keys[i]; key != "" {
			s.title = strings.Join(columns.Task, ", ") + " " + schema.TaskName(key)
		}
		if found[i] >= 0 {
			s.Seen = selectRows(q.Seen, seen.Rows[found[i]])
		}
		if columns.Onward > 0 && s.reachesTheEnd() {
			s.columns.Horizon = columns.Onward
		}
		if q.At != nil {
			s.At = selectRows(q.At, at.Rows[i])
		}
		scenes = append(scenes, s)
	}
	return scenes, len(chosen), err
}

// reachesTheEnd reports whether the scene has a reading from the last date of training on.
func (s *scene) reachesTheEnd() bool {
	times := values(s.Seen, s.columns.X[place(s.columns.X, s.columns.Order)])
	for _, y := range s.columns.Y {
		for row, reading := range values(s.Seen, y) {
			if row < len(times) && times[row] >= s.columns.Reach && !math.IsNaN(reading) {
				return true
			}
		}
	}
	return false
}

// choose returns the places of the wanted tasks among the keys, or all places.
func choose(keys, wanted []string) (chosen []int32, err error) {
	if len(wanted) == 0 {
		return schema.AllRows(len(keys)), nil
	}
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = schema.TaskName(key)
	}
	index := match.NewIndex(names)
	for _, name := range wanted {
		i, ok := index.Find(name)
		if !ok {
			return nil, diag.Usagef("there is no task %.60q to plot; the first is %.60q", name, names[0])
		}
		chosen = append(chosen, int32(i))
	}
	return chosen, nil
}

// maxSceneRows is the most targets in one panel.
const maxSceneRows = 100_000

// predict conditions on the scene's context, and answers its targets or else a grid along some inputs.
func (s *scene) predict(ctx context.Context, along []heed.Column) (err error) {
	if s.At == nil {
		if s.At, err = s.grid(along); err != nil {
			return err
		}
	}
	if s.At.Len() > maxSceneRows {
		return diag.Usagef("a task has %d rows to plot, and the limit is %d; take a longer step", s.At.Len(), maxSceneRows)
	}
	if s.posterior, err = s.Model.Condition(s.Seen); err != nil {
		return err
	}
	if s.predictions, err = s.posterior.Predict(s.At); err != nil {
		return err
	}
	for _, x := range along {
		if err := checkKnown(s.At, x); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func checkKnown(t *table.Table, x heed.Column) error {
	if len(distinct(values(t, x))) == 0 {
		return t.Errorf(0, "the task has no known value of %s to plot along; choose another input with --x", x.Name)
	}
	return nil
}

func axisOf(c heed.Column) axis {
	return axis{name: c.Name, date: c.Kind == table.Date, labels: c.Labels, step: c.Step}
}

// values returns a column as positions on its axis. They are NaN where it is missing, and nil if it cannot
// be read: what the model reads has been checked by then, and the y of targets may be junk.
func values(t *table.Table, c heed.Column) []float64 {
	if t == nil {
		return nil
	}
	column, err := t.Column(c.Name)
	if err != nil {
		return nil
	}
	if c.Kind != table.Label {
		bare, _ := column.Uncensored()
		v, _ := bare.Floats(c.Format)
		return v
	}
	index, v := match.NewIndex(c.Labels), make([]float64, t.Len())
	for row := range v {
		v[row] = math.NaN()
		if i, ok := index.Find(column.Label(row)); ok {
			v[row] = float64(i)
		}
	}
	return v
}

// sides says which readings of an output are censored, as [schema.Sides] does.
func sides(t *table.Table, y heed.Column) []int8 {
	if t == nil || y.Kind == table.Label {
		return nil
	}
	return schema.Sides(t, y.Name, y.Flag)
}

// where returns the values of the rows that keep accepts, and NaN for the others.
func where(v []float64, keep func(row int) bool) []float64 {
	v = slices.Clone(v)
	for row := range v {
		if !keep(row) {
			v[row] = math.NaN()
		}
	}
	return v
}

// pairs returns the points whose two values are both there.
func pairs(xs, ys []float64) (xys plotter.XYs) {
	for i := range min(len(xs), len(ys)) {
		if !math.IsNaN(xs[i] + ys[i]) {
			xys = append(xys, plotter.XY{X: xs[i], Y: ys[i]})
		}
	}
	return xys
}

// distinct returns the different values that are not missing, in order.
func distinct(v []float64) []float64 {
	return slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(v), math.IsNaN))))
}

// rising returns the rows that have a value, in its order.
func rising(v []float64) (rows []int) {
	for row, x := range v {
		if !math.IsNaN(x) {
			rows = append(rows, row)
		}
	}
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(v[a], v[b]) })
	return rows
}

// grid returns targets along some inputs. The others are held as in the context's last
// row, or else in the middle of training.
func (s *scene) grid(along []heed.Column) (*table.Table, error) {
	if s.columns.Horizon > 0 && len(along) == 1 && along[0].Name == s.columns.Order {
		if ahead, err := s.Model.Horizon(s.Seen, s.columns.Horizon); err == nil { // if not, other inputs are held as they last were
			return ahead.Table()
		}
	}
	steps := []int{120, 40}[len(along)-1]
	lists, rows := make([][]float64, len(along)), 1
	for i, c := range along {
		lists[i] = s.span(c, steps)
		rows *= len(lists[i])
	}
	var columns []*table.Column
	stride := 1
	for _, c := range s.columns.X {
		v := make([]float64, rows)
		if i := place(along, c.Name); i >= 0 {
			for row := range v {
				v[row] = lists[i][row/stride%len(lists[i])]
			}
			stride *= len(lists[i])
		} else {
			floats.AddConst(s.held(c), v)
		}
		columns = append(columns, column(c, v))
	}
	return table.New(columns...)
}

func (s *scene) span(c heed.Column, steps int) []float64 {
	if c.Kind == table.Label {
		places := make([]float64, min(len(c.Labels), steps))
		for i := range places {
			places[i] = float64(i)
		}
		return places
	}
	low, high, daily := c.Min, c.Max, slices.Contains(c.Seasons, "week") && !slices.Contains(c.Seasons, "day")
	if seen := distinct(values(s.Seen, c)); len(seen) > 0 {
		if c.Name == s.columns.Order && s.columns.Window > 0 { // only the end of a long series is read
			seen = seen[max(len(seen)-schema.WindowContext(s.columns.Window), 0):]
		}
		first, last := seen[0], seen[len(seen)-1]
		low, high = min(low, first), max(high, last)
		// A forecast starts with its context. Where tasks lie far apart, the range of training says nothing.
		if ordering := c.Name == s.columns.Order; ordering && s.columns.Horizon > 0 && first < last {
			low, high = last, last+float64(s.columns.Horizon)*(last-first)/float64(len(seen)-1)
		} else if ordering && s.columns.Relative {
			low, high = first, max(last+(last-first)/2, first+s.columns.Reach)
		} else if ordering && s.columns.Forecast {
			low, high = first, max(high, last+(last-first)/4)
			if c.Kind == table.Date && first < last {
				high = min(high, last+2*(last-first))
			}
		}
	}
	// Steps that are not whole days would blur a weekly pattern.
	const day = 86400
	if days := int((high - low) / day); daily && days > 1 && days <= 8*steps {
		steps, high = days, low+float64(days)*day
	}
	return floats.Span(make([]float64, steps+1), low, high)
}

func (s *scene) held(c heed.Column) float64 {
	v := values(s.Seen, c)
	order := make([]float64, len(v))
	if i := place(s.columns.X, s.columns.Order); i >= 0 && len(v) > 0 {
		order = values(s.Seen, s.columns.X[i])
	}
	for _, row := range slices.Backward(rising(order)) {
		if !math.IsNaN(v[row]) {
			return v[row]
		}
	}
	if c.Kind == table.Label {
		return math.NaN() // the generic label
	}
	return (c.Min + c.Max) / 2
}

// observed returns the context's positions along an input. Of a long series it keeps only the latest
// few windows, which would otherwise be too small to see.
func (s *scene) observed(x heed.Column) []float64 {
	const windows = 2
	xs := values(s.Seen, x)
	if seen, most := distinct(xs), windows*max(s.columns.Window, 2*s.columns.Horizon, 12*min(s.columns.Horizon, 1)); x.Name == s.columns.Order && most > 0 && len(seen) > most {
		start := min(seen[len(seen)-most], distinct(values(s.At, x))[0])
		return where(xs, func(row int) bool { return xs[row] >= start })
	}
	return xs
}

// column undoes values.
func column(c heed.Column, v []float64) *table.Column {
	switch c.Kind {
	case table.Date:
		return table.Dates(c.Name, v).OnClock(c.Clock)
	case table.Label:
		labels := make([]string, len(v))
		for row, i := range v {
			if !math.IsNaN(i) {
				labels[row] = c.Labels[int(i)]
			}
		}
		return table.Strings(c.Name, labels)
	}
	return table.Floats(c.Name, v)
}
