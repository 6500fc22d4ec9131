package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/heed-np/heed/internal/atomicfile"
	"github.com/heed-np/heed/internal/fit"
	"github.com/heed-np/heed/internal/model"
	"github.com/heed-np/heed/internal/parallel"
)

// job is one run that is yet to be made.
type job struct {
	record
	training *training
	settings fit.Settings
	alone    bool
	// done is the share of its steps that it has taken.
	done float64
}

// runner holds the state of one call of Run.
type runner struct {
	*Options
	experiment *Experiment
	start      time.Time

	mutex   sync.Mutex
	jobs    []*job
	records []record
}

// Run makes the runs that the folder lacks, and returns the results of all that it then holds, in
// Markdown. If ctx is cancelled, the same call carries on later from where it was.
func (e *Experiment) Run(ctx context.Context, o *Options) (string, error) {
	if err := e.Check(o); err != nil {
		return "", err
	}
	if o.Data != "" {
		if _, err := os.Stat(o.Data); err != nil {
			return "", fmt.Errorf("%w; --data is %s", err, e.Data)
		}
	}
	s := &runner{Options: o, experiment: e}
	if err := s.prepare(); err != nil {
		return "", err
	}
	s.start = time.Now()
	var errs []error
	for _, j := range s.jobs {
		if j.alone {
			errs = append(errs, s.runParallel(ctx, []*job{j}))
		}
	}
	errs = append(errs, s.runParallel(ctx, slices.DeleteFunc(slices.Clone(s.jobs), func(j *job) bool { return j.alone })))
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if err := errors.Join(errs...); err != nil {
		return "", err
	}
	return s.writeResults()
}

// prepare reads the data and the finished runs, and lists the jobs. It reports all the errors that
// can be found before training starts.
func (s *runner) prepare() (err error) {
	if err := s.checkOverwrites(); err != nil {
		return err
	}
	for _, folder := range []string{runsFolder, figuresFolder} {
		if err := os.MkdirAll(filepath.Join(s.Dir, folder), 0o777); err != nil {
			return err
		}
	}
	if err := atomicfile.Check(filepath.Join(s.Dir, resultsFile)); err != nil {
		return err
	}
	if s.records, err = readRecords(s.Dir, s.experiment.Name); err != nil {
		return err
	}
	trainings, err := s.experiment.plan(s.Options)
	if err != nil {
		return err
	}
	for _, t := range trainings {
		if !s.wants(t.name) {
			continue
		}
		t.data, t.tests = sync.OnceValue(t.data), sync.OnceValue(t.tests)
		if s.Size == Long && t.decisive != nil {
			t.models = t.decisive
		}
		for _, name := range Models() {
			if slices.Contains(s.Models, name) || len(s.Models) == 0 && slices.Contains(t.models, name) {
				if err := s.addJobs(&t, name); err != nil {
					return err
				}
			}
		}
		for _, name := range slices.Sorted(maps.Keys(t.given)) {
			if err := s.addJobs(&t, name); err != nil {
				return err
			}
		}
	}
	return nil
}

// seeds returns how many runs a model gets. In the usual size, repeats go to the comparison that
// matters most.
func (s *runner) seeds(name string, t *training) int {
	if t.given[name] != nil {
		return 1
	}
	usual := 1
	if slices.Contains(t.repeated, name) {
		usual = 2
	}
	return cmp.Or(s.Seeds, [...]int{Quick: 1, Usual: usual, Long: 1, Full: 3}[s.Size])
}

// addJobs lists the runs of one model that the folder lacks.
func (s *runner) addJobs(t *training, name string) error {
	settings, b, err := t.settings(name, s.Options)
	if err != nil {
		return err
	}
	r := record{Experiment: s.experiment.Name, Model: name, Training: t.name}
	r.Data = digest(s.Size, s.Validate, t.origin)
	r.Recipe = digest(r.Data, settings, settings.Time)
	var finished []uint64
	for _, old := range s.records {
		switch {
		case old.Training != t.name:
		case old.Data != r.Data:
			return fmt.Errorf("%s holds runs made with another --data, --quick, --long, --full or --validate; choose another -o", s.Dir)
		case old.Model != name:
		case old.Recipe != r.Recipe:
			return fmt.Errorf("%s is a run with another budget; delete it, or choose another -o", old.path(s.Dir))
		default:
			finished = append(finished, old.Seed)
		}
	}
	for i := range s.seeds(name, t) {
		if r.Seed = s.Seed + uint64(i); slices.Contains(finished, r.Seed) {
			continue
		}
		if _, err := model.New(settings.Network, t.data().Shape()); err != nil {
			return fmt.Errorf("%s cannot take part in %s: %w", name, s.experiment.Name, err)
		}
		settings.Seed = r.Seed
		s.jobs = append(s.jobs, &job{record: r, training: t, settings: settings, alone: b.alone})
	}
	return nil
}

// runParallel shares the threads among the jobs, which is more efficient than sharing them within one.
// One that fails does not stop the others.
func (s *runner) runParallel(ctx context.Context, jobs []*job) error {
	threads, errs := cmp.Or(s.Threads, runtime.GOMAXPROCS(0)), make([]error, len(jobs))
	parallel.For(len(jobs), threads, func(i int) {
		if ctx.Err() != nil {
			return
		}
		jobs[i].settings.Threads = max(threads/len(jobs), 1)
		if err := s.run(ctx, jobs[i]); err != nil {
			errs[i] = fmt.Errorf("%s: %w", jobs[i].name(), err)
		}
	})
	return errors.Join(errs...)
}

func (s *runner) run(ctx context.Context, j *job) error {
	checkpoint := filepath.Join(s.Dir, runsFolder, j.name()+"."+j.Recipe+".checkpoint")
	settings, data, start := j.settings, j.training.data(), time.Now()
	if given := j.training.given[j.Model]; given != nil {
		j.Networks, j.Floor, j.Measures = 1, paperFloor, j.measure(trained{ensemble: given, data: data})
		return s.finish(j, time.Since(start))
	}
	if g, ok := data.(*fit.Generator); ok && (settings.Plain || s.Size == Quick) {
		few := *g
		few.HeldEpisodes, data = 32, &few // These runs neither stop nor calibrate by them, or are only a check.
	}
	m := trained{data: data}
	if j.training.stepped != nil && !settings.Plain {
		m.stepped, data = j.training.stepped.Schema, *j.training.stepped
	}
	settings.Checkpoint, settings.Resume = checkpoint, true
	settings.Progress = func(p fit.Progress) { s.advance(j, p.Done) }
	if s.Size == Long {
		if err := j.follow(&settings, m, checkpoint+curveSuffix); err != nil {
			return err
		}
	}
	result, err := fit.Run(ctx, data, settings)
	if err != nil {
		return err
	}
	j.Steps, j.Batch, j.Networks = result.Settings.Steps, result.Settings.Batch, result.Settings.Ensemble
	j.Floor = max(j.training.floor, settings.Network.SigmaFloor)
	m.ensemble = result.Ensemble
	j.Measures = j.measure(m)
	if j.training.draw != nil && j.Seed == s.Seed {
		if err := j.training.draw(m, j.training.tests(), filepath.Join(s.Dir, figureStem(j.Model, j.Training))); err != nil {
			return err
		}
	}
	if err := s.finish(j, time.Since(start)); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(checkpoint), os.RemoveAll(checkpoint+curveSuffix))
}

// measure has a model take every test.
func (j *job) measure(m trained) (measures []measure) {
	for _, t := range j.training.tests() {
		measures = append(measures, t.run(m, j.training.floor, j.settings.Threads)...)
	}
	return measures
}

func (s *runner) advance(j *job, done float64) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if j.done = done; s.Progress != nil {
		s.Progress(s.done())
	}
}

// done estimates the share of the work that is done.
func (s *runner) done() float64 {
	var done, all float64
	for _, j := range s.jobs {
		weight := 1.0
		if j.alone && s.Time == 0 && s.Steps == 0 {
			weight = 10
		}
		done, all = done+weight*j.done, all+weight
	}
	return done / all
}

// finish keeps a run, and brings the results up to date so that they can be read at any time.
func (s *runner) finish(j *job, took time.Duration) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if err := j.save(s.Dir); err != nil {
		return err
	}
	j.done, s.records = 1, append(s.records, j.record)
	left := time.Duration(float64(time.Since(s.start)) * (1/s.done() - 1))
	s.notef("%s took %v; about %v left", j.name(), took.Round(time.Second/10), left.Round(time.Second))
	_, err := s.writeResults()
	return err
}
