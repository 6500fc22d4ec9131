package table

import (
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/heed-np/heed/internal/match"
)

// ReadFiles reads whole files as one table. Columns are matched by name, and are empty in the rows of
// a file that lacks them. Each file keeps its own spelling of numbers and dates, and its own lines.
// With no paths it returns nil.
func ReadFiles(paths []string, o Options) (*Table, error) {
	var u union
	var parts []*Table
	rows := 0
	for _, path := range paths {
		r, err := Open(path, o)
		if err != nil {
			return nil, err
		}
		r.rowsBefore = rows
		t, err := readAll(r, nil)
		if err != nil || len(paths) == 1 {
			return t, err
		}
		u.add(t, o.Required)
		parts, rows = append(parts, t), rows+t.rows
	}
	if err := u.check(o.Required); err != nil || len(parts) == 0 {
		return nil, err
	}
	out := &Table{rows: rows, all: parts[0].all}
	for i, t := range parts {
		parts[i] = u.arrange(i, t)
		out.at.sources = append(out.at.sources, t.at.source)
		out.at.files = append(out.at.files, slices.Repeat([]uint32{uint32(i)}, t.rows)...)
		out.at.lines = append(out.at.lines, t.at.lines...)
	}
	out.at.source = strings.Join(out.at.sources, " and ")
	for j, like := range u.cols {
		c, text := *like, cells{}
		for _, t := range parts {
			part := t.cols[j]
			c.values, c.spellings = append(c.values, part.values...), append(c.spellings, part.spelling)
			for row := range part.ends {
				text.add(part.Text(row))
			}
		}
		if uint64(len(text.text)) > MaxColumnBytes {
			return nil, out.Errorf(-1, tooMuchText, c.name)
		}
		c.at, c.text, c.ends = out.at, asString(text.text), text.ends
		out.cols = append(out.cols, &c)
	}
	return out, nil
}

// parseFiles is parse for a column from several files, whose format is that of the first.
func (c *Column) parseFiles(hint Format, out []float64) (f Format, err error) {
	byFile := make([][]int, len(c.spellings))
	for row, file := range c.at.files {
		byFile[file] = append(byFile[file], row)
	}
	for file, rows := range byFile {
		part, values := c.pick(rows, c.at.pick(rows)), make([]float64, len(rows))
		part.spelling, part.spellings = c.spellings[file], nil
		own, err := part.parse(hint, values)
		if err != nil {
			return own, err
		}
		if file == 0 {
			f = own
		}
		for i := 0; out != nil && i < len(rows); i++ {
			out[rows[i]] = values[i]
		}
	}
	return f, nil
}

// Files gives the rows of [ReadFiles] a chunk at a time.
type Files struct {
	union   union
	readers []*Reader
	current int
}

// OpenFiles reads the first chunk of each file, so that every chunk can have the same columns.
func OpenFiles(paths []string, o Options) (*Files, error) {
	f := &Files{}
	for _, path := range paths {
		r, err := Open(path, o)
		if err == nil {
			f.readers = append(f.readers, r)
			r.ahead, err = r.Next()
		}
		if err != nil {
			f.Close()
			return nil, err
		}
		f.union.add(r.ahead, o.Required)
	}
	if err := f.union.check(o.Required); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Next returns the next chunk, and io.EOF after the last.
func (f *Files) Next() (*Table, error) {
	for ; f.current < len(f.readers); f.current++ {
		if t, err := f.readers[f.current].Next(); err == nil {
			return f.union.arrange(f.current, t), nil
		} else if err != io.EOF {
			return nil, err
		}
	}
	return nil, io.EOF
}

// Close releases the files.
func (f *Files) Close() (err error) {
	for _, r := range f.readers {
		err = errors.Join(err, r.Close())
	}
	return err
}

// A union is an empty table with the columns of several others, in types that suit them all.
type union struct {
	Table
	positions []map[int]int    // for each table, where it has each of the union's columns
	absent    map[string]error // by required name, from the first table that lacks it
}

func (u *union) add(t *Table, required []string) {
	known, names, positions := match.NewIndex(u.Names()), t.Names(), map[int]int{}
	for j, c := range t.cols {
		i, found := known.Find(c.name)
		// A table with both t and T has two columns.
		if _, taken := positions[i]; !found || taken || u.cols[i].name != c.name && slices.Contains(names, u.cols[i].name) {
			i, u.cols = len(u.cols), append(u.cols, &Column{name: c.name, held: c.held, whole: c.whole})
		}
		like := u.cols[i]
		if like.held != c.held {
			like.held = ""
		}
		like.whole, like.quoted, positions[i] = like.whole && c.whole, like.quoted || c.quoted, j
	}
	if u.positions = append(u.positions, positions); u.absent == nil {
		u.absent = map[string]error{}
	}
	for _, name := range required {
		if t.rows > 0 && u.absent[name] == nil {
			_, u.absent[name] = t.Column(name)
		}
	}
}

// check refuses a required column that only some of the tables have.
func (u *union) check(required []string) error {
	for _, name := range required {
		if err := u.absent[name]; err != nil && u.Has(name) {
			return err
		}
	}
	return nil
}

// arrange gives the union's columns to some rows of one of its tables.
func (u *union) arrange(table int, t *Table) *Table {
	out := &Table{rows: t.rows, at: t.at, all: t.all}
	for i, like := range u.cols {
		c := like.Named(like.name)
		switch j, found := u.positions[table][i]; {
		case !found && like.held == "":
			c.ends = make([]uint32, t.rows)
		case !found:
			c.values = slices.Repeat([]float64{math.NaN()}, t.rows)
		case like.held == "" && t.cols[j].held != "":
			c = textColumn(like.name, t.rows, t.cols[j].Text)
		default:
			c = t.cols[j].Named(like.name)
		}
		c.at, c.whole, c.quoted = t.at, like.whole, like.quoted || c.quoted
		out.cols = append(out.cols, c)
	}
	return out
}
