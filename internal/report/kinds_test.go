package report

import (
	"context"
	"encoding/base64"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/plot/plotter"

	"github.com/heed-np/heed"
)

const wardHeader = "id,day,age,dose,lab,pain,falls,level,flag\n"

// ward has labels, counts and censored numbers. Doses come with each reading, and tests on rows between them.
var ward = sync.OnceValue(func() Query {
	rng, text := rand.New(rand.NewPCG(3, 4)), wardHeader
	for id := range 14 {
		for day := range 9 {
			pain := []string{"mild", "bad", markup}[rng.IntN(3)]
			text += fmt.Sprintf("%d,%d,%d,%d,,%s,%d,%.3f,%d\n", id, day, 40+id, 1+day%2, pain, rng.IntN(3)+id, 1+rng.Float64(), day/8)
			text += fmt.Sprintf("%d,%d.5,%d,,%.2f,,,,\n", id, day, 40+id, rng.Float64())
		}
	}
	data := csv(text)
	return Query{At: data, Model: must(heed.Train(context.Background(), data, heed.Config{
		Task: []string{"id"}, X: []string{"day", "age"}, Y: []string{"pain", "falls", "level"}, Past: []string{"lab"}, Events: []string{"dose"},
		Censored: map[string]string{"level": "flag"}, Forecast: "day", Steps: 10, Ensemble: 1,
	}))}
})

func plotted(t *testing.T, q Query, o Options) *Figure {
	t.Helper()
	f, _, err := Plot(t.Context(), q, o)
	words(t, must(must(f, err).Encode(SVG)))
	return f
}

// marks returns those of a panel that have a meaning.
func marks[T any](p *panel, meaning string) (found []T) {
	for _, k := range p.key {
		if k.meaning == meaning {
			found = append(found, k.mark.(T))
		}
	}
	return found
}

func TestEachLabelsRowIsFilledAsFarAsItsChance(t *testing.T) {
	q := Query{ward().Model, csv(wardHeader + "1,0,50,1,,mild,,,\n"), csv("id,day,age\n1,1,50\n1,2,50\n")}
	p := plotted(t, q, Options{Y: []string{"pain"}, Curves: 1}).panels[0]
	filled, whole := marks[*intervals](p, "chance"), marks[*intervals](p, "100%")
	for label, want := range must(must(q.Model.Condition(q.Seen)).Predict(q.At))[1].Chances() {
		if got := (filled[label].high[1].Y - filled[label].low[1].Y) / (whole[label].high[1].Y - whole[label].low[1].Y); math.Abs(got-want) > 1e-6 {
			t.Errorf("row %d is filled to %v, want %v", label, got, want)
		}
	}
	if seen := marks[*plotter.Scatter](p, "observed")[0].XYs; len(filled) != 3 || seen[0].Y != 2 {
		t.Errorf("there are %d rows, and the reading is at %v", len(filled), seen)
	}
	maps := plotted(t, Query{q.Model, q.Seen, nil}, Options{Y: []string{"pain"}, Kind: Map}).panels
	if len(maps) != 3 || maps[2].Title.Text != "id 1: chance of pain = mild" || len(maps[2].key) != 1 || len(maps[0].key) != 0 {
		t.Error("each label must have a map, which marks its own readings")
	}
}

func TestAShortScaleHasRowsUntilAReadingLeavesIt(t *testing.T) {
	s := Sketch{Output: heed.Column{Step: 0.5, Low: &heed.Limit{Value: 1}, High: &heed.Limit{Value: 2}}, SeenY: []float64{2, math.NaN()}}
	if got := fmt.Sprint(s.fewValues()); got != "[1 1.5 2]" {
		t.Errorf("the rows are %s", got)
	}
	if s.SeenY[0] = 3; s.fewValues() != nil {
		t.Error("the rows would hide the chance of values past the scale")
	}
}

func TestCountsJumpFromStepToStep(t *testing.T) {
	q := Query{ward().Model, csv(wardHeader + "1,0,50,1,,,2,,\n1,4,50,,,,12,,\n"), nil}
	median := marks[*plotter.Line](plotted(t, q, Options{Y: []string{"falls"}}).panels[0], "median")[0].XYs
	jumps := 0
	for i, p := range median[1:] {
		if p.Y != median[i].Y {
			if jumps++; p.X != median[i].X || p.Y != math.Round(p.Y) {
				t.Fatalf("the median goes from %v to %v", median[i], p)
			}
		}
	}
	if jumps == 0 {
		t.Error("the median never moves")
	}
}

func TestCensoredReadingsAndEventsAreMarked(t *testing.T) {
	seen := csv(wardHeader + "1,0,50,2,,,,<1.1,\n1,1,50,0,,,,1.2,1\n1,2,50,,,,,1.5,0\n1,3,50,,,,,1.9,2\n1,5,50,1,,,,,\n")
	p := plotted(t, Query{ward().Model, seen, nil}, Options{Y: []string{"level"}}).panels[0]
	for meaning, want := range map[string]string{
		"observed": "[{2 1.5}] {}", "observed: at most this": "[{0 1.1} {1 1.2}] {0 -1 false}", "observed: at least this": "[{3 1.9}] {0 1 false}",
	} {
		if mark := marks[*plotter.Scatter](p, meaning)[0]; fmt.Sprint(mark.XYs, mark.Shape) != want {
			t.Errorf("%s marks %v with %v, want %s", meaning, mark.XYs, mark.Shape, want)
		}
	}
	if bars := marks[*intervals](p, "dose")[0].high; len(bars) != 2 || bars[1].X != 5 || bars[1].Y >= bars[0].Y {
		t.Errorf("the doses reach %v", bars)
	}
	fit := plotted(t, Query{ward().Model, nil, csv("day,age,level\n1,50,>1.9\n")}, Options{Y: []string{"level"}, Kind: Fit}).panels[0]
	if len(marks[*plotter.Scatter](fit, "median; at least this")) != 1 {
		t.Error("a fit does not mark the censored reading")
	}
}

func TestExamplesKnowPlannedEventsAndNothingElseOfTheFuture(t *testing.T) {
	q, d := must(ward().Split(heed.Range{Min: 3, Max: 3}, 0)), ward().Model.Describe()
	for _, c := range slices.Concat(d.Y, d.Past, d.Events) {
		want := map[string]int{"dose": 9}[c.Name]
		if known := pairs(values(q.Seen, d.X[0]), values(q.Seen, c)); len(known) != exampleTasks*max(want, 3) {
			t.Errorf("the context has %d values of %s", len(known), c.Name)
		}
	}
	if q.At.Len() != exampleTasks*6 || distinct(values(q.At, d.X[0]))[0] != 3 {
		t.Errorf("there are %d targets", q.At.Len())
	}
}

func TestThePageScoresLabelsByTheirChances(t *testing.T) {
	q := ward()
	e := must(q.Model.Evaluate(t.Context(), q.At, heed.EvaluateOptions{}))
	var b strings.Builder
	if err := (&Page{Evaluations: []*heed.Evaluation{e}, Examples: must(q.Split(heed.Range{}, 0))}).Write(t.Context(), &b); err != nil {
		t.Fatal(err)
	}
	for _, svg := range regexp.MustCompile(`base64,([^"]+)`).FindAllStringSubmatch(strings.ReplaceAll(b.String(), "&#43;", "+"), -1) {
		words(t, must(base64.StdEncoding.DecodeString(svg[1])))
	}
	for _, want := range []string{"pain: how often it came by stated chance of a label", "pain: error (Brier score) by", "falls: readings inside it by"} {
		if !strings.Contains(b.String(), want) {
			t.Errorf("no picture is of %q", want)
		}
	}
	var f Figure
	f.addRivals(e, 0)
	if got, want := f.panels[0].key[0].mark.(*intervals).high[0].X, e.Outputs[0].ForecastingRule.Error.Value; got != want {
		t.Errorf("the baseline's bar reaches %v, want %v", got, want)
	}
}
