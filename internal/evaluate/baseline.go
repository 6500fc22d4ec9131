package evaluate

import (
	"math"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/heed-np/heed/internal/predict"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/internal/score"
	"github.com/heed-np/heed/internal/task"
)

// The baselines: ways to predict with no model.
const (
	overallMean = iota
	taskMean
	nearestReading
	straightLine
	lastSeason
	baselineCount
)

var baselineNames = [baselineCount]string{
	"guessing the average of all tasks",
	"guessing the average of the task's readings",
	"repeating the nearest reading",
	"a straight line through the task's readings",
	"repeating the last season",
}

// labelBaselineNames are those of labels, whose chances lean on the shares of all tasks, since none is ever certain.
var labelBaselineNames = [baselineCount]string{
	"guessing each label's share in all tasks",
	"guessing each label's share in the task's readings",
	"favouring the label of the nearest reading",
	"favouring the labels of the nearer readings",
	"favouring the label of the last season",
}

// baselines are those of one output of one context.
type baselines struct {
	context task.Points // its rows with a reading
	y       []float64   // their readings, in the user's units
	order   int
	// The line passes through (centre, average).
	overall, average, centre, slope float64
	// counts is each label's in training.
	counts []float64
	// byStep has the readings by their place in the calendar, if that has a cycle.
	calendar *schema.Calendar
	byStep   map[int]float64
}

func newBaselines(p *predict.Posterior, output int) *baselines {
	s := p.Schema
	b := &baselines{order: s.OrderInput(), overall: s.Y[output].Mean, average: s.Y[output].Mean, counts: s.Y[output].Counts}
	if c := s.Calendar; c != nil && len(c.Periods) > 0 {
		b.calendar, b.byStep = c, map[int]float64{}
		for _, row := range p.ReadInOrder() {
			if y := p.Values.Y[output][row]; !math.IsNaN(y) {
				b.byStep[int(math.Round(c.Position(p.Values.X[s.Order][row])))] = y
			}
		}
	}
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

// seasonal returns the latest reading a whole number of cycles before a time, as the seasonal naive forecast does.
func (b *baselines) seasonal(time, otherwise float64) float64 {
	const mostCycles = 400
	for cycles := 1; b.byStep != nil && cycles <= mostCycles; cycles++ {
		if y, ok := b.byStep[int(math.Round(b.calendar.Position(time)))-cycles*b.calendar.Periods[0]]; ok {
			return y
		}
	}
	return otherwise
}

// score adds what each baseline makes of one target.
func (b *baselines) score(scores *[baselineCount]score.Accumulator, o score.Outcome, target task.Points, time float64) {
	distances, nearest := make([]float64, len(b.y)), b.average
	for row := range b.y {
		// Nearness is along the ordering input if there is one.
		from, to := b.context.Slice(row, row+1), target
		if b.order >= 0 {
			from.X, to.X = from.X[b.order:][:1], to.X[b.order:][:1]
		}
		distances[row] = float64(from.Distance(to))
	}
	if len(b.y) > 0 {
		nearest = b.y[floats.MinIdx(distances)]
	}
	if o.Scale != score.Numbers {
		for i, chances := range b.chances(distances, b.seasonal(time, nearest)) {
			scores[i].AddChances(o, chances)
		}
		return
	}
	line := b.average + b.slope*(float64(target.X[max(b.order, 0)])-b.centre)
	for i, guess := range [...]float64{overallMean: b.overall, taskMean: b.average, nearestReading: nearest, straightLine: line, lastSeason: b.seasonal(time, nearest)} {
		if s := o.Dist.Support; s != nil {
			guess = min(max(guess, s.Low), s.High)
		}
		scores[i].AddGuess(o, guess)
	}
}

// chances returns each baseline's chances of the labels, given each reading's distance from the target.
func (b *baselines) chances(distances []float64, seasonal float64) (all [baselineCount][]float64) {
	// The shares of all tasks count for two readings, the nearest for four, and each further one for less.
	const prior, nearest, fading = 2, 4, 0.7
	for i := range all {
		all[i] = floats.ScaleTo(make([]float64, len(b.counts)), prior/floats.Sum(b.counts), b.counts)
	}
	rows, weight := make([]int, len(distances)), float64(nearest)/2
	floats.ArgsortStable(distances, rows)
	for rank, row := range rows {
		label := int(b.y[row])
		if all[taskMean][label]++; rank == 0 {
			all[nearestReading][label] += nearest
			all[lastSeason][int(seasonal)] += nearest
		}
		all[straightLine][label], weight = all[straightLine][label]+weight, weight*fading
	}
	for _, chances := range all {
		floats.Scale(1/floats.Sum(chances), chances)
	}
	return all
}

// bestBaseline returns how the baselines did on the rows that keep accepts, and how the model stands to
// them. Each size of context gets the baseline that is best for it: a line through two readings is no
// fair rival. It is nil if there are no such rows.
func (s *Scorer) bestBaseline(output int, keep func(score.Cell) bool) *Rule {
	own := s.model.Where(keep)
	lone := s.schema.Population != nil && s.schema.Population.Tasks == 1
	var best score.Accumulator
	var rows [baselineCount]float64
	for _, bucket := range own.Report(output).ByContext {
		var chosen *score.Accumulator
		var which int
		for i := range s.baselines {
			rival := s.baselines[i].Where(func(c score.Cell) bool { return keep(c) && c.Output == output && c.Readings == bucket.From })
			if lone && s.schema.Series == nil && i == overallMean && bucket.From > 0 { // it is the task's own mean, with the targets in it
				continue
			}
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
	if s.schema.Y[output].IsLabel() {
		name = labelBaselineNames[floats.MaxIdx(rows[:])]
	}
	if lone {
		name = strings.NewReplacer("of all tasks", "in training", "all tasks", "training").Replace(name)
	}
	if floats.Max(rows[:]) < floats.Sum(rows[:]) {
		name += ", or another baseline where that does better"
	}
	return &Rule{Name: name, RMSE: best.RMSE(), Error: best.Error(), Model: c.Verdict}
}
