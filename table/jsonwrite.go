package table

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"
)

// MarshalJSON returns the table as an array of objects, one for each row. Missing values are null.
func (t *Table) MarshalJSON() ([]byte, error) {
	t, err := t.forWriting(jsonRows, nil)
	if err != nil {
		return nil, err
	}
	return append(t.appendObjects([]byte{'['}, ","), ']'), nil
}

// appendObjects spells each row as a JSON object.
func (t *Table) appendObjects(b []byte, separator string) []byte {
	keys := make([][]byte, len(t.cols))
	for j, c := range t.cols {
		keys[j] = append(appendJSONText(nil, c.name), ':')
	}
	for row := range t.rows {
		if row > 0 {
			b = append(b, separator...)
		}
		b = append(b, '{')
		for j, c := range t.cols {
			if j > 0 {
				b = append(b, ',')
			}
			b = c.appendJSON(append(b, keys[j]...), row)
		}
		b = append(b, '}')
	}
	return b
}

func (c *Column) appendJSON(b []byte, row int) []byte {
	start := len(b)
	switch class := c.traits.class(); {
	case c.isNull(row) || c.held != "" && math.IsInf(c.values[row], 0):
		return append(b, "null"...)
	case c.held == Number:
		b = c.appendNumber(b, row)
	case c.held != "":
		return append(c.appendTime(append(b, '"'), row), '"')
	case class == numeric:
		b = append(b, c.Text(row)...)
	case class == hasBoolean:
		return strconv.AppendBool(b, c.boolean(row))
	case class == hasNested:
		return append(b, c.Text(row)...)
	default:
		return appendJSONText(b, c.Text(row))
	}
	switch {
	case c.traits&hasFloat == 0 || bytes.ContainsAny(b[start:], ".eE"):
		return b
	case len(b)-start > 19: // pandas refuses more digits than an integer has
		return strconv.AppendFloat(b[:start], c.number(row), 'e', -1, 64)
	}
	return append(b, ".0"...) // or it would be read back as an integer
}

func appendJSONText(b []byte, s string) []byte {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' || c == '<' || c == '>' || c == '&' {
			quoted, _ := json.Marshal(s) // a string always can be
			return append(b, quoted...)
		}
	}
	return append(append(append(b, '"'), s...), '"')
}
