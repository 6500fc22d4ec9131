package predict

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/likelihood"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/internal/task"
	"github.com/heed-np/heed/table"
)

// A Posterior is a model that has read one task's rows. It is safe for concurrent use.
type Posterior struct {
	*Model
	// Context has only the rows that were read, and Points is those as the networks see them.
	Context
	Points task.Points
	// Guarded is that of the likeliest start.
	*Guarded
	// Likelihoods are the model's, as this task's readings bear them out.
	Likelihoods []likelihood.Likelihood

	// Read lists all the rows whose readings count. Of a series, the networks are shown only the last few.
	Read []int32

	history schema.History
	outlook
	starts []start
	// past, if set, returns the first model's posterior, or nil.
	past func() *Posterior
}

func (m *Model) condition(c Context, threads int) (*Posterior, error) {
	s, p := m.Schema, &Posterior{Model: m, Context: c, Likelihoods: slices.Clone(m.likelihoods)}
	origin, sure := math.NaN(), true
	if len(c.Rows) > 0 {
		p.Rows, origin, sure = s.Context(c.Values, c.Rows)
	}
	if c.Start != nil {
		origin, sure = *c.Start, true
	}
	for output := 0; output < len(s.Y) && len(p.Rows) > 0; output++ {
		p.Likelihoods[output] = p.Likelihoods[output].Given(schema.Span(c.Values.Y[output], p.Rows))
	}
	if c.Events == nil {
		c.Events = c.Rows
	}
	p.history = s.History(c.Values, origin, c.Events, s.Recent(c.Values, c.Rows, origin))
	if p.Read = p.Rows; s.Series != nil {
		if p.Read = p.ReadInOrder(); len(p.Read) > 0 && math.IsNaN(c.Values.X[s.Order][p.Read[0]]) {
			return nil, p.errorf("has a reading with no %s; fill it in", s.X[s.Order].Name)
		}
		p.Read = s.Remembered(p.Read)
		p.Rows = s.Recap(&p.history, c.Values, p.Read, p.Likelihoods)
		origin = p.history.Origin
	}

	p.outlook = p.newOutlook()
	p.starts = []start{{origin: origin, weight: 1}}
	switch {
	case s.Relative && s.Window == 0 && math.IsNaN(origin) && c.Start == nil:
		return nil, p.errorf("has no start, and the model counts %s from each task's start; add a row to the context with that %[2]s and an empty y", s.X[s.Order].Name)
	case !sure:
		p.Rows = p.ReadInOrder()
		p.starts = p.likelyStarts(origin)
	}
	for i := len(p.starts) - 1; i >= 0; i-- {
		p.Points = p.encode(p.Rows, p.starts[i].origin)
		p.Guarded = Guard(m.Ensemble, p.Points, Options{Order: s.OrderInput(), Goal: c.Goal, Threads: threads})
		p.starts[i].guarded = p.Guarded
	}
	for i, z := range p.Points.Y {
		if row, output := i/len(p.Likelihoods), i%len(p.Likelihoods); abs(z) >= dist.MaxZ && !p.doubts(int32(row)) {
			return nil, p.errorf("has a %s of %g, over a million deviations from those of training and too far to follow; check the units",
				s.Y[output].Name, c.Values.Y[output][p.Rows[row]])
		}
	}
	return p, nil
}

// ReadInOrder returns a copy of Read in the order of time.
func (p *Posterior) ReadInOrder() []int32 {
	rows := slices.Clone(p.Read)
	if len(rows) > 0 { // with none, there may be no values
		p.Schema.Sort(p.Values, rows)
	}
	return rows
}

// Used counts the readings of an output that a prediction draws on.
func (p *Posterior) Used(output int) int {
	used := p.Readings[output]
	for _, row := range p.Read[:len(p.Read)-len(p.Rows)] {
		if !math.IsNaN(p.Values.Y[output][row]) {
			used++
		}
	}
	return used
}

// errorf returns a fault in the task's rows.
func (p *Posterior) errorf(format string, args ...any) error {
	return &table.Error{Message: fmt.Sprintf("%s "+format, append([]any{strings.TrimSpace("the task " + schema.QuoteTask(p.Key))}, args...)...)}
}

// from returns the task's history, had it begun at some origin.
func (p *Posterior) from(origin float64) *schema.History {
	h := p.history
	h.Origin = origin
	return &h
}

func (p *Posterior) encode(rows []int32, origin float64) (points task.Points) {
	if len(rows) > 0 {
		p.Schema.Append(&points, p.Values, rows, p.from(origin), p.Likelihoods)
	}
	return points
}

// targets overwrites dst with some rows of v, of which it reads only what would be known.
func (p *Posterior) targets(dst *task.Points, v *schema.Values, rows []int32, origin float64) {
	dst.Reset()
	p.Schema.Append(dst, v.Strip(), rows, p.from(origin), nil)
}

// An Answer is the predictions of some rows.
type Answer struct {
	Posterior *Posterior
	// Points is the rows as the networks saw them.
	Points task.Points
	// times has each row's value of the ordering column, if the task's outlook depends on it.
	times []float64
	// parts has the mixtures of each start.
	parts []Mixtures
	// behind, if set, marks the rows whose predictions are those of past.
	behind []bool
	past   *Answer
}

// PieceRows is how many targets to answer at a time.
func (m *Model) PieceRows() int { return max(512/len(m.likelihoods), 16) }

// Answer overwrites a with the predictions of some rows of v.
func (p *Posterior) Answer(a *Answer, v *schema.Values, rows []int32) {
	a.Posterior, a.parts = p, slices.Grow(a.parts[:0], len(p.starts))[:len(p.starts)]
	if a.times = nil; p.floors != nil || p.skipped != 0 {
		a.times = gather(v.X[p.Schema.Order], rows)
	}
	for i, s := range slices.Backward(p.starts) {
		p.targets(&a.Points, v, rows, s.origin)
		s.guarded.Predict(&a.parts[i], a.Points)
	}
	if a.behind, a.past = p.behind(v, rows), nil; a.behind != nil {
		a.past = &Answer{}
		p.past().Answer(a.past, v, rows)
	}
}

// At returns the distribution of one row's reading. That of a label is of its place among the labels.
func (a *Answer) At(row, output int) dist.Distribution {
	if !a.Posterior.Likelihoods[output].Split {
		return a.Latent(row, output)
	}
	return dist.Categorical(a.Chances(row, output))
}

// Chances returns the probability of each label of one row's output.
func (a *Answer) Chances(row, output int) (chances []float64) {
	p := a.Posterior
	if !p.Likelihoods[output].Split {
		return a.Latent(row, output).Chances()
	}
	for latent := range p.Likelihoods {
		if p.Likelihoods[latent].Output == output {
			chances = append(chances, a.Latent(row, latent).Survival(0))
		}
	}
	return likelihood.Chances(chances)
}

// Latents lists the latent values of an output. Only a class has more than one.
func (m *Model) Latents(output int) (latents []int) {
	for i := range m.likelihoods {
		if m.likelihoods[i].Output == output {
			latents = append(latents, i)
		}
	}
	return latents
}

// Latent returns the distribution of what one row's reading says of one latent value.
func (a *Answer) Latent(row, latent int) dist.Distribution {
	if a.behind != nil && a.behind[row] {
		return a.past.Latent(row, latent)
	}
	p, m := a.Posterior, a.parts[0].At(row, latent)
	if len(a.parts) > 1 {
		shares, parts := make([]float32, len(a.parts)), make([]dist.Mixture, len(a.parts))
		for i := range parts {
			shares[i], parts[i] = p.starts[i].weight, a.parts[i].At(row, latent)
		}
		m = blend(shares, parts)
	}
	if a.times != nil {
		return p.at(a.times[row], latent, m)
	}
	return p.Likelihoods[latent].Distribution(m)
}

// Draw returns curves of a latent value through some rows of v. It fails only if ctx is cancelled.
func (p *Posterior) Draw(ctx context.Context, v *schema.Values, rows []int32, d ensemble.Draw) (curves *ensemble.Curves, err error) {
	var below float32
	asked := d
	if c := p.Ensemble.Calibration; len(c) > 0 && c[d.Output].Shared > 0 {
		d.Shock.Share, d.Shock.Times = c[d.Output].Shared, gather(v.X[p.Schema.Order], rows)
	}
	for _, s := range p.starts {
		p.targets(&d.At, v, rows, s.origin)
		own, err := s.guarded.Sample(ctx, d)
		if err != nil {
			return nil, err
		}
		// Each curve ends up with the draw of one start, chosen by their weights.
		curves = cmp.Or(curves, own)
		for i := range d.Count {
			if own != curves && float32(ops.Hash(^d.Key, uint64(i))>>40)/(1<<24) >= below {
				copy(curves.Curve(i), own.Curve(i))
			}
		}
		below += s.weight
	}
	p.widenDraws(curves, v, rows, &d)
	return curves, p.drawBehind(ctx, curves, v, rows, asked)
}

// MaxAttentionRows is the most targets whose attention can be asked for at once.
const MaxAttentionRows = 4096

// Weights returns where the first network looks: for each row of v, a weight for each row of the context's values.
func (p *Posterior) Weights(v *schema.Values) ([][]float64, error) {
	switch {
	case v.Len() > MaxAttentionRows:
		return nil, diag.Usagef("there are %d rows to show attention for, and the limit is %d", v.Len(), MaxAttentionRows)
	case p.thinned:
		return nil, fmt.Errorf("attention is shown for contexts of up to %d rows", ensemble.MaxContext)
	case len(p.Rows) == 0:
		return nil, errors.New("there is no reading to attend to; give a context")
	}
	var at task.Points
	p.targets(&at, v, schema.AllRows(v.Len()), p.starts[0].origin)
	used, _ := p.Attention(at)
	if used == nil {
		return nil, errors.New("this model has no attention; hybrid, npsa and tnp are some that do")
	}
	weights := make([][]float64, v.Len())
	for i := range weights {
		weights[i] = make([]float64, p.Values.Len())
		for k, row := range p.Rows {
			weights[i][row] = float64(used[i*len(p.Rows)+k])
		}
	}
	return weights, nil
}
