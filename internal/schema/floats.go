package schema

import (
	"fmt"
	"math"
	"slices"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/table"
)

// CountRows returns how many rows some row-major numbers make.
func CountRows(x, y []float64, inputs, outputs int) (int, error) {
	rows := len(x) / inputs
	if len(x) != rows*inputs || len(y) != rows*outputs {
		return 0, diag.Usagef("%d values of x and %d of y do not make rows of %d and %d", len(x), len(y), inputs, outputs)
	}
	return rows, nil
}

// ReadFloats reads rows of plain numbers, with so many y each: all of the model's, or none.
func (s *Schema) ReadFloats(x, y []float64, outputs int) (*Values, error) {
	if _, err := CountRows(x, y, len(s.X), outputs); err != nil {
		return nil, err
	}
	for i, values := range [][]float64{x, y} {
		if at := slices.IndexFunc(values, func(value float64) bool { return math.Abs(value) > MaxMagnitude }); at >= 0 {
			return nil, fmt.Errorf("%c[%d] is %v, which is infinite or too large; use NaN for a missing value", "xy"[i], at, values[at])
		}
	}
	v := &Values{X: transpose(x, len(s.X)), Y: transpose(y, outputs)}
	for i := range s.X {
		if s.X[i].IsLabel() {
			v.X[i] = s.readLabels(&s.X[i], table.Floats(s.X[i].Name, v.X[i]), v)
		}
	}
	if outputs > 0 && len(s.Past)+len(s.Events) > 0 {
		return nil, diag.Usagef("this model reads past inputs or events, so give its context as a table")
	}
	for i := range v.Y {
		if own := &s.Y[i]; own.Low != nil && own.Low.Declared || own.High != nil && own.High.Declared {
			var err error
			if v.Y[i], _, err = own.read(table.Floats(own.Name, v.Y[i])); err != nil {
				return nil, err
			}
		}
	}
	return v, nil
}

// FloatColumns returns the columns of a row-major matrix.
func FloatColumns(names []string, matrix []float64) (columns []*table.Column) {
	for i, values := range transpose(matrix, len(names)) {
		columns = append(columns, table.Floats(names[i], values))
	}
	return columns
}

func transpose(matrix []float64, width int) (columns [][]float64) {
	for i := range width {
		column := make([]float64, len(matrix)/width)
		for row := range column {
			column[row] = matrix[row*width+i]
		}
		columns = append(columns, column)
	}
	return columns
}
