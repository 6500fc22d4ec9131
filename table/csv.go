package table

import "strings"

// header returns the names of the columns as a table of one row.
func (t *Table) header() *Table {
	names := &Table{rows: 1}
	for _, c := range t.cols {
		names.cols = append(names.cols, Strings(c.name, []string{c.name}))
	}
	return names
}

// appendRecords spells the rows as lines of delimited text.
func (t *Table) appendRecords(b []byte, separator byte) []byte {
	for row := range t.rows {
		for j, c := range t.cols {
			if j > 0 {
				b = append(b, separator)
			}
			switch {
			case c.held == Number:
				b = c.appendNumber(b, row)
			case c.held != "":
				b = c.appendTime(b, row)
			case c.cell(row) != "":
				b = appendField(b, c.cell(row), separator)
			case c.rawCell(row) != "":
				b = append(b, `""`...)
			}
		}
		b = append(b, '\n')
	}
	return b
}

// needsQuotes includes the separators of other locales: a spreadsheet that split a label at one
// could find a formula after it.
var needsQuotes = [256]bool{'"': true, '\n': true, '\r': true, '\t': true, ';': true, ',': true, '|': true}

func appendField(b []byte, cell string, separator byte) []byte {
	if isFormula(cell) {
		cell = "'" + cell
	}
	for i := range len(cell) {
		if needsQuotes[cell[i]] && (cell[i] != ',' || separator == ',') {
			b = append(b, '"')
			b = append(b, strings.ReplaceAll(cell, `"`, `""`)...)
			return append(b, '"')
		}
	}
	return append(b, cell...)
}

// isFormula reports whether a spreadsheet could run the cell. That holds behind apostrophes too, so
// that a label which starts with one gains another and reads back whole.
func isFormula(cell string) bool {
	if cell == "" || cell[0] > '@' || isDigit(cell[0]) {
		return false
	}
	cell = strings.TrimSpace(strings.TrimLeft(cell, "'"))
	return len(cell) > 1 && strings.IndexByte("=+-@", cell[0]) >= 0 && !isNumber(cell) && !IsMissing(cell) && !isSurelyDuration(cell)
}

// dropGuard removes the apostrophe that appendField puts before a formula.
func dropGuard(cell string) string {
	if rest, ok := strings.CutPrefix(cell, "'"); ok && isFormula(rest) {
		return rest
	}
	return cell
}
