package table

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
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

// ErrTooLarge is the cause of the error that [FromJSON] gives for too many rows or cells.
var ErrTooLarge = errors.New("there are too many rows or cells")

// FromJSON makes a table from an array of objects whose values are numbers, text, booleans or null. It
// is an error for a row to lack one of the required columns. Errors call the table source.
func FromJSON(source string, rows []byte, maxRows, maxCells int, required ...string) (*Table, error) {
	r := &Reader{dialect: goValues, source: source}
	o := r.openJSON(bytes.NewReader(rows), true, len(rows)+1)
	o.check = func(b *batch, row *jsonlite.Value) error {
		if n := len(b.lines) + 1; n > maxRows || n*len(b.cols) > maxCells {
			return ErrTooLarge
		}
		return o.checkRow(row, required)
	}
	t, err := r.read(true)
	for i := 0; err == nil && t.rows == 0 && i < len(required); i++ {
		t, err = t.With(Strings(required[i], nil))
	}
	return t, err
}

// FromRows is [FromJSON] for rows such as encoding/json decodes. Its columns are sorted by name.
func FromRows(source string, rows []map[string]any, required ...string) (*Table, error) {
	plain := make([]map[string]any, len(rows))
	for i, row := range rows {
		plain[i] = maps.Clone(row)
		for name, value := range row {
			if v, ok := value.(float64); ok && math.IsNaN(v) {
				plain[i][name] = nil
			} else if v, ok := value.(time.Time); ok {
				plain[i][name] = Times("", []time.Time{v}).Text(0)
			}
		}
	}
	text, err := json.Marshal(plain)
	if err != nil {
		return nil, newError(source, 0, "", "%v", err)
	}
	t, err := FromJSON(source, text, math.MaxInt, math.MaxInt, required...)
	if err == nil {
		slices.SortFunc(t.cols, func(a, b *Column) int { return strings.Compare(a.name, b.name) })
	}
	return t, err
}

func (o *objects) checkRow(row *jsonlite.Value, required []string) error {
	for name, value := range row.Object {
		if value.Kind() == jsonlite.Array || value.Kind() == jsonlite.Object {
			return newError(o.r.source, o.row, strings.Clone(name), "the value must be a number, text or null")
		}
	}
	for _, name := range required {
		if row.Lookup(name) == nil {
			names := slices.Sorted(maps.Keys(maps.Collect(row.Object)))
			if _, ok := match.NewIndex(names).Find(name); !ok {
				return o.r.errorf(o.row, "there is no %q (use null for a missing value); %v", name, suggest(name, names))
			}
		}
	}
	return nil
}

// tooSparse keeps a little JSON, each of whose rows has names of its own, from filling the memory.
func (r *Reader) tooSparse() error {
	return r.errorf(0, "more than %d values are absent, which is the limit; give every row the same names", MaxAbsentValues)
}

func (b *cells) addNumber(v float64) {
	if !math.IsNaN(v) {
		b.text = appendNumber(b.text, v)
	}
	b.add("")
}

// addNumeral adds a JSON number, so that 7.0 is 7 and a long id keeps every digit.
func (b *builder) addNumeral(s string) {
	if strings.ContainsAny(s, "eE") || strings.HasSuffix(s, "0") && strings.Contains(s, ".") {
		if v, err := strconv.ParseFloat(s, 64); err == nil {
			if b.addNumber(v); v == math.Trunc(v) {
				b.traits |= hasFloat
			}
			return
		}
	}
	b.add(s)
}

// objects reads JSON Lines, or one array of objects.
type objects struct {
	r       *Reader
	in      *bufio.Scanner
	due     string // what must come before the next object: "[" or ",", and nothing in JSON Lines
	row     int
	columns map[string]int                      // of a batch; -1 if not kept
	check   func(*batch, *jsonlite.Value) error // if not nil, sees each row
}

func (r *Reader) openJSON(in io.Reader, array bool, rowBytes int) *objects {
	o := &objects{r: r, in: bufio.NewScanner(in), columns: map[string]int{}}
	o.in.Buffer(make([]byte, min(rowBytes, 64<<10)), rowBytes)
	o.in.Split(o.split)
	if r.decoder, r.format, r.typed = o, jsonRows, true; array {
		o.due = "["
	}
	return o
}

// split finds the next object, and steps over the punctuation of an array round it.
func (o *objects) split(data []byte, final bool) (int, []byte, error) {
	skip := func(s []byte) []byte { return bytes.TrimLeft(s, " \t\r\n") }
	rest, due := skip(data), o.due
	if due != "" && len(rest) > 0 {
		inner, found := bytes.CutPrefix(rest, []byte(due))
		if found {
			rest = skip(inner)
		}
		if found == (due == "[") && bytes.HasPrefix(rest, []byte("]")) {
			rest, due = skip(rest[1:]), ""
		} else if !found {
			return 0, nil, o.r.errorf(o.row, "it is not valid JSON: %q is missing before the row", due)
		} else {
			due = ","
		}
	}
	n, object := cutObject(rest)
	switch {
	case len(rest) > 0 && rest[0] != '{':
		return 0, nil, o.r.errorf(o.row, `each row must be a JSON object, such as {"x": 1}`)
	case n > 0:
		o.due = due
		return len(data) - len(rest) + n, object, nil
	case len(rest) == 0 && due == "":
		o.due = due
		return len(data), nil, nil
	case final:
		return 0, nil, io.ErrUnexpectedEOF
	}
	return 0, nil, nil
}

// pythonWords are what Python writes for the floats that JSON lacks, and what stands in for them.
var pythonWords = [...][2]string{{"NaN", "null"}, {"Infinity", "1e999"}}

// cutObject returns the length of the object that starts s, or 0 if it goes on, and its text without pythonWords.
func cutObject(s []byte) (n int, object []byte) {
	copied := 0
	for i, depth := 0, 0; i < len(s) && n == 0; i++ {
		switch s[i] {
		case '"':
			for i++; i < len(s) && s[i] != '"'; i++ {
				switch s[i] {
				case '\\':
					i++
				case '\n': // the quote is not closed, as the parser will say
					return i, s[:i]
				}
			}
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				n = i + 1
			}
		case 'N', 'I':
			for _, word := range pythonWords {
				if bytes.HasPrefix(s[i:], []byte(word[0])) {
					object, copied = append(append(object, s[copied:i]...), word[1]...), i+len(word[0])
				}
			}
			i = max(i, copied-1)
		}
	}
	if n == 0 || object == nil {
		return n, s[:n]
	}
	return n, append(object, s[copied:n]...)
}

func (o *objects) fill(b *batch) error {
	for !b.full() {
		if o.row++; o.in.Scan() {
			if err := o.addRow(b, asString(o.in.Bytes())); err != nil {
				return err
			}
		} else if errors.Is(o.in.Err(), bufio.ErrTooLong) {
			return o.r.tooLong(o.row)
		} else {
			return cmp.Or(o.in.Err(), io.EOF)
		}
	}
	return nil
}

var lineEnds = strings.NewReplacer("\n", "", "\r", "")

func (o *objects) addRow(b *batch, text string) error {
	object, err := jsonlite.Parse(text)
	if !utf8.ValidString(text) {
		return o.r.notUTF8(o.row)
	} else if err != nil {
		return o.r.errorf(o.row, "it is not valid JSON: %.200s", err.Error())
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
			return o.r.errorf(o.row, "the name %q comes twice; remove one", strings.Clone(name))
		case value.Kind() == jsonlite.Null:
		case value.Kind() == jsonlite.Number:
			c.addNumeral(value.JSON())
		case value.Kind() == jsonlite.String:
			text := value.String()
			if c.add(text); text == "" {
				c.keepRaw(nil)
			} else if c.traits&hasText == 0 && !IsMissing(strings.TrimSpace(text)) {
				c.traits |= hasText
			}
		case value.Kind() == jsonlite.True || value.Kind() == jsonlite.False:
			c.add(value.JSON())
		default:
			c.add(lineEnds.Replace(value.JSON()))
			c.traits |= hasNested
		}
	}
	if o.check != nil {
		if err := o.check(b, object); err != nil {
			return err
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
