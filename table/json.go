package table

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/jsonlite"

	"github.com/heed-np/heed/internal/match"
)

// FromRows makes a table from rows such as encoding/json decodes, with its columns sorted by name.
// Nil is missing, and the number 7 is the label "7". It is an error for a row to lack one of the
// required columns. Errors call the table source.
func FromRows(source string, rows []map[string]any, required ...string) (*Table, error) {
	r := &Reader{dialect: dialect{settings: &settings{}, typed: true}, source: source}
	names, present := map[string]bool{}, 0
	for i, row := range rows {
		for _, name := range required {
			if _, ok := row[name]; !ok {
				keys := slices.Sorted(maps.Keys(row))
				if _, ok := match.NewIndex(keys).Find(name); !ok {
					return nil, r.errorf(i+1, "there is no %q (use null for a missing value); %v", name, suggest(name, keys))
				}
			}
		}
		present += len(row)
		for name := range row {
			names[name] = true
		}
	}
	if len(rows)*len(names)-present > MaxAbsentValues {
		return nil, r.tooSparse()
	}
	if len(rows) == 0 {
		for _, name := range required {
			names[name] = true
		}
	}
	b := &batch{cols: make([]builder, len(names))}
	for j, name := range slices.Sorted(maps.Keys(names)) {
		if _, err := r.addName(name); err != nil {
			return nil, err
		}
		for i, row := range rows {
			if !b.cols[j].addValue(row[name]) {
				return nil, newError(source, i+1, name, "the value must be a number, text or null")
			}
		}
	}
	for i := range rows {
		b.endRow(i+1, 0)
	}
	return r.table(b), nil
}

// tooSparse keeps a little JSON, each of whose rows has names of its own, from filling the memory.
func (r *Reader) tooSparse() error {
	return r.errorf(0, "more than %d values are absent, which is the limit; give every row the same names", MaxAbsentValues)
}

func (b *builder) addValue(value any) bool {
	switch v := value.(type) {
	case nil:
		b.add("")
	case string:
		b.add(v)
		b.quoted = true
	case json.Number:
		b.addNumeral(string(v))
	case float64:
		b.addNumber(v)
	case float32, bool, int, int8, int16, int32, int64, uint, uint8, uint16, uint32, uint64:
		b.add(fmt.Sprint(v))
	case time.Time:
		b.add(Times("", []time.Time{v}).Text(0))
	default:
		return false
	}
	return true
}

func (b *cells) addNumber(v float64) {
	if !math.IsNaN(v) {
		b.text = appendNumber(b.text, v)
	}
	b.add("")
}

// addNumeral adds a JSON number, so that 7.0 is 7 and a long id keeps every digit.
func (b *cells) addNumeral(s string) {
	if strings.ContainsAny(s, "eE") || strings.HasSuffix(s, "0") && strings.Contains(s, ".") {
		if v, err := strconv.ParseFloat(s, 64); err == nil {
			b.addNumber(v)
			return
		}
	}
	b.add(s)
}

// objects reads JSON Lines, or one array of objects.
type objects struct {
	r       *Reader
	limit   *io.LimitedReader
	in      *json.Decoder
	array   bool
	row     int
	columns map[string]int // of a batch; -1 if not kept
}

func (r *Reader) openJSON(in io.Reader, array bool) (err error) {
	o := &objects{r: r, limit: &io.LimitedReader{R: &nanFilter{in: in}, N: MaxLineBytes}, array: array, columns: map[string]int{}}
	o.in = json.NewDecoder(o.limit)
	if r.format, r.typed = o, true; array {
		_, err = o.in.Token()
	}
	return err
}

// A nanFilter turns the bare NaN that Python writes, and JSON forbids, into `"" `, which is as long
// and is missing too.
type nanFilter struct {
	in              io.Reader
	inText, escaped bool
	matched         int // bytes of NaN
}

func (f *nanFilter) Read(p []byte) (int, error) {
	n, err := f.in.Read(p)
	for i, c := range p[:n] {
		switch {
		case f.inText:
			f.inText, f.escaped = f.escaped || c != '"', !f.escaped && c == '\\'
		case c == "NaN"[f.matched]:
			p[i], f.matched = `"" `[f.matched], (f.matched+1)%3
		case f.matched > 0:
			p[i], f.matched = 0, 0 // some other word, which must stay invalid
		default:
			f.inText = c == '"'
		}
	}
	return n, err
}

func (o *objects) fill(b *batch) error {
	var raw json.RawMessage
	for !b.full() {
		o.row, o.limit.N = o.row+1, MaxLineBytes
		if o.array && !o.in.More() {
			if _, err := o.in.Token(); err != nil {
				return io.ErrUnexpectedEOF
			}
			o.array = false
		}
		var syntax *json.SyntaxError
		switch err := o.in.Decode(&raw); {
		case err != nil && o.limit.N == 0:
			return o.r.tooLong(o.row)
		case errors.As(err, &syntax):
			return o.r.errorf(o.row, "it is not valid JSON: %v", err)
		case err != nil:
			return err
		case !utf8.Valid(raw):
			return o.r.notUTF8(o.row)
		}
		if err := o.addRow(b, asString(raw)); err != nil {
			return err
		}
	}
	return nil
}

func (o *objects) addRow(b *batch, text string) error {
	object, err := jsonlite.Parse(text)
	if err != nil || object.Kind() != jsonlite.Object {
		return o.r.errorf(o.row, `each row must be a JSON object, such as {"x": 1}`)
	}
	for name, value := range object.Object {
		j, known := o.columns[name]
		if !known {
			if j, err = o.addColumn(b, strings.Clone(name)); err != nil {
				return err
			}
		}
		if j < 0 {
			continue
		}
		switch c := &b.cols[j]; {
		case len(c.ends) > len(b.lines):
			return o.r.errorf(o.row, "the name %q comes twice; remove one", name)
		case value.Kind() == jsonlite.Null:
		case value.Kind() == jsonlite.Number:
			c.addNumeral(value.JSON())
		case value.Kind() == jsonlite.String:
			text := value.String()
			c.add(text)
			c.quoted = c.quoted || text != ""
		default:
			c.add(value.JSON())
		}
	}
	for j := range b.cols {
		if c := &b.cols[j]; len(c.ends) == len(b.lines) {
			c.add("")
			b.absent++
		}
	}
	if b.absent > MaxAbsentValues {
		return o.r.tooSparse()
	}
	b.endRow(o.row, len(text))
	return nil
}

func (o *objects) addColumn(b *batch, name string) (int, error) {
	keep, err := o.r.addName(name)
	switch o.columns[name] = -1; {
	case err != nil || !keep:
		return -1, err
	case o.r.last != nil:
		return -1, o.r.errorf(o.row, "%q is in none of the first rows; add it to the first row, as null if need be", name)
	}
	if b.absent += len(b.lines); b.absent > MaxAbsentValues {
		return -1, o.r.tooSparse()
	}
	o.columns[name] = len(b.cols)
	b.cols = append(b.cols, builder{cells: cells{ends: make([]uint32, len(b.lines))}})
	return o.columns[name], nil
}

// MarshalJSON returns the table as an array of objects, one for each row. Missing values are null.
func (t *Table) MarshalJSON() ([]byte, error) {
	return append(t.appendObjects([]byte{'['}, ","), ']'), nil
}

// appendObjects spells each row as a JSON object.
func (t *Table) appendObjects(b []byte, separator string) []byte {
	keys := make([][]byte, len(t.cols))
	for j, c := range t.cols {
		keys[j] = append(appendJSONText(nil, c.name), ':')
	}
	for row := range t.rows {
		if row > 0 {
			b = append(b, separator...)
		}
		b = append(b, '{')
		for j, c := range t.cols {
			if j > 0 {
				b = append(b, ',')
			}
			b = c.appendJSON(append(b, keys[j]...), row)
		}
		b = append(b, '}')
	}
	return b
}

func (c *Column) appendJSON(b []byte, row int) []byte {
	switch {
	case c.held == "" && c.Text(row) != "":
		if _, ok := c.plainNumber(row); ok {
			return append(b, c.Text(row)...)
		}
		return appendJSONText(b, c.Text(row))
	case c.held == "" || math.IsNaN(c.values[row]) || math.IsInf(c.values[row], 0):
		return append(b, "null"...)
	case c.held == Date:
		return append(c.appendValue(append(b, '"'), row), '"')
	}
	return c.appendValue(b, row)
}

func appendJSONText(b []byte, s string) []byte {
	quoted, _ := json.Marshal(s) // a string always can be
	return append(b, quoted...)
}
