package table_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/heed-np/heed/table"
)

func TestAColumnHasOneType(t *testing.T) {
	for cells, want := range map[string]string{
		"1.25|1.50|NA":        "1.25 1.50 null",
		"1|007":               `"1" "007"`,
		"1|n.d.|NA":           `"1" "n.d." "NA"`,
		"1|1e5":               `"1" "1e5"`,
		"1|12345678901234567": `"1" "12345678901234567"`,
		"True|FALSE|":         "true false null",
		"true|1":              `"true" "1"`,
	} {
		lines := written(".jsonl", must(table.New(cellsOf(cells))))
		wantText(t, strings.TrimSpace(strings.NewReplacer(`{"v":`, "", "}\n", " ").Replace(lines)), want)
	}
	wantText(t, written(".jsonl", must(read("v;w\n1.234;0,5\n"))), `{"v":"1.234","w":"0,5"}`+"\n")

	mixed := must(read("k,cost\n1,1.25\n2,1.50\n"))
	book := must(excelize.OpenReader(strings.NewReader(written(".xlsx", mixed))))
	wantText(t, fmt.Sprint(must(book.GetCellType("Sheet1", "B3")) == excelize.CellTypeUnset, must(book.GetCols("Sheet1"))[1]), "true [cost 1.25 1.5]")
	wantText(t, storedIn(written(".parquet", must(table.New(column(mixed, "cost"))))), storedIn(parquetOf(parquet.Leaf(parquet.DoubleType), 1.25, 1.5)))
}

func TestJSONGetsItsValuesBack(t *testing.T) {
	const rows = `{"id":9007199254740993,"f":1.0,"b":true,"s":"","n":"12","list":[1,{"a":2}],"at":1546473600000}` + "\n"
	var b strings.Builder
	w := must(table.NewWriter(&b, ".jsonl"))
	w.Declare("id", table.Format{Kind: table.Label})
	w.Declare("at", date)
	must(0, w.Write(must(read(rows))))
	wantText(t, b.String(), rows)
}

func TestTimesInAColumnAreSpeltAlike(t *testing.T) {
	const evening, midnight = 1549044000, 1549065600
	naive := parquet.TimestampAdjusted(parquet.Millisecond, false)
	for want, data := range map[string]*table.Table{
		"2019-02-01T18:00:00Z 2019-02-02T00:00:00Z": must(table.New(table.Dates("v", []float64{evening, midnight}))),
		"2019-02-02":           must(table.New(table.Dates("v", []float64{midnight}))),
		"2019-02-02T00:00:00Z": must(table.New(table.Dates("v", []float64{midnight}).Every(3600))),
		"2019-02-01 18:00:00.25 2019-02-02 00:00:00.00":     must(read(parquetOf(naive, int64(evening*1e3+250), int64(midnight*1e3)))),
		"2019-02-01 18:00:00 2019-02-02 00:00:00":           must(read(book(43497.75, 22, 43498, 22), table.Options{Columns: []string{"v"}})),
		"00:00:00 00:00:02":                                 must(read(parquetOf(parquet.TimeAdjusted(parquet.Millisecond, false), int32(0), int32(2000)))),
		"0 days 00:00:00 1 days 01:00:00 -1 days +22:30:00": must(table.New(table.Durations("v", []float64{0, 90000, -5400}))),
	} {
		wantText(t, strings.Join(strings.Fields(written(".csv", data))[1:], " "), want)
		wantText(t, strings.TrimSpace(strings.NewReplacer(`{"v":"`, "", "\"}\n", " ").Replace(written(".jsonl", data))), want)
	}
}

// converted streams a reader to a format, and reads that back.
func converted(r *table.Reader, name string) (*table.Table, error) {
	defer r.Close()
	var b strings.Builder
	w := must(table.NewWriter(&b, name))
	w.Declare("at", date)
	for chunk, err := r.Next(); err != io.EOF; chunk, err = r.Next() {
		if err := w.Write(must(chunk, err)); err != nil {
			return nil, err
		}
	}
	must(0, w.Close())
	return read(b.String())
}

func TestTheLastRowOfAFileCountsTowardsItsTypes(t *testing.T) {
	start := "n,note,at\n" + strings.Repeat("1,2,2019-02-01\n", 9000)
	path := saved(t, start+"1.5,late,2019-02-01 18:00\n")[0]
	for _, name := range []string{".jsonl", ".xlsx", ".parquet"} {
		first := written(".jsonl", must(converted(must(table.Open(path)), name)).Select([]int{0}))
		wantText(t, strings.Replace(first, "1.0", "1", 1), `{"n":1,"note":"2","at":"2019-02-01 00:00:00"}`+"\n")

		// A pipe cannot be read twice.
		piped := must(converted(must(table.NewReader(strings.NewReader(start+"1.5,3,2019-02-01 18:00\n"), "pipe")), name))
		wantText(t, understood(piped.Select([]int{9000}), nil), "number n: 1.5\nnumber note: 3\ndate at: 2019-02-01T18:00:00Z")
		_, err := converted(must(table.NewReader(strings.NewReader(start+"1,late,2019-02-01\n"), "pipe")), name)
		wantError(t, err, `pipe, row 9002, column "note"`, "write CSV")
	}
}
