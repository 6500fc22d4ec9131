package table

import (
	"errors"
	"math"
)

// A Clock says that a column's times were written with their offsets from UTC.
type Clock string

// The clocks. That of Greenwich is at UTC for some of its times, and any other never is.
const (
	Local     Clock = "local"
	Greenwich Clock = "greenwich"
)

// Clock returns that of a column in which some time has an offset from UTC, and else "".
func (c *Column) Clock() (clock Clock) {
	atUTC := false
	for row := range len(c.ends) {
		if d, ok := parseDate(c.Label(row)); ok && d.offset != 0 {
			clock = Local
		} else if ok && d.traits&hasZone != 0 {
			atUTC = true
		}
	}
	for row, zone := 0, c.zone(); zone != nil && row < len(c.values); row++ {
		if offset := offsetAt(zone, c.values[row]); offset == 0 {
			atUTC = true
		} else if !math.IsNaN(offset) {
			clock = Local
		}
	}
	if clock != "" && atUTC {
		return Greenwich
	}
	return clock
}

var errNoOffset = errors.New("its times are in UTC, but those of training followed a local clock; give them their time zone, or write them as text with their offsets, such as +01:00")

// read returns what the clock showed at a cell's instant. A time with no zone is taken as it stands.
func (clock Clock) read(cell string, instant func(row int) (float64, error), row int) (float64, error) {
	v, err := instant(row)
	d, _ := parseDate(cell)
	if err == nil && d.traits&hasZone != 0 && d.offset == 0 && clock != Greenwich {
		return 0, errNoOffset
	}
	return v + d.offset, err
}

// OnClock returns the same dates as the times of a clock, which have no zone, if the clock is not "".
func (c *Column) OnClock(clock Clock) *Column {
	out := *c
	if clock != "" {
		out.traits &^= hasZone
	}
	return &out
}
