package heed_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/serve"
	"github.com/heed-np/heed/table"
)

// A simulation writes the rows of one task, each of which starts with its x.
type simulation struct {
	header string
	tasks  int
	cfg    heed.Config
	rows   func(rng *rand.Rand) []string
}

func each(n int, row func(i int) string) (rows []string) {
	for i := range n {
		rows = append(rows, row(i))
	}
	return rows
}

func decay(day int) float64 { return 10 * math.Exp(-float64(day)/5) * math.Sin(float64(day)/2) }

func date(days int) string {
	return time.Date(2010, 1, 1+days, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

var simulations = map[string]simulation{
	"dated": {header: "x,y", tasks: 150, rows: func(rng *rand.Rand) []string {
		start := rng.IntN(3650)
		return each(20, func(d int) string { return fmt.Sprint(date(start+d), ",", decay(d)+0.1*rng.NormFloat64()) })
	}},
	"windowed": {header: "x,y", tasks: 8, cfg: heed.Config{Window: 18}, rows: func(rng *rand.Rand) []string {
		level := 0.0
		return each(500, func(d int) string {
			level = 0.9*level + 0.3*rng.NormFloat64()
			return fmt.Sprint(date(d), ",", level+math.Sin(2*math.Pi*float64(d)/7)+0.2*rng.NormFloat64())
		})
	}},
	"count": {header: "x,y", tasks: 300, cfg: heed.Config{Forecast: "x"}, rows: func(rng *rand.Rand) []string {
		rate := math.Exp(2.5*rng.Float64() - 1.5)
		return each(16, func(d int) string {
			return fmt.Sprint(d, ",", distuv.Poisson{Lambda: rate * (1 + float64(d)/8), Src: rng}.Rand())
		})
	}},
	"labelled": {header: "x,kind,y", tasks: 200, cfg: heed.Config{X: []string{"x", "kind"}}, rows: func(rng *rand.Rand) []string {
		kind, level := rng.IntN(3), rng.NormFloat64()
		return each(16, func(d int) string {
			return fmt.Sprint(d, ",", []string{"oak", "ash", "elm"}[kind], ",", level+float64((kind-1)*d)/4+0.3*rng.NormFloat64())
		})
	}},
	"heavy-tailed": {header: "x,y", tasks: 300, rows: func(rng *rand.Rand) []string {
		level := rng.NormFloat64()
		return each(20, func(d int) string {
			return fmt.Sprint(d, ",", level+float64(d)/10+distuv.StudentsT{Sigma: 0.2, Nu: 2.5, Src: rng}.Rand())
		})
	}},
	"several outputs": {header: "x,y,z", tasks: 200, cfg: heed.Config{Y: []string{"y", "z"}}, rows: func(rng *rand.Rand) []string {
		phase := 6 * rng.Float64()
		return each(16, func(d int) string {
			level, z := math.Sin(float64(d)/3+phase), ""
			if rng.IntN(3) > 0 {
				z = fmt.Sprint(100 * math.Exp(level+0.15*rng.NormFloat64()))
			}
			return fmt.Sprint(d, ",", level+0.15*rng.NormFloat64(), ",", z)
		})
	}},
}

func (s simulation) draw(seed uint64, tasks int) *table.Table {
	var text strings.Builder
	text.WriteString("task," + s.header + "\n")
	for task, rng := 0, rand.New(rand.NewPCG(seed, 3)); task < tasks; task++ {
		for _, row := range s.rows(rng) {
			fmt.Fprintf(&text, "t%d,%s\n", task, row)
		}
	}
	return csv(text.String())
}

func (s simulation) train(t *testing.T) *heed.Model {
	cfg := s.cfg
	cfg.Task, cfg.Steps, cfg.Ensemble, cfg.Batch = []string{"task"}, 300, 5, 8
	cfg.Network = func(n *heed.Network) { n.Width = 32 }
	if cfg.X == nil {
		cfg.X = []string{"x"}
	}
	if cfg.Y == nil {
		cfg.Y = []string{"y"}
	}
	return must(heed.Train(t.Context(), s.draw(1, s.tasks), cfg))
}

// What training claims, what new tasks get, and what each interface serves must be the same.
func TestScoresAndInterfacesAgree(t *testing.T) {
	if testing.Short() {
		t.Skip("trains six models")
	}
	program := filepath.Join(t.TempDir(), "heed")
	must(exec.Command("go", "build", "-o", program, "./cmd/heed").CombinedOutput())
	for name, s := range simulations {
		t.Run(name, func(t *testing.T) {
			m := s.train(t)
			fresh := must(m.Evaluate(t.Context(), s.draw(2, 3*s.tasks), heed.EvaluateOptions{}))
			for i, claimed := range m.Describe().Scores.Outputs {
				found := fresh.Outputs[i].All
				crps, coverage := claimed.All.CRPS.Value, claimed.All.Interval(0.9).Coverage.Value
				t.Logf("%s: CRPS %.4f and %.4f, coverage %.3f and %.3f", claimed.Column, crps, found.CRPS.Value, coverage, found.Interval(0.9).Coverage.Value)
				near(t, "the CRPS on new tasks", found.CRPS.Value, crps, 0.15*crps)
				near(t, "the coverage on new tasks", found.Interval(0.9).Coverage.Value, coverage, 0.05)
			}
			one := s.draw(3, 1)
			compareInterfaces(t, program, m, one.Select([]int{2, 3, 5, 6, 8}), one.Select([]int{9, 10, 12, 14}))
			if name == "dated" {
				checkStarts(t, m)
			}
		})
	}
}

func compareInterfaces(t *testing.T, program string, m *heed.Model, seen, at *table.Table) {
	dir := t.TempDir()
	if m.Save(filepath.Join(dir, "m.heed")) != nil || seen.Write(filepath.Join(dir, "seen.csv")) != nil || at.Write(filepath.Join(dir, "at.csv")) != nil {
		t.Fatal("the files could not be written")
	}
	run := func(args ...string) string {
		cmd := exec.Command(program, append(args, "m.heed", "--context", "seen.csv", "--at", "at.csv")...)
		cmd.Dir = dir
		return string(must(cmd.Output()))
	}
	want, _ := predictTable(t, m, seen, at, heed.PredictOptions{})
	var printed bytes.Buffer
	w := must(table.NewWriter(&printed, ".csv"))
	if err := errors.Join(w.Write(want), w.Close()); err != nil {
		t.Fatal(err)
	}
	want = csv(printed.String())
	figures := want.Names()[len(at.Names()):]
	same(t, csv(run("predict")), want, figures...)

	body := must(json.Marshal(map[string]any{"context": seen, "at": at}))
	response := httptest.NewRecorder()
	must(serve.New(m, serve.Options{})).ServeHTTP(response, httptest.NewRequest("POST", "http://localhost/v1/predict", bytes.NewReader(body)))
	var answer struct{ Rows []map[string]any }
	if err := json.Unmarshal(response.Body.Bytes(), &answer); err != nil || response.Code != 200 {
		t.Fatalf("the server says %s", response.Body)
	}
	same(t, must(table.FromRows("answer", answer.Rows)), want, figures...)

	plotted := plottedMedians(t, run("plot", "--y", "y", "-o", "-"), floats(seen, "y"))
	for i, p := range must(must(m.Condition(seen)).Predict(at)) {
		near(t, "a posterior's median", p.Median(), floats(want, "y_q0.5")[i], p.StdDev()/500)
		near(t, "the plotted median", plotted[i], p.Median(), p.StdDev()/50)
	}
}

// plottedMedians reads the median's line from an SVG, on the scale that the dots of the readings give.
func plottedMedians(t *testing.T, svg string, readings []float64) (medians []float64) {
	var heights []float64
	for _, dot := range regexp.MustCompile(`d="M[\d.]+,([\d.]+)A2.5[^"]*" style="fill:#D55E00`).FindAllStringSubmatch(svg, len(readings)) {
		heights = append(heights, must(strconv.ParseFloat(dot[1], 64)))
	}
	line := regexp.MustCompile(`d="M([^"]*)" style="[^"]*stroke-width:1.6"`).FindStringSubmatch(svg)
	if line == nil || len(heights) != len(readings) {
		t.Fatalf("the plot has %d dots and the line %q", len(heights), line)
	}
	offset, slope := stat.LinearRegression(heights, readings, nil, false)
	for point := range strings.SplitSeq(line[1], "L") {
		medians = append(medians, offset+slope*must(strconv.ParseFloat(point[strings.Index(point, ",")+1:], 64)))
	}
	return medians
}

// checkStarts holds a model of tasks that start at any date to the curve that they follow.
func checkStarts(t *testing.T, m *heed.Model) {
	const start = 5000
	rows := func(days []int, read bool) (text string) {
		for _, d := range days {
			if text += "new," + date(start+d) + ","; read {
				text += fmt.Sprint(decay(d))
			}
			text += "\n"
		}
		return text
	}
	const header = "task,x,y\n"
	days := []int{6, 8, 9, 13, 15}
	at := csv(header + rows(days, false))
	for name, seen := range map[string]string{"its start": rows([]int{0}, false), "readings from its middle": rows([]int{4, 5, 7, 11}, true)} {
		out, warnings := predictTable(t, m, csv(header+seen), at, heed.PredictOptions{})
		for i, d := range days {
			near(t, fmt.Sprint("from ", name, ", day ", d), floats(out, "y_q0.5")[i], decay(d), 0.3)
		}
		if len(ofKind(warnings, heed.RowsSkipped)) > 0 {
			t.Errorf("from %s, warnings are %v", name, warnings)
		}
	}
	_, _, err := m.Predict(t.Context(), nil, at, heed.PredictOptions{})
	wantError(t, err, `"new"`, "start", "empty y")
}
