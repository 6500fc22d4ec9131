package schema

import (
	"slices"
	"unicode/utf8"

	"github.com/heed-np/heed/internal/match"
	"github.com/heed-np/heed/table"
)

// Lookalikes is labels of one column that differ only in letter case or spacing.
type Lookalikes struct {
	Column string
	// Other is spelt like the commoner Usual. It has so many Rows.
	Usual, Other string
	Rows         int
	// Merged is set if Other is taken for a slip, and read as Usual.
	Merged bool
}

// lookalikes finds the labels that look like a commoner one. The counts are their numbers of rows.
func lookalikes(column string, labels []string, counts []int) (found []Lookalikes) {
	keys, usual := make([]string, len(labels)), make(map[string]int, len(labels))
	for i, label := range labels {
		keys[i] = match.Fold(label)
		if j, ok := usual[keys[i]]; !ok || counts[i] > counts[j] || counts[i] == counts[j] && label < labels[j] {
			usual[keys[i]] = i
		}
	}
	for i, label := range labels {
		if j := usual[keys[i]]; j != i {
			// In codes as short as Aa and aa, the case is likely to be the point.
			slip := 3*counts[i] <= counts[j] && utf8.RuneCountInString(label) > 2
			found = append(found, Lookalikes{column, labels[j], label, counts[i], slip})
		}
	}
	return found
}

// learnLabels returns a column's labels in order. It leaves out rare spellings of a common label,
// which reading then matches to that one.
func learnLabels(c *table.Column) ([]string, []Lookalikes) {
	labels, codes := c.Labels()
	counts := make([]int, len(labels))
	for _, code := range codes {
		counts[code]++
	}
	found := lookalikes(c.Name(), labels, counts)
	// Where two spellings stay, a third could be either, so it stays too.
	contested, slips := map[string]bool{}, map[string]bool{"": true}
	for _, l := range found {
		contested[l.Usual] = contested[l.Usual] || !l.Merged
	}
	for i := range found {
		l := &found[i]
		l.Merged = !contested[l.Usual]
		slips[l.Other] = l.Merged
	}
	labels = slices.DeleteFunc(labels, func(label string) bool { return slips[label] })
	slices.Sort(labels)
	return labels, found
}

// Lookalikes returns the task ids that look like another. They stay apart, since ids may well differ
// only in case.
func (g *Groups) Lookalikes() []Lookalikes {
	counts := make([]int, len(g.Rows))
	for i, rows := range g.Rows {
		counts[i] = len(rows)
	}
	found := lookalikes("", g.Keys, counts)
	for i := range found {
		l := &found[i]
		l.Usual, l.Other, l.Merged = TaskName(l.Usual), TaskName(l.Other), false
	}
	return found
}
