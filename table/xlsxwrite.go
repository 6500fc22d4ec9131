package table

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A workbookWriter streams one sheet. Text goes in as text, so it is never taken for a formula, and
// numbers keep every digit, so that they still match the input's.
type workbookWriter struct {
	archive *zip.Writer
	sheet   io.Writer
	buf     bytes.Buffer
	rows    int
}

// The styles of cells, in the order of xl/styles.xml. Each time is followed by its form with milliseconds.
const (
	percentStyle = 1 + iota
	dayStyle
	momentStyle
	clockStyle   = momentStyle + 2
	elapsedStyle = clockStyle + 2
)

const (
	schemas     = "http://schemas.openxmlformats.org/"
	mainSpace   = `xmlns="` + schemas + `spreadsheetml/2006/main"`
	linksStart  = `<Relationships xmlns="` + schemas + `package/2006/relationships">`
	linkType    = schemas + "officeDocument/2006/relationships"
	contentType = `ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.`
)

// workbookParts are the least that ECMA-376 and spreadsheets need. The last is left open for the rows.
var workbookParts = [...][2]string{
	{"[Content_Types].xml", `<Types xmlns="` + schemas + `package/2006/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/>
<Override PartName="/xl/workbook.xml" ` + contentType + `sheet.main+xml"/><Override PartName="/xl/styles.xml" ` + contentType + `styles+xml"/>
<Override PartName="/xl/worksheets/sheet1.xml" ` + contentType + `worksheet+xml"/></Types>`},
	{"_rels/.rels", linksStart + `<Relationship Id="rId1" Type="` + linkType + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`},
	{"xl/_rels/workbook.xml.rels", linksStart + `<Relationship Id="rId1" Type="` + linkType + `/worksheet" Target="worksheets/sheet1.xml"/>
<Relationship Id="rId2" Type="` + linkType + `/styles" Target="styles.xml"/></Relationships>`},
	{"xl/workbook.xml", `<workbook ` + mainSpace + ` xmlns:r="` + linkType + `"><sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>`},
	{"xl/styles.xml", styleSheet("0.00%", "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss", "yyyy-mm-dd hh:mm:ss.000", "hh:mm:ss", "hh:mm:ss.000", "[h]:mm:ss", "[h]:mm:ss.000")},
	{"xl/worksheets/sheet1.xml", `<worksheet ` + mainSpace + `>`},
}

func styleSheet(codes ...string) string {
	const firstCustom, plain = 164, `fontId="0" fillId="0" borderId="0"`
	var formats, styles []byte
	for i, code := range codes {
		formats = fmt.Appendf(formats, `<numFmt numFmtId="%d" formatCode="%s"/>`, firstCustom+i, code)
		styles = fmt.Appendf(styles, `<xf numFmtId="%d" %s xfId="0" applyNumberFormat="1"/>`, firstCustom+i, plain)
	}
	return fmt.Sprintf(`<styleSheet %s><numFmts count="%d">%s</numFmts><fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>
<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>
<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders><cellStyleXfs count="1"><xf numFmtId="0" %s/></cellStyleXfs>
<cellXfs count="%d"><xf numFmtId="0" %[4]s xfId="0"/>%[6]s</cellXfs>
<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`, mainSpace, len(codes), formats, plain, len(codes)+1, styles)
}

func (w *workbookWriter) start(t *Table) (err error) {
	for _, part := range workbookParts {
		if w.sheet, err = w.archive.Create(part[0]); err != nil {
			return err
		} else if _, err = io.WriteString(w.sheet, xml.Header+part[1]); err != nil {
			return err
		}
	}
	var widths []byte
	for j, c := range t.cols {
		width := min(max(len(c.name)+2, 12), 40)
		if c.held == Date { // in too narrow a column it is shown as ####
			width = 24
		}
		widths = fmt.Appendf(widths, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, j+1, width)
	}
	if len(widths) > 0 {
		fmt.Fprintf(&w.buf, "<cols>%s</cols>", widths)
	}
	w.buf.WriteString("<sheetData>")
	return w.write(t.header())
}

func (w *workbookWriter) write(t *Table) error {
	if max(w.rows, 1)+t.rows > MaxSheetRows || len(t.cols) > MaxColumns {
		return fmt.Errorf("an xlsx sheet holds at most %d rows and %d columns; write CSV or Parquet", MaxSheetRows, MaxColumns)
	} else if w.sheet == nil {
		if err := w.start(t); err != nil {
			return err
		}
	}
	for row := range t.rows {
		w.rows++
		line := strconv.Itoa(w.rows)
		w.buf.WriteString(`<row r="` + line + `">`)
		for j, c := range t.cols {
			if c.isNull(row) {
				continue
			}
			w.buf.Write(append(appendColumnName(append(w.buf.AvailableBuffer(), `<c r="`...), j), line...))
			if err := w.cell(c, row); err != nil {
				return err
			}
		}
		w.buf.WriteString("</row>")
		if _, err := w.buf.WriteTo(w.sheet); err != nil {
			return err
		}
	}
	return nil
}

// appendColumnName spells 0 as A, and 26 as AA.
func appendColumnName(b []byte, j int) []byte {
	if j >= 26 {
		b = appendColumnName(b, j/26-1)
	}
	return append(b, 'A'+byte(j%26))
}

// unwritable matches what XML cannot hold, and text that would be taken for the escape of it.
var unwritable = regexp.MustCompile("[\x00-\x08\x0b\x0c\x0e-\x1f]|" + escapePattern.String())

// cell writes the rest of a cell, from the end of its reference.
func (w *workbookWriter) cell(c *Column, row int) error {
	if v, style, ok := sheetNumber(c, row); ok {
		b := append(w.buf.AvailableBuffer(), `" s="`...)
		if b = strconv.AppendInt(b, int64(style), 10); c.traits.class() == hasBoolean {
			b = append(b, `" t="b`...)
		}
		if b = append(b, `"><v>`...); math.Abs(v) < 1e15 {
			b = appendNumber(b, v)
		} else { // or it would be read back as an integer
			b = strconv.AppendFloat(b, v, 'E', -1, 64)
		}
		w.buf.Write(append(b, "</v></c>"...))
		return nil
	}
	const mostCharacters = 32767
	text := c.Text(row)
	if c.held == Date {
		text = string(c.appendTime(nil, row))
	} else if len(text) > mostCharacters && utf8.RuneCountInString(text) > mostCharacters {
		return c.Errorf(row, "an xlsx cell holds at most %d characters; write CSV or Parquet", mostCharacters)
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == '_' }) {
		text = unwritable.ReplaceAllStringFunc(text, func(s string) string { return fmt.Sprintf("_x%04X_%s", s[0], s[1:]) })
	}
	w.buf.WriteString(`" t="inlineStr"><is><t xml:space="preserve">`)
	err := xml.EscapeText(&w.buf, asBytes(text))
	w.buf.WriteString("</t></is></c>")
	return err
}

// sheetNumber returns the number that stands for a cell, and its style, unless it must be text.
func sheetNumber(c *Column, row int) (v float64, style int, ok bool) {
	millis := min(c.traits.decimals(), 1)
	switch class := c.traits.class(); {
	case c.held == duration:
		return c.values[row] / secondsPerDay, elapsedStyle + millis, true
	case c.held == Date && c.traits&hasDay == 0:
		return c.values[row] / secondsPerDay, clockStyle + millis, true
	case c.held == Date:
		if style = momentStyle + millis; c.traits&hasClock == 0 {
			style = dayStyle
		}
		return c.values[row]/secondsPerDay + serialOf1970, style, c.traits&hasEarly == 0
	case class == hasBoolean && c.boolean(row):
		return 1, 0, true
	case class == hasPercent:
		v, _ = strconv.ParseFloat(strings.TrimSuffix(c.Text(row), "%")+"e-2", 64)
		return v, percentStyle, true
	case class == numeric && c.traits&hasLong == 0:
		v = c.number(row)
		return v, 0, !math.IsInf(v, 0)
	}
	return 0, 0, c.traits.class() == hasBoolean
}

func (w *workbookWriter) finish() error {
	if err := w.write(&Table{}); err != nil {
		return err
	} else if _, err := io.WriteString(w.sheet, "</sheetData></worksheet>"); err != nil {
		return err
	}
	return w.archive.Close()
}
