package table

import (
	"encoding/binary"
	"io"
	"math"
	"slices"
	"strconv"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/parquet-go/parquet-go"
)

// NewArrowWriter writes Arrow's IPC streaming format, for the program that gave [Options.Arrow]. A column that came
// from one of those streams is not copied, since that program has it in its own types. It holds row numbers from
// 0 instead, and its metadata "heed:table" and "heed:column" give the stream's name and the column's position.
func NewArrowWriter(out io.Writer) *Writer {
	return &Writer{out: out, format: parquetFile, sink: &arrowWriter{out: out}, declared: map[string]Format{}}
}

// An arrowWriter takes the types of its columns from the first chunk, and writes a batch for each.
type arrowWriter struct {
	out     io.Writer
	types   []*parquetType
	started bool

	// These are of the batch being written. Nodes and buffers are pairs of numbers.
	body           []byte
	nodes, buffers []int64
	values         []parquet.Value
}

func (w *arrowWriter) start(t *Table) error {
	for _, c := range t.cols {
		stored := typeOf(c)
		if c.stored != nil && c.stored.origin.stream != "" {
			from := c.stored.origin
			stored = plainType(parquet.Uint(32), "", arrowInt, 32, 0)
			stored.origin, stored.field.metadata = from, [][2]string{{"heed:table", from.stream}, {"heed:column", strconv.Itoa(from.column)}}
		}
		w.types = append(w.types, stored)
	}
	w.started = true
	return w.message(schemaMessage(t.Names(), w.types), nil)
}

func (w *arrowWriter) write(t *Table) error {
	if !w.started {
		if err := w.start(t); err != nil {
			return err
		}
	}
	w.body, w.nodes, w.buffers = w.body[:0], w.nodes[:0], w.buffers[:0]
	for j, c := range t.cols {
		if err := w.addColumn(w.types[j], c); err != nil {
			return err
		}
	}
	b := flatBuilder{flatbuffers.NewBuilder(0)}
	b.Finish(b.table(arrowVersion, int64(arrowBatchMessage), b.table(int64(t.rows), b.pairs(w.nodes), b.pairs(w.buffers)), int64(len(w.body))))
	return w.message(b.FinishedBytes(), w.body)
}

func (w *arrowWriter) addColumn(t *parquetType, c *Column) error {
	n := c.Len()
	switch {
	case t.origin.stream != "":
		w.addValid(n, func(int) bool { return true })
		w.addWords(n, 4, func(i int) uint64 { return uint64(c.at.line(i) - 1) })
		return nil
	case t == floatType && c.held == Number: // nearly all of an answer
		w.addValid(n, func(i int) bool { return !math.IsNaN(c.values[i]) })
		w.addWords(n, 8, func(i int) uint64 { return math.Float64bits(c.values[i]) })
		return nil
	}
	w.values = slices.Grow(w.values[:0], n)[:n]
	if err := t.encode(w.values, c, 0, 0); err != nil {
		return err
	}
	w.addValid(n, func(i int) bool { return !w.values[i].IsNull() })
	switch t.Kind() {
	case parquet.Boolean:
		w.addBits(n, func(i int) bool { return w.values[i].Boolean() })
	case parquet.Int32:
		w.addWords(n, 4, func(i int) uint64 { return w.values[i].Uint64() })
	case parquet.ByteArray:
		var text []byte
		w.addWords(n+1, 4, func(i int) uint64 {
			if i > 0 {
				text = append(text, w.values[i-1].ByteArray()...)
			}
			return uint64(len(text))
		})
		copy(w.addBuffer(len(text)), text)
	default:
		w.addWords(n, 8, func(i int) uint64 { return w.values[i].Uint64() })
	}
	return nil
}

// addBuffer returns a new buffer of zeros, which is valid until the next.
func (w *arrowWriter) addBuffer(size int) []byte {
	start := len(w.body)
	w.body, w.buffers = append(w.body, make([]byte, padded(size))...), append(w.buffers, int64(start), int64(size))
	return w.body[start:]
}

func padded(size int) int { return (size + 7) &^ 7 }

// addValid starts a column by saying which of its cells have values.
func (w *arrowWriter) addValid(n int, valid func(int) bool) {
	w.nodes = append(w.nodes, int64(n), int64(n-w.addBits(n, valid)))
}

// addBits returns how many bits it set.
func (w *arrowWriter) addBits(n int, set func(int) bool) (count int) {
	b := w.addBuffer((n + 7) / 8)
	for i := range n {
		if set(i) {
			b[i/8] |= 1 << (i % 8)
			count++
		}
	}
	return count
}

func (w *arrowWriter) addWords(n, size int, word func(int) uint64) {
	b := w.addBuffer(n * size)
	for i := range n {
		if size == 4 {
			binary.LittleEndian.PutUint32(b[4*i:], uint32(word(i)))
		} else {
			binary.LittleEndian.PutUint64(b[8*i:], word(i))
		}
	}
}

// pairs adds a vector of structs, each of two numbers.
func (b flatBuilder) pairs(numbers []int64) flatbuffers.UOffsetT {
	b.StartVector(16, len(numbers)/2, 8)
	for _, n := range slices.Backward(numbers) {
		b.PrependInt64(n)
	}
	return b.EndVector(len(numbers) / 2)
}

func (w *arrowWriter) message(header, body []byte) error {
	if _, err := w.out.Write(framed(header)); err != nil {
		return err
	}
	_, err := w.out.Write(body)
	return err
}

// framed puts a marker and the length before a message's header, and pads it.
func framed(header []byte) []byte {
	size := padded(len(header))
	b := binary.LittleEndian.AppendUint32([]byte{0xff, 0xff, 0xff, 0xff}, uint32(size))
	return append(append(b, header...), make([]byte, size-len(header))...)
}

func (w *arrowWriter) finish() error {
	if !w.started {
		if err := w.start(&Table{}); err != nil {
			return err
		}
	}
	return w.message(nil, nil)
}
