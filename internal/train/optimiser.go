package train

import (
	"math"
	"runtime"
	"slices"

	"github.com/heed-np/heed/internal/nn"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/simd"
)

// Optimiser says how gradients become steps, as heed.Optimiser documents.
type Optimiser struct {
	Rate        float64 `json:"rate"`
	Muon        bool    `json:"muon"`
	Warmup      int     `json:"warmup"`
	Cooldown    float64 `json:"cooldown"`
	Clip        float64 `json:"clip"`
	WeightDecay float64 `json:"weight_decay"`
	Shrink      float64 `json:"shrink"`
	Average     float64 `json:"average"`
}

const (
	momentum    = 0.9
	squareDecay = 0.99
	// directBoost multiplies the rate of parameters whose role is nn.Direct.
	directBoost = 5
)

// piece is a part of the weights that one worker updates.
type piece struct {
	ops.Param
	role nn.Role
}

// sharePieces cuts the weights into pieces and gives each worker about the same work.
func (t *Trainer) sharePieces() {
	const length, muonCost = 8192, 30
	give := func(p piece, cost int) {
		w := slices.MinFunc(t.workers, func(a, b *worker) int { return a.load - b.load })
		w.pieces, w.load = append(w.pieces, p), w.load+cost
	}
	// Largest first leaves the small pieces to even out the loads.
	larger := func(a, b *nn.Param) int { return b.Rows*b.Cols - a.Rows*a.Cols }
	for _, p := range slices.SortedStableFunc(slices.Values(t.job.Layout.Params), larger) {
		size := p.Rows * p.Cols
		if p.Role == nn.Hidden && t.job.Optimiser.Muon {
			give(piece{p.Param, p.Role}, muonCost*size)
			continue
		}
		for at := 0; at < size; at += length {
			cols := min(length, size-at)
			give(piece{ops.Param{Offset: p.Offset + at, Rows: 1, Cols: cols}, p.Role}, cols)
		}
	}
}

// update is the numbers of one step.
type update struct {
	adam simd.AdamStep
	// blend is the new weights' share of the moving average.
	blend float32
}

func (t *Trainer) plan(norm float64, planned int) {
	o, step := &t.job.Optimiser, float64(t.Step)
	rate := o.Rate * min(1, step/float64(max(min(o.Warmup, planned/4), 1)))
	if o.Cooldown > 0 {
		rate *= min(1, max(float64(planned)-step+1, 1)/(o.Cooldown*float64(planned)))
	}
	scale := 1 / float64(t.job.Batch)
	if limit := o.Clip * t.UsualNorm; limit > 0 && norm > limit {
		scale, norm = scale*limit/norm, limit
	}
	t.UsualNorm += (norm - t.UsualNorm) * max(0.05, 1/step)
	t.update = update{
		adam: simd.AdamStep{
			Rate: float32(rate), Beta1: momentum, Beta2: squareDecay, Epsilon: 1e-8,
			Correction1: float32(1 - math.Pow(momentum, step)), Correction2: float32(1 - math.Pow(squareDecay, step)),
			GradScale: float32(scale), Decay: float32(o.WeightDecay),
		},
		blend: float32(1 / max(o.Average*step, 1)),
	}
}

// applyPieces updates this worker's pieces of the weights and clears their gradient.
func (t *Trainer) applyPieces(i int) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer simd.RestoreDenormals(simd.FlushDenormals()) // The moments of a dead unit decay into denormals.

	w, o := t.workers[i], &t.job.Optimiser
	for _, p := range w.pieces {
		weights, gradient, step := p.In(t.Weights), p.In(t.workers[0].gradient), t.update.adam
		if p.role == nn.Direct {
			step.Rate, step.Decay = step.Rate*directBoost, 0
		} else if o.Shrink > 0 {
			simd.Affine(weights, weights, 1-step.Rate*float32(o.Shrink), 0)
		}
		if p.role == nn.Hidden && o.Muon {
			muon(weights, gradient, p.In(t.First), p.Rows, p.Cols, &step, &w.scratch)
		} else {
			simd.Adam(weights, gradient, p.In(t.First), p.In(t.Second), &step)
		}
		clear(gradient)
		if t.Average != nil {
			average := p.In(t.Average)
			simd.Affine(average, average, 1-t.update.blend, 0)
			simd.Axpy(average, weights, t.update.blend)
		}
	}
}
