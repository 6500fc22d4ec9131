package heed

import (
	"fmt"
	"slices"
)

// An Evaluation says how well a model did on tasks that it was not trained on.
type Evaluation struct {
	Model string `json:"model"`
	// Verdict is a few plain sentences to act on.
	Verdict []string       `json:"verdict"`
	Outputs []OutputScores `json:"outputs"`
	// Information is nil in the scores that a model keeps from training.
	Information *Information `json:"information,omitempty"`
	Warnings    []Warning    `json:"warnings,omitempty"`
}

// OutputScores holds the scores of one y column.
type OutputScores struct {
	Column string `json:"column"`
	Report
	// FillingInRule and ForecastingRule are the best baselines on the same rows.
	FillingInRule   *Rule `json:"filling_in_rule,omitempty"`
	ForecastingRule *Rule `json:"forecasting_rule,omitempty"`
	// BySteps has the scores of backtests by how far ahead they looked.
	BySteps []StepScores `json:"by_steps,omitempty"`
}

// StepScores are those of the forecasts so many steps ahead. Coverage is that of the 90% interval, and nil for labels.
type StepScores struct {
	Steps    int       `json:"steps"`
	Rows     int       `json:"rows"`
	CRPS     Estimate  `json:"crps"`
	Coverage *Estimate `json:"coverage90,omitempty"`
}

// A Report holds one output's scores, in all and by parts.
type Report struct {
	// Output is its place in [Model.Y].
	Output int    `json:"output"`
	All    Scores `json:"all"`
	// FillingIn and Forecasting leave out predictions from no readings. Each is nil if it was not tried.
	FillingIn   *Scores      `json:"filling_in,omitempty"`
	Forecasting *Scores      `json:"forecasting,omitempty"`
	ByContext   []Bucket     `json:"by_context"`
	Curve       []CurvePoint `json:"calibration_curve"`
	// Reliability takes the place of Curve for labels. It has a point for each tenth of the chances that any fell in.
	Reliability []CurvePoint `json:"reliability,omitempty"`
}

// Scores are those of a group of rows, in the user's units.
type Scores struct {
	Tasks int `json:"tasks"`
	Rows  int `json:"rows"`
	// Impossible counts the readings that had no density at all, such as one past a limit that
	// training never passed. LogLik leaves them out; the other scores count them.
	Impossible int        `json:"impossible,omitempty"`
	LogLik     Estimate   `json:"loglik"`
	CRPS       Estimate   `json:"crps"`
	RMSE       Estimate   `json:"rmse"`
	Intervals  []Interval `json:"intervals"` // at 50%, 80%, 90% and 95%
	// Labels have no intervals. They have LogLoss, and Brier or, for over two grades, the ranked probability
	// score RPS. CRPS repeats that score, and RMSE is its root.
	LogLoss *Estimate `json:"log_loss,omitempty"`
	Brier   *Estimate `json:"brier,omitempty"`
	RPS     *Estimate `json:"rps,omitempty"`
}

// Interval returns the interval of the level 0.5, 0.8, 0.9 or 0.95, and the zero Interval for any other.
func (s Scores) Interval(level float64) Interval {
	if i := slices.IndexFunc(s.Intervals, func(i Interval) bool { return i.Level == level }); i >= 0 {
		return s.Intervals[i]
	}
	return Interval{}
}

// An Interval says how often the central interval of a level held the reading, and how wide it was.
type Interval struct {
	Level    float64  `json:"level"`
	Coverage Estimate `json:"coverage"`
	Width    Estimate `json:"width"`
}

// A Bucket holds the scores of the rows that had From to To readings of context, both included.
type Bucket struct {
	From int `json:"from"`
	To   int `json:"to"`
	Summary
}

// Summary is the name of a [Bucket]'s scores.
type Summary = Scores

// Label names the bucket's range, as in "0" or "3-5".
func (b Bucket) Label() string {
	if b.From == b.To {
		return fmt.Sprint(b.From)
	}
	return fmt.Sprintf("%d-%d", b.From, b.To)
}

// A CurvePoint sets the level of a central interval against the share of readings that fell in it, or the
// mean of so many Cases of a label's chance against how often it came.
type CurvePoint struct {
	Nominal  float64  `json:"nominal"`
	Observed Estimate `json:"observed"`
	Cases    int      `json:"cases,omitempty"`
}

// An Estimate is a score with its standard error over tasks, which is 0 for a single task.
type Estimate struct {
	Value  float64 `json:"value"`
	StdErr float64 `json:"stderr"`
}

// A Standing says how one model stands to another.
type Standing string

// The standings. AsGood means that a paired t test over tasks, at 5%, does not tell the two apart.
const (
	Better Standing = "better than"
	AsGood Standing = "as good as"
	Worse  Standing = "worse than"
)

// A Rule is a baseline, which predicts with no model, and how it did.
type Rule struct {
	Name string   `json:"name"`
	RMSE Estimate `json:"rmse"`
	// Error is the RMSE again or, for labels, the Brier or ranked probability score.
	Error Estimate `json:"error"`
	// Model is how the model stands to the rule, by that.
	Model Standing `json:"model"`
}

// Information measures, in nats, how a model uses its context.
type Information struct {
	// ContextGain is the log density of a reading given its own task's context, less that given other
	// tasks' contexts. Near zero, the model ignores what it is shown. It is nil for a single task.
	ContextGain *Estimate `json:"context_gain,omitempty"`
	// TargetDependence is the mean KL divergence from each target's attention weights to their average
	// over targets. AttentionKL, the divergence from the key prior, is the bound on it that training
	// uses. Each is nil for a model that has no such attention.
	TargetDependence *Estimate `json:"target_dependence,omitempty"`
	AttentionKL      *Estimate `json:"attention_kl,omitempty"`
}
