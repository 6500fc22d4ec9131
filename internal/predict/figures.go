package predict

import (
	"math"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/internal/likelihood"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/table"
)

// figures holds one output's new columns. Those that are not wanted are nil.
type figures struct {
	y                              *schema.Y
	used                           []int
	mean, sd, above, below, logPDF []float64
	quantiles                      [][]float64
	// Labels have these in place of a mean and quantiles.
	likeliest []string
	chances   [][]float64
}

func (t *Tabulator) newFigures(output, rows int) figures {
	column := func(wanted bool) []float64 {
		if !wanted {
			return nil
		}
		return make([]float64, rows)
	}
	y := &t.Schema.Y[output]
	f := figures{
		y: y, used: make([]int, rows), mean: column(!y.IsLabel()), sd: column(!y.IsLabel()), logPDF: column(t.logPDF),
		above: column(!math.IsNaN(t.Above[output])), below: column(!math.IsNaN(t.Below[output])),
	}
	if y.IsLabel() {
		f.likeliest = make([]string, rows)
	}
	for range y.Labels {
		f.chances = append(f.chances, column(true))
	}
	for i := 0; i < len(t.levels) && !y.IsLabel(); i++ {
		f.quantiles = append(f.quantiles, column(true))
	}
	return f
}

// A Summary is a distribution of numbers, as far as a table shows it.
type Summary interface {
	Moments() (mean, sd float64)
	Quantiles(dst, levels []float64)
	Survival(y float64) float64
	Under(y float64) float64
}

// set fills one row of the figures of numbers. It overwrites quantiles.
func (t *Tabulator) set(f *figures, output, row int, d Summary, quantiles []float64) {
	f.mean[row], f.sd[row] = d.Moments()
	d.Quantiles(quantiles, t.levels)
	for k, q := range quantiles {
		f.quantiles[k][row] = q
	}
	if f.above != nil {
		f.above[row] = d.Survival(t.Above[output])
	}
	if f.below != nil {
		f.below[row] = d.Under(t.Below[output])
	}
}

// Summarise returns the usual columns of an output for rows that are not readings, given each one's count of
// readings and its distribution.
func (t *Tabulator) Summarise(output, rows int, at func(row int) (int, Summary)) []*table.Column {
	f, quantiles := t.newFigures(output, rows), make([]float64, len(t.levels))
	f.y = &schema.Y{Name: f.y.Name}
	for row := range rows {
		used, d := at(row)
		f.used[row] = used
		t.set(&f, output, row, d, quantiles)
	}
	return t.columns(&f, 0, rows)
}

func (t *Tabulator) fill(f *figures, output int, rows []int32, a *Answer, v *schema.Values) {
	quantiles, used, d := make([]float64, len(f.quantiles)), a.Posterior.Used(output), new(dist.Distribution)
	for i, row := range rows {
		if f.used[row] = used; !f.y.IsLabel() || f.logPDF != nil {
			*d = a.At(i, output)
		}
		if f.y.IsLabel() {
			chances := a.Chances(i, output)
			f.likeliest[row] = f.y.Labels[floats.MaxIdx(chances)]
			for k, chance := range chances {
				f.chances[k][row] = chance
			}
		} else {
			t.set(f, output, int(row), d, quantiles)
		}
		if f.logPDF != nil {
			if y := v.Y[output][row]; math.IsNaN(y) {
				f.logPDF[row] = y
			} else {
				f.logPDF[row] = likelihood.Censor(*d, y, v.Side(output, row)).LogProb(y)
			}
		}
	}
}

// Resolution is the share of a deviation, or of a probability, that printing keeps.
const Resolution = 1e-3

// Precision returns the size that a value which y can take is to be printed to the resolution of, when it has a
// deviation. It is 0, for every digit, where rounding could take it off a step or past a limit.
func Precision(y *schema.Y, value, sd float64) float64 {
	low, high := y.Limits()
	if y.Step > 0 {
		return 0
	} else if y.Rising { // it must not round to under the last reading
		return min(sd, 1e-6*math.Abs(value))
	} else if y.Warp.Kind == dist.Log { // a low value may be far smaller than the deviation
		low = max(low, 0)
	}
	return min(sd, math.Abs(value-low), math.Abs(high-value))
}

// columns returns the figures of some rows.
func (t *Tabulator) columns(f *figures, from, to int) []*table.Column {
	name := f.y.Name
	columns := []*table.Column{table.Ints(name+"_n", f.used[from:to])}
	add := func(suffix string, values []float64, step func(row int) float64) {
		if values != nil {
			steps := make([]float64, to-from)
			for i := range steps {
				steps[i] = Resolution * step(from+i)
			}
			columns = append(columns, table.Rounded(name+suffix, values[from:to], steps))
		}
	}
	addChance := func(suffix string, p []float64) {
		const finest = 1e-6
		add(suffix, p, func(row int) float64 { return max(min(p[row], 1-p[row])/10, finest) })
	}
	// With nearly all the chance on one value, the deviation is next to nothing.
	bySD := func(row int) float64 { return max(f.sd[row], Resolution*f.y.Step) }
	add("_mean", f.mean, bySD)
	add("_sd", f.sd, bySD)
	for k, q := range f.quantiles {
		add("_q"+strconv.FormatFloat(t.levels[k], 'f', -1, 64), q, func(row int) float64 { return Precision(f.y, q[row], f.sd[row]) })
	}
	if f.y.IsLabel() {
		columns = append(columns, table.Strings(name+"_likeliest", f.likeliest[from:to]))
	}
	for k, chances := range f.chances {
		addChance("_p_"+f.y.Labels[k], chances)
	}
	addChance("_p_above", f.above)
	addChance("_p_below", f.below)
	add("_logpdf", f.logPDF, func(int) float64 { return 0.01 })
	return columns
}
