package model

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/heed-np/heed/internal/cpu"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/task"
)

func oneReading(y float32, slack [2]float32) *task.Set {
	var set task.Set
	set.Reset(&task.Shape{})
	set.Add(task.Points{Rows: 1, Y: []float32{y}, Slack: [][2]float32{slack}})
	return &set
}

func TestTheLossOfAnIntervalIsItsProbability(t *testing.T) {
	open, normal := float32(math.Inf(1)), distuv.Normal{Mu: 0.3, Sigma: 0.5}
	for _, y := range []float32{-4, -1, 0.3, 0.9, 3} {
		for _, slack := range [][2]float32{{0, 0}, {0.005, 0.005}, {0.2, 0.4}, {open, 0.1}, {0.1, open}} {
			low, high := float64(y-slack[0]), float64(y+slack[1])
			want := math.Log(normal.CDF(high) - normal.CDF(low))
			if slack[0] == 0 {
				want = normal.LogProb(low)
			} else if low > normal.Mu {
				want = math.Log(normal.CDF(2*normal.Mu-low) - normal.CDF(2*normal.Mu-high))
			}
			e := cpu.New()
			g := e.Begin()
			loss := Prediction{Components: 1, Mean: g.Full(0.3, 1, 1), SD: g.Full(0.5, 1, 1)}.NLL(oneReading(y, slack))
			if e.Evaluate([]ops.Value{loss}); !(math.Abs(float64(e.Read(loss)[0])+want) < 0.01+0.02*math.Abs(want)) {
				t.Errorf("from %v to %v the loss is %v, not %v", low, high, e.Read(loss), -want)
			}
		}
	}
}

func TestASiteMovesTheMeanAsTheIntervalWould(t *testing.T) {
	for _, limit := range []float64{-3, -1, 0, 1, 2} {
		e := cpu.New()
		g := e.Begin()
		y, noise := Site(oneReading(float32(limit)-0.5, [2]float32{float32(math.Inf(1)), 0.5}), 0, g.Full(0, 1, 1), g.Full(1, 1, 1))
		e.Evaluate([]ops.Value{y, noise})
		want := -distuv.UnitNormal.Prob(limit) / distuv.UnitNormal.CDF(limit)
		if got := float64(e.Read(y)[0] / (1 + e.Read(noise)[0])); !(math.Abs(got-want) < 0.1) {
			t.Errorf("under %v the mean is %v, not %v", limit, got, want)
		}
	}
}
