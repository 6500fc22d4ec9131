package experiment

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/heed-np/heed/internal/fit"
	"github.com/heed-np/heed/internal/simulate"
	"github.com/heed-np/heed/internal/task"
	"github.com/heed-np/heed/table"
)

var predatorPrey = Experiment{
	Name:         "predator-prey",
	Description:  "Simulated predators and prey, clean, with periodic noise, or as surveys count them; tests on new runs and on real hares and lynxes",
	Trainings:    []string{"clean", "noisy", "surveyed"},
	Data:         "the file LynxHare.txt or its folder, with the columns year, hare and lynx",
	optionalData: true,
	plan:         planPredatorPrey,
}

var populationSizes = sizes{task.Range{Min: 15, Max: 84}, 15, 99}

func planPredatorPrey(o *Options) (trainings []training, err error) {
	var pelts task.Points
	if o.Data != "" && !o.Validate {
		if pelts, err = readHareLynx(o.Data); err != nil {
			return nil, err
		}
	} else if !o.Validate {
		o.notef("without --data the models are tested on simulations only, and not on hare-lynx")
	}
	tests := func() []test {
		n := bySize(o, 20, 300, 1000)
		tests := []test{simulatedTest(testName(o, "simulated"), n, "clean")}
		if o.Validate {
			for _, shift := range []string{"noisy", "surveyed", "parasitoids", "drifters"} {
				tests = append(tests, simulatedTest(testName(o, shift), n, shift))
			}
		} else if pelts.Rows > 0 {
			tests = append(tests, test{name: "hare-lynx", episodes: fixed("hare-lynx", n, standardised(rest(15, 75).from([]task.Points{pelts})))})
		}
		return tests
	}
	for _, name := range []string{"clean", "noisy", "surveyed"} {
		models := slices.DeleteFunc(slices.Clone(rivals), func(name string) bool { return name == "tnp" })
		if name == "surveyed" { // It is not in the paper, so its baselines have no claim to test here.
			models = []string{"hybrid", "npsa"}
		}
		trainings = append(trainings, training{
			name: name, repeated: contenders, floor: paperFloor, origin: digest(pelts),
			models: models, decisive: append([]string{"banp"}, decisive...),
			paper: bySize(o, budget{steps: 40, batch: 4}, budget{steps: 1500, batch: 8}, budget{steps: fullSteps, batch: 50}),
			own:   budget{steps: bySize(o, 40, 1500, 20_000)},
			data: func() fit.Data {
				rng := stream("predator-prey training")
				runs := repeat(bySize(o, 120, 1800, 60_000), func(int) task.Points { return simulateRun(rng, name) })
				kept := len(runs) * 5 / 6
				return generated(task.Bare(1, 2), standardised(populationSizes.from(runs[:kept])), standardised(populationSizes.from(runs[kept:])))
			},
			tests: tests,
			draw:  drawCurves("predators", "prey"),
		})
	}
	if o.Weights != "" {
		trainings[0].given, err = readAuthors(o.Weights)
	}
	return trainings, err
}

func simulateRun(rng *rand.Rand, kind string) (p task.Points) {
	var run simulate.Populations
	switch n := simulate.PredatorPreyPoints; kind {
	case "surveyed":
		run = simulate.Survey(rng, n)
	case "parasitoids":
		run = simulate.Parasitoids(rng, n)
	case "drifters":
		run = simulate.Drifters(rng, n)
	default:
		run = simulate.PredatorPrey(rng, n, kind == "noisy")
	}
	appendCurve(&p, run.Time, run.Predators, run.Prey)
	return p
}

func simulatedTest(name string, runs int, kind string) test {
	return test{name: name, episodes: fixed("predator-prey "+name, runs, standardised(func(e *task.Episode, rng *rand.Rand) {
		populationSizes.split(e, simulateRun(rng, kind), rng)
	}))}
}

// standardised puts time and both species in units of the context's mean and sample deviation.
func standardised(s source) source {
	return func(e *task.Episode, rng *rand.Rand) {
		s(e, rng)
		standardise(e.Context.X, e.Target.X, 1)
		standardise(e.Context.Y, e.Target.Y, 2)
	}
}

func standardise(context, targets []float32, columns int) {
	rows := float64(len(context) / columns)
	for column := range columns {
		var mean, squares float64
		for i := column; i < len(context); i += columns {
			mean += float64(context[i]) / rows
		}
		for i := column; i < len(context); i += columns {
			squares += (float64(context[i]) - mean) * (float64(context[i]) - mean)
		}
		sd := math.Sqrt(squares/(rows-1)) + 1e-5
		for _, matrix := range [...][]float32{context, targets} {
			for i := column; i < len(matrix); i += columns {
				matrix[i] = float32((float64(matrix[i]) - mean) / sd)
			}
		}
	}
}

// readHareLynx returns the series with the predator first, as the simulations have it.
func readHareLynx(path string) (p task.Points, err error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "LynxHare.txt")
	}
	t, err := table.Read(path)
	if err != nil {
		return p, err
	}
	const leastRows = 76
	if len(t.Columns()) != 3 || t.Len() < leastRows {
		return p, t.Errorf(-1, "it must have the three columns year, hare and lynx, and at least %d rows", leastRows)
	}
	var columns [3][]float64
	for i, c := range t.Columns() {
		if columns[i], err = c.Floats(table.Format{Kind: table.Number}); err != nil {
			return p, err
		}
		if row := slices.IndexFunc(columns[i], math.IsNaN); row >= 0 {
			return p, c.Errorf(row, "a number is missing; use the file as it was published")
		}
	}
	appendCurve(&p, columns[0], columns[2], columns[1])
	return p, nil
}
