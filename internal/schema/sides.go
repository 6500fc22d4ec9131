package schema

import "github.com/heed-np/heed/table"

// Sides returns, for each row of a y, -1 if the true value is at most the reading, +1 if at least, and else 0.
// It goes by the cells' signs and by any flag column, and is nil if they say nothing or cannot be read.
func Sides(t *table.Table, name, flag string) []int8 {
	c, err := t.Column(name)
	if err != nil {
		return nil
	}
	_, sides := c.Uncensored()
	if flag != "" && t.Has(flag) {
		sides, _ = (&Y{Name: name, Flag: flag}).readFlags(t, sides)
	}
	return sides
}
