package score

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// Verdict says how one model stands to another. It reads well in "a is ... b".
type Verdict string

// The verdicts. AsGood means that the tasks do not tell the models apart, which with few tasks says little.
const (
	Better Verdict = "better than"
	AsGood Verdict = "as good as"
	Worse  Verdict = "worse than"
)

// Comparison is the result of [Compare].
type Comparison struct {
	Tasks      int      `json:"tasks"`
	Difference Estimate `json:"difference"` // the first model's score less the second's
	Verdict    Verdict  `json:"verdict"`    // on the first model
}

// Compare sets model a against model b on one output. Both must have been scored on the same rows:
// pairing them task by task removes what the tasks share, and so sees far smaller differences than
// their own standard errors would. The verdict is that of a two-sided t test at 5%.
func Compare(a, b *Accumulator, output int, metric Metric) (Comparison, error) {
	keep := func(c Cell) bool { return c.Output == output }
	first, second := a.byTask(keep), b.byTask(keep)
	if len(first.keys) == 0 || len(first.keys) != len(second.keys) {
		return Comparison{}, errUnpaired
	}
	gap, other := first.pool(int(metric)), second.pool(int(metric))
	gap.value -= other.value
	for i, task := range first.keys {
		j, ok := second.index[task]
		if !ok || first.values[i][sumRows] != second.values[j][sumRows] {
			return Comparison{}, errUnpaired
		}
		gap.influence[i] -= other.influence[j]
	}

	c := Comparison{Tasks: len(first.keys), Difference: gap.estimate(), Verdict: AsGood}
	if math.IsNaN(gap.value) {
		return Comparison{}, errors.New("a model's score is not a number")
	}
	if c.Tasks < 2 {
		return c, nil
	}
	critical := distuv.StudentsT{Sigma: 1, Nu: float64(c.Tasks - 1)}.Quantile(0.975)
	if math.Abs(gap.value) > critical*c.Difference.StdErr {
		c.Verdict = Worse
		if (gap.value > 0) == (metric == ByLogLik) {
			c.Verdict = Better
		}
	}
	return c, nil
}

var errUnpaired = errors.New("the models were not scored on the same rows")
