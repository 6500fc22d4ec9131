// Package model holds the networks, a file each, written once against ops.
package model

import (
	"math"

	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/task"
)

// Model is a network's structure; its weights live in a back end. It is safe for concurrent use.
type Model interface {
	// Encode appends to e.Values all that Answer needs to know of e.Context.
	Encode(g *ops.Graph, e *Encoding)
	// Answer predicts the targets from an encoding. It does not read their y.
	Answer(g *ops.Graph, e *Encoding, targets *task.Set) Prediction
	// Loss returns the training objective summed over the batch's tasks, as a 1×1 value. It is handed
	// an empty encoding of the batch's context, with the batch's randomness.
	Loss(g *ops.Graph, e *Encoding, batch *task.Batch) ops.Value
}

// Encoding is what a model has made of some contexts.
type Encoding struct {
	Context *task.Set
	// Values are in an order of the model's own; some may be absent. To answer in a later graph, the
	// caller copies them out and puts them back as inputs.
	Values []ops.Value
	// Random is on in training and in drawing curves. When it is off, attention uses its mean weights
	// and any other draws come from fixed keys.
	Random ops.Random
}

// Reset starts the encoding of a context and keeps e's memory.
func (e *Encoding) Reset(context *task.Set, r ops.Random) {
	*e = Encoding{Context: context, Values: e.Values[:0], Random: r}
}

// Prediction is a Gaussian mixture for each target and output. Each value has a row per target, and
// column output·Components + component.
type Prediction struct {
	Components int
	Mean, SD   ops.Value
	// LogWeight is normalised. Absent, the components weigh the same.
	LogWeight ops.Value
	// Population, if the model has one, is the mean of each output before any context is read.
	Population ops.Value
	// Attention, if the model has any, is the output of the Attend that shows best where the targets look.
	Attention ops.Value
}

// LogProb returns the log density of y, targets × outputs, or the log probability where ends makes it an interval.
func (p Prediction) LogProb(y, ends ops.Value) ops.Value {
	readings := y.Rows * y.Cols
	mean, sd := p.Mean.Reshape(readings, p.Components), p.SD.Reshape(readings, p.Components)
	z := mean.Sub(y.Reshape(readings, 1)).Div(sd)
	density := z.Square().Affine(-0.5, -0.5*float32(math.Log(2*math.Pi))).Sub(sd.Map(ops.Log))
	if ends.Present() {
		block := func(i int) ops.Value { return ends.Columns(i*y.Cols, y.Cols).Reshape(readings, 1) }
		interval := block(2)
		density = logMass(mean.Sub(block(1)).Div(sd), mean.Sub(block(0)).Div(sd)).Mul(interval).Add(density.Mul(interval.Affine(-1, 1)))
	}
	if p.LogWeight.Present() {
		density = density.Add(p.LogWeight.Reshape(readings, p.Components)).LogSumExp()
	} else if p.Components > 1 {
		density = density.LogSumExp().Affine(1, -float32(math.Log(float64(p.Components))))
	}
	return density.Reshape(y.Rows, y.Cols)
}

// NLL returns the negative log likelihood of the targets' readings, summed, as a 1×1 value.
func (p Prediction) NLL(targets *task.Set) ops.Value {
	g, rows, outputs := p.Mean.Graph(), p.Mean.Rows, p.Mean.Cols/p.Components
	return p.LogProb(g.Input(targets.Y, rows, outputs), ends(g, targets, outputs)).Mul(g.Input(targets.Seen, rows, outputs)).Sum().Scale(-1)
}
