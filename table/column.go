package table

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unsafe"
)

// A Column is a named list of cells: text as it was typed, or numbers or dates that never were text.
type Column struct {
	name string
	at   place

	held Kind // Number, Date or duration if the cells are in values, and "" if they are in text

	text string   // the cells, end to end
	ends []uint32 // where each stops

	values []float64 // NaN is missing; dates are Unix seconds, and durations seconds
	steps  []float64 // how finely to print values; see Rounded

	traits traits        // those that the source states, and the cells may not show
	survey func() traits // of the whole column, if this is from a file
	fault  error         // why the column can only be passed through

	stored *parquetType // if it is from Parquet
	raw    *Column      // the source's bytes, for the cells that text and values cannot give back

	spelling  *spelling   // shared by all chunks and selections of one column of a file
	spellings []*spelling // by file, if the rows are from several
}

// Floats makes a column of numbers, in which NaN is missing. It keeps the slice.
func Floats(name string, values []float64) *Column {
	return &Column{name: name, held: Number, values: values, traits: hasFraction}
}

// Rounded is like [Floats], but each value prints with just enough digits to resolve its step,
// however large the value. A single step serves for all rows. A step of zero keeps every digit.
func Rounded(name string, values, steps []float64) *Column {
	return &Column{name: name, held: Number, values: values, steps: steps, traits: hasFraction}
}

// Ints makes a column of whole numbers. As labels they keep every digit, however large.
func Ints(name string, values []int) *Column {
	floats := make([]float64, len(values))
	for i, v := range values {
		if floats[i] = float64(v); math.Abs(floats[i]) >= maxExactInt {
			return textColumn(name, len(values), func(row int) string { return strconv.Itoa(values[row]) })
		}
	}
	return &Column{name: name, held: Number, values: floats, traits: hasInteger}
}

// maxExactInt is where float64 stops holding every whole number.
const maxExactInt = 1 << 53

// Strings makes a column of text, which is understood as the cells of a file would be.
func Strings(name string, values []string) *Column {
	c := textColumn(name, len(values), func(row int) string { return values[row] })
	c.traits = hasText
	return c
}

// Times makes a column of dates, in which the zero time is missing.
func Times(name string, values []time.Time) *Column {
	seconds := make([]float64, len(values))
	for i, v := range values {
		if seconds[i] = unixSeconds(v); v.IsZero() {
			seconds[i] = math.NaN()
		}
	}
	return Dates(name, seconds)
}

// Dates makes a column of dates from Unix seconds, in which NaN is missing. It keeps the slice.
func Dates(name string, seconds []float64) *Column {
	return &Column{name: name, held: Date, values: seconds, traits: hasDate | hasDay | hasZone}
}

// Durations makes a column of lengths of time from seconds, in which NaN is missing. It keeps the slice.
func Durations(name string, seconds []float64) *Column {
	return &Column{name: name, held: duration, values: seconds, traits: hasDuration}
}

// Every returns the same dates or durations as part of a longer column that goes in steps of so many
// seconds, so that all its parts are written alike, even one that has only midnights.
func (c *Column) Every(step float64) *Column {
	out := *c
	out.traits |= timeTraits(splitSeconds(math.Abs(step)))
	return &out
}

// Name returns the column's name.
func (c *Column) Name() string { return c.name }

// Named returns the same cells under another name.
func (c *Column) Named(name string) *Column {
	out := *c
	out.name = name
	return &out
}

// Len returns the number of rows.
func (c *Column) Len() int { return len(c.ends) + len(c.values) }

// Text returns a cell as it was typed, or else in the shortest spelling of its value.
func (c *Column) Text(row int) string {
	if c.held != "" {
		var buf [32]byte
		return string(c.appendValue(buf[:0], row))
	}
	return c.cell(row)
}

// cell is Text for a column of text. It is small enough to be inlined.
func (c *Column) cell(row int) string {
	start := uint32(0)
	if row > 0 {
		start = c.ends[row-1]
	}
	return c.text[start:c.ends[row]]
}

func (c *Column) rawCell(row int) string {
	if c.raw == nil {
		return ""
	}
	return c.raw.cell(row)
}

// Label returns a cell as a label: as typed, less the spaces round it. An empty cell gives "".
func (c *Column) Label(row int) string { return strings.TrimSpace(c.Text(row)) }

// Labels returns the column's different labels in order of first appearance, and for each row the
// index of its label. Empty cells have the label "".
func (c *Column) Labels() (labels []string, codes []int32) {
	codes = make([]int32, c.Len())
	byLabel := map[string]int32{}
	code := func(row int) int32 {
		label := c.Label(row)
		n, ok := byLabel[label]
		if !ok {
			n, label = int32(len(labels)), strings.Clone(label) // a model must not keep the file alive
			byLabel[label], labels = n, append(labels, label)
		}
		return n
	}
	byValue := map[uint64]int32{} // spares printing each number more than once
	for row := range codes {
		switch {
		case c.held != "" && c.steps == nil:
			bits := math.Float64bits(c.values[row])
			n, ok := byValue[bits]
			if !ok {
				n = code(row)
				byValue[bits] = n
			}
			codes[row] = n
		case row > 0 && c.Text(row) == c.Text(row-1):
			codes[row] = codes[row-1]
		default:
			codes[row] = code(row)
		}
	}
	return labels, codes
}

// Errorf returns an [Error] that names the source, row and column. A negative row means them all.
func (c *Column) Errorf(row int, format string, args ...any) error {
	return c.at.errorf(row, c.name, format, args...)
}

func (c *Column) pick(rows []int, at place) *Column {
	out := *c
	if out.at = at; c.raw != nil {
		out.raw = c.raw.pick(rows, at)
	}
	if c.held == "" {
		picked := textColumn(c.name, len(rows), func(i int) string { return c.Text(rows[i]) })
		out.text, out.ends = picked.text, picked.ends
		return &out
	}
	out.values = gather(c.values, rows)
	if len(c.steps) > 1 && len(c.steps) == len(c.values) {
		out.steps = gather(c.steps, rows)
	}
	return &out
}

func gather[T any](values []T, rows []int) []T {
	out := make([]T, len(rows))
	for i, row := range rows {
		out[i] = values[row]
	}
	return out
}

// cells collects the text of a column.
type cells struct {
	text []byte
	ends []uint32
}

func (b *cells) add(cell string) {
	b.text = append(b.text, cell...)
	b.ends = append(b.ends, uint32(len(b.text)))
}

// pad adds empty cells up to that many rows.
func (b *cells) pad(rows int) {
	for len(b.ends) < rows {
		b.add("")
	}
}

func (b *cells) column(name string) *Column {
	return &Column{name: name, text: asString(b.text), ends: b.ends}
}

func textColumn(name string, rows int, cell func(row int) string) *Column {
	b := cells{ends: make([]uint32, 0, rows)}
	for row := range rows {
		b.add(cell(row))
	}
	return b.column(name)
}

// asString views bytes as a string without copying. They must not change while it is in use.
func asString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// asBytes views a string as bytes, which must not be changed.
func asBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

func unixSeconds(t time.Time) float64 { return float64(t.Unix()) + float64(t.Nanosecond())/1e9 }
