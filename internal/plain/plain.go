// Package plain gives cells one spelling, so that those of different files can share a column.
package plain

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/table"
)

// Cells reads a column as a model reads its own of that name. A missing cell is empty, and a censored one
// starts with < or >.
func Cells(c *table.Column, model heed.Columns) ([]string, error) {
	cells, f := make([]string, c.Len()), formatOf(c.Name(), model)
	if f.Kind == table.Label {
		for row := range cells {
			cells[row] = c.Label(row)
		}
		return cells, nil
	}
	bare, sides := c.Uncensored()
	values, err := bare.Floats(f)
	if err != nil {
		return nil, err
	}
	numbers := table.Floats("", values)
	if f.Duration {
		numbers = table.Durations("", values)
	}
	for row, v := range values {
		if math.IsNaN(v) {
			continue
		} else if f.Kind == table.Date { // with no zone, which suits a local clock as well as UTC
			cells[row] = strings.TrimSuffix(time.UnixMicro(int64(math.Round(v*1e6))).UTC().Format("2006-01-02 15:04:05.999999"), " 00:00:00")
		} else {
			cells[row] = numbers.Text(row)
		}
		if sides != nil {
			cells[row] = []string{"<", "", ">"}[sides[row]+1] + cells[row]
		}
	}
	return cells, nil
}

// formatOf returns the format of a column in training. Task ids and marks of censoring are labels.
func formatOf(name string, model heed.Columns) table.Format {
	for _, c := range slices.Concat(model.X, model.Y, model.Past, model.Events) {
		if c.Name == name {
			return c.Format
		}
	}
	return table.Format{Kind: table.Label}
}
