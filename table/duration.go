package table

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

var unitSeconds = map[string]float64{
	"w": 7 * secondsPerDay, "d": secondsPerDay, "day": secondsPerDay, "days": secondsPerDay, "h": 3600, "m": 60, "min": 60, "s": 1, "ms": 1e-3,
}

// parseDuration reads a trimmed cell as seconds: 25:00:00, 1 days 01:00:00, ISO's P1DT1H, or 1h30m.
func parseDuration(s string) (seconds float64, ok bool) {
	sign := 1.0
	if strings.HasPrefix(s, "-") && !strings.Contains(s, "day") { // in "-1 days +22:30:00" each part has its own
		s, sign = s[1:], -1
	}
	s, iso := strings.CutPrefix(strings.ReplaceAll(s, "\u00a0", " "), "P")
	for dated := iso; s != ""; s = strings.TrimLeft(s, " ,") {
		if iso && s[0] == 'T' {
			s, dated = s[1:], false
		}
		n := len(s) - len(strings.TrimLeft(s, "+-.0123456789"))
		if n == 0 {
			return 0, false
		}
		count, err := strconv.ParseFloat(s[:n], 64)
		if s = strings.TrimPrefix(s[n:], " "); err != nil {
			return 0, false
		}
		if strings.HasPrefix(s, ":") && count == math.Trunc(count) {
			past, rest, ok := cutMinutes(s)
			return sign * (seconds + count*3600 + math.Copysign(past, count)), ok && rest == "" && !iso
		}
		name := s[:countLetters(s)]
		if iso { // only T can follow a unit
			name = strings.ToLower(s[:min(1, len(s))])
		}
		unit, known := unitSeconds[name]
		if !known || iso && dated != (unit >= secondsPerDay) { // before T, M is months
			return 0, false
		}
		seconds, s, ok = seconds+count*unit, s[len(name):], true
	}
	return sign * seconds, ok
}

// isSurelyDuration leaves out the spellings that could be labels: 7 days, 50:50, 5m and P1D.
func isSurelyDuration(cell string) bool {
	_, ok := parseDuration(cell)
	colons := strings.Count(cell, ":")
	return ok && (colons == 2 || colons == 1 && strings.Contains(cell, "day") || strings.Contains(cell, "T"))
}

func durationValue(cell string) (float64, error) {
	if v, ok := parseDuration(cell); ok {
		return v, nil
	} else if IsMissing(cell) {
		return math.NaN(), nil
	} else if v, ok := parseNumber(cell, '.'); ok && v == 0 {
		return 0, nil
	}
	return 0, fmt.Errorf("%s is not a duration; write it with its unit, like 08:00:00, 8h or 2 days", quote(cell))
}

// An older model may have learnt the same column as bare numbers, in a unit that only its file knew.
var errDurations = errors.New("it holds durations, but plain numbers are needed; convert them, or train a model on the durations")
