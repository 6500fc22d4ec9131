package table_test

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/shared"
	"github.com/heed-np/heed/table"
)

const (
	clean = "id,site,day,y\n007,Zürich,2019-01-03,1.5\n7,NA,2019-01-14,-2.25\n1e5,“€”,2019-02-25,\n5637,Bonn,2019-03-01,1234.5\n"

	meaning = "label id: 007|7|1e5|5637\nlabel site: Zürich|NA|“€”|Bonn\n" +
		"date day: 2019-01-03|2019-01-14|2019-02-25|2019-03-01\nnumber y: 1.5|-2.25|NaN|1234.5"
)

func swap(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }

func TestSavedFormsMeanTheSame(t *testing.T) {
	header, body, _ := strings.Cut(clean, "\n")
	forms := map[string]string{
		"clean":            clean,
		"semicolons":       swap(",", ";"),
		"tabs":             swap(",", "\t"),
		"bars":             swap(",", "|"),
		"runs of spaces":   "  " + swap(",\n", "  NA\n", ",", "   ", "\n", " \n "),
		"tabs that align":  swap(",\n", "\tNA\n", "7,", "7\t\t", "day,", "day\t\t\t", ",", "\t"),
		"space after":      swap(",", ", "),
		"CRLF":             swap("\n", "\r\n"),
		"CR":               swap("\n", "\r"),
		"no last line end": strings.TrimSpace(clean),
		"all quoted":       strings.TrimSuffix(`"`+swap(",", `","`, "\n", "\"\n\""), `"`),
		"gzip":             gzipped(clean),
		"BOM":              "\ufeff" + clean,
		"UTF-16LE":         must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(swap(",", "\t"))),
		"UTF-16BE":         must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"Windows-1252":     must(charmap.Windows1252.NewEncoder().String(clean)),
		"title":            "Readings, spring 2019\n\n" + clean,
		"padded title":     "Readings,,,\nExported,2019-04-01,,\n,,,\n" + clean,
		"title and tabs":   "Readings for all sites\n" + swap(",", "\t"),
		"comments":         "# made by a logger\n# version 2\n" + clean + "# end\n",
		"group names":      "Where,,What,\n" + clean,
		"units":            header + "\n,-,(UTC),kg\n" + body,
		"sep line":         "sep=;\n" + swap(",", ";"),
		"empty rows":       header + "\n\n,,,\n  \n" + body + ",,,\n\n",
		"trailing columns": swap("\n", ",,\n"),
		"decimal comma":    swap("1234.5", "1.234,5", ",", ";", ".", ","),
		"quoted comma":     swap("1234.5", `"1234,5"`, "1.5", `"1,5"`, "-2.25", `"-2,25"`),
		"thousands":        swap("1234.5", `"1,234.5"`),
		"code fence":       "```csv\n" + clean + "```\n",
		"Markdown":         "| id | site | day | y |\n|---|---|---|--:|\n" + strings.TrimSuffix("| "+strings.NewReplacer(",", " | ", "\n", " |\n| ").Replace(body), "| "),
	}
	for _, name := range []string{".tsv", ".xlsx", ".parquet", ".jsonl", ".json", ".parquet.gz"} {
		forms[name] = written(name, must(read(clean)))
	}
	for name, text := range forms {
		t.Run(name, func(t *testing.T) {
			wantText(t, understood(read(text)), meaning)
			wantText(t, understood(read(text, table.Options{Expect: []string{"ID", "y"}})), meaning)
			wantText(t, understood(table.ReadFrom(iotest.OneByteReader(strings.NewReader(text)), "t")), meaning)
		})
	}
}

func TestLayouts(t *testing.T) {
	expect := func(names ...string) table.Options { return table.Options{Expect: names} }
	for _, c := range []struct {
		name, text string
		opts       table.Options
		want       string
	}{
		{name: "no header", text: "a,1,2.5\nb,2,3.5\n", want: "label 1: a|b\nnumber 2: 1|2\nnumber 3: 2.5|3.5"},
		{name: "no header, one row", text: "1 2\n", want: "number 1: 1\nnumber 2: 2"},
		{name: "no header, gaps first", text: "1,,\n2,5,6\n3,7,8\n", want: "number 1: 1|2|3\nnumber 2: NaN|5|7\nnumber 3: NaN|6|8"},
		{name: "no header, title", text: "My data\n1,2\n3,4\n", opts: expect("1"), want: "number 1: 1|3\nnumber 2: 2|4"},
		{name: "no header, decimal comma", text: "1,5;2,5\n3,5;4,5\n", want: "number 1: 1.5|3.5\nnumber 2: 2.5|4.5"},
		{name: "no header, all text", text: "a,b\nc,d\n", opts: expect("2"), want: "label 1: a|c\nlabel 2: b|d"},
		{name: "no header, slip first", text: "a,1,n.d.\na,2,3\na,3,4\n", opts: expect("1"), want: `error: t.csv, row 1, column "3": "n.d." is not a number`},
		{name: "words are not units", text: "x,y\nab,cd\n1,2\n3,4\n", want: `error: t.csv, row 2, column "x": "ab" is not a number`},
		{name: "told no header", text: "a,b\nc,d\n", opts: table.Options{Header: "no"}, want: "label 1: a|c\nlabel 2: b|d"},
		{name: "told header", text: "10,20\n1,2\n", opts: table.Options{Header: "yes"}, want: "number 10: 1\nnumber 20: 2"},
		{name: "years as names", text: "land,1990,1991\na,1,2\n", opts: expect("land"), want: "label land: a\nnumber 1990: 1\nnumber 1991: 2"},
		{name: "all text", text: "a,b\nc,d\ne,f\n", want: "label a: c|e\nlabel b: d|f"},
		{name: "header alone", text: "a,b\n", want: "number a: \nnumber b: "},
		{name: "pandas index", text: ",x\n0,5\n1,6\n", want: "number 1: 0|1\nnumber x: 5|6"},
		{name: "R index", text: "\"g\" \"x\"\n\"1\" \"a b\" 5\n\"2\" \"c\" 6\n", want: "number 1: 1|2\nlabel g: a b|c\nnumber x: 5|6"},
		{name: "NumPy header", text: "# x y\n1e0 2\n3 4\n", want: "number x: 1|3\nnumber y: 2|4"},
		{name: "notes of full width", text: "By,Ann\n\nx,y\n1,2\n3,4\n", want: "number x: 1|3\nnumber y: 2|4"},
		{name: "notes with values", text: "Run,4\nDose,2\nx,y\n1,2\n3,4\n", opts: expect("x", "y"), want: "number x: 1|3\nnumber y: 2|4"},
		{name: "commas in quotes", text: "s,x\n\"Chico, \"\"CA\"\"\",1\n\"two\r\nlines\",2\n5\" pipe,3\n", want: "label s: Chico, \"CA\"|two\nlines|5\" pipe\nnumber x: 1|2|3"},
		{name: "semicolons in labels", text: "s,x\na;1;b,1\nc;2;d,2\n", want: "label s: a;1;b|c;2;d\nnumber x: 1|2"},
		{name: "commas in names", text: "Mass, kg;Time, s\n1,5;2,5\n", want: "number Mass, kg: 1.5\nnumber Time, s: 2.5"},
		{name: "spaces and decimal comma", text: "x y\n1,5 2,5\n3,5 4,5\n", want: "number x: 1.5|3.5\nnumber y: 2.5|4.5"},
		{name: "one column", text: "dose given\n1\n2\n", want: "number dose given: 1|2"},
		{name: "one column, decimal comma", text: "x\n1,5\n2\n2,5\n", want: "number x: 1.5|2|2.5"},
		{name: "one column of dates", text: "day\n3 Jan 2019\n4 Jan 2019\n", want: "date day: 2019-01-03|2019-01-04"},
		{name: "one column of times", text: "seen at\n2019-01-03 10:00\n", opts: expect("seen at"), want: "date seen at: 2019-01-03T10:00:00Z"},
		{name: "one column of names", text: "site\nNew York\nLos Angeles\n", want: "label site: New York|Los Angeles"},
		{name: "told delimiter", text: "a:b\n1:2\n", opts: table.Options{Delimiter: ":"}, want: "number a: 1\nnumber b: 2"},
		{name: "told encoding", text: "s,x\n\xb3\xf3d\x9f,1\n", opts: table.Options{Encoding: "windows-1250"}, want: "label s: łódź\nnumber x: 1"},
		{name: "some columns", text: "a,B,c\n1,2,3\n", opts: table.Options{Columns: []string{"b", "z"}}, want: "number B: 2"},
		{name: "totals as data", text: "g,x\nTotal,1\na,2\nTotal,3\n", want: "label g: Total|a|Total\nnumber x: 1|2|3"},
		{name: "first row all missing", text: "x,y\nNA,NA\n1,2\n3,4\n", want: "number x: NaN|1|3\nnumber y: NaN|2|4"},
		{name: "Python's NaN", text: `{"s":"\"NaN","x":NaN,"b":false}`, want: "label s: \"NaN\nnumber x: NaN\nlabel b: false"},
		{name: "JSON Lines", text: "{\"z\":7.0,\"a\":\"u\"}\n\n{\"a\":null,\"z\":1e2,\"n\":[1]}\n", want: "number z: 7|100\nlabel a: u|\nlabel n: |[1]"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := understood(read(c.text, c.opts))
			if strings.HasPrefix(got, "error") {
				got, _, _ = strings.Cut(got, ";") // drop the advice
			}
			wantText(t, got, c.want)
		})
	}
}

func TestRefusals(t *testing.T) {
	long := "a,b\n" + strings.Repeat("x,1\n", 300_000)
	for _, c := range []struct{ name, text, want string }{
		{"empty", " \n\n", "t.csv: it is empty"},
		{"short row", "a,b,c\n1,2,3\n4,5\n6,7,8\n", "row 3: it has 2 of the table's 3 fields"},
		{"long row", "a,b\n1,2\n3,4,5\n6,7\n8,9\n", `row 3: field 3, "5", belongs to no column`},
		{"unquoted decimal comma", "a,b\n1,2,5\n2,4,5\n", "row 2: field 3"},
		{"open quote", "a,b\n1,2\n\"3,4\n5,6\n", "row 3: a quote is opened"},
		{"totals", "g,x\na,1\nb,2\nTotal,3\n", "row 4: the last row looks like a row of totals"},
		{"long line", "a,b\n" + strings.Repeat("x", table.MaxLineBytes+1), "row 2: the row is longer than the limit"},
		{"long object", `{"a":"` + strings.Repeat("x", table.MaxLineBytes+1) + `"}`, "row 1: the row is longer than the limit"},
		{"wide", strings.Repeat("a,", table.MaxColumns+1), "more than 16384 columns"},
		{"late accent", long + "\xe9,1\n", "row 300002: this is not UTF-8"},
		{"cut gzip", gzipped(long)[:1200], "cut short"},
		{"cut xlsx", written(".xlsx", must(read(clean)))[:2000], "not a whole xlsx"},
		{"cut Parquet", written(".parquet", must(read(clean)))[:200], "not a whole Parquet"},
		{"cut JSON", `[{"a":1}`, "cut short"},
		{"bad JSON", "{\"a\":1}\n{\"a\":oops}\n", "row 2: it is not valid JSON"},
		{"Python's None", `{"a":None,"b":1}`, "row 1: it is not valid JSON"},
		{"title on JSON", "Export\n{\"a\":1}\n", "row 1: it is not a JSON object"},
		{"fence round JSON", "```json\n[{\"a\":1},{\"a\":2}]\n```\n", "row 1: it is not a JSON object"},
		{"picture", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x00\x01\x00\x00\x00\x01", "not CSV"},
		{"old workbook", "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "save it as plain xlsx"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := read(c.text)
			wantError(t, err, "t.csv", c.want)
		})
	}
	_, err := table.Read(t.TempDir())
	wantError(t, err, "it is a folder")
	_, err = table.Read(filepath.Join(t.TempDir(), "none.csv"))
	wantError(t, err, "cannot read", "none.csv")
	for flag, o := range map[string]table.Options{
		"--header": {Header: "1"}, "--delimiter": {Delimiter: "ab"}, "--decimal": {Decimal: ";"},
		"--date-order": {DateOrder: "us"}, "--encoding": {Encoding: "klingon"},
	} {
		wantError(t, o.Check(), flag)
	}
}

// endless counts how much of a line without end was read.
type endless struct{ read int }

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = 'x'
	}
	e.read += len(p)
	return len(p), nil
}

func TestAnEndlessLineIsRefusedEarly(t *testing.T) {
	var in endless
	_, err := table.ReadFrom(&in, "t")
	if wantError(t, err, "longer than the limit"); in.read > 3*table.MaxLineBytes {
		t.Errorf("read %d bytes first", in.read)
	}
}

func TestAccentsFarDownAFile(t *testing.T) {
	for _, last := range []string{"é", "\xe9"} {
		got := must(read("s,x\n" + strings.Repeat("a,1\n", 10_000) + last + ",2\n"))
		wantText(t, column(got, "s").Label(10_000), "é")
	}
}

func TestChunksHoldEveryRowInOrder(t *testing.T) {
	const rows = 20_000
	values := make([]int, rows)
	for i := range values {
		values[i] = i
	}
	all := must(table.New(table.Ints("n", values), table.Strings("s", slices.Repeat([]string{"a\nb"}, rows))))
	for _, name := range []string{".csv", ".jsonl", ".parquet"} {
		chunks, next := must(chunksOf(written(name, all))), 0
		for _, chunk := range chunks {
			for i, v := range must(column(chunk, "n").Floats(number)) {
				line := next + 1
				if name == ".csv" {
					line = 2 + 2*next
				}
				if int(v) != next || chunk.Line(i) != line || column(chunk, "s").Text(i) != "a\nb" {
					t.Fatalf("%s: row %d is %v, from line %d", name, next, v, chunk.Line(i))
				}
				next++
			}
		}
		if len(chunks) < 2 || next != rows {
			t.Errorf("%s: %d rows in %d chunks", name, next, len(chunks))
		}
	}
	r := must(table.NewReader(strings.NewReader("a,b\n"), "t"))
	wantText(t, fmt.Sprint(must(r.Next()).Names()), "[a b]")
	if _, err := r.Next(); err != io.EOF {
		t.Errorf("after the only chunk: %v", err)
	}
}

func TestPublishedFiles(t *testing.T) {
	for _, c := range []struct {
		file       string
		rows, cols int
		first      string // the meaning of some of the first row
	}{
		{"as-published/ChickWeight.csv", 578, 5, "number weight: 42"},
		{"as-published/pbcseq.csv", 1945, 20, "number age: 58.76522929500342\nlabel sex: f"},
		{"as-published/gapminder.csv", 10545, 10, "number gdp: NaN\nlabel continent: Europe"},
		{"as-published/epa-pm10-first-1200.csv", 1200, 20, "date Date: 2019-01-01\nlabel Source: AQS\nlabel Site ID: 060070008"},
		{"as-published/turbofan-first-12.txt", 2546, 26, "number 2: 1\nnumber 3: -0.0007"},
		{"hare-lynx/LynxHare.txt", 91, 3, "number 1: 1845\nnumber 2: 19.58\nnumber 3: 30.09"},
		{"ml-100k/u.data", 100000, 4, "number 1: 196\nnumber 2: 242\nnumber 3: 3\nnumber 4: 881250949"},
		{"ml-100k/u.item", 1682, 24, "label 2: Toy Story (1995)\ndate 3: 1995-01-01\nnumber 4: NaN"},
		{"ml-100k/u.user", 943, 5, "number 2: 24\nlabel 3: M"},
	} {
		t.Run(c.file, func(t *testing.T) {
			got := must(table.Read(shared.Path(t, "data", c.file)))
			if got.Len() != c.rows || len(got.Names()) != c.cols {
				t.Errorf("%d rows and columns %q", got.Len(), got.Names())
			}
			if first := understood(got.Select([]int{0}), nil); !strings.Contains(first, c.first) {
				t.Errorf("the first row is\n%s", first)
			}
			for _, column := range got.Columns() {
				postcodes := c.file == "ml-100k/u.user" && column.Name() == "5"
				if _, err := column.Infer(); err != nil && !postcodes {
					t.Error(err)
				}
			}
			if strings.Contains(c.file, "epa") {
				wantText(t, table.FormatDate(must(column(got, "date").Floats(date))[1]), "2019-01-02")
			}
		})
	}
}

func TestErrorsAreWordedForEachInterface(t *testing.T) {
	data := must(read("day,v\n3.1.2019,1\n4.1.2019,2\n"))
	_, err := column(data, "day").Infer()
	const fault = `t.csv, row 2, column "day": day and month cannot be told apart in dates such as "3.1.2019"`
	wantText(t, err.Error(), fault+"; pass DateOrder dmy or DateOrder mdy (if this column holds labels, name it in Categorical)")
	wantText(t, diag.Word(err, diag.Flag), fault+"; pass --date-order dmy or --date-order mdy (if this column holds labels, name it in --categorical)")
	wantText(t, diag.Word(err, func(diag.Setting) string { return "" }), fault)

	err = data.Errorf(1, "%v, so check %s", diag.Errorf("%s is wrong", diag.Setting("x")), diag.Setting("context_size"))
	wantText(t, diag.Word(fmt.Errorf("rank 1: %w", err), diag.Flag), "rank 1: t.csv, row 3: --x is wrong, so check --context-size")
}
