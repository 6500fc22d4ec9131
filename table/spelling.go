package table

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/heed-np/heed/internal/diag"
)

// A dialect is what a file as a whole says of how its numbers and dates are spelt.
type dialect struct {
	*settings
	format    fileFormat
	separator byte // between the fields of delimited text
	mark      byte // the decimal mark, if the first rows agree on one
	typed     bool // the format has numbers of its own, which reach us spelt with a point
}

// A spelling decides the decimal mark and the date order of one column of a file. The column's first
// chunk decides for all, so the answer does not depend on the order in which chunks are parsed.
type spelling struct {
	dialect
	first  *Column
	marks  func() marks
	days   func() days
	millis func() bool

	// If the first chunk raises no question, the first answer that any other gives is kept.
	lateMark, lateOrder atomic.Uint32
}

func newSpelling(first *Column, d dialect) *spelling {
	return &spelling{dialect: d, first: first, marks: sync.OnceValue(first.tallyMarks), days: sync.OnceValue(first.tallyDays), millis: sync.OnceValue(first.hasMilliseconds)}
}

func (c *Column) spelt() *spelling {
	if c.spelling != nil {
		return c.spelling
	}
	return newSpelling(c, goValues)
}

var goValues = dialect{settings: &settings{}, typed: true}

func (c *Column) dialect() *dialect {
	if c.spelling != nil {
		return &c.spelling.dialect
	} else if len(c.spellings) > 0 && c.spellings[0] != nil {
		return &c.spellings[0].dialect
	}
	return &goValues
}

// hasMilliseconds reports whether some cell is too large a number to be a date in Unix seconds.
func (c *Column) hasMilliseconds() bool {
	for row := range len(c.ends) {
		if countDigits(strings.TrimPrefix(c.Label(row), "-")) > 10 {
			return true
		}
	}
	return slices.ContainsFunc(c.values, func(v float64) bool { return math.Abs(v) >= mostUnixSeconds })
}

// checkPercents refuses a column that has both 12% and 0.13, which may be meant as 13% or as 0.13%.
// In a sheet it is sure to be the first, so there any other number counts.
func (c *Column) checkPercents(mark byte) error {
	s := c.spelt()
	if !strings.Contains(c.text, "%") && !strings.Contains(s.first.text, "%") {
		return nil
	}
	for _, part := range []*Column{c, s.first} {
		for row := range len(part.ends) {
			cell := part.Label(row)
			if v, ok := parseNumber(cell, mark); ok && v != 0 && !strings.Contains(cell, "%") && (math.Abs(v) < 1 || s.format == xlsx) {
				return part.Errorf(row, "%s is a plain number among percentages; give all the cells a per cent sign or format, or none", quote(cell))
			}
		}
		if c.text == s.first.text || !strings.Contains(c.text, "%") {
			break
		}
	}
	return nil
}

func (c *Column) tallyMarks() (m marks) {
	const enough = 100 // to outvote a few slips
	for row := 0; row < len(c.ends) && m.points+m.commas < enough; row++ {
		m.add(c.Label(row), row)
	}
	return m
}

// decimalMark returns '.' or ',', or 0 if no cell has either.
func (c *Column) decimalMark(hint byte) (byte, error) {
	s := c.spelt()
	if s.decimal != 0 && !s.typed {
		return s.decimal, nil
	}
	if m := s.marks(); m != (marks{}) {
		return s.chooseMark(s.first, m, hint)
	}
	if late := s.lateMark.Load(); late != 0 {
		return byte(late), nil
	}
	mark, err := s.chooseMark(c, c.tallyMarks(), hint)
	s.lateMark.CompareAndSwap(0, uint32(mark))
	return byte(s.lateMark.Load()), err
}

func (s *spelling) chooseMark(c *Column, m marks, hint byte) (byte, error) {
	switch {
	case m.commas > m.points:
		return ',', nil
	case m.points > 0:
		return '.', nil
	case m.doubt == "":
		return 0, nil
	}
	// Every mark has three digits after it, as in 1.234 and 1,234.
	var mark byte
	switch point := strings.Contains(m.doubt, "."); {
	case point && s.typed:
		mark = '.'
	case s.decimal != 0:
		mark = s.decimal
	case point && s.separator == ',' && s.mark == ',':
		mark = hint
	case s.mark != 0:
		mark = s.mark
	case s.separator == ',' && point:
		mark = '.'
	case s.separator == ';' && !point:
		mark = ','
	case s.separator == ',', point && s.separator != ';':
		mark = cmp.Or(hint, '.')
	default:
		mark = hint
	}
	if mark == 0 {
		advice := diag.Hintf("; give the decimal mark with %[1]s . or %[1]s ,", decimalOption)
		return 0, c.Errorf(m.row, "%s may have a decimal mark or a thousands mark%v", quote(m.doubt), advice)
	}
	return mark, nil
}

// days tallies what cells show of the order of day and month.
type days struct {
	fits  order // the orders that suit every cell; 0 if no cell needs one
	doubt int   // from 1, the first row whose meaning depends on which of them is taken
}

func (c *Column) tallyDays() (t days) {
	for row := 0; row < len(c.ends) && bits.OnesCount8(uint8(t.fits)) != 1; row++ {
		cell := c.Label(row)
		if countDigits(cell) >= 4 { // the year is first
			continue
		}
		d, ok := parseDate(cell)
		if !ok || d.fixed != 0 {
			continue
		}
		if fits := d.fits() & cmp.Or(t.fits, dmy|mdy|ymd); fits != 0 {
			t.fits = fits
			if t.doubt == 0 && (d.parts[0] != d.parts[1] || fits&ymd != 0) {
				t.doubt = row + 1
			}
		}
	}
	return t
}

// dateOrder returns one order, or 0 if no cell needs it.
func (c *Column) dateOrder(hint order) (order, error) {
	s := c.spelt()
	if s.order != 0 {
		return s.order, nil
	}
	if t := s.days(); t.doubt != 0 {
		return t.choose(s.first, hint)
	}
	if late := s.lateOrder.Load(); late != 0 {
		return order(late), nil
	}
	o, err := c.tallyDays().choose(c, hint)
	s.lateOrder.CompareAndSwap(0, uint32(o))
	return order(s.lateOrder.Load()), err
}

func (t days) choose(c *Column, hint order) (order, error) {
	switch {
	case t.doubt == 0:
		return 0, nil
	case bits.OnesCount8(uint8(t.fits)) == 1:
		return t.fits, nil
	case t.fits&hint != 0:
		return hint, nil
	}
	var choices []string
	for _, o := range orders {
		if t.fits&o != 0 {
			choices = append(choices, "%[1]s "+o.String())
		}
	}
	advice := diag.Hintf("; pass "+strings.Join(choices, " or "), dateOrderOption)
	return 0, c.Errorf(t.doubt-1, "day and month cannot be told apart in dates such as %s%v", quote(c.Label(t.doubt-1)), advice)
}
