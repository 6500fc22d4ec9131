package schema

import (
	"cmp"
	"math"
	"slices"

	"github.com/heed-np/heed/internal/match"
	"github.com/heed-np/heed/internal/task"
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

// ReadX reads a table's x columns.
func (s *Schema) ReadX(t *table.Table) (*Values, error) {
	v := &Values{X: make([][]float64, len(s.X))}
	for i := range s.X {
		c, err := t.Column(s.X[i].Name)
		if err != nil {
			return nil, err
		}
		if s.X[i].IsLabel() {
			v.X[i] = s.ReadLabels(i, c, v)
		} else if v.X[i], err = readFloats(c, s.X[i].Format); err != nil {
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
	s.indexOnce.Do(func() {
		s.indexes = make([]*match.Index, len(s.X))
		for i := range s.X {
			s.indexes[i] = match.NewIndex(s.X[i].Labels)
		}
	})
	labels, codes := c.Labels()
	ids := make([]float64, len(labels))
	for i, label := range labels {
		if place, ok := s.indexes[column].Find(label); ok {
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

// Standardised values are held within these bounds, far beyond any real data, so that nothing in a
// network overflows.
const (
	maxInput  = 1e4
	MaxOutput = 1e6
)

// Append adds the listed rows to p as a model reads them, with their y if v has any. The origin is
// that of the rows' task, from [Schema.Context].
func (s *Schema) Append(p *task.Points, v *Values, rows []int32, origin float64) {
	inputs, labels := s.widths()
	p.Rows += len(rows)
	xs := extend(&p.X, len(rows)*inputs)
	ids := extend(&p.Labels, len(rows)*labels)
	ys := extend(&p.Y, len(rows)*len(v.Y))

	input, label := 0, 0
	for i := range s.X {
		x, values := &s.X[i], v.X[i]
		if x.IsLabel() {
			for r, row := range rows {
				ids[r*labels+label] = int32(values[row])
			}
			label++
			continue
		}
		width := x.inputs()
		for r, row := range rows {
			place := values[row]
			if i == s.Order {
				place = s.place(place, origin)
			}
			x.encode(xs[r*inputs+input:][:width], values[row], place)
		}
		input += width
	}
	for i, values := range v.Y {
		warp := &s.Y[i].Warp
		for r, row := range rows {
			ys[r*len(v.Y)+i] = clamp(warp.Observe(values[row]), MaxOutput)
		}
	}
}

// place returns a value of the ordering column as training saw it: from the origin if it is relative.
// A task with no origin is at its start.
func (s *Schema) place(value, origin float64) float64 {
	switch {
	case !s.Relative || missing(value):
		return value
	case missing(origin):
		return 0
	}
	return value - origin
}

// encode fills a column's inputs, which start as zero: the centre, and so the stand-in for a gap.
func (x *X) encode(inputs []float32, value, place float64) {
	if missing(value) {
		if x.Missing > 0 {
			inputs[len(inputs)-1] = 1
		}
		return
	}
	if x.Min < x.Max {
		inputs[0] = clamp(x.Warp.Observe(place), maxInput)
		inputs = inputs[1:]
	}
	for i, period := range x.Seasons {
		sin, cos := math.Sincos(2 * math.Pi * math.Mod(value, period) / period)
		inputs[2*i], inputs[2*i+1] = float32(sin), float32(cos)
	}
}

func clamp(z, bound float64) float32 { return float32(min(max(z, -bound), bound)) }

// extend lengthens a slice by n zeros, and returns them.
func extend[T any](s *[]T, n int) []T {
	*s = append(*s, make([]T, n)...)
	return (*s)[len(*s)-n:]
}

// Context returns those of one task's rows that a model is to be shown, and the task's origin. They
// are the rows with a reading and, for a model of windows, only as many of the latest as leave a
// third of a window to forecast.
func (s *Schema) Context(v *Values, rows []int32) (kept []int32, origin float64) {
	kept = slices.DeleteFunc(slices.Clone(rows), func(row int32) bool { return !v.HasY(row) })
	if most := WindowContext(s.Window); s.Window > 0 && len(kept) > most {
		s.Sort(v, kept)
		kept = kept[len(kept)-most:]
	}
	return kept, s.origin(v, kept)
}

// WindowContext returns the most rows of a context that a model of such windows reads.
func WindowContext(window int) int { return window - (window+2)/3 }

// origin returns the first value of a relative ordering column among the rows, or else NaN.
func (s *Schema) origin(v *Values, rows []int32) float64 {
	origin := math.NaN()
	if s.Relative {
		for _, row := range rows {
			if t := v.X[s.Order][row]; missing(origin) || t < origin {
				origin = t
			}
		}
	}
	return origin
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
