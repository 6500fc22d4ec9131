package fit

import (
	"cmp"
	"math"
	"math/rand/v2"
	"runtime"
	"runtime/debug"

	"github.com/heed-np/heed/internal/cpu"
	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/model"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/task"
	"github.com/heed-np/heed/internal/train"
)

// withChoices returns the settings with all that was left open chosen from the data. No choice
// depends on the clock.
func (s Settings) withChoices(d Data) (_ Settings, err error) {
	traits, typical := model.TraitsOf(s.Network.Name), sample(d.source(&s), len(d.Shape().Outputs), len(d.byOutput(make([]float64, len(d.Shape().Outputs)))))
	tasks, rows := d.size()
	const manyRows = 30_000
	small, most := 0 < rows && rows < manyRows, 20.0
	if t, ok := d.(Table); ok && t.Schema.Series != nil {
		small, most = true, 4              // Every series asks much the same of a network.
		s.Ensemble = cmp.Or(s.Ensemble, 4) // one to backtest, and the rest to learn from the latest rows too
	}
	if s.Ensemble == 0 {
		// With this many tasks, networks differ little, and one that trains for longer does better.
		const plenty = 3000
		if s.Ensemble = 1; traits.Companion != "" && 0 < tasks && tasks < plenty {
			s.Ensemble = 6
		}
		// Where the rows are too few to use up the work, it buys more networks, which each hold out fewer tasks.
		const more = 8
		if s.Ensemble > 1 && small && s.Time == 0 && s.Steps == 0 && float64(s.usefulSteps(typical, rows, most)*more*s.Batch)*typical.work <= budget {
			s.Ensemble = more
		}
	}
	if traits.Regresses && tasks > 0 && s.Optimiser.WeightDecay == 0 {
		// A prior on the weights, which counts for less as the tasks grow many.
		s.Optimiser.WeightDecay = 3 / float64(tasks)
	}
	s.Steps = cmp.Or(s.Steps, s.usefulSteps(typical, rows, most))
	s = s.sized(small)
	if s.Threads, err = s.threadsThatFit(d.Shape(), typical); s.Backend == nil {
		s.Backend = func() ops.Backend { return cpu.NewTraining() }
	}
	return s, err
}

// episodeSizes sums up the episodes of training.
type episodeSizes struct {
	// work and targets are means. The unit of work is that on one point.
	work, targets float64
	// open is the share of readings that say only on which side of a value they lie.
	open                     float64
	mostContext, mostTargets int
}

func sample(source train.Source, latents, outputs int) (sizes episodeSizes) {
	const samples = 200
	var e task.Episode
	var readings float64
	for i, rng := 0, rand.New(rand.NewPCG(0, 0)); i < samples; i++ {
		source.Draw(&e, rng)
		shown, all := float64(e.Context.Rows), float64(e.Context.Rows+e.Target.Rows)
		// Pairs of points add to it, and so do the further latent values of classes.
		sizes.work += ((8+all)*(1+0.2*float64(latents-outputs)/float64(outputs)) + all*shown*float64(latents)/250) / samples
		for k, y := range e.Target.Y {
			if task.Seen(y) {
				if readings++; e.Target.Open(k) {
					sizes.open++
				}
			}
		}
		sizes.targets += float64(e.Target.Rows) / samples
		sizes.mostContext, sizes.mostTargets = max(sizes.mostContext, e.Context.Rows), max(sizes.mostTargets, e.Target.Rows)
	}
	sizes.open /= max(readings, 1)
	return sizes
}

// budget is the work of a default run: about 20 s on two fast cores.
const budget = 12e6

// usefulSteps spends the budget, unless the rows are
// too few to need it. Under a time limit only the data bound it: on few rows, a very long run would have
// overfitted before it was first judged. A very large table gets at most so many times the work.
func (s *Settings) usefulSteps(typical episodeSizes, rows int, most float64) int {
	const leastSteps, mostPasses = 400, 120
	steps := budget / (typical.work * float64(s.Batch*s.Ensemble))
	passes := float64(rows) / (typical.targets * float64(s.Batch))
	if s.Time > 0 {
		steps, passes = math.MaxInt32, 2*passes
	}
	if rows > 0 {
		// A yes or no says far less than a number, and is learnt by heart far sooner.
		steps = max(min(steps, mostPasses*passes*(1-0.6*typical.open)), min(3*passes, most*steps))
	}
	return max(int(steps), leastSteps)
}

// usualBytes is the memory that training may plan to take, unless GOMEMLIMIT says otherwise.
const usualBytes = 4 << 30

// threadsThatFit returns as many of the threads as the memory allows, and refuses a run that one would overfill.
func (s *Settings) threadsThatFit(shape *task.Shape, typical episodeSizes) (int, error) {
	limit := debug.SetMemoryLimit(-1)
	if limit == math.MaxInt64 {
		limit = usualBytes
	}
	var networks, perThread int64
	for _, settings := range s.kinds() {
		n, err := ensemble.NewNetwork(settings, shape)
		if err != nil {
			return 0, err
		}
		state, step := train.Bytes(n.Model, n.Layout, shape, typical.mostContext, typical.mostTargets)
		// The best weights and a checkpoint double the state. A thread has a gradient too, and garbage as it grows.
		networks, perThread = networks+2*state*int64(s.Ensemble), max(perThread, 3*step/2+state/5)
	}
	if s.Backend != nil { // the steps are another device's
		perThread = 1
	}
	if needed := networks + perThread; needed > limit {
		return 0, diag.Errorf("training would take about %.1f GiB of memory, and the limit is %.1f; use fewer y, a smaller %s or network, or %s 1, or raise the limit as in GOMEMLIMIT=%dGiB",
			float64(needed)/(1<<30), float64(limit)/(1<<30), diag.Setting("context_size"), diag.Setting("ensemble"), needed>>30+1)
	}
	return min(cmp.Or(s.Threads, runtime.GOMAXPROCS(0)), int((limit-networks)/perThread)), nil
}
