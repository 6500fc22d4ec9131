package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/match"
)

// Has reports whether some column goes by the name, in any letter case or spacing.
func (t *Table) Has(name string) bool { return len(t.matches(name)) > 0 }

// Column finds a column by its name or, if only one fits, in another letter case or spacing. The error lists the nearest names.
func (t *Table) Column(name string) (*Column, error) {
	switch found := t.matches(name); len(found) {
	case 1:
		if c := found[0]; c.fault != nil {
			return nil, c.Errorf(-1, "%v", c.fault)
		}
		return found[0], nil
	case 0:
		names := t.all
		if names == nil {
			names = t.Names()
		}
		return nil, t.Errorf(-1, "no column is named %q; %v", name, suggest(name, names))
	default:
		return nil, t.Errorf(-1, "%q could be column %q or column %q; rename one of them", name, found[0].name, found[1].name)
	}
}

func (t *Table) matches(name string) []*Column {
	found := slices.DeleteFunc(t.Columns(), func(c *Column) bool { return c.name != name })
	if len(found) > 0 {
		return found
	}
	key := match.Fold(name)
	return slices.DeleteFunc(t.Columns(), func(c *Column) bool { return match.Fold(c.name) != key })
}

// suggest lists the names nearest to one that was not found.
func suggest(name string, names []string) diag.Text {
	const most = 5
	switch {
	case len(names) == 0:
		return diag.Textf("there are no columns")
	case len(names) > 1 && slices.Equal(names, numbered(len(names))):
		return diag.Textf("no header was found, so the columns are 1 to %d%v", len(names), diag.Hintf(" (if there is one, pass %s yes)", headerOption))
	}
	far := make(map[string]int, len(names))
	for _, other := range names {
		far[other] = editDistance(match.Fold(name), match.Fold(other))
	}
	nearest := slices.SortedStableFunc(slices.Values(names), func(a, b string) int { return far[a] - far[b] })
	nearest = nearest[:min(most, len(nearest))]
	for i, other := range nearest {
		nearest[i] = quote(other)
	}
	if len(names) == 1 {
		return diag.Textf("the only column is %s%v", nearest[0], diag.Hintf(" (if that is several, pass %s)", delimiterOption))
	}
	return diag.Textf("the nearest names are %s", strings.Join(nearest, ", "))
}

// numbered returns the names of n columns that have no header.
func numbered(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprint(i + 1)
	}
	return names
}

// editDistance is Levenshtein's distance between the starts of two names.
func editDistance(a, b string) int {
	const most = 64
	a, b = a[:min(most, len(a))], b[:min(most, len(b))]
	var row [most + 1]int
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
