package evaluate

import (
	"context"
	"math"
	"slices"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/predict"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/internal/score"
)

// Evaluation is heed.Evaluation, which documents it and the types below.
type Evaluation struct {
	Model       string         `json:"model"`
	Verdict     []string       `json:"verdict"`
	Outputs     []OutputScores `json:"outputs"`
	Information *Information   `json:"information,omitempty"`
	Warnings    []diag.Warning `json:"warnings,omitempty"`
}

// OutputScores holds the scores of one y column.
type OutputScores struct {
	Column string `json:"column"`
	score.Report
	FillingInRule   *Rule        `json:"filling_in_rule,omitempty"`
	ForecastingRule *Rule        `json:"forecasting_rule,omitempty"`
	BySteps         []StepScores `json:"by_steps,omitempty"`
}

// A Rule is a baseline, and how it did.
type Rule struct {
	Name  string         `json:"name"`
	RMSE  score.Estimate `json:"rmse"`
	Error score.Estimate `json:"error"`
	Model score.Verdict  `json:"model"`
}

// A Scorer gathers the scores of episodes, which may be of several models of the same columns. The zero
// Scorer is empty.
type Scorer struct {
	// Measure asks for the information measures too.
	Measure bool
	// BySteps asks for the scores of forecasts by steps ahead. A model of series always gets them.
	BySteps bool

	schema    *schema.Schema
	model     score.Accumulator
	baselines [baselineCount]score.Accumulator
	// readings and ahead are the sizes of the contexts, and how far past them the targets lie.
	readings, ahead map[job]extent
	information     information
	// steps has those of one episode, and bySteps the means of all.
	steps   []stepScore
	bySteps map[[2]int]*stepMeans
}

// A job is one output's filling in or forecasting.
type job struct {
	output   int
	forecast bool
}

// extent sums up some numbers.
type extent struct{ least, most, sum, count float64 }

func note(extents *map[job]extent, j job, e extent) {
	if *extents == nil {
		*extents = map[job]extent{}
	}
	if old, ok := (*extents)[j]; ok {
		e = extent{least: min(e.least, old.least), most: max(e.most, old.most), sum: e.sum + old.sum, count: e.count + old.count}
	}
	(*extents)[j] = e
}

func single(v float64) extent { return extent{least: v, most: v, sum: v, count: 1} }

// Add scores episodes whose targets are rows of v. The threads do not change the result.
func (s *Scorer) Add(ctx context.Context, q *predict.Query, v *schema.Values, episodes []Episode) error {
	s.schema = q.Schema
	measure := s.Measure
	for wave := range slices.Chunk(episodes, measuredEpisodes) {
		parts, probes := make([]Scorer, len(wave)), make([]probe, len(wave))
		err := each(ctx, q, wave, func(i int, p *predict.Posterior) {
			parts[i].BySteps = s.BySteps || p.Schema.Series != nil
			parts[i].score(q, p, v, &wave[i])
			if measure {
				probes[i] = newProbe(p, v, wave, i)
			}
		})
		if err != nil {
			return err
		}
		for i := range parts {
			s.merge(&parts[i])
		}
		s.information.add(wave, probes)
		measure = false
	}
	return nil
}

func (s *Scorer) score(q *predict.Query, p *predict.Posterior, v *schema.Values, e *Episode) {
	var rivals []*baselines
	var used []int
	for output := range v.Y {
		rivals, used = append(rivals, newBaselines(p, output)), append(used, p.Used(output))
	}
	order, end := p.Schema.Order, math.NaN()
	if e.Forecast && len(p.Rows) > 0 {
		_, end = schema.Span(p.Values.X[order], p.Rows)
	}
	e.answer(p, v, func(row int32, a *predict.Answer, i int) {
		if i == 0 { // once for each answer
			a.Review(&q.Warnings)
		}
		for output, ys := range v.Y {
			if math.IsNaN(ys[row]) {
				continue
			}
			o := e.outcome(p, v, row, output, ys[row], a.At(i, output))
			o.Scale = scaleOf(&p.Schema.Y[output])
			o.ContextRows = used[output]
			time := v.X[max(order, 0)][row]
			if crps, covered := s.model.Add(o); s.BySteps && p.Schema.Calendar != nil && time > end {
				s.steps = append(s.steps, stepScore{Task: e.ID, Output: output, crps: crps, covered: covered,
					steps: int(max(math.Round(p.Schema.Calendar.Position(time)-p.Schema.Calendar.Position(end)), 1))})
			}
			rivals[output].score(&s.baselines, o, a.Points.Slice(i, i+1), time)
			if j := (job{output: output, forecast: o.Forecast}); o.ContextRows > 0 {
				if note(&s.readings, j, single(float64(o.ContextRows))); o.Forecast && v.X[order][row] > end {
					note(&s.ahead, j, single(v.X[order][row]-end))
				}
			}
		}
	})
}

func scaleOf(y *schema.Y) score.Scale {
	if y.Kind == schema.Grades && len(y.Labels) > 2 {
		return score.Grades
	} else if y.IsLabel() {
		return score.Classes
	}
	return score.Numbers
}

func (s *Scorer) merge(other *Scorer) {
	s.model.Merge(&other.model)
	s.addSteps(other.steps)
	for i := range s.baselines {
		s.baselines[i].Merge(&other.baselines[i])
	}
	for j, e := range other.readings {
		note(&s.readings, j, e)
	}
	for j, e := range other.ahead {
		note(&s.ahead, j, e)
	}
}

// Evaluation returns the scores so far. Tuned says that the scored tasks also tuned the model.
func (s *Scorer) Evaluation(model string, tuned bool) *Evaluation {
	e := &Evaluation{Model: model}
	if s.Measure {
		e.Information = s.information.estimates()
	}
	for _, r := range s.model.Reports() {
		o := OutputScores{Column: s.schema.Y[r.Output].Name, Report: r, BySteps: s.stepsOf(r.Output)}
		o.FillingInRule, o.ForecastingRule = s.bestBaseline(r.Output, score.FillingIn), s.bestBaseline(r.Output, score.Forecasting)
		e.Outputs = append(e.Outputs, o)
	}
	e.Verdict = s.verdict(e, tuned)
	return e
}
