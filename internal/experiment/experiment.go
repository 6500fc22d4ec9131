// Package experiment reruns the experiments of Kim, Go and Yun, "Neural Processes with Stochastic
// Attention" (ICLR 2022), an ablation, and a public benchmark. Each has a file, which says what to
// train on and what to score; the rest of the package trains, keeps and tabulates the runs.
package experiment

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/fit"
)

// Experiment is one of the experiments.
type Experiment struct {
	Name, Description string
	// Trainings names the sets of data, or protocols, on each of which every model is trained.
	Trainings []string
	// Data says what Options.Data must be, if the experiment reads any.
	Data         string
	optionalData bool
	// files gives, for each further file that it writes, the pattern of its start.
	files map[string]string

	plan func(*Options) ([]training, error)
}

// All lists the experiments.
var All = []*Experiment{&gp, &predatorPrey, &images, &movieLens, &ablation, &gpBenchmark}

// Names lists the experiments' names.
func Names() (names []string) {
	for _, e := range All {
		names = append(names, e.Name)
	}
	return names
}

// Find returns the experiment of a name.
func Find(name string) (*Experiment, error) {
	if i := slices.Index(Names(), name); i >= 0 {
		return All[i], nil
	}
	return nil, fmt.Errorf("no experiment is called %q; choose from %s", name, strings.Join(Names(), ", "))
}

// Size is a choice of budgets.
type Size int

// The sizes.
const (
	Usual Size = iota // minutes
	Quick             // only enough to see that it works
	Full              // the paper's own
	Long              // the paper's batch and data, for a tenth of its steps, with learning curves
)

// Options say which runs to make, and where to keep them.
type Options struct {
	// Dir receives the results. It may hold earlier runs of the same experiment.
	Dir  string
	Data string
	// Weights, if set, is a folder of the authors' predator-prey networks, which then take the tests too.
	Weights string
	// Models and Trainings, if set, replace the experiment's own lists.
	Models, Trainings []string
	Size              Size
	// Steps or Time, if set, replace each run's budget, and Seeds the number of runs of each model.
	Steps, Seeds int
	Time         time.Duration
	// Seed is that of each model's first run. The data do not depend on it.
	Seed    uint64
	Threads int
	// Validate scores on data that are held out of the training set, and reads no test set.
	Validate bool

	// Progress, if set, is called with the share of the work that is done, and Note with each status
	// line. No two calls overlap.
	Progress func(done float64)
	Note     func(line string)
}

// MaxSeeds is the most runs of one model that can be asked for at once.
const MaxSeeds = 100

// Check reports wrong usage. It reads no files.
func (e *Experiment) Check(o *Options) error {
	switch {
	case o.Dir == "" || o.Dir == "-":
		return errors.New("name a folder for the results with -o DIR")
	case o.Data == "" && e.Data != "" && !e.optionalData:
		return fmt.Errorf("%s needs --data: %s", e.Name, e.Data)
	case o.Data != "" && e.Data == "":
		return fmt.Errorf("%s makes its own data; leave out --data", e.Name)
	case o.Weights != "" && (e.Name != "predator-prey" || !o.wants("clean")):
		return errors.New("--weights is for the clean training of predator-prey")
	case o.Steps < 0:
		return errors.New("--steps must be positive")
	case o.Seeds < 0 || o.Seeds > MaxSeeds:
		return fmt.Errorf("--seeds must be from 1 to %d", MaxSeeds)
	}
	for _, name := range o.Trainings {
		if !slices.Contains(e.Trainings, name) {
			return fmt.Errorf("%s has no training called %q; choose from %s", e.Name, name, strings.Join(e.Trainings, ", "))
		}
	}
	for _, name := range o.Models {
		if !slices.Contains(Models(), name) {
			return fmt.Errorf("no model is called %q; choose from %s", name, strings.Join(Models(), ", "))
		}
	}
	return nil
}

// bySize returns the value for the size that was asked for.
func bySize[T any](o *Options, quick, usual, full T) T {
	return [...]T{Quick: quick, Usual: usual, Full: full, Long: full}[o.Size]
}

func (o *Options) wants(training string) bool {
	return len(o.Trainings) == 0 || slices.Contains(o.Trainings, training)
}

func (o *Options) notef(format string, args ...any) {
	if o.Note != nil {
		o.Note(fmt.Sprintf(format, args...))
	}
}

// training is one set of data that models learn from, and the tests that they then take.
type training struct {
	name string
	// models are trained unless the options name others.
	models []string
	// repeated are those that get a second seed.
	repeated []string
	// decisive are those that Long trains, as they decide a claim.
	decisive []string
	// paper is the budget of every model from the literature, and own that of heed's.
	paper, own budget
	// floor, if set, is the protocol's least deviation, to which every model is held.
	floor float64
	// origin tells apart different data from files.
	origin string
	// data and tests are called only if there is a model to train.
	data  func() fit.Data
	tests func() []test
	// given holds models that others trained on such data.
	given map[string]*ensemble.Ensemble
	// stepped, if set, is the same table with its one y read as steps. heed's own models learn from that.
	stepped *fit.Table
	// draw, if set, saves figures of a model under names that start with a path.
	draw func(m trained, tests []test, path string) error
}

// budget is the length of each run. Zero leaves a choice to the model's defaults.
type budget struct {
	steps, batch, width int
	// alone gives the run all threads, since it is as long as many others together.
	alone bool
}

// fullSteps is the length of the paper's runs.
const fullSteps = 200_000

// longShare is the part of Full's steps that Long takes.
const longShare = 0.1
