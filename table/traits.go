package table

import (
	"math"
	"math/bits"
	"strings"
)

// Traits are the set of things that a column's cells are. Writers choose a column's one type and
// spelling from the traits of all its cells.
type traits uint32

const (
	hasInteger traits = 1 << iota
	hasFraction
	hasBoolean
	hasPercent
	hasDate
	hasDuration
	hasNested // a JSON array or object
	hasText

	hasFloat // a whole number that was stored as a float, such as 1.0
	hasLong  // more digits than a spreadsheet keeps
	hasWord  // a cell that cannot be a number or a time

	// What it takes to spell the times.
	hasDay
	hasClock
	hasZone
	hasEarly // before March 1900, up to which spreadsheets miscount days

	unfinished // more cells are to come, and cannot be looked at

	hasTenths // of a second; a bit for each further decimal place follows

	numeric = hasInteger | hasFraction
	types   = hasText<<1 - 1
)

// class returns the one type that holds all the cells, or 0 if they are all missing.
func (t traits) class() traits {
	switch found := t & types; {
	case found&numeric != 0 && found&^numeric == 0:
		return numeric
	case found == hasDate|hasDuration && t&hasDay == 0: // times of day, some past 24:00
		return hasDuration
	case found&(found-1) == 0:
		return found
	}
	return hasText
}

// decimals returns how many places the seconds need.
func (t traits) decimals() int { return bits.Len32(uint32(t / hasTenths)) }

// isFinal reports whether no further cell could change how the column is written.
func (t traits) isFinal() bool { return t&hasText != 0 && t&hasWord != 0 }

// allTraits returns the traits of the whole column of which c may be a chunk or a selection.
func (c *Column) allTraits() traits {
	if c.survey == nil {
		return c.ownTraits()
	}
	t := c.survey()
	if t&unfinished != 0 {
		t |= c.ownTraits()
	}
	return t | c.traits
}

func (c *Column) ownTraits() traits {
	t := c.traits
	if c.held == Date || c.held == duration {
		for row, v := range c.values {
			if v == math.Trunc(v) && c.raw == nil { // the usual case, which is quick
				t |= timeTraits(int64(v), 0)
			} else if !math.IsNaN(v) {
				t |= timeTraits(c.instant(row))
			}
		}
	}
	d, last := c.dialect(), ""
	for row := 0; row < len(c.ends) && !t.isFinal(); row++ {
		if cell := c.cell(row); cell != last {
			t, last = t|d.cellTraits(cell), cell
		}
	}
	if t&hasFloat != 0 {
		t &^= hasLong
	}
	return t
}

// cellTraits returns what a cell's text shows. The reader of a typed format has noted the rest.
func (d *dialect) cellTraits(cell string) traits {
	t := numeralTraits(cell)
	if t != 0 {
		comma := d.decimal == ',' || d.decimal == 0 && (d.mark == ',' || d.mark == 0 && d.separator == ';')
		if !d.typed && (t&hasLong != 0 || t&hasFraction != 0 && comma) { // an id, or 1.234 for 1234
			t |= hasText
		}
		return t
	} else if len(cell) <= 5 && (strings.EqualFold(cell, "true") || strings.EqualFold(cell, "false")) {
		return hasBoolean
	} else if cell = strings.TrimSpace(cell); IsMissing(cell) {
		return 0
	}
	if date, ok := parseDate(cell); ok {
		t = date.traits
	} else if v, ok := parseDuration(cell); ok {
		t = timeTraits(splitSeconds(v)) &^ hasDay
	} else {
		t = hasWord
	}
	if !d.typed {
		t |= hasText
	}
	return t
}

// numeralTraits returns 0 unless s is a number as JSON spells them, which rules out 007 and 1,5.
func numeralTraits(s string) traits {
	s = strings.TrimPrefix(s, "-")
	n, t := countDigits(s), hasInteger
	switch {
	case n == 0 || n > 1 && s[0] == '0':
		return 0
	case n > 18: // may not fit an int64 either
		t |= hasLong | overflow(s[:n])
	case n > 15:
		t |= hasLong
	}
	if s = s[n:]; len(s) > 1 && s[0] == '.' && isDigit(s[1]) {
		s, t = s[1+countDigits(s[1:]):], t|hasFraction
	}
	if len(s) > 2 && s[0]|0x20 == 'e' && (s[1] == '-' || s[1] == '+') && allDigits(s[2:]) { // without a sign, 1e5 may be a code
		s, t = "", t|hasFraction
	}
	if s != "" {
		return 0
	}
	return t
}

func overflow(digits string) traits {
	if len(digits) > 19 || digits > "9223372036854775807" {
		return hasFraction
	}
	return 0
}

// timeTraits returns what it takes to spell a Unix time.
func timeTraits(seconds int64, nanos int) (t traits) {
	const march1900 = -2203891200
	if seconds < march1900 {
		t |= hasEarly
	}
	if seconds < 0 || seconds >= secondsPerDay {
		t |= hasDay
	}
	if seconds%secondsPerDay != 0 || nanos != 0 {
		t |= hasClock
	}
	for place := hasTenths; nanos != 0; place, nanos = place<<1, nanos%1e8*10 {
		t |= place
	}
	return t
}
