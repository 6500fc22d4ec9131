package heed_test

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/table"
)

func TestColumnsComeFromOneDistribution(t *testing.T) {
	at := csv("x,note,y\n1.50,first,0.6\n4,second,\n")
	seen := long([]heed.Points{{X: sineX, Y: sineY}})
	seen = must(table.New(seen.Columns()[1:]...))
	out, _ := predictTable(t, sineModel(), seen, at, heed.PredictOptions{
		Quantiles: []float64{0.1, 0.975}, Above: map[string]float64{"": 0.7}, Below: map[string]float64{"Y": 0.7}, LogPDF: true,
	})
	want := "x note y y_n y_mean y_sd y_q0.1 y_q0.975 y_p_above y_p_below y_logpdf"
	if got := strings.Join(out.Names(), " "); got != want || out.Columns()[0].Text(0) != "1.50" {
		t.Fatalf("the columns are %s", got)
	}
	p := must(must(sineModel().Condition(seen)).Predict(at))[0]
	for i, want := range []float64{12, p.Mean(), p.StdDev(), p.Quantile(0.1), p.Quantile(0.975), 1 - p.CDF(0.7), p.CDF(0.7), p.LogProb(0.6)} {
		near(t, out.Names()[3+i], floats(out, out.Names()[3+i])[0], want, 1e-4)
	}
	near(t, "the CDF at a quantile", p.CDF(p.Quantile(0.1)), 0.1, 1e-4)
	if !math.IsNaN(floats(out, "y_logpdf")[1]) {
		t.Error("a missing y has a density")
	}
}

// The targets span several chunks, and more tasks take turns in them than are held at once.
func TestStreamMatchesEachTaskAlone(t *testing.T) {
	m, tasks, rng := trainBriefly(sines(1, 4, 8)), sines(3, 70, 5), rand.New(rand.NewPCG(1, 0))
	targets := long(sines(4, 72, 200))
	targets = targets.Select(rng.Perm(targets.Len()))
	var file bytes.Buffer
	w := must(table.NewWriter(&file, ".csv"))
	if err := errors.Join(w.Write(targets), w.Close()); err != nil {
		t.Fatal(err)
	}
	stream := func(threads int) string {
		var out bytes.Buffer
		seen := long(tasks)
		w := must(table.NewWriter(&out, ".csv"))
		at := must(table.NewReader(bytes.NewReader(file.Bytes()), "at.csv"))
		must(m.PredictStream(t.Context(), seen.Select(rng.Perm(seen.Len())), at, w, heed.PredictOptions{Threads: threads}))
		if err := w.Close(); err != nil {
			t.Fatal(err)
		}
		return out.String()
	}
	text := stream(1)
	if text != stream(3) {
		t.Error("the threads, or the order of the context, changed the output")
	}
	out := csv(text)
	ids, x, mean := floats(out, "task"), floats(out, "x"), floats(out, "y_mean")
	if !slices.Equal(x, floats(targets, "x")) {
		t.Fatal("the rows are out of order")
	}
	tasks = append(tasks, heed.Points{}, heed.Points{})
	for row := 0; row < len(x); row += 97 {
		task := tasks[int(ids[row])-1]
		alone := predictFloats(m, task.X, task.Y, x[row:row+1])[0]
		near(t, "the mean", mean[row], alone.Mean(), alone.StdDev()/100)
	}
}

func TestStreamStopsAtABadRow(t *testing.T) {
	at := must(table.NewReader(strings.NewReader("x\n"+strings.Repeat("1\n", 9000)+"oops\n1\n"), "at.csv"))
	_, err := trainBriefly(sines(1, 4, 8)).PredictStream(t.Context(), nil, at, must(table.NewWriter(&bytes.Buffer{}, ".csv")), heed.PredictOptions{})
	wantError(t, err, "at.csv", "row 9002", `column "x"`)
}

func TestPosteriorIsSafeForConcurrentUse(t *testing.T) {
	post := must(plantModel().Condition(csv(plantSeen)))
	want := must(post.Predict(csv(plantAt)))[1].Output(1).Mean()
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() { near(t, "the mean", must(post.Predict(csv(plantAt)))[1].Output(1).Mean(), want, 0) })
	}
	all.Wait()
}

func TestPredictRefusals(t *testing.T) {
	const loose = "day,soil,dose\n5,clay,2\n"
	for _, c := range []struct {
		seen, at string
		options  heed.PredictOptions
		usage    bool
		want     string
	}{
		{plantSeen, loose, heed.PredictOptions{}, false, "no task column (plant)"},
		{"day,soil,dose,height,leaves\n1,clay,2,1,1\n", plantAt, heed.PredictOptions{}, false, "no task column (plant)"},
		{plantSeen, "plant,dya,soil,dose\na,5,clay,2\n", heed.PredictOptions{}, false, `"dya"`},
		{plantSeen, plantAt, heed.PredictOptions{LogPDF: true}, false, `"height"`},
		{plantSeen, plantAt, heed.PredictOptions{Quantiles: []float64{90}}, true, "write 0.9"},
		{plantSeen, plantAt, heed.PredictOptions{Above: map[string]float64{"": 1}}, true, "one of height, leaves"},
		{plantSeen, plantAt, heed.PredictOptions{Threads: -1}, true, "Threads"},
	} {
		_, _, err := plantModel().Predict(t.Context(), csv(c.seen), csv(c.at), c.options)
		if wantError(t, err, c.want); errors.Is(err, heed.ErrUsage) != c.usage {
			t.Errorf("%v: wrong usage is %v", err, !c.usage)
		}
	}
	_, err := plantModel().Condition(csv(plantSeen + "b,1,clay,2,1,1\n"))
	wantError(t, err, "row 5", "a second task")
	_, err = plantModel().ConditionFloats([]float64{1, 2}, []float64{1})
	wantError(t, err, "do not make rows")
}

func TestTargetsMayHaveTheNamesOfTheAnswer(t *testing.T) {
	m, at := plantModel(), csv("plant,day,soil,dose,sample,score,score_given,height_n\na,5,clay,2,s,t,u,v\n")
	check := func(added, renamed, typed string) func(*table.Table, []heed.Warning, error) {
		return func(out *table.Table, warnings []heed.Warning, err error) {
			if err != nil {
				t.Fatal(err)
			}
			if got := must(out.Column(renamed)).Text(0); got != typed || math.IsNaN(floats(out, added)[0]) {
				t.Errorf("%s holds %q", renamed, got)
			}
			if w := ofKind(warnings, heed.RenamedColumn); len(w) != 1 || w[0].Column != added {
				t.Errorf("warnings are %v", warnings)
			}
		}
	}
	check("height_n", "height_n_given", "v")(m.Predict(t.Context(), nil, at, heed.PredictOptions{}))
	check("sample", "sample_given", "s")(m.Sample(t.Context(), nil, at, heed.SampleOptions{}))
	check("score", "score_given_given", "t")(m.Suggest(t.Context(), nil, at, heed.SuggestOptions{Goal: heed.Max}))
}

func TestGrid(t *testing.T) {
	seen := csv(plantSeen + "b,1,sand,4,1,1\nb,2,,,1,1\n")
	rows := func(seen *table.Table, axes ...string) (lines []string) {
		grid := must(must(plantModel().Grid(seen, axes...)).Table())
		for row := range grid.Len() {
			var cells []string
			for _, c := range grid.Columns() {
				cells = append(cells, c.Text(row))
			}
			lines = append(lines, strings.Join(cells, ","))
		}
		return lines
	}
	if got, want := rows(seen, "Day=0.1:0.3:0.1"), "a,clay,2,0.1 a,clay,2,0.2 a,clay,2,0.3 b,sand,4,0.1 b,sand,4,0.2 b,sand,4,0.3"; strings.Join(got, " ") != want {
		t.Errorf("the rows are %v", got)
	}
	if got, want := rows(nil, "day=2:1:-1", "soil=clay", "dose=0:5:4"), "2,clay,0 2,clay,4 1,clay,0 1,clay,4"; strings.Join(got, " ") != want {
		t.Errorf("the rows are %v", got)
	}
	if got, want := rows(nil, "day=1", "soil=clay,sand", "dose=0:1:1"), "1,clay,0 1,clay,1 1,sand,0 1,sand,1"; strings.Join(got, " ") != want {
		t.Errorf("the rows are %v", got)
	}
	for axis, want := range map[string]string{
		"day=1:5:0": "do not lead", "day=5:1:1": "do not lead", "day=1:5": "A:B:STEP", "dya=1:5:1": "x columns are",
		"dose=1:5:1": "no value for day", "day=0:1:1e-12": "more than",
	} {
		_, err := plantModel().Grid(seen, axis)
		wantError(t, err, want)
	}
}

func TestGridOfDates(t *testing.T) {
	cfg := brief()
	cfg.Steps = 1
	m := must(heed.Train(t.Context(), csv("task,x,y\n1,2020-01-01,1\n1,2020-02-01,2\n2,2020-01-01,3\n"), cfg))
	for axis, want := range map[string]string{
		"2020-01-31:2020-04-29:1mo": "2020-01-31 2020-02-29 2020-03-31",
		"2020-07:2020-01-02:-3mo":   "2020-07-01 2020-04-01",
		"2020-02-29:2021-02-28:1y":  "2020-02-29 2021-02-28",
		"2020-01-01:2020-01-20:2w":  "2020-01-01 2020-01-15",
		"2020-01-01:2020-01-03:2":   "2020-01-01 2020-01-03",
	} {
		days := must(must(m.Grid(nil, "x="+axis)).Table()).Columns()[0]
		var got []string
		for row := range days.Len() {
			got = append(got, days.Text(row))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s gave %v", axis, got)
		}
	}
	for _, step := range []string{"1.5mo", "1ms", "month"} {
		_, err := m.Grid(nil, "x=2020-01:2020-06:"+step)
		wantError(t, err, "is not a step")
	}
}

func BenchmarkConditionAndPredictOne(b *testing.B) {
	m, p := trainBriefly(sines(1, 20, 30)), sines(2, 1, 20)[0]
	b.ReportAllocs()
	for b.Loop() {
		predictFloats(m, p.X, p.Y, sineAt[:1])[0].Mean()
	}
}

func BenchmarkPredictTable(b *testing.B) {
	m := trainBriefly(sines(1, 20, 30))
	for name, tasks := range map[string]int{"one task": 1, "many tasks": 2000} {
		seen, at := long(sines(2, tasks, 20)), long(sines(3, tasks, 20_000/tasks))
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, _, err := m.Predict(b.Context(), seen, at, heed.PredictOptions{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
