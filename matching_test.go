package heed_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/heed-np/heed"
)

// These tests cover how rows find their task, their label and their date.

func TestLabelsThatTheDataTellApartStayApart(t *testing.T) {
	labels := func(categorical []string, y func(rare bool, x float64) float64) []string {
		rng, text := rand.New(rand.NewPCG(1, 1)), "task,x,gene,y\n"
		for row := range 1000 {
			rare, x := row%5 == 0, rng.NormFloat64()
			text += fmt.Sprintf("%d,%v,%s,%v\n", row/10, x, map[bool]string{false: "AaBb", true: "aabb"}[rare], y(rare, x)+rng.NormFloat64())
		}
		cfg := brief()
		cfg.X, cfg.Categorical, cfg.Steps = []string{"x", "gene"}, categorical, 1
		return must(heed.Train(t.Context(), csv(text), cfg)).Describe().X[1].Labels
	}
	either := func(rare bool, a, b float64) float64 { return map[bool]float64{false: a, true: b}[rare] }
	alike := func(bool, float64) float64 { return 10 }
	for name, c := range map[string]struct {
		got  []string
		want int
	}{
		"by their mean":  {labels(nil, func(rare bool, _ float64) float64 { return either(rare, 10, 30) }), 2},
		"by their slope": {labels(nil, func(rare bool, x float64) float64 { return either(rare, x, -x) }), 2},
		"by the user":    {labels([]string{"gene"}, alike), 2},
		"by nothing":     {labels(nil, alike), 1},
	} {
		if len(c.got) != c.want {
			t.Errorf("told apart %s, the labels are %v", name, c.got)
		}
	}
}

func TestTaskIDsThatMatchNothing(t *testing.T) {
	const at = "plant,day,soil,dose\n"
	seen := plantHeader + "0122,1,clay,2,1,4\nAB,1,clay,2,1,4\n7,1,clay,2,1,4\n"
	_, _, err := plantModel().Predict(t.Context(), csv(seen), csv(at+"7,5,clay,2\n122,5,clay,2\n"), heed.PredictOptions{})
	wantError(t, err, "row 3", `"122" is "0122"`)

	out, warnings := predictPlants(t, seen, at+"7.0,5,clay,2\nab,5,clay,2\nab,6,clay,2\n0122,5,clay,2\n122,5,clay,2\n")
	unmatched, without := ofKind(warnings, heed.UnmatchedContext), ofKind(warnings, heed.WithoutContext)
	if !slices.Equal(floats(out, "height_n"), []float64{1, 0, 0, 1, 0}) || len(unmatched) != 1 || len(without) != 1 {
		t.Fatalf("%v rows were used, and warnings are %v", floats(out, "height_n"), warnings)
	}
	if unmatched[0].Count != 1 || !strings.Contains(unmatched[0].Message, `"AB"`) || without[0].Count != 3 || !strings.Contains(without[0].Message, `"ab"`) {
		t.Errorf("warnings are %v", warnings)
	}
}

func TestManyTasksWithNoTaskColumnAreRefused(t *testing.T) {
	seen := csv(strings.Replace(plantSeen, "plant", "tool", 1) + "b,1,sand,4,1,1\n")
	_, _, err := plantModel().Predict(t.Context(), seen, seen, heed.PredictOptions{})
	wantError(t, err, "row 5", "soil changes", "plant")
	_, err = plantModel().Condition(seen)
	wantError(t, err, "soil changes")
	_, err = plantModel().Evaluate(t.Context(), seen, heed.EvaluateOptions{})
	wantError(t, err, "soil changes")
}

func TestTheContextSettlesTheOrderOfDayAndMonth(t *testing.T) {
	const header = "task,x,y\n"
	cfg := brief()
	cfg.Steps = 1
	m := must(heed.Train(t.Context(), csv(header+"1,13/01/2021,1\n1,13/11/2021,2\n2,14/01/2021,3\n2,14/11/2021,5\n"), cfg))
	seen := csv(header + "1,01/20/2021,1\n")
	got, _ := predictTable(t, m, seen, csv(header+"1,02/10/2021,\n"), heed.PredictOptions{})
	want, _ := predictTable(t, m, seen, csv(header+"1,2021-02-10,\n"), heed.PredictOptions{})
	same(t, got, want, "y_mean", "y_sd")
	if day := must(must(m.Grid(seen, "x=02/10/2021")).Table()).Columns()[1].Text(0); day != "2021-02-10" {
		t.Errorf("the grid has %s", day)
	}
	_, _, err := m.Predict(t.Context(), csv(header+"1,01/02/2021,1\n"), csv(header+"1,02/20/2021,\n"), heed.PredictOptions{})
	wantError(t, err, "mdy", "dmy", "DateOrder")
}

func TestAContextFarOutsideTrainingIsWarnedOf(t *testing.T) {
	_, warnings := predictPlants(t, plantSeen+"a,400,clay,2,3,4.5\n", plantAt)
	if w := ofKind(warnings, heed.Extrapolation); len(w) != 1 || w[0].Column != "day" || !strings.Contains(w[0].Message, "1 context row") {
		t.Errorf("warnings are %v", warnings)
	}
}

func TestEvaluatingOnTheTrainingTableSaysSo(t *testing.T) {
	data := plants()
	order := rand.New(rand.NewPCG(1, 1)).Perm(data.Len())
	for i, e := range []*heed.Evaluation{
		must(plantModel().Evaluate(t.Context(), data.Select(order), heed.EvaluateOptions{})),
		must(plantModel().EvaluateAt(t.Context(), data.Select(order[:100]), data.Select(order[100:]), heed.EvaluateOptions{})),
		must(plantModel().Evaluate(t.Context(), csv(plantSeen), heed.EvaluateOptions{})),
	} {
		if said := strings.Contains(strings.Join(e.Verdict, ""), "was trained on"); said != (i < 2) || said != (len(ofKind(e.Warnings, heed.TrainingData)) == 1) {
			t.Errorf("evaluation %d has the verdict %q and the warnings %v", i, e.Verdict, e.Warnings)
		}
	}
}
