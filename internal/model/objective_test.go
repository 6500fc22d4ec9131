package model

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/heed-np/heed/internal/cpu"
	"github.com/heed-np/heed/internal/nn"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/task"
)

type weightedNormal struct{ weight, mean, sd float64 }

// integrateCRPS sums the squared gap between a mixture's CDF and the step at y, by the midpoint rule.
func integrateCRPS(mixture []weightedNormal, y float64) (crps float64) {
	const step, reach = 1.0 / 256, 30
	for x := y - reach + step/2; x < y+reach; x += step {
		gap := 0.0
		if x > y {
			gap = -1
		}
		for _, c := range mixture {
			gap += c.weight * distuv.Normal{Mu: c.mean, Sigma: c.sd}.CDF(x)
		}
		crps += gap * gap * step
	}
	return crps
}

// predictionOf takes a mixture for each row and each of two outputs.
func predictionOf(g *ops.Graph, mixtures [][]weightedNormal) Prediction {
	var mean, sd, logWeight []float32
	for _, mixture := range mixtures {
		for _, c := range mixture {
			mean, sd, logWeight = append(mean, float32(c.mean)), append(sd, float32(c.sd)), append(logWeight, float32(math.Log(c.weight)))
		}
	}
	k, rows := len(mixtures[0]), len(mixtures)/2
	return Prediction{Components: k, Mean: g.Input(mean, rows, 2*k), SD: g.Input(sd, rows, 2*k), LogWeight: g.Input(logWeight, rows, 2*k)}
}

// someMixtures returns four unlike mixtures of k components.
func someMixtures(k int) [][]weightedNormal {
	mixtures := make([][]weightedNormal, 4)
	for i := range mixtures {
		for c := range k {
			mixtures[i] = append(mixtures[i], weightedNormal{float64(2*c+2) / float64(k*k+k), 2 * math.Sin(float64(i+2*c)), 0.05 + 0.4*float64((i+c)%4)})
		}
	}
	return mixtures
}

func TestCRPSMatchesItsIntegral(t *testing.T) {
	ys := []float32{0, 1.2, -0.7, 9}
	for k := 1; k <= 4; k++ {
		e, mixtures := cpu.New(), someMixtures(k)
		g := e.Begin()
		crps := predictionOf(g, mixtures).crps(g.Input(ys, 2, 2))
		e.Evaluate([]ops.Value{crps})
		for i, y := range ys {
			if got, want := float64(e.Read(crps)[i]), integrateCRPS(mixtures[i], float64(y)); !(math.Abs(got-want) < 2e-3*want) {
				t.Errorf("the CRPS of %v at %v is %v, want %v", mixtures[i], y, got, want)
			}
		}
	}
}

func TestObjectiveWeighsEachReadingAndSkipsGaps(t *testing.T) {
	const population = 0.4
	shape, mixtures, ys := task.Bare(0, 2), someMixtures(3), []float32{0.1, float32(math.NaN()), -0.7, 1}
	o, units, want := newObjective(&shape), []float32{-1, 0.5}, 0.0
	for i, y := range ys {
		if task.Seen(y) {
			density, unit := 0.0, float64(units[i%2])
			for _, c := range mixtures[i] {
				density += c.weight * distuv.Normal{Mu: c.mean, Sigma: c.sd}.Prob(float64(y))
			}
			want += -0.3*math.Log(density) + 0.7*(integrateCRPS(mixtures[i], float64(y))/math.Exp(unit)+unit)
			want += 3 * math.Sqrt(float64((y-population)*(y-population))+0.1) / 2 // the task has two rows
		}
	}
	e, weights := cpu.New(), nn.Lay(&o).Start(0)
	copy(o.Unit.In(weights), units)
	e.Bind(weights, nil)
	p := predictionOf(e.Begin(), mixtures)
	p.Population = p.Mean.Graph().Full(population, 2, 2)
	loss := o.loss(p, &batchOf(&shape, task.Episode{Target: task.Points{Rows: 2, Y: ys}}).Target)
	if e.Evaluate([]ops.Value{loss}); !(math.Abs(float64(e.Read(loss)[0])-want) < 3e-3) {
		t.Errorf("the loss is %v, want %v", e.Read(loss), want)
	}
}
