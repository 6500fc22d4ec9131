package schema

import (
	"errors"
	"math"
	"slices"
	"sort"
)

// A Population sums up the training tasks for explanations and crossing times. It holds none of their rows.
type Population struct {
	Tasks int `json:"tasks"`
	// Typical has, for each x, TypicalValues quantiles at even levels. Those of a label are of its id, and
	// those of relative time count from the start.
	Typical [][]float64 `json:"typical"`
	// Dropout has an entry for each y, or none.
	Dropout []Dropout `json:"dropout,omitempty"`
}

// TypicalValues is how many stand for each x.
const TypicalValues = 64

// Dropout says how the end of a task's readings depends on its level, as where units are read until they fail.
type Dropout struct {
	// Rates says, for each of the rising Levels, how much faster tasks above it end than those of the same age
	// below it, per unit of the ordering column. Both are empty if the level makes no clear difference.
	Levels []float64 `json:"levels,omitempty"`
	Rates  []float64 `json:"rates,omitempty"`
}

// DropoutRate returns how much faster tasks end once a y is above a level. It is negative if those below end faster.
func (p *Population) DropoutRate(output int, level float64) float64 {
	if p == nil || len(p.Dropout) == 0 || len(p.Dropout[output].Levels) == 0 {
		return 0
	}
	d := &p.Dropout[output]
	i := sort.SearchFloat64s(d.Levels, level)
	if i == 0 || i == len(d.Levels) {
		return d.Rates[min(i, len(d.Rates)-1)]
	}
	return d.Rates[i-1] + (d.Rates[i]-d.Rates[i-1])*(level-d.Levels[i-1])/(d.Levels[i]-d.Levels[i-1])
}

func (p *Population) check(s *Schema) error {
	if p == nil {
		return nil
	}
	wrong := len(p.Typical) != len(s.X) || len(p.Dropout) != 0 && len(p.Dropout) != len(s.Y) ||
		slices.ContainsFunc(p.Dropout, func(d Dropout) bool { return len(d.Levels) != len(d.Rates) })
	for i := 0; i < len(s.X) && !wrong; i++ {
		typical := p.Typical[i]
		wrong = len(typical) != TypicalValues || s.X[i].IsLabel() && (slices.Min(typical) < 0 || slices.Max(typical) > float64(len(s.X[i].Labels)))
	}
	if wrong {
		return errors.New("the summary of the training tasks does not match the columns")
	}
	return nil
}

func (s *Schema) summarise(d *Data, series bool) *Population {
	p := &Population{Tasks: len(d.Rows)}
	for i := range s.X {
		p.Typical = append(p.Typical, evenQuantiles(s.places(d, i, gather(d.Values.X[i], d.Rows)), TypicalValues))
	}
	for output := 0; output < len(s.Y) && s.Order >= 0 && s.Window == 0 && !series; output++ {
		p.Dropout = append(p.Dropout, s.fitDropout(d, output))
	}
	return p
}

// evenQuantiles returns the middles of n equal shares of the values, which it overwrites.
func evenQuantiles(values []float64, n int) []float64 {
	values = slices.DeleteFunc(values, missing)
	slices.Sort(values)
	quantiles := make([]float64, n)
	for i := 0; i < n && len(values) > 0; i++ {
		quantiles[i] = values[(2*i+1)*len(values)/(2*n)]
	}
	return quantiles
}

// A spell is the time from one reading of a task to its next.
type spell struct {
	age, level, length float64
	last               bool
}

// spells lists those of the first tasks. A level is the mean of the readings round it.
func (s *Schema) spells(d *Data, output int) (all []spell) {
	const enough, reach = 200_000, 2
	times, ys := d.Values.X[s.Order], d.Values.Y[output]
	for task := 0; task < len(d.Rows) && len(all) < enough; task++ {
		rows := slices.DeleteFunc(slices.Clone(d.Rows[task]), func(row int32) bool { return missing(times[row]) || missing(ys[row]) })
		start := s.Start(d, task)
		for i := 0; i < len(rows) && len(rows) > 1; i++ {
			next, near := min(i+1, len(rows)-1), rows[max(i-reach, 0):min(i+reach+1, len(rows))]
			own := spell{age: s.place(times[rows[i]], start), length: times[rows[next]] - times[rows[next-1]], last: next == i}
			for _, row := range near {
				own.level += ys[row] / float64(len(near))
			}
			all = append(all, own)
		}
	}
	return all
}

// fitDropout takes the Mantel-Haenszel difference of rates at each level. Its strata are of age, so that
// tasks which end at some age, whatever their level, show none.
func (s *Schema) fitDropout(d *Data, output int) (out Dropout) {
	const levels, strata, clearly = 32, 64, 4 // standard errors, at the clearest of many levels
	spells := s.spells(d, output)
	if s.Y[output].Kind == Class || len(spells) == 0 {
		return out
	}
	var ends, heights []float64
	for _, own := range spells {
		if heights = append(heights, own.level); own.last {
			ends = append(ends, own.age)
		}
	}
	ends, heights = slices.Compact(evenQuantiles(ends, strata)), evenQuantiles(heights, 100)
	stratum := make([]int, len(spells))
	for i, own := range spells { // Each age at which tasks end is a stratum, and so is each stretch between two.
		place, found := slices.BinarySearch(ends, own.age)
		if stratum[i] = 2 * place; found {
			stratum[i]++
		}
	}
	clearest := 0.0
	for k := range levels {
		level := heights[0] + (heights[len(heights)-1]-heights[0])*float64(k)/(levels-1)
		var time, ended [2*strata + 1][2]float64
		for i, own := range spells {
			side := 0
			if own.level > level {
				side = 1
			}
			if time[stratum[i]][side] += own.length; own.last {
				ended[stratum[i]][side]++
			}
		}
		var excess, weight, variance float64
		for i, t := range time {
			if all, count := t[0]+t[1], ended[i][0]+ended[i][1]; all > 0 {
				excess, weight, variance = excess+ended[i][1]-count*t[1]/all, weight+t[0]*t[1]/all, variance+count*t[0]*t[1]/(all*all)
			}
		}
		if variance > 0 {
			out.Levels, out.Rates = append(out.Levels, level), append(out.Rates, excess/weight)
			clearest = max(clearest, math.Abs(excess)/math.Sqrt(variance))
		}
	}
	if clearest < clearly {
		return Dropout{}
	}
	return out
}
