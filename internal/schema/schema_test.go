package schema

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/internal/task"
	"github.com/heed-np/heed/table"
)

func csv(t *testing.T, text string) *table.Table {
	t.Helper()
	data, err := table.ReadFrom(strings.NewReader(text), "test.csv")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// seriesTable returns tasks of so many rows, with the columns id, x and y.
func seriesTable(t *testing.T, tasks, rows int, x func(string, []float64) *table.Column, at func(task, row int) (x, y float64)) *table.Table {
	t.Helper()
	var ids []int
	var xs, ys []float64
	for i := range tasks * rows {
		x, y := at(i/rows, i%rows)
		ids, xs, ys = append(ids, i/rows), append(xs, x), append(ys, y)
	}
	data, err := table.New(table.Ints("id", ids), x("x", xs), table.Floats("y", ys))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

var simple = Roles{Task: []string{"id"}, X: []string{"x"}, Y: []string{"y"}}

func learn(t *testing.T, data *table.Table, roles Roles) (*Schema, *Data) {
	t.Helper()
	s, d, err := Learn(data, roles)
	if err != nil {
		t.Fatal(err)
	}
	if err := s.Check(); err != nil {
		t.Fatal(err)
	}
	return s, d
}

const plots = `site,plot,day,soil,dose,flat,height
a,1,1,clay,0.5,3,1.5
a,1,2,clay,0.5,3,2.5
a,2,2,sand,,3,3
a,2,4,sand,,3,
b,1,1,,2,3,2
b,1,3,,2,3,4
,,1,clay,1,3,9
`

var plotRoles = Roles{Task: []string{"site", "plot"}, X: []string{"day", "soil", "dose", "flat", "site"}, Y: []string{"height"}}

func TestLearnReadsEachKindOfColumn(t *testing.T) {
	s, d := learn(t, csv(t, plots), plotRoles)
	if want := [][]int32{{0, 1}, {2}, {4, 5}}; !reflect.DeepEqual(d.Rows, want) || len(d.Warnings.List()) != 2 {
		t.Fatalf("rows %v, skipped %+v", d.Rows, d.Warnings.List())
	}
	if s.Order != 0 || !s.X[0].Varies || s.X[2].Varies {
		t.Errorf("order %d, columns %+v", s.Order, s.X)
	}
	// The inputs are day, dose and dose's gap mark; the constant column has none.
	if got := d.Tasks[1].X; len(got) != 3 || got[1] != 0 || got[2] != 1 {
		t.Errorf("a row with no dose is %v", got)
	}
	if got := s.Shape.Labels[0].Rows; !slices.Equal(got, []int{2, 2, 1}) {
		t.Errorf("rows by soil are %v", got)
	}
	if in := s.Shape.Inputs; in[0].Gap <= 0 || in[1].Gap != 0 || in[0].Low >= in[0].High {
		t.Errorf("inputs are %+v", in)
	}
}

func TestRowOrderChangesNothing(t *testing.T) {
	data := csv(t, plots)
	s, d := learn(t, data, plotRoles)
	for seed := range uint64(10) {
		other, shuffled := learn(t, data.Select(rand.New(rand.NewPCG(seed, 0)).Perm(data.Len())), plotRoles)
		if !reflect.DeepEqual(d.Tasks, shuffled.Tasks) || !reflect.DeepEqual(s.X, other.X) || !reflect.DeepEqual(s.Y, other.Y) {
			t.Fatalf("shuffle %d gave other tasks", seed)
		}
	}
}

func TestStoredSchemaReadsTheSame(t *testing.T) {
	data := csv(t, plots)
	s, d := learn(t, data, plotRoles)
	text, err := json.Marshal(s)
	if err != nil {
		t.Fatal(err)
	}
	var loaded Schema
	if err := json.Unmarshal(text, &loaded); err != nil {
		t.Fatal(err)
	}
	again, err := loaded.Tasks(data)
	if err != nil || !reflect.DeepEqual(again.Tasks, d.Tasks) {
		t.Errorf("tasks differ: %v", err)
	}
	loaded.Shape.Labels[0].Size--
	if loaded.Check() == nil {
		t.Error("a shape too small for the labels passed")
	}
}

func TestNewLabelsAndAbsurdValues(t *testing.T) {
	s, _ := learn(t, csv(t, plots), plotRoles)
	v, err := s.Read(csv(t, "site,day,soil,dose,flat,height\na,1e90, SAND ,1,7,-1e90\na,,peat,1,3,1\n"))
	if err != nil {
		t.Fatal(err)
	}
	var p task.Points
	s.Append(&p, v, []int32{0, 1}, &History{Origin: math.NaN()}, s.Likelihoods())
	if !slices.Equal(p.Labels, []int32{2, 1, 0, 1}) || !slices.Equal(v.Unseen, []Unseen{{"soil", "peat", 1}}) {
		t.Errorf("labels %v, unseen %v", p.Labels, v.Unseen)
	}
	if p.X[0] != maxInput || p.X[3] != 0 || math.Abs(float64(p.Y[0])) > dist.MaxZ {
		t.Errorf("x %v, y %v", p.X, p.Y)
	}
}

func TestSmallStepsFarFromZeroAreResolved(t *testing.T) {
	// Each task is ten seconds long, and they are a year apart.
	s, d := learn(t, seriesTable(t, 5, 10, table.Dates, func(task, row int) (float64, float64) {
		return 1.5e9 + 3.1e7*float64(task) + float64(row), 1e9 + 0.01*float64(row%3)
	}), simple)
	if gap := s.Shape.Inputs[0].Gap; !s.Relative || gap < 0.3 {
		t.Errorf("relative %v, a second is %v", s.Relative, gap)
	}
	if got := s.Y[0].Warp.Inverse(float64(d.Tasks[0].Y[1])); math.Abs(got-1e9-0.01) > 1e-6 {
		t.Errorf("y comes back as %.7f", got)
	}
}

func TestSeasonsFollowSpanAndSpacing(t *testing.T) {
	for _, c := range []struct {
		step float64
		rows int
		want []string
	}{{3600, 72, []string{"day"}}, {day, 60, []string{"week"}}, {day, 800, []string{"week", "year"}}, {30 * day, 40, []string{"year"}}, {365 * day, 20, nil}} {
		s, _ := learn(t, seriesTable(t, 2, c.rows, table.Dates, func(_, row int) (float64, float64) { return c.step * float64(row), float64(row) }), simple)
		if got := s.X[0].SeasonNames(); !slices.Equal(got, c.want) || len(s.Shape.Inputs) != 1+2*len(got) {
			t.Errorf("%d steps of %v s: %v, want %v", c.rows, c.step, got, c.want)
		}
	}
}

func TestSkewedXIsSquashed(t *testing.T) {
	s, _ := learn(t, seriesTable(t, 3, 20, table.Floats, func(_, row int) (float64, float64) { return math.Pow(2, float64(row)), float64(row) }), simple)
	if s.X[0].Warp.Kind != dist.Log {
		t.Errorf("x has %v", s.X[0].Warp.Kind)
	}
}

func TestRepeatedValuesDoNotOrderRows(t *testing.T) {
	s, _ := learn(t, seriesTable(t, 3, 20, table.Floats, func(_, row int) (float64, float64) { return float64(row % 4), float64(row) }), simple)
	if s.Order != -1 || s.OrderInput() != -1 {
		t.Errorf("order is %d", s.Order)
	}
}

func TestWindows(t *testing.T) {
	data := seriesTable(t, 1, 32, table.Floats, func(_, row int) (float64, float64) { return float64(31 - row), float64(row) })
	s, d := learn(t, data, Roles{X: simple.X, Y: simple.Y, Window: 6})
	if len(d.Tasks) != 6 || d.Tasks[0].Rows != 2 || !slices.Equal(d.Rows[5], []int32{5, 4, 3, 2, 1, 0}) {
		t.Fatalf("windows are %v", d.Rows)
	}
	if !s.Forecast || !slices.Equal(d.Tasks[1].X, d.Tasks[5].X) {
		t.Errorf("windows do not share their times: %v and %v", d.Tasks[1].X, d.Tasks[5].X)
	}
	if kept, origin, _ := s.Context(d.Values, slices.Concat(d.Rows...)); !slices.Equal(kept, []int32{3, 2, 1, 0}) || origin != 28 {
		t.Errorf("the context is %v from %v", kept, origin)
	}
}

func TestRefusals(t *testing.T) {
	with := func(change func(*Roles)) Roles {
		roles := plotRoles
		change(&roles)
		return roles
	}
	var many strings.Builder
	for i := range MaxLabels + 1 {
		fmt.Fprintf(&many, "1,a%d,1\n", i)
	}
	for _, c := range []struct {
		data  string
		roles Roles
		want  string
	}{
		{plots, with(func(r *Roles) { r.X = []string{"day", "DAY"} }), "listed twice"},
		{plots, with(func(r *Roles) { r.Y = []string{"day"} }), "cannot also be an input"},
		{plots, with(func(r *Roles) { r.Forecast = "plot" }), "add it to --x"},
		{plots, with(func(r *Roles) { r.Forecast = "soil" }), "holds labels"},
		{plots, with(func(r *Roles) { r.Forecast = "dose" }), "never changes"},
		{plots, with(func(r *Roles) { r.X, r.Categorical = []string{"day"}, []string{"soil"} }), "applies to x"},
		{plots, with(func(r *Roles) { r.X, r.Window = []string{"soil"}, 5 }), "name it with --forecast"},
		{plots, with(func(r *Roles) { r.X = make([]string, MaxX+1) }), "at most 1024"},
		{"id,x,y\n1,1,1\n1,2,Inf\n", simple, `column "y"`},
		{"id,x,y\n1,1,\n", simple, "no row has"},
		{"id,x,y\n" + many.String(), simple, "the limit is 200000"},
	} {
		if _, _, err := Learn(csv(t, c.data), c.roles); err == nil || !strings.Contains(diag.Word(err, diag.Flag), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
