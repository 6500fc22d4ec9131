package experiment

import (
	"math"
	"slices"
	"testing"

	"github.com/heed-np/heed/internal/score"
	"github.com/heed-np/heed/internal/task"
)

func TestDifferencesArePairedByTask(t *testing.T) {
	run := func(tasks ...float32) entry {
		return entry{measure: measure{Estimate: score.Estimate{Value: float64(tasks[0]+tasks[1]) / 2}, Tasks: tasks}}
	}
	for name, c := range map[string]struct {
		own, rival []entry
		want       score.Estimate
	}{
		"the same gain on an easy task and a hard one": {[]entry{run(11, -9)}, []entry{run(10, -10)}, score.Estimate{Value: 1}},
		"gains of 1 and 3":    {[]entry{run(11, -7)}, []entry{run(10, -10)}, score.Estimate{Value: 2, StdErr: 1}},
		"a rival's two seeds": {[]entry{run(10, -10)}, []entry{run(11, -9), run(15, -5)}, score.Estimate{Value: -3, StdErr: 2}},
	} {
		if got := difference(c.own, c.rival); math.Abs(got.Value-c.want.Value)+math.Abs(got.StdErr-c.want.StdErr) > 1e-9 {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestAMeasureKeepsAFigureForEachTaskThatWasScored(t *testing.T) {
	for tasks, want := range map[int][]float32{0: {0, 1, 2, 3}, 2: {1, 2}, 9: {0, 1, 2, 3}} {
		got := (&test{episodes: make([]task.Episode, 4), tasks: tasks}).average("", func(i int) float64 { return float64(i) })
		if got.Value != 1.5 || !slices.Equal(got.Tasks, want) {
			t.Errorf("over %d tasks: got %+v, want the figures %v", tasks, got, want)
		}
	}
}
