package table

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/format"

	"github.com/heed-np/heed/internal/match"
)

// parquetColumns reads the kept columns of a Parquet file, a page of each at a time.
type parquetColumns struct {
	cursors   []*cursor
	row, rows int
	values    []parquet.Value
}

type cursor struct {
	*parquetType
	pages  parquet.Pages
	page   parquet.Page
	values parquet.ValueReader
	bytes  []byte
}

func (r *Reader) openParquet(in io.ReaderAt, size int64) error {
	var codecs []compress.Codec
	for code := range format.Lz4Raw + 1 {
		codecs = append(codecs, emptyPages{parquet.LookupCompressionCodec(code)})
	}
	file, err := parquet.OpenFile(in, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.FileCompressionCodecs(codecs...))
	if err != nil {
		return fmt.Errorf("it is not a whole Parquet file (%v); copy or save it again", err)
	}
	fields, err := arrowFields(file)
	if err != nil {
		return fmt.Errorf("its Arrow schema is damaged (%v); save it again", err)
	}
	p := &parquetColumns{values: make([]parquet.Value, 1024)}
	for _, column := range file.Root().Columns() {
		if !column.Leaf() || column.Repeated() {
			if r.expected[match.Fold(column.Name())] {
				return r.errorf(0, "column %q holds lists or records; flatten it", column.Name())
			}
			continue
		}
		if keep, err := r.addName(column.Name()); err != nil {
			return err
		} else if !keep {
			continue
		}
		if mayOverflow(file.Metadata(), column.Index()) {
			return newError(r.source, 0, column.Name(), "DuckDB's format V2 packs such far-apart 32-bit integers wrongly; write it with PARQUET_VERSION V1, or as BIGINT")
		}
		c := &cursor{parquetType: newParquetType(column.Type(), fields[column.Name()]), pages: column.Pages()}
		p.cursors, r.closers = append(p.cursors, c), append(r.closers, c.pages)
	}
	for _, group := range file.RowGroups() { // some writers leave the file's own count at zero
		if len(p.cursors) > 0 {
			p.rows += int(group.NumRows())
		}
	}
	r.decoder, r.format, r.typed, r.rowsHint = p, parquetFile, true, p.rows
	return nil
}

// emptyPages lets a page of nulls have no compressed data at all, as Parquet's Java writer leaves it.
type emptyPages struct{ compress.Codec }

func (c emptyPages) Decode(dst, src []byte) ([]byte, error) {
	if len(src) == 0 {
		return dst[:0], nil
	}
	return c.Codec.Decode(dst, src)
}

// mayOverflow knows 32-bit integers whose differences DuckDB may have packed in 33 bits. The
// specification forbids that, and the library decodes them to other numbers without an error.
func mayOverflow(file *format.FileMetaData, column int) bool {
	return strings.HasPrefix(file.CreatedBy, "DuckDB") && slices.ContainsFunc(file.RowGroups, func(group format.RowGroup) bool {
		chunk := &group.Columns[column].MetaData
		low, high := chunk.Statistics.MinValue, chunk.Statistics.MaxValue
		if chunk.Type != format.Int32 || !slices.Contains(chunk.Encoding, format.DeltaBinaryPacked) || len(low) != 4 || len(high) != 4 {
			return false
		}
		span := int64(int32(binary.LittleEndian.Uint32(high))) - int64(int32(binary.LittleEndian.Uint32(low)))
		return span < 0 || span > math.MaxInt32 // below 0 if unsigned values cross the sign bit
	})
}

func (p *parquetColumns) fill(b *batch) error {
	n := max(0, min(p.rows-p.row, chunkRows, chunkBytes/8/max(1, len(p.cursors))))
	for j, c := range p.cursors {
		if col := &b.cols[j]; len(b.lines) == 0 {
			col.held, col.traits, col.fault, col.stored = c.held, c.traits, c.fault, c.parquetType
		}
		if err := c.read(&b.cols[j], n, p.values); err != nil {
			return err
		}
	}
	for range n {
		p.row++
		b.endRow(p.row, 0)
	}
	if p.row >= p.rows {
		return io.EOF
	}
	return nil
}

func (c *cursor) read(b *builder, n int, buf []parquet.Value) (err error) {
	for n > 0 {
		if c.values == nil {
			parquet.Release(c.page)
			if c.page, err = c.pages.ReadPage(); err == io.EOF {
				return io.ErrUnexpectedEOF
			} else if err != nil {
				return err
			}
			c.values = c.page.Values()
		}
		got, err := c.values.ReadValues(buf[:min(n, len(buf))])
		for _, v := range buf[:got] {
			c.bytes = c.addValue(b, v, c.bytes)
		}
		if n -= got; err == io.EOF {
			c.values = nil
		} else if err != nil || got == 0 {
			return cmp.Or(err, io.ErrNoProgress)
		}
	}
	return nil
}

// addValue adds a cell, which may be null. It may grow the scratch space, which it returns.
func (t *parquetType) addValue(b *builder, v parquet.Value, scratch []byte) []byte {
	switch {
	case !v.IsNull():
		if !t.add(b, v) {
			scratch = v.AppendBytes(scratch[:0])
			b.keepRaw(scratch)
		}
	case b.held == "":
		b.add("")
	default:
		b.values = append(b.values, math.NaN())
	}
	return scratch
}

// rawValue returns a cell as its Parquet file stored it, if that was kept.
func (c *Column) rawValue(row int) (parquet.Value, bool) {
	cell := c.rawCell(row)
	if cell == "" || c.stored == nil {
		return parquet.Value{}, false
	}
	return c.stored.Kind().Value(asBytes(cell[:len(cell)-1])), true
}

// instant returns a date or duration with every digit that its source had.
func (c *Column) instant(row int) (seconds int64, nanos int) {
	if c.raw == nil || c.stored == nil || c.stored.perSecond == 0 || c.raw.Text(row) == "" {
		return splitSeconds(c.values[row])
	}
	v, _ := c.rawValue(row)
	n, per := integer(v), c.stored.perSecond
	t := time.Unix(n/per, n%per*(1e9/per))
	return t.Unix(), t.Nanosecond()
}
