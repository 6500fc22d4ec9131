package table_test

import (
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/heed-np/heed/table"
)

func TestMain(m *testing.M) {
	// The same cases on every run, unless the command line asks for others.
	must(0, flag.Set("rapid.seed", "1"))
	must(0, flag.Set("rapid.nofailfile", "true"))
	os.Exit(m.Run())
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	for _, name := range []string{".csv", ".tsv.gz", ".jsonl", ".parquet", ".xlsx"} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			n := rapid.IntRange(1, 12).Draw(t, "rows")
			value := rapid.OneOf(rapid.Float64Range(-1e300, 1e300), rapid.Just(nan))
			if name == ".xlsx" { // which keeps 15 digits
				value = rapid.Map(rapid.Int64Range(-1e14, 1e14), func(n int64) float64 { return float64(n) / 1e4 })
			}
			labels := rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune("ab01é,;|\t \n\"'=-.<{")), 0, 6, -1), n, n).Draw(t, "labels")
			values := rapid.SliceOfN(value, n, n).Draw(t, "values")
			times := rapid.SliceOfN(rapid.Map(rapid.Int64Range(-4e9, 4e9), func(n int64) float64 { return float64(n) }), n, n).Draw(t, "times")

			got, err := read(written(name, must(table.New(table.Strings("s", labels), table.Floats("y", values), table.Dates("at", times)))))
			if err != nil || got.Len() != n || fmt.Sprint(got.Names()) != "[s y at]" {
				t.Fatal(understood(got, err))
			}
			for i, label := range labels {
				if back := column(got, "s").Text(i); back != label {
					t.Fatalf("%q came back as %q", label, back)
				}
			}
			if back := must(column(got, "y").Floats(table.Format{Kind: table.Number, Decimal: "."})); !sameFloats(back, values) {
				t.Fatalf("values came back as %v", back)
			}
			if back := must(column(got, "at").Floats(date)); !slices.Equal(back, times) {
				t.Fatalf("times came back as %v", back)
			}
		}))
	}
}

func TestNumbersAreReadAsStrconvReadsThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`-?[0-9]{1,12}(\.[0-9]{1,12})?(e-?[0-9]{1,2})?`).Draw(t, "text")
		if got := must(table.Parse(text, number)); got != must(strconv.ParseFloat(text, 64)) {
			t.Fatalf("got %v", got)
		}
	})
}

func TestRoundingResolvesTheStep(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		step := math.Pow(10, rapid.Float64Range(-30, 30).Draw(t, "scale"))
		v := step * rapid.Float64Range(-1e18, 1e18).Draw(t, "steps")
		text := table.Rounded("y", []float64{v}, []float64{step}).Text(0)
		if off := math.Abs(must(strconv.ParseFloat(text, 64)) - v); off > 0.75*step {
			t.Fatalf("%v to %v is %s", v, step, text)
		}
	})
}

// FuzzRead checks that any bytes give an error or a table that can be typed and written, and whose
// chunks are the same table.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		clean, swap(",", ";", ".", ","), gzipped(clean), "1,y,y", "Title\n\n\"a\" b\r1 \"x\"\"y\"\r2 z", "sep=;\n,0,1\n0,(1 234),12%\n",
		"d\tt\n3 Jan 19\t1/2/2019 1:30:05.5 pm +01:00\n2019Q1\t9:15 CET\n", "\xff\xfea\x00,\x00b\x00\n\x001\x00,\x002\x00",
	} {
		f.Add([]byte(seed), false)
	}
	for _, name := range []string{".jsonl", ".json", ".xlsx", ".parquet"} {
		f.Add([]byte(written(name, must(read(clean)))), true)
	}
	f.Fuzz(func(t *testing.T, data []byte, hinted bool) {
		var opts table.Options
		if hinted {
			opts.Expect = []string{"a", "y", "2"}
		}
		got, err := read(string(data), opts)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "t.csv") || strings.Contains(err.Error(), "runtime error") && !isBinary(data) {
				t.Fatal(err)
			}
			return
		}
		for _, c := range got.Columns() {
			if c.Len() != got.Len() {
				t.Fatalf("column %q has %d of %d rows", c.Name(), c.Len(), got.Len())
			}
			c.Labels()
			_, _ = c.Floats(date)
			if f, err := c.Infer(); err == nil && f.Kind != table.Label {
				must(c.Floats(f))
			}
		}
		must(got.MarshalJSON())
		if chunks, err := chunksOf(string(data), opts); err == nil && written(".csv", chunks...) != written(".csv", got) {
			t.Fatal("the chunks differ from the whole")
		}
	})
}

// isBinary knows the formats whose libraries may panic on damage, which the reader turns into an error.
func isBinary(data []byte) bool {
	return slices.ContainsFunc([]string{"PK", "PAR1", "\x1f\x8b"}, func(magic string) bool { return strings.HasPrefix(string(data), magic) })
}

func benchmarkTable() *table.Table {
	var cols []*table.Column
	for j := range 6 {
		values := make([]float64, 200_000)
		for i := range values {
			values[i] = 100 * math.Sin(float64(i*(j+1)))
		}
		cols = append(cols, table.Rounded(fmt.Sprint("y", j), values, []float64{1e-4}))
	}
	return must(table.New(cols...))
}

func BenchmarkReadCSV(b *testing.B) {
	text := written(".csv", benchmarkTable())
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		for _, chunk := range must(chunksOf(text)) {
			for _, c := range chunk.Columns() {
				must(c.Floats(number))
			}
		}
	}
}

func BenchmarkWriteCSV(b *testing.B) {
	data := benchmarkTable()
	for b.Loop() {
		must(0, must(table.NewWriter(io.Discard, ".csv")).Write(data))
	}
}
