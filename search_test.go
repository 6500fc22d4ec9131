package heed_test

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/table"
)

// A lab is runs whose yield peaks at a = 0.7 and b = 0.2, and whose cost is a + b.
type lab []string

func (l *lab) run(a, b float64) {
	*l = append(*l, fmt.Sprint(a, ",", b, ",", 10-20*((a-0.7)*(a-0.7)+(b-0.2)*(b-0.2)), ",", a+b, ",", a > 0.5))
}

func newLab() (l lab) {
	for _, p := range [][2]float64{{0.11, 0.13}, {0.93, 0.87}, {0.23, 0.79}, {0.47, 0.52}, {0.97, 0.06}, {0.03, 0.41}} {
		l.run(p[0], p[1])
	}
	return l
}

func (l lab) table() *table.Table { return csv("a,b,yield,cost,hot\n" + strings.Join(l, "\n")) }

// model has been through a file.
func (l lab) model(t *testing.T) *heed.Model {
	m := must(heed.Train(t.Context(), l.table(), heed.Config{X: []string{"a", "b"}, Y: []string{"yield", "cost", "hot"}}))
	return must(heed.LoadFrom(bytes.NewReader(encoded(m))))
}

var unitSquare = []string{"a=0:1", "b=0:1"}

func TestASearchFromNothingFindsTheBestFeasiblePoint(t *testing.T) {
	for limit, want := range map[float64][2]float64{2: {0.7, 0.2}, 0.6: {0.55, 0.05}} {
		l, best, broken := newLab(), math.Inf(1), 0
		for range 14 {
			out := suggest(t, l.model(t), l.table(), nil, heed.SuggestOptions{Goal: heed.Max, Range: unitSquare, Require: []string{fmt.Sprint("cost<=", limit)}})
			a, b := floats(out, "a")[0], floats(out, "b")[0]
			if l.run(a, b); a+b > limit {
				broken++
			}
			best = min(best, math.Hypot(a-want[0], b-want[1]))
		}
		if best > 0.02 || broken > 2 {
			t.Errorf("with a cost of at most %v, the search got within %v and broke the limit %d times", limit, best, broken)
		}
	}
}

func TestASearchWithHistoryClosesInOnAPeakUnlikeThoseOfThePast(t *testing.T) {
	const peak = 2.3
	runs, best := "x,y\n", math.Inf(1)
	for range 10 {
		x := floats(suggest(t, sineModel(), csv(runs), nil, heed.SuggestOptions{Goal: heed.Max, Range: []string{"x=0:6"}}), "x")[0]
		runs, best = runs+fmt.Sprintln(x, ",", 2*math.Exp(-(x-peak)*(x-peak)/2)-1), min(best, math.Abs(x-peak))
	}
	near(t, "the distance from the peak", best, 0, 0.003)
}

func TestASearchFromNothingLeansInwardsAndReportsThePlainScore(t *testing.T) {
	seen := csv("x,y\n0.3,1.1\n0.4,0.2\n0.5,0.9\n0.6,0.35\n0.7,1\n")
	m := must(heed.Train(t.Context(), seen, heed.Config{X: []string{"x"}, Y: []string{"y"}}))
	pick := suggest(t, m, seen, nil, heed.SuggestOptions{Goal: heed.Max, Range: []string{"x=0:1"}})
	x := floats(pick, "x")[0]
	plain := suggest(t, m, seen, csv(fmt.Sprint("x\n", x)), heed.SuggestOptions{Goal: heed.Max})
	near(t, "the pick", x, 0.5, 0.45)
	near(t, "its score, over that of the same row", floats(pick, "score")[0]/floats(plain, "score")[0], 1, 0.01)
}

func TestTheVerdictOnOneTaskSpeaksOfNoOthers(t *testing.T) {
	m := must(heed.Train(t.Context(), long(sines(1, 1, 30)), heed.Config{X: []string{"x"}, Y: []string{"y"}}))
	verdict := strings.Join(m.Describe().Scores.Verdict, " ")
	if strings.Contains(verdict, "tasks") || !strings.Contains(verdict, "less than that of the best baseline") {
		t.Error(verdict)
	}
}

func TestBatchesSpreadAlongAFrontAndAvoidRunsUnderWay(t *testing.T) {
	l := newLab()
	for i := range 16 {
		l.run(float64(i%4)/3, float64(i/4)/3)
	}
	m := l.model(t)
	out := suggest(t, m, l.table(), nil, heed.SuggestOptions{Goal: "yield=max,cost=min", Range: unitSquare, N: 4})
	as, bs, costs := floats(out, "a"), floats(out, "b"), slices.Sorted(slices.Values(floats(out, "cost_mean")))
	for i, a := range as {
		near(t, "the distance from the front", bs[i], max(a-0.5, 0), 0.1)
		if i > 0 && costs[i]-costs[i-1] < 0.05 {
			t.Errorf("the picks' costs are %v", costs)
		}
	}

	l, options := newLab(), heed.SuggestOptions{Goal: heed.Max, Range: unitSquare}
	first := suggest(t, l.model(t), l.table(), nil, options)
	a, b := floats(first, "a")[0], floats(first, "b")[0]
	next := suggest(t, l.model(t), append(l, fmt.Sprint(a, ",", b, ",,,")).table(), nil, options)
	if math.Hypot(floats(next, "a")[0]-a, floats(next, "b")[0]-b) < 0.1 {
		t.Errorf("with %v, %v under way, the pick is %v, %v", a, b, floats(next, "a"), floats(next, "b"))
	}
}

func TestRangesStandBesideGridsAndLabels(t *testing.T) {
	l := newLab()
	out := suggest(t, l.model(t), l.table(), nil, heed.SuggestOptions{Goal: "cost=min", Range: []string{"a=0.2:0.99"}, Grid: []string{"b=0.25:0.75:0.5"}, Require: []string{"hot=true"}})
	if a, b := floats(out, "a")[0], floats(out, "b")[0]; a < 0.5 || a > 0.99 || b != 0.25 {
		t.Errorf("the pick is %v, %v", a, b)
	}
	_, warnings, _ := l.model(t).Suggest(t.Context(), l.table(), nil, heed.SuggestOptions{Goal: heed.Max, Range: unitSquare, Require: []string{"cost>5"}})
	if len(ofKind(warnings, heed.Infeasible)) != 1 {
		t.Errorf("the warnings are %v", warnings)
	}
}

func TestSuggestRefusesBadRangesRequirementsAndGoals(t *testing.T) {
	l := newLab()
	m := l.model(t)
	for _, c := range [][4]string{
		{"a=1:0", "", "max", "first below the second"}, {"a=0", "", "max", "COL=LOW:HIGH"}, {"c=0:1", "", "max", "are a, b"}, {"a=0:x", "", "max", `"x"`},
		{"b=0:1", "", "max", "another range"}, {"a=0:1", "cost", "max", "COL<=V"}, {"a=0:1", "a<1", "max", "that is an x"},
		{"a=0:1", "cost<=low", "max", "not a finite number"}, {"a=0:1", "cost=1", "max", "never hit"}, {"a=0:1", "hot<true", "max", "hot=LABEL"},
		{"a=0:1", "cost<1 cost>2", "max", "no value of cost"}, {"a=0:1", "", "yield=max,yield=min", "two goals"}, {"a=0:1", "", "yield=max,min", "COL=max,COL=min"},
		{"a=0:1", "", "yield=max,hot=true", "traded off"}, {"a=0:1", "", "price=min", "no y called"}, {"a=0:1", "", "yield=best", "max, min or learn"},
	} {
		_, _, err := m.Suggest(t.Context(), l.table(), nil, heed.SuggestOptions{Range: []string{c[0], "b=0:1"}, Require: strings.Fields(c[1]), Goal: heed.Goal(c[2])})
		wantError(t, err, c[3])
	}
}

func TestOneTaskIsRefusedIfAColumnLooksLikeAnID(t *testing.T) {
	cfg, data := heed.Config{X: []string{"x"}, Y: []string{"y"}}, long(sines(1, 3, 10))
	_, err := heed.Train(t.Context(), data, cfg)
	wantError(t, err, `"task"`, "id of 3 tasks")
	if cfg.Task = []string{}; must(heed.Train(t.Context(), data, cfg)).Describe().Training.Tasks != 1 {
		t.Error("an empty list of task columns did not make one task")
	}
	_, err = heed.Train(t.Context(), data.Select([]int{0, 1}), cfg)
	wantError(t, err, "at least 3")
	cfg.Model = "tnp"
	_, err = heed.Train(t.Context(), data, cfg)
	wantError(t, err, "several tasks")
}
