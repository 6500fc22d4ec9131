package table

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
	"github.com/xuri/nfp"

	"github.com/heed-np/heed/internal/match"
)

func (r *Reader) openWorkbook(in io.Reader) error {
	book, err := excelize.OpenReader(io.LimitReader(in, MaxWorkbookBytes), excelize.Options{UnzipSizeLimit: MaxWorkbookBytes})
	if book != nil {
		r.closers = append(r.closers, book)
	}
	if err != nil {
		return fmt.Errorf("it is not a whole xlsx workbook of under %d GB (%v); unpack it if it is a zip file, or save it as CSV", MaxWorkbookBytes>>30, err)
	}
	sheets := book.GetSheetList()
	if len(sheets) == 0 {
		return r.errorf(0, "it is a zip file, but not an xlsx workbook; unpack it, or save it as xlsx or CSV")
	}
	if err := plainFormats(book); err != nil {
		return err
	}
	if r.Sheet != "" {
		i, ok := match.NewIndex(sheets).Find(r.Sheet)
		if n, _ := strconv.Atoi(r.Sheet); !ok && n >= 1 && n <= len(sheets) {
			i, ok = n-1, true
		}
		if !ok {
			return r.errorf(0, "no sheet is named %q; give %s one of %q", r.Sheet, sheetOption, sheets)
		}
		sheets = sheets[i : i+1]
	}
	r.typed = true
	return r.chooseSheet(book, sheets)
}

// promise ranks a sheet by the expected names in its header, and then by whether it has any numbers or dates.
func (g *grid) promise() int {
	n := 2 * g.r.matches(g.names)
	if slices.Contains(valueColumns(g.sample), true) {
		n++
	}
	return n
}

// chooseSheet opens the most promising sheet, if there is just one.
func (r *Reader) chooseSheet(book *excelize.File, sheets []string) error {
	var best *grid
	var rivals []string
	for _, sheet := range sheets {
		if visible, _ := book.GetSheetVisible(sheet); !visible && len(sheets) > 1 {
			continue
		}
		rows, err := book.Rows(sheet)
		if err != nil {
			return err
		}
		r.closers = slices.Insert(r.closers, 0, io.Closer(rows))
		g, err := newGrid(r, sheetRecords(rows))
		switch {
		case err != nil:
			return err
		case len(g.sample) == 0:
		case best == nil || g.promise() > best.promise():
			best, rivals = g, []string{sheet}
		case g.promise() == best.promise():
			rivals = append(rivals, sheet)
		}
	}
	switch {
	case best == nil:
		return r.errorf(0, "it is empty")
	case len(rivals) > 1:
		return r.errorf(0, "several sheets could hold the table; give %s one of %q", sheetOption, rivals)
	}
	return best.open()
}

func sheetRecords(rows *excelize.Rows) func() (record, error) {
	line := 0
	return func() (record, error) {
		if line++; !rows.Next() {
			if err := rows.Error(); err != nil {
				return record{}, err
			}
			return record{}, io.EOF
		}
		cells, err := rows.Columns()
		for j, cell := range cells {
			if stamp, ok := strings.CutPrefix(cell, dateTag); ok {
				cells[j] = strings.TrimSuffix(strings.TrimSuffix(stamp, ".000"), " 00:00:00")
			}
		}
		return record{cells, line}, err
	}
}

// dateTag marks the text that plainFormats makes of a date. It is from Unicode's private use area.
const dateTag = "\ue000"

// plainFormats changes the open workbook's number formats, so that its cells come out as their values
// and not as they are shown: dates in ISO form, and numbers with all their digits.
func plainFormats(book *excelize.File) error {
	const noFormat = -1
	replacements := map[string]int{"": noFormat}
	for _, code := range []string{isoFormat, clockFormat, percentFormat} {
		style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &code})
		if err != nil {
			return err
		}
		replacements[code] = *book.Styles.CellXfs.Xf[style].NumFmtID
	}
	codes := map[int]string{}
	for _, format := range book.Styles.NumFmts.NumFmt {
		codes[format.NumFmtID] = format.FormatCode
	}
	for _, style := range book.Styles.CellXfs.Xf {
		// A format such as 000 pads an id, which is then kept as it is shown.
		if id := style.NumFmtID; id != nil && (len(codes[*id]) < 2 || strings.Trim(codes[*id], "0") != "") {
			*id = replacements[plainFormat(*id, codes[*id])]
		}
	}
	return nil
}

const (
	isoFormat     = `"` + dateTag + `"yyyy-mm-dd hh:mm:ss.000`
	clockFormat   = `"` + dateTag + `"hh:mm:ss.000`
	percentFormat = "0.############%" // as in the CSV file that a spreadsheet would save
)

// plainFormat returns the format that stands in for one with the given id and, unless it is built
// in, code. The ids are those of ECMA-376, part 1, 18.8.30.
func plainFormat(id int, code string) string {
	switch {
	case code != "":
	case id == 9, id == 10:
		return percentFormat
	case id >= 18 && id <= 21, id == 32, id == 33, id == 45, id == 47:
		return clockFormat
	case id >= 14 && id <= 22, id >= 27 && id <= 36, id >= 50 && id <= 58:
		return isoFormat
	}
	parser, letters := nfp.NumberFormatParser(), ""
	for _, section := range parser.Parse(code) {
		for _, token := range section.Items {
			switch token.TType {
			case nfp.TokenTypeElapsedDateTimes:
				return ""
			case nfp.TokenTypePercent:
				return percentFormat
			case nfp.TokenTypeDateTimes:
				letters += strings.ToLower(token.TValue)
			}
		}
	}
	switch {
	case letters == "":
		return ""
	case strings.ContainsAny(letters, "hs") && !strings.ContainsAny(letters, "yd"):
		return clockFormat
	}
	return isoFormat
}

// A workbookWriter writes one sheet. Text goes in as text, so it is never taken for a formula.
type workbookWriter struct {
	out         io.Writer
	book        *excelize.File
	sheet       *excelize.StreamWriter
	day, moment int // styles
	rows        int
}

func newWorkbookWriter(out io.Writer) (w *workbookWriter, err error) {
	w = &workbookWriter{out: out, book: excelize.NewFile()}
	if w.day, err = w.book.NewStyle(&excelize.Style{CustomNumFmt: new("yyyy-mm-dd")}); err != nil {
		return nil, err
	}
	if w.moment, err = w.book.NewStyle(&excelize.Style{CustomNumFmt: new("yyyy-mm-dd hh:mm:ss")}); err != nil {
		return nil, err
	}
	w.sheet, err = w.book.NewStreamWriter("Sheet1")
	return w, err
}

func (w *workbookWriter) write(t *Table) error {
	if max(w.rows, 1)+t.rows > MaxSheetRows {
		return fmt.Errorf("an xlsx sheet holds at most %d rows; write CSV or Parquet", MaxSheetRows)
	}
	row := make([]any, len(t.cols))
	if w.rows == 0 {
		for j, c := range t.cols {
			row[j] = c.name
			// A date in too narrow a column is shown as ####.
			if err := w.sheet.SetColWidth(j+1, j+1, w.width(c)); err != nil {
				return err
			}
		}
		if err := w.add(row); err != nil {
			return err
		}
	}
	for i := range t.rows {
		for j, c := range t.cols {
			row[j] = w.cell(c, i)
			if text, ok := row[j].(string); ok && len(text) > excelize.TotalCellChars {
				return c.Errorf(i, "an xlsx cell holds at most %d characters; write CSV or Parquet", excelize.TotalCellChars)
			}
		}
		if err := w.add(row); err != nil {
			return err
		}
	}
	return nil
}

func (w *workbookWriter) width(c *Column) float64 {
	if c.held == Date {
		return 20
	}
	return float64(min(max(len(c.name)+2, 12), 40))
}

func (w *workbookWriter) add(row []any) error {
	w.rows++
	return w.sheet.SetRow("A"+strconv.Itoa(w.rows), row)
}

func (w *workbookWriter) cell(c *Column, row int) any {
	const march1900 = -2203891200 // spreadsheets have no dates before 1900, and miscount its first months
	if c.held == "" {
		if v, ok := c.plainNumber(row); ok {
			return v
		} else if c.Text(row) == "" {
			return nil
		}
		return c.Text(row)
	}
	switch v := c.values[row]; {
	case math.IsNaN(v):
		return nil
	case math.IsInf(v, 0), c.held == Date && v < march1900:
		return c.Text(row)
	case c.held == Number:
		return v
	case math.Mod(v, secondsPerDay) == 0:
		return excelize.Cell{StyleID: w.day, Value: timeOf(v)}
	default:
		return excelize.Cell{StyleID: w.moment, Value: timeOf(v)}
	}
}

func (w *workbookWriter) finish() error {
	if err := w.sheet.Flush(); err != nil {
		return err
	}
	return w.book.Write(w.out)
}
