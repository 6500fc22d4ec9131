package schema

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/table"
)

const day = 24 * 60 * 60

// seasons lists the periods that a date may show, in seconds.
var seasons = []struct {
	name   string
	period float64
}{{"day", day}, {"week", 7 * day}, {"year", 365.2425 * day}}

// SeasonNames names the column's seasons.
func (x *X) SeasonNames() (names []string) {
	for _, season := range seasons {
		if slices.Contains(x.Seasons, season.period) {
			names = append(names, season.name)
		}
	}
	return names
}

// fitX chooses how each x column is scaled.
func (s *Schema) fitX(d *Data, roles *Roles) {
	for i := range s.X {
		x := &s.X[i]
		values := gather(d.Values.X[i], d.Rows)
		if x.IsLabel() {
			x.Missing = len(values) - len(slices.DeleteFunc(values, func(id float64) bool { return id == 0 }))
			continue
		}
		x.Min, x.Max, x.Missing = extent(values)
		if x.Min == x.Max {
			continue
		}
		if x.Format.Kind == table.Date && (!roles.OneAxis || !x.Varies) {
			x.Seasons = visibleSeasons(values)
		}
		if i == s.Order && roles.Horizon == 0 {
			s.fitOrder(d)
		}
		x.Warp = x.fit(s.places(d, i, values))
	}
}

// fitOrder decides whether the ordering column is relative, and how far along it tasks get.
func (s *Schema) fitOrder(d *Data) {
	x, column := &s.X[s.Order], d.Values.X[s.Order]
	ends := func(from func(task int, first float64) float64) (ends []float64) {
		for i, rows := range d.Rows {
			if low, high := Span(column, rows); low <= high {
				ends = append(ends, high-from(i, low))
			}
		}
		return ends
	}
	const short = 0.02
	usual := quantile(ends(func(_ int, first float64) float64 { return first }), 0.9)
	s.Relative = s.Window > 0 || usual > 0 && usual < short*(x.Max-x.Min)
	reached := ends(func(task int, _ float64) float64 { return -s.place(0, s.Start(d, task)) })
	s.Reach = quantile(reached, 0.8)
	s.Together = s.Window > 0 || quantile(reached, 0.05) == quantile(reached, 0.97)
}

// places turns a column's gathered values, in place, into what its warp reads: a relative one is counted
// from each task's start.
func (s *Schema) places(d *Data, column int, values []float64) []float64 {
	rest := values
	for task := 0; column == s.Order && s.Relative && task < len(d.Rows); task++ {
		floats.AddConst(-s.Start(d, task), rest[:len(d.Rows[task])])
		rest = rest[len(d.Rows[task]):]
	}
	return values
}

func (x *X) fit(values []float64) dist.Warp {
	if x.Format.Kind == table.Date {
		return dist.FitWarp(dist.Identity, values)
	}
	return squash(values)
}

// squash standardises an x, through a logarithm or asinh if that cures a heavy skew.
func squash(values []float64) dist.Warp {
	const heavy = 1.5
	plain := dist.FitWarp(dist.Identity, values)
	if skew := skewness(plain, values); skew > heavy {
		curved := dist.FitWarp(dist.Kinds(values)[1], values)
		if skewness(curved, values) < skew/2 {
			return curved
		}
	}
	return plain
}

// skewness returns the size of the values' skew under a warp that standardises them.
func skewness(w dist.Warp, values []float64) float64 {
	var cubes, n float64
	for _, v := range values {
		if !missing(v) {
			z := w.Forward(v)
			cubes += z * z * z
			n++
		}
	}
	return math.Abs(cubes / n)
}

// visibleSeasons returns the periods that the dates span more than once and sample several times each.
func visibleSeasons(dates []float64) (periods []float64) {
	sorted := slices.DeleteFunc(slices.Clone(dates), missing)
	slices.Sort(sorted)
	length := sorted[len(sorted)-1] - sorted[0]
	step := quantile(appendSteps(sorted[:0], sorted), 0.5)
	for _, season := range seasons {
		if length >= 1.5*season.period && 3*step <= season.period {
			periods = append(periods, season.period)
		}
	}
	return periods
}

// appendSteps adds the differences, where not zero, between neighbours. It may overwrite sorted.
func appendSteps(steps, sorted []float64) []float64 {
	for i := 1; i < len(sorted); i++ {
		if step := sorted[i] - sorted[i-1]; step > 0 {
			steps = append(steps, step)
		}
	}
	return steps
}

// quantile sorts the values and returns the one at level p, or 0 if there are none.
func quantile(values []float64, p float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[int(p*float64(len(values)))]
}

// gather returns a column's values, task after task.
func gather(column []float64, tasks [][]int32) []float64 {
	values := make([]float64, 0, countRows(tasks))
	for _, rows := range tasks {
		for _, row := range rows {
			values = append(values, column[row])
		}
	}
	return values
}

// Span returns the range of the rows' values. If all are missing, low is above high.
func Span(column []float64, rows []int32) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, row := range rows {
		if v := column[row]; !missing(v) {
			low, high = min(low, v), max(high, v)
		}
	}
	return low, high
}

// extent returns the values' range, zero if all are missing, and the number that are.
func extent(values []float64) (low, high float64, gaps int) {
	for i, v := range values {
		switch {
		case missing(v):
			gaps++
		case gaps == i:
			low, high = v, v
		default:
			low, high = min(low, v), max(high, v)
		}
	}
	return low, high, gaps
}
