package table

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"sync"
)

// A chunk ends at whichever of these comes first.
const (
	chunkRows  = 8192
	chunkBytes = 4 << 20
)

// Read reads a whole file, whose format it tells from the contents. The path "-" is standard input.
func Read(path string, opts ...Options) (*Table, error) { return readAll(Open(path, opts...)) }

// ReadFrom reads a whole table from r. Errors call it source.
func ReadFrom(r io.Reader, source string, opts ...Options) (*Table, error) {
	return readAll(NewReader(r, source, opts...))
}

func readAll(r *Reader, err error) (*Table, error) {
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return r.read(true)
}

type fileFormat uint8

const (
	delimited fileFormat = iota + 1
	jsonRows
	xlsx
	parquetFile
)

// A Reader reads a file a chunk at a time. Only xlsx and Parquet that are piped or gzipped are held
// in memory whole.
type Reader struct {
	dialect
	source   string
	decoder  decoder
	names    []string                 // all that the file has
	kept     []int                    // indices into names
	first    []*Column                // the first chunk
	file     *io.SectionReader        // nil unless the input can be read again
	survey   func() map[string]traits // of every column, from reading it again
	last     *Table                   // the chunk before, whose size the next is likely to have
	rowsHint int                      // roughly how many rows there are, if that is known
	size     int64                    // of the file in bytes, if that is known
	closers  []io.Closer
	err      error

	ahead      *Table // a chunk that Next is to return again
	rowsBefore int    // of earlier files, which count towards MaxRows
}

// A decoder adds about a chunk of rows to a batch, and returns io.EOF once it has added the last.
type decoder interface{ fill(*batch) error }

// Open starts to read a file. The path "-" is standard input.
func Open(path string, opts ...Options) (*Reader, error) {
	if len(opts) > 0 && opts[len(opts)-1].Arrow[path] != nil {
		return NewReader(nil, path, opts...)
	} else if path == "-" {
		return NewReader(os.Stdin, "standard input", opts...)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, errors.Unwrap(err))
	}
	r, err := NewReader(f, path, opts...)
	if err != nil {
		f.Close()
		return nil, err
	}
	r.closers = append(r.closers, f)
	return r, nil
}

// NewReader starts to read from in. Errors call it source.
func NewReader(in io.Reader, source string, opts ...Options) (*Reader, error) {
	s, err := settle(opts)
	if err != nil {
		return nil, err
	}
	r := &Reader{dialect: dialect{settings: s}, source: source}
	r.survey = sync.OnceValue(func() map[string]traits { return r.readTraits() })
	if err := r.guard(func() error { return r.open(in) }); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Reader) open(in io.Reader) error {
	if stream := r.Arrow[r.source]; stream != nil {
		r.file, r.size = io.NewSectionReader(bytes.NewReader(stream), 0, int64(len(stream))), int64(len(stream))
		return r.openArrow(slices.Clip(stream))
	}
	if r.file, _ = in.(*io.SectionReader); r.file != nil {
		r.size = r.file.Size()
	} else if file, ok := in.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			start, _ := file.Seek(0, io.SeekCurrent)
			r.size = info.Size() - start
			r.file = io.NewSectionReader(file, start, r.size)
		} else if err == nil && info.IsDir() {
			return errors.New("it is a folder; name a file in it")
		}
	}
	buffered := bufio.NewReader(in)
	starts := func(magic string) bool {
		head, _ := buffered.Peek(len(magic))
		return string(head) == magic
	}
	if starts("\x1f\x8b") {
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return err
		}
		buffered, r.size = bufio.NewReader(unzipped), 0
	}
	open := r.openParquet
	switch {
	case starts("PK\x03\x04"):
		open = r.openWorkbook
	case starts("\xd0\xcf\x11\xe0"):
		return errors.New("it is an old .xls workbook, or has a password; save it as plain xlsx or CSV")
	case !starts("PAR1\x15"):
		return r.openText(buffered)
	}
	if r.size == 0 { // these two formats are read from their end
		var whole io.Reader = buffered
		if starts("PK") {
			whole = io.LimitReader(whole, MaxWorkbookBytes)
		}
		data, err := io.ReadAll(whole)
		if err != nil {
			return err
		}
		r.file = io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
	}
	return open(r.file, r.file.Size())
}

// readTraits looks ahead through the whole input, at the given columns or else those that are kept.
// It returns nil if it cannot.
func (r *Reader) readTraits(columns ...string) map[string]traits {
	if r.file == nil {
		return nil
	}
	o := r.Options
	if columns != nil {
		o.Columns = columns
	}
	again, err := NewReader(io.NewSectionReader(r.file, 0, r.file.Size()), r.source, o)
	if err != nil {
		return nil
	}
	defer again.Close()
	for all := map[string]traits{}; ; {
		t, err := again.Next()
		if err == io.EOF {
			return all
		} else if err != nil {
			return nil
		}
		for _, c := range t.cols {
			if !all[c.name].isFinal() {
				all[c.name] |= c.ownTraits()
			}
		}
	}
}

// surveyor returns what finds the traits of a whole column from its first chunk, if they are ever needed.
func (r *Reader) surveyor(first *Column) func() traits {
	if r.err == io.EOF {
		return sync.OnceValue(first.ownTraits)
	}
	return sync.OnceValue(func() traits {
		t, survey := first.ownTraits(), r.survey
		if t.isFinal() {
			return t
		} else if r.format == parquetFile { // where one column can be read alone
			survey = func() map[string]traits { return r.readTraits(first.name) }
		}
		if all, ok := survey()[first.name]; ok {
			return all
		}
		return t | unfinished
	})
}

// guard runs a step of reading, and gives any failure the name of the source. The libraries for
// binary formats can panic on a damaged file.
func (r *Reader) guard(step func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = r.errorf(0, "the file seems to be damaged (%v); save it again", cause)
		}
	}()
	err = step()
	switch {
	case err == nil || err == io.EOF || errors.As(err, new(*Error)):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return r.errorf(0, "the file is cut short; copy or save it again")
	}
	return fmt.Errorf("%s: %w", r.source, err)
}

func (r *Reader) errorf(line int, format string, args ...any) error {
	return newError(r.source, line, "", format, args...)
}

func (r *Reader) tooWide(line int) error {
	return r.errorf(line, "there are more than %d columns, which is the limit", MaxColumns)
}

// addName notes the file's next column, and reports whether it is kept.
func (r *Reader) addName(name string) (bool, error) {
	if len(r.names) == MaxColumns {
		return false, r.tooWide(0)
	}
	keep := r.keeps(name)
	if keep {
		r.kept = append(r.kept, len(r.names))
	}
	r.names = append(r.names, name)
	return keep, nil
}

// Next returns the next few thousand rows, and io.EOF after the last. A file with no rows gives one
// empty chunk. Chunks stay valid after later calls.
func (r *Reader) Next() (*Table, error) {
	if t := r.ahead; t != nil {
		r.ahead = nil
		return t, nil
	}
	return r.read(false)
}

const tooMuchText = "column %q holds more than 4 GB of text, which is the limit"

func (r *Reader) read(whole bool) (*Table, error) {
	if r.err != nil {
		return nil, r.err
	}
	b := &batch{cols: make([]builder, len(r.kept))}
	if r.last != nil {
		b.reserveLike(r.last)
	}
	for first := true; r.err == nil && (first || whole); first = false {
		b.rows, b.size = 0, 0
		r.err = r.guard(func() error { return r.decoder.fill(b) })
		if first && whole && r.err == nil {
			b.reserve(min(r.rowsHint, cmp.Or(r.MaxRows, math.MaxInt)), r.size)
		}
		if whole && r.MaxRows > 0 && r.rowsBefore+len(b.lines) > r.MaxRows {
			r.err = r.errorf(0, "there are more than %d rows in all, which is the limit; give fewer at a time", r.MaxRows)
		}
		for j := range b.cols {
			if uint64(max(len(b.cols[j].text), len(b.cols[j].raw.text))) > MaxColumnBytes {
				r.err = r.errorf(0, tooMuchText, r.names[r.kept[j]])
			}
		}
	}
	if r.err != nil && (r.err != io.EOF || len(b.lines) == 0 && r.last != nil) {
		return nil, r.err
	}
	r.last = r.table(b)
	return r.last, nil
}

func (r *Reader) table(b *batch) *Table {
	t := &Table{rows: len(b.lines), at: place{source: r.source, lines: b.lines}, all: slices.Clip(r.names)}
	for j := range b.cols {
		c := b.cols[j].column(r.names[r.kept[j]])
		if c.at = t.at; j == len(r.first) {
			c.spelling, c.survey = newSpelling(c, r.dialect), r.surveyor(c)
			r.first = append(r.first, c)
		} else {
			c.spelling, c.survey = r.first[j].spelling, r.first[j].survey
		}
		t.cols = append(t.cols, c)
	}
	return t
}

// Close releases the file, if Open opened it.
func (r *Reader) Close() error {
	var err error
	for _, c := range r.closers {
		err = errors.Join(err, c.Close())
	}
	if r.closers = nil; r.err == nil {
		r.err = os.ErrClosed
	}
	return err
}

// A batch is a table being read.
type batch struct {
	cols       []builder
	lines      []uint32
	rows, size int // added by the latest fill
	absent     int // values that rows of JSON left out
}

func (b *batch) full() bool { return b.rows >= chunkRows || b.size >= chunkBytes }

// endRow counts a row, with the bytes of text that it added.
func (b *batch) endRow(line, size int) {
	b.lines = append(b.lines, uint32(min(uint64(line), math.MaxUint32)))
	b.rows, b.size = b.rows+1, b.size+size+len(b.cols)
}

// reserve makes room for about that many rows like those so far. Growing step by step would need
// twice the memory.
func (b *batch) reserve(rows int, fileSize int64) {
	times := 1.1 * min(float64(rows)/float64(len(b.lines)), float64(fileSize)/float64(b.size+1))
	if times <= 1 {
		return
	}
	b.lines = grown(b.lines, times)
	for j := range b.cols {
		c := &b.cols[j]
		c.text, c.ends, c.values = grown(c.text, times), grown(c.ends, times), grown(c.values, times)
		c.raw.text, c.raw.ends = grown(c.raw.text, times), grown(c.raw.ends, times)
	}
}

// grown leaves the new room untouched, as slices.Grow does not, so what is not used costs no memory.
func grown[T any](s []T, times float64) []T {
	return append(make([]T, 0, int(times*float64(len(s)))), s...)
}

func (b *batch) reserveLike(t *Table) {
	b.lines = make([]uint32, 0, t.rows)
	for j, c := range t.cols {
		b.cols[j].cells = cells{make([]byte, 0, len(c.text)+len(c.text)/8), make([]uint32, 0, len(c.ends))}
		b.cols[j].values = make([]float64, 0, len(c.values))
		if c.raw != nil {
			b.cols[j].raw = cells{make([]byte, 0, len(c.raw.text)), make([]uint32, 0, t.rows)}
		}
	}
}

// A builder is a column being read.
type builder struct {
	cells
	held   Kind
	values []float64
	traits traits
	fault  error
	stored *parquetType
	raw    cells
}

// column hands the cells over; b must not be used again.
func (b *builder) column(name string) *Column {
	c := b.cells.column(name)
	c.held, c.values, c.traits, c.fault, c.stored = b.held, b.values, b.traits, b.fault, b.stored
	if len(b.raw.ends) > 0 {
		b.raw.pad(c.Len())
		c.raw = b.raw.column(name)
	}
	return c
}

// keepRaw notes the bytes of the cell that was just added. One more byte tells an empty string from none.
func (b *builder) keepRaw(raw []byte) {
	b.raw.pad(len(b.ends) + len(b.values) - 1)
	b.raw.text = append(append(b.raw.text, raw...), 0)
	b.raw.add("")
}
