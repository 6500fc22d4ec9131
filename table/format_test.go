package table_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/heed-np/heed/internal/match"
	"github.com/heed-np/heed/table"
)

func TestNumbers(t *testing.T) {
	for text, want := range map[string]float64{
		"1.5": 1.5, "1,5": 1.5, ".5": 0.5, "5.": 5, "+3": 3, " 4 ": 4, "3.38e-005": 3.38e-5, "1,5E+3": 1500,
		"12%": 12, "0,7 %": 0.7, "1,234.5": 1234.5, "1.234,5": 1234.5, "1,234,567": 1234567, "1.234.567": 1234567,
		"1 234,5": 1234.5, "1\u00a0234": 1234, "1\u202f234": 1234, "1'234.5": 1234.5, "12,34,567": 1234567, "0,125": 0.125,
		"−2.5": -2.5, "(2.5)": -2.5, "2.5-": -2.5, "１２．５": 12.5, "$1,200.50": 1200.5, "-$5": -5, "$-5": -5, "5,25 €": 5.25,
		"1000000000.01": 1000000000.01, "0.12345678901234567": 0.12345678901234567,
	} {
		if got, err := table.Parse(text, number); got != want || err != nil {
			t.Errorf("%q is %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "NA", "<0.1", "12..5", "1,23,4", "1 2", "0x10", "1_000", "1e", "e5", "--1", "10²", "Inf", "1e999", "1.2.3", "5 kg", "$", "%"} {
		if got, err := table.Parse(text, number); err == nil {
			t.Errorf("%q is %v", text, got)
		}
	}
}

func TestDates(t *testing.T) {
	for want, texts := range map[string][]string{
		"2019-01-03": {"2019-01-03", "2019/1/3", "2019.01.03", "3 Jan 2019", "03-JAN-19", "03JAN2019", "Jan 3, 2019", "January 3rd, 2019",
			"Thu, 3 Jan 2019", "3. January 2019", "2019-Jan-03", "20190103", "43468", "2019-01-03 12:00 AM", "1546473600"},
		"2019-01-31": {"31/01/2019", "1/31/2019", "31.1.19", "01-31-2019"},
		"2019-04-01": {"2019-04", "Apr 2019", "04/2019", "Apr-19", "2019Q2", "2019-Q2", "Q2 2019"},
		"1969-12-25": {"25/12/69"},
		"2019-01-03T13:30:00Z": {"2019-01-03T13:30:00Z", "2019-01-03 13:30", "2019-01-03 1:30 pm", "2019-01-03T14:30:00+01:00", "43468.5625",
			"2019-01-03 08:30:00 -0500", "2019-01-03 14:30:00+01", "2019-01-03 14:30 CET", "2019-01-03 19:00:00 UTC+5:30", "2019-01-03 14:30:00 +0100 CET"},
		"2019-01-03T13:30:00.25Z": {"2019-01-03T13:30:00.250", "2019-01-03 13:30:00,25"},
		"1970-01-01T09:15:00Z":    {"9:15", "09:15:00"},
	} {
		for _, text := range texts {
			if got, err := table.Parse(text, date); err != nil || table.FormatDate(got) != want {
				t.Errorf("%q is %s, %v; want %s", text, table.FormatDate(got), err, want)
			}
		}
	}
	for _, text := range []string{"2019-02-30", "13/13/2019", "2019-01-03 25:00", "2019-01-03 10:61", "2019-01-03 10:00 CST", "1 2 2019", "May", "12", "a:b", "2019Q5"} {
		if got, err := table.Parse(text, date); err == nil {
			t.Errorf("%q is %s", text, table.FormatDate(got))
		}
	}
}

func TestKindsOfColumn(t *testing.T) {
	for cells, want := range map[string]string{
		"1||NA|N/A|NaN|null|#N/A| 2 ":      "number v: 1|NaN|NaN|NaN|NaN|NaN|NaN|2",
		"NA|DE| FR |null":                  "label v: NA|DE|FR|null",
		"007|7|12":                         "label v: 007|7|12",
		"01|02|12":                         "number v: 1|2|12",
		"A1|B2|3":                          "label v: A1|B2|3",
		"1|2|<0.1":                         `row 4, column "v": "<0.1" is not a number`,
		"<0.1|<0.1|<0.1|2":                 `row 2, column "v": "<0.1" is not a number`,
		"1|12..5":                          `row 3, column "v": "12..5" is not a number`,
		"kg|1|2":                           "--categorical",
		"1|-Inf":                           `row 3, column "v": "-Inf" is not finite`,
		"1.5|2,5|3.5":                      `row 3, column "v": "2,5" does not fit the decimal mark`,
		"1,234|5,5":                        "number v: 1.234|5.5",
		"1,234|5.5":                        "number v: 1234|5.5",
		"1,234|5":                          "--decimal",
		"1.234|5":                          "number v: 1.234|5",
		"01/03/2019|13/03/2019|NA":         "date v: 2019-03-01|2019-03-13|NaN",
		"01/03/2019|01/13/2019":            "date v: 2019-01-03|2019-01-13",
		"3.1.2019|4.1.2019":                "pass --date-order dmy or --date-order mdy",
		"19-01-03|19-01-04":                "pass --date-order dmy or --date-order ymd",
		"1/1/2019|1/1/2020":                "date v: 2019-01-01|2020-01-01",
		"13/01/2019|01/13/2019":            `row 3, column "v": "01/13/2019" does not fit the order dmy`,
		"2019-01-03|2019-01-04|unknown":    `row 4, column "v": "unknown" is not a date`,
		"2019-01-03|2019-01-04|2019-02-30": `"2019-02-30" is not a date`,
	} {
		text := "k\tv\nk\t" + strings.ReplaceAll(cells, "|", "\nk\t")
		if got := understood(read(text)); !strings.Contains(got, want) {
			t.Errorf("%s gives\n%s\nwant %s", cells, got, want)
		}
	}
}

func TestWhatSettlesADoubt(t *testing.T) {
	comma, point := table.Format{Kind: table.Number, Decimal: ","}, table.Format{Kind: table.Number, Decimal: "."}
	dmy := table.Format{Kind: table.Date, DateOrder: "dmy"}
	const jan3, mar1, jan13 = 1546473600, 1551398400, 1547337600
	for _, c := range []struct {
		text string
		hint table.Format
		opts table.Options
		want float64
	}{
		{text: "v;w\n1,234;1", hint: point, want: 1.234},
		{text: "v,w\n\"1,234\",1", hint: number, want: 1234},
		{text: "v,w\n1.234,1", hint: comma, want: 1.234},
		{text: "v;w\n1.234;0,5", hint: point, want: 1234},
		{text: "v;w\n1.234;0.5", hint: comma, want: 1.234},
		{text: "v;w\n1.234;1", hint: comma, want: 1234},
		{text: "v\tw\n1,234\t1", hint: point, want: 1234},
		{text: "v\tw\n1,234\t1", hint: point, opts: table.Options{Decimal: ","}, want: 1.234},
		{text: `{"v":1.234}`, hint: comma, opts: table.Options{Decimal: ","}, want: 1.234},
		{text: "v\n01/03/2019", hint: dmy, want: mar1},
		{text: "v\n01/13/2019", hint: dmy, want: jan13},
		{text: "v\n2019-01-03", hint: dmy, want: jan3},
		{text: "v\n01/03/2019", hint: dmy, opts: table.Options{DateOrder: "mdy"}, want: jan3},
		{text: "v\n19/01/03", hint: date, opts: table.Options{DateOrder: "ymd"}, want: jan3},
	} {
		if got, err := column(must(read(c.text, c.opts)), "v").Floats(c.hint); err != nil || got[0] != c.want {
			t.Errorf("%q with %v: got %v, %v; want %v", c.text, c.hint, got, err, c.want)
		}
	}
	_, err := column(must(read("v;w\n1.234;1")), "v").Infer()
	wantError(t, err, "row 2", "--decimal")
}

func TestFormatSurvivesJSON(t *testing.T) {
	data := must(read("d;y\n13.1.2019;1,5\n"))
	formats := []table.Format{must(column(data, "d").Infer()), must(column(data, "y").Infer())}
	wantText(t, string(must(json.Marshal(formats))), `[{"kind":"date","date_order":"dmy"},{"kind":"number","decimal":","}]`)
	wantText(t, fmt.Sprint(formats), "[date (day/month/year) number (decimal comma)]")
}

func TestAllChunksAreReadAlike(t *testing.T) {
	dmy := table.Format{Kind: table.Date, DateOrder: "dmy"}
	last := func(first, rest, end string, f table.Format) (float64, error) {
		chunks := must(chunksOf("v\tw\n" + first + "\t1\n" + strings.Repeat(rest+"\t1\n", 10_000) + end + "\t1\n"))
		values, err := column(chunks[len(chunks)-1], "v").Floats(f)
		if err != nil {
			return 0, err
		}
		return values[len(values)-1], nil
	}
	wantText(t, table.FormatDate(must(last("01/13/2019", "01/02/2019", "01/03/2019", dmy))), "2019-01-03")
	wantText(t, fmt.Sprint(must(last("0,5", "1", "1.234", number))), "1234")
	wantText(t, fmt.Sprint(must(last("1", "1", "0,5", number))), "0.5")
	_, err := last("01/02/2019", "01/02/2019", "01/13/2019", dmy)
	wantError(t, err, "row 10003", "--date-order")
}

func TestGoValues(t *testing.T) {
	noon := time.Date(2019, 1, 3, 13, 0, 0, 0, time.FixedZone("", 3600))
	data := must(table.New(table.Floats("y", []float64{1.5, nan}), table.Ints("n", []int{7, 8}),
		table.Strings("s", []string{"a", " b"}), table.Times("at", []time.Time{noon, {}})))
	wantText(t, understood(data, nil), "number y: 1.5|NaN\nnumber n: 7|8\nlabel s: a|b\ndate at: 2019-01-03T12:00:00Z|NaN")
	wantText(t, fmt.Sprint(table.Floats("id", []float64{7, 1e6, 7}).Labels()), "[7 1000000] [0 1 0]")
	wantText(t, fmt.Sprint(table.Strings("id", []string{"007", "7", " 7", "NA"}).Labels()), "[007 7 NA] [0 1 1 2]")

	zero := 0.0
	_, err := table.Floats("y", []float64{1, 1 / zero}).Floats(number)
	wantError(t, err, `row 2, column "y"`, "not finite")
	_, err = column(data, "at").Floats(number)
	wantError(t, err, "holds dates")
	_, err = data.With(table.Ints("m", []int{1}))
	wantError(t, err, `"m" has 1 rows`)
	_, err = data.With(table.Ints("n", []int{1, 2}))
	wantError(t, err, `already a column named "n"`)
}

func TestSelectedRowsKeepTheirLinesAndSpelling(t *testing.T) {
	some := must(read("Title\n\nd,y\n01/02/2019,1\n\n01/13/2019,2\n01/03/2019,x\n")).Select([]int{2, 0})
	wantText(t, table.FormatDate(must(column(some, "d").Floats(date))[0]), "2019-01-03")
	_, err := column(some, "y").Floats(number)
	wantError(t, err, `t.csv, row 7, column "y"`)
}

func TestFindingNames(t *testing.T) {
	data := must(read("Weight , time,T,t,Body  mass,dup,dup\n1,2,3,4,5,6,7\n"))
	for name, want := range map[string]string{"weight": "1", " TIME": "2", "T": "3", "t": "4", "body mass": "5"} {
		wantText(t, column(data, name).Text(0), want)
	}
	for name, want := range map[string]string{"wieght": `nearest names are "Weight"`, "t ": "could be", "dup": "could be"} {
		_, err := data.Column(name)
		wantError(t, err, want)
	}
	_, err := must(read("weight,t\n1,2\n", table.Options{Columns: []string{"wieght"}})).Column("wieght")
	wantError(t, err, `nearest names are "weight"`)

	index := match.NewIndex([]string{"Zürich", "ab", "AB", "007", "12"})
	for label, want := range map[string]int{" zu\u0308rich": 0, "AB": 2, "Ab": -1, "7": -1, "12.0": 4} {
		if got, ok := index.Find(label); ok != (want >= 0) || ok && got != want {
			t.Errorf("%q is at %d, %v", label, got, ok)
		}
	}
}

func TestRowsOfJSON(t *testing.T) {
	var rows []map[string]any
	must(0, json.Unmarshal([]byte(`[{"id":7,"x":1.234,"s":"12"},{"id":"7","x":null}]`), &rows))
	data := must(table.FromRows("at", rows, "X"))
	wantText(t, fmt.Sprint(column(data, "id").Labels()), "[7] [0 0]")
	wantText(t, fmt.Sprint(must(column(data, "x").Floats(table.Format{Kind: table.Number, Decimal: ","}))), "[1.234 NaN]")
	wantText(t, string(must(json.Marshal(data))), `[{"id":"7","s":"12","x":1.234},{"id":"7","s":null,"x":null}]`)

	_, err := table.FromRows("at", rows, "s")
	wantError(t, err, `at, row 2: there is no "s"`)
	_, err = table.FromRows("at", []map[string]any{{"x": []any{1}}})
	wantError(t, err, `at, row 1, column "x"`)

	sparse := make([]map[string]any, 6000)
	for i := range sparse {
		sparse[i] = map[string]any{fmt.Sprint("x", i): 1}
	}
	_, err = table.FromRows("at", sparse)
	wantError(t, err, "values are absent")
}
