// Package evaluate scores a model on splits of tasks, sets it against baselines and other models, and
// words the verdict. It predicts through package predict, as the commands do.
package evaluate

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/predict"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/internal/score"
	"github.com/heed-np/heed/internal/task"
)

// An Episode is one split of a task into context and targets.
type Episode struct {
	predict.Task
	// ID tells the task from the others.
	ID int
	// Forecast is set if the context precedes the targets.
	Forecast bool
}

// Splits says how tasks are split. Zero sizes are left to the data.
type Splits struct {
	ContextSize, TargetSize task.Range
	Seed                    uint64
	// Origins, if not 0, asks for backtests from so many cut-offs. A model of series has at least one.
	Origins int
}

// Splitter returns the splitter for a schema's tasks: forecasts alone, or some among the filling in.
func (o Splits) Splitter(s *schema.Schema) task.Splitter {
	splitter := task.Splitter{Context: o.ContextSize, Target: o.TargetSize, Order: s.OrderInput()}
	if s.Forecast {
		splitter.ForecastShare = 1
	} else if s.Order >= 0 {
		splitter.ForecastShare = 0.25
	}
	return splitter
}

// Enough is about how many episodes it takes to score a model.
const Enough = 600

// Random returns the randomness of the splits of one task.
func (o Splits) Random(task int) *rand.Rand {
	return rand.New(rand.NewPCG(ops.Hash(o.Seed, uint64(task)), 2))
}

// Episodes returns the splits by which some tasks are scored, when so many are in all. They depend on the
// task, the seed and the sizes, and so are the same for every model. Neighbours are of different tasks.
func (o Splits) Episodes(s *schema.Schema, d *schema.Data, tasks []int, all int) []Episode {
	if o.Origins > 0 || s.Series != nil {
		return Backtests(s, d, max(o.Origins, 1))
	}
	splitter, each := o.Splitter(s), min(max((Enough+all/2)/max(all, 1), 1), 12)
	episodes := make([]Episode, each*len(tasks))
	var split task.Episode
	for i, t := range tasks {
		rng, start := o.Random(t), s.Start(d, t)
		_, _, told := s.Context(d.Values, slices.Concat(d.Rows[t][:1], d.Blank[t]))
		for k := range each {
			splitter.Split(&split, d.Tasks[t], rng)
			e, shown := Episode{ID: t, Forecast: split.Forecast}, split.Context.Rows
			e.Values, e.Rows, e.Events = d.Values, s.Known(d, t, &split), d.Events[t]
			for _, place := range split.Rows[shown:] {
				e.Targets = append(e.Targets, d.Rows[t][place])
			}
			// A user knows the start if the table gives it, or must give it if there is nothing else.
			if s.Relative && s.Window == 0 && (told || shown == 0 || math.IsNaN(start)) {
				e.Start = &start
			}
			episodes[k*len(tasks)+i] = e
		}
	}
	return episodes
}

// each lends to use the posterior of every episode, several at a time.
func each(ctx context.Context, q *predict.Query, episodes []Episode, use func(i int, p *predict.Posterior)) error {
	tasks := make([]predict.Task, len(episodes))
	for i := range episodes {
		tasks[i] = episodes[i].Task
	}
	return q.Each(ctx, tasks, func(i int, p *predict.Posterior, _ int) error {
		use(i, p)
		return nil
	})
}

// answer lends to use each of an episode's targets, which are rows of v, with its place in an answer.
func (e *Episode) answer(p *predict.Posterior, v *schema.Values, use func(row int32, a *predict.Answer, i int)) {
	for rows := range slices.Chunk(e.Targets, p.PieceRows()) {
		var a predict.Answer
		p.Answer(&a, v, rows)
		for i, row := range rows {
			use(row, &a, i)
		}
	}
}

// outcome pairs a reading with its prediction, as far as that could have been measured.
func (e *Episode) outcome(p *predict.Posterior, v *schema.Values, row int32, latent int, y float64, d dist.Distribution) score.Outcome {
	output := p.Likelihoods[latent].Output
	d = p.Schema.Y[output].Measurable(d, y, v.Side(output, row))
	o := score.Outcome{Task: e.ID, Output: latent, ContextRows: p.Readings[latent], Forecast: e.Forecast, Y: y, Dist: d}
	if p.Schema.Series != nil && d.Warp != nil && d.Warp.Kind == dist.Identity {
		o.Unit = d.Warp.Unit
	}
	return o
}

// Outcomes returns what the episodes' targets, which are rows of v, say of each latent value, with its prediction.
func Outcomes(ctx context.Context, q *predict.Query, v *schema.Values, episodes []Episode) ([]score.Outcome, error) {
	parts := make([][]score.Outcome, len(episodes))
	err := each(ctx, q, episodes, func(k int, p *predict.Posterior) {
		episodes[k].answer(p, v, func(row int32, a *predict.Answer, i int) {
			for latent := range p.Likelihoods {
				if l := &p.Likelihoods[latent]; !math.IsNaN(l.Reading(v.Y[l.Output][row])) {
					parts[k] = append(parts[k], episodes[k].outcome(p, v, row, latent, l.Reading(v.Y[l.Output][row]), a.Latent(i, latent)))
				}
			}
		})
	})
	return slices.Concat(parts...), err
}

// PointOutcomes is Outcomes for one task of plain points, which have no schema. It is in the model's units.
func PointOutcomes(e *ensemble.Ensemble, id int, context, targets task.Points) (outcomes []score.Outcome) {
	var mixtures predict.Mixtures
	g, outputs := predict.Guard(e, context, predict.Options{Order: -1}), len(e.Shape.Outputs)
	g.Predict(&mixtures, targets)
	for i, z := range targets.Y {
		if task.Seen(z) {
			d := dist.Distribution{Mixture: mixtures.At(i/outputs, i%outputs)}
			outcomes = append(outcomes, score.Outcome{Task: id, Output: i % outputs, ContextRows: g.Readings[i%outputs], Y: float64(z), Dist: d})
		}
	}
	return outcomes
}
