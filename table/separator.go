package table

import (
	"cmp"
	"io"
	"slices"
	"strings"
)

func (r *Reader) openDelimited(in io.Reader, head string) error {
	r.format = delimited
	// Excel takes a first line such as "sep=;" as an order.
	var declared byte
	if first, ok := strings.CutPrefix(strings.TrimPrefix(head, `"`), "sep="); ok && len(first) > 1 && strings.IndexByte(",;|\t", first[0]) >= 0 {
		declared = first[0]
	}
	if r.separator = cmp.Or(r.delimiter, declared); r.separator == 0 {
		r.separator = r.findSeparator(head)
	}
	s := &scanner{splitter: newSplitter(r.separator), r: r, in: in}
	if declared != 0 {
		if _, err := s.next(); err != nil {
			return err
		}
	}
	g, err := newGrid(r, s.next)
	if err != nil {
		return err
	}
	return g.open()
}

// A candidate is a separator, with how well it explains the start of a file.
type candidate struct {
	separator byte
	rows      []record
	width     int // the usual number of fields
	regular   int // rows of that width
	values    int // bytes of those rows that are numbers or dates
	matches   int // expected names in the best row
}

func (r *Reader) try(separator byte, head string) candidate {
	t := candidate{separator: separator}
	p := newSplitter(separator)
	for size := 0; head != "" && !sampled(len(t.rows), size); {
		n, err := p.split(head, true)
		if err != nil {
			break
		}
		if rec := (record{cells: p.fields}); !rec.isBlank() {
			t.rows = append(t.rows, record{cells: slices.Clone(p.fields)})
		}
		head, size = head[n:], size+n
	}
	t.width = usual(t.rows, func(rec record) int { return len(rec.cells) })
	for _, rec := range t.rows {
		if len(rec.cells) >= t.width-1 && len(rec.cells) <= t.width+1 {
			t.matches = max(t.matches, r.matches(rec.cells))
		}
		if len(rec.cells) != t.width {
			continue
		}
		t.regular++
		for _, cell := range rec.cells {
			if cell = strings.TrimSpace(cell); isValue(cell) {
				t.values += len(cell)
			}
		}
	}
	return t
}

// beats reports whether t is better than a candidate that is less often part of a cell.
func (t candidate) beats(u candidate) bool {
	switch {
	case t.matches != u.matches:
		return t.matches > u.matches
	case t.separator == spaces:
		return t.regular > u.regular && t.values > u.values
	}
	return t.regular >= u.regular && t.values >= u.values && t.regular+t.values > u.regular+u.values
}

func (r *Reader) findSeparator(head string) byte {
	var best candidate
	start := head[:min(len(head), 2*sampleBytes)]
	for _, separator := range []byte{'\t', ';', ',', '|', spaces} {
		if strings.IndexByte(start, separator) < 0 && (separator != spaces || best.separator != '\t') {
			continue
		}
		if t := r.try(separator, head); t.width > 1 && (best.width == 0 || t.beats(best)) {
			best = t
		} else if t.width == 1 && separator != spaces && len(t.rows[0].cells) > 1 && t.matches > best.matches {
			best = t // the header is right, and the rows are short
		}
	}
	if best.width == 0 {
		return noSeparator
	}
	if (best.separator == ',' || best.separator == spaces) && r.isOneColumn(head, best) {
		return noSeparator
	}
	return best.separator
}

// isOneColumn reports whether the separator is only part of cells such as 1,5 or 3 Jan 2019 or New York.
func (r *Reader) isOneColumn(head string, split candidate) bool {
	one := r.try(noSeparator, head)
	if one.matches != split.matches || len(one.rows) < 2 {
		return one.matches > split.matches
	}
	all := func(rows []record, is func(string) bool) bool {
		return !slices.ContainsFunc(rows, func(rec record) bool { return !is(rec.lead()) && !IsMissing(rec.lead()) })
	}
	heading := len(split.rows[0].cells)
	if split.separator == ',' {
		return heading == 1 && !r.positions && all(one.rows[1:], isValue)
	}
	return heading == 1 && (one.matches > 0 || split.values == 0) ||
		all(one.rows[1:], isDate) && (heading != split.width || isDate(one.rows[0].lead()))
}
