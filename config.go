package heed

import (
	"cmp"
	"iter"
	"maps"
	"strings"
	"time"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/fit"
	"github.com/heed-np/heed/internal/model"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/internal/task"
)

// Config says what to learn and how. Only the columns are needed: every other zero value is a default
// that is chosen from the data.
type Config struct {
	// Task names the columns that tell one task from another, X those to predict from, and Y those to
	// predict. A column may be both task and x.
	Task []string `toml:"task"`
	X    []string `toml:"x"`
	Y    []string `toml:"y"`
	// Categorical names x or y columns whose numbers are labels. Text columns are labels anyway.
	Categorical []string `toml:"categorical"`
	// Past names inputs that are measured along with y, and so are read only from the context.
	Past []string `toml:"past"`
	// Events names amounts that are given at a time, such as doses. If it is nil, they are the x that
	// have amounts only on rows with no y; an empty list says that there are none.
	Events []string `toml:"events"`

	// These say, by y column, what is otherwise told from its values. Kind is "number", "steps" or "class".
	// Levels orders its labels as grades, lowest first. Bounds declares its limits. Censored names a column
	// that marks each reading: 0 exact, 1 at most y, -1 or 2 at least y.
	Kind     map[string]string   `toml:"kind"`
	Levels   map[string][]string `toml:"levels"`
	Bounds   map[string]Bounds   `toml:"bounds"`
	Censored map[string]string   `toml:"censored"`

	// Forecast names the x in which contexts will precede their targets.
	Forecast string `toml:"forecast"`
	// Window cuts each long series into tasks of so many rows, to forecast.
	Window int `toml:"window"`
	// Horizon trains to forecast so many steps past the end of each series. It implies Forecast.
	Horizon int `toml:"horizon"`

	// Model is one of [Models].
	Model string `toml:"model"`
	// Preset is "paper" or "released", for the settings of the paper or of its authors' code.
	Preset string `toml:"preset"`
	// Network and Optimiser, if set, change the model's defaults, after any preset. For hybrid, mixed and gp they
	// are handed a Width, Heads and Rate of 0, which leaves those to the data.
	Network   func(*Network)   `toml:"-"`
	Optimiser func(*Optimiser) `toml:"-"`
	// Plain trains as the paper does: the tasks are not perturbed, the last weights are kept, no other
	// model is mixed in, intervals are not recalibrated, and numbers are not taken for steps unasked.
	Plain bool `toml:"plain"`

	// Steps is the exact number of optimiser steps of each network. Time is instead the wall time for
	// Train to fill; it makes the result depend on the machine's speed.
	Steps int           `toml:"steps"`
	Time  time.Duration `toml:"-"`
	// Ensemble is the number of networks to train and mix, and Batch the number of tasks in a step.
	Ensemble int `toml:"ensemble"`
	Batch    int `toml:"batch"`
	// ContextSize and TargetSize are the numbers of context rows and of further rows of a task in a step.
	ContextSize Range `toml:"-"`
	TargetSize  Range `toml:"-"`

	// The same Seed, Threads and machine give the same model, byte for byte. Zero threads means all cores.
	Seed    uint64 `toml:"seed"`
	Threads int    `toml:"threads"`

	// Checkpoint, if set, names a file in which to keep the run's state; [Model.Save] removes it.
	// Resume continues from that file, if it is there. A file that is not resumed, or is of other data or
	// settings, is refused and left as it is.
	Checkpoint string `toml:"-"`
	Resume     bool   `toml:"-"`

	// Started is told how the data were understood, before the long work. Progress is called a few
	// times a second after that.
	Started  func(Plan)     `toml:"-"`
	Progress func(Progress) `toml:"-"`

	// Backend is set by Device.Use, of the module heed/gpu, and Cluster by the build for many machines.
	Backend any     `toml:"-"`
	Cluster Cluster `toml:"-"`
}

// A Cluster is the processes that share each batch.
type Cluster interface {
	Rank() int
	Size() int
	// Sum replaces the values, in every process, by their sum over the processes.
	Sum(values []float32) error
}

// Models lists the names of the models, the default first.
func Models() []string { return model.Names() }

// Check reports, as an [ErrUsage], what is wrong with the settings whatever the data.
func (c *Config) Check() error {
	_, err := c.settings()
	return err
}

func (c *Config) modelName() string {
	return cmp.Or(strings.ToLower(strings.TrimSpace(c.Model)), Models()[0])
}

// Columns returns the names of all the columns that training reads.
func (c *Config) Columns() []string { return c.roles().Columns() }

func (c *Config) roles() schema.Roles {
	r := schema.Roles{
		Task: c.Task, X: c.X, Y: c.Y, Categorical: c.Categorical, Past: c.Past, Events: c.Events, Forecast: c.Forecast, Window: c.Window, Horizon: c.Horizon,
		Outputs: map[string]schema.Declared{}, Continuous: c.Plain, OneAxis: model.TraitsOf(c.modelName()).OneAxis,
	}
	for _, names := range []iter.Seq[string]{maps.Keys(c.Kind), maps.Keys(c.Levels), maps.Keys(c.Bounds), maps.Keys(c.Censored)} {
		for name := range names {
			bounds := c.Bounds[name]
			r.Outputs[name] = schema.Declared{Kind: schema.Kind(c.Kind[name]), Levels: c.Levels[name], Low: bounds.Low, High: bounds.High, Flag: c.Censored[name]}
		}
	}
	return r
}

func (c *Config) settings() (fit.Settings, error) {
	s, err := fit.Defaults(c.modelName())
	if err == nil && c.Preset != "" {
		err = s.Network.Preset(c.Preset)
	}
	switch err = cmp.Or(c.roles().Check(), err); {
	case err != nil:
		return s, diag.Usagef("%v", err)
	case c.Steps != 0 && c.Time != 0:
		return s, diag.Usagef("give %s or %s, not both", diag.Setting("steps"), diag.Setting("time"))
	case c.Resume && c.Checkpoint == "":
		return s, diag.Usagef("resuming needs the name of the checkpoint")
	}
	if s.LeaveSize(); c.Network != nil {
		c.Network((*Network)(&s.Network))
	}
	if c.Optimiser != nil {
		c.Optimiser((*Optimiser)(&s.Optimiser))
	}
	s.Steps, s.Time, s.Ensemble, s.Batch = c.Steps, c.Time, c.Ensemble, cmp.Or(c.Batch, s.Batch)
	s.ContextSize, s.TargetSize, s.Plain = task.Range(c.ContextSize), task.Range(c.TargetSize), c.Plain
	s.Seed, s.Threads, s.Checkpoint, s.Resume, s.Cluster = c.Seed, c.Threads, c.Checkpoint, c.Resume, c.Cluster
	s.Backend, _ = c.Backend.(func() ops.Backend)
	if err := s.Check(); err != nil {
		return s, diag.Usagef("%v", err)
	}
	return s, nil
}
