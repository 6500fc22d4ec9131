package table_test

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/format"

	"github.com/heed-np/heed/internal/shared"
	"github.com/heed-np/heed/table"
)

// parquetOf returns a file whose column "v" has the type and values. Options may come among them.
func parquetOf(node parquet.Node, values ...any) string {
	var b bytes.Buffer
	var rows []parquet.Row
	options := []parquet.WriterOption{parquet.NewSchema("t", parquet.Group{"v": parquet.Optional(node)})}
	for _, v := range values {
		switch v := v.(type) {
		case parquet.WriterOption:
			options = append(options, v)
		case nil:
			rows = append(rows, parquet.Row{parquet.NullValue().Level(0, 0, 0)})
		default:
			rows = append(rows, parquet.Row{parquet.ValueOf(v).Level(0, 1, 0)})
		}
	}
	w := parquet.NewGenericWriter[any](&b, options...)
	must(w.WriteRows(rows))
	must(0, w.Close())
	return b.String()
}

// Arrow schemas of one column "v", as pyarrow spells them.
const (
	nanoseconds  = "/////3AAAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAEAAAAUAAAAEAAUAAgABgAHAAwAAAAQABAAAAAAAAESEAAAABgAAAAEAAAAAAAAAAEAAAB2AAYACAAGAAYAAAAAAAMA"
	microseconds = "/////3AAAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAEAAAAUAAAAEAAUAAgABgAHAAwAAAAQABAAAAAAAAESEAAAABgAAAAEAAAAAAAAAAEAAAB2AAYACAAGAAYAAAAAAAIA"
	milliseconds = "/////3AAAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAEAAAAUAAAAEAAUAAgABgAHAAwAAAAQABAAAAAAAAESEAAAABgAAAAEAAAAAAAAAAEAAAB2AAAABAAEAAQAAAAAAAAA"
	seconds      = "/////3AAAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAEAAAAUAAAAEAAUAAgABgAHAAwAAAAQABAAAAAAAAESEAAAABgAAAAEAAAAAAAAAAEAAAB2AAYACAAGAAYAAAAAAAAA"
	monthly      = "/////xABAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAEAAAAYAAAAAAASABgACAAGAAcADAAAABAAFAASAAAAAAABAhQAAACwAAAACAAAABAAAAAAAAAAAQAAAHYAAAACAAAAUAAAAAQAAADA////HAAAAAQAAAANAAAAeyJmcmVxIjogIk0ifQAAABgAAABBUlJPVzpleHRlbnNpb246bWV0YWRhdGEAAAAACAAMAAQACAAIAAAAHAAAAAQAAAANAAAAcGFuZGFzLnBlcmlvZAAAABQAAABBUlJPVzpleHRlbnNpb246bmFtZQAAAAAIAAwACAAHAAgAAAAAAAABQAAAAA=="
)

// arrowSchema takes a schema, and pairs of texts to replace in it.
func arrowSchema(schema string, pairs ...string) parquet.WriterOption {
	schema = strings.NewReplacer(pairs...).Replace(string(must(base64.StdEncoding.DecodeString(schema))))
	return parquet.KeyValueMetadata("ARROW:schema", base64.StdEncoding.EncodeToString([]byte(schema)))
}

type float16Type struct{ parquet.Type }

func (float16Type) LogicalType() *format.LogicalType {
	return &format.LogicalType{Value: new(format.Float16Type)}
}

func interval(months, days, millis uint32) [12]byte {
	return [12]byte(must(binary.Append(nil, binary.LittleEndian, []uint32{months, days, millis})))
}

var (
	int64Node = parquet.Leaf(parquet.Int64Type)
	halfNode  = parquet.Leaf(float16Type{parquet.FixedLenByteArrayType(2)})
)

func TestDurationsAreSecondsInEveryUnit(t *testing.T) {
	for _, file := range []string{
		parquetOf(int64Node, int64(28800e9), arrowSchema(nanoseconds)),
		parquetOf(int64Node, int64(28800e6), arrowSchema(microseconds)),
		parquetOf(int64Node, int64(28800e3), arrowSchema(milliseconds)),
		parquetOf(int64Node, int64(28800), arrowSchema(seconds)),
		parquetOf(parquet.IntervalNode(), interval(0, 0, 28800e3)),
		written(".parquet", must(table.New(table.Durations("v", []float64{28800})))),
	} {
		c := column(must(read(file)), "v")
		wantText(t, fmt.Sprint(must(c.Infer()), must(c.Floats(duration))), "duration (seconds) [28800]")
		_, err := c.Floats(number)
		wantError(t, err, `column "v"`, "holds durations")
	}
}

func TestHalfFloatsAndPeriods(t *testing.T) {
	halves := parquetOf(halfNode, [2]byte{0, 0x3c}, [2]byte{0, 0xc1}, [2]byte{0xff, 0x7b}, [2]byte{0, 2}, [2]byte{0, 0x7e}, nil)
	wantText(t, understood(read(halves)), "number v: 1|-2.5|65504|0.000030517578125|NaN|NaN")
	months := parquetOf(int64Node, int64(588), int64(-1), arrowSchema(monthly))
	wantText(t, understood(read(months)), "date v: 2019-01-01|1969-12-01")
}

func TestAnUnknownTypeIsAnErrorOnlyIfAskedFor(t *testing.T) {
	for want, file := range map[string]string{
		"BSON":                 parquetOf(parquet.BSON(), []byte("a")),
		"FIXED_LEN_BYTE_ARRAY": parquetOf(parquet.Leaf(parquet.FixedLenByteArrayType(2)), [2]byte{'a', 'b'}),
		"not text":             parquetOf(parquet.Leaf(parquet.ByteArrayType), []byte("a"), []byte{0xff}),
		"months":               parquetOf(parquet.IntervalNode(), interval(1, 0, 0)),
		"acme.bearings":        parquetOf(int64Node, int64(1), arrowSchema(monthly, "pandas.period", "acme.bearings")),
		"period[B]":            parquetOf(int64Node, int64(1), arrowSchema(monthly, `"M"`, `"B"`)),
	} {
		data := must(read(file))
		_, err := data.Column("v")
		wantError(t, err, `column "v"`, want)
		wantText(t, storedIn(written(".parquet", data)), storedIn(file))
	}
}

func TestADamagedArrowSchemaCannotCrashTheReader(t *testing.T) {
	schema, refused := must(base64.StdEncoding.DecodeString(monthly)), 0
	for i := range schema {
		damaged := slices.Clone(schema)
		damaged[i] = 0x7f
		if data, err := read(parquetOf(int64Node, int64(1), arrowSchema(base64.StdEncoding.EncodeToString(damaged)))); err == nil {
			written(".parquet", data)
		} else {
			wantError(t, err, "damaged")
			refused++
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}

// storedIn returns a file's first column as its type and bytes.
func storedIn(file string) string {
	f := must(parquet.OpenFile(strings.NewReader(file), int64(len(file))))
	rows := make([]parquet.Row, f.NumRows())
	_, _ = parquet.NewGenericReader[any](f).ReadRows(rows) // ends with io.EOF
	text := f.Root().Columns()[0].Type().String()
	for _, row := range rows {
		text += fmt.Sprintf(" %v:%x", row[0].IsNull(), row[0].Bytes())
	}
	return text
}

func TestParquetGetsItsColumnsBack(t *testing.T) {
	for _, file := range []string{
		parquetOf(parquet.Date(), int32(17927), nil, int32(-1)),
		parquetOf(parquet.TimestampAdjusted(parquet.Nanosecond, false), int64(1549044000123456789), nil, int64(-1e3), int64(math.MaxInt64)),
		parquetOf(parquet.Timestamp(parquet.Microsecond), int64(1549044000123457), int64(253402300799999999)),
		parquetOf(parquet.TimeAdjusted(parquet.Millisecond, false), int32(1500)),
		parquetOf(parquet.Leaf(parquet.BooleanType), true, nil, false),
		parquetOf(parquet.Decimal(2, 5, parquet.Int32Type), int32(150), nil),
		parquetOf(parquet.Int(8), int32(-3)),
		parquetOf(parquet.Uint(32), int32(-1)),
		parquetOf(parquet.Uint(64), int64(1), int64(-1), nil, int64(2)),
		parquetOf(parquet.Leaf(parquet.FloatType), float32(0.1)),
		parquetOf(parquet.Leaf(parquet.DoubleType), nan, nil, 1.0),
		parquetOf(parquet.String(), "", nil, "2019-01-31", "\xff"),
		parquetOf(parquet.UUID(), [16]byte{1}),
		parquetOf(halfNode, [2]byte{0, 0x3c}),
	} {
		wantText(t, storedIn(written(".parquet", must(read(file)))), storedIn(file))

		twice := must(table.ReadFiles(saved(t, file, file), table.Options{}))
		var second []int
		for row := twice.Len() / 2; row < twice.Len(); row++ {
			second = append(second, row)
		}
		wantText(t, storedIn(written(".parquet", twice.Select(second))), storedIn(file))
	}
}

func TestFilesOfDifferentTypesShareOne(t *testing.T) {
	paths := saved(t, parquetOf(parquet.Date(), int32(17927)), parquetOf(parquet.TimestampAdjusted(parquet.Millisecond, false), int64(1549044000500)))
	for _, chunks := range [][]*table.Table{streamed(paths, table.Options{}), {must(table.ReadFiles(paths, table.Options{}))}} {
		wantText(t, written(".csv", must(read(written(".parquet", chunks...)))), "v\n2019-01-31 00:00:00.0\n2019-02-01 18:00:00.5\n")
	}
}

func TestWronglyPackedIntegersAreRefused(t *testing.T) {
	packed, duckDB := parquet.Encoded(parquet.Int(32), &parquet.DeltaBinaryPacked), parquet.CreatedBy("DuckDB", "v1.5.1", "c5a1be0")
	_, err := read(parquetOf(packed, int32(-2e9), int32(2e9), duckDB))
	wantError(t, err, `column "v"`, "DuckDB")
	wantText(t, understood(read(parquetOf(packed, int32(-1e9), int32(1e9), duckDB))), "number v: -1000000000|1000000000")
	wantText(t, understood(read(parquetOf(packed, int32(-2e9), int32(2e9)))), "number v: -2000000000|2000000000")
}

// A mislabelled codec writes pages as another writer would.
type mislabelled struct {
	compress.Codec
	code   format.CompressionCodec
	encode func(src []byte) []byte
}

func (c mislabelled) CompressionCodec() format.CompressionCodec { return c.code }
func (c mislabelled) Encode(_, src []byte) ([]byte, error)      { return c.encode(src), nil }

func TestPagesOfOtherWriters(t *testing.T) {
	hadoop := mislabelled{&parquet.Lz4Raw, format.Lz4, func(src []byte) []byte {
		block := must(parquet.Lz4Raw.Encode(nil, src))
		return append(must(binary.Append(nil, binary.BigEndian, []uint32{uint32(len(src)), uint32(len(block))})), block...)
	}}
	wantText(t, understood(read(parquetOf(int64Node, int64(42), parquet.Compression(hadoop)))), "number v: 42")
	empty := mislabelled{&parquet.Snappy, format.Snappy, func([]byte) []byte { return nil }}
	wantText(t, understood(read(parquetOf(int64Node, nil, parquet.Compression(empty)))), "number v: NaN")
}

func TestApachesTestFiles(t *testing.T) {
	for file, want := range map[string]string{
		"column_chunk_key_value_metadata":   "column1,column2\n",
		"datapage_v2_empty_datapage.snappy": "value\n\n",
		"hadoop_lz4_compressed":             "c0,c1,v11\n1593604800,abc,42\n1593604800,def,7.7\n1593604801,abc,42.125\n1593604801,def,7.7\n",
	} {
		wantText(t, written(".csv", must(table.Read(shared.Path(t, "data", "awkward", file+".parquet")))), want)
	}
}
