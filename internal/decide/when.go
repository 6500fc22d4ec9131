package decide

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"
	"strconv"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/predict"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/table"
)

// WhenOptions are heed.WhenOptions.
type WhenOptions struct {
	Above, Below map[string]float64
	Quantiles    []float64
	Horizon      int
	Seed         uint64
	Threads      int
}

// MaxHorizon is the most steps that a crossing is looked for in.
const MaxHorizon = 1_000_000

// mostTimes is how many times a curve is drawn at. Further steps are interpolated.
const mostTimes = 96

var (
	heldInput = diag.Concern{Kind: "future_input", Text: "it changes within tasks, and is taken to stay as in each task's last row%s"}
	noReading = diag.Concern{Kind: "without_context", Unit: "task", Text: "with no reading, left out"}
	outlived  = diag.Concern{Kind: "rarely_reached", Unit: "task", Text: "as old as any of training, so only the next step is looked at; give a horizon to look further"}
)

// A passage is when one task first passes the limit.
type passage struct {
	// row is its last reading, at the time last. It is -1 if there is none.
	row  int32
	last float64
	// times rise from last, and chances has that of having passed by each.
	times, chances []float64
	step           float64
}

// quantile returns the first step by which the chance reaches a level, or NaN.
func (p *passage) quantile(level float64) float64 {
	k := sort.SearchFloat64s(p.chances, level)
	switch k {
	case len(p.times):
		return math.NaN()
	case 0:
		return p.last
	}
	from, to := p.times[k-1], p.times[k]
	ahead := (to - from) * (level - p.chances[k-1]) / (p.chances[k] - p.chances[k-1])
	return min(from+math.Ceil(ahead/p.step)*p.step, to)
}

// bySoonest orders by the median time that is left, and then by the chances of having passed now and in the end.
func bySoonest(a, b passage) int {
	left := func(p *passage) float64 {
		if median := p.quantile(0.5); !math.IsNaN(median) {
			return median - p.last
		}
		return math.Inf(1)
	}
	return cmp.Or(cmp.Compare(left(&a), left(&b)), cmp.Compare(b.chances[len(b.chances)-1], a.chances[len(a.chances)-1]), cmp.Compare(b.chances[0], a.chances[0]))
}

// A timer finds when tasks pass a limit of one output.
type timer struct {
	*predict.Tabulator
	options WhenOptions
	output  int
}

// When returns, for each task of a context, the quantiles of when its level first passes a limit.
func When(ctx context.Context, m *predict.Model, seen *table.Table, o WhenOptions) (_ *table.Table, _ []diag.Warning, err error) {
	t := &timer{options: o}
	if t.Tabulator, err = m.Tabulator(seen, predict.TableOptions{Quantiles: o.Quantiles, Above: o.Above, Below: o.Below, Threads: o.Threads}); err != nil {
		return nil, nil, err
	}
	if err := t.check(); err != nil {
		return nil, nil, err
	}
	tasks := t.Contexts()
	passages := make([]passage, len(tasks))
	err = t.Each(ctx, tasks, func(i int, p *predict.Posterior, _ int) (err error) {
		passages[i], err = t.passage(ctx, p, tasks[i].Rows)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	if passages = slices.DeleteFunc(passages, func(p passage) bool { return p.row < 0 }); len(passages) == 0 {
		return nil, nil, seen.Errorf(-1, "no row has both a %s and a y, so there is no last reading to count from", t.Schema.X[t.Schema.Order].Name)
	}
	slices.SortStableFunc(passages, bySoonest)
	out, err := t.tabulate(passages)
	return out, t.Finish(), err
}

// check finds the output that has the limit.
func (t *timer) check() error {
	s, limited := t.Schema, 0
	for output := range s.Y {
		if !math.IsNaN(t.Above[output]) || !math.IsNaN(t.Below[output]) {
			t.output, limited = output, limited+1
		}
	}
	switch {
	case s.Order < 0:
		return errNoOrder
	case limited != 1:
		return diag.Usagef("give the limit of one y, with %s or %s", diag.Setting("above"), diag.Setting("below"))
	case t.Below[t.output] >= t.Above[t.output]:
		return diag.Usagef("%s must be less than %s, since together they give a range to leave", diag.Setting("below"), diag.Setting("above"))
	case t.Seen.Values == nil:
		return diag.Usagef("give the readings so far, in %s", diag.Setting("context"))
	}
	for i := range s.X {
		if i != s.Order && s.X[i].Varies {
			t.Warnings.Add(heldInput.In(s.X[i].Name), 1, "")
		}
	}
	return diag.InRange(diag.Setting("horizon"), t.options.Horizon, 0, MaxHorizon)
}

// passage draws one task's level from its last reading on.
func (t *timer) passage(ctx context.Context, p *predict.Posterior, rows []int32) (passage, error) {
	s, out := t.Schema, passage{row: -1}
	if len(p.Rows) > 0 {
		out.row = s.Latest(p.Values, p.Rows, s.Order)
		out.last = p.Values.X[s.Order][out.row]
	}
	if out.row < 0 || math.IsNaN(out.last) {
		t.Warnings.Add(noReading, 1, schema.QuoteTask(p.Key))
		return passage{row: -1}, nil
	}
	out.times, out.step = t.times(p, out.last)
	future := &schema.Values{X: make([][]float64, len(s.X))}
	for i := range s.X {
		future.X[i] = slices.Repeat([]float64{p.Values.X[i][s.Latest(p.Values, rows, i)]}, len(out.times))
	}
	future.X[s.Order] = out.times
	path := newPath(p, future, schema.AllRows(len(out.times)), t.options.Seed)
	var err error
	out.chances, err = path.crossed(ctx, t.output, DefaultCrossingDraws, t.Below[t.output], t.Above[t.output])
	return out, err
}

// times returns those at which to draw a task, from its last reading to the horizon, and the size of a step.
// They lie closest at first, where a step matters most.
func (t *timer) times(p *predict.Posterior, last float64) (times []float64, step float64) {
	s := t.Schema
	step, end := s.Stride(p.Values, p.Rows), s.End(p.Origin())
	steps := float64(t.options.Horizon)
	if steps == 0 {
		if steps = min(math.Round((end-last)/step), MaxHorizon); !(steps >= 1) {
			t.Warnings.Add(outlived, 1, schema.QuoteTask(p.Key))
			steps = 1
		}
	}
	count := min(steps, mostTimes)
	for k := 0.0; k <= count; k++ {
		times = append(times, last+step*math.Round(k+(steps-count)*(k/count)*(k/count)))
	}
	return times, step
}

func (t *timer) tabulate(passages []passage) (*table.Table, error) {
	s, rows := t.Schema, make([]int, len(passages))
	for i, p := range passages {
		rows[i] = int(p.row)
	}
	x, lasts := &s.X[s.Order], t.Seen.Table.Select(rows)
	each := func(figure func(p *passage) float64) (values []float64) {
		for i := range passages {
			values = append(values, figure(&passages[i]))
		}
		return values
	}
	var ids []*table.Column
	for _, name := range s.Task {
		if c, err := lasts.Column(name); err == nil { // a context of one task needs none
			ids = append(ids, c)
		}
	}
	columns := append(ids, x.Column(x.Name+"_last", each(func(p *passage) float64 { return p.last })))
	for _, level := range t.Levels() {
		columns = append(columns, x.Column(x.Name+"_q"+strconv.FormatFloat(level, 'f', -1, 64), each(func(p *passage) float64 { return p.quantile(level) })))
	}
	chances := each(func(p *passage) float64 { return p.chances[len(p.chances)-1] })
	return table.New(append(columns, table.Rounded("p_crossed", chances, []float64{predict.Resolution}))...)
}
