package table

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

// A parquetType is a column's type in a Parquet file, and how its values become cells.
type parquetType struct {
	parquet.Type
	field  arrowField // what Arrow's schema adds, if the file has one
	origin origin     // if the column is from an Arrow stream

	held      Kind
	traits    traits
	fault     error
	perSecond int64 // if the values are ticks of time
	// add adds a cell, and reports whether the writer can make the same value of it.
	add func(*builder, parquet.Value) bool
}

func (t *parquetType) equal(u *parquetType) bool {
	return t != nil && u != nil && parquet.EqualTypes(t.Type, u.Type) && reflect.DeepEqual(t.field, u.field)
}

// newParquetType follows LogicalTypes.md of apache/parquet-format.
func newParquetType(stored parquet.Type, field arrowField) *parquetType {
	t := &parquetType{Type: stored, field: field}
	var logical format.LogicalTypeValue
	if l := stored.LogicalType(); l != nil {
		logical = l.Value
	}
	switch l := logical.(type) {
	case nil, *format.IntType:
		t.readPlain(l)
	case *format.StringType, *format.EnumType, *format.JsonType:
		t.traits, t.add = hasText, (*builder).addString
	case *format.NullType: // no cell has a value
	case *format.DateType:
		t.held, t.traits = Date, hasDate|hasDay
		t.add = func(b *builder, v parquet.Value) bool {
			b.values = append(b.values, float64(v.Int32())*secondsPerDay)
			return true
		}
	case *format.TimestampType:
		if t.ticks(Date, hasDate|hasDay, l.Unit.Value.Duration()); l.IsAdjustedToUTC {
			t.traits |= hasClock | hasZone
		}
	case *format.TimeType:
		t.ticks(Date, hasDate|hasClock, l.Unit.Value.Duration())
	case *format.Float16Type:
		t.floats(Number, hasFraction|hasFloat, func(v parquet.Value) float64 { return halfFloat(binary.LittleEndian.Uint16(v.ByteArray())) })
	case *format.DecimalType:
		t.text(0, func(v parquet.Value) string { return decimalText(v, int(l.Scale)) })
	case *format.UUIDType:
		t.text(hasText, func(v parquet.Value) string {
			id := v.ByteArray()
			return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
		})
	default:
		t.unknown(stored.String())
	}
	t.readArrow()
	return t
}

// readPlain is for the types that have no logical type, or only a width.
func (t *parquetType) readPlain(logical format.LogicalTypeValue) {
	switch kind, old := t.Kind(), t.ConvertedType(); {
	case old != nil && *old == deprecated.Interval:
		t.traits, t.add = hasDuration, (*builder).addInterval
	case kind == parquet.Double:
		t.held, t.traits = Number, hasFraction|hasFloat
		t.add = func(b *builder, v parquet.Value) bool {
			b.values = append(b.values, v.Double())
			return !math.IsNaN(v.Double()) // which is not null
		}
	case kind == parquet.Float: // 0.1 stays 0.1, as it would in a CSV file
		var buf []byte
		t.floats(Number, hasFraction|hasFloat, func(v parquet.Value) float64 {
			buf = strconv.AppendFloat(buf[:0], float64(v.Float()), 'e', -1, 32)
			wide, _ := strconv.ParseFloat(asString(buf), 64)
			return wide
		})
	case kind == parquet.Int32 || kind == parquet.Int64:
		l, sized := logical.(*format.IntType)
		t.held, t.traits = Number, hasInteger
		t.add = func(b *builder, v parquet.Value) bool { return b.addInteger(v, !sized || l.IsSigned) }
	case kind == parquet.Int96: // nanoseconds and a Julian day, as Spark and Hive write times
		const julian1970 = 2440588
		t.floats(Date, hasDate|hasDay, func(v parquet.Value) float64 {
			return (float64(v.Int96()[2])-julian1970)*secondsPerDay + float64(v.Int96().Int64())/1e9
		})
	case kind == parquet.Boolean:
		t.traits, t.add = hasBoolean, func(b *builder, v parquet.Value) bool { b.add(strconv.FormatBool(v.Boolean())); return true }
	case kind == parquet.ByteArray: // Hive and Impala store text so
		t.traits, t.add = hasText, func(b *builder, v parquet.Value) bool {
			if utf8.Valid(v.ByteArray()) && !bytes.ContainsFunc(v.ByteArray(), func(r rune) bool { return r < '\t' }) {
				return b.addString(v)
			}
			b.add(hex.EncodeToString(v.ByteArray()))
			b.fault = errBytes
			return false
		}
	default:
		t.unknown(t.String())
	}
}

var (
	errBytes  = errors.New("it holds bytes that are not text; convert it to text or numbers")
	errMonths = errors.New("it holds intervals of months, which have no fixed length; convert it to days or to a number")
)

// unknown lets a column only pass through, in hexadecimal unless it has a plainer reading.
func (t *parquetType) unknown(name string) {
	if t.fault = fmt.Errorf("its type, %s, is not one that heed knows; convert it to numbers, dates or text", name); t.add == nil {
		t.text(hasText, func(v parquet.Value) string { return hex.EncodeToString(v.Bytes()) })
	}
}

func (t *parquetType) text(tr traits, cell func(parquet.Value) string) {
	t.traits, t.add = tr, func(b *builder, v parquet.Value) bool { b.add(cell(v)); return false }
}

func (t *parquetType) floats(held Kind, tr traits, value func(parquet.Value) float64) {
	t.held, t.traits = held, tr
	t.add = func(b *builder, v parquet.Value) bool { b.values = append(b.values, value(v)); return false }
}

func (t *parquetType) ticks(held Kind, tr traits, tick time.Duration) {
	per := int64(time.Second / tick)
	t.held, t.traits, t.perSecond = held, tr, per
	t.add = func(b *builder, v parquet.Value) bool {
		n := integer(v)
		seconds, rest := n/per, n%per
		b.values = append(b.values, float64(seconds)+float64(rest)/float64(per))
		const most = 1 << 31 // up to which a float64 is sure to resolve microseconds
		return v.Kind() == parquet.Int64 && seconds < most && seconds > -most && rest*int64(tick)%1e3 == 0
	}
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

// halfFloat widens IEEE 754's binary16.
func halfFloat(bits uint16) float64 {
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	v := math.Ldexp(fraction+float64(1024*min(exponent, 1)), max(exponent, 1)-25)
	if exponent == 31 && fraction != 0 {
		return math.NaN()
	} else if exponent == 31 {
		v = math.Inf(1)
	}
	return math.Copysign(v, float64(int16(bits)))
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
	const mostPlaces = 400 // past which a float64 holds only 0
	return shiftPoint(n.String(), -min(max(scale, 0), mostPlaces))
}

func (b *builder) addString(v parquet.Value) bool {
	s := asString(v.ByteArray())
	if !utf8.ValidString(s) {
		b.add(strings.ToValidUTF8(s, "\ufffd"))
		return false
	}
	b.add(s)
	return s != ""
}

// addInterval spells months, days and milliseconds.
func (b *builder) addInterval(v parquet.Value) bool {
	part := func(i int) uint32 { return binary.LittleEndian.Uint32(v.ByteArray()[4*i:]) }
	if part(0) != 0 {
		b.text, b.traits, b.fault = fmt.Appendf(b.text, "%d months ", part(0)), b.traits|hasText, errMonths
	}
	b.text = appendOwnTime(b.text, float64(part(1))*secondsPerDay+float64(part(2))/1e3, hasDuration)
	b.add("")
	return false
}

// addInteger turns the column into text at the first id that a float64 would round.
func (b *builder) addInteger(v parquet.Value, signed bool) bool {
	n := integer(v)
	if !signed && v.Kind() == parquet.Int32 {
		n = int64(v.Uint32())
	}
	if n >= 1e15 || n <= -1e15 {
		b.traits |= hasLong
	}
	if b.held == Number && n < maxExactInt && n > -maxExactInt && (signed || n >= 0) {
		b.values = append(b.values, float64(n))
		return true
	}
	for _, value := range b.values {
		b.addNumber(value)
	}
	if b.held, b.values = "", nil; signed {
		b.add(strconv.FormatInt(n, 10))
	} else {
		b.add(strconv.FormatUint(uint64(n), 10))
	}
	return signed
}
