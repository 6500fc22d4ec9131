package table

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// An order is a set of the ways in which day, month and year may follow each other.
type order uint8

const (
	dmy order = 1 << iota
	mdy
	ymd
)

var orders = [...]order{dmy, mdy, ymd}

func (o order) String() string { return [8]string{dmy: "dmy", mdy: "mdy", ymd: "ymd"}[o] }

func orderNamed(name string) order {
	for _, o := range orders {
		if strings.EqualFold(name, o.String()) {
			return o
		}
	}
	return 0
}

// A date is a cell taken apart, before it is known which part is the day.
type date struct {
	parts     [3]int
	shortYear bool
	fixed     order   // the order, if the spelling shows it
	likely    order   // the orders in common use for this spelling
	clock     float64 // seconds after midnight UTC; NaN if the time zone is not known
	offset    float64 // the zone's seconds ahead of UTC
	traits    traits  // the parts that were spelt
}

// seconds returns the Unix time, if the date exists when read in order o.
func (d *date) seconds(o order) (float64, bool) {
	if d.fixed != 0 {
		o = d.fixed
	}
	day, month, year := d.parts[0], d.parts[1], d.parts[2]
	switch o {
	case mdy:
		day, month = month, day
	case ymd:
		day, year = year, day
	}
	if d.shortYear {
		year = 1969 + (year+31)%100 // as POSIX has it: 1969 to 2068
	}
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return float64(t.Unix()) + d.clock, month >= 1 && month <= 12 && day >= 1 && day <= 31 && t.Day() == day
}

// fits returns the likely orders in which the date exists.
func (d *date) fits() (found order) {
	for _, o := range orders {
		if d.likely&o != 0 {
			if _, ok := d.seconds(o); ok {
				found |= o
			}
		}
	}
	return found
}

func isDate(s string) bool {
	d, ok := parseDate(s)
	return ok && d.fits() != 0
}

// parseDate takes apart a trimmed cell. A bare time of day falls on 1 January 1970.
func parseDate(s string) (date, bool) {
	day, clock := cutClock(s)
	d, ok := yearFirst(1970, 1, 1), clock != ""
	if day != "" {
		if countDigits(day) == 8 && len(day) == 8 && ok { // without a time it is a number
			day = day[:4] + "-" + day[4:6] + "-" + day[6:]
		}
		d, ok = parseDay(day)
		d.traits = hasDay
	}
	return d, ok && (clock == "" || d.parseClock(clock))
}

// cutClock splits a cell where its time of day starts.
func cutClock(s string) (day, clock string) {
	if len(s) > 13 && s[13] == ':' && (s[10] == 'T' || s[10] == ' ') && s[7] == '-' && isDigit(s[11]) { // the commonest
		return s[:10], s[11:]
	}
	if len(s) > 12 && s[8] == 'T' && countDigits(s) == 8 { // ISO's basic form, 20190101T133000
		switch countDigits(s[9:]) {
		case 4:
			return s[:8], s[9:11] + ":" + s[11:]
		case 6:
			return s[:8], s[9:11] + ":" + s[11:13] + ":" + s[13:]
		}
	}
	colon := strings.IndexByte(s, ':')
	if colon < 0 {
		return s, ""
	}
	start := colon
	for start > 0 && isDigit(s[start-1]) {
		start--
	}
	// SAS and web servers put a colon after the year: 01JAN2019:13:30:00, 01JAN19:13:30.
	if start > 3 && (colon-start == 4 || countDigits(s) == 2 && countLetters(s[2:]) == 3 && start == 5) {
		return s[:colon], s[colon+1:]
	}
	return strings.TrimRight(s[:start], " ,T_"), s[start:]
}

func yearFirst(year, month, day int) date {
	return date{parts: [3]int{year, month, day}, fixed: ymd, likely: ymd}
}

var periodPattern = regexp.MustCompile(`^(\d{4})[- ]?([mMqhHwW])(\d\d?)(?:-?([1-7]))?$`)

// parsePeriod reads a year's numbered month, quarter, half or week as its first day. 2019-W01 is
// ISO's week, from Monday. 2019w1 is Stata's, counted from 1 January.
func parsePeriod(s string) (date, bool) {
	m := periodPattern.FindStringSubmatch(s)
	if m == nil || m[4] != "" && m[2] != "W" {
		return date{}, false
	}
	year, n := digitsValue(m[1]), digitsValue(m[3])
	t, ok := time.Date(year, 1, 7*n-6, 0, 0, 0, 0, time.UTC), n >= 1 && n <= 52
	switch m[2] {
	case "w":
	case "W":
		weekday := digitsValue(cmp.Or(m[4], "1"))
		t = t.AddDate(0, 0, 3) // 4 January is always in week 1
		t = t.AddDate(0, 0, weekday-1-(int(t.Weekday())+6)%7)
		_, week := t.ISOWeek()
		ok = week == n
	default:
		months := [26]int{'m' - 'a': 1, 'q' - 'a': 3, 'h' - 'a': 6}[m[2][0]|0x20-'a']
		return yearFirst(year, months*(n-1)+1, 1), true
	}
	return yearFirst(t.Year(), int(t.Month()), t.Day()), ok
}

// isISODay knows the commonest spelling, 2019-01-31, which has a fast path.
func isISODay(s string) bool {
	return len(s) == 10 && s[4] == '-' && s[7] == '-' && allDigits(s[:4]) && allDigits(s[5:7]) && allDigits(s[8:])
}

// parseDay reads three numbers, or two and a month's name; or else a month or quarter of a year.
func parseDay(s string) (d date, ok bool) {
	if isISODay(s) || len(s) == 21 && s[10] == '/' && isISODay(s[:10]) && isISODay(s[11:]) { // pandas gives a week's two ends
		return yearFirst(digitsValue(s[:4]), digitsValue(s[5:7]), digitsValue(s[8:10])), true
	}
	if countDigits(s) == 4 && countLetters(strings.TrimLeft(s[4:], "- ")) == 1 && !strings.Contains(s, "Q") {
		return parsePeriod(s)
	}
	var digits [3]int // of each part; 0 for a named month
	n, mark := 0, byte(0)
	for s != "" {
		if strings.IndexByte("-/., ", s[0]) >= 0 {
			if n == 0 && s[0] != ',' && s[0] != ' ' && s[0] != '.' {
				return d, false
			} else if mark == 0 && n > 0 {
				mark = s[0]
			}
			s = s[1:]
			continue
		}
		if n == len(d.parts) {
			return d, false
		}
		if k := countDigits(s); k == 1 || k == 2 || k == 4 {
			d.parts[n] = digitsValue(s[:k])
			digits[n], n, s = k, n+1, s[k:]
			continue
		}
		k := countLetters(s)
		word := s[:k]
		s = s[k:]
		switch month := nameIndex(word, monthNames[:]); {
		case month >= 0:
			d.parts[n], n = month+1, n+1
		case word == "Q" && countDigits(s) == 1:
			d.parts[n], n, s, mark = 3*int(s[0]-'0')-2, n+1, s[1:], 'Q'
		case n == 0 && nameIndex(word, dayNames[:]) >= 0:
		case n > 0 && (word == "st" || word == "nd" || word == "rd" || word == "th"):
		default:
			return d, false
		}
	}
	ok = d.arrange(digits, n, mark)
	return d, ok
}

// arrange works out what the lengths of the n parts say of their order.
func (d *date) arrange(digits [3]int, n int, mark byte) bool {
	named := n >= 2 && (digits[0] == 0 || digits[1] == 0)
	if n < 2 || digits[1] == 4 && n == 3 || !named && (mark == ' ' || mark == ',' || mark == '.' && n == 2) {
		return false
	}
	if n == 2 { // a month: supply its first day
		switch {
		case digits[0] == 4 && digits[1] < 4:
			d.parts[2], digits[2] = 1, 1
		case digits[1] == 4 && digits[0] < 4, digits == [3]int{0, 2} && mark == '-':
			d.parts, digits = [3]int{1, d.parts[0], d.parts[1]}, [3]int{1, 0, digits[1]}
		default:
			return false
		}
	}
	switch {
	case digits[0] == 4:
		d.fixed, d.likely = ymd, ymd
		return digits[2] == 1 || digits[2] == 2
	case digits[0] == 0 && digits[1] == 0:
		return false
	case digits[0] == 0:
		d.fixed, d.likely = mdy, mdy
	case digits[1] == 0:
		d.fixed, d.likely = dmy, dmy
	case digits == [3]int{2, 2, 2} && mark == '-':
		d.likely = dmy | mdy | ymd
	default:
		d.likely = dmy | mdy
	}
	d.shortYear = digits[2] == 2
	return digits[2] >= 2
}

var (
	monthNames = [...]string{"january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november", "december"}
	dayNames   = [...]string{"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}
)

// nameIndex finds the name that starts with word, which needs at least three letters.
func nameIndex(word string, names []string) int {
	for i, name := range names {
		if len(word) >= 3 && len(word) <= len(name) && strings.EqualFold(word, name[:len(word)]) {
			return i
		}
	}
	return -1
}

func countLetters(s string) int {
	n := 0
	for n < len(s) && s[n]|0x20-'a' < 26 {
		n++
	}
	return n
}

// cutMinutes reads :mm[:ss[.fff]] as seconds.
func cutMinutes(s string) (seconds float64, rest string, ok bool) {
	if s == "" || s[0] != ':' || countDigits(s[1:]) != 2 {
		return 0, s, false
	}
	minute := digitsValue(s[1:3])
	if s = s[3:]; s != "" && s[0] == ':' && countDigits(s[1:]) == 2 {
		end := 3
		if seconds = float64(digitsValue(s[1:3])); len(s) > 4 && (s[3] == '.' || s[3] == ',') {
			end = 4 + countDigits(s[4:])
			seconds, _ = parseNumber(s[1:end], s[3])
		}
		s = s[end:]
	}
	return float64(60*minute) + seconds, s, minute < 60 && seconds < 61
}

// parseClock reads h:mm[:ss[.fff]] [AM|PM] [zone].
func (d *date) parseClock(s string) bool {
	n := countDigits(s)
	past, rest, ok := cutMinutes(s[n:])
	if n < 1 || n > 2 || !ok {
		return false
	}
	hour := digitsValue(s[:n])
	s = strings.TrimSpace(rest)
	if countLetters(s) == 2 && (strings.EqualFold(s[:2], "am") || strings.EqualFold(s[:2], "pm")) {
		if hour > 12 {
			return false
		}
		if hour %= 12; s[0]|0x20 == 'p' {
			hour += 12
		}
		s = strings.TrimSpace(s[2:])
	}
	offset, ok := parseZone(s)
	clock := float64(hour*3600) + past
	d.clock, d.offset, d.traits = clock-offset, offset, d.traits|hasClock|timeTraits(0, int(int64(math.Round(past*1e9))%1e9))
	if s != "" {
		d.traits |= hasZone
	}
	return ok && clock <= secondsPerDay+1
}

const secondsPerDay = 86400

// zoneHours leaves out names with several meanings, such as CST, IST, BST and PST, which is Manila's too.
var zoneHours = map[string]float64{
	"": 0, "Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9,
	"AEST": 10, "AEDT": 11, "EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PDT": -7,
}

// parseZone returns a zone's seconds ahead of UTC, or NaN for a name that it does not know.
func parseZone(s string) (float64, bool) {
	if s == "" || s == "Z" {
		return 0, true
	}
	n := countLetters(s)
	hours, known := zoneHours[strings.ToUpper(s[:n])]
	if s = strings.TrimSpace(s[n:]); s == "" {
		if !known {
			hours = math.NaN()
		}
		return hours * 3600, n <= 5
	}
	s, _, _ = strings.Cut(s, " ") // a name after the offset adds nothing
	h, m, split := strings.Cut(s[1:], ":")
	if !split && len(h) == 4 {
		h, m = h[:2], h[2:]
	}
	hour, _ := strconv.Atoi(h)
	minute, _ := strconv.Atoi(m)
	offset := float64(hour*3600 + minute*60)
	if s[0] == '-' {
		offset = -offset
	}
	signed := s[0] == '-' || s[0] == '+'
	return offset, known && hours == 0 && signed && allDigits(h) && (m == "" || allDigits(m)) && hour <= 14 && minute < 60
}

const (
	serialOf1970    = 25569 // in a spreadsheet's count of days
	mostUnixSeconds = 1e10
)

// dateOfNumber reads a number found where a date is due. The ranges of its meanings are far apart, but
// for Unix milliseconds early in 1970, so millis says whether the column has others.
func dateOfNumber(v float64, millis bool) (float64, bool) {
	switch n := int(v); {
	case math.Abs(v) >= mostUnixSeconds: // Unix milliseconds: 1653 to 2286
		return v / 1e3, math.Abs(v) < 1e3*mostUnixSeconds
	case millis: // unless it is on the minute, it is more likely to be in another unit
		return v / 1e3, math.Mod(v, 60e3) == 0
	case v >= 1e4 && v < 1e5: // a spreadsheet's count of days: 1927 to 2173
		return math.Round((v-serialOf1970)*secondsPerDay*1e3) / 1e3, true
	case v >= 1e7 && v < 3e7 && v == float64(n): // 20190103
		d := date{parts: [3]int{n / 10000, n / 100 % 100, n % 100}}
		return d.seconds(ymd)
	}
	return v, v >= 1e8 && v < mostUnixSeconds // Unix seconds: 1973 to 2286
}
