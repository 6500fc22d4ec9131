package evaluate

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/heed-np/heed/internal/predict"
	"github.com/heed-np/heed/internal/score"
	"github.com/heed-np/heed/internal/task"
)

// The baselines: ways to predict with no model.
const (
	overallMean = iota
	taskMean
	nearestReading
	straightLine
	baselineCount
)

var baselineNames = [baselineCount]string{
	"guessing the average of all tasks",
	"guessing the average of the task's readings",
	"repeating the nearest reading",
	"a straight line through the task's readings",
}

// baselines are those of one output of one context.
type baselines struct {
	context task.Points // its rows with a reading
	y       []float64   // their readings, in the user's units
	order   int
	// The line passes through (centre, average).
	overall, average, centre, slope float64
}

func newBaselines(p *predict.Posterior, output int) *baselines {
	s := p.Schema
	b := &baselines{order: s.OrderInput(), overall: s.Y[output].Mean, average: s.Y[output].Mean}
	var rows []int32
	var x []float64
	_, canonical := p.Points.Canonical() // so that ties do not depend on the order of the rows
	for _, row := range canonical {
		if y := p.Values.Y[output][p.Rows[row]]; !math.IsNaN(y) {
			rows, b.y, x = append(rows, row), append(b.y, y), append(x, float64(p.Points.Input(int(row), max(b.order, 0))))
		}
	}
	if len(rows) == 0 {
		return b
	}
	b.context.AppendRows(p.Points, rows)
	if b.average, b.centre = stat.Mean(b.y, nil), stat.Mean(x, nil); b.order >= 0 && floats.Min(x) < floats.Max(x) {
		_, b.slope = stat.LinearRegression(x, b.y, nil, false)
	}
	return b
}

// guesses returns what each baseline makes of one target.
func (b *baselines) guesses(target task.Points) [baselineCount]float64 {
	line := b.average + b.slope*(float64(target.X[max(b.order, 0)])-b.centre)
	g := [...]float64{overallMean: b.overall, taskMean: b.average, nearestReading: b.average, straightLine: line}
	nearest := float32(math.Inf(1))
	for row, y := range b.y {
		// Nearness is along the ordering input if there is one.
		from, to := b.context.Slice(row, row+1), target
		if b.order >= 0 {
			from.X, to.X = from.X[b.order:][:1], to.X[b.order:][:1]
		}
		if d := from.Distance(to); d < nearest {
			nearest, g[nearestReading] = d, y
		}
	}
	return g
}

// bestBaseline returns how the baselines did on the rows that keep accepts, and how the model stands to
// them. Each size of context gets the baseline that is best for it: a line through two readings is no
// fair rival. It is nil if there are no such rows.
func (s *Scorer) bestBaseline(output int, keep func(score.Cell) bool) *Rule {
	own := s.model.Where(keep)
	var best score.Accumulator
	var rows [baselineCount]float64
	for _, bucket := range own.Report(output).ByContext {
		var chosen *score.Accumulator
		var which int
		for i := range s.baselines {
			rival := s.baselines[i].Where(func(c score.Cell) bool { return keep(c) && c.Output == output && c.Readings == bucket.From })
			if chosen == nil || rival.RMSE().Value < chosen.RMSE().Value {
				chosen, which = rival, i
			}
		}
		best.Merge(chosen)
		rows[which] += float64(bucket.Rows)
	}
	c, err := score.Compare(own, &best, output, score.ByRMSE)
	if err != nil {
		return nil
	}
	name := baselineNames[floats.MaxIdx(rows[:])]
	if floats.Max(rows[:]) < floats.Sum(rows[:]) {
		name += ", or another baseline where that does better"
	}
	return &Rule{Name: name, RMSE: best.RMSE(), Model: c.Verdict}
}
