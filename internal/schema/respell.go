package schema

import (
	"math"
	"strings"
	"time"

	"github.com/heed-np/heed/table"
)

// Respell reads a column as a model with that format would, and returns its cells in one plain spelling, so
// that those of different files can share a column. A missing cell is empty, and a censored one starts with < or >.
func Respell(c *table.Column, f table.Format) ([]string, error) {
	cells := make([]string, c.Len())
	if f.Kind == table.Label {
		for row := range cells {
			cells[row] = c.Label(row)
		}
		return cells, nil
	}
	bare, sides := c.Uncensored()
	values, err := readFloats(bare, f)
	if err != nil {
		return nil, err
	}
	plain := table.Floats("", values)
	if f.Duration {
		plain = table.Durations("", values)
	}
	for row, v := range values {
		if math.IsNaN(v) {
			continue
		} else if f.Kind == table.Date { // with no zone, which suits a local clock as well as UTC
			cells[row] = strings.TrimSuffix(time.UnixMicro(int64(math.Round(v*1e6))).UTC().Format("2006-01-02 15:04:05.999999"), " 00:00:00")
		} else {
			cells[row] = plain.Text(row)
		}
		if sides != nil {
			cells[row] = []string{"<", "", ">"}[sides[row]+1] + cells[row]
		}
	}
	return cells, nil
}
