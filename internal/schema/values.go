package schema

import (
	"cmp"
	"math"
	"slices"

	"github.com/heed-np/heed/internal/likelihood"
	"github.com/heed-np/heed/internal/match"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/table"
)

// Values is rows in the user's units, a slice for each column. NaN is missing, a date is Unix
// seconds, and a label is its id.
type Values struct {
	X [][]float64
	// Y, Past and Events are nil for rows to be predicted. A y's label is its place among the labels.
	Y, Past, Events [][]float64
	// Sides says, for each y, where a reading is at most its value (-1) or at least it (+1). It is nil if none is.
	Sides [][]int8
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

// Side returns that of a censored reading, and else 0.
func (v *Values) Side(output int, row int32) int8 {
	if v.Sides == nil || v.Sides[output] == nil {
		return 0
	}
	return v.Sides[output][row]
}

// intervals reports whether any reading may be more than a point.
func (v *Values) intervals(likelihoods []likelihood.Likelihood) bool {
	return slices.ContainsFunc(v.Sides, func(sides []int8) bool { return sides != nil }) ||
		slices.ContainsFunc(likelihoods, func(l likelihood.Likelihood) bool { return l.Intervals() })
}

func (v *Values) hasEvent(row int32) bool {
	return slices.ContainsFunc(v.Events, func(amounts []float64) bool { return given(amounts[row]) })
}

// Informs reports whether a row holds an event or a past input.
func (v *Values) Informs(row int32) bool {
	return v.hasEvent(row) || slices.ContainsFunc(v.Past, func(values []float64) bool { return !missing(values[row]) })
}

// idle returns those of some rows with no y that hold neither.
func (v *Values) idle(blank []int32) []int32 {
	return slices.DeleteFunc(slices.Clone(blank), v.Informs)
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

// Join returns the x and y of several values, one after another.
func Join(parts []*Values) *Values {
	all := &Values{X: slices.Clone(parts[0].X), Y: slices.Clone(parts[0].Y), Sides: slices.Clone(parts[0].Sides)}
	for _, part := range parts[1:] {
		for i, sides := range part.Sides {
			if sides != nil || all.Sides[i] != nil {
				all.Sides[i] = append(append(all.Sides[i], make([]int8, all.Len()-len(all.Sides[i]))...), sides...)
				all.Sides[i] = append(all.Sides[i], make([]int8, part.Len()-len(sides))...)
			}
		}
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

// Extras is like Fingerprint, for the rows' events, past inputs and censoring.
func (v *Values) Extras(rows []int32) (sum uint64) {
	columns := slices.Concat(v.Events, v.Past)
	if len(columns) > 0 {
		columns = append(columns, v.X...)
	}
	for _, row := range rows {
		var hash uint64
		for _, c := range columns {
			hash = ops.Hash(hash, math.Float64bits(c[row]+0))
		}
		for output := range v.Sides {
			hash = ops.Hash(hash, uint64(v.Side(output, row)))
		}
		sum += hash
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
			v.X[i] = s.readLabels(&s.X[i], c, v)
		} else if v.X[i], err = readFloats(c, cmp.Or(formats[i], s.X[i].Format)); err != nil {
			return nil, err
		}
	}
	return v, nil
}

// Read reads all of a table's columns that the model does.
func (s *Schema) Read(t *table.Table) (*Values, error) {
	v, err := s.ReadX(t)
	if err != nil {
		return nil, err
	}
	v.Past, v.Events = make([][]float64, len(s.Past)), make([][]float64, len(s.Events))
	for i := range s.Past {
		c, err := t.Column(s.Past[i].Name)
		if err != nil {
			return nil, err
		} else if s.Past[i].IsLabel() {
			v.Past[i] = s.readLabels(&s.Past[i].X, c, v)
			for row, id := range v.Past[i] {
				if id == 0 {
					v.Past[i][row] = math.NaN()
				}
			}
			continue
		}
		c, _ = c.Uncensored() // a limit of detection stands in for the value
		if v.Past[i], err = readFloats(c, s.Past[i].Format); err != nil {
			return nil, err
		}
	}
	for i, e := range s.Events {
		c, err := t.Column(e.Name)
		if err == nil {
			v.Events[i], err = readFloats(c, e.Format)
		}
		if err != nil {
			return nil, err
		}
	}
	return v, cmp.Or(s.ReadY(t, v), s.checkTimes(t, v))
}

// checkTimes refuses an event that has no time.
func (s *Schema) checkTimes(t *table.Table, v *Values) error {
	for row := 0; len(v.Events) > 0 && s.Order >= 0 && row < v.Len(); row++ {
		if missing(v.X[s.Order][row]) && v.hasEvent(int32(row)) {
			return t.Errorf(row, "the event here has no %s; fill it in", s.X[s.Order].Name)
		}
	}
	return nil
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

// readLabels returns the ids of the labels in one x column, and notes in v any that are unseen.
func (s *Schema) readLabels(x *X, c *table.Column, v *Values) []float64 {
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
	unseen := Unseen{Column: x.Name}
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
