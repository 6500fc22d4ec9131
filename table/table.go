// Package table reads, builds and writes tables: delimited text, xlsx, Parquet and JSON Lines.
//
// A file's cells are kept as typed. What a column holds is decided only when it is asked for, with
// [Column.Infer], [Column.Floats] or [Column.Labels], so the id 007 never turns into the number 7.
// Tables and columns do not change once built, and are safe for concurrent use.
package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/heed-np/heed/internal/diag"
)

// Limits on input. Anything past one is refused as soon as it is seen.
const (
	MaxLineBytes     = 4 << 20   // one row of a text file
	MaxColumns       = 16384     // columns in a table
	MaxColumnBytes   = 1<<32 - 1 // text in one column of a table held in memory
	MaxWorkbookBytes = 2 << 30   // an xlsx file, unpacked
	MaxAbsentValues  = 1 << 25   // values that JSON rows leave out, of the names that other rows have
	MaxSheetRows     = 1 << 20   // rows in an xlsx sheet, with its header
)

// A Table is a list of named columns of equal length.
type Table struct {
	cols []*Column
	rows int
	at   place
	all  []string // every name in the file, when only some columns were kept
}

// New makes a table of the given columns, which must have equal lengths and different names.
func New(cols ...*Column) (*Table, error) {
	t := &Table{}
	if len(cols) > 0 && cols[0] != nil {
		t.rows, t.at = cols[0].Len(), cols[0].at
	}
	return t.With(cols...)
}

// With returns the table with more columns on its right. The cells are shared, not copied.
func (t *Table) With(cols ...*Column) (*Table, error) {
	out := &Table{cols: slices.Clone(t.cols), rows: t.rows, at: t.at}
	taken := make(map[string]bool, len(t.cols)+len(cols))
	for _, c := range t.cols {
		taken[c.name] = true
	}
	for _, c := range cols {
		switch {
		case c == nil:
			return nil, t.Errorf(-1, "a column is nil")
		case c.Len() != t.rows:
			return nil, t.Errorf(-1, "column %q has %d rows, but the table has %d", c.name, c.Len(), t.rows)
		case taken[c.name]:
			return nil, t.Errorf(-1, "there is already a column named %q; rename it", c.name)
		}
		taken[c.name] = true
		out.cols = append(out.cols, c)
	}
	return out, nil
}

// Len returns the number of rows.
func (t *Table) Len() int { return t.rows }

// Columns returns the columns in order.
func (t *Table) Columns() []*Column { return slices.Clone(t.cols) }

// Names returns the names of the columns in order.
func (t *Table) Names() []string {
	names := make([]string, len(t.cols))
	for i, c := range t.cols {
		names[i] = c.name
	}
	return names
}

// Source returns the name of the file that the table was read from, or "" if there is none.
func (t *Table) Source() string { return t.at.source }

// SourceOf returns the name of a row's own file, which differs from Source after [ReadFiles].
func (t *Table) SourceOf(row int) string { return t.at.file(row) }

// Line returns the line or sheet row, from 1, at which a row stood in its source.
func (t *Table) Line(row int) int { return t.at.line(row) }

// Select returns a table of the given rows, in that order. Rows may repeat, and keep their lines.
// Like indexing a slice, it panics if a row is out of range.
func (t *Table) Select(rows []int) *Table {
	out := &Table{rows: len(rows), at: t.at.pick(rows), all: t.all}
	for _, c := range t.cols {
		at := out.at
		if !c.at.same(t.at) {
			at = c.at.pick(rows)
		}
		out.cols = append(out.cols, c.pick(rows, at))
	}
	return out
}

// Errorf returns an [Error] that names the source and the row. A negative row means the whole table.
func (t *Table) Errorf(row int, format string, args ...any) error {
	return t.at.errorf(row, "", format, args...)
}

// An Error says what is wrong with a table, and where.
type Error struct {
	Source  string // the file; "" for Go values
	Line    int    // the line or sheet row, from 1; 0 if no one row is at fault
	Column  string // "" if no one column is at fault
	Message string

	cause error // the message as data
}

// newError keeps the settings among args, so that each interface can spell them in its own way.
func newError(source string, line int, column, format string, args ...any) error {
	cause := diag.Errorf(format, args...)
	return &Error{Source: source, Line: line, Column: column, Message: cause.Error(), cause: cause}
}

// Unwrap returns the fault without its place.
func (e *Error) Unwrap() error { return e.cause }

func (e *Error) Error() string {
	where := e.Source
	if e.Line > 0 {
		where += fmt.Sprintf(", row %d", e.Line)
	}
	if e.Column != "" {
		where += fmt.Sprintf(", column %q", e.Column)
	}
	if where == "" {
		return e.Message
	}
	return strings.TrimPrefix(where, ", ") + ": " + e.Message
}

// A place tells where rows came from.
type place struct {
	source string
	lines  []uint32 // nil when the rows count from 1

	sources []string // if there are several
	files   []uint32 // for each row, its index in sources
}

func (p place) file(row int) string {
	if row >= 0 && row < len(p.files) {
		return p.sources[p.files[row]]
	}
	return p.source
}

func (p place) line(row int) int {
	if row >= 0 && row < len(p.lines) {
		return int(p.lines[row])
	}
	return max(row+1, 0)
}

func (p place) same(q place) bool {
	return p.source == q.source && len(p.lines) == len(q.lines) && (len(p.lines) == 0 || &p.lines[0] == &q.lines[0])
}

func (p place) pick(rows []int) place {
	lines := make([]uint32, len(rows))
	for i, row := range rows {
		lines[i] = uint32(p.line(row))
	}
	if p.lines = lines; p.files != nil {
		p.files = gather(p.files, rows)
	}
	return p
}

func (p place) errorf(row int, column, format string, args ...any) error {
	return newError(p.file(row), p.line(row), column, format, args...)
}

// quote shows a cell in a message, cut short if it is long.
func quote(cell string) string {
	const most = 60
	if len(cell) > most {
		return fmt.Sprintf("%.*q...", most, cell)
	}
	return fmt.Sprintf("%q", cell)
}
