package serve

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/heed-np/heed"
)

// ward has a y of labels, one of booleans, one of counts and a censored one, with a past input and an event.
var ward = sync.OnceValue(func() *heed.Model {
	rng, text := rand.New(rand.NewPCG(3, 4)), "id,day,age,dose,lab,pain,sick,falls,level,flag\n"
	for id := range 30 {
		pain := []string{"mild", "<b>", strings.Repeat("long", 100)}[id%3]
		for day := range 8 {
			text += fmt.Sprintf("%d,%d,%d,%d,%.2f,%s,%t,%d,%.3f,%d\n", id, day, 40+id, rng.IntN(3), rng.Float64(), pain, rng.IntN(2) == 0, rng.IntN(4), rng.Float64(), day/7)
		}
	}
	return must(heed.Train(context.Background(), csv(text), heed.Config{
		Task: []string{"id"}, X: []string{"day", "age"}, Y: []string{"pain", "sick", "falls", "level"}, Past: []string{"lab"}, Events: []string{"dose"},
		Censored: map[string]string{"level": "flag"}, Forecast: "day", Steps: 20, Ensemble: 1, Threads: 1,
	}))
})

func TestEveryKindOfCellIsReadAsInAFile(t *testing.T) {
	s, header := must(New(ward(), Options{})), "day,age,dose,lab,pain,sick,falls,level,flag\n"
	for rows, file := range map[string]string{
		`{"day": 0, "age": 50, "pain": "<b>", "sick": true, "falls": 2, "level": 0.5}, {"day": 1, "age": 50, "sick": false, "level": "<0.2"}`: "0,50,,,<b>,true,2,0.5,\n1,50,,,,false,,<0.2,\n",
		`{"day": 0, "age": 50, "level": 0.2, "flag": 1}, {"day": 1, "lab": 0.9}, {"day": 2, "dose": 2}`:                                       "0,50,,,,,,<0.2,\n1,50,,0.9,,,,,\n2,50,2,,,,,,\n",
	} {
		want, _, err := ward().Predict(t.Context(), csv(header+file), csv("age,day\n50,3\n"), heed.PredictOptions{})
		for _, targets := range []string{`"at": [{"age": 50, "day": 3}]`, `"grid": ["day=3"]`} {
			got := ask(s, "POST", "/v1/predict", `{"context": [`+rows+`], `+targets+`}`).Body.String()
			if !strings.Contains(got, string(must(must(want, err).MarshalJSON()))) {
				t.Errorf("%s with %s gave\n%s", rows, targets, got)
			}
		}
	}
}

func TestWhatAContextMayNotLeaveOut(t *testing.T) {
	s := must(New(ward(), Options{}))
	for row, detail := range map[string]string{
		`{"day": 0, "age": 50, "pain": null, "sick": null, "falls": 1, "level": 1, "flag": 0, "lab": 1, "dosse": 2}`: "dosse",
		`{"dose": 2}`:                         `no "day"`,
		`{"day": 0, "agge": 50, "level": 1}`:  `"age"`,
		`{"day": 0, "age": 50, "pain": "no"}`: "none of the labels",
	} {
		wantProblem(t, ask(s, "POST", "/v1/predict", `{"context": [`+row+`], "at": [{"day": 3, "age": 50}]}`), 400, detail)
	}
}

func TestLabelsCountTowardsTheAnswersSize(t *testing.T) {
	s := must(New(ward(), Options{}))
	wantProblem(t, ask(s, "POST", "/v1/predict", `{"grid": ["age=50", "day=1:60000:1"]}`), 413, "the answer would be")
	wantProblem(t, ask(s, "POST", "/v1/sample", `{"grid": ["age=50", "day=1"], "n": 150000}`), 413, "the answer would be")
	if got := ask(s, "POST", "/v1/suggest", `{"grid": ["age=50", "day=1:3:1"], "goal": "<b>"}`); got.Code != 200 {
		t.Errorf("a label as the goal gave %s", got.Body)
	}
}
