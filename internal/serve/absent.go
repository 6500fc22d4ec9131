package serve

import (
	"slices"

	"github.com/heed-np/heed"
)

// markAbsent makes missing what a context may leave out: any y, past input, event or flag, and on a row that
// holds only past inputs or events, any x but its time. It does nothing if a row has a name that could be a slip.
func (s *Server) markAbsent(rows []map[string]any) {
	names, known := s.model.Columns(), map[string]bool{}
	for _, name := range names {
		known[name] = true
	}
	for _, row := range rows {
		for name := range row {
			if !known[name] {
				return
			}
		}
	}
	mark := func(row map[string]any, name string) {
		if _, there := row[name]; !there && row != nil {
			row[name] = nil
		}
	}
	asked := slices.Concat(s.model.Task(), s.model.X())
	for _, name := range names {
		if !slices.Contains(asked, name) {
			mark(rows[0], name) // one row's key makes the column
		}
	}
	for _, row := range rows {
		held := func(c heed.Column) bool { return row[c.Name] != nil }
		if (slices.ContainsFunc(s.columns.Past, held) || slices.ContainsFunc(s.columns.Events, held)) && !slices.ContainsFunc(s.columns.Y, held) {
			for _, x := range s.columns.X {
				if x.Name != s.columns.Order {
					mark(row, x.Name)
				}
			}
		}
	}
}
