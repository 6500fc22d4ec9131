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
		if o.FillingInRule != nil {
			lines = append(lines, fmt.Sprintf("Filling in %s: %s, %s", o.Column, s.assumes(job{output: o.Output}), judge(o.FillingIn, o.FillingInRule)))
		}
		if o.ForecastingRule != nil {
			lines = append(lines, fmt.Sprintf("Forecasting %s: %s, %s", o.Column, s.assumes(job{output: o.Output, forecast: true}), judge(o.Forecasting, o.ForecastingRule)))
		}
		if none := s.bestBaseline(o.Output, func(c score.Cell) bool { return c.Readings == 0 }); none != nil {
			lines = append(lines, fmt.Sprintf("Predicting %s from no readings: %s", o.Column, judge(&o.ByContext[0].Summary, none)))
		}
		if n := o.All.Impossible; n > 0 {
			lines = append(lines, fmt.Sprintf("The model expects %s to be positive, and gave no chance at all to %s; train on data that holds such values.", o.Column, diag.Plural(n, "reading")))
		}
	}
	if e.Information != nil {
		if gain := e.Information.ContextGain; gain != nil && gain.Value <= 2*gain.StdErr {
			lines = append(lines, "A task's own readings did not clearly help more than another task's would.")
		}
	}
	switch {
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
	case s.schema.X[s.schema.Order].Format.Kind != table.Date:
		return fmt.Sprintf("%s and %s ahead in %s", text, spell(ahead, 1, ""), s.schema.X[s.schema.Order].Name)
	case ahead.least < day:
		return fmt.Sprintf("%s and %s ahead", text, spell(ahead, hour, "hour"))
	default:
		return fmt.Sprintf("%s and %s ahead", text, spell(ahead, day, "day"))
	}
}

func judge(s *score.Summary, rule *Rule) string {
	if rule.RMSE.Value == 0 {
		return fmt.Sprintf("it needs no model, since %s is exact.", rule.Name)
	}
	standing := "not clearly better than just"
	switch {
	case rule.Model == score.Better:
		standing = fmt.Sprintf("%.0f%% less than that of the best baseline,", math.Floor(100*(1-s.RMSE.Value/rule.RMSE.Value)))
	case rule.Model == score.Worse:
		standing = "worse than just"
	case s.RMSE.Value >= rule.RMSE.Value:
		standing = "no better than just"
	}
	return fmt.Sprintf("the error (RMSE) is %s, which is %s %s (%s). %s",
		diag.Significant(s.RMSE.Value, 3), standing, rule.Name, diag.Significant(rule.RMSE.Value, 3), judgeIntervals(s))
}

func judgeIntervals(s *score.Summary) string {
	const level, slack, precise = 0.9, 0.03, 0.03
	c := s.Interval(level).Coverage
	text := fmt.Sprintf("The 90%% intervals held %.0f%% of readings", 100*c.Value)
	switch off := c.Value - level; {
	case off < -slack && (s.Tasks < 2 || -off > 2*c.StdErr):
		return text + ": too narrow, so allow for more error than they show."
	case off > slack && off > 2*c.StdErr && s.Tasks >= enoughTasks:
		return text + ": wider than they need be."
	case math.Abs(off) <= slack && c.StdErr <= precise && s.Tasks >= enoughTasks:
		return text + ", as they should."
	case off < -slack:
		return text + ": they may be too narrow."
	}
	return text + "; it would take more tasks to confirm them."
}
