package report

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/table"
)

// Split divides the first few tasks of q.At into a context of a usual size and the rest. The context comes
// first if the model forecasts, and is otherwise drawn at random. It also has all events, as if planned.
func (q Query) Split(size heed.Range, seed uint64) (Query, error) {
	d, data := q.Model.Describe(), q.At
	size = cmp.Or(size, d.Training.ContextSize, heed.Range{Min: 1, Max: 12})
	groups, err := schema.NewMatcher(data, q.Model.Task(), q.Model.X())
	if err != nil {
		return Query{}, err
	}
	order := make([]float64, data.Len())
	if i := place(d.X, d.Order); i >= 0 && d.Forecast {
		order = values(data, d.X[i])
	}
	read := holding(data, d.Y, func(y float64) bool { return !math.IsNaN(y) })
	given := holding(data, d.Events, func(amount float64) bool { return math.Abs(amount) > 0 })
	rng := rand.New(rand.NewPCG(seed, 0))
	var seen, planned, at []int32
	for task, found := 0, 0; task < len(groups.Rows) && found < exampleTasks; task++ {
		rows := slices.DeleteFunc(slices.Clone(groups.Rows[task]), func(row int32) bool { return !read[row] })
		if len(rows) == 0 {
			continue
		}
		rng.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		slices.SortStableFunc(rows, func(a, b int32) int { return cmp.Compare(order[a], order[b]) })
		start := math.Inf(-1)
		if d.Window > 0 && len(rows) > d.Window {
			rows = rows[len(rows)-d.Window:]
			start = order[rows[0]]
		}
		shown, known := min(max((len(rows)+2)/3, size.Min), size.Max, len(rows)-1), map[int32]bool{}
		if d.Horizon > 0 {
			shown = len(rows) - min(d.Horizon, (len(rows)+2)/3)
		}
		for _, row := range rows[:shown] {
			known[row] = true
		}
		for _, row := range groups.Rows[task] {
			if known[row] || !read[row] && (!d.Forecast || start <= order[row] && order[row] < order[rows[shown]]) {
				seen = append(seen, row)
			} else if given[row] {
				planned = append(planned, row)
			}
		}
		at, found = append(at, rows[shown:]...), found+1
	}
	measured := slices.Concat(d.Y, d.Past)
	return Query{q.Model, blank(selectRows(data, append(seen, planned...)), measured, len(seen)), blank(selectRows(data, at), d.Events, 0)}, nil
}

// holding says of each row whether any of some columns has a value there that counts.
func holding(t *table.Table, columns []heed.Column, counts func(float64) bool) []bool {
	held := make([]bool, t.Len())
	for _, c := range columns {
		for row, v := range values(t, c) {
			held[row] = held[row] || counts(v)
		}
	}
	return held
}

// blank empties some columns from a row on.
func blank(t *table.Table, columns []heed.Column, from int) *table.Table {
	all := slices.Clone(t.Columns())
	for _, c := range columns {
		if old, err := t.Column(c.Name); err == nil && from < t.Len() {
			cells := make([]string, t.Len())
			for row := range from {
				cells[row] = old.Text(row)
			}
			all[slices.Index(all, old)] = table.Strings(old.Name(), cells)
		}
	}
	t, _ = table.New(all...) // the names and lengths are those of a table
	return t
}
