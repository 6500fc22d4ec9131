package schema

import (
	"cmp"
	"math"
	"slices"

	"github.com/heed-np/heed/internal/match"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/table"
)

// Values is rows in the user's units, a slice for each column. NaN is missing, a date is Unix
// seconds, and a label is its id.
type Values struct {
	X [][]float64
	// Y is nil for rows to be predicted.
	Y [][]float64
	// Unseen lists the columns that held labels which training did not.
	Unseen []Unseen
}

// Unseen counts the rows of one column whose labels training did not hold.
type Unseen struct {
	Column, Example string
	Rows            int
}

// Len returns the number of rows.
func (v *Values) Len() int { return len(v.X[0]) }

// HasY reports whether a row holds any reading.
func (v *Values) HasY(row int32) bool {
	return slices.ContainsFunc(v.Y, func(y []float64) bool { return !missing(y[row]) })
}

// Partition returns the rows that hold a reading, and the others. The first may share the memory of rows.
func (v *Values) Partition(rows []int32) (read, blank []int32) {
	for _, row := range rows {
		if !v.HasY(row) {
			blank = append(blank, row)
		}
	}
	if len(blank) == 0 {
		return rows, nil
	}
	return slices.DeleteFunc(slices.Clone(rows), func(row int32) bool { return !v.HasY(row) }), blank
}

// Join returns the rows of several values, one after another.
func Join(parts []*Values) *Values {
	all := &Values{X: slices.Clone(parts[0].X), Y: slices.Clone(parts[0].Y)}
	for _, part := range parts[1:] {
		for i := range all.X {
			all.X[i] = append(all.X[i], part.X[i]...)
		}
		for i := range all.Y {
			all.Y[i] = append(all.Y[i], part.Y[i]...)
		}
	}
	return all
}

// AllRows returns 0 to n-1.
func AllRows(n int) []int32 {
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

// Fingerprint is a sum of hashes of the rows that hold a reading, so it depends neither on their order
// nor on how they are split among tables.
func (v *Values) Fingerprint(tasks ...[]int32) (sum uint64) {
	columns := slices.Concat(v.X, v.Y)
	for _, rows := range tasks {
		for _, row := range rows {
			var hash uint64
			for _, c := range columns {
				hash = ops.Hash(hash, math.Float64bits(c[row]+0)) // adding zero turns -0 into 0
			}
			if v.HasY(row) {
				sum += hash
			}
		}
	}
	return sum
}

// ReadX reads a table's x columns.
func (s *Schema) ReadX(t *table.Table) (*Values, error) { return s.readX(t, nil) }

// readX is ReadX with formats, by column, that stand in for those of training.
func (s *Schema) readX(t *table.Table, formats map[int]table.Format) (*Values, error) {
	v := &Values{X: make([][]float64, len(s.X))}
	for i := range s.X {
		c, err := t.Column(s.X[i].Name)
		if err != nil {
			return nil, err
		}
		if s.X[i].IsLabel() {
			v.X[i] = s.ReadLabels(i, c, v)
		} else if v.X[i], err = readFloats(c, cmp.Or(formats[i], s.X[i].Format)); err != nil {
			return nil, err
		}
	}
	return v, nil
}

// ReadY reads a table's y columns.
func (s *Schema) ReadY(t *table.Table) ([][]float64, error) {
	ys := make([][]float64, len(s.Y))
	for i := range s.Y {
		c, err := t.Column(s.Y[i].Name)
		if err != nil {
			return nil, err
		}
		if ys[i], err = readFloats(c, s.Y[i].Format); err != nil {
			return nil, err
		}
	}
	return ys, nil
}

// Read reads a table's x and y columns.
func (s *Schema) Read(t *table.Table) (*Values, error) {
	v, err := s.ReadX(t)
	if err != nil {
		return nil, err
	}
	v.Y, err = s.ReadY(t)
	return v, err
}

// MaxMagnitude bounds the numbers that are read, so that their squares and sums stay finite.
const MaxMagnitude = 1e100

func readFloats(c *table.Column, f table.Format) ([]float64, error) {
	values, err := c.Floats(f)
	if err != nil {
		return nil, err
	}
	for row, v := range values {
		if math.Abs(v) > MaxMagnitude {
			return nil, c.Errorf(row, "%s is infinite or too large; correct it, or leave the cell empty", c.Label(row))
		}
	}
	return values, nil
}

// ReadLabels returns the ids of the labels in one x column, and notes in v any that are unseen.
func (s *Schema) ReadLabels(column int, c *table.Column, v *Values) []float64 {
	x := &s.X[column]
	s.mutex.Lock()
	if x.index == nil {
		x.index = match.NewIndex(x.Labels)
	}
	s.mutex.Unlock()
	labels, codes := c.Labels()
	ids := make([]float64, len(labels))
	for i, label := range labels {
		if place, ok := x.index.Find(label); ok {
			ids[i] = float64(place + 1)
		}
	}
	unseen := Unseen{Column: s.X[column].Name}
	values := make([]float64, len(codes))
	for row, code := range codes {
		if values[row] = ids[code]; ids[code] == 0 && labels[code] != "" {
			unseen.Example = cmp.Or(unseen.Example, labels[code])
			unseen.Rows++
		}
	}
	if unseen.Rows > 0 {
		v.Unseen = append(v.Unseen, unseen)
	}
	return values
}

// Sort puts rows in order: by the ordering column if there is one, and then by all their values.
func (s *Schema) Sort(v *Values, rows []int32) { slices.SortFunc(rows, v.comparer(s.Order)) }

// comparer orders rows by their values alone: by the x column first, unless that is -1, then by the rest.
func (v *Values) comparer(first int) func(a, b int32) int {
	columns := slices.Concat(v.X, v.Y)
	if first > 0 {
		columns[0], columns[first] = columns[first], columns[0]
	}
	return func(a, b int32) int {
		for _, c := range columns {
			if order := cmp.Compare(c[a], c[b]); order != 0 {
				return order
			}
		}
		return 0
	}
}

// Latest returns the last of a task's rows, in the order of their x, that holds a value in one column;
// if none does, the last of all.
func (s *Schema) Latest(v *Values, rows []int32, column int) int32 {
	known := func(row int32) int {
		if value := v.X[column][row]; missing(value) || s.X[column].IsLabel() && value == 0 {
			return 0
		}
		return 1
	}
	compare := v.comparer(s.Order)
	return slices.MaxFunc(rows, func(a, b int32) int { return cmp.Or(known(a)-known(b), compare(a, b)) })
}
