package fit

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/evaluate"
	"github.com/heed-np/heed/internal/parallel"
	"github.com/heed-np/heed/internal/score"
	"github.com/heed-np/heed/internal/task"
	"github.com/heed-np/heed/internal/train"
)

// Data is what to learn from: a [Table], or a [Generator] of episodes.
type Data interface {
	// Shape is that of its points.
	Shape() *task.Shape
	// size is 0 for data without end.
	size() (tasks, rows int)
	// source draws episodes from all of it.
	source(s *Settings) train.Source
	// folds returns one for each network.
	folds(s *Settings) []*fold
	// byOutput adds up, for each output, the figures of its latent values.
	byOutput(figures []float64) []float64
	// fingerprint tells it from other data.
	fingerprint() any
}

// A fold is what one network of each kind learns from, and what it is judged by.
type fold struct {
	// shape has the ranges of its own tasks, and scaling leads to units that were fitted on them.
	shape   *task.Shape
	scaling task.Scaling
	source  train.Source
	// outcomes predicts the held-out readings. Quick lets it take a short cut that calibration must not.
	outcomes func(e *ensemble.Ensemble, quick bool) ([]score.Outcome, error)
	// held is the episodes behind those, if they are of a table.
	held []evaluate.Episode
}

// A Generator is episodes without end, such as a simulator's.
type Generator struct {
	Points task.Shape
	// HeldOut gives the episodes that judge the run; nil draws them from Source.
	Source, HeldOut train.Source
	// HeldEpisodes is how many of those there are; 0 is the usual number.
	HeldEpisodes int
}

// Shape implements Data.
func (g *Generator) Shape() *task.Shape { return &g.Points }

func (*Generator) size() (tasks, rows int)              { return 0, 0 }
func (*Generator) byOutput(figures []float64) []float64 { return figures }
func (g *Generator) fingerprint() any                   { return g.Points }

func (g *Generator) source(s *Settings) train.Source {
	if s.Plain {
		return g.Source
	}
	return roughened{g}
}

// roughened is a generator's episodes with the one perturbation that needs no table.
type roughened struct{ *Generator }

func (r roughened) Draw(e *task.Episode, rng *rand.Rand) {
	r.Source.Draw(e, rng)
	(&task.Perturbation{Rough: roughening}).Apply(e, &r.Points, rng)
}

func (g *Generator) folds(s *Settings) (folds []*fold) {
	heldOut, count := g.HeldOut, max(cmp.Or(g.HeldEpisodes, evaluate.Enough), s.Ensemble)
	if heldOut == nil {
		heldOut = g.Source
	}
	for first := range s.Ensemble {
		episodes := make([]task.Episode, (count-first+s.Ensemble-1)/s.Ensemble)
		for i := range episodes {
			heldOut.Draw(&episodes[i], s.splits().Random(first+i*s.Ensemble))
		}
		folds = append(folds, &fold{shape: &g.Points, source: g.source(s), outcomes: func(e *ensemble.Ensemble, _ bool) ([]score.Outcome, error) {
			parts := make([][]score.Outcome, len(episodes))
			parallel.For(len(episodes), s.Threads, func(i int) {
				parts[i] = evaluate.PointOutcomes(e, first+i*s.Ensemble, episodes[i].Context, episodes[i].Target)
			})
			return slices.Concat(parts...), nil
		}})
	}
	return folds
}
