package table

import (
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/heed-np/heed/internal/match"
)

// A layout says where a table starts among the first rows of a file, and what its columns are called.
type layout struct {
	names []string // "" where the header has none
	body  int      // the first row of data
}

// findLayout looks for the header in rows, of which none is blank.
func (r *Reader) findLayout(rows []record) layout {
	width := usual(rows, func(rec record) int { return len(rec.cells) })
	at, found := r.findHeader(rows, width)
	if !found {
		for _, rec := range rows[at:] {
			if r.typed { // a sheet's rows stop at their last value
				width = max(width, len(rec.cells))
			}
		}
		return layout{make([]string, width), at}
	}
	l := layout{body: at + 1}
	for _, cell := range rows[at].cells {
		l.names = append(l.names, strings.TrimSpace(cell))
	}
	if l.body+1 < len(rows) && rows[l.body].isUnits(valueColumns(rows)) || l.body < len(rows) && rows[l.body].isRule() {
		l.body++
	}
	body := rows[l.body:]
	switch name, comment := strings.CutPrefix(l.names[0], "# "); {
	case l.names[0] == "#" && r.separator == spaces && len(l.names) == width+1: // as NumPy writes it
		l.names = l.names[1:]
	case comment && r.expected[match.Fold(name)]:
		l.names[0] = name
	case len(l.names) == width-1 && !r.typed && r.hasRowNames(body, width):
		l.names = slices.Insert(l.names, 0, "")
	}
	for _, rec := range body {
		for r.typed && len(l.names) < len(rec.cells) {
			l.names = append(l.names, "")
		}
	}
	return l
}

// findHeader returns the index of the header, or else false and the index of the first row of data.
func (r *Reader) findHeader(rows []record, width int) (int, bool) {
	valued := valueColumns(rows)
	filled := usual(rows, record.filled)
	first := -1 // row that could be data
	header, headerFilled := -1, 0
	for i, rec := range rows {
		words, values := rec.count(valued)
		wide := len(rec.cells) >= width-1 && len(rec.cells) >= min(width, 2) || r.typed
		isData := values > 0 && (words == 0 || r.positions && values >= words)
		if first < 0 && (isData && (len(rec.cells) >= width || r.typed) || len(rec.cells) >= width && rec.filled() >= filled) {
			first = i
		}
		if isData && rec.filled() >= filled && wide || values > 0 && header >= 0 && headerFilled >= filled && rows[i-1].line == rec.line-1 {
			break
		}
		// Titles and group names fill fewer cells than the header. A row of units follows it closely,
		// whereas notes above it end with a gap.
		isNames := words > 0 && !isData || !slices.Contains(valued, true) && !r.positions
		n := min(rec.filled(), width)
		if isNames && wide && (2*n > filled || n == width-1) && (n > headerFilled || n == headerFilled && words > 0 && rec.line > rows[i-1].line+1) {
			header, headerFilled = i, n
		}
		if header >= 0 && !slices.Contains(valued, true) && n >= filled {
			break
		}
	}
	first = max(first, 0)
	if r.Header == "no" {
		return first, false
	}
	named, most := -1, 0
	if header >= 0 {
		most = r.matches(rows[header].cells)
	}
	for i, rec := range rows {
		if n := r.matches(rec.cells); n > most && (header < 0 || n > 1 || i < header && rec.filled() > 1) && (len(rec.cells) >= width-1 || n > 1 || i == 0) {
			named, most = i, n
		}
	}
	switch {
	case named >= 0:
		return named, true
	case header >= 0:
		return header, true
	}
	return first, r.Header == "yes" || isPandasHeader(rows[first].cells)
}

// valueColumns tells which columns hold numbers or dates.
func valueColumns(rows []record) []bool {
	var balance []int
	for _, rec := range rows[len(rows)/2:] {
		for j, cell := range rec.cells {
			if j == len(balance) {
				balance = append(balance, 0)
			}
			if cell = strings.TrimSpace(cell); isValue(cell) {
				balance[j] += 2
			} else if isWord(cell) {
				balance[j]--
			}
		}
	}
	valued := make([]bool, len(balance))
	for j, n := range balance {
		valued[j] = n > 0
	}
	return valued
}

// count returns how many of a record's cells in the valued columns are words, and how many are values.
func (rec record) count(valued []bool) (words, values int) {
	for j, cell := range rec.cells[:min(len(valued), len(rec.cells))] {
		switch cell = strings.TrimSpace(cell); {
		case !valued[j]:
		case isValue(cell):
			values++
		case isWord(cell):
			words++
		}
	}
	return words, values
}

// isUnits knows a row of units, such as "-, s, (kg)". It has no value and no label, so it cannot be data.
func (rec record) isUnits(valued []bool) bool {
	marked := false // words alone could be slips
	for j, cell := range rec.cells {
		switch cell = strings.TrimSpace(cell); {
		case cell == "" || cell == "-" || (cell[0] == '(' || cell[0] == '[') && !isNumber(cell):
			marked = true
		case IsMissing(cell) || isValue(cell) || isBound(cell) || isDigit(cell[0]) || j >= len(valued) || !valued[j]:
			return false
		}
	}
	return marked && len(rec.cells) > 1 && slices.Contains(valued, true)
}

func isValue(cell string) bool { return isNumber(cell) || isDate(cell) }

func isWord(cell string) bool {
	return strings.ContainsFunc(cell, unicode.IsLetter) && !IsMissing(cell)
}

// usual returns the commonest measure in the lower half of rows, where there are no titles.
func usual(rows []record, measure func(record) int) int {
	counts, best := map[int]int{}, 0
	for _, rec := range rows[len(rows)/2:] {
		n := measure(rec)
		if counts[n]++; counts[n] > counts[best] || counts[n] == counts[best] && n > best {
			best = n
		}
	}
	return best
}

// hasRowNames knows rows as R writes them, with a first field that the header does not name. They must
// be told from rows that end in a spare delimiter, or that hold a decimal comma.
func (r *Reader) hasRowNames(rows []record, width int) bool {
	names, last := map[string]bool{}, -1
	rising, numbers, quoted := true, true, true // of the first fields
	ends, bare := 0, false
	for _, rec := range rows {
		if len(rec.cells) != width || names[rec.cells[0]] {
			return false
		}
		n, err := strconv.Atoi(rec.cells[0])
		numbers, rising, quoted = numbers && err == nil, rising && n > last, quoted && rec.isQuoted(0)
		names[rec.cells[0]], last = true, n
		if !isBlank(rec.cells[width-1]) || rec.isQuoted(width-1) {
			ends++
		}
		bare = bare || bits.OnesCount64(rec.quoted) < min(rec.filled(), 64)
	}
	used := 4*ends >= len(rows) // the last field is no spare one
	if quoted && numbers {
		return used || bare
	}
	return used && r.separator != ',' && (quoted || numbers && rising)
}

// isPandasHeader knows ",0,1,2", which pandas writes above columns that have no names.
func isPandasHeader(cells []string) bool {
	for j, cell := range cells[1:] {
		if cell != strconv.Itoa(j) {
			return false
		}
	}
	return len(cells) > 2 && cells[0] == ""
}
