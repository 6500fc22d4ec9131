package decide

import (
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/predict"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/table"
)

// totalDraws is how many sums stand for a total's distribution, and MaxTotals the most totals of all y.
const (
	totalDraws = 1000
	MaxTotals  = 50_000
)

var independent = diag.Concern{
	Kind: "independent_tasks", Text: "this model draws tasks independently, so totals over tasks that share shocks get intervals that are too narrow; train with a horizon%s",
}

// A total is the sum of one output over some rows.
type total struct {
	used  int
	mean  float64
	draws []float64
}

// Totals returns a row for each combination of some columns of at, with the prediction of the sum of each y over its rows.
func Totals(ctx context.Context, m *predict.Model, seen, at *table.Table, o predict.TableOptions) (_ *table.Table, _ []diag.Warning, err error) {
	const setting diag.Setting = "total_by"
	s, ys := &sampler{draws: totalDraws}, m.Schema.Y
	if i := slices.IndexFunc(ys, func(y schema.Y) bool { return y.IsLabel() }); i >= 0 {
		return nil, nil, diag.Usagef("%s holds labels, which %s cannot add up", ys[i].Name, setting)
	} else if o.LogPDF {
		return nil, nil, diag.Usagef("give %s or %s, not both", setting, diag.Setting("logpdf"))
	}
	if s.Tabulator, err = m.Tabulator(seen, o); err != nil {
		return nil, nil, err
	}
	if s.at, err = s.Read(false, at); err != nil {
		return nil, nil, err
	}
	groups, err := schema.Group(at, o.TotalBy)
	if err != nil {
		return nil, nil, err
	} else if len(groups.Rows)*len(ys) > MaxTotals {
		return nil, nil, diag.Usagef("there are %d totals, and the limit is %d; name fewer columns in %s", len(groups.Rows)*len(ys), MaxTotals, setting)
	} else if err := checkDraws(s.draws, s.longestTask(), s.longestTask()); err != nil {
		return nil, nil, err
	}
	totals, apart, err := s.addUp(ctx, groups)
	if err != nil {
		return nil, nil, err
	}
	if apart && len(s.at.Tasks) > 1 && !slices.ContainsFunc(m.Schema.Task, func(name string) bool { return slices.Contains(o.TotalBy, name) }) {
		s.Warnings.Add(independent, 1, "")
	}
	var firsts []int
	for _, rows := range groups.Rows {
		firsts = append(firsts, int(rows[0]))
	}
	var keys, columns []*table.Column
	named := at.Select(firsts)
	for _, name := range o.TotalBy {
		c, _ := named.Column(name) // it has been read
		keys = append(keys, c)
	}
	for output := range ys {
		columns = append(columns, s.Summarise(output, len(firsts), func(row int) (int, predict.Summary) {
			t := &totals[output][row]
			slices.Sort(t.draws)
			return t.used, t
		})...)
	}
	out, err := table.New(keys...)
	if err == nil {
		out, err = s.Extend(out, columns...)
	}
	return out, s.Finish(), err
}

// addUp returns each output's total for each group, and whether any task was drawn apart from the others.
func (s *sampler) addUp(ctx context.Context, groups *schema.Groups) (totals [][]total, apart bool, err error) {
	groupOf, totals := make([]int, s.at.Values.Len()), make([][]total, len(s.Schema.Y))
	for g, rows := range groups.Rows {
		for _, row := range rows {
			groupOf[row] = g
		}
		for output := range totals {
			totals[output] = append(totals[output], total{draws: make([]float64, s.draws)})
		}
	}
	var mutex sync.Mutex
	err = s.eachPath(ctx, func(p *path, a *predict.Answer) error {
		draws := make([]float64, len(p.rows)*s.draws)
		for output, own := range totals {
			if err := p.readings(ctx, output, s.draws, func(curve, k int, y float64) { draws[k*s.draws+curve] = y }); err != nil {
				return err
			}
			means, counted := make([]float64, len(p.rows)), map[int]bool{}
			for k := range means {
				means[k] = a.At(k, output).Mean()
			}
			mutex.Lock()
			apart = apart || p.Schema.Series == nil
			for k, row := range p.rows {
				t := &own[groupOf[row]]
				floats.Add(t.draws, draws[k*s.draws:][:s.draws])
				if t.mean += means[k]; !counted[groupOf[row]] {
					t.used, counted[groupOf[row]] = t.used+p.Used(output), true
				}
			}
			mutex.Unlock()
		}
		return nil
	})
	return totals, apart, err
}

// Moments implements predict.Summary, as do the methods below. The draws must be in order.
func (t *total) Moments() (mean, sd float64) { return t.mean, stat.StdDev(t.draws, nil) }

func (t *total) Quantiles(dst, levels []float64) {
	for i, level := range levels {
		dst[i] = stat.Quantile(level, stat.Empirical, t.draws, nil)
	}
}

func (t *total) Under(y float64) float64 {
	under, _ := slices.BinarySearch(t.draws, y)
	return float64(under) / float64(len(t.draws))
}

func (t *total) Survival(y float64) float64 { return 1 - t.Under(math.Nextafter(y, math.Inf(1))) }
