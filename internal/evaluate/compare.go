package evaluate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/model"
	"github.com/heed-np/heed/internal/predict"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/internal/score"
	"github.com/heed-np/heed/table"
)

// Comparison is heed.Comparison, which documents it.
type Comparison struct {
	Use      string         `json:"use"`
	Verdict  []string       `json:"verdict"`
	Folds    int            `json:"folds"`
	Tasks    int            `json:"tasks"`
	Models   []Contender    `json:"models"`
	Warnings []diag.Warning `json:"warnings,omitempty"`
}

// A Contender is one model of a Comparison.
type Contender struct {
	Evaluation
	Behind   []score.Estimate `json:"crps_behind_best"`
	Standing score.Verdict    `json:"standing"`

	scores *score.Accumulator
}

// CrossValidation says how to compare models.
type CrossValidation struct {
	Models         []string
	Folds, Threads int
	Splits
	// Train trains a model on some rows, for one of the runs, which are counted from 0.
	Train func(model string, run int, kept, held *table.Table) (*predict.Model, error)
}

// Compare trains each model on all folds of a table's tasks but one, and scores it on that one.
func (v *CrossValidation) Compare(ctx context.Context, data *table.Table, s *schema.Schema, d *schema.Data) (*Comparison, error) {
	const setFolds, setWindow diag.Setting = "folds", "window"
	tasks := len(d.Rows)
	if tasks < v.Folds || tasks-(tasks+v.Folds-1)/v.Folds < schema.MinTasks {
		mend := diag.Textf("cut long series into more tasks with %s N", setWindow)
		if tasks > schema.MinTasks {
			mend = diag.Textf("pass %s %d, or %s", setFolds, tasks, mend)
		}
		return nil, data.Errorf(-1, "%s cannot fill %d folds; %s", diag.Plural(tasks, "task"), v.Folds, mend)
	}
	c := &Comparison{Folds: v.Folds, Tasks: tasks, Warnings: d.Warnings.List()}
	deal := dealTasks(tasks, v.Folds, s.Window == 0, v.Seed)
	for i, name := range v.Models {
		scorer := &Scorer{Measure: true}
		for fold := range v.Folds {
			kept, held := selectTasks(data, d, deal, func(f int) bool { return f != fold }), selectTasks(data, d, deal, func(f int) bool { return f == fold })
			m, err := v.Train(name, i*v.Folds+fold, kept, held)
			if err == nil {
				_, err = scorer.addTasks(ctx, m, held, v.Splits, fold*data.Len(), v.Threads)
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		}
		c.Models = append(c.Models, Contender{Evaluation: *scorer.Evaluation(name, false), scores: &scorer.model})
	}
	return c, c.judge()
}

// dealTasks returns each task's fold. Unshuffled, the folds are runs of tasks, as suits windows in time.
func dealTasks(tasks, folds int, shuffle bool, seed uint64) []int {
	deal := make([]int, tasks)
	for i := range deal {
		deal[i] = i * folds / tasks
	}
	if shuffle {
		rand.New(rand.NewPCG(seed, 0)).Shuffle(tasks, func(i, j int) { deal[i], deal[j] = deal[j], deal[i] })
	}
	return deal
}

func selectTasks(data *table.Table, d *schema.Data, deal []int, keep func(fold int) bool) *table.Table {
	var picked []int
	for task, rows := range d.Rows {
		if keep(deal[task]) {
			for _, row := range slices.Concat(rows, d.Blank[task]) {
				picked = append(picked, int(row))
			}
		}
	}
	return data.Select(picked)
}

// judge ranks the models and words the verdict.
func (c *Comparison) judge() error {
	logCRPS := func(m Contender) (sum float64) {
		for _, o := range m.Outputs {
			sum += math.Log(o.All.CRPS.Value)
		}
		return sum / float64(len(m.Outputs))
	}
	slices.SortStableFunc(c.Models, func(a, b Contender) int { return cmp.Compare(logCRPS(a), logCRPS(b)) })
	best := &c.Models[0]
	use := best
	var worse, level []string
	for i := range c.Models {
		m := &c.Models[i]
		m.Standing = score.AsGood
		for _, o := range m.Outputs {
			gap, err := score.Compare(m.scores, best.scores, o.Output, score.ByCRPS)
			if err != nil {
				return fmt.Errorf("%s and %s: %w", m.Model, best.Model, err)
			}
			if m.Behind = append(m.Behind, gap.Difference); gap.Verdict == score.Worse {
				m.Standing = score.Worse
			}
		}
		behind := fmt.Sprintf("%s (%+.1f%%)", m.Model, 100*math.Expm1(logCRPS(*m)-logCRPS(*best)))
		switch {
		case m.Standing == score.Worse:
			worse = append(worse, behind)
		case m != best:
			level = append(level, behind)
			if model.TraitsOf(m.Model).Simplicity > model.TraitsOf(use.Model).Simplicity {
				use = m
			}
		}
	}

	c.Use = use.Model
	switch {
	case len(c.Models) == 1:
		c.Verdict = []string{fmt.Sprintf("Only %s was tried.", c.Use)}
	case use != best:
		c.Verdict = []string{fmt.Sprintf("Use %s: it is simpler than %s, and on these tasks as good.", c.Use, best.Model)}
	default:
		c.Verdict = []string{fmt.Sprintf("Use %s: it has the lowest error (%s).", c.Use, metricName(&best.Outputs[0].All))}
	}
	if len(level) > 0 {
		c.Verdict = append(c.Verdict, fmt.Sprintf("Too close to %s to tell apart on %d tasks: %s.", best.Model, c.Tasks, strings.Join(level, ", ")))
	}
	if len(worse) > 0 {
		c.Verdict = append(c.Verdict, fmt.Sprintf("Clearly more error than %s: %s.", best.Model, strings.Join(worse, ", ")))
	}
	c.Verdict = append(c.Verdict, use.Verdict...)
	return nil
}
