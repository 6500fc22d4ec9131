package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/table"
)

// Groups is a table's rows by task.
type Groups struct {
	// Keys names the tasks, in order of first appearance. The key "" holds the rows with no task id.
	Keys []string
	// Rows lists each task's rows, in the table's order.
	Rows [][]int32
}

// keySeparator joins the ids of several task columns.
const keySeparator = "\x1f"

// TaskName spells a key for a person.
func TaskName(key string) string { return strings.ReplaceAll(key, keySeparator, ", ") }

// QuoteTask spells a key for a message. It is empty for a table of one task.
func QuoteTask(key string) string {
	if key == "" {
		return ""
	}
	return fmt.Sprintf("%.60q", TaskName(key))
}

// Group gathers rows by the task columns. With no columns all rows are one task, whose key is "".
func Group(t *table.Table, columns []string) (*Groups, error) {
	keys, codes := []string{""}, []int32(nil)
	for i, name := range columns {
		c, err := t.Column(name)
		if err != nil {
			return nil, err
		}
		if labels, next := c.Labels(); i == 0 {
			keys, codes = labels, next
		} else {
			keys = cross(keys, codes, labels, next)
		}
	}
	if len(columns) == 0 {
		codes = make([]int32, t.Len())
	}

	counts := make([]int, len(keys))
	for _, code := range codes {
		counts[code]++
	}
	g := &Groups{Keys: keys, Rows: make([][]int32, len(keys))}
	free := make([]int32, len(codes))
	for i, n := range counts {
		g.Rows[i], free = free[:0:n], free[n:]
	}
	for row, code := range codes {
		g.Rows[code] = append(g.Rows[code], int32(row))
	}
	return g, nil
}

// cross refines codes, in place, by one more column, and returns their new keys.
func cross(keys []string, codes []int32, labels []string, next []int32) []string {
	var crossed []string
	seen := map[[2]int32]int32{}
	for row := range codes {
		pair := [2]int32{codes[row], next[row]}
		code, ok := seen[pair]
		if !ok {
			code = int32(len(crossed))
			seen[pair] = code
			key := keys[pair[0]] + keySeparator + labels[pair[1]]
			if key == keySeparator {
				key = ""
			}
			crossed = append(crossed, key)
		}
		codes[row] = code
	}
	return crossed
}

// named counts the rows that belong to a task.
func (g *Groups) named(keyed bool) int {
	if i := slices.Index(g.Keys, ""); keyed && i >= 0 {
		return countRows(g.Rows) - len(g.Rows[i])
	}
	return countRows(g.Rows)
}

// review notes rows with no task id, and ids that look like another. Those stay apart, since ids may
// well differ only in case.
func (g *Groups) review(w *diag.Warnings, keyed bool) {
	w.Add(noTaskID, countRows(g.Rows)-g.named(keyed), "")
	for _, l := range lookalikes(g.Keys, func(i int) int { return len(g.Rows[i]) }) {
		w.Add(similarLabel, len(g.Rows[l.rare]), QuoteTask(g.Keys[l.rare])+" beside "+QuoteTask(g.Keys[l.usual]))
	}
}

// usable returns the tasks' rows that have a reading and those that do not, in the order of the tasks'
// keys. It leaves out tasks with no reading and, if there are task columns, rows with no id.
func (g *Groups) usable(v *Values, keyed bool) (tasks, blank [][]int32) {
	order := AllRows(len(g.Keys))
	slices.SortFunc(order, func(a, b int32) int { return strings.Compare(g.Keys[a], g.Keys[b]) })
	for _, i := range order {
		if rows, empty := v.Partition(g.Rows[i]); len(rows) > 0 && (!keyed || g.Keys[i] != "") {
			tasks, blank = append(tasks, rows), append(blank, empty)
		}
	}
	return tasks, blank
}
