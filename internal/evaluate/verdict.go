package evaluate

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats/scalar"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/score"
	"github.com/heed-np/heed/table"
)

// enoughTasks is how many scored tasks it takes for a standard error to mean much.
const enoughTasks = 20

// verdict words an evaluation's scores. It claims only what their standard errors bear out, and says from
// how many readings and how far ahead.
func (s *Scorer) verdict(e *Evaluation, tuned bool) (lines []string) {
	tasks := 0
	for _, o := range e.Outputs {
		tasks = max(tasks, o.All.Tasks)
		y := &s.schema.Y[o.Output]
		if o.FillingInRule != nil {
			lines = append(lines, fmt.Sprintf("Filling in %s: %s, %s", o.Column, s.assumes(job{output: o.Output}), judge(o.FillingIn, o.FillingInRule)))
		}
		if o.ForecastingRule != nil {
			lines = append(lines, fmt.Sprintf("Forecasting %s: %s, %s", o.Column, s.assumes(job{output: o.Output, forecast: true}), judge(o.Forecasting, o.ForecastingRule)))
		}
		if none := s.bestBaseline(o.Output, func(c score.Cell) bool { return c.Readings == 0 }); none != nil {
			lines = append(lines, fmt.Sprintf("Predicting %s from no readings: %s", o.Column, judge(&o.ByContext[0].Summary, none)))
		}
		if y.IsLabel() {
			lines = append(lines, judgeChances(&o))
		}
		if y.Censored > 0 {
			lines = append(lines, fmt.Sprintf("Past a limit of detection the true %s is never seen, so these scores count only which side of the limit it was on.", o.Column))
		}
		if n := o.All.Impossible; n > 0 {
			lines = append(lines, fmt.Sprintf("The model gave no chance at all to %s of %s, past a limit that training never passed; train on data that holds such values.", diag.Plural(n, "reading"), o.Column))
		}
	}
	if e.Information != nil {
		if gain := e.Information.ContextGain; gain != nil && gain.Value <= 2*gain.StdErr {
			lines = append(lines, "A task's own readings did not clearly help more than another task's would.")
		}
	}
	switch {
	case tuned && s.schema.Series != nil:
		lines = append(lines, fmt.Sprintf("These figures are backtests on the latest readings of %s, which one network was kept from, and which also tuned the model; "+
			"the future may score a little worse.", diag.Plural(tasks, "task")))
	case tasks == 1:
		lines = append(lines, "These figures are from one task, so they have no standard errors; the fewer its rows, the rougher they are.")
	case tasks < enoughTasks:
		lines = append(lines, fmt.Sprintf("These figures rest on only %s, so they are rough; check on more before relying on the model.", diag.Plural(tasks, "task")))
	case tuned:
		lines = append(lines, fmt.Sprintf("These figures come from %d held-out tasks that also tuned the model; new tasks may score a little worse.", tasks))
	}
	return lines
}

// assumes words the sizes of a job's contexts, and how far past them its targets lie.
func (s *Scorer) assumes(j job) string {
	spell := func(e extent, per float64, unit string) string {
		number := func(v float64) string {
			return strconv.FormatFloat(scalar.Round(v/per, max(2-int(math.Log10(v/per)+1), 0)), 'f', -1, 64)
		}
		if e.most != per && unit != "" {
			unit += "s"
		}
		if unit = strings.TrimRight(" "+unit, " "); number(e.least) == number(e.most) {
			return number(e.most) + unit
		}
		return fmt.Sprintf("%s to %s%s (%s on average)", number(e.least), number(e.most), unit, number(e.sum/e.count))
	}
	text := "from " + spell(s.readings[j], 1, "reading")
	const hour, day = 3600, 86400
	switch ahead, ok := s.ahead[j]; {
	case !ok:
		return text
	case s.schema.Calendar != nil && s.schema.Calendar.Unit == "month":
		const month = 365.2425 * day / 12
		whole := func(seconds float64) float64 { return month * math.Round(seconds/month) }
		ahead.least, ahead.most = whole(ahead.least), whole(ahead.most)
		return fmt.Sprintf("%s and %s ahead", text, spell(ahead, month, "month"))
	case s.schema.X[s.schema.Order].Format.Kind != table.Date:
		return fmt.Sprintf("%s and %s ahead in %s", text, spell(ahead, 1, ""), s.schema.X[s.schema.Order].Name)
	case ahead.least < day:
		return fmt.Sprintf("%s and %s ahead", text, spell(ahead, hour, "hour"))
	default:
		return fmt.Sprintf("%s and %s ahead", text, spell(ahead, day, "day"))
	}
}

// metricName says what a summary's CRPS is.
func metricName(s *score.Summary) string {
	if s.Brier != nil {
		return "Brier score"
	} else if s.RPS != nil {
		return "ranked probability score"
	}
	return "CRPS"
}

func judge(s *score.Summary, rule *Rule) string {
	if rule.Error.Value == 0 {
		return fmt.Sprintf("it needs no model, since %s is exact.", rule.Name)
	}
	metric, own, intervals := metricName(s), s.CRPS.Value, ""
	if s.LogLoss == nil {
		metric, own, intervals = "RMSE", s.RMSE.Value, " "+judgeIntervals(s)
	}
	standing := "not clearly better than just"
	switch {
	case rule.Model == score.Better:
		standing = fmt.Sprintf("%.0f%% less than that of the best baseline,", math.Floor(100*(1-own/rule.Error.Value)))
	case rule.Model == score.Worse:
		standing = "worse than just"
	case own >= rule.Error.Value:
		standing = "no better than just"
	case s.Tasks == 1: // no standard error bears out a claim
		standing = "less than that of the best baseline,"
	}
	return fmt.Sprintf("the error (%s) is %s, which is %s %s (%s).%s", metric, diag.Significant(own, 3), standing, rule.Name, diag.Significant(rule.Error.Value, 3), intervals)
}

// judgeChances says whether labels came as often as their chances said.
func judgeChances(o *OutputScores) string {
	const slack, clearly, leastCases = 0.05, 3, 30
	var off, cases float64
	for _, c := range o.Reliability {
		gap := math.Abs(c.Observed.Value - c.Nominal)
		// With few cases the spread between tasks may be nil, so the binomial error counts too.
		if stdErr := max(c.Observed.StdErr, math.Sqrt(c.Nominal*(1-c.Nominal)/float64(c.Cases))); c.Cases >= leastCases && gap > max(slack, clearly*stdErr) {
			return fmt.Sprintf("The chances of %s are off: labels that were given about %.0f%% came %.0f%% of the time.", o.Column, 100*c.Nominal, 100*c.Observed.Value)
		}
		off, cases = off+gap*float64(c.Cases), cases+float64(c.Cases)
	}
	return fmt.Sprintf("The labels of %s came as often as their chances said, to within %.1f points on average.", o.Column, 100*off/cases)
}

func judgeIntervals(s *score.Summary) string {
	const level, slack, precise = 0.9, 0.03, 0.03
	c := s.Interval(level).Coverage
	if s.Tasks == 1 {
		c.StdErr = math.Sqrt(level * (1 - level) / float64(s.Rows))
	}
	text := fmt.Sprintf("The 90%% intervals held %.0f%% of readings", 100*c.Value)
	switch off := c.Value - level; {
	case off < -slack && -off > 2*c.StdErr:
		return text + ": too narrow, so allow for more error than they show."
	case off > slack && off > 2*c.StdErr && s.Tasks >= enoughTasks:
		return text + ": wider than they need be."
	case math.Abs(off) <= slack && c.StdErr <= precise && s.Tasks >= enoughTasks:
		return text + ", as they should."
	case off < -slack:
		return text + ": they may be too narrow."
	case s.Tasks == 1:
		return text + "."
	}
	return text + "; it would take more tasks to confirm them."
}
