package diag

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
)

// A Warning stands for all cases of a concern.
type Warning struct {
	Kind    string `json:"kind"`
	Column  string `json:"column,omitempty"`
	Count   int    `json:"count,omitempty"`
	Message string `json:"message"`
}

// A Concern is something to warn of, which is worded once all its cases are counted.
type Concern struct {
	// Kind is the name that programs know it by.
	Kind string
	// Unit is what is counted, and Text follows the count. With no unit, Text is a format for the example.
	Unit, Text string
	Column     string
}

// In returns the concern as it applies to one column.
func (c Concern) In(column string) Concern {
	c.Column = column
	return c
}

type cases struct {
	count int
	// example is the least of those given, so that the order of the work does not show.
	example string
}

// Warnings collects concerns. The zero value is empty, and it is safe for concurrent use.
type Warnings struct {
	mu    sync.Mutex
	cases map[Concern]cases
}

// Add counts some cases of a concern. The example may be empty.
func (w *Warnings) Add(c Concern, count int, example string) {
	if count == 0 {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.cases == nil {
		w.cases = map[Concern]cases{}
	}
	if old := w.cases[c]; old.count > 0 && c.Unit != "" {
		count, example = count+old.count, min(example, old.example)
	}
	w.cases[c] = cases{count, example}
}

// List words the warnings, in the order of their kinds.
func (w *Warnings) List() (list []Warning) {
	w.mu.Lock()
	defer w.mu.Unlock()
	byKind := func(a, b Concern) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Column, b.Column), cmp.Compare(a.Text, b.Text), cmp.Compare(a.Unit, b.Unit))
	}
	for _, c := range slices.SortedFunc(maps.Keys(w.cases), byKind) {
		list = append(list, Warning{Kind: c.Kind, Column: c.Column, Count: w.cases[c].count, Message: c.word(w.cases[c])})
	}
	return list
}

func (c Concern) word(found cases) string {
	message := Plural(found.count, c.Unit)
	switch {
	case c.Unit == "":
		message = fmt.Sprintf(c.Text, found.example)
	case found.example == "":
		message += " " + c.Text
	case found.count == 1:
		message += " (" + found.example + ") " + c.Text
	default:
		message += " (such as " + found.example + ") " + c.Text
	}
	if c.Column != "" {
		return fmt.Sprintf("column %q: %s", c.Column, message)
	}
	return message
}
