package report

import (
	"slices"

	"github.com/heed-np/heed/internal/plain"
	"github.com/heed-np/heed/table"
)

// Whole returns the rows of the context and then those of the targets, as one table of whole tasks.
func (q Query) Whole() (*table.Table, error) {
	if q.Seen == nil {
		return q.At, nil
	}
	d := q.Model.Describe()
	var columns []*table.Column
	for _, name := range q.Model.Columns() {
		var cells []string
		for _, t := range []*table.Table{q.Seen, q.At} {
			own := make([]string, t.Len())
			if c, err := t.Column(name); err == nil {
				if own, err = plain.Cells(c.Named(name), d.Columns); err != nil {
					return nil, err
				}
			} else if slices.Contains(d.Task, name) && !q.Seen.Has(name) && !q.At.Has(name) {
				own = slices.Repeat([]string{"1"}, t.Len()) // a single task needs no id in those
			}
			cells = append(cells, own...)
		}
		columns = append(columns, table.Strings(name, cells))
	}
	return table.New(columns...)
}
