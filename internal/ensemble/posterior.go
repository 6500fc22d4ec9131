package ensemble

import (
	"math"

	"github.com/heed-np/heed/internal/parallel"
	"github.com/heed-np/heed/internal/task"
)

// Posterior is an ensemble that has read one task's context. Once complete, it is safe for concurrent use.
type Posterior struct {
	ensemble *Ensemble
	// context is in canonical order, and order gives the caller's row for each of its own.
	context task.Points
	order   []int32
	given   int
	// readings counts those of each output.
	readings []int
	beliefs  []Belief
	// refinement is nil unless it has absorbed further rows.
	refinement *refinement
}

// Condition reads a context of up to MaxContext rows. Neither their order nor rows with no y make any difference.
func (e *Ensemble) Condition(context task.Points) *Posterior { return e.Sketch(context).Complete(1) }

// Sketch is Condition by the first member alone, which is enough to judge the context by.
func (e *Ensemble) Sketch(context task.Points) *Posterior {
	p := &Posterior{ensemble: e, given: context.Rows, readings: context.Readings(len(e.Shape.Outputs))}
	p.context, p.order = context.Canonical()
	p.beliefs = append(make([]Belief, 0, len(e.Members)), e.Members[0].Condition(p.context))
	return p
}

// Complete has the other members read a sketch's context, on up to so many threads.
func (p *Posterior) Complete(threads int) *Posterior {
	// A small context takes about as long as waking a thread, and a large one much memory for each.
	const fewRows, manyRows, fewThreads = 48, 256, 3
	if p.context.Rows < fewRows {
		threads = 1
	} else if p.context.Rows > manyRows {
		threads = min(threads, fewThreads)
	}
	members := p.ensemble.Members
	p.beliefs = p.beliefs[:len(members)]
	parallel.For(len(members)-1, threads, func(i int) { p.beliefs[i+1] = members[i+1].Condition(p.context) })
	return p
}

// Predict overwrites dst, reusing its memory. It does not read the rows' y.
func (p *Posterior) Predict(dst *Predictions, at task.Points) {
	e, components, first := p.ensemble, 0, 0
	for i := range p.beliefs {
		components += e.Members[i].Components()
	}
	dst.Resize(at.Rows, len(p.readings), components)
	total := sum(e.Shares[:len(p.beliefs)])
	for i, b := range p.beliefs {
		b.Predict(dst, first, e.Shares[i]/total, at)
		first += e.Members[i].Components()
	}
	for output, c := range e.Calibration {
		calibrate := c.For(p.readings[output])
		for row := range at.Rows {
			calibrate(dst.At(row, output))
		}
	}
	if p.refinement != nil {
		p.refinement.apply(dst, at)
	}
}

// Residuals returns the first member's leave-one-out errors for each of the caller's rows, or nil if it
// does not know them. Those of gaps mean nothing.
func (p *Posterior) Residuals(output int) (raw, scaled []float32) {
	b, ok := p.beliefs[0].(CrossValidator)
	if !ok {
		return nil, nil
	}
	raw, scaled = make([]float32, p.given), make([]float32, p.given)
	ownRaw, ownScaled := b.Residuals(output)
	for i, row := range p.order {
		raw[row], scaled[row] = ownRaw[i], ownScaled[i]
	}
	return raw, scaled
}

// Variance returns the geometric mean, over some rows and all outputs, of the predictions' variances.
func (p *Posterior) Variance(at task.Points) float64 {
	var predictions Predictions
	p.Predict(&predictions, at)
	sum, count := 0.0, at.Rows*predictions.Outputs
	for i := range count {
		_, sd := predictions.At(i/predictions.Outputs, i%predictions.Outputs).Moments()
		sum += 2 * math.Log(sd)
	}
	return math.Exp(sum / float64(count))
}

// Attention returns where the first member looks: for each row of at, a weight for each of the caller's
// rows, or nil if it has no attention. It also returns the mean KL to the key prior, or NaN.
func (p *Posterior) Attention(at task.Points) (weights []float32, kl float64) {
	var canonical []float32
	if b, ok := p.beliefs[0].(Attender); ok {
		canonical, kl = b.Attention(at)
	}
	if canonical == nil {
		return nil, math.NaN()
	}
	weights = make([]float32, at.Rows*p.given)
	for i, w := range canonical {
		weights[i/len(p.order)*p.given+int(p.order[i%len(p.order)])] = w
	}
	return weights, kl
}
