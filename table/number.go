package table

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// IsMissing reports whether a trimmed cell of a number or date column stands for no value.
func IsMissing(s string) bool {
	if len(s) > 5 || s != "" && isDigit(s[0]) {
		return false
	}
	switch strings.ToLower(s) {
	case "", "na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "none", "#n/a", "<na>", `\n`, "-", "--", "–", "—", ".", "?":
		return true
	}
	return false
}

// parseNumber reads a trimmed cell whose decimal mark is '.' or ','. It may return an infinity.
func parseNumber(s string, decimal byte) (float64, bool) {
	if v, ok := parseShort(s, decimal); ok {
		return v, true
	}
	if word, negative := cutSign(s); countLetters(word) > 0 {
		sign := 1
		if negative {
			sign = -1
		}
		return math.Inf(sign), strings.EqualFold(word, "inf") || strings.EqualFold(word, "infinity")
	}
	return parseDressed(s, decimal)
}

// isNumber reports whether a trimmed cell is a number under either decimal mark.
func isNumber(s string) bool {
	_, ok := parseNumber(s, '.')
	if !ok && strings.ContainsAny(s, ".,") {
		_, ok = parseNumber(s, ',')
	}
	return ok
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// parseShort is the fast path, for up to 15 plain digits. Those and the power of ten are both exact
// in a float64, so their quotient is correctly rounded.
func parseShort(s string, decimal byte) (float64, bool) {
	negative := s != "" && s[0] == '-'
	if negative {
		s = s[1:]
	}
	n, digits, point := int64(0), 0, -1
	for i := range len(s) {
		switch c := s[i]; {
		case isDigit(c):
			n, digits = n*10+int64(c-'0'), digits+1
		case c == decimal && point < 0:
			point = digits
		default:
			return 0, false
		}
	}
	if digits == 0 || digits >= len(powersOfTen) {
		return 0, false
	}
	v := float64(n)
	if point >= 0 {
		v /= powersOfTen[digits-point]
	}
	if negative {
		v = -v
	}
	return v, true
}

var plainMarks = strings.NewReplacer("−", "-", "–", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "’", "'", "∞", "1e999")

// parseDressed reads a number with thousands marks, an exponent, a currency or per cent sign, or
// its minus sign as accountants write it.
func parseDressed(s string, decimal byte) (float64, bool) {
	if utf8.RuneCountInString(s) < len(s) {
		s = plainMarks.Replace(width.Fold.String(s))
	}
	s, negative := cutSign(s)
	if bare := strings.Trim(s, "$€£¥₹ "); bare != s && !negative {
		s, negative = cutSign(bare)
	} else {
		s = bare
	}
	s = strings.TrimRight(strings.TrimSuffix(s, "%"), " ") // 12% is 12: results stay in the user's unit

	exponent := 0
	if i := strings.LastIndexAny(s, "eE"); i >= 0 {
		e, err := strconv.ParseInt(s[i+1:], 10, 16)
		if err != nil {
			return 0, false
		}
		s, exponent = s[:i], int(e)
	}
	whole, fraction := s, ""
	if i := strings.IndexByte(s, decimal); i >= 0 {
		whole, fraction = s[:i], s[i+1:]
	}
	var buf [48]byte
	plain, ok := appendUngrouped(buf[:0], whole)
	if !ok || fraction != "" && !allDigits(fraction) || whole == "" && fraction == "" {
		return 0, false
	}
	plain = append(append(plain, '.'), fraction...)
	plain = strconv.AppendInt(append(plain, 'e'), int64(exponent), 10)
	v, _ := strconv.ParseFloat(asString(plain), 64) // out of range gives an infinity
	if negative {
		v = -v
	}
	return v, true
}

func cutSign(s string) (rest string, negative bool) {
	switch last := len(s) - 1; {
	case last < 1:
		return s, false
	case s[0] == '-' || s[0] == '+':
		return s[1:], s[0] == '-'
	case s[0] == '(' && s[last] == ')':
		return s[1:last], true
	}
	return strings.CutSuffix(s, "-")
}

// appendUngrouped appends the digits of a whole number, which may be in groups of three (or, as in
// India, of two before the last three).
func appendUngrouped(b []byte, s string) ([]byte, bool) {
	first := countDigits(s)
	b = append(b, s[:first]...)
	if first == len(s) {
		return b, true
	}
	mark := s[first]
	if first == 0 || first > 3 || s[0] == '0' || strings.IndexByte(".,' ", mark) < 0 {
		return b, false
	}
	for s = s[first:]; s != ""; {
		n := countDigits(s[1:])
		lakh := n == 2 && mark == ',' && first < 3 && len(s) > 3
		if s[0] != mark || n != 3 && !lakh {
			return b, false
		}
		b, s = append(b, s[1:1+n]...), s[1+n:]
	}
	return b, true
}

// marks tallies what cells show of their decimal mark.
type marks struct {
	points, commas int
	doubt          string // the first cell that reads both ways, such as 1,234
	row            int    // of doubt
}

func (m *marks) add(cell string, row int) {
	if strings.IndexByte(cell, '.') < 0 && strings.IndexByte(cell, ',') < 0 {
		return
	}
	cell, _ = cutBound(cell)
	_, point := parseNumber(cell, '.')
	_, comma := parseNumber(cell, ',')
	switch {
	case point && comma:
		if m.doubt == "" {
			m.doubt, m.row = cell, row
		}
	case point:
		m.points++
	case comma:
		m.commas++
	}
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func allDigits(s string) bool { return s != "" && countDigits(s) == len(s) }

// digitsValue returns the number that a few digits spell.
func digitsValue(s string) (n int) {
	for i := range len(s) {
		n = 10*n + int(s[i]-'0')
	}
	return n
}

// countDigits returns how many digits s starts with.
func countDigits(s string) int {
	n := 0
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return n
}
