package heed

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/heed-np/heed/table"
)

// A Range is the whole numbers from Min to Max. The zero Range leaves the choice to the data.
type Range struct{ Min, Max int }

// String returns "A:B", or "" for the zero Range.
func (r Range) String() string {
	if r == (Range{}) {
		return ""
	}
	return fmt.Sprintf("%d:%d", r.Min, r.Max)
}

// MarshalText returns the range as String does.
func (r Range) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads "A:B", or "A" for A:A.
func (r *Range) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		*r = Range{}
		return nil
	}
	first, second, two := strings.Cut(string(text), ":")
	if !two {
		second = first
	}
	low, lowErr := strconv.Atoi(first)
	high, highErr := strconv.Atoi(second)
	if lowErr != nil || highErr != nil || low < 0 || high < max(low, 1) {
		return errors.New("give a size such as 10, or a rising range such as 3:46")
	}
	*r = Range{low, high}
	return nil
}

// Bounds are the least and the greatest value that a y can take. Either may be nil.
type Bounds struct{ Low, High *float64 }

// UnmarshalText reads "LOW:HIGH", of which either may be left out.
func (b *Bounds) UnmarshalText(text []byte) error {
	low, high, two := strings.Cut(string(text), ":")
	*b = Bounds{}
	for end, limit := range map[**float64]string{&b.Low: low, &b.High: high} {
		if value, err := table.Parse(limit, table.Format{Kind: table.Number}); err == nil {
			*end = &value
		} else if strings.TrimSpace(limit) != "" {
			two = false
		}
	}
	if !two || *b == (Bounds{}) {
		return errors.New("give limits such as 0:100, 0: or :1")
	}
	return nil
}
