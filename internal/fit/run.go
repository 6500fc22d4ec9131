package fit

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/modelfile"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/parallel"
	"github.com/heed-np/heed/internal/train"
)

// run is one call of Run.
type run struct {
	data     Data
	settings Settings
	folds    []*fold
	kinds    []*kind
	// stopEarly is set when nobody asked for a number of steps or a time.
	stopEarly bool
	// identity is what a checkpoint holds besides the state.
	identity modelfile.Checkpoint
	clock
}

// kind is the networks of one model, one per fold.
type kind struct {
	networks []*ensemble.Network
	// judged are the same with few draws in their mixtures, which is enough to judge them by.
	judged   []*ensemble.Network
	trainers []*train.Trainer
	best
}

// best is a kind's best moment so far.
type best struct {
	// Weights holds each network's from when the held-out loss was Loss.
	Weights [][]float32
	Loss    float64
	// Mark is the loss at the last worthwhile gain, and Stale counts the judgements since then.
	Mark    float64
	Stale   int
	Stopped bool
}

// judgements is how often a run is scored on its held-out episodes, and patience after how many that
// bring no worthwhile gain, as a share of the error, a kind stops.
const (
	judgements = 12
	patience   = 3
	worthwhile = 0.005
)

const judgingDraws = 4

// Run trains a model. If ctx is cancelled, it saves a checkpoint and returns ctx's error.
func Run(ctx context.Context, d Data, s Settings) (*Result, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	r := &run{data: d, stopEarly: s.Steps == 0 && s.Time == 0}
	start := cmp.Or(s.Start, time.Now())
	state, warnings, err := r.findCheckpoint(&s)
	if err != nil {
		return nil, err
	}
	if r.settings, err = s.withChoices(d); err != nil {
		return nil, err
	}
	if err := r.checkCluster(state); err != nil {
		return nil, err
	}
	if s.Started != nil {
		s.Started(warnings)
	}
	r.clock, r.folds = newClock(start, &r.settings), d.folds(&r.settings)
	defer r.close()
	if err := r.build(); err != nil {
		return nil, err
	}
	if state != nil {
		if err := r.restore(state); err != nil {
			return nil, err
		}
	}
	if err := r.train(ctx); err != nil {
		return nil, err
	}
	return r.conclude()
}

// build makes the networks and their trainers.
func (r *run) build() error {
	s := &r.settings
	backends := train.NewPool(s.Backend)
	for place, settings := range s.kinds() {
		k, few := &kind{best: best{Loss: math.Inf(1), Mark: math.Inf(1)}}, settings
		r.kinds, few.Draws = append(r.kinds, k), min(few.Draws, judgingDraws)
		batch := s.Batch
		if place > 0 { // A companion has less to learn.
			batch = (batch + 1) / 2
		}
		for i, f := range r.folds {
			shape := f.scaling.Shape(f.shape)
			n, err := ensemble.NewNetwork(settings, shape)
			judged, fewErr := ensemble.NewNetwork(few, shape)
			if err := cmp.Or(err, fewErr); err != nil {
				return err
			}
			n.Scaling, judged.Scaling = f.scaling, f.scaling
			k.networks, k.judged = append(k.networks, n), append(k.judged, judged)
			k.trainers = append(k.trainers, train.New(train.Job{
				Network: n.Model, Layout: n.Layout, Shape: shape, Source: f.source, Optimiser: s.Optimiser, Batch: batch,
				Seed: ops.Hash(s.Seed, uint64(place*MaxEnsemble+i)), Threads: s.Threads / s.concurrent(), Backends: backends, Cluster: s.Cluster,
			}))
		}
	}
	return nil
}

func (r *run) close() {
	for _, k := range r.kinds {
		for _, t := range k.trainers {
			t.Close()
		}
	}
}

// train advances all networks round by round. Only rounds' lengths depend on the clock, and without a
// time limit those change nothing in the result.
func (r *run) train(ctx context.Context) error {
	for r.Judged < judgements {
		var active []*train.Trainer
		for _, k := range r.kinds {
			if !k.Stopped {
				active = append(active, k.trainers...)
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
			if err := r.judge(); err != nil {
				return err
			}
		}
		if r.settings.Progress != nil {
			r.settings.Progress(Progress{Step: r.Step, Steps: r.Planned, Done: float64(r.Step) / float64(max(r.Planned, 1)), Loss: active[0].Loss})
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
	parallel.For(len(active), r.settings.concurrent(), func(i int) {
		for t := active[i]; t.Step < plan.until && errs[i] == nil; {
			errs[i] = t.Advance(plan.planned)
		}
	})
	r.timeRound(plan.until, time.Since(start))
	return cmp.Or(errs...)
}

// judge scores each kind on all its folds together, and keeps its weights if they are its best yet.
// One choice for all folds is far less noisy than one for each, and flatters their scores less.
func (r *run) judge() error {
	start := time.Now()
	for r.Judged < judgements && r.Step >= r.nextJudgement() {
		r.Judged++
	}
	if r.Judged < judgements {
		if err := r.show(); err != nil || r.settings.Plain {
			return err
		}
	}
	for _, k := range r.kinds {
		if k.Stopped {
			continue
		}
		weights := make([][]float32, len(k.trainers))
		for i, t := range k.trainers {
			weights[i] = slices.Clone(t.Result())
		}
		outcomes, err := r.outcomes(r.alone(k.judged, weights), true)
		if err != nil {
			return err
		}
		loss := r.heldOutLoss(outcomes)
		if loss < k.Loss {
			k.Weights, k.Loss = weights, loss
		}
		if k.Stale++; loss < k.Mark-worthwhile {
			k.Mark, k.Stale = loss, 0
		}
		k.Stopped = r.stopEarly && k.Stale >= patience
	}
	r.JudgingTime = time.Since(start)
	return nil
}

// show gives Watch the networks of the model that was asked for.
func (r *run) show() error {
	if r.settings.Watch == nil {
		return nil
	}
	e, k := &ensemble.Ensemble{Shape: r.data.Shape()}, r.kinds[0]
	for i, n := range k.networks {
		e.Add(n.With(slices.Clone(k.trainers[i].Result())), 1/float32(len(k.networks)))
	}
	return r.settings.Watch(r.Step, e)
}
