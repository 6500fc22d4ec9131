package table

import (
	"io"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go"
)

// A parquetWriter takes the types of its columns from the first chunk.
type parquetWriter struct {
	out   io.Writer
	file  *parquet.GenericWriter[any]
	types []*parquetType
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

// The types of columns that are not from Parquet.
var (
	textType      = plainType(parquet.String(), "", arrowText)
	booleanType   = plainType(parquet.Leaf(parquet.BooleanType), "", arrowBool)
	integerType   = plainType(parquet.Int(64), "", arrowInt, 64, 1)
	floatType     = plainType(parquet.Leaf(parquet.DoubleType), "", arrowFloat, 2)
	durationType  = plainType(parquet.Leaf(parquet.Int64Type), "", arrowDuration, arrowMicroseconds)
	dayType       = plainType(parquet.Date(), "", arrowDate)
	clockType     = plainType(parquet.TimeAdjusted(parquet.Microsecond, false), "", arrowTime, arrowMicroseconds, 64)
	localTimeType = plainType(parquet.TimestampAdjusted(parquet.Microsecond, false), "", arrowTimestamp, arrowMicroseconds)
	instantType   = plainType(parquet.Timestamp(parquet.Microsecond), "UTC", arrowTimestamp, arrowMicroseconds)
)

func plainType(node parquet.Node, zone string, tag byte, parameters ...int32) *parquetType {
	a := arrowType{tag: tag, zone: zone}
	copy(a.parameters[:], parameters)
	return &parquetType{Type: node.Type(), field: arrowField{arrowType: a}, perSecond: 1e6}
}

// typeOf returns the narrowest type that holds a column. Where cells are yet to be seen, it leaves room.
func typeOf(c *Column) *parquetType {
	t := c.traits
	if c.stored != nil && t&hasText == 0 {
		t = c.allTraits()
	}
	switch class := t.class(); {
	case class == hasBoolean:
		return booleanType
	case class == numeric && t&(hasFraction|hasFloat) == 0 && (t&unfinished == 0 || t&hasLong != 0):
		return integerType
	case class == numeric && t&hasLong == 0 || c.held == Number:
		return floatType
	case c.held == duration:
		return durationType
	case c.held != Date:
		return textType
	case t&(hasDay|hasClock) == hasClock:
		return clockType
	case t&hasZone != 0:
		return instantType
	case t&(hasClock|unfinished) != 0:
		return localTimeType
	}
	return dayType
}

func (w *parquetWriter) start(t *Table) {
	// Arrow's schema must describe every column or none, and durations cannot do without it.
	needed := slices.ContainsFunc(t.cols, func(c *Column) bool { return c.held == duration })
	group, described := inOrder{Group: parquet.Group{}}, true
	for _, c := range t.cols {
		stored := c.stored
		if stored == nil || needed && stored.field.tag == 0 {
			stored = typeOf(c)
		}
		node := parquet.Optional(parquet.Leaf(stored.Type))
		if stored.field.index.tag != 0 && stored.Kind() == parquet.ByteArray { // pyarrow cannot read categories in the default encoding
			node = parquet.Encoded(node, &parquet.RLEDictionary)
		}
		group.Group[c.name], w.types, described = node, append(w.types, stored), described && stored.field.tag != 0
		group.fields = append(group.fields, parquet.Group{c.name: node}.Fields()[0])
	}
	w.file = parquet.NewGenericWriter[any](w.out, parquet.NewSchema("table", group), parquet.Compression(&parquet.Snappy))
	if described {
		w.file.SetKeyValueMetadata(arrowKey, arrowSchema(t.Names(), w.types))
	}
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
			if err := w.types[j].encode(values, c, from, j); err != nil {
				return err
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

// encode fills values with a column's cells from a row on, for the file's column j.
func (t *parquetType) encode(values []parquet.Value, c *Column, from, j int) error {
	own, raw := t, t.equal(c.stored)
	if !raw {
		own = typeOf(c)
	}
	fits := t == own || t == textType || t == floatType && own == integerType || t == localTimeType && own == dayType
	kind := t.Kind()
	for i := range values {
		row := from + i
		if raw && c.raw != nil {
			if v, ok := c.rawValue(row); ok {
				values[i] = v.Level(0, 1, j)
				continue
			}
		}
		switch {
		case c.isNull(row):
			values[i] = parquet.NullValue().Level(0, 0, j)
		case fits:
			values[i] = t.value(kind, c, row).Level(0, 1, j)
		default:
			return c.Errorf(row, "%s is not of the type that the column's first rows have; write CSV", quote(c.Text(row)))
		}
	}
	return nil
}

func (t *parquetType) value(kind parquet.Kind, c *Column, row int) parquet.Value {
	switch {
	case kind == parquet.Double:
		return parquet.DoubleValue(c.number(row))
	case kind == parquet.ByteArray:
		return parquet.ByteArrayValue(asBytes(c.Text(row)))
	case kind == parquet.Boolean:
		return parquet.BooleanValue(c.boolean(row))
	case kind == parquet.Int32 && c.held == Date:
		return parquet.Int32Value(int32(c.values[row] / secondsPerDay))
	case kind == parquet.Int32:
		return parquet.Int32Value(int32(int64(c.values[row])))
	case c.held == Number:
		return parquet.Int64Value(int64(c.values[row]))
	case c.held == "":
		n, _ := strconv.ParseInt(c.cell(row), 10, 64)
		return parquet.Int64Value(n)
	}
	seconds, nanos := c.instant(row)
	return parquet.Int64Value(seconds*t.perSecond + int64(nanos)*t.perSecond/1e9)
}

func (w *parquetWriter) finish() error {
	if err := w.write(&Table{}); err != nil {
		return err
	}
	return w.file.Close()
}
