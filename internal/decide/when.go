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
const MaxHorizon = 100_000

// mostTimes is how many times a curve is drawn at. Further steps are interpolated.
const mostTimes = 96

var (
	heldInput = diag.Concern{Kind: "future_input", Text: "it changes within tasks, and is taken to stay as in each task's last row%s"}
	noReading = diag.Concern{Kind: "without_context", Unit: "task", Text: "with no reading, left out"}
	farAhead  = diag.Concern{Kind: "extrapolation", Unit: "task", Text: "whose horizon lies past where training reached; treat times out there as guesses"}
	outlived  = diag.Concern{Kind: "rarely_reached", Unit: "task", Text: "as old as any of training, so only the next step is looked at; give a horizon to look further"}
)

// A passage is when one task first passes the limit.
type passage struct {
	// row is one of the task's, and after gives the time so many steps after its last reading.
	row   int32
	after func(steps int) float64
	// steps rise from 0, and chances has that of having passed by each. They are nil if there is no reading.
	steps, chances []float64
}

// left returns after how many steps the chance reaches a level, which is infinite past the horizon.
func (p *passage) left(level float64) float64 {
	switch k := sort.SearchFloat64s(p.chances, level); k {
	case len(p.steps):
		return math.Inf(1)
	case 0:
		return 0
	default:
		return p.steps[k-1] + math.Ceil((p.steps[k]-p.steps[k-1])*(level-p.chances[k-1])/(p.chances[k]-p.chances[k-1]))
	}
}

func (p *passage) quantile(level float64) float64 {
	if left := p.left(level); !math.IsInf(left, 1) {
		return p.after(int(left))
	}
	return math.NaN()
}

// bySoonest orders by the median time that is left, and then by the chances of having passed in the end and now.
func bySoonest(a, b passage) int {
	return cmp.Or(cmp.Compare(a.left(0.5), b.left(0.5)), cmp.Compare(b.chances[len(b.chances)-1], a.chances[len(a.chances)-1]), cmp.Compare(b.chances[0], a.chances[0]))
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
	if passages = slices.DeleteFunc(passages, func(p passage) bool { return p.steps == nil }); len(passages) == 0 {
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
func (t *timer) passage(ctx context.Context, p *predict.Posterior, rows []int32) (out passage, err error) {
	s, reach := p.Schema, 0.0
	if out.after, reach = s.Clock(p.Values, p.Read, p.Origin()); math.IsNaN(out.after(0)) {
		t.Warnings.Add(noReading, 1, schema.QuoteTask(p.Key))
		return out, nil
	}
	horizon := cmp.Or(float64(t.options.Horizon), min(reach, MaxHorizon))
	if !(horizon >= 1) {
		t.Warnings.Add(outlived, 1, schema.QuoteTask(p.Key))
		horizon = 1
	} else if horizon > max(reach, 0) {
		t.Warnings.Add(farAhead, 1, schema.QuoteTask(p.Key))
	}
	future, count := &schema.Values{X: make([][]float64, len(s.X))}, min(horizon, mostTimes)
	for i := range s.X {
		future.X[i] = slices.Repeat([]float64{p.Values.X[i][s.Latest(p.Values, rows, i)]}, int(count)+1)
	}
	for k := 0.0; k <= count; k++ { // The times lie closest at first, where a step matters most.
		out.steps = append(out.steps, math.Round(k+(horizon-count)*(k/count)*(k/count)))
		future.X[s.Order][int(k)] = out.after(int(out.steps[int(k)]))
	}
	out.row = rows[0]
	out.chances, err = newPath(p, future, schema.AllRows(future.Len()), t.options.Seed).crossed(ctx, t.output, DefaultCrossingDraws, t.Below[t.output], t.Above[t.output])
	return out, err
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
	columns := append(ids, x.Column(x.Name+"_last", each(func(p *passage) float64 { return p.after(0) })))
	for _, level := range t.Levels() {
		columns = append(columns, x.Column(x.Name+"_q"+strconv.FormatFloat(level, 'f', -1, 64), each(func(p *passage) float64 { return p.quantile(level) })))
	}
	chances := each(func(p *passage) float64 { return p.chances[len(p.chances)-1] })
	return table.New(append(columns, table.Rounded("p_crossed", chances, []float64{predict.Resolution}))...)
}
