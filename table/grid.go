package table

import (
	"io"
	"slices"
	"strconv"
	"strings"
)

// A record is a row of delimited text or of a sheet.
type record struct {
	cells  []string
	line   int
	traits []traits // of a sheet's cells
	quoted uint64   // a bit for each of the first 64 fields that was in quotes
}

func (rec record) isQuoted(j int) bool { return rec.quoted>>j&1 != 0 }

func isBlank(cell string) bool { return strings.TrimSpace(cell) == "" }

// filled counts the cells that are not blank.
func (rec record) filled() (n int) {
	for _, cell := range rec.cells {
		if !isBlank(cell) {
			n++
		}
	}
	return n
}

// lead returns the first cell that is not blank.
func (rec record) lead() string {
	for _, cell := range rec.cells {
		if cell = strings.TrimSpace(cell); cell != "" {
			return cell
		}
	}
	return ""
}

// isBlank is also true of a Markdown code fence, and of the mark with which DOS ends a file.
func (rec record) isBlank() bool {
	lead := rec.lead()
	return lead == "" || len(rec.cells) == 1 && (strings.HasPrefix(lead, "```") || lead == "\x1a")
}

// isRule knows a line drawn under the header, such as |---|---|.
func (rec record) isRule() bool {
	line := strings.Join(rec.cells, " ")
	return strings.Contains(line, "---") && strings.Trim(line, "-:+ ") == ""
}

func isTotal(cell string) bool {
	if len(cell) < 3 || len(cell) > 12 || isDigit(cell[0]) {
		return false
	}
	cell = strings.TrimSuffix(cell, ":")
	return slices.ContainsFunc([]string{"total", "totals", "grand total", "sum"}, func(word string) bool {
		return len(word) == len(cell) && strings.EqualFold(word, cell)
	})
}

// The start of a file is sampled to find its separator and header.
const (
	sampleRows  = 120
	sampleBytes = 32 << 10
)

func sampled(rows, size int) bool { return rows >= sampleRows || rows >= 8 && size >= sampleBytes }

// A grid makes a table of records, which may have titles above them and blank rows among them.
type grid struct {
	layout
	r      *Reader
	next   func() (record, error) // a record is valid until the next call
	sample []record
	ended  bool  // the sample is the whole file
	places []int // of each of the reader's names in a record
	blanks []int // places that were left out, having no name and no values
	needed int   // cells that a record must have

	rows, totals, totalLine int // to know a last row of totals
}

// newGrid samples the records and finds their layout.
func newGrid(r *Reader, next func() (record, error)) (*grid, error) {
	g := &grid{r: r, next: next}
	for size := 0; !sampled(len(g.sample), size); {
		rec, err := next()
		if g.ended = err == io.EOF; g.ended {
			break
		} else if err != nil {
			return nil, err
		}
		if rec.isBlank() {
			continue
		}
		kept := record{make([]string, len(rec.cells)), rec.line, slices.Clone(rec.traits), rec.quoted}
		for j, cell := range rec.cells {
			kept.cells[j], size = strings.Clone(cell), size+len(cell)+1
		}
		g.sample = append(g.sample, kept)
	}
	if len(g.sample) > 0 {
		g.layout = r.findLayout(g.sample)
	}
	return g, nil
}

// open makes the grid the reader's source of rows.
func (g *grid) open() error {
	r := g.r
	if len(g.sample) == 0 {
		return r.errorf(0, "it is empty")
	}
	g.sample = g.sample[g.body:]
	used := make([]bool, len(g.names))
	var m marks
	for _, rec := range g.sample {
		for j, cell := range rec.cells[:min(len(used), len(rec.cells))] {
			used[j] = used[j] || !isBlank(cell)
			m.add(strings.TrimSpace(cell), 0)
		}
	}
	if m.points > 0 && m.commas == 0 {
		r.mark = '.'
	} else if m.commas > 0 && m.points == 0 {
		r.mark = ','
	}
	// Without a header, a column that starts empty may well have values further down.
	headless := !slices.ContainsFunc(g.names, func(name string) bool { return name != "" })
	for j, name := range g.names {
		if name == "" && !used[j] && (!headless || g.ended && !slices.Contains(used[j:], true)) {
			g.blanks = append(g.blanks, j)
			continue
		}
		if name == "" {
			for name = strconv.Itoa(j + 1); !headless && slices.Contains(g.names, name); {
				name += "_"
			}
		}
		if _, err := r.addName(name); err != nil {
			return err
		}
		g.places, g.needed = append(g.places, j), j+1
	}
	r.decoder = g
	return nil
}

func (g *grid) fill(b *batch) error {
	for !b.full() {
		rec, err := g.pull()
		if err == io.EOF && g.totals == 1 && g.totalLine > 0 && g.rows > 2 {
			return g.r.errorf(g.totalLine, "the last row looks like a row of totals; delete it, or move it up if it is data")
		} else if err != nil {
			return err
		}
		if rec.isBlank() || g.isComment(rec) {
			continue
		}
		if err := g.check(rec); err != nil {
			return err
		}
		if g.rows, g.totalLine = g.rows+1, 0; isTotal(rec.lead()) {
			g.totals, g.totalLine = g.totals+1, rec.line
		}
		size := 0
		for j, k := range g.r.kept {
			cell := ""
			if place := g.places[k]; place < len(rec.cells) {
				cell = rec.cells[place]
			}
			b.cols[j].add(cell)
			size += len(cell)
		}
		if rec.quoted != 0 || rec.traits != nil {
			if err := g.note(b, rec); err != nil {
				return err
			}
		}
		b.endRow(rec.line, size)
	}
	return nil
}

// note keeps what a record says of its cells besides their text.
func (g *grid) note(b *batch, rec record) error {
	for j, k := range g.r.kept {
		switch place := g.places[k]; {
		case rec.isQuoted(place) && rec.cells[place] == "": // polars and pyarrow tell "" from null
			b.cols[j].keepRaw(nil)
		case place >= len(rec.traits):
		case rec.traits[place] == noResult:
			return newError(g.r.source, rec.line, g.r.names[k], "the formula has no stored result; open the file in a spreadsheet, recalculate it and save it")
		default:
			b.cols[j].traits |= rec.traits[place]
		}
	}
	return nil
}

func (g *grid) pull() (rec record, err error) {
	switch {
	case len(g.sample) > 0:
		rec, g.sample = g.sample[0], g.sample[1:]
		return rec, nil
	case g.ended:
		return rec, io.EOF
	}
	return g.next()
}

// isComment knows a line that starts with # and could not be a row of the table.
func (g *grid) isComment(rec record) bool {
	return len(rec.cells) == 1 && g.needed > 1 && strings.HasPrefix(rec.cells[0], "#") ||
		g.r.separator == spaces && rec.cells[0] == "#" && len(rec.cells) != g.needed
}

// check refuses a row whose cells may have slipped into the wrong columns.
func (g *grid) check(rec record) error {
	n := len(rec.cells)
	if n < g.needed && !g.r.typed {
		return g.r.errorf(rec.line, "it has %d of the table's %d fields; add the missing ones, delete the row if it is a note%v", n, g.needed, orPass(delimiterOption))
	}
	stray := slices.IndexFunc(rec.cells[min(n, len(g.names)):], func(cell string) bool { return !isBlank(cell) })
	if stray >= 0 {
		stray += len(g.names)
	}
	for _, j := range g.blanks {
		if j < n && !isBlank(rec.cells[j]) {
			stray = j
		}
	}
	if stray >= 0 && (!g.r.typed || g.r.keep == nil) { // a sheet's cells cannot slip
		return g.r.errorf(rec.line, "field %d, %s, belongs to no column; name its column, put quotes round any text that holds the delimiter%v", stray+1, quote(rec.cells[stray]), orPass(delimiterOption))
	}
	return nil
}
