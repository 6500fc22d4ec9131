package fit

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/model"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/parallel"
	"github.com/heed-np/heed/internal/score"
	"github.com/heed-np/heed/internal/train"
)

// Result is a trained model and the evidence about it.
type Result struct {
	Ensemble *ensemble.Ensemble
	// Settings has the choices filled in, and the steps that were taken.
	Settings Settings
	// Outcomes holds the calibrated predictions of Held's readings, in that order, each made by the
	// networks that had not seen its task.
	Held     []Held
	Outcomes []score.Outcome
}

// ErrTooFewTasks is returned when no task can be held out.
var ErrTooFewTasks = errors.New("training needs at least two tasks")

// run is one call of Run.
type run struct {
	data     *Data
	settings Settings
	folds    []fold
	squads   []*squad
	// stopEarly is set when nobody asked for a number of steps or a time.
	stopEarly bool
	clock
}

// squad is the networks of one kind, one per fold.
type squad struct {
	member *ensemble.Member
	// sketch is the same network with few draws in its mixture, which is enough to judge it by.
	sketch   *ensemble.Member
	trainers []*train.Trainer
	standing
}

// standing is how a squad has done so far.
type standing struct {
	// Best holds each network's weights from when the squad's held-out loss was BestLoss.
	Best     [][]float32
	BestLoss float64
	// Stale counts the judgements since then.
	Stale   int
	Stopped bool
}

// judgements is how often a run is scored on its held-out episodes, and patience after how many that
// bring no gain a squad stops.
const (
	judgements = 12
	patience   = 4
)

const judgingDraws = 4

// Run trains a model. If ctx is cancelled, it saves a checkpoint and returns ctx's error.
func Run(ctx context.Context, d Data, s Settings) (*Result, error) {
	start := time.Now()
	if err := s.Check(); err != nil {
		return nil, err
	}
	if d.Source == nil && len(d.Tasks) < 2 {
		return nil, ErrTooFewTasks
	}
	r := &run{data: &d, settings: s.withChoices(&d), stopEarly: s.Steps == 0 && s.Time == 0}
	r.clock = newClock(start, &r.settings)
	r.folds = d.folds(&r.settings)
	defer r.close()
	if err := r.enlist(); err != nil {
		return nil, err
	}
	if s.Resume != nil {
		if err := r.restore(s.Resume); err != nil {
			return nil, err
		}
	}
	if err := r.train(ctx); err != nil {
		return nil, err
	}
	return r.conclude()
}

// enlist builds the networks. The default model on few tasks trains a mixed model beside each of its
// own, to be mixed in as far as the held-out tasks favour it.
func (r *run) enlist() error {
	s, backends := &r.settings, train.NewPool(r.settings.Backend)
	kinds := []model.Settings{s.Network}
	if s.Network.Name == "hybrid" && s.Ensemble > 1 && !s.Plain {
		simpler := s.Network
		simpler.Name = "mixed"
		kinds = append(kinds, simpler)
	}
	for k, kind := range kinds {
		few := kind
		few.Draws = min(few.Draws, judgingDraws)
		sketch, err := ensemble.NewMember(few, &r.data.Shape)
		if err != nil {
			return err
		}
		m, err := ensemble.NewMember(kind, &r.data.Shape)
		if err != nil {
			return err
		}
		q := &squad{member: m, sketch: sketch, standing: standing{BestLoss: math.Inf(1)}}
		r.squads = append(r.squads, q)
		for i, f := range r.folds {
			q.trainers = append(q.trainers, train.New(train.Job{
				Network: m.Network, Layout: m.Layout, Shape: &r.data.Shape, Source: f.source, Optimiser: s.Optimiser, Batch: s.Batch,
				Seed: ops.Hash(s.Seed, uint64(k*MaxEnsemble+i)), Threads: s.Threads / r.abreast(), Backends: backends, Cluster: s.Cluster,
			}))
		}
	}
	return nil
}

// abreast is how many networks train at once. Whole networks share threads better than batches do,
// but the processes of a cluster must take the same steps in the same order.
func (r *run) abreast() int {
	if r.settings.Cluster != nil {
		return 1
	}
	return min(r.settings.Threads, r.settings.Ensemble)
}

func (r *run) close() {
	for _, q := range r.squads {
		for _, t := range q.trainers {
			t.Close()
		}
	}
}

// train advances all networks round by round. Only rounds' lengths depend on the clock, and without a
// time limit those change nothing in the result.
func (r *run) train(ctx context.Context) error {
	for r.Judged < judgements {
		var active []*train.Trainer
		for _, q := range r.squads {
			if !q.Stopped {
				active = append(active, q.trainers...)
			}
		}
		if len(active) == 0 {
			break
		}
		plan, err := r.agree(r.planRound(ctx))
		if err != nil {
			return err
		}
		if plan.cancelled {
			// There is no cause here if it was another process of the cluster that was cancelled.
			return errors.Join(cmp.Or(context.Cause(ctx), context.Canceled), r.checkpoint())
		}
		if err := r.advance(active, plan); err != nil {
			return err
		}
		if r.Step >= r.nextJudgement() {
			r.judge()
		}
		if r.settings.Progress != nil {
			r.settings.Progress(Progress{r.Step, r.Planned, active[0].Loss})
		}
		if r.checkpointDue() && r.Judged < judgements {
			if err := r.checkpoint(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) advance(active []*train.Trainer, plan round) error {
	start, errs := time.Now(), make([]error, len(active))
	r.Planned = plan.planned
	parallel.For(len(active), r.abreast(), func(i int) {
		for t := active[i]; t.Step < plan.until && errs[i] == nil; {
			errs[i] = t.Advance(plan.planned)
		}
	})
	r.timeRound(plan.until, time.Since(start))
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return errs[i]
	}
	return nil
}

// judge scores each squad on all its folds together, and keeps its weights if they are its best yet.
// One choice for all folds is far less noisy than one for each, and flatters their scores less.
func (r *run) judge() {
	start := time.Now()
	for r.Judged < judgements && r.Step >= r.nextJudgement() {
		r.Judged++
	}
	if r.settings.Plain && r.Judged < judgements {
		return
	}
	for _, q := range r.squads {
		if q.Stopped {
			continue
		}
		weights := make([][]float32, len(q.trainers))
		for i, t := range q.trainers {
			weights[i] = slices.Clone(t.Result())
		}
		if loss := r.heldOutLoss(r.outcomes(q.sketch, weights)); loss < q.BestLoss {
			q.standing = standing{Best: weights, BestLoss: loss}
		} else {
			q.Stale++
			q.Stopped = r.stopEarly && q.Stale >= patience
		}
	}
	r.JudgingTime = time.Since(start)
}
