package table

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/parquet-go/parquet-go"
)

// Further tags of Arrow's Schema.fbs, and the kinds of message of its Message.fbs.
const (
	arrowNull, arrowBytes, arrowDecimal, arrowLongBytes, arrowLongText = 1, 4, 7, 19, 20
	arrowSchemaMessage, arrowDictionaryMessage, arrowBatchMessage      = 1, 2, 3
)

// arrowStream reads Arrow's IPC streaming format. It hands each value on as Parquet would store it, so that
// a frame is read just as a Parquet file of it is.
type arrowStream struct {
	rest      []byte
	columns   []*arrowColumn
	kept      []*arrowColumn
	row, rows int // of the current batch
	line      int
}

type arrowColumn struct {
	*parquetType
	decode       arrowDecoder // of the values
	decodeIndex  arrowDecoder // of a dictionary's codes
	dictionaryID int64
	// cells is the current batch, which holds codes if there is a dictionary.
	cells, dictionary arrowArray
	bytes             []byte
}

// An arrowArray is the buffers of one column of a batch.
type arrowArray struct{ valid, offsets, data []byte }

type arrowDecoder func(a *arrowArray, i int) parquet.Value

// An origin is the place of a column in one of Options.Arrow.
type origin struct {
	stream string
	column int
}

func (r *Reader) openArrow(stream []byte) error {
	s := &arrowStream{rest: stream}
	kind, schema, _ := s.message()
	if kind != arrowSchemaMessage {
		return fmt.Errorf("it is not an Arrow stream")
	}
	for j, t := range schema.list(1, MaxColumns+1) {
		field := t.arrowField()
		stored, decode := field.asParquet()
		if stored == nil {
			return newError(r.source, 0, t.text(0), "its Arrow type is not one that heed reads; leave it out")
		}
		c := &arrowColumn{parquetType: newParquetType(stored.Type(), field), decode: decode}
		if field.index.tag != 0 {
			encoding := t.follow(t.at(4))
			_, c.decodeIndex = field.index.asParquet()
			c.dictionaryID = encoding.GetInt64Slot(4, 0)
		}
		c.origin, s.columns = origin{r.source, j}, append(s.columns, c)
		if keep, err := r.addName(t.text(0)); err != nil {
			return err
		} else if keep {
			s.kept = append(s.kept, c)
		}
	}
	r.decoder, r.format, r.typed = s, parquetFile, true
	err := s.nextBatch()
	if r.rowsHint = s.rows; err == io.EOF {
		return nil
	}
	return err
}

// message takes the next message off the stream. At the end it has no header.
func (s *arrowStream) message() (kind byte, header flatTable, body []byte) {
	if len(s.rest) == 0 || flatbuffers.GetInt32(s.rest[4:]) == 0 {
		return 0, header, nil
	}
	end := 8 + int64(flatbuffers.GetInt32(s.rest[4:]))
	m := flatTable{flatbuffers.Table{Bytes: s.rest[8:end]}}.follow(0)
	size := m.GetInt64Slot(10, 0)
	body, s.rest = s.rest[end:][:size], s.rest[end+size:]
	return m.GetByte(m.at(1)), m.follow(m.at(2)), body
}

// nextBatch moves on to the next batch that has rows, past any dictionaries.
func (s *arrowStream) nextBatch() error {
	for s.row == s.rows {
		switch kind, header, body := s.message(); {
		case kind == arrowBatchMessage && header.at(3) == 0:
			next := buffersOf(header, body)
			for _, c := range s.columns {
				if c.decodeIndex != nil {
					c.cells = c.field.index.array(next)
				} else {
					c.cells = c.field.array(next)
				}
			}
			s.row, s.rows = 0, int(max(header.GetInt64Slot(4, 0), 0))
		case kind == arrowDictionaryMessage && !header.GetBoolSlot(8, false):
			for _, c := range s.columns {
				if c.decodeIndex != nil && c.dictionaryID == header.GetInt64Slot(4, 0) {
					c.dictionary = c.field.array(buffersOf(header.follow(header.at(1)), body))
				}
			}
		case header.Bytes == nil:
			return io.EOF
		default:
			return fmt.Errorf("its Arrow stream is damaged, compressed, or adds to a dictionary; write it plainly")
		}
	}
	return nil
}

// buffersOf returns what gives the buffers of a batch, one after another.
func buffersOf(batch flatTable, body []byte) func() []byte {
	at := batch.Indirect(batch.at(2)) + 4
	return func() []byte {
		offset, size := batch.GetInt64(at), batch.GetInt64(at+8)
		at += 16
		return body[offset : offset+size : offset+size]
	}
}

func (a arrowType) array(next func() []byte) arrowArray {
	switch a.tag {
	case arrowNull:
		return arrowArray{}
	case arrowText, arrowBytes, arrowLongText, arrowLongBytes:
		return arrowArray{valid: next(), offsets: next(), data: next()}
	}
	return arrowArray{valid: next(), data: next()}
}

func (s *arrowStream) fill(b *batch) error {
	// The rows are in memory already, and a task is conditioned on again for each chunk that it is in.
	const mostRows = 1 << 18 // trades that time for the memory of answering a chunk
	n := min(s.rows-s.row, mostRows)
	for j, c := range s.kept {
		col := &b.cols[j]
		if len(b.lines) == 0 {
			col.held, col.traits, col.fault, col.stored = c.held, c.traits, c.fault, c.parquetType
		}
		for i := s.row; i < s.row+n; i++ {
			c.bytes = c.addValue(col, c.value(i), c.bytes)
		}
	}
	for range n {
		s.line++
		b.endRow(s.line, 0)
	}
	s.row += n
	return s.nextBatch()
}

func (c *arrowColumn) value(i int) parquet.Value {
	a := &c.cells
	if c.decodeIndex != nil && a.has(i) {
		a, i = &c.dictionary, int(integer(c.decodeIndex(a, i)))
	}
	if !a.has(i) {
		return parquet.NullValue()
	}
	return c.decode(a, i)
}

func (a *arrowArray) has(i int) bool { return len(a.valid) == 0 || bit(a.valid, i) }

func bit(bits []byte, i int) bool { return bits[i/8]>>(i%8)&1 == 1 }

// word returns the ith little-endian integer of a buffer.
func word(b []byte, i int, bits int32, signed bool) int64 {
	var n uint64
	switch bits {
	case 8:
		n = uint64(b[i])
	case 16:
		n = uint64(binary.LittleEndian.Uint16(b[2*i:]))
	case 32:
		n = uint64(binary.LittleEndian.Uint32(b[4*i:]))
	default:
		return int64(binary.LittleEndian.Uint64(b[8*i:]))
	}
	if signed {
		return int64(n) << (64 - bits) >> (64 - bits)
	}
	return int64(n)
}

// asParquet returns how Parquet stores a type and its values, or nil if the type is not read.
func (a arrowType) asParquet() (parquet.Node, arrowDecoder) {
	p := a.parameters
	// Parquet has no seconds, so those become milliseconds.
	unit := [...]parquet.TimeUnit{parquet.Millisecond, parquet.Millisecond, parquet.Microsecond, parquet.Nanosecond}[p[0]&3]
	scale := [...]int64{1000, 1, 1, 1}[p[0]&3]
	switch a.tag {
	case arrowNull:
		return parquet.String(), func(*arrowArray, int) parquet.Value { return parquet.NullValue() }
	case arrowBool:
		return parquet.Leaf(parquet.BooleanType), func(a *arrowArray, i int) parquet.Value { return parquet.BooleanValue(bit(a.data, i)) }
	case arrowInt:
		if p[1] == 0 {
			return integers(parquet.Uint(int(p[0])), p[0], false, 1)
		}
		return integers(parquet.Int(int(p[0])), p[0], true, 1)
	case arrowFloat:
		return floatsAsParquet(16 << p[0])
	case arrowText, arrowLongText:
		return parquet.String(), a.byteArrays()
	case arrowBytes, arrowLongBytes:
		return parquet.Leaf(parquet.ByteArrayType), a.byteArrays()
	case arrowDate:
		if p[0] == 0 {
			return integers(parquet.Date(), 32, true, 1)
		}
		return integers(parquet.TimestampAdjusted(parquet.Millisecond, false), 64, true, 1)
	case arrowTime:
		return integers(parquet.TimeAdjusted(unit, false), p[1], true, scale)
	case arrowTimestamp:
		return integers(parquet.TimestampAdjusted(unit, a.zone != ""), 64, true, scale)
	case arrowDuration:
		return integers(parquet.Leaf(parquet.Int64Type), 64, true, 1)
	case arrowDecimal:
		size := int(p[2] / 8)
		return parquet.Decimal(int(p[1]), int(p[0]), parquet.FixedLenByteArrayType(size)), func(a *arrowArray, i int) parquet.Value {
			digits := slices.Clone(a.data[i*size:][:size])
			slices.Reverse(digits)
			return parquet.FixedLenByteArrayValue(digits)
		}
	}
	return nil, nil
}

func integers(node parquet.Node, bits int32, signed bool, scale int64) (parquet.Node, arrowDecoder) {
	if node.Type().Kind() == parquet.Int32 {
		return node, func(a *arrowArray, i int) parquet.Value {
			return parquet.Int32Value(int32(scale * word(a.data, i, bits, signed)))
		}
	}
	return node, func(a *arrowArray, i int) parquet.Value {
		return parquet.Int64Value(scale * word(a.data, i, bits, signed))
	}
}

func floatsAsParquet(bits int32) (parquet.Node, arrowDecoder) {
	if bits == 32 {
		return parquet.Leaf(parquet.FloatType), func(a *arrowArray, i int) parquet.Value {
			return parquet.FloatValue(math.Float32frombits(binary.LittleEndian.Uint32(a.data[4*i:])))
		}
	}
	return parquet.Leaf(parquet.DoubleType), func(a *arrowArray, i int) parquet.Value {
		if bits == 16 {
			return parquet.DoubleValue(halfFloat(binary.LittleEndian.Uint16(a.data[2*i:])))
		}
		return parquet.DoubleValue(math.Float64frombits(binary.LittleEndian.Uint64(a.data[8*i:])))
	}
}

func (a arrowType) byteArrays() arrowDecoder {
	bits := int32(32)
	if a.tag >= arrowLongBytes {
		bits = 64
	}
	return func(a *arrowArray, i int) parquet.Value {
		return parquet.ByteArrayValue(a.data[word(a.offsets, i, bits, true):word(a.offsets, i+1, bits, true)])
	}
}
