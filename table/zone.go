package table

import (
	"math"
	"time"
	_ "time/tzdata" // Windows and small containers have no zones of their own
)

// zone returns the time zone that Arrow's schema gives a column of dates, or nil for UTC and any that is not known.
func (c *Column) zone() *time.Location {
	if c.held != Date || c.stored == nil || c.stored.field.zone == "" || c.stored.field.zone == "UTC" {
		return nil
	}
	name := c.stored.field.zone
	if t, err := time.Parse("-07:00", name); err == nil {
		_, offset := t.Zone()
		return time.FixedZone(name, offset)
	}
	zone, _ := time.LoadLocation(name)
	return zone
}

// offsetAt returns the seconds by which a zone is ahead of UTC at an instant, and NaN for a missing one.
func offsetAt(zone *time.Location, instant float64) float64 {
	if math.IsNaN(instant) {
		return instant
	}
	_, offset := timeOf(instant).In(zone).Zone()
	return float64(offset)
}

// onClock returns what gives the times that a clock showed at a column's instants, as [Clock.read] does for text.
func (c *Column) onClock(clock Clock) func(row int) (float64, error) {
	zone := c.zone()
	return func(row int) (float64, error) {
		offset := offsetAt(zone, c.values[row])
		if offset == 0 && clock != Greenwich {
			return 0, errNoOffset
		}
		return c.values[row] + offset, nil
	}
}
