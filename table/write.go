package table

import (
	"archive/zip"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/heed-np/heed/internal/atomicfile"
	"github.com/heed-np/heed/internal/match"
)

// A Writer writes a table a chunk at a time. Every chunk must have the same columns.
type Writer struct {
	out       io.Writer
	format    fileFormat
	separator byte // of delimited text; 0 for the other formats
	array     bool // the rows are the objects of one JSON array
	rows      int  // written so far
	sink      sink // nil for the formats that are lines of text
	zipped    *gzip.Writer
	file      *atomicfile.File
	declared  map[string]Format
	names     []string // nil until the first chunk
	closed    bool
}

// A sink writes a format that has more to it than lines of text.
type sink interface {
	write(*Table) error
	finish() error
}

// Write saves the table as [Create] would.
func (t *Table) Write(path string) error {
	return WriteWith(path, func(w *Writer) error { return w.Write(t) })
}

// WriteWith saves what write produces as [Create] would, unless that fails.
func WriteWith(path string, write func(*Writer) error) error {
	w, err := Create(path)
	if err != nil {
		return err
	}
	defer w.Discard()
	if err := write(w); err != nil {
		return err
	}
	return w.Close()
}

// Create starts a file in the format that [NewWriter] gives its name. The file appears only when
// Close succeeds. The paths "" and "-" mean CSV on standard output.
func Create(path string) (*Writer, error) {
	if path == "" || path == "-" {
		return NewWriter(os.Stdout, ".csv")
	}
	file, err := atomicfile.Create(path)
	if err != nil {
		return nil, err
	}
	w, err := NewWriter(file, path)
	if err != nil {
		file.Discard()
		return nil, err
	}
	w.file = file
	return w, nil
}

// NewWriter writes to out in the format that the extension of name gives: .csv (also .txt, or none),
// .tsv, .jsonl, .json, .xlsx or .parquet, with or without .gz after it.
func NewWriter(out io.Writer, name string) (*Writer, error) {
	w := &Writer{out: out, declared: map[string]Format{}}
	plain, zipped := strings.CutSuffix(strings.ToLower(name), ".gz")
	if zipped {
		w.zipped, _ = gzip.NewWriterLevel(out, gzip.BestSpeed)
		w.out = w.zipped
	}
	switch filepath.Ext(plain) {
	case ".csv", ".txt", ".dat", ".out", "":
		w.format, w.separator = delimited, ','
	case ".tsv", ".tab":
		w.format, w.separator = delimited, '\t'
	case ".jsonl", ".ndjson":
		w.format = jsonRows
	case ".json":
		w.format, w.array = jsonRows, true
	case ".xlsx":
		w.format, w.sink = xlsx, &workbookWriter{archive: zip.NewWriter(w.out)}
	case ".parquet", ".pq":
		w.format, w.sink = parquetFile, &parquetWriter{out: w.out}
	default:
		return nil, fmt.Errorf("cannot write a table as %s; end its name in .csv, .tsv, .xlsx, .parquet, .jsonl or .json", name)
	}
	return w, nil
}

// Declare says what a column of text holds, so that xlsx, Parquet and JSON store it as that; its
// cells must then be valid. Otherwise they store the type that fits all of its cells. A column that is
// written in the format it was read from keeps its type. Call Declare before the first chunk.
func (w *Writer) Declare(name string, f Format) {
	f.Clock = "" // what is written stays an instant
	w.declared[match.Fold(name)] = f
}

// Encoded is a chunk that is ready to be written.
type Encoded struct {
	table *Table
	text  *[]byte
}

var textBuffers = sync.Pool{New: func() any { return new([]byte) }}

// Write adds the rows of t.
func (w *Writer) Write(t *Table) error {
	e, err := w.Encode(t)
	if err != nil {
		return err
	}
	return w.WriteEncoded(e)
}

// Encode does the part of Write that needs no order. It may be called concurrently, with itself and
// with WriteEncoded.
func (w *Writer) Encode(t *Table) (_ *Encoded, err error) {
	if t, err = t.forWriting(w.format, w.declared); err == nil && w.format != delimited {
		_, err = New(t.cols...) // these formats cannot have a name twice
	}
	if err != nil {
		return nil, err
	}
	e := &Encoded{table: t}
	if w.sink != nil || t.rows == 0 {
		return e, nil
	}
	e.text = textBuffers.Get().(*[]byte)
	b := slices.Grow((*e.text)[:0], 8*t.rows*len(t.cols))
	switch {
	case w.separator != 0:
		*e.text = t.appendRecords(b, w.separator)
	case w.array:
		*e.text = t.appendObjects(append(b, ",\n"...), ",\n")
	default:
		*e.text = append(t.appendObjects(b, "\n"), '\n')
	}
	return e, nil
}

func (t *Table) forWriting(format fileFormat, declared map[string]Format) (_ *Table, err error) {
	out := &Table{rows: t.rows, at: t.at, cols: t.Columns()}
	for j, c := range t.cols {
		if out.cols[j], err = c.forWriting(format, declared[match.Fold(c.name)]); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// WriteEncoded writes a chunk, which is then used up.
func (w *Writer) WriteEncoded(e *Encoded) error {
	t, text := e.table, e.text
	*e = Encoded{}
	switch {
	case w.closed || t == nil:
		return errors.New("the table is closed, or the chunk was already written")
	case w.names == nil:
		if w.names = t.Names(); w.separator != 0 {
			if _, err := w.out.Write(t.header().appendRecords(nil, w.separator)); err != nil {
				return err
			}
		}
	case !slices.Equal(w.names, t.Names()):
		return fmt.Errorf("a chunk has the columns %q, but the first had %q", t.Names(), w.names)
	}
	if w.sink != nil {
		return w.sink.write(t)
	} else if text == nil {
		return nil
	}
	defer textBuffers.Put(text)
	if w.array && w.rows == 0 {
		(*text)[0] = '[' // in place of the comma before every later chunk
	}
	w.rows += t.rows
	_, err := w.out.Write(*text)
	return err
}

// Close finishes the output, and puts in place the file that Create started.
func (w *Writer) Close() (err error) {
	if w.closed {
		return os.ErrClosed
	}
	defer w.Discard()
	switch {
	case w.sink != nil:
		err = w.sink.finish()
	case w.array && w.rows == 0:
		_, err = io.WriteString(w.out, "[]\n")
	case w.array:
		_, err = io.WriteString(w.out, "\n]\n")
	}
	if err == nil && w.zipped != nil {
		err = w.zipped.Close()
	}
	if err == nil && w.file != nil {
		err = w.file.Commit()
	}
	return err
}

// Discard gives up, leaving any old file as it was. After Close it does nothing, so it can be deferred.
func (w *Writer) Discard() {
	if w.closed = true; w.file != nil {
		w.file.Discard()
	}
}

// forWriting returns the column with the traits of the whole, and with its cells parsed if the format
// is to store them as values. declared is what the caller says that they are, if anything.
func (c *Column) forWriting(format fileFormat, declared Format) (*Column, error) {
	d, out := c.dialect(), *c
	// A format gets its own columns back as they came.
	if format == delimited || format == d.format || c.held != "" || declared.Kind == Label && d.typed {
		declared = Format{}
	}
	switch {
	case declared.Kind == Label:
		out.traits, out.survey = hasText|hasWord, nil
		return &out, nil
	case format == delimited && c.traits&(hasDate|hasDuration) == 0,
		format == jsonRows && c.held == Number,
		format == parquetFile && c.stored != nil,
		declared.Kind == "" && c.traits&hasText != 0:
		return c, nil // no other cell could make a difference
	}
	if out.traits, out.survey = c.allTraits(), nil; c.held != "" {
		return &out, nil
	}
	switch class := out.traits.class(); {
	case declared.Kind == Number && !declared.Duration && class == numeric && out.traits&hasFraction == 0:
	case out.traits.decimals() > 6: // which a float64 would round
	case declared.Kind != "":
		return out.parsed(declared)
	case class == hasDate:
		return out.parsed(Format{Kind: Date})
	case class == hasDuration:
		return out.parsed(durations)
	case out.traits&unfinished != 0 && c.survey().class() != 0 && c.survey().class() != class:
		return nil, c.changedType()
	}
	return &out, nil
}

// parsed returns a column of text as values.
func (c *Column) parsed(f Format) (*Column, error) {
	values, err := c.Floats(f)
	if err != nil {
		return nil, err
	}
	out := &Column{name: c.name, at: c.at, held: Date, values: values, traits: c.traits&^types | hasDate}
	switch {
	case f.Duration:
		out.held, out.traits = duration, out.traits&^hasDate|hasDuration
	case f.Kind == Number:
		out.held, out.traits = Number, hasFraction
	case c.traits&numeric != 0: // instants, such as Unix seconds
		out.traits |= hasDay | hasZone
	}
	out.traits = out.ownTraits()
	return out, nil
}

func (c *Column) changedType() error {
	row := 0
	for first := c.survey(); row < c.Len()-1 && (first|c.dialect().cellTraits(c.Text(row))).class() == first.class(); {
		row++
	}
	return c.Errorf(row, "by this row the column is no longer of the type of its first rows; write CSV, or give the input as a file and not a pipe")
}

// isNull reports whether a cell of a column that is ready for writing has no value.
func (c *Column) isNull(row int) bool {
	if c.held != "" {
		return math.IsNaN(c.values[row])
	}
	cell := c.cell(row)
	if cell != "" && isDigit(cell[0]) {
		return false
	} else if class := c.traits.class(); class == hasText || class == 0 {
		return cell == "" && c.rawCell(row) == ""
	}
	return IsMissing(strings.TrimSpace(cell))
}

// number returns a cell of a numeric column.
func (c *Column) number(row int) float64 {
	if c.held != "" {
		return c.values[row]
	}
	v, _ := parseNumber(c.cell(row), '.')
	return v
}

// boolean returns a cell of a column of true and false.
func (c *Column) boolean(row int) bool { return c.Text(row)[0]|0x20 == 't' }
