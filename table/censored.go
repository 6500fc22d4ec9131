package table

import "strings"

// cutBound takes the sign off a cell such as <0.1. The side is -1 for at most, +1 for at least, and 0 if there is none.
func cutBound(cell string) (rest string, side int8) {
	if cell == "" || isDigit(cell[0]) || countLetters(strings.TrimLeft(cell, "<>=")) > 0 {
		return cell, 0
	}
	for _, sign := range [...]struct {
		text string
		side int8
	}{{"<=", -1}, {"=<", -1}, {"<", -1}, {"≤", -1}, {"≦", -1}, {"＜", -1}, {">=", 1}, {"=>", 1}, {">", 1}, {"≥", 1}, {"≧", 1}, {"＞", 1}} {
		if rest, found := strings.CutPrefix(cell, sign.text); found && isNumber(strings.TrimSpace(rest)) {
			return strings.TrimSpace(rest), sign.side
		}
	}
	return cell, 0
}

// Uncensored returns the column with the signs taken off cells such as <0.6 and ≥10, so that they read as
// numbers. For each row it gives -1 if the value is at most that number, +1 if at least, and else 0. The
// sides are nil if no cell has a sign.
func (c *Column) Uncensored() (_ *Column, sides []int8) {
	for row := range len(c.ends) {
		if _, side := cutBound(c.Label(row)); side != 0 {
			if sides == nil {
				sides = make([]int8, c.Len())
			}
			sides[row] = side
		}
	}
	if sides == nil {
		return c, nil
	}
	out, bare := *c, textColumn(c.name, c.Len(), func(row int) string { rest, _ := cutBound(c.Label(row)); return rest })
	out.text, out.ends = bare.text, bare.ends
	return &out, sides
}
