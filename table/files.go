package table

import (
	"cmp"
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/heed-np/heed/internal/match"
)

// Files reads several files as one table, a chunk at a time. Columns are matched by name, and are
// empty in the rows of a file that lacks them. Each file keeps its own spelling and its own lines.
type Files struct {
	readers   []*Reader
	current   int
	union     Table         // no rows, but every column, in a type that suits all the files
	positions []map[int]int // for each file, where it has each column of the union
}

// OpenFiles reads the first chunk of each file, so that every chunk can have the same columns.
func OpenFiles(paths []string, o Options) (*Files, error) {
	f := &Files{}
	if err := f.open(paths, o, false); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *Files) open(paths []string, o Options, whole bool) error {
	rows := 0
	for _, path := range paths {
		r, err := Open(path, o)
		if err != nil {
			return err
		}
		f.readers, r.rowsBefore = append(f.readers, r), rows
		if r.ahead, err = r.read(whole); err != nil {
			return err
		}
		f.addColumns(r.ahead)
		rows += r.ahead.rows
	}
	for _, r := range f.readers {
		for _, name := range o.Required {
			if _, err := r.ahead.Column(name); err != nil && r.ahead.rows > 0 && f.union.Has(name) {
				return err
			}
		}
	}
	return nil
}

func (f *Files) addColumns(t *Table) {
	u := &f.union
	known, names, positions := match.NewIndex(u.Names()), t.Names(), map[int]int{}
	for j, c := range t.cols {
		i, found := known.Find(c.name)
		// A file with both t and T has two columns.
		if _, taken := positions[i]; !found || taken || u.cols[i].name != c.name && slices.Contains(names, u.cols[i].name) {
			i, u.cols = len(u.cols), append(u.cols, &Column{name: c.name, held: c.held, stored: c.stored, survey: c.survey})
		}
		like := u.cols[i]
		if like.held != c.held {
			like.held = ""
		}
		if !like.stored.equal(c.stored) {
			like.stored = nil
		}
		others := like.survey
		like.survey = func() traits { return others() | c.survey() }
		like.traits, like.fault, positions[i] = like.traits|c.traits, cmp.Or(like.fault, c.fault), j
	}
	f.positions = append(f.positions, positions)
}

// Next returns the next chunk, and io.EOF after the last.
func (f *Files) Next() (*Table, error) {
	for ; f.current < len(f.readers); f.current++ {
		if t, err := f.readers[f.current].Next(); err == nil {
			return f.arrange(f.current, t), nil
		} else if err != io.EOF {
			return nil, err
		}
	}
	return nil, io.EOF
}

// arrange gives the union's columns to some rows of one file.
func (f *Files) arrange(file int, t *Table) *Table {
	out := &Table{rows: t.rows, at: t.at, all: t.all}
	for i, like := range f.union.cols {
		c := like.Named(like.name)
		switch j, found := f.positions[file][i]; {
		case !found && like.held == "":
			c.ends = make([]uint32, t.rows)
		case !found:
			c.values = slices.Repeat([]float64{math.NaN()}, t.rows)
		case like.held == "" && t.cols[j].held != "":
			c = textColumn(like.name, t.rows, t.cols[j].Text)
		default:
			c = t.cols[j].Named(like.name)
		}
		c.at, c.traits, c.survey, c.stored = t.at, like.traits|c.traits, like.survey, like.stored
		out.cols = append(out.cols, c)
	}
	return out
}

// Close releases the files.
func (f *Files) Close() (err error) {
	for _, r := range f.readers {
		err = errors.Join(err, r.Close())
	}
	return err
}

// ReadFiles returns all the rows that [Files] would give. With no paths it returns nil.
func ReadFiles(paths []string, o Options) (*Table, error) {
	f := &Files{}
	defer f.Close()
	if err := f.open(paths, o, true); err != nil || len(paths) == 0 {
		return nil, err
	}
	if len(paths) == 1 {
		return f.readers[0].ahead, nil
	}
	var at place
	var parts []*Table
	for i, r := range f.readers {
		parts = append(parts, f.arrange(i, r.ahead))
		at.sources, at.lines = append(at.sources, r.source), append(at.lines, r.ahead.at.lines...)
		at.files = append(at.files, slices.Repeat([]uint32{uint32(i)}, r.ahead.rows)...)
	}
	at.source = strings.Join(at.sources, " and ")
	out := &Table{cols: f.union.cols, rows: len(at.lines), at: at, all: parts[0].all}
	for j, c := range out.cols {
		var text, raw cells
		for _, t := range parts {
			part := t.cols[j]
			c.values, c.spellings = append(c.values, part.values...), append(c.spellings, part.spelling)
			for row := range part.ends {
				text.add(part.Text(row))
			}
			for row := 0; part.raw != nil && row < t.rows; row++ {
				raw.pad(len(text.ends) + len(c.values) - t.rows)
				raw.add(part.rawCell(row))
			}
		}
		if uint64(len(text.text)) > MaxColumnBytes {
			return nil, out.Errorf(-1, tooMuchText, c.name)
		}
		if c.at, c.text, c.ends = at, asString(text.text), text.ends; len(raw.ends) > 0 {
			raw.pad(out.rows)
			c.raw = raw.column(c.name)
		}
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
