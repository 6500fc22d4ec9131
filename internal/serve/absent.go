package serve

import (
	"slices"

	"github.com/heed-np/heed/table"
)

// contextKeys returns the keys that each row of a context must have. Where a row may hold only a past input
// or an event, that is just its time.
func (s *Server) contextKeys() []string {
	sparse := len(s.columns.Past)+len(s.columns.Events) > 0
	return slices.DeleteFunc(s.model.X(), func(x string) bool { return sparse && x != s.columns.Order })
}

// withAbsent gives a context an empty column for each that all its rows leave out, unless one of them holds a
// name that could be a slip for it.
func (s *Server) withAbsent(seen *table.Table) (*table.Table, error) {
	known, given, task := s.model.Columns(), seen.Names(), s.model.Task()
	if slices.ContainsFunc(given, func(name string) bool { return !slices.Contains(known, name) }) {
		return seen, nil
	}
	var absent []*table.Column
	for _, name := range known {
		if slices.Contains(given, name) || slices.Contains(task, name) {
			continue
		} else if given = append(given, name); seen.Len()*len(given) > maxCells {
			return nil, errRows("context")
		}
		absent = append(absent, table.Strings(name, make([]string, seen.Len())))
	}
	return seen.With(absent...)
}
