// Package fit is the recipe that needs no tuning: it chooses the budget, trains networks over folds of
// tasks in step with each other, stops them by their pooled held-out score, mixes and calibrates them.
package fit

import (
	"cmp"
	"math"
	"time"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/evaluate"
	"github.com/heed-np/heed/internal/model"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/parallel"
	"github.com/heed-np/heed/internal/task"
	"github.com/heed-np/heed/internal/train"
)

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
	// Start is when the time limit began, if that was before the run.
	Start time.Time `json:"-"`
	// Started, if set, is called before the long work, and Progress a few times a second after that.
	Started  func([]diag.Warning) `json:"-"`
	Progress func(Progress)       `json:"-"`
	// Watch, if set, is shown the networks as they stand, uncalibrated, at each judgement before the last.
	Watch func(step int, e *ensemble.Ensemble) error `json:"-"`
	// Checkpoint, if set, names the file that gets the state now and then, and when the context is cancelled.
	// Resume carries on from that file, which must be of a run with the same data and settings.
	Checkpoint string `json:"-"`
	Resume     bool   `json:"-"`
	// Backend makes the back end that trains; nil is the CPU.
	Backend func() ops.Backend `json:"-"`
	// Cluster, if set, shares each batch with other processes. They all get the same result.
	Cluster train.Cluster `json:"-"`
}

// Progress is heed.Progress, which documents it.
type Progress struct {
	Step, Steps int
	Done, Loss  float64
}

// Defaults returns the settings of the named model.
func Defaults(name string) (Settings, error) {
	network, err := model.Defaults(name)
	optimiser := train.Optimiser{Rate: 4e-3, Muon: true, Warmup: 100, Cooldown: 0.7, Clip: 1.5, Shrink: 0.05, Average: 0.25}
	if !model.TraitsOf(name).Regresses {
		optimiser = train.Optimiser{Rate: 1e-3, Warmup: 100, Cooldown: 0.7, Clip: 2}
	}
	return Settings{Network: network, Optimiser: optimiser, Batch: 16}, err
}

// LeaveSize leaves the width, the heads and the rate of a model that regresses to be chosen from the data.
func (s *Settings) LeaveSize() {
	if model.TraitsOf(s.Network.Name).Regresses {
		s.Network.Width, s.Network.Heads, s.Optimiser.Rate = 0, 0, 0
	}
}

// sized returns the settings with what LeaveSize left open filled in. Half the usual width does as well on
// a small table, in two thirds of the time. It bears twice the rate, and up to twice that in a short run.
func (s Settings) sized(small bool) Settings {
	const longRun = 1600
	usual, err := Defaults(s.Network.Name)
	if err != nil || !model.TraitsOf(s.Network.Name).Regresses {
		return s
	}
	n, rate := &usual.Network, usual.Optimiser.Rate
	if small && s.Network.Width == 0 && s.Network.Heads == 0 {
		n.Width, n.Heads, rate = n.Width/2, n.Heads/2, 2*rate*min(max(math.Sqrt(longRun/float64(s.Steps)), 1), 2)
	}
	s.Network.Width, s.Network.Heads, s.Optimiser.Rate = cmp.Or(s.Network.Width, n.Width), cmp.Or(s.Network.Heads, n.Heads), cmp.Or(s.Optimiser.Rate, rate)
	return s
}

// The limits on settings.
const (
	MaxEnsemble   = 32
	MaxBatch      = 1 << 16
	MaxContext    = ensemble.MaxContext
	MaxTargetSize = 4096
)

// Check refuses settings that cannot be trained with.
func (s Settings) Check() error {
	s = s.sized(false)
	o := &s.Optimiser
	if err := cmp.Or(
		diag.InRange("steps", s.Steps, 0, 1e9),
		diag.InRange("time in seconds", s.Time.Seconds(), 0, 1e9),
		diag.InRange("ensemble", s.Ensemble, 0, MaxEnsemble),
		diag.InRange("batch", s.Batch, 1, MaxBatch),
		diag.InRange(diag.Setting("threads"), s.Threads, 0, parallel.MaxThreads),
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

func (s *Settings) splits() evaluate.Splits {
	return evaluate.Splits{ContextSize: s.ContextSize, TargetSize: s.TargetSize, Seed: s.Seed}
}

// kinds returns the models to train on each fold: the one that was asked for and, in an ensemble, its
// companion, to be mixed in as far as the held-out tasks favour it.
func (s *Settings) kinds() []model.Settings {
	simpler := s.Network
	if simpler.Name = model.TraitsOf(s.Network.Name).Companion; simpler.Name == "" || s.Ensemble == 1 || s.Plain {
		return []model.Settings{s.Network}
	}
	return []model.Settings{s.Network, simpler}
}

// concurrent is how many networks train at once. Whole networks share threads better than batches do,
// but the processes of a cluster must take the same steps in the same order.
func (s *Settings) concurrent() int {
	if s.Cluster != nil {
		return 1
	}
	return min(s.Threads, s.Ensemble)
}
