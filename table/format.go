package table

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/heed-np/heed/internal/diag"
)

// A Kind is what a column holds.
type Kind string

// The kinds of column.
const (
	Number Kind = "number"
	Date   Kind = "date"
	Label  Kind = "label"

	// To a model, durations are numbers whose [Format] says so.
	duration Kind = "duration"
)

// A Format says what a column holds and how it was spelt. It can be stored as JSON.
type Format struct {
	Kind      Kind   `json:"kind"`
	Decimal   string `json:"decimal,omitempty"`    // "." or ",", if the column showed which
	DateOrder string `json:"date_order,omitempty"` // "dmy", "mdy" or "ymd", if the dates needed one
	Duration  bool   `json:"duration,omitempty"`   // the numbers are lengths of time, in seconds
	// Clock, if set, has dates read as their local clock showed them, not as instants. See [Column.Clock].
	Clock Clock `json:"clock,omitempty"`
}

// String describes the format to a person.
func (f Format) String() string {
	switch {
	case f.Duration:
		return "duration (seconds)"
	case f.Clock != "":
		return "date (local clock)"
	case f.Decimal == ",":
		return string(f.Kind) + " (decimal comma)"
	case f.DateOrder != "":
		return string(f.Kind) + " (" + strings.NewReplacer("d", "/day", "m", "/month", "y", "/year").Replace(f.DateOrder)[1:] + ")"
	}
	return string(f.Kind)
}

var durations = Format{Kind: Number, Duration: true}

// Infer works out whether the column holds numbers, durations, dates or labels. If at least half of its
// values are of the first three kinds, any other is an error, so a slip never turns a column into labels.
// Zero-padded codes such as 007 are labels. A column with no values holds numbers.
func (c *Column) Infer() (Format, error) {
	f := Format{Kind: c.likelyKind()}
	switch f.Kind {
	case Label:
		return f, nil
	case duration:
		f = durations
	}
	f, err := c.parse(f, nil)
	if stray, ok := errors.AsType[*Error](err); ok && c.held == "" {
		hint := diag.Hintf(" (if this column holds labels, name it in %s)", diag.Setting("categorical"))
		err = newError(stray.Source, stray.Line, stray.Column, "%v%v", stray.cause, hint)
	}
	return f, err
}

// isBound knows a cell such as <0.1, which is no number, but shows that its column is of numbers.
func isBound(cell string) bool {
	_, side := cutBound(cell)
	return side != 0 || strings.HasPrefix(cell, "~") && isNumber(strings.TrimSpace(cell[1:]))
}

func (c *Column) likelyKind() Kind {
	if c.held != "" {
		return c.held
	}
	var numbers, dates, clocks, spans, days, hours, words int
	padded, fractions := false, false
	last, count := "", new(int)
	for row := range c.Len() {
		switch cell := c.Label(row); {
		case IsMissing(cell):
			continue
		case cell == last:
		case allDigits(cell):
			last, count = cell, &numbers
			padded = padded || len(cell) >= 3 && cell[0] == '0'
		case isISODay(cell) || len(cell) > 10 && isISODay(cell[:10]) && isDate(cell):
			last, count = cell, &dates
		case isNumber(cell) || isBound(cell):
			last, count = cell, &numbers
			fractions = fractions || strings.ContainsAny(cell, ".,")
		case isDate(cell):
			if last, count = cell, &dates; countDigits(cell) == strings.IndexByte(cell, ':') {
				count = &clocks
			}
		default:
			last, count = cell, &words
			if _, ok := parseDuration(cell); !ok {
				break
			}
			switch {
			case isSurelyDuration(cell):
				count = &spans
			case strings.Contains(cell, "day"):
				count = &days
			case strings.Contains(cell, ":"):
				count = &hours
			}
		}
		*count++
	}
	// "7 days" may be one label among others, and 50:50 a ratio. Codes such as 5m are always labels.
	if words == 0 && numbers == 0 && spans+days+clocks > 0 {
		spans += days + hours
	} else {
		words += days + hours
	}
	switch most := max(1, numbers, words); {
	case spans > 0 && spans+clocks >= max(most, dates):
		return duration
	case dates+clocks >= most:
		return Date
	case padded && !fractions, words > numbers:
		return Label
	}
	return Number
}

// InferAs is like [Column.Infer] for a column that must be of the given kind.
func (c *Column) InferAs(kind Kind) (Format, error) {
	if kind == Label {
		return Format{Kind: Label}, nil
	}
	f, err := c.parse(Format{Kind: kind}, nil)
	if err != nil && kind == Number && c.likelyKind() == duration {
		return c.parse(durations, nil)
	}
	return f, err
}

// Floats returns a new slice of the column's numbers, of its durations as seconds, or of its dates as Unix seconds, as f
// asks. Missing values are NaN, and an infinity is an error. The column is read as it is spelt; the
// rest of f counts only where that is in doubt. All chunks from a [Reader] are read the same way.
func (c *Column) Floats(f Format) ([]float64, error) {
	values := make([]float64, c.Len())
	if _, err := c.parse(f, values); err != nil {
		return nil, err
	}
	return values, nil
}

// Parse reads one number or date typed by a person, as [Column.Floats] would, but it must not be missing.
func Parse(text string, f Format, opts ...Options) (float64, error) {
	s, err := settle(opts)
	if err != nil {
		return 0, err
	}
	c := Strings("", []string{text})
	c.spelling = newSpelling(c, dialect{settings: s, typed: true})
	values, err := c.Floats(f)
	if err != nil {
		return 0, errors.Unwrap(err) // the text has no row
	} else if math.IsNaN(values[0]) {
		return 0, fmt.Errorf("%s is not a %s", quote(text), f.Kind)
	}
	return values[0], nil
}

// parse checks every cell, stores the values if out is not nil, and returns the spelling that it used.
func (c *Column) parse(hint Format, out []float64) (Format, error) {
	f := Format{Kind: hint.Kind, Duration: hint.Duration, Clock: hint.Clock}
	held := func(row int) (float64, error) { return c.values[row], nil }
	var value func(row int) (float64, error)
	switch {
	case f.Kind != Number && f.Kind != Date:
		return f, c.Errorf(-1, "only numbers and dates have values, not the kind %q", f.Kind)
	case c.fault != nil:
		return f, c.Errorf(-1, "%v", c.fault)
	case f.Duration && (c.held == duration || c.held == Date && c.traits&hasDay == 0 || c.held == Number && c.survey == nil):
		value = held // times of day, and Go's own numbers, are seconds too
	case c.held == duration && f.Kind == Number:
		return f, c.Errorf(-1, "%v", errDurations)
	case c.held == Date && f.Kind == Number:
		return f, c.Errorf(-1, "it holds dates, but numbers are needed")
	case f.Clock != "" && c.zone() != nil:
		value = c.onClock(f.Clock)
	case c.held == Date && f.Clock != "" && c.traits&hasZone != 0:
		return f, c.Errorf(-1, "%v", errNoOffset)
	case c.held == f.Kind && !f.Duration:
		value = held
	case c.spellings != nil:
		return c.parseFiles(hint, out)
	case f.Duration:
		value = func(row int) (float64, error) { return durationValue(c.Label(row)) }
	case f.Kind == Number:
		mark, err := c.decimalMark(markNamed(hint.Decimal))
		if err == nil {
			err = c.checkPercents(cmp.Or(mark, '.'))
		}
		if err != nil {
			return f, err
		}
		if mark != 0 {
			f.Decimal = string(mark)
		} else {
			mark = '.'
		}
		value = func(row int) (float64, error) { return numberValue(strings.TrimSpace(c.cell(row)), mark) }
	default:
		o, err := c.dateOrder(orderNamed(hint.DateOrder))
		if err != nil {
			return f, err
		}
		f.DateOrder = o.String()
		millis := c.spelt().millis
		value = func(row int) (float64, error) { return dateValue(c.Label(row), o, millis) }
		if instant := value; f.Clock != "" {
			value = func(row int) (float64, error) { return f.Clock.read(c.Label(row), instant, row) }
		}
	}
	for row := range c.Len() {
		v, err := value(row)
		if err != nil {
			return f, c.Errorf(row, "%v", err)
		}
		if math.IsInf(v, 0) {
			return f, c.Errorf(row, "%s is not finite; correct it, or leave it empty if it is missing", quote(c.Label(row)))
		}
		if out != nil {
			out[row] = v
		}
	}
	return f, nil
}

func numberValue(cell string, mark byte) (float64, error) {
	if v, ok := parseNumber(cell, mark); ok {
		return v, nil
	}
	switch {
	case IsMissing(cell):
		return math.NaN(), nil
	case isNumber(cell):
		return 0, diag.Errorf("%s does not fit the decimal mark %q with which the column is read; correct it%v", quote(cell), string(mark), orPass(decimalOption))
	}
	if _, ok := parseDuration(cell); ok && strings.Contains(cell, " days ") {
		return 0, errDurations
	}
	return 0, fmt.Errorf("%s is not a number; correct it, or leave it empty if it is missing", quote(cell))
}

func dateValue(cell string, o order, millis func() bool) (float64, error) {
	if d, ok := parseDate(cell); ok {
		v, exists := d.seconds(o)
		switch {
		case exists && math.IsNaN(v):
			return 0, fmt.Errorf("the time zone of %s is unknown or has several meanings; write it as an offset such as +01:00", quote(cell))
		case exists:
			return v, nil
		case d.fits() != 0:
			return 0, diag.Errorf("%s does not fit the order %s in which the column is read; correct it%v", quote(cell), o, orPass(dateOrderOption))
		}
	} else if IsMissing(cell) {
		return math.NaN(), nil
	}
	for _, mark := range []byte{'.', ','} {
		if v, ok := parseNumber(cell, mark); ok {
			if v, ok = dateOfNumber(v, millis()); ok {
				return v, nil
			}
		}
	}
	return 0, fmt.Errorf("%s is not a date; write it like 2019-01-31, or leave it empty if it is missing", quote(cell))
}
