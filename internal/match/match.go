// Package match finds the names of columns and labels as people type them.
package match

import (
	"strings"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
)

// An Index finds names or labels in a list: exactly if it can, and else in another letter case or
// with other spacing, when only one entry fits. It is safe for concurrent use.
type Index struct{ exact, folded map[string]int }

// ambiguous marks a key that several entries share.
const ambiguous = -1

// NewIndex makes an index of names.
func NewIndex(names []string) *Index {
	x := &Index{make(map[string]int, len(names)), make(map[string]int, len(names))}
	put := func(m map[string]int, key string, i int) {
		if _, taken := m[key]; taken {
			i = ambiguous
		}
		m[key] = i
	}
	for i, name := range names {
		put(x.exact, name, i)
		put(x.folded, Fold(name), i)
	}
	return x
}

// Find returns the position of name, or false if no entry fits, or several do.
func (x *Index) Find(name string) (int, bool) {
	i, ok := x.exact[name]
	if !ok {
		i, ok = x.folded[Fold(name)]
	}
	return i, ok && i != ambiguous
}

// Fold returns a name without the differences that an [Index] overlooks: letter case, spacing and
// Unicode's ways of writing one letter.
func Fold(name string) string { return strings.ToLower(Tidy(name)) }

// Tidy is Fold for names in which letter case counts.
func Tidy(name string) string {
	if id, ok := strings.CutSuffix(name, ".0"); ok && id != "" && strings.Trim(id, "0123456789") == "" {
		return id // pandas adds this to the ids in a column that has gaps
	}
	return norm.NFC.String(strings.Join(strings.Fields(width.Fold.String(name)), " "))
}
