package table

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"
)

// FormatDate spells Unix seconds as an ISO date, with the time in UTC if it is not midnight.
func FormatDate(seconds float64) string { return string(appendDate(nil, seconds)) }

func appendDate(b []byte, seconds float64) []byte {
	if math.Mod(seconds, secondsPerDay) == 0 {
		return timeOf(seconds).AppendFormat(b, time.DateOnly)
	}
	return timeOf(seconds).AppendFormat(b, time.RFC3339Nano)
}

// splitSeconds rounds to microseconds, which is about what a float64 resolves of today's Unix time.
func splitSeconds(v float64) (seconds int64, nanos int) {
	whole := math.Floor(v)
	micros := int(math.Round((v - whole) * 1e6))
	return int64(whole) + int64(micros/1e6), micros % 1e6 * 1e3
}

func timeOf(v float64) time.Time {
	seconds, nanos := splitSeconds(v)
	return time.Unix(seconds, int64(nanos)).UTC()
}

// appendTime spells a date, a time of day or a duration with the parts that t names.
func appendTime(b []byte, seconds int64, nanos int, t traits) []byte {
	if t&hasDuration != 0 { // as pandas does, since 08:00:00 alone would read back as a time of day
		days := int64(math.Floor(float64(seconds) / secondsPerDay))
		if b = append(strconv.AppendInt(b, days, 10), " days "...); days < 0 {
			b = append(b, '+')
		}
		t = t&^(hasDay|hasZone) | hasClock
	}
	start := len(b)
	b = time.Unix(seconds, 0).UTC().AppendFormat(b, time.RFC3339) // which has a fast path
	clock := len(b) - len("15:04:05Z")
	switch b = b[:len(b)-1]; {
	case t&hasClock == 0:
		return b[:clock-1]
	case t&hasDay == 0:
		b = append(b[:start], b[clock:]...)
	case t&hasZone == 0:
		b[clock-1] = ' ' // which spreadsheets need
	}
	if t.decimals() > 0 {
		point := len(b)
		b = strconv.AppendInt(b, 1e9+int64(nanos), 10)[:point+1+t.decimals()]
		b[point] = '.'
	}
	if t&hasZone != 0 {
		b = append(b, 'Z')
	}
	return b
}

// appendOwnTime is appendTime with the parts that this one value needs.
func appendOwnTime(b []byte, v float64, t traits) []byte {
	seconds, nanos := splitSeconds(v)
	return appendTime(b, seconds, nanos, t|timeTraits(seconds, nanos))
}

// appendTime spells a cell of a column that is ready for writing, so that all its times are alike.
func (c *Column) appendTime(b []byte, row int) []byte {
	if math.IsNaN(c.values[row]) {
		return b
	}
	seconds, nanos := c.instant(row)
	return appendTime(b, seconds, nanos, c.traits)
}

// appendValue spells a cell of a column of values by itself; a missing one has no text.
func (c *Column) appendValue(b []byte, row int) []byte {
	switch v := c.values[row]; {
	case c.held == Number || math.IsNaN(v):
		return c.appendNumber(b, row)
	case c.held == Date:
		return appendDate(b, v)
	default:
		return appendOwnTime(b, v, hasDuration)
	}
}

func (c *Column) appendNumber(b []byte, row int) []byte {
	switch v := c.values[row]; {
	case math.IsNaN(v):
		return b
	case len(c.steps) == len(c.values):
		return appendRounded(b, v, c.steps[row])
	case len(c.steps) == 1:
		return appendRounded(b, v, c.steps[0])
	default:
		return appendNumber(b, v)
	}
}

// appendNumber spells v with the fewest digits that read back as v.
func appendNumber(b []byte, v float64) []byte {
	switch size := math.Abs(v); {
	case size < maxExactInt && v == math.Trunc(v):
		return strconv.AppendInt(b, int64(v), 10)
	case size < 1e-6 || size >= 1e21:
		return strconv.AppendFloat(b, v, 'e', -1, 64)
	}
	return strconv.AppendFloat(b, v, 'f', -1, 64)
}

// appendRounded spells v down to the largest power of ten, at most 1, that is no larger than step.
func appendRounded(b []byte, v, step float64) []byte {
	if !(step > 0) {
		return appendNumber(b, v)
	}
	places := 0
	for places < len(powersOfTen) && step*powersOfTen[places] < 1 {
		places++
	}
	if places == len(powersOfTen) {
		digits := math.Floor(math.Log10(math.Abs(v))) - math.Floor(math.Log10(step))
		if v == 0 || digits > 15 {
			return appendNumber(b, v)
		}
		return strconv.AppendFloat(b, v, 'e', int(max(digits, 0)), 64)
	}
	scaled := math.Abs(v)*powersOfTen[places] + 0.5
	if scaled >= 1e15 {
		return appendNumber(b, v)
	}
	n := uint64(scaled)
	if v < 0 && n > 0 {
		b = append(b, '-')
	}
	for places > 0 && n%10 == 0 {
		n, places = n/10, places-1
	}
	var buf [20]byte
	i := len(buf)
	for written := 0; n > 0 || written <= places; written++ {
		if written == places && places > 0 {
			i--
			buf[i] = '.'
		}
		i--
		buf[i], n = '0'+byte(n%10), n/10
	}
	return append(b, buf[i:]...)
}

// shiftPoint multiplies a plain decimal by a power of ten, exactly.
func shiftPoint(s string, places int) string {
	digits := strings.TrimPrefix(s, "-")
	whole, fraction, _ := strings.Cut(digits, ".")
	zeros := strings.Repeat("0", max(places, -places))
	all, point := zeros+whole+fraction+zeros, len(zeros)+len(whole)+places
	return s[:len(s)-len(digits)] + cmp.Or(strings.TrimLeft(all[:point], "0"), "0") + strings.TrimRight("."+all[point:], "0.")
}
