package table

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/parquet-go/parquet-go"
)

// Parquet has no durations, time zones or categories. pandas, polars and pyarrow keep them in an Arrow
// schema, under this key of the file's metadata.
const arrowKey = "ARROW:schema"

// arrowFields returns the fields of a file's Arrow schema by name, if it has one.
func arrowFields(file *parquet.File) (map[string]arrow.Field, error) {
	text, ok := file.Lookup(arrowKey)
	if !ok {
		return nil, nil
	}
	limit := int64(len(text))
	r, err := ipc.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(text)), ipc.WithMetadataSizeLimit(limit), ipc.WithBodySizeLimit(limit))
	if err != nil {
		return nil, err
	}
	defer r.Release()
	fields := map[string]arrow.Field{}
	for _, field := range r.Schema().Fields() {
		fields[field.Name] = field
	}
	return fields, nil
}

func arrowMetadata(fields []arrow.Field) (string, error) {
	var b bytes.Buffer
	err := ipc.NewWriter(&b, ipc.WithSchema(arrow.NewSchema(fields, nil))).Close()
	return base64.StdEncoding.EncodeToString(b.Bytes()), err
}

// readArrow corrects the reading of values that only Arrow's schema explains.
func (t *parquetType) readArrow() {
	values := t.field.Type
	if categories, ok := values.(*arrow.DictionaryType); ok {
		values = categories.ValueType
	}
	if d, ok := values.(*arrow.DurationType); ok && t.traits == hasInteger {
		t.ticks(duration, hasDuration, d.Unit.Multiplier())
	}
	switch name, _ := t.field.Metadata.GetValue(ipc.ExtensionTypeKeyName); name {
	case "", "arrow.uuid", "arrow.json", "arrow.bool8":
	case "pandas.period":
		var period struct{ Freq string }
		text, _ := t.field.Metadata.GetValue(ipc.ExtensionMetadataKeyName)
		_ = json.Unmarshal([]byte(text), &period) // an empty frequency is unknown too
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
