package model

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/heed-np/heed/internal/cpu"
	"github.com/heed-np/heed/internal/nn"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/task"
)

// exactGP is one component of gp in float64, given the logs of its hyperparameters and short-range inverse lengths.
type exactGP struct{ hyperparameters, rough []float32 }

func (e exactGP) hyper(i int) float64 { return math.Exp(float64(e.hyperparameters[i])) }

func (e exactGP) covariance(a, b []float32) float64 {
	var smooth, rough float64
	for d := range a {
		gap := float64(a[d] - b[d])
		smooth, rough = math.Hypot(smooth, gap*e.hyper(hyperLengths+d)), math.Hypot(rough, gap*math.Exp(float64(e.rough[d])))
	}
	r := math.Sqrt(5) * smooth
	k := (1+r+r*r/3)*math.Exp(-r) + e.hyper(hyperRough)*math.Exp(-rough)
	return math.Pow(e.hyper(hyperAmplitude), 2)*k + math.Pow(e.hyper(hyperLevel), 2)
}

func (e exactGP) predict(t *testing.T, seen task.Points, at []float32) (mean, sd, evidence float64) {
	m, noise := seen.Rows, math.Pow(e.hyper(hyperNoise), 2)
	k, cross, y := mat.NewSymDense(m, nil), mat.NewVecDense(m, nil), mat.NewVecDense(m, nil)
	for i := range m {
		x := seen.Slice(i, i+1).X
		for j := range i + 1 {
			k.SetSym(i, j, e.covariance(x, seen.Slice(j, j+1).X))
		}
		k.SetSym(i, i, k.At(i, i)+noise)
		cross.SetVec(i, e.covariance(x, at))
		y.SetVec(i, float64(seen.Y[i]))
	}
	var factor mat.Cholesky
	var weights, explained mat.VecDense
	if !factor.Factorize(k) || factor.SolveVecTo(&weights, y) != nil || factor.SolveVecTo(&explained, cross) != nil {
		t.Fatal("the oracle's matrix is singular")
	}
	const freedom = 8 // where it starts
	misfit, count := freedom+mat.Dot(y, &weights), freedom+float64(m)
	variance := e.covariance(at, at) - mat.Dot(cross, &explained) + noise
	return mat.Dot(cross, &weights), math.Sqrt(variance * misfit / count), -factor.LogDet()/2 - count/2*math.Log(misfit/freedom)
}

func TestGPMatchesFloat64Regression(t *testing.T) {
	shape, rng := task.Bare(2, 1), rand.New(rand.NewPCG(1, 2))
	settings := regressing("gp")
	settings.SigmaFloor = 0
	network, err := New(settings, &shape)
	if err != nil {
		t.Fatal(err)
	}
	weights, r := nn.Lay(network).Start(0), &network.(*gp).Regression
	draw := func(rows int) (p task.Points, set task.Set) {
		for range rows {
			a, b := rng.NormFloat64(), rng.NormFloat64()
			p.Append(task.Points{Rows: 1, X: []float32{float32(a), float32(b)}, Y: []float32{float32(math.Sin(2*a) + b/2 + rng.NormFloat64()/10)}})
		}
		set.Reset(&shape)
		set.Add(p)
		return p, set
	}
	for _, rows := range []int{1, 13, 150} {
		seen, context := draw(rows)
		at, targets := draw(3)
		engine, e := cpu.New(), Encoding{Context: &context}
		engine.Bind(weights, nil)
		g := engine.Begin()
		network.Encode(g, &e)
		p := network.Answer(g, &e, &targets)
		engine.Evaluate([]ops.Value{p.Mean, p.SD, p.LogWeight})

		for row := range at.Rows {
			evidence := make([]float64, p.Components)
			for c := range evidence {
				exact := exactGP{r.Hyperparameters.In(weights)[c*(hyperLengths+r.places):], r.Rough.In(weights)}
				var mean, sd float64
				mean, sd, evidence[c] = exact.predict(t, seen, at.Slice(row, row+1).X)
				gotMean, gotSD := float64(engine.Read(p.Mean)[row*p.Components+c]), float64(engine.Read(p.SD)[row*p.Components+c])
				if math.Abs(gotMean-mean) > 1e-3 || math.Abs(gotSD/sd-1) > 1e-3 {
					t.Errorf("%d rows, component %d: %v ± %v, want %v ± %v", rows, c, gotMean, gotSD, mean, sd)
				}
			}
			for c := range evidence {
				got, want := math.Exp(float64(engine.Read(p.LogWeight)[row*p.Components+c])), math.Exp(evidence[c]-floats.LogSumExp(evidence))
				if math.Abs(got-want) > 5e-3 {
					t.Errorf("%d rows: component %d weighs %v, want %v", rows, c, got, want)
				}
			}
		}
	}
}
