package decide

import (
	"math"
	"testing"

	"github.com/heed-np/heed/internal/dist"
)

func TestATailOfTheWarpDoesNotWin(t *testing.T) {
	at := func(mean, sd float32) dist.Distribution {
		return dist.Distribution{Mixture: dist.Mixture{Weight: []float32{1}, Mean: []float32{mean}, SD: []float32{sd}}, Warp: &dist.Warp{Kind: dist.Log, High: 20}}
	}
	sure, wild := at(0.3, 0.1), at(-2, 2)
	if wild.ExpectedImprovement(1, true) < sure.ExpectedImprovement(1, true) {
		t.Fatal("the tail is too light to test with")
	}
	if got := improvement(sure, 1, 1); got < improvement(wild, 1, 1) || math.Abs(got-0.3) > 1e-3 {
		t.Errorf("the sure gain scores %v and the wild one %v", got, improvement(wild, 1, 1))
	}
}

func TestASurePointAddsItsOwnVolume(t *testing.T) {
	f := newFront([][]float64{{1, 3, 1}, {3, 1, 1}, {1, 1, 1}}, 3) // the reference is 0.5 in each
	for point, want := range map[[3]float64]float64{{2, 2, 1}: 0.5, {1, 1, 1}: 0, {1, 1, 2}: 0.25, {3, 3, 2}: 9.375 - 1.125} {
		if got := f.improvement(func(j int, bar float64) float64 { return max(point[j]-bar, 0) }); math.Abs(got-want) > 1e-12 {
			t.Errorf("%v adds %v, want %v", point, got, want)
		}
	}
}
