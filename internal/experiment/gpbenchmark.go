package experiment

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/stat"

	"github.com/heed-np/heed/internal/fit"
	"github.com/heed-np/heed/internal/simulate"
	"github.com/heed-np/heed/internal/task"
)

var gpBenchmark = Experiment{
	Name:        "gp-benchmark",
	Description: "The public benchmark of neural processes on GP functions, with its Bayes limit",
	Trainings:   []string{"rbf"},
	plan: func(o *Options) ([]training, error) {
		return []training{{
			name:     "rbf",
			models:   []string{"hybrid", "npsa", "npsa-released", "cnp", "np", "anp", "convcnp", "tnp"},
			repeated: []string{"hybrid"},
			paper:    budget{steps: bySize(o, 100, 2000, 100_000), batch: 16},
			own:      budget{steps: bySize(o, 200, 6000, 100_000)},
			data: func() fit.Data {
				return generated(task.Bare(1, 1), benchmarkSource(simulate.BenchmarkRBF), nil)
			},
			tests: func() []test { return benchmarkTests(o, bySize(o, 100, 2000, 48_000)) },
			draw:  drawCurves("y"),
		}}, nil
	},
}

// benchmarkSource draws the sizes for each function, where the benchmark draws them for each batch of
// 16. The expected score is the same, and its error smaller.
func benchmarkSource(b simulate.Benchmark) source {
	return func(e *task.Episode, rng *rand.Rand) {
		context, targets := simulate.BenchmarkSizes(rng)
		x, y := b.Draw(rng, context+targets)
		e.Reset()
		appendCurve(&e.Context, x[:context], y[:context])
		appendCurve(&e.Target, x[context:], y[context:])
	}
}

func benchmarkTests(o *Options, functions int) (tests []test) {
	for b, name := range [...]string{simulate.BenchmarkRBF: "rbf", simulate.BenchmarkMatern: "matern", simulate.BenchmarkPeriodic: "periodic"} {
		t := test{name: testName(o, name)}
		t.episodes = fixed("gp-benchmark "+t.name, functions, benchmarkSource(simulate.Benchmark(b)))
		t.limit = bayesLimits(simulate.Benchmark(b), t.episodes)
		tests = append(tests, t)
	}
	return tests
}

// bayesLimits returns each episode's limit, or nil if the kernel has none.
func bayesLimits(b simulate.Benchmark, episodes []task.Episode) (limits []float64) {
	for _, e := range episodes {
		densities, err := b.BayesLimit(widen(e.Context.X, e.Target.X), widen(e.Context.Y, e.Target.Y), e.Context.Rows)
		if err != nil {
			return nil
		}
		limits = append(limits, stat.Mean(densities, nil))
	}
	return limits
}

// widen returns the values end to end as float64.
func widen(parts ...[]float32) (all []float64) {
	for _, part := range parts {
		for _, v := range part {
			all = append(all, float64(v))
		}
	}
	return all
}
