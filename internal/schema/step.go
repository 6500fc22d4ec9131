package schema

import (
	"fmt"
	"math"
	"strconv"
	"strings"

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
