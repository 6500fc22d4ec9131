package evaluate

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/predict"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/internal/score"
	"github.com/heed-np/heed/table"
)

// importanceEpisodes is about how many are scored without each input. They are paired, so few are enough.
const importanceEpisodes = 150

// A removal is what the model is shown without one input: episodes, whose targets are rows of at.
type removal struct {
	episodes []Episode
	at       *schema.Values
}

// Importance returns, for each y, how much the error on a table's tasks rises without each input, and without
// the readings of the context.
func Importance(ctx context.Context, m *predict.Model, data *table.Table, splits Splits, threads int) (*table.Table, []diag.Warning, error) {
	s := m.Schema
	q, err := m.Query(nil, threads)
	if err != nil {
		return nil, nil, err
	}
	d, err := s.Tasks(data)
	if err != nil {
		return nil, nil, err
	} else if len(d.Tasks) == 0 {
		return nil, nil, data.Errorf(-1, "no row has both a task and a y to score against")
	}
	rng := rand.New(rand.NewPCG(splits.Seed, 3))
	tasks := rng.Perm(len(d.Tasks))[:min(len(d.Tasks), Enough)]
	episodes := splits.Episodes(s, d, tasks, len(tasks)*Enough/importanceEpisodes)
	if len(episodes) == 0 {
		return nil, nil, data.Errorf(-1, "no task has two readings, to predict one from the other")
	}
	whole, err := removal{episodes: episodes, at: d.Values}.errors(ctx, q)
	if err != nil {
		return nil, nil, err
	}
	var found []importance
	for input, name := range append(s.Names(schema.Known, schema.Given, schema.Measured), "context") {
		without, err := remove(s, d, episodes, input, rng).errors(ctx, q)
		if err != nil {
			return nil, nil, err
		}
		for output := range s.Y {
			var before, rise score.Mean
			for k, e := range episodes {
				for i := output; i < len(whole[k]); i += len(s.Y) {
					before.Add(e.ID, whole[k][i])
					rise.Add(e.ID, without[k][i]-whole[k][i])
				}
			}
			found = append(found, importance{output: output, input: name, before: before.Estimate().Value, rise: rise.Estimate()})
		}
	}
	if s.Review(&d.Warnings, d.Values); d.Values.Fingerprint(d.Rows...) == s.Fingerprint && len(d.Tasks) > 1 {
		d.Warnings.Add(trainingData, 1, "")
	}
	out, err := tabulateImportance(s, found, len(tasks))
	return out, d.Warnings.List(), err
}

// errors returns, for each episode, that of each target and output, or NaN where there is no reading.
func (r removal) errors(ctx context.Context, q *predict.Query) ([][]float64, error) {
	all := make([][]float64, len(r.episodes))
	return all, each(ctx, q, r.episodes, func(k int, p *predict.Posterior) {
		r.episodes[k].answer(p, r.at, func(row int32, a *predict.Answer, i int) {
			for output, ys := range r.at.Y {
				own := math.NaN()
				if y := &p.Schema.Y[output]; y.IsLabel() && !math.IsNaN(ys[row]) {
					own = score.ChanceError(a.At(i, output).Chances(), int(ys[row]), scaleOf(y))
				} else if !math.IsNaN(ys[row]) {
					o := r.episodes[k].outcome(p, r.at, row, output, ys[row], a.At(i, output))
					own = o.Error()
				}
				all[k] = append(all[k], own)
			}
		})
	})
}

// remove takes away one of the x, events and past inputs, counted in that order, or else the readings.
func remove(s *schema.Schema, d *schema.Data, episodes []Episode, input int, rng *rand.Rand) removal {
	changed := *d.Values
	changed.X, changed.Events, changed.Past = slices.Clone(changed.X), slices.Clone(changed.Events), slices.Clone(changed.Past)
	r := removal{episodes: slices.Clone(episodes), at: &changed}
	blank := slices.Repeat([]float64{math.NaN()}, changed.Len())
	xs, events, past := len(s.X), len(s.Events), len(s.Past)
	switch {
	case input < xs && s.X[input].Varies:
		return shuffleTargets(s, d, episodes, input, rng)
	case input < xs: // Each task gets another's value, in its context too.
		changed.X[input] = slices.Clone(changed.X[input])
		for task, other := range rng.Perm(len(d.Rows)) {
			for _, row := range slices.Concat(d.Rows[task], d.Blank[task]) {
				changed.X[input][row] = d.Values.X[input][d.Rows[other][0]]
			}
		}
	case input < xs+events:
		changed.Events[input-xs] = blank
	case input < xs+events+past:
		changed.Past[input-xs-events] = blank
	default:
		r.at, changed.Y = d.Values, slices.Repeat([][]float64{blank}, len(s.Y))
	}
	for i := range r.episodes {
		e := &r.episodes[i]
		if e.Values = &changed; input == xs+events+past && s.Relative {
			e.Start = new(s.Start(d, e.ID))
		}
	}
	return r
}

// shuffleTargets gives each target the x of another row. Its time comes from a target of the same episode.
func shuffleTargets(s *schema.Schema, d *schema.Data, episodes []Episode, column int, rng *rand.Rand) removal {
	r := removal{episodes: slices.Clone(episodes)}
	var rows []int32
	var values []float64
	for i, e := range episodes {
		r.episodes[i].Targets = nil
		for _, row := range e.Targets {
			donors := e.Targets
			if column != s.Order {
				donors = d.Rows[rng.IntN(len(d.Rows))]
			}
			r.episodes[i].Targets = append(r.episodes[i].Targets, int32(len(rows)))
			rows, values = append(rows, row), append(values, d.Values.X[column][donors[rng.IntN(len(donors))]])
		}
	}
	r.at = d.Values.Select(rows)
	r.at.X[column] = values
	return r
}

type importance struct {
	output int
	input  string
	before float64
	rise   score.Estimate
}

func tabulateImportance(s *schema.Schema, found []importance, tasks int) (*table.Table, error) {
	slices.SortStableFunc(found, func(a, b importance) int { return cmp.Or(a.output-b.output, cmp.Compare(b.rise.Value, a.rise.Value)) })
	var ys, inputs []string
	var before, rise, stdErr, steps []float64
	for _, f := range found {
		if tasks < 2 {
			f.rise.StdErr = math.NaN()
		}
		ys, inputs, steps = append(ys, s.Y[f.output].Name), append(inputs, f.input), append(steps, f.before*predict.Resolution)
		before, rise, stdErr = append(before, f.before), append(rise, f.rise.Value), append(stdErr, f.rise.StdErr)
	}
	return table.New(table.Strings("y", ys), table.Strings("input", inputs), table.Rounded("error", before, steps),
		table.Rounded("rise", rise, steps), table.Rounded("stderr", stdErr, steps))
}
