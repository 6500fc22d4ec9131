// Package predict is the one path from a user's rows to answers. Training, scoring, deciding, plotting
// and serving all go through it, so what is scored is what is served.
package predict

import (
	"context"

	"golang.org/x/sync/semaphore"

	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/likelihood"
	"github.com/heed-np/heed/internal/parallel"
	"github.com/heed-np/heed/internal/schema"
)

// Posteriors take far more memory than their rows: with the default model, 190 MB for 1,000 of them.
// One task may take taskBytes, and all that a model works on at once workBytes.
const (
	taskBytes = 200 << 20
	workBytes = 224 << 20
)

// A Model is what it takes to predict. It is safe for concurrent use.
type Model struct {
	Schema   *schema.Schema
	Ensemble *ensemble.Ensemble
	// Onward, if set, is a model of series with the same columns. It takes the tasks whose readings reach the
	// last date of training, past which this one would flatten trends.
	Onward *Model

	likelihoods []likelihood.Likelihood
	memory      *semaphore.Weighted
}

// New returns the model of a schema and an ensemble.
func New(s *schema.Schema, e *ensemble.Ensemble) *Model {
	return &Model{Schema: s, Ensemble: e, likelihoods: s.Likelihoods(), memory: semaphore.NewWeighted(workBytes)}
}

// A Context is what has been seen of one task.
type Context struct {
	// Key names the task.
	Key string
	// Rows lists its rows of Values, which may be nil if there are none.
	Values *schema.Values
	Rows   []int32
	// Events, if set, lists the rows whose events count, in place of Rows.
	Events []int32
	// Start, if set, says what a row with no y would: where the task's relative time begins.
	Start *float64
	Goal  *Goal
}

// Each conditions on the contexts, several at a time, and lends each posterior to use, with the number of
// threads that it may take. Tasks wait their turn so that the model's memory stays bounded.
func (m *Model) Each(ctx context.Context, contexts []Context, threads int, use func(i int, p *Posterior, threads int) error) error {
	return parallel.Try(ctx, len(contexts), threads, func(i int) error {
		bytes := m.Ensemble.Bytes(min(len(contexts[i].Rows), ensemble.MaxContext))
		if series := m.Schema.Series; series != nil {
			bytes = m.Ensemble.Bytes(series.Shown)
		} else if m.Schema.Relative && !m.Schema.Forecast {
			bytes *= mostStarts
		}
		bytes = min(bytes, taskBytes)
		if err := m.memory.Acquire(ctx, int64(bytes)); err != nil {
			return err
		}
		defer m.memory.Release(int64(bytes))
		// A task that keeps others waiting takes their threads.
		own := max(threads/len(contexts), (threads*bytes+workBytes-1)/workBytes, 1)
		p, err := m.Condition(contexts[i], own)
		if err != nil {
			return err
		}
		return use(i, p, own)
	})
}
