package table

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/xuri/nfp"
)

// A sheet reads the rows of a worksheet. It gives each cell's stored value, whatever its format shows.
type sheet struct {
	*workbook
	in   *xml.Decoder
	rec  record
	cell sheetCell // the open one
	text *[]byte   // where character data goes
}

type sheetCell struct {
	column, style                int
	kind                         string
	value                        []byte
	formula, hasValue, phonetics bool
}

// noResult marks a formula whose result the file does not hold.
const noResult = ^traits(0)

func (s *sheet) next() (record, error) {
	for {
		token, err := s.in.Token()
		switch token := token.(type) {
		case xml.StartElement:
			err = s.start(token)
		case xml.CharData:
			if s.text != nil {
				*s.text = append(*s.text, token...)
			}
		case xml.EndElement:
			switch s.text = nil; token.Name.Local {
			case "rPh":
				s.cell.phonetics = false
			case "c":
				err = s.endCell()
			case "row":
				return s.rec, nil
			}
		}
		if err == io.EOF {
			return record{}, err
		} else if err != nil {
			return record{}, fmt.Errorf("the sheet is damaged near row %d (%v); save it again", s.rec.line, err)
		}
	}
}

// start follows ECMA-376, part 1, 18.3.1. Rows and cells without a reference follow the one before.
func (s *sheet) start(e xml.StartElement) (err error) {
	switch c := &s.cell; e.Name.Local {
	case "row":
		s.rec, c.column = record{cells: s.rec.cells[:0], traits: s.rec.traits[:0], line: s.rec.line + 1}, 0
		for _, a := range e.Attr {
			if a.Name.Local == "r" {
				s.rec.line, err = strconv.Atoi(a.Value)
			}
		}
	case "c":
		*c = sheetCell{column: c.column + 1, value: c.value[:0]}
		for i := 0; i < len(e.Attr) && err == nil; i++ {
			switch a := e.Attr[i]; a.Name.Local {
			case "r":
				c.column = 0
				for _, letter := range a.Value[:min(countLetters(a.Value), 4)] {
					c.column = 26*c.column + int(letter|0x20-'a'+1)
				}
			case "s":
				c.style, err = strconv.Atoi(a.Value)
			case "t":
				c.kind = a.Value
			}
		}
	case "f":
		c.formula = true
	case "rPh":
		c.phonetics = true
	case "v", "t":
		if !c.phonetics && (e.Name.Local == "t") == (c.kind == "inlineStr") {
			s.text, c.hasValue = &c.value, true
		}
	}
	return err
}

func (s *sheet) endCell() error {
	text, t, err := s.cellText(&s.cell)
	if err != nil || text == "" {
		return err
	} else if s.cell.column < 1 || s.cell.column > MaxColumns {
		return errors.New("a cell is outside the sheet")
	}
	if t == hasText && IsMissing(strings.TrimSpace(text)) {
		t = 0
	}
	for len(s.rec.cells) < s.cell.column {
		s.rec.cells, s.rec.traits = append(s.rec.cells, ""), append(s.rec.traits, 0)
	}
	s.rec.cells[s.cell.column-1], s.rec.traits[s.cell.column-1] = text, t
	return nil
}

func (s *sheet) cellText(c *sheetCell) (string, traits, error) {
	value := string(c.value)
	switch {
	// Programs that cannot calculate store nothing, or store 0 and ask for the workbook to be recalculated.
	case c.formula && (!c.hasValue || value == "" && c.kind != "str" || value == "0" && s.stale):
		return "=", noResult, nil
	case value == "":
		return "", 0, nil
	case c.kind == "s":
		i, err := strconv.Atoi(strings.TrimSpace(value))
		if err != nil || i < 0 || i >= len(s.texts) {
			return "", 0, errors.New("a cell's text is missing")
		}
		return s.texts[i], hasText, nil
	case c.kind == "b" && (value == "1" || value == "true"):
		return "TRUE", hasBoolean, nil
	case c.kind == "b":
		return "FALSE", hasBoolean, nil
	case c.kind == "d" && strings.HasPrefix(value, "P"):
		return value, hasDuration, nil
	case c.kind == "d":
		return value, hasDate, nil
	}
	v, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	if err != nil || c.kind != "" && c.kind != "n" {
		return unescape(value), hasText, nil
	}
	var style numberStyle
	if c.style >= 0 && c.style < len(s.styles) {
		style = s.styles[c.style]
	}
	text, t := style.spell(v, s.date1904)
	return text, t, nil
}

// A numberStyle is what a number format says of a value's meaning. Its rounding is ignored.
type numberStyle struct {
	traits traits // hasPercent, hasDuration, or hasDate with or without hasDay
	width  int    // to which a format such as 000 pads an id
}

// newNumberStyle takes a format's id and, unless it is built in, code. The ids are those of ECMA-376,
// part 1, 18.8.30.
func newNumberStyle(id int, code string) numberStyle {
	switch {
	case code != "" && strings.Trim(code, "0") == "":
		return numberStyle{width: len(code)}
	case code != "":
	case id == 9, id == 10:
		code = "0%"
	case id == 46:
		code = "[h]"
	case id >= 18 && id <= 21, id == 32, id == 33, id == 45, id == 47:
		code = "h"
	case id >= 14 && id <= 22, id >= 27 && id <= 36, id >= 50 && id <= 58:
		code = "d"
	}
	parser, letters := nfp.NumberFormatParser(), ""
	for _, section := range parser.Parse(cmp.Or(code, "0")) {
		for _, token := range section.Items {
			switch token.TType {
			case nfp.TokenTypeElapsedDateTimes:
				return numberStyle{traits: hasDuration}
			case nfp.TokenTypePercent:
				return numberStyle{traits: hasPercent}
			case nfp.TokenTypeDateTimes:
				letters += strings.ToLower(token.TValue)
			}
		}
	}
	switch {
	case letters == "":
		return numberStyle{}
	case strings.ContainsAny(letters, "hs") && !strings.ContainsAny(letters, "yd"):
		return numberStyle{traits: hasDate}
	}
	return numberStyle{traits: hasDate | hasDay}
}

// spell returns a stored number as the text that means the same.
func (s numberStyle) spell(v float64, date1904 bool) (string, traits) {
	const lastDay = 2958465 // 31 December 9999
	var buf [32]byte
	// Spreadsheets resolve milliseconds; the digits after those are the noise of counting in days.
	seconds := math.Round(v*secondsPerDay*1e3) / 1e3
	switch {
	case s.traits == hasPercent:
		return shiftPoint(strconv.FormatFloat(v, 'f', -1, 64), 2) + "%", hasPercent
	case math.Abs(v) >= 1e15:
		return string(appendNumber(buf[:0], v)), hasFloat
	case s.width > 1 && v >= 0 && v < math.Pow10(s.width-1) && v == math.Trunc(v):
		return fmt.Sprintf("%0*d", s.width, int64(v)), hasText
	case s.traits == 0 || !(math.Abs(v) < lastDay+1):
		return string(appendNumber(buf[:0], v)), 0
	case s.traits != hasDuration && seconds >= 0 && seconds < secondsPerDay && (s.traits == hasDate || !date1904):
		return string(appendOwnTime(buf[:0], seconds, hasClock)), hasDate
	case s.traits == hasDuration || s.traits == hasDate && v < 1e4: // h:mm shows 25:00 as 1:00
		return string(appendOwnTime(buf[:0], seconds, hasDuration)), hasDuration
	case date1904:
		seconds += 1462 * secondsPerDay
	case v >= 1 && v < 60: // spreadsheets count a 29 February 1900
		seconds += secondsPerDay
	}
	return string(appendOwnTime(buf[:0], math.Round((seconds-serialOf1970*secondsPerDay)*1e3)/1e3, hasDay)), hasDate
}
