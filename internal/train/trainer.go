// Package train takes optimiser steps on one network. Threads split each batch's tasks, each into a
// gradient of its own, and those are summed in a fixed order.
package train

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/heed-np/heed/internal/model"
	"github.com/heed-np/heed/internal/nn"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/simd"
	"github.com/heed-np/heed/internal/task"
)

// Source draws training episodes. It is safe for concurrent use.
type Source interface {
	// Draw overwrites e, taking all its randomness from rng.
	Draw(e *task.Episode, rng *rand.Rand)
}

// Cluster is the processes that share each batch.
type Cluster interface {
	Rank() int
	Size() int
	// Sum replaces the values, in every process, by their sum over the processes.
	Sum(values []float32) error
}

// Job is what a Trainer works on.
type Job struct {
	Network   model.Model
	Layout    nn.Layout
	Shape     *task.Shape
	Source    Source
	Optimiser Optimiser
	// Batch is the number of tasks in a step, over all processes.
	Batch   int
	Seed    uint64
	Threads int
	// Backends may be shared with other trainers.
	Backends *Pool
	// Cluster is nil for one process.
	Cluster Cluster
}

// State is all that a run needs in order to go on exactly as it would have.
type State struct {
	Step    int
	Weights []float32
	// Average is the moving average of the weights; nil if the optimiser keeps none.
	Average []float32
	// First and Second are the moments of the gradient.
	First, Second []float32
	// UsualNorm and Loss are moving averages, of the gradient's norm and of the loss of a task.
	UsualNorm, Loss float64
	// Skipped counts the latest steps in a row whose gradient was not finite.
	Skipped int
}

// Result returns the weights to predict with.
func (s *State) Result() []float32 {
	if s.Average != nil {
		return s.Average
	}
	return s.Weights
}

// ErrDiverged is returned when step after step has a loss that is not a number.
var ErrDiverged = errors.New("the loss is not a number; try a lower rate")

// Trainer trains one network. Close it when done.
type Trainer struct {
	State
	job      Job
	team     *team
	workers  []*worker
	episodes []drawn
	random   rand.PCG
	rng      *rand.Rand
	update   update
	// takers are the workers that are dealt tasks. A GPU is fed by one, while all run the optimiser.
	takers []*worker

	// The phases of a step, bound once so that a step allocates nothing.
	differentiate, gather, apply func(worker int)
}

// drawn is one episode of the batch, and the key of its noise.
type drawn struct {
	task.Episode
	key uint64
}

func (d *drawn) rows() int { return d.Context.Rows + d.Target.Rows }

type worker struct {
	// backend is borrowed while the gradient is computed.
	backend ops.Backend
	// gradient has the loss in one more place at its end, so that one sum carries both.
	gradient []float32
	share    []*drawn
	load     int
	batch    task.Batch
	encoding model.Encoding

	pieces  []piece
	squares float64
	scratch ops.Arena[float32]
}

// New returns a trainer at its first step.
func New(job Job) *Trainer {
	size := job.Layout.Size
	t := &Trainer{job: job, team: newTeam(job.Threads), episodes: make([]drawn, job.Batch)}
	t.State = State{Weights: job.Layout.Start(job.Seed), First: make([]float32, size), Second: make([]float32, size)}
	if job.Optimiser.Average > 0 {
		t.Average = slices.Clone(t.Weights)
	}
	for range job.Threads {
		t.workers = append(t.workers, &worker{gradient: make([]float32, size+1)})
	}
	t.takers = t.workers
	backend := job.Backends.borrow(job.Network)
	if _, ok := backend.(interface{ WholeBatches() }); ok {
		t.takers = t.workers[:1]
	}
	job.Backends.giveBack(backend, job.Network)
	t.sharePieces()
	t.rng = rand.New(&t.random)
	t.differentiate, t.gather, t.apply = t.differentiateShare, t.gatherPieces, t.applyPieces
	return t
}

// Close stops the trainer's threads.
func (t *Trainer) Close() { t.team.close() }

// Advance takes one step of a run that is planned to have so many.
func (t *Trainer) Advance(planned int) error {
	t.deal()
	for _, w := range t.takers {
		w.backend = t.job.Backends.borrow(t.job.Network)
	}
	t.team.run(t.differentiate)
	// In reverse, so that each thread next borrows the back end that is in its cache.
	for _, w := range slices.Backward(t.takers) {
		t.job.Backends.giveBack(w.backend, t.job.Network)
	}
	t.team.run(t.gather)

	size, total, squares := t.job.Layout.Size, t.workers[0].gradient, 0.0
	for _, w := range t.workers {
		squares += w.squares
	}
	for _, w := range t.takers[1:] {
		total[size] += w.gradient[size]
	}
	if t.job.Cluster != nil {
		if err := t.job.Cluster.Sum(total); err != nil {
			return err
		}
		squares = float64(simd.Dot(total[:size], total[:size]))
	}
	t.Step++
	loss, norm := float64(total[size])/float64(t.job.Batch), math.Sqrt(squares)/float64(t.job.Batch)
	if math.IsNaN(loss+norm) || math.IsInf(loss+norm, 0) {
		const patience = 50
		clear(total)
		if t.Skipped++; t.Skipped >= patience {
			return ErrDiverged
		}
		return nil
	}
	t.Skipped = 0
	t.Loss += (loss - t.Loss) * max(0.02, 1/float64(t.Step))
	t.plan(norm, planned)
	t.team.run(t.apply)
	return nil
}

// deal draws this process's episodes and shares them evenly among the workers. Each depends only on
// the seed, the step and its place in the batch.
func (t *Trainer) deal() {
	first, stride := 0, 1
	if c := t.job.Cluster; c != nil {
		first, stride = c.Rank(), c.Size()
	}
	all := t.workers[0].share[:0]
	for slot := first; slot < len(t.episodes); slot += stride {
		d := &t.episodes[slot]
		d.key = ops.Hash(ops.Hash(t.job.Seed, uint64(t.Step)), uint64(slot))
		t.random.Seed(d.key, 0)
		t.job.Source.Draw(&d.Episode, t.rng)
		all = append(all, d)
	}
	// Largest first balances the load, and keeps like sizes together so that pair matrices waste little.
	slices.SortStableFunc(all, func(a, b *drawn) int { return b.Context.Rows - a.Context.Rows })
	t.workers[0].share = all
	for _, w := range t.workers {
		w.share, w.load = w.share[:0], 0
	}
	for _, d := range all {
		w := slices.MinFunc(t.takers, func(a, b *worker) int { return a.load - b.load })
		w.share, w.load = append(w.share, d), w.load+d.rows()
	}
}

func (t *Trainer) differentiateShare(i int) {
	if i >= len(t.takers) {
		return
	}
	w, size := t.workers[i], t.job.Layout.Size
	w.gradient[size] = 0
	w.backend.Bind(t.Weights, w.gradient[:size])
	graphs := (w.load + w.backend.PreferredRows() - 1) / w.backend.PreferredRows()
	for rest, left := w.share, w.load; len(rest) > 0; graphs-- {
		w.batch.Reset(t.job.Shape)
		for goal := left / max(graphs, 1); len(rest) > 0 && (len(w.batch.Keys) == 0 || w.batch.All.Rows()+rest[0].rows()/2 <= goal); rest = rest[1:] {
			w.batch.Add(&rest[0].Episode, rest[0].key)
		}
		left -= w.batch.All.Rows()
		w.encoding.Reset(&w.batch.Context, w.batch.Random())
		w.gradient[size] += w.backend.Differentiate(t.job.Network.Loss(w.backend.Begin(), &w.encoding, &w.batch))
	}
	w.backend.Flush()
}

// gatherPieces sums this worker's pieces of all the gradients into the first, and clears the others.
func (t *Trainer) gatherPieces(i int) {
	w := t.workers[i]
	w.squares = 0
	for _, p := range w.pieces {
		total := p.In(t.workers[0].gradient)
		for _, other := range t.takers[1:] {
			simd.Add(total, total, p.In(other.gradient))
			clear(p.In(other.gradient))
		}
		w.squares += float64(simd.Dot(total, total))
	}
}
