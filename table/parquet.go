package table

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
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
	pages  parquet.Pages
	page   parquet.Page
	values parquet.ValueReader
	held   Kind
	whole  bool
	add    func(*builder, parquet.Value)
}

func (r *Reader) openParquet(in io.ReaderAt, size int64) error {
	file, err := parquet.OpenFile(in, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return fmt.Errorf("it is not a whole Parquet file (%v); copy or save it again", err)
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
		} else if keep {
			c := &cursor{pages: column.Pages()}
			c.readAs(column.Type())
			p.cursors, r.closers = append(p.cursors, c), append(r.closers, c.pages)
		}
	}
	for _, group := range file.RowGroups() { // some writers leave the file's own count at zero
		if len(p.cursors) > 0 {
			p.rows += int(group.NumRows())
		}
	}
	r.format, r.typed = p, true
	return nil
}

// readAs chooses how to store the values of a column of the given type.
func (c *cursor) readAs(t parquet.Type) {
	var logical format.LogicalTypeValue
	if l := t.LogicalType(); l != nil {
		logical = l.Value
	}
	switch l := logical.(type) {
	case *format.DateType:
		c.floats(Date, func(v parquet.Value) float64 { return float64(v.Int32()) * secondsPerDay })
	case *format.TimestampType:
		c.floats(Date, ticks(l.Unit))
	case *format.TimeType:
		c.floats(Date, ticks(l.Unit))
	case *format.DecimalType:
		c.add = func(b *builder, v parquet.Value) { b.add(decimalText(v, int(l.Scale))) }
	case *format.UUIDType:
		c.add = func(b *builder, v parquet.Value) {
			id := v.ByteArray()
			b.add(fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:]))
		}
	}
	switch kind := t.Kind(); {
	case c.add != nil:
	case kind == parquet.Double:
		c.floats(Number, parquet.Value.Double)
	case kind == parquet.Float: // 0.1 stays 0.1, as it would in a CSV file
		var buf []byte
		c.floats(Number, func(v parquet.Value) float64 {
			buf = strconv.AppendFloat(buf[:0], float64(v.Float()), 'e', -1, 32)
			wide, _ := strconv.ParseFloat(asString(buf), 64)
			return wide
		})
	case kind == parquet.Int32 || kind == parquet.Int64:
		l, sized := logical.(*format.IntType)
		c.held, c.whole, c.add = Number, true, func(b *builder, v parquet.Value) { b.addInteger(v, !sized || l.IsSigned) }
	case kind == parquet.Int96: // nanoseconds and a Julian day, as Spark and Hive write times
		const julian1970 = 2440588
		c.floats(Date, func(v parquet.Value) float64 {
			return (float64(v.Int96()[2])-julian1970)*secondsPerDay + float64(v.Int96().Int64())/1e9
		})
	case kind == parquet.Boolean:
		c.add = func(b *builder, v parquet.Value) { b.add(strconv.FormatBool(v.Boolean())) }
	default:
		c.add = func(b *builder, v parquet.Value) {
			b.add(strings.ToValidUTF8(asString(v.ByteArray()), "\ufffd"))
			b.quoted = true
		}
	}
}

func (c *cursor) floats(held Kind, value func(parquet.Value) float64) {
	c.held, c.add = held, func(b *builder, v parquet.Value) { b.values = append(b.values, value(v)) }
}

func ticks(unit format.TimeUnit) func(parquet.Value) float64 {
	perSecond := int64(time.Second / unit.Value.Duration())
	return func(v parquet.Value) float64 {
		n := integer(v)
		return float64(n/perSecond) + float64(n%perSecond)/float64(perSecond)
	}
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func decimalText(v parquet.Value, scale int) string {
	n := new(big.Int)
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		n.SetInt64(integer(v))
	} else if digits := v.ByteArray(); len(digits) > 0 { // big-endian two's complement
		if n.SetBytes(digits); digits[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
		}
	}
	if scale == 0 {
		return n.String()
	}
	value, _ := strconv.ParseFloat(n.String()+"e"+strconv.Itoa(-scale), 64)
	return string(appendNumber(nil, value))
}

// addInteger turns the column into text at the first id that a float64 would round.
func (b *builder) addInteger(v parquet.Value, signed bool) {
	n := integer(v)
	if !signed && v.Kind() == parquet.Int32 {
		n = int64(v.Uint32())
	}
	if b.held == Number && n < maxExactInt && n > -maxExactInt && (signed || n >= 0) {
		b.values = append(b.values, float64(n))
		return
	}
	for _, value := range b.values {
		b.addNumber(value)
	}
	if b.held, b.values = "", nil; signed {
		b.add(strconv.FormatInt(n, 10))
	} else {
		b.add(strconv.FormatUint(uint64(n), 10))
	}
}

func (p *parquetColumns) fill(b *batch) error {
	n := max(0, min(p.rows-p.row, chunkRows, chunkBytes/8/max(1, len(p.cursors))))
	for j, c := range p.cursors {
		if len(b.lines) == 0 {
			b.cols[j].held, b.cols[j].whole = c.held, c.whole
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
			switch {
			case !v.IsNull():
				c.add(b, v)
			case b.held == "":
				b.add("")
			default:
				b.values = append(b.values, math.NaN())
			}
		}
		if n -= got; err == io.EOF {
			c.values = nil
		} else if err != nil || got == 0 {
			return cmp.Or(err, io.ErrNoProgress)
		}
	}
	return nil
}

// A parquetWriter takes the types of its columns from the first chunk.
type parquetWriter struct {
	out   io.Writer
	file  *parquet.GenericWriter[any]
	first []*Column
	rows  int // in the open row group
}

// groupRows bounds the memory that writing takes.
const groupRows = 1 << 17

// inOrder is a group whose fields keep their order; parquet.Group sorts them.
type inOrder struct {
	parquet.Group
	fields []parquet.Field
}

func (g inOrder) Fields() []parquet.Field { return g.fields }

func (w *parquetWriter) start(t *Table) {
	group := inOrder{Group: parquet.Group{}}
	for _, c := range t.cols {
		node := parquet.String()
		switch {
		case c.held == Date:
			node = parquet.Timestamp(parquet.Microsecond)
		case c.held == Number && c.whole:
			node = parquet.Int(64)
		case c.held == Number:
			node = parquet.Leaf(parquet.DoubleType)
		}
		node = parquet.Optional(node)
		group.Group[c.name] = node
		group.fields = append(group.fields, parquet.Group{c.name: node}.Fields()[0])
	}
	w.first = t.cols
	w.file = parquet.NewGenericWriter[any](w.out, parquet.NewSchema("table", group), parquet.Compression(&parquet.Snappy))
}

func (w *parquetWriter) write(t *Table) error {
	if w.file == nil {
		w.start(t)
	}
	var values []parquet.Value
	for from := 0; from < t.rows; from += chunkRows {
		n := min(chunkRows, t.rows-from)
		values = slices.Grow(values[:0], n)[:n]
		for j, c := range t.cols {
			for i := range values {
				v, ok := parquetValue(c, from+i, w.first[j])
				if !ok {
					return c.Errorf(from+i, "%s is not of the type that the column's first rows have; write CSV", quote(c.Text(from+i)))
				}
				if values[i] = v.Level(0, 1, j); v.IsNull() {
					values[i] = v.Level(0, 0, j)
				}
			}
			if _, err := w.file.ColumnWriters()[j].WriteRowValues(values); err != nil {
				return err
			}
		}
		if w.rows += n; w.rows >= groupRows {
			w.rows = 0
			if err := w.file.Flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// parquetValue returns a cell as the type of the column like.
func parquetValue(c *Column, row int, like *Column) (parquet.Value, bool) {
	switch {
	case like.held == "" && c.Text(row) == "":
		return parquet.NullValue(), true
	case like.held == "":
		return parquet.ValueOf(c.Text(row)), true
	case c.held != like.held || like.whole && !c.whole:
		return parquet.NullValue(), false
	case math.IsNaN(c.values[row]):
		return parquet.NullValue(), true
	case c.held == Date:
		return parquet.Int64Value(timeOf(c.values[row]).UnixMicro()), true
	case like.whole:
		return parquet.Int64Value(int64(c.values[row])), true
	}
	return parquet.DoubleValue(c.values[row]), true
}

func (w *parquetWriter) finish() error {
	if w.file == nil {
		w.start(&Table{})
	}
	return w.file.Close()
}
