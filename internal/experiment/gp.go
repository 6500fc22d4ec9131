package experiment

import (
	"math/rand/v2"

	"github.com/heed-np/heed/internal/fit"
	"github.com/heed-np/heed/internal/simulate"
	"github.com/heed-np/heed/internal/task"
)

var gp = Experiment{
	Name:        "gp",
	Description: "Functions from an RBF kernel, clean or with periodic noise; tests on three kernels",
	Trainings:   []string{"clean", "noisy"},
	plan: func(o *Options) ([]training, error) {
		return []training{gpTraining(o, "clean"), gpTraining(o, "noisy")}, nil
	},
}

// rivals are the models of the paper's one-dimensional experiments, with heed's own.
var rivals = []string{
	"hybrid", "npsa", "npsa-released", "cnp", "np", "anp", "anp-dropout", "anp-decay", "anp-iwae", "anp-ba", "banp", "metafun", "convcnp", "tnp",
}

// contenders are the models that the main comparisons are between.
var contenders = []string{"hybrid", "npsa", "npsa-released", "anp"}

// decisive are the models that tell the paper's method from the released code's softmax.
var decisive = []string{"npsa", "npsa-released", "anp", "anp-heads"}

func gpTraining(o *Options, name string) training {
	const functions = 1000
	split := sizes{task.Range{Min: 3, Max: 43}, 3, 49}
	return training{
		name: name, models: rivals, repeated: contenders, decisive: decisive, floor: paperFloor,
		paper: bySize(o, budget{steps: 60, batch: 8}, budget{steps: 3000, batch: 16}, budget{steps: fullSteps, batch: 100}),
		own:   budget{steps: bySize(o, 60, 3000, 20_000)},
		data: func() fit.Data {
			process, rng := simulate.PaperGP(simulate.PaperRBF, simulate.PaperTrainPoints, name == "noisy"), stream("gp training")
			tasks := repeat(2*functions, func(int) task.Points { return drawFunction(process, rng) })
			return generated(task.Bare(1, 1), split.from(tasks[:functions]), split.from(tasks[functions:]))
		},
		tests: func() []test { return gpTests(o, bySize(o, 20, 300, functions)) },
		draw:  drawCurves("y"),
	}
}

func drawFunction(process simulate.Curves, rng *rand.Rand) (p task.Points) {
	x, y := process(rng)
	appendCurve(&p, x, y)
	return p
}

// gpTests returns so many functions without noise from each kernel.
func gpTests(o *Options, functions int) (tests []test) {
	for _, k := range []struct {
		name   string
		kernel simulate.Kernel
	}{{"rbf", simulate.PaperRBF}, {"matern", simulate.PaperMatern}, {"periodic", simulate.PaperPeriodic}} {
		name, process := testName(o, k.name), simulate.PaperGP(k.kernel, simulate.PaperTestPoints, false)
		tests = append(tests, test{name: name, episodes: fixed("gp "+name, functions, func(e *task.Episode, rng *rand.Rand) {
			rest(3, 12).split(e, drawFunction(process, rng), rng)
		})})
	}
	return tests
}
