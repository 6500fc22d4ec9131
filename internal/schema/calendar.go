package schema

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/heed-np/heed/table"
)

// The units of a step between dates.
var (
	unitSeconds = map[string]float64{"s": 1, "m": 60, "h": 3600, "": 86400, "d": 86400, "w": 7 * 86400}
	unitMonths  = map[string]float64{"mo": 1, "y": 12}
)

// seconds returns the step between dates, or 0 if it is in months.
func (a axis) seconds() float64 {
	if a.monthly {
		return 0
	}
	return a.step
}

func (a *axis) parseStep(text string) (err error) {
	if a.duration {
		a.step, err = table.Parse(text, table.Format{Kind: table.Number, Duration: true})
		return err
	}
	number, unit := strings.TrimSpace(text), 1.0
	if a.kind == table.Date {
		suffix := number[len(strings.TrimRight(number, "smhdwoy")):]
		number = strings.TrimSuffix(number, suffix)
		if unit, a.monthly = unitMonths[suffix]; !a.monthly {
			unit = unitSeconds[suffix]
		}
	}
	step, err := strconv.ParseFloat(number, 64)
	if a.step = step * unit; err != nil || unit == 0 || math.IsInf(a.step, 0) || a.monthly && a.step != math.Trunc(a.step) {
		return fmt.Errorf("%q is not a step; use a number or, for dates, one such as 6h, 7d or 1mo", text)
	}
	return nil
}

// addMonths moves a date in Unix seconds. A day that the new month lacks becomes its last.
func addMonths(seconds float64, months int) float64 {
	whole := math.Floor(seconds)
	start := time.Unix(int64(whole), 0).UTC()
	moved := start.AddDate(0, months, 0)
	if moved.Day() != start.Day() {
		moved = moved.AddDate(0, 0, -moved.Day())
	}
	return float64(moved.Unix()) + (seconds - whole)
}

// monthsBetween returns how many whole months lead from one date towards another.
func monthsBetween(from, to float64) float64 {
	a, b := time.Unix(int64(math.Floor(from)), 0).UTC(), time.Unix(int64(math.Floor(to)), 0).UTC()
	months := 12*(b.Year()-a.Year()) + int(b.Month()-a.Month())
	if reached := addMonths(from, months); months > 0 && reached > to {
		months--
	} else if months < 0 && reached < to {
		months++
	}
	return float64(months)
}
