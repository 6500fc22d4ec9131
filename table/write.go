package table

import (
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
func NewWriter(out io.Writer, name string) (w *Writer, err error) {
	w = &Writer{out: out, declared: map[string]Format{}}
	plain, zipped := strings.CutSuffix(strings.ToLower(name), ".gz")
	if zipped {
		w.zipped, _ = gzip.NewWriterLevel(out, gzip.BestSpeed)
		w.out = w.zipped
	}
	switch filepath.Ext(plain) {
	case ".csv", ".txt", ".dat", ".out", "":
		w.separator = ','
	case ".tsv", ".tab":
		w.separator = '\t'
	case ".jsonl", ".ndjson":
	case ".json":
		w.array = true
	case ".xlsx":
		w.sink, err = newWorkbookWriter(w.out)
	case ".parquet", ".pq":
		w.sink = &parquetWriter{out: w.out}
	default:
		err = fmt.Errorf("cannot write a table as %s; end its name in .csv, .tsv, .xlsx, .parquet, .jsonl or .json", name)
	}
	if err != nil {
		return nil, err
	}
	return w, nil
}

// Declare says what a column of text holds, so that xlsx, Parquet and JSON store it as that; its
// cells must then be valid. Otherwise Parquet stores text, and the others store as numbers the cells
// that lose nothing by it. Call Declare before the first chunk.
func (w *Writer) Declare(name string, f Format) { w.declared[match.Fold(name)] = f }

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
	if w.separator == 0 {
		if t, err = w.asDeclared(t); err != nil {
			return nil, err
		}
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

func (w *Writer) asDeclared(t *Table) (*Table, error) {
	cols := t.Columns()
	for j, c := range cols {
		switch f, ok := w.declared[match.Fold(c.name)]; {
		case !ok || c.held != "":
		case f.Kind == Label:
			cols[j] = c.Named(c.name)
			cols[j].quoted = true
		default:
			values, err := c.Floats(f)
			if err != nil {
				return nil, err
			}
			cols[j] = &Column{name: c.name, at: c.at, held: f.Kind, values: values}
		}
	}
	return (&Table{rows: t.rows, at: t.at}).With(cols...) // these formats cannot have a name twice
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
	if sheet, ok := w.sink.(*workbookWriter); ok && !w.closed {
		sheet.book.Close() // removes its temporary files
	}
	if w.closed = true; w.file != nil {
		w.file.Discard()
	}
}

// plainNumber returns a cell of text as a number, if that would be spelt just the same, even by a
// spreadsheet, which keeps only 15 digits of an id.
func (c *Column) plainNumber(row int) (float64, bool) {
	if c.quoted {
		return 0, false
	}
	var buf [32]byte
	text := c.Text(row)
	v, ok := parseNumber(text, '.')
	return v, ok && math.Abs(v) < 1e15 && string(appendNumber(buf[:0], v)) == text
}
