package heed

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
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
	// Categorical names x columns whose numbers are labels. Text columns are labels anyway.
	Categorical []string `toml:"categorical"`
	// Forecast names the x in which contexts will precede their targets.
	Forecast string `toml:"forecast"`
	// Window cuts each long series into tasks of so many rows, to forecast.
	Window int `toml:"window"`

	// Model is one of [Models].
	Model string `toml:"model"`
	// Preset is "paper" or "released", for the settings of the paper or of its authors' code.
	Preset string `toml:"preset"`
	// Network and Optimiser, if set, change the model's defaults, after any preset.
	Network   func(*Network)   `toml:"-"`
	Optimiser func(*Optimiser) `toml:"-"`
	// Plain trains as the paper does: the tasks are not perturbed, the last weights are kept, no other
	// model is mixed in, and intervals are not recalibrated.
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

// A Range is the whole numbers from Min to Max. The zero Range leaves the choice to the data.
type Range struct{ Min, Max int }

// String returns "A:B", or "" for the zero Range.
func (r Range) String() string {
	if r == (Range{}) {
		return ""
	}
	return fmt.Sprintf("%d:%d", r.Min, r.Max)
}

// MarshalText returns the range as String does.
func (r Range) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads "A:B", or "A" for A:A.
func (r *Range) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		*r = Range{}
		return nil
	}
	first, second, two := strings.Cut(string(text), ":")
	if !two {
		second = first
	}
	low, lowErr := strconv.Atoi(first)
	high, highErr := strconv.Atoi(second)
	if lowErr != nil || highErr != nil || low < 0 || high < max(low, 1) {
		return errors.New("give a size such as 10, or a rising range such as 3:46")
	}
	*r = Range{low, high}
	return nil
}

// Check reports, as an [ErrUsage], what is wrong with the settings whatever the data.
func (c *Config) Check() error {
	_, err := c.settings()
	return err
}

func (c *Config) modelName() string {
	return cmp.Or(strings.ToLower(strings.TrimSpace(c.Model)), Models()[0])
}

func (c *Config) roles() schema.Roles {
	return schema.Roles{
		Task: c.Task, X: c.X, Y: c.Y, Categorical: c.Categorical, Forecast: c.Forecast, Window: c.Window,
		OneAxis: model.TraitsOf(c.modelName()).OneAxis,
	}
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
	if c.Network != nil {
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
