package table_test

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/heed-np/heed/table"
)

// saved writes the texts to the files a, b and so on, in a new working folder.
func saved(t *testing.T, texts ...string) (paths []string) {
	t.Chdir(t.TempDir())
	for i, text := range texts {
		paths = append(paths, string(rune('a'+i)))
		must(0, os.WriteFile(paths[i], []byte(text), 0o666))
	}
	return paths
}

func streamed(paths []string, o table.Options) (chunks []*table.Table) {
	files := must(table.OpenFiles(paths, o))
	defer files.Close()
	for chunk, err := files.Next(); err != io.EOF; chunk, err = files.Next() {
		chunks = append(chunks, must(chunk, err))
	}
	return chunks
}

func TestFilesKeepTheirOwnSpelling(t *testing.T) {
	typed := must(table.New(table.Floats("v", []float64{1.234}), table.Dates("day", []float64{86400}), table.Ints("n", []int{7})))
	paths := saved(t, written(".parquet", typed), "day;v\n13/01/2019;0,5\n01/02/2019;1.234\n", "[]",
		gzipped("V,note, Day\n0.5,hi,01/13/2019\n1.234,ho,01/02/2019\n"))
	o := table.Options{Required: []string{"day", "v"}}
	all := must(table.ReadFiles(paths, o))
	wantText(t, understood(all, nil), `number v: 1.234|0.5|1234|0.5|1.234
date day: 1970-01-02|2019-01-13|2019-02-01|2019-01-13|2019-01-02
number n: 7|NaN|NaN|NaN|NaN
label note: |||hi|ho`)
	some := all.Select([]int{4, 2})
	wantText(t, fmt.Sprint(must(column(some, "v").Floats(number))), "[1.234 1234]")
	wantText(t, some.Errorf(1, "odd").Error(), "b, row 3: odd")

	chunks := streamed(paths, o)
	wantText(t, fmt.Sprint(must(column(chunks[1], "v").Floats(number))), "[0.5 1234]")
	wantText(t, written(".csv", chunks...), written(".csv", all))
	wantText(t, written(".csv", must(read(written(".parquet", chunks...)))), written(".csv", all))
}

func TestFaultsInOneOfSeveralFiles(t *testing.T) {
	paths := saved(t, "t,T\n1,2\n3,4\n", "T,t\n5,6\n7,oops\n", "T,u\n8,9\n")
	wantText(t, written(".csv", must(table.ReadFiles([]string{"c", "a"}, table.Options{}))), "T,u,t\n8,9,\n2,,1\n4,,3\n")
	_, err := column(must(table.ReadFiles(paths, table.Options{})), "t").Floats(number)
	wantError(t, err, `b, row 3, column "t": "oops"`)

	_, err = table.ReadFiles(paths, table.Options{Required: []string{"u"}})
	wantError(t, err, `a: no column is named "u"`)
	_, err = table.OpenFiles(paths, table.Options{Required: []string{"u"}})
	wantError(t, err, `a: no column is named "u"`)

	must(table.ReadFiles(paths, table.Options{MaxRows: 5}))
	_, err = table.ReadFiles(paths, table.Options{MaxRows: 4})
	wantError(t, err, "c: there are more than 4 rows in all")
}

func TestTooManyRowsAreRefusedWhileReading(t *testing.T) {
	in := strings.NewReader("x,y\n" + strings.Repeat("1,2\n", 1e6))
	_, err := table.ReadFrom(in, "t.csv", table.Options{MaxRows: 20000})
	wantError(t, err, "more than 20000 rows")
	if in.Len() < 2e6 {
		t.Errorf("only %d bytes were left unread", in.Len())
	}
}
