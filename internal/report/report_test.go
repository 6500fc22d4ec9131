package report

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"image/png"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/table"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func csv(text string) *table.Table { return must(table.ReadFrom(strings.NewReader(text), "test.csv")) }

const markup = "<script>"

// ponds has a date that orders the rows, a second input, a label and two outputs, one named with markup.
var ponds = sync.OnceValue(func() Query {
	rng, text := rand.New(rand.NewPCG(1, 2)), "pond,day,depth,kind,oxygen,"+markup+"\n"
	for pond := range 14 {
		level := rng.Float64()
		for day := range 12 {
			text += fmt.Sprintf("%s%d,2024-03-%02d,%d,%c,%.2f,%.2f\n", markup, pond, day+1, rng.IntN(5), 'a'+pond%2, 8+level+rng.Float64()/4, rng.Float64())
		}
	}
	data := csv(text)
	m := must(heed.Train(context.Background(), data, heed.Config{
		Task: []string{"pond"}, X: []string{"day", "depth", "kind"}, Y: []string{"oxygen", markup}, Forecast: "day", Steps: 10, Ensemble: 1,
	}))
	return Query{Model: m, At: data}
})

// words returns the text of an SVG file, which must be well formed and hold only finite numbers.
func words(t *testing.T, svg []byte) (all []string) {
	t.Helper()
	if regexp.MustCompile(`NaN|Inf\b`).Match(svg) {
		t.Error("the picture holds a number that is not finite")
	}
	for d := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return all
		}
		if text, ok := must(token, err).(xml.CharData); ok && len(bytes.TrimSpace(text)) > 0 {
			all = append(all, string(text))
		}
	}
}

func TestEveryKindIsLabelledInTheUsersTerms(t *testing.T) {
	split := must(ponds().Split(heed.Range{}, 0))
	m, one := split.Model, []string{markup + "1"}
	lone := csv("day,depth,kind,oxygen\n2024-03-02,1,a,junk\n")
	for name, c := range map[string]struct {
		Query
		Options
		panels int
		want   []string
	}{
		"bands":      {split, Options{Curves: 2, Limit: new(9.0)}, 12, []string{"pond <script>0", "day", "oxygen", markup, "observed", "not shown to the model", "drawn curve", "limit"}},
		"own grid":   {Query{m, split.Seen, nil}, Options{Tasks: one, Y: []string{"Oxygen"}}, 1, []string{"pond <script>1", "2024-03-06", "median"}},
		"no context": {Query{Model: m}, Options{}, 2, []string{"90% interval"}},
		"one row":    {Query{m, nil, lone}, Options{}, 2, []string{"median"}},
		"labels":     {Query{Model: m}, Options{X: []string{"kind"}}, 2, []string{"kind", "a", "b"}},
		"map":        {Query{m, split.Seen, nil}, Options{Tasks: one, X: []string{"depth", "day"}}, 4, []string{"depth", "pond <script>1: deviation of oxygen"}},
		"lone map":   {Query{m, nil, lone}, Options{Kind: Map}, 4, []string{"mean of oxygen"}},
		"attention":  {split, Options{Kind: Attention, Tasks: one}, 1, []string{"target at day", "observation at day", "2024-03-01"}},
		"fit":        {split, Options{Kind: Fit, Tasks: one}, 2, []string{"measured oxygen", "predicted oxygen"}},
	} {
		t.Run(name, func(t *testing.T) {
			f, _, err := Plot(t.Context(), c.Query, c.Options)
			if err != nil || len(f.panels) != c.panels {
				t.Fatalf("got %v and %v, want %d panels", f, err, c.panels)
			}
			got := words(t, must(f.Encode(SVG)))
			for _, want := range c.want {
				if !slices.Contains(got, want) {
					t.Errorf("%q is not among %q", want, got)
				}
			}
		})
	}
}

func TestBandsAreThePredictionsQuantiles(t *testing.T) {
	m, at := ponds().Model, csv("day,depth,kind\n2024-03-09,1,a\n2024-03-02,1,a\n")
	f, _, _ := Plot(t.Context(), Query{m, nil, at}, Options{Y: []string{markup}})
	band := f.panels[0].key[0].mark.(*intervals)
	low, high := must(must(m.Condition(nil)).Predict(at))[1].Output(1).Interval(0.9)
	if band.low[0].Y != low || band.high[0].Y != high || table.FormatDate(band.low[0].X) != "2024-03-02" {
		t.Errorf("the band starts at %v and %v, want %v and %v", band.low[0], band.high[0], low, high)
	}
	if size := must(png.Decode(bytes.NewReader(must(f.Encode(PNG))))).Bounds().Size(); size.X < 800 {
		t.Errorf("the picture is %v", size)
	}
}

func TestPlotSaysWhatItLeftOutOrCannotDo(t *testing.T) {
	if _, notes, _ := Plot(t.Context(), ponds(), Options{}); len(notes) == 0 || !strings.Contains(notes[0], "first 6 of 14 tasks") {
		t.Errorf("the notes are %q", notes)
	}
	for want, o := range map[string]Options{
		"bands, map": {Kind: "pie"}, "day, depth, kind": {X: []string{"hue"}}, "no task": {Tasks: []string{"sea"}},
		"takes 1": {Kind: Bands, X: []string{"day", "depth"}}, "give a context": {Kind: Attention}, "--curves": {Curves: -1},
	} {
		if _, _, err := Plot(t.Context(), ponds(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want one with %q", err, want)
		}
	}
}

func TestALongSeriesIsPlottedWhereTheModelReadsIt(t *testing.T) {
	days := make([]float64, 300)
	for i := range days {
		days[i] = float64(i)
	}
	series := must(table.New(table.Floats("day", days), table.Floats("sold", days)))
	m := must(heed.Train(t.Context(), series, heed.Config{X: []string{"day"}, Y: []string{"sold"}, Window: 30, Model: "gp", Steps: 1}))
	f, notes, err := Plot(t.Context(), Query{Model: m, Seen: series}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	if x := f.panels[0].X; x.Min < 230 || x.Max < 305 || x.Max > 320 || strings.Contains(fmt.Sprint(notes), "outside") {
		t.Errorf("the axis runs from %v to %v, with the notes %q", x.Min, x.Max, notes)
	}
}

func TestATaskAtTheEndOfTrainingIsPlottedAheadOfIt(t *testing.T) {
	for last, from := range map[int]string{11: "2024-03-01", 12: "2024-03-12"} {
		q := Query{Model: ponds().Model, Seen: csv(fmt.Sprintf("day,depth,kind,oxygen,%s\n2024-03-01,1,a,8,0\n2024-03-%d,1,a,8,0\n", markup, last))}
		scenes, _, err := q.scenes(nil, 1)
		s := must(scenes, err)[0]
		if first := must(must(s.grid(s.columns.X[:1])).Column("day")).Text(0); !strings.HasPrefix(first, from) {
			t.Errorf("with readings up to day %d, the plot starts at %s", last, first)
		}
	}
}

func TestTicksAreRoundAndFit(t *testing.T) {
	date := func(text string) float64 { return float64(must(time.Parse(time.DateTime, text)).Unix()) }
	dates := axis{date: true, horizontal: true}
	for _, c := range []struct {
		axis
		low, high float64
		want      string
	}{
		{axis{}, -0.25, 0.45, "-0.2 -0.1 0.0 0.1 0.2 0.3 0.4"},
		{axis{horizontal: true}, 1e9 - 0.011, 1e9 + 0.011, "999999999.99 1000000000.00 1000000000.01"},
		{axis{labels: []string{"a", "b"}}, -0.6, 1.6, "a b"},
		{dates, date("1951-06-01 00:00:00"), date("2011-01-01 00:00:00"), "1960 1970 1980 1990 2000 2010"},
		{dates, date("2024-02-10 00:00:00"), date("2024-05-20 00:00:00"), "Mar 2024 Apr 2024 May 2024"},
		{dates, date("2024-02-10 08:00:01"), date("2024-02-10 08:00:04"), "08:00:01 08:00:02 08:00:03 08:00:04"},
	} {
		var labels []string
		for _, tick := range c.Ticks(c.low, c.high) {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != c.want {
			t.Errorf("the ticks are %s, want %s", got, c.want)
		}
	}
}

func TestThePageLeadsWithTheVerdictAndStandsAlone(t *testing.T) {
	q := ponds()
	e := must(q.Model.Evaluate(t.Context(), q.At, heed.EvaluateOptions{}))
	page := Page{
		Title: markup, Verdict: e.Verdict, Evaluations: []*heed.Evaluation{e, e},
		Examples: must(q.Split(heed.Range{}, 0)), Tables: []Table{{[]string{markup}, [][]string{{markup}}}},
	}
	var b strings.Builder
	if err := page.Write(t.Context(), &b); err != nil {
		t.Fatal(err)
	}
	html := b.String()
	if got := fmt.Sprint(regexp.MustCompile(`id="\w+"`).FindAllString(html, -1)); got != `[id="verdict" id="measure" id="examples" id="calibration" id="context" id="rivals" id="scores"]` {
		t.Errorf("the sections are %s", got)
	}
	if pictures := strings.Count(html, `<img src="data:image/svg`); pictures != 12 || strings.Contains(html, markup) || strings.Contains(html, "http://") {
		t.Errorf("the page has %d pictures, markup of the user's, or a link", pictures)
	}
}
