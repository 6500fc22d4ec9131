package experiment

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/evaluate"
	"github.com/heed-np/heed/internal/fit"
	"github.com/heed-np/heed/internal/parallel"
	"github.com/heed-np/heed/internal/predict"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/internal/score"
	"github.com/heed-np/heed/internal/task"
)

// trained is a model and the data that it learnt from. Its methods are all that is asked of a model.
type trained struct {
	ensemble *ensemble.Ensemble
	data     fit.Data
	// stepped is set if it learnt the data's one y through this schema instead.
	stepped *schema.Schema
}

// outcomes pairs each reading of the targets with its prediction, in the units of the data.
func (m trained) outcomes(context, targets task.Points) []score.Outcome {
	t, ok := m.data.(fit.Table)
	if !ok {
		return evaluate.PointOutcomes(m.ensemble, 0, context, targets)
	}
	given, own := t.Schema.Likelihoods(), cmp.Or(m.stepped, t.Schema).Likelihoods()
	if m.stepped != nil {
		readings := context.Y
		context.Y, context.Slack = make([]float32, len(readings)), make([][2]float32, len(readings))
		for i, z := range readings {
			context.Y[i], context.Slack[i] = own[0].Encode(math.Round(given[0].Decode(float64(z))), 0)
		}
	}
	outcomes := evaluate.PointOutcomes(m.ensemble, 0, context, targets)
	for i, o := range outcomes {
		if outcomes[i].Y, outcomes[i].Dist = given[o.Output].Decode(o.Y), own[o.Output].Distribution(o.Dist.Mixture); m.stepped != nil {
			outcomes[i].Y = math.Round(outcomes[i].Y)
		}
	}
	return outcomes
}

func (m trained) condition(context task.Points) *predict.Guarded {
	return predict.Guard(m.ensemble, context, predict.Options{Order: -1})
}

// predict answers in the model's units.
func (m trained) predict(context, targets task.Points) *predict.Mixtures {
	var mixtures predict.Mixtures
	m.condition(context).Predict(&mixtures, targets)
	return &mixtures
}

// attention returns a row of weights for each target, or nil, and their KL to the prior, or NaN.
func (m trained) attention(context, targets task.Points) (weights []float32, kl float64) {
	return m.condition(context).Attention(targets)
}

// test is the episodes on which every model is scored.
type test struct {
	name     string
	episodes []task.Episode
	// tasks, if set, says that the episodes cycle through so many tasks; otherwise each has its own.
	tasks int
	// limit, if set, holds the Bayes limit of each episode's held-out score.
	limit []float64
	// floors lists further least deviations, under each of which the held-out points are scored again.
	floors []float64
	// more, if set, takes further measures.
	more func(m trained, episodes []task.Episode) []measure
}

// measure is one figure of one run, with its standard error over the test's tasks.
type measure struct {
	Test   string `json:"test"`
	Metric string `json:"metric"`
	score.Estimate
	// Tasks has the figure of each task, if it is their mean. Models are compared by those.
	Tasks []float32 `json:"tasks,omitempty"`
}

// average returns the mean over tasks of a figure of each episode.
func (t *test) average(metric string, value func(episode int) float64) measure {
	var all score.Mean
	byTask := make([]score.Mean, min(cmp.Or(t.tasks, len(t.episodes)), len(t.episodes)))
	for i := range t.episodes {
		v := value(i)
		all.Add(t.taskOf(i), v)
		byTask[t.taskOf(i)].Add(0, v)
	}
	return measure{Metric: metric, Estimate: all.Estimate(), Tasks: repeat(len(byTask), func(i int) float32 { return float32(byTask[i].Estimate().Value) })}
}

// sums are the totals over some readings of their log likelihood and squared error.
type sums struct{ logLik, squares, readings float64 }

// sumScores predicts all the points of an episode from its context, with no deviation under the floor.
func sumScores(m trained, episode *task.Episode, floor float64) (context, heldOut sums) {
	shown := len(slices.DeleteFunc(slices.Clone(episode.Context.Y), func(y float32) bool { return !task.Seen(y) }))
	for i, o := range m.outcomes(episode.Context, episode.All()) {
		for k, sd := range o.Dist.Mixture.SD {
			o.Dist.Mixture.SD[k] = max(sd, float32(floor))
		}
		s, miss := &heldOut, o.Y-o.Dist.Mean()
		if i < shown {
			s = &context
		}
		s.logLik, s.squares, s.readings = s.logLik+o.Dist.LogProb(o.Y), s.squares+miss*miss, s.readings+1
	}
	return context, heldOut
}

// run scores a model. A log likelihood is per point, summed over the outputs, and averaged within each
// episode and then over the episodes. The RMSE pools all held-out readings.
func (t *test) run(m trained, floor float64, threads int) []measure {
	context, heldOut := make([]sums, len(t.episodes)), make([]sums, len(t.episodes))
	parallel.For(len(t.episodes), threads, func(i int) { context[i], heldOut[i] = sumScores(m, &t.episodes[i], floor) })

	outputs := float64(len(m.data.Shape().Outputs))
	perPoint := func(s sums) float64 { return outputs * s.logLik / s.readings }
	measures := []measure{
		t.average("heldout_loglik", func(i int) float64 { return perPoint(heldOut[i]) }),
		t.average("context_loglik", func(i int) float64 { return perPoint(context[i]) }),
		t.average("all_loglik", func(i int) float64 {
			return perPoint(sums{logLik: context[i].logLik + heldOut[i].logLik, readings: context[i].readings + heldOut[i].readings})
		}),
		{Metric: "heldout_rmse", Estimate: t.pooledRMSE(heldOut)},
	}
	if t.limit != nil {
		measures = append(measures,
			t.average("bayes_limit", func(i int) float64 { return t.limit[i] }),
			t.average("bayes_gap", func(i int) float64 { return t.limit[i] - perPoint(heldOut[i]) }))
	}
	for _, floor := range t.floors {
		parallel.For(len(t.episodes), threads, func(i int) { _, heldOut[i] = sumScores(m, &t.episodes[i], floor) })
		measures = append(measures, t.average(fmt.Sprint("heldout_loglik_floor_", floor), func(i int) float64 { return perPoint(heldOut[i]) }))
	}
	if t.more != nil {
		measures = append(measures, t.more(m, t.episodes)...)
	}
	for i := range measures {
		measures[i].Test = t.name
	}
	return measures
}

func (t *test) taskOf(episode int) int { return episode % cmp.Or(t.tasks, len(t.episodes)) }

func (t *test) pooledRMSE(episodes []sums) score.Estimate {
	var squares score.Mean
	for i, e := range episodes {
		for range int(e.readings) {
			squares.Add(t.taskOf(i), e.squares/e.readings)
		}
	}
	mse := squares.Estimate()
	if mse.Value == 0 {
		return mse
	}
	return score.Estimate{Value: math.Sqrt(mse.Value), StdErr: mse.StdErr / (2 * math.Sqrt(mse.Value))}
}
