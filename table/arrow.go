package table

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"time"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/parquet-go/parquet-go"
)

// Parquet has no durations, time zones or categories. pandas, polars and pyarrow keep them in an Arrow
// schema, under this key of the file's metadata. Tags and slots here are those of Arrow's Schema.fbs.
const arrowKey = "ARROW:schema"

// An arrowField is the type of a column that is not nested.
type arrowField struct {
	arrowType
	index    arrowType   // of a dictionary's codes, if the column holds categories
	metadata [][2]string // keys and values
}

type arrowType struct {
	tag        byte // 0 if there is no type
	parameters [3]int32
	zone       string
}

// Tags of types, and a unit of time.
const (
	arrowInt, arrowFloat, arrowText, arrowBool          = 2, 3, 5, 6
	arrowDate, arrowTime, arrowTimestamp, arrowDuration = 8, 9, 10, 18
	arrowMicroseconds                                   = 2
)

// arrowLayouts has the size and default of each parameter, for every type that is not nested.
var arrowLayouts = map[byte][][2]int32{
	arrowInt: {{4, 0}, {1, 0}}, arrowFloat: {{2, 0}}, arrowDate: {{2, 1}}, arrowTime: {{2, 1}, {4, 32}}, arrowTimestamp: {{2, 0}}, arrowDuration: {{2, 1}},
	arrowDecimal: {{4, 0}, {4, 0}, {4, 128}}, 11: {{2, 0}}, 15: {{4, 0}}, // interval, fixed bytes
	arrowNull: nil, arrowBool: nil, arrowBytes: nil, arrowText: nil, arrowLongBytes: nil, arrowLongText: nil, 23: nil, 24: nil, // views of bytes and text
}

// A flatTable is a FlatBuffers table. Its methods panic if it is damaged.
type flatTable struct{ flatbuffers.Table }

// at returns where a slot's value is, or 0 if it is absent.
func (t flatTable) at(slot int) flatbuffers.UOffsetT {
	if o := t.Offset(flatbuffers.VOffsetT(4 + 2*slot)); o != 0 {
		return t.Pos + flatbuffers.UOffsetT(o)
	}
	return 0
}

func (t flatTable) follow(at flatbuffers.UOffsetT) flatTable {
	t.Pos = t.Indirect(at)
	return t
}

func (t flatTable) text(slot int) string {
	if t.at(slot) == 0 {
		return ""
	}
	return t.String(t.at(slot))
}

func (t flatTable) list(slot, most int) (items []flatTable) {
	if t.at(slot) != 0 {
		start := t.Indirect(t.at(slot))
		for i := range min(t.GetUOffsetT(start), flatbuffers.UOffsetT(most)) {
			items = append(items, t.follow(start+4+4*i))
		}
	}
	return items
}

func (t flatTable) arrowType(tag byte) arrowType {
	layout, flat := arrowLayouts[tag]
	if !flat {
		return arrowType{}
	}
	a := arrowType{tag: tag}
	for slot, p := range layout {
		if a.parameters[slot] = p[1]; t.at(slot) != 0 {
			var word [4]byte
			copy(word[:p[0]], t.Bytes[t.at(slot):])
			a.parameters[slot] = flatbuffers.GetInt32(word[:])
		}
	}
	if tag == arrowTimestamp {
		a.zone = t.text(1)
	}
	return a
}

func (t flatTable) arrowField() arrowField {
	const mostMetadata = 16
	f := arrowField{arrowType: t.follow(t.at(3)).arrowType(t.GetByte(t.at(2)))}
	if dictionary := t.follow(t.at(4)); t.at(4) != 0 && dictionary.at(1) != 0 {
		f.index = dictionary.follow(dictionary.at(1)).arrowType(arrowInt)
	}
	for _, pair := range t.list(6, mostMetadata) {
		f.metadata = append(f.metadata, [2]string{pair.text(0), pair.text(1)})
	}
	return f
}

// arrowFields returns the fields of a file's Arrow schema by name, if it has one.
func arrowFields(file *parquet.File) (map[string]arrowField, error) {
	text, _ := file.Lookup(arrowKey)
	b, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(b) == 0 {
		return nil, err
	} else if flatbuffers.GetInt32(b) == -1 { // since Arrow 0.15, this comes before the length
		b = b[4:]
	}
	fields, message := map[string]arrowField{}, flatTable{flatbuffers.Table{Bytes: b[4:]}}.follow(0)
	for _, t := range message.follow(message.at(2)).list(1, len(file.Root().Columns())) {
		fields[t.text(0)] = t.arrowField()
	}
	return fields, nil
}

type flatBuilder struct{ *flatbuffers.Builder }

// table adds a table whose slots are numbers, the offsets of what has been added already, or nil.
func (b flatBuilder) table(slots ...any) flatbuffers.UOffsetT {
	b.StartObject(len(slots))
	for slot, value := range slots {
		switch v := value.(type) {
		case nil:
			continue
		case flatbuffers.UOffsetT:
			b.PrependUOffsetT(v)
		case int64: // as wide as any number, and little-endian, so it also reads as a narrower one
			b.PrependInt64(v)
		}
		b.Slot(slot)
	}
	return b.EndObject()
}

func (b flatBuilder) arrowType(a arrowType) flatbuffers.UOffsetT {
	var slots []any
	for slot := range arrowLayouts[a.tag] {
		slots = append(slots, int64(a.parameters[slot]))
	}
	if a.zone != "" {
		slots = append(slots, b.CreateString(a.zone))
	}
	return b.table(slots...)
}

// arrowSchema spells a schema as Parquet stores it. Categories are written as they turn up, so they have no order.
func arrowSchema(names []string, types []*parquetType) string {
	return base64.StdEncoding.EncodeToString(framed(schemaMessage(names, types)))
}

const arrowVersion = int64(4) // which stands for version 5

func schemaMessage(names []string, types []*parquetType) []byte {
	const nullable = int64(1)
	b := flatBuilder{flatbuffers.NewBuilder(0)}
	var fields []flatbuffers.UOffsetT
	for j, t := range types {
		var dictionary any
		if t.field.index.tag != 0 {
			dictionary = b.table(int64(j), b.arrowType(t.field.index))
		}
		var pairs []flatbuffers.UOffsetT
		for _, pair := range t.field.metadata {
			pairs = append(pairs, b.table(b.CreateString(pair[0]), b.CreateString(pair[1])))
		}
		fields = append(fields, b.table(b.CreateString(names[j]), nullable, int64(t.field.tag), b.arrowType(t.field.arrowType), dictionary,
			b.CreateVectorOfTables(nil), b.CreateVectorOfTables(pairs)))
	}
	b.Finish(b.table(arrowVersion, int64(arrowSchemaMessage), b.table(nil, b.CreateVectorOfTables(fields))))
	return b.FinishedBytes()
}

func (f arrowField) lookup(key string) string {
	if i := slices.IndexFunc(f.metadata, func(pair [2]string) bool { return pair[0] == key }); i >= 0 {
		return f.metadata[i][1]
	}
	return ""
}

// readArrow corrects the reading of values that only Arrow's schema explains.
func (t *parquetType) readArrow() {
	if t.field.tag == arrowDuration && t.traits == hasInteger {
		t.ticks(duration, hasDuration, [...]time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}[t.field.parameters[0]])
	}
	switch name := t.field.lookup("ARROW:extension:name"); name {
	case "", "arrow.uuid", "arrow.json", "arrow.bool8":
	case "pandas.period":
		var period struct{ Freq string }
		_ = json.Unmarshal([]byte(t.field.lookup("ARROW:extension:metadata")), &period) // an empty frequency is unknown too
		t.readPeriods(period.Freq)
	default:
		t.unknown(name)
	}
}

// readPeriods reads pandas' periods, which are counted from the one that holds 1 January 1970, as their starts.
func (t *parquetType) readPeriods(frequency string) {
	var months, seconds, first int64
	switch frequency {
	case "Y-DEC", "A-DEC":
		months = 12
	case "Q-DEC":
		months = 3
	case "M":
		months = 1
	case "W-SUN": // counted from 1
		seconds, first = 7*secondsPerDay, -10*secondsPerDay
	case "D", "h", "H", "min", "T", "s", "S":
		seconds = int64(unitSeconds[strings.ToLower(strings.Replace(frequency, "T", "min", 1))])
	default:
		t.unknown("period[" + frequency + "]")
		return
	}
	t.floats(Date, hasDate|hasDay, func(v parquet.Value) float64 {
		n := integer(v)
		return float64(time.Unix(0, 0).UTC().AddDate(0, int(n*months), 0).Unix() + first + n*seconds)
	})
}
