package table_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/heed-np/heed/table"
)

// cellsOf reads cells that are joined by bars as one column of a file.
func cellsOf(cells string) *table.Column {
	return column(must(read("k\tv\nk\t"+strings.ReplaceAll(cells, "|", "\nk\t"))), "v")
}

func TestDatesOfStatisticsPackages(t *testing.T) {
	for want, texts := range map[string][]string{
		"2019-01-01T13:30:00Z": {"01JAN2019:13:30:00", "01JAN19:13:30:00", "01jan2019 13:30:00", "01JAN2019:13:30", "01-JAN-2019 13:30:00.00",
			"01/Jan/2019:14:30:00 +0100", "20190101T133000", "20190101T1330Z", "20190101T143000+0100", "20190101 13:30:00"},
		"2019-01-01T13:30:00.25Z": {"01JAN2019:13:30:00.250", "20190101T133000.25"},
		"2019-07-01":              {"2019m7", "2019M07", "2019q3", "2019h2", "2019-W27", "2019W271", "2019 W27", "2019 Jul", "JUL2019", "2019-07-01/2019-07-07"},
		"2018-12-31":              {"2019-W01"},
		"2021-01-03":              {"2020-W53-7"},
		"2019-01-08":              {"2019w2"},
	} {
		for _, text := range texts {
			wantText(t, understood(table.New(cellsOf(text))), "date v: "+want)
		}
	}
	for _, text := range []string{"2019m13", "2019m0", "2019q5", "2019h3", "2019-W53", "2019-W00", "2019w53", "2019m1-2", "20191301T133000", "20190101T256000", "2019x1"} {
		wantText(t, understood(table.New(cellsOf(text))), "label v: "+text)
	}
}

func TestAZoneWithTwoMeaningsIsAnError(t *testing.T) {
	_, err := cellsOf("2019-01-31 12:00:00 PST").Infer()
	wantError(t, err, "row 2", "several meanings", "offset")
	wantText(t, understood(table.New(cellsOf("2019-01-31 12:00:00 +0800 PST"))), "date v: 2019-01-31T04:00:00Z")
}

func TestUnixMilliseconds(t *testing.T) {
	wantText(t, fmt.Sprint(must(cellsOf("1546473600250|0|2678400000|-315619200000|").Floats(date))), "[1.54647360025e+09 0 2.6784e+06 -3.156192e+08 NaN]")
	wantText(t, table.FormatDate(must(table.Ints("v", []int{1546473600000}).Floats(date))[0]), "2019-01-03")
	wantText(t, must(cellsOf("1546473600000").Infer()).String(), "number")
	for _, cells := range []string{"1546473600000|1546473600", "1546473600000000"} {
		_, err := cellsOf(cells).Floats(date)
		wantError(t, err, "is not a date")
	}
}

func TestDurations(t *testing.T) {
	for want, texts := range map[float64][]string{
		90000:   {"25:00:00", "25:00", "1 days 01:00:00", "1 day, 1:00:00", "1\u00a0day 01:00:00", "P1DT1H0M0S", "PT90000S", "25h", "1d1h", "1500min"},
		-5400:   {"-01:30:00", "-1 days +22:30:00", "-1 day, 22:30:00", "P-1DT22H30M0S", "-PT5400S", "-1h30m"},
		-1800:   {"-00:30:00"},
		1.5:     {"0 days 00:00:01.500000", "00:00:01.5", "1500ms"},
		1209600: {"14 days", "P14D", "2w"},
		0:       {"0", "P0D"},
	} {
		for _, text := range texts {
			if got, err := table.Parse(text, duration); got != want || err != nil {
				t.Errorf("%q is %v, %v; want %v", text, got, err, want)
			}
		}
	}
	for _, text := range []string{"8", "P1M", "P1Y", "PT1D", "P", "PT", "-", "1 month", "25:61:00", "1.5:00", "01:00:00 pm", "2019-01-03"} {
		if got, err := table.Parse(text, duration); err == nil {
			t.Errorf("%q is %v", text, got)
		}
	}
	for cells, want := range map[string]string{
		"0 days 01:00:00|NaT": "duration (seconds)", "01:00:00|02:00:00|25:00:00": "duration (seconds)", "23:00|24:30|25:00": "duration (seconds)",
		"1 days|7 days": "duration (seconds)", "P0D|PT5S": "duration (seconds)", "01:00:00|02:00:00": "date",
		"baseline|7 days|14 days": "label", "50:50|60:40": "label", "5m|10m": "label", "P1D|P2D": "label",
	} {
		wantText(t, must(cellsOf(cells).Infer()).String(), want)
	}
	_, err := cellsOf("25:00:00|26:00:00|soon").Infer()
	wantError(t, err, "row 4", `"soon" is not a duration`)
	wantText(t, must(cellsOf("25:00:00").InferAs(table.Number)).String(), "duration (seconds)")

	// A bare number has no unit in a file, and a model that learnt bare numbers knows none.
	_, err = cellsOf("3600").Floats(duration)
	wantError(t, err, "write it with its unit")
	_, err = table.Durations("v", []float64{1}).Floats(number)
	wantError(t, err, "holds durations")
	wantText(t, fmt.Sprint(must(table.Floats("v", []float64{90}).Floats(duration))), "[90]")
}

func TestPercentagesAmongFractionsAreAnError(t *testing.T) {
	_, err := cellsOf("12%|0.13").Infer()
	wantError(t, err, "row 3", "among percentages")
	wantText(t, understood(table.New(cellsOf("12%|0|13|0.5%"))), "number v: 12|0|13|0.5")

	chunks := must(chunksOf("k,v\n" + strings.Repeat("k,12%\n", 8192) + "k,0.13\n"))
	_, err = column(chunks[1], "v").Floats(number)
	wantError(t, err, "row 8194", "among percentages")
}

func TestRowNamesAsRWritesThem(t *testing.T) {
	const shifted, plain = "[1 k y note] 5", "[k y note] 1"
	for text, want := range map[string]string{
		`"k" "y" "note"|"1" 5 0.1 ""|"2" 6 0.2 "x"|"3" 7 0.3 ""`: shifted,
		`"k" "y" "note"|"1" 5 0.1 ""|"2" 6 0.2 ""`:               shifted,
		`"k" "y" "note"|"9" 5 0.1 |"2" 6 0.2 `:                   shifted,
		`"k" "y" "note"|"Fiat" 5 0.1 ""|"Audi" 6 0.2 ""`:         shifted,
		`k y note|1 5 0.1 |2 6 0.2 x`:                            shifted,
		`"k","y","note"|"1",5,0.1,""|"2",6,0.2,""`:               shifted,
		// These rows only end in a spare delimiter.
		`k y note|1 5 0.1 |2 6 0.2 `:                   plain,
		`"k" "y" "note"|"1" "5" "0.1" |"2" "6" "0.2" `: plain,
	} {
		data := must(read(strings.NewReplacer(" ", "\t", "|", "\n").Replace(text) + "\n"))
		if got := fmt.Sprint(data.Names(), " ", column(data, "k").Text(0)); got != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}

func TestJSONIsReadInEveryLayout(t *testing.T) {
	for _, text := range []string{
		"[\n {\"a\": 1, \"s\": \"}\\\"{\"},\n {\"a\": NaN,\n  \"s\": NaN}\n]\n", `{"a":1,"s":"}\"{"}{"a":null}`, "{\"a\":1,\"s\":\"}\\\"{\"}\r\n\r\n{}\r\n",
	} {
		wantText(t, understood(read(text)), "number a: 1|NaN\nlabel s: }\"{|")
	}
	for text, want := range map[string]string{
		`[{"a":1} {"a":2}]`: "row 2", `[{"a":1},]`: "row 2", `[{"a":1},`: "cut short", `{"a":1},{"a":2}`: "row 2", "{\"a\":\"x}\n{\"a\":2}": "row 1: it is not valid JSON",
		`{"a":01}`: "not valid JSON", `{"a":1,}`: "not valid JSON", `{"a":"\q"}`: "not valid JSON", `{"a":1.}`: "not valid JSON", `{"a":[1,,2]}`: "not valid JSON",
		`{"a":-Infinity}`: "not finite", `{"a":1,"a":2}`: "twice",
	} {
		if got := understood(read(text)); !strings.HasPrefix(got, "error") || !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
	rows := must(table.FromJSON("context", []byte(`[{"y":0.7,"ok":true},{"y":"<0.6","ok":false}]`), 2, 4))
	bare, sides := column(rows, "y").Uncensored()
	wantText(t, fmt.Sprint(must(bare.Floats(number)), sides, column(rows, "ok").Text(0)), "[0.7 0.6] [0 -1]true")
}
