package predict

import (
	"context"
	"slices"
	"sync"

	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/schema"
)

// A model of series forecasts a task whose readings reach the last date of training. It knows nothing of the
// task's past, so rows up to the last reading are left to the first model.

// Condition reads a context, on up to so many threads.
func (m *Model) Condition(c Context, threads int) (*Posterior, error) {
	if !m.goesOn(c) {
		return m.condition(c, threads)
	}
	p, err := m.Onward.condition(c, threads)
	if err != nil {
		return nil, err
	}
	p.past = sync.OnceValue(func() *Posterior {
		past, _ := m.condition(c, threads) // If it refuses the context, the model of series answers, with a warning.
		return past
	})
	return p, nil
}

// goesOn reports whether a context is one for Onward. The rows that will be asked about have no say in it.
func (m *Model) goesOn(c Context) bool {
	if m.Onward == nil || len(c.Rows) == 0 {
		return false
	}
	read, _ := c.Values.Partition(c.Rows)
	first, last := schema.Span(c.Values.X[m.Schema.Order], read)
	return first <= last && m.Schema.Reaches(last)
}

// behind marks those of some rows of v that the first model answers. It is nil if there are none.
func (p *Posterior) behind(v *schema.Values, rows []int32) (marks []bool) {
	for i := 0; p.past != nil && i < len(rows); i++ {
		marks = append(marks, v.X[p.Schema.Order][rows[i]] <= p.history.Origin)
	}
	if !slices.Contains(marks, true) || p.past() == nil {
		return nil
	}
	return marks
}

// drawBehind overwrites the marked rows of some curves with the first model's, in this one's units.
func (p *Posterior) drawBehind(ctx context.Context, curves *ensemble.Curves, v *schema.Values, rows []int32, d ensemble.Draw) error {
	marks := p.behind(v, rows)
	if marks == nil {
		return nil
	}
	past, err := p.past().Draw(ctx, v, rows, d)
	if err != nil {
		return err
	}
	from, to := &p.past().Likelihoods[d.Output].Warp, &p.Likelihoods[d.Output].Warp
	for i := range curves.Count {
		for k, z := range past.Curve(i) {
			if marks[k] {
				curves.Curve(i)[k] = dist.Clamp(to.Observe(from.Inverse(float64(z))))
			}
		}
	}
	return nil
}
