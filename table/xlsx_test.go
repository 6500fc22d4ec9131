package table_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/heed-np/heed/table"
)

// book returns a workbook whose column "v" has the values, each in the format after it.
func book(valuesAndFormats ...any) string {
	f := excelize.NewFile()
	must(0, f.SetSheetRow("Sheet1", "A1", &[]string{"k", "v"}))
	for i := 0; i < len(valuesAndFormats); i += 2 {
		row, style := i/2+2, excelize.Style{}
		if code, ok := valuesAndFormats[i+1].(string); ok {
			style.CustomNumFmt = &code
		} else {
			style.NumFmt = valuesAndFormats[i+1].(int)
		}
		cell := fmt.Sprint("B", row)
		must(0, f.SetSheetRow("Sheet1", fmt.Sprint("A", row), &[]any{row, valuesAndFormats[i]}))
		must(0, f.SetCellStyle("Sheet1", cell, cell, must(f.NewStyle(&style))))
	}
	return must(f.WriteToBuffer()).String()
}

// edited changes the parts of a workbook whose names hold part. With no pairs to replace, it drops them.
func edited(file, part string, pairs ...string) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for _, f := range must(zip.NewReader(strings.NewReader(file), int64(len(file)))).File {
		text := string(must(io.ReadAll(must(f.Open()))))
		if strings.Contains(f.Name, part) && len(pairs) == 0 {
			continue
		} else if strings.Contains(f.Name, part) {
			text = strings.NewReplacer(pairs...).Replace(text)
		}
		must(io.WriteString(must(w.Create(f.Name)), text))
	}
	must(0, w.Close())
	return b.String()
}

// withCell returns a workbook whose only value in column "v" is the given XML.
func withCell(cell string) string {
	return edited(book(77, 0), "sheet1", `<c r="B2"><v>77</v></c>`, cell)
}

func meaningOfV(file string) string {
	return strings.TrimPrefix(understood(read(file, table.Options{Columns: []string{"v"}})), "error: t.csv, ")
}

func TestFormatsNeverChangeAStoredValue(t *testing.T) {
	for want, file := range map[string]string{
		"date v: 2019-01-31T10:00:00.1Z|2019-01-31T23:59:59.999Z": book(43496.41666782407, 22, 43496.99999998843, "yyyy-mm-dd"),
		"date v: 2019-01-31T23:00:00Z|2019-02-01T01:00:00Z":       book(43496.95833333334, 20, 43497.04166666666, "mm:ss"),
		"date v: 1900-02-28|1900-03-01|1899-12-29":                book(59, 14, 61, 14, -1, 14),
		"number v: 7.46|0.4|7|-7.5":                               book(7.46, "00", 0.4, "000", 7, "00", -7.5, "000"),
		"number v: 1234567.891|0.001|5":                           book(1234567.891, `#,##0,"k"`, 0.001, "# ?/?", 5, `0"%"`),
		"number v: 7|0.001|-1250|0":                               book(0.07, 9, 0.00001, "0.0%", -12.5, 10, 0, 0),
		"number v: 90000|1800|-5400":                              book(25.0/24, 46, 0.5/24, "[mm]:ss", -0.0625, "[h]:mm"),
		"number v: 82800|90000":                                   book(23.0/24, 20, 25.0/24, 20),
		"number v: 0.1276104670486108":                            withCell(`<c><v>1.276104670486108E-1</v></c>`),
		"date v: 2019-01-31T10:00:00Z":                            withCell(`<c r="B2" t="d"><v>2019-01-31T10:00:00</v></c>`),
		"label v: ab\rc":                                          withCell(`<c r="B2" t="inlineStr"><is><r><t>a</t></r><r><t>b_x000D_c</t></r><rPh><t>z</t></rPh></is></c>`),
		"number v: 1.5":                                           edited(book(1.5, 0), "styles"),
	} {
		wantText(t, meaningOfV(file), want)
	}
	_, err := column(must(read(book(1.5, 46))), "v").Floats(number)
	wantError(t, err, "holds durations")
}

func TestPercentAndPlainCellsInOneColumnAreAnError(t *testing.T) {
	for _, plain := range []float64{0.13, 13} {
		if got := meaningOfV(book(0.12, 9, plain, 0)); !strings.HasPrefix(got, `row 3, column "v"`) || !strings.Contains(got, "among percentages") {
			t.Error(got)
		}
	}
}

func TestFormulasNeedAStoredResult(t *testing.T) {
	const zero = `<c r="B2"><f>A2*2</f><v>0</v></c>`
	uncalculated := edited(withCell(zero), "workbook.xml", "<calcPr ", `<calcPr fullCalcOnLoad="1" `)
	for _, file := range []string{withCell(`<c r="B2"><f>A2*2</f><v/></c>`), withCell(`<c r="B2" t="str"><f>A2*2</f></c>`), uncalculated} {
		_, err := read(file)
		wantError(t, err, `row 2, column "v"`, "no stored result", "save it")
		wantText(t, understood(read(file, table.Options{Columns: []string{"k"}})), "number k: 2")
	}
	wantText(t, meaningOfV(withCell(zero)), "number v: 0")
	wantText(t, meaningOfV(withCell(`<c r="B2" t="str"><f>""</f><v></v></c>`)), "number v: NaN")
}

func TestADamagedWorkbookIsRefused(t *testing.T) {
	file := written(".xlsx", must(read("k,v\n"+strings.Repeat("a,1\n", 264)+"R,2\n"+strings.Repeat("a,1\n", 35))))
	for _, pairs := range [][]string{{">R<", ">R&D<"}, {"<v>2</v>", "<v>2"}, {"</sheetData></worksheet>", ""}, {`"0"><v>2<`, `"0" t="s"><v>2<`}, nil} {
		_, err := read(edited(file, "sheet1", pairs...))
		wantError(t, err, "damaged")
	}
	_, err := read(edited(book("a", 0), "sharedStrings", ">a<", ">a&<"))
	wantError(t, err, "not a whole xlsx")
}

func TestAWorkbookGetsItsCellsBack(t *testing.T) {
	for want, file := range map[string]string{
		"[0.07 0.125] [7.00% 12.50%]":                                book(0.07, 9, 0.125, 10),
		"[43497.75 43498] [2019-02-01 18:00:00 2019-02-02 00:00:00]": book(43497.75, 22, 43498, 14),
		"[1.25 0.5] [30:00:00 12:00:00]":                             book(1.25, 46, 0.5, 46),
		"[1 0] [TRUE FALSE]":                                         book(true, 0, false, 0),
		"[007 _x0041_\x01] [007 _x0041_\x01]":                        edited(book(7, "000", "z", 0), "sharedStrings", ">z<", ">_x005F_x0041__x0001_<"),
	} {
		out := must(excelize.OpenReader(strings.NewReader(written(".xlsx", must(read(file))))))
		stored, shown := must(out.GetCols("Sheet1", excelize.Options{RawCellValue: true})), must(out.GetCols("Sheet1"))
		wantText(t, fmt.Sprint(stored[1][1:], shown[1][1:]), want)
	}
}
