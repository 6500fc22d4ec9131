package table_test

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/heed-np/heed/table"
)

func TestRoundedNumbers(t *testing.T) {
	for _, c := range []struct {
		value, step float64
		want        string
	}{
		{3.14159, 0.01, "3.14"}, {3.14159, 0.009, "3.142"}, {-0.0512, 0.01, "-0.05"}, {-0.001, 0.01, "0"},
		{1e9 + 0.01234, 1e-4, "1000000000.0123"}, {123456.7, 500, "123457"}, {2.5, 1e-3, "2.5"}, {0.1 + 1e-13, 0, "0.1000000000001"},
		{1.23456e-20, 2e-23, "1.235e-20"}, {1e300, 1, "1e+300"}, {nan, 1, ""}, {math.Inf(-1), 1, "-Inf"},
	} {
		wantText(t, table.Rounded("y", []float64{c.value}, []float64{c.step}).Text(0), c.want)
	}
}

func TestFormulasStayText(t *testing.T) {
	labels := []string{"=1+1", "+a", "-1+2", "@x", "'=1", "a;=1", "-1.5", "-", "'tis", "<script>"}
	data := must(table.New(table.Strings("=name", labels), table.Floats("y", []float64{-1, 0, 0, 0, 0, 0, 0, 0, 0, 0})))
	wantText(t, written(".csv", data), "'=name,y\n'=1+1,-1\n'+a,0\n'-1+2,0\n'@x,0\n''=1,0\n\"a;=1\",0\n-1.5,0\n-,0\n'tis,0\n<script>,0\n")
	for _, name := range []string{".csv", ".xlsx"} {
		got, _ := column(must(read(written(name, data))), "=name").Labels()
		wantText(t, fmt.Sprint(got), fmt.Sprint(labels))
	}
	book := must(excelize.OpenReader(strings.NewReader(written(".xlsx", data))))
	if must(book.GetCellFormula("Sheet1", "A2")) != "" || must(book.GetCellType("Sheet1", "A2")) != excelize.CellTypeInlineString {
		t.Error("=1+1 is not plain text in the workbook")
	}
}

func TestTypedFormatsStoreWhatIsDeclared(t *testing.T) {
	data := must(read("id;x;day;note\n12;1,5;13.1.2019;007\n"))
	write := func(name string) *bytes.Reader {
		var b bytes.Buffer
		w := must(table.NewWriter(&b, name))
		w.Declare("ID", table.Format{Kind: table.Label})
		w.Declare("x", number)
		w.Declare("day", date)
		must(0, w.Write(must(data.With(table.Ints("n", []int{3})))))
		must(0, w.Close())
		return bytes.NewReader(b.Bytes())
	}
	var lines strings.Builder
	must(write(".jsonl").WriteTo(&lines))
	wantText(t, lines.String(), `{"id":"12","x":1.5,"day":"2019-01-13","note":"007","n":3}`+"\n")

	type row struct {
		ID  string    `parquet:"id,optional"`
		X   float64   `parquet:"x,optional"`
		Day time.Time `parquet:"day,optional,timestamp(microsecond)"`
		N   int64     `parquet:"n,optional"`
	}
	file := write(".parquet")
	wantText(t, fmt.Sprint(must(parquet.Read[row](file, file.Size()))), "[{12 1.5 2019-01-13 00:00:00 +0000 UTC 3}]")
	wantText(t, fmt.Sprint(must(must(excelize.OpenReader(write(".xlsx"))).GetRows("Sheet1"))), "[[id x day note n] [12 1.5 2019-01-13 007 3]]")
}

func TestAFileAppearsWholeOrNotAtAll(t *testing.T) {
	path := filepath.Join(t.TempDir(), "OUT.CSV.GZ")
	must(0, must(read(clean)).Write(path))
	w := must(table.Create(path))
	must(0, w.Write(must(read("a\n1\n"))))
	wantError(t, w.Write(must(read("b\n1\n"))), "the first had")
	w.Discard()
	wantText(t, understood(table.Read(path)), meaning)

	_, err := table.Create(filepath.Join(filepath.Dir(path), "out.xls"))
	wantError(t, err, ".xlsx")
	if files := must(os.ReadDir(filepath.Dir(path))); len(files) != 1 {
		t.Errorf("left %v", files)
	}
}

func TestWorkbookCellsAreReadByValue(t *testing.T) {
	book := excelize.NewFile()
	put := func(cell string, value any, style excelize.Style) {
		must(0, book.SetCellValue("Sheet1", cell, value))
		must(0, book.SetCellStyle("Sheet1", cell, cell, must(book.NewStyle(&style))))
	}
	put("B1", "Readings", excelize.Style{})
	must(0, book.SetSheetRow("Sheet1", "B3", &[]string{"id", "day", "y", "clock"}))
	put("B4", 7, excelize.Style{CustomNumFmt: new("000")})
	put("C4", 43468, excelize.Style{NumFmt: 14})
	put("D4", 1234.56789012345, excelize.Style{NumFmt: 3})
	put("E4", 0.5625, excelize.Style{NumFmt: 20})
	put("B6", "012", excelize.Style{NumFmt: 49})
	put("C6", 43469.5625, excelize.Style{CustomNumFmt: new("[$-407]d. mmm")})
	put("D6", 12.5, excelize.Style{NumFmt: 1})
	file := func() string { return must(book.WriteToBuffer()).String() }
	const want = "label id: 007|012\ndate day: 2019-01-03|2019-01-04T13:30:00Z\nnumber y: 1234.56789012345|12.5\ndate clock: 1970-01-01T13:30:00Z|NaN"
	wantText(t, understood(read(file())), want)
	wantText(t, fmt.Sprint(must(read(file())).Line(1)), "6")

	must(book.NewSheet("Notes"))
	must(0, book.SetCellValue("Notes", "A1", "Scales were reset"))
	wantText(t, understood(read(file())), want)
	must(0, book.SetCellValue("Notes", "A2", 3))
	_, err := read(file())
	wantError(t, err, "--sheet", `"Notes"`)
	for _, o := range []table.Options{{Sheet: "sheet1"}, {Sheet: "1"}, {Expect: []string{"y"}}} {
		wantText(t, understood(read(file(), o)), want)
	}
	_, err = read(file(), table.Options{Sheet: "Data"})
	wantError(t, err, `no sheet is named "Data"`)

	must(0, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)}))
	wantText(t, column(must(read(file(), table.Options{Sheet: "1"})), "day").Text(0), "2023-01-04")
}

func TestParquetTypes(t *testing.T) {
	type row struct {
		ID    int64     `parquet:"id"`
		Small float32   `parquet:"small"`
		Price int64     `parquet:"price,decimal(2:10)"`
		Wide  [9]byte   `parquet:"wide,decimal(1:20)"`
		Day   int32     `parquet:"day,date"`
		At    time.Time `parquet:"at,timestamp(nanosecond)"`
		List  []int32   `parquet:"list,list"`
		Flag  bool      `parquet:"flag"`
		Site  string    `parquet:"site,dict,zstd"`
		Count *uint32   `parquet:"count,optional"`
	}
	at := time.Date(2019, 1, 3, 0, 0, 1, 5e8, time.UTC)
	minus := [9]byte(new(big.Int).Sub(new(big.Int).Lsh(big.NewInt(1), 72), big.NewInt(15)).Bytes())
	var b bytes.Buffer
	must(0, parquet.Write(&b, []row{
		{1, 0.1, -1250, minus, 17899, at, []int32{1}, true, "a", new(uint32(4e9))},
		{1<<53 + 1, 2, 5, [9]byte{8: 3}, 0, at, nil, false, "a", nil},
	}, parquet.MaxRowsPerRowGroup(1)))
	data := must(read(b.String()))
	wantText(t, written(".csv", data), "id,small,price,wide,day,at,flag,site,count\n"+
		"1,0.1,-12.5,-1.5,2019-01-03,2019-01-03T00:00:01.5Z,true,a,4000000000\n"+
		"9007199254740993,2,0.05,0.3,1970-01-01,2019-01-03T00:00:01.5Z,false,a,\n")
	_, err := read(b.String(), table.Options{Expect: []string{"list"}})
	wantError(t, err, "holds lists")
}
