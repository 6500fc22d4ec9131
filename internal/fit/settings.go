// Package fit is the recipe that needs no tuning: it chooses the budget, trains networks over folds of
// tasks in step with each other, stops them by their pooled held-out score, mixes and calibrates them.
package fit

import (
	"cmp"
	"math"
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/heed-np/heed/internal/cpu"
	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/model"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/task"
	"github.com/heed-np/heed/internal/train"
)

// Data is what to learn from: tasks, or a source of episodes.
type Data struct {
	Shape task.Shape
	// Tasks each have at least one row, sorted by Order.
	Tasks []task.Points
	// Warps has an entry per output, or none for the identity.
	Warps []dist.Warp
	// Order is the input that orders a task's rows, or -1.
	Order int
	// Forecast says that contexts will always precede their targets.
	Forecast bool
	// Consecutive says that the tasks follow one another in time, so neighbours stay in the same fold.
	Consecutive bool

	// Source stands in for Tasks. HeldOut gives its held-out episodes; nil draws them from Source.
	Source, HeldOut train.Source
	// HeldEpisodes is how many of those judge the run; 0 is the usual number.
	HeldEpisodes int

	dither task.Dither
}

// Settings is how to train. Start from Defaults; a zero budget or size is chosen from the data.
type Settings struct {
	Network   model.Settings  `json:"network"`
	Optimiser train.Optimiser `json:"optimiser"`
	// Steps is the number of steps of each network. Time, if set, is the wall time to fill instead;
	// with both, the run ends at whichever comes first.
	Steps int           `json:"steps"`
	Time  time.Duration `json:"-"`
	// Ensemble is the number of networks, each of which holds out its own fold of the tasks.
	Ensemble    int        `json:"ensemble"`
	Batch       int        `json:"batch"`
	ContextSize task.Range `json:"context_size"`
	TargetSize  task.Range `json:"target_size"`
	// Plain trains as the paper does: episodes are not perturbed, the last weights are kept, no other
	// model is mixed in, and intervals are not recalibrated.
	Plain bool   `json:"plain"`
	Seed  uint64 `json:"seed"`

	Threads int `json:"-"`
	// Progress, if set, is called a few times a second.
	Progress func(Progress) `json:"-"`
	// Checkpoint, if set, is handed the state now and then, and when the context is cancelled. Resume is
	// such a state, of a run with the same data, settings and threads.
	Checkpoint func(state []byte) error `json:"-"`
	Resume     []byte                   `json:"-"`
	// Backend makes the back end that trains; nil is the CPU.
	Backend func() ops.Backend `json:"-"`
	// Cluster, if set, shares each batch with other processes. They all get the same result.
	Cluster train.Cluster `json:"-"`
}

// Progress is how far a run has come.
type Progress struct {
	// Step of Steps have been taken by each network. Under a time limit, Steps is an estimate.
	Step, Steps int
	// Loss is the recent training loss of a task.
	Loss float64
}

// Defaults returns the settings of the named model.
func Defaults(name string) (Settings, error) {
	network, err := model.Defaults(name)
	optimiser := train.Optimiser{Rate: 4e-3, Muon: true, Warmup: 100, Cooldown: 0.7, Clip: 1.5, Shrink: 0.05, Average: 0.25}
	if !regresses(name) {
		optimiser = train.Optimiser{Rate: 1e-3, Warmup: 100, Cooldown: 0.7, Clip: 2}
	}
	return Settings{Network: network, Optimiser: optimiser, Batch: 16}, err
}

func regresses(name string) bool { return name == "hybrid" || name == "mixed" || name == "gp" }

// The limits on settings.
const (
	MaxEnsemble   = 32
	MaxBatch      = 1 << 16
	MaxContext    = ensemble.MaxExactContext
	MaxTargetSize = 4096
)

// Check refuses settings that cannot be trained with.
func (s *Settings) Check() error {
	o := &s.Optimiser
	if err := cmp.Or(
		diag.InRange("steps", s.Steps, 0, 1e9),
		diag.InRange("time in seconds", s.Time.Seconds(), 0, 1e9),
		diag.InRange("ensemble", s.Ensemble, 0, MaxEnsemble),
		diag.InRange("batch", s.Batch, 1, MaxBatch),
		diag.InRange("threads", s.Threads, 0, 4096),
		diag.InRange("the largest context size", s.ContextSize.Max, 0, MaxContext),
		diag.InRange("the least context size", s.ContextSize.Min, 0, s.ContextSize.Max),
		diag.InRange("the largest target size", s.TargetSize.Max, 0, MaxTargetSize),
		diag.InRange("the least target size", s.TargetSize.Min, 0, s.TargetSize.Max),
		diag.InRange("rate", o.Rate, 1e-9, 1e3),
		diag.InRange("warmup", o.Warmup, 0, 1e9),
		diag.InRange("cooldown", o.Cooldown, 0, 1),
		diag.InRange("clip", o.Clip, 0, 1e6),
		diag.InRange("weight_decay", o.WeightDecay, 0, 1e3),
		diag.InRange("shrink", o.Shrink, 0, 1/o.Rate),
		diag.InRange("average", o.Average, 0, 1),
	); err != nil {
		return err
	}
	return s.Network.Check()
}

// withChoices returns the settings with all that was left open chosen from the data. No choice
// depends on the clock.
func (s Settings) withChoices(d *Data) Settings {
	if s.Threads == 0 {
		s.Threads = runtime.GOMAXPROCS(0)
	}
	if s.Backend == nil {
		s.Backend = func() ops.Backend { return cpu.New() }
	}
	if s.Ensemble == 0 {
		// With this many tasks, networks differ little, and one that trains for longer does better.
		const plenty = 3000
		if s.Ensemble = 1; s.Network.Name == "hybrid" && d.Source == nil && len(d.Tasks) < plenty {
			s.Ensemble = 6
		}
	}
	if regresses(s.Network.Name) && d.Source == nil && s.Optimiser.WeightDecay == 0 {
		// A prior on the weights, which counts for less as the tasks grow many.
		s.Optimiser.WeightDecay = 8 / float64(len(d.Tasks))
	}
	if s.Steps == 0 {
		s.Steps = s.usefulSteps(d)
	}
	return s
}

// usefulSteps spends a fixed amount of work, about half a minute on two fast cores, unless the data are
// too few to need it. Under a time limit only the data bound it: on few rows, a very long run would have
// overfitted before it was first judged.
func (s *Settings) usefulSteps(d *Data) int {
	const budget, samples, leastSteps, mostPasses = 8e6, 200, 400, 250
	source, rng := d.source(s, nil), rand.New(rand.NewPCG(0, 0))
	var e task.Episode
	var work, targets float64
	for range samples {
		source.Draw(&e, rng)
		shown, all := float64(e.Context.Rows), float64(e.Context.Rows+e.Target.Rows)
		// The unit is the work on one point; pairs of points add to it.
		work += (8 + all + all*shown*float64(len(d.Shape.Outputs))/250) / samples
		targets += float64(e.Target.Rows) / samples
	}
	steps := budget / (work * float64(s.Batch*s.Ensemble))
	if s.Time > 0 {
		steps = math.MaxInt32
	}
	if d.Source == nil {
		rows := 0
		for _, t := range d.Tasks {
			rows += t.Rows
		}
		passes := float64(rows) / (targets * float64(s.Batch))
		if s.Time > 0 {
			passes *= 2
		}
		steps = max(min(steps, mostPasses*passes), min(3*passes, 20*steps))
	}
	return max(int(steps), leastSteps)
}
