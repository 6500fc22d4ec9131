package schema

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/table"
)

// fitY works out each y's range, kind, limits and warp.
func (s *Schema) fitY(source *table.Table, d *Data, roles *Roles) error {
	for i := range s.Y {
		y := &s.Y[i]
		column, _ := source.Column(y.Name) // it has been read
		values := gather(d.Values.Y[i], d.Rows)
		if y.Min, y.Max, y.Missing = extent(values); y.Missing == len(values) {
			return column.Errorf(-1, "it has no numbers; fill it in, or leave it out of %s", setY)
		}
		for _, v := range values {
			if !missing(v) {
				y.Mean += (v - y.Min) / float64(len(values)-y.Missing)
			}
		}
		if y.Mean += y.Min; y.IsLabel() {
			y.countLabels(values)
			continue
		}
		y.Warp = chooseWarp(d, values)
		y.setAsideCensored(d, i, values)
		y.Rising = s.Forecast && !roles.Continuous && y.Censored == 0 && rises(d, values)
		switch {
		case y.Kind == "" && roles.Continuous && y.Low == nil && y.High == nil:
			y.keepContinuous()
		case y.Kind != Number:
			if y.findSteps(d, values); y.Kind == Steps && y.Step == 0 {
				return column.Errorf(-1, "its values are not a whole number of steps apart, so it cannot be of the kind %s", Steps)
			}
			y.findLimits(d, values)
		}
	}
	if latents := len(s.Likelihoods()); latents > MaxY {
		return source.Errorf(-1, "a model takes at most %d y, and with each label of a class counting as one these are %d", MaxY, latents)
	}
	return nil
}

func (y *Y) countLabels(values []float64) {
	y.Counts = make([]float64, len(y.Labels))
	for _, label := range values {
		if !missing(label) {
			y.Counts[int(label)]++
		}
	}
	y.Step, y.Low, y.High = 1, &Limit{Declared: true}, &Limit{Value: float64(len(y.Labels) - 1), Declared: true}
	y.Warp = dist.FitCuts(0, 1, y.Counts)
}

// setAsideCensored notes the limits of detection, and makes gaps of the censored values.
func (y *Y) setAsideCensored(d *Data, output int, values []float64) {
	if d.Values.Sides[output] == nil {
		return
	}
	for i, row := range slices.Concat(d.Rows...) {
		side, v := d.Values.Side(output, row), values[i]
		if side == 0 || missing(v) {
			continue
		} else if side < 0 && (y.Floor == nil || v < *y.Floor) {
			y.Floor = &v
		} else if side > 0 && (y.Ceiling == nil || v > *y.Ceiling) {
			y.Ceiling = &v
		}
		y.Censored, values[i] = y.Censored+1, math.NaN()
	}
}

// rises reports whether the values often rise within tasks, and never fall.
func rises(d *Data, values []float64) bool {
	const often = 30
	count := 0
	for _, rows := range d.Rows {
		own := slices.DeleteFunc(slices.Clone(values[:len(rows)]), missing)
		if !slices.IsSorted(own) {
			return false
		}
		count, values = count+max(len(slices.Compact(own))-1, 0), values[len(rows):]
	}
	return count >= often
}

// levels returns the different values in rising order, and how often each comes. Of very many it takes a sample.
func levels(values []float64) (distinct, counts []float64) {
	const enough = 200_000
	var sorted []float64
	for _, i := range dist.Spread(len(values), enough) {
		if !missing(values[i]) {
			sorted = append(sorted, values[i])
		}
	}
	slices.Sort(sorted)
	for i, v := range sorted {
		if i == 0 || v != sorted[i-1] {
			distinct, counts = append(distinct, v), append(counts, 0)
		}
		counts[len(counts)-1]++
	}
	return distinct, counts
}

// findSteps sets the kind, and the steps if the values have any that are coarse beside the noise or were declared.
func (y *Y) findSteps(d *Data, values []float64) {
	// Under normal noise, a tenth of the moves are of one step when that is a fifth of the deviation.
	const coarse = 0.1
	origin, step := lattice(levels(values))
	var moves, single float64
	for _, rows := range d.Rows {
		own := slices.DeleteFunc(slices.Clone(values[:len(rows)]), missing)
		for i := 1; i < len(own); i++ {
			if steps := math.Round(math.Abs(own[i]-own[i-1]) / step); steps > 0 {
				if moves++; steps == 1 {
					single++
				}
			}
		}
		values = values[len(rows):]
	}
	if y.Kind == Steps || step > 0 && single >= coarse*moves && (moves > 0 || y.Max-y.Min < fewLevels*step) {
		y.Kind, y.Origin, y.Step = Steps, origin, step
	} else {
		y.Kind = Number
	}
}

// lattice returns the longest step by which nearly all readings differ, and one value on it. It is 0 if there is none.
func lattice(distinct, counts []float64) (origin, step float64) {
	const offStep, strays, finest = 0.02, 0.02, 12
	if len(distinct) < 2 {
		return 0, 0
	}
	// The usual gap is a few steps at most. Rare values may be strays, so each gap counts by its rarer end.
	gaps, weights := make([]float64, len(distinct)-1), make([]float64, len(distinct)-1)
	for i := range gaps {
		gaps[i], weights[i] = distinct[i+1]-distinct[i], min(counts[i], counts[i+1])
	}
	order := make([]int, len(gaps))
	floats.ArgsortStable(gaps, order)
	usual, left := 0.0, floats.Sum(weights)/2
	for i := 0; left > 0; i++ {
		usual, left = gaps[i], left-weights[order[i]]
	}
	origin = distinct[floats.MaxIdx(counts)]
	for parts := 1.0; parts <= finest; parts++ {
		step, off := tidy(usual/parts), 0.0
		for i, v := range distinct {
			if math.Abs(math.Remainder(v-origin, step)) > offStep*step {
				off += counts[i]
			}
		}
		if off <= strays*(floats.Sum(counts)-floats.Max(counts)) {
			if math.Abs(math.Remainder(origin, step)) < 1e-6*step {
				origin = 0
			}
			return origin, step
		}
	}
	return 0, 0
}

// tidy takes off the rounding error of a difference.
func tidy(v float64) float64 {
	if short := significant(v, 4); math.Abs(short-v) < 1e-6*v {
		return short
	}
	return v
}

// fewLevels is the most steps between two limits that each get a latent interval of their own width.
const fewLevels = 12

// findLimits infers the limits that were not declared.
func (y *Y) findLimits(d *Data, values []float64) {
	distinct, counts := levels(values)
	if len(distinct) < 2 {
		return
	}
	last := len(distinct) - 1
	// Censored readings lie past the exact ones, so those have no limit on that side.
	if y.Low == nil && y.Floor == nil && (y.Step > 0 && last == 1 || pilesUp(d, values, y.Min, counts[0], counts[1], floats.Sum(counts))) {
		y.Low = &Limit{Value: y.Min}
	}
	if y.High == nil && y.Ceiling == nil && (y.Step > 0 && last == 1 || pilesUp(d, values, y.Max, counts[last], counts[last-1], floats.Sum(counts))) {
		y.High = &Limit{Value: y.Max}
	}
	// Counts and skewed amounts stop at zero, however seldom they get there.
	if amount := y.Warp.Kind == dist.Asinh && y.Min == 0 || y.Step > 0 && y.Origin == 0 && y.Min >= 0; amount && y.Warp.Kind != dist.Log {
		y.Low = cmp.Or(y.Low, &Limit{})
	}
	if y.Step == 0 {
		return
	}
	low, high := y.Limits()
	low, high = y.onSteps(low, 1), y.onSteps(high, -1)
	if steps := math.Round((high - low) / y.Step); steps >= 1 && steps < fewLevels && y.Censored == 0 {
		each := make([]float64, int(steps)+1)
		for i, v := range distinct {
			each[int(min(max(math.Round((v-low)/y.Step), 0), steps))] += counts[i]
		}
		y.Warp = dist.FitCuts(low, y.Step, each)
	} else if y.Warp.Kind == dist.Asinh && distinct[0] == 0 {
		y.Warp = dist.FitCounts(values, y.Step)
	}
}

// pilesUp reports whether so many readings are at an extreme, in many tasks, that more would have lain past
// it if they could. It is given their count, that of the next value, and that of all.
func pilesUp(d *Data, values []float64, extreme, count, next, all float64) bool {
	const expectedPast, share, taskShare, leastTasks = 6, 0.01, 0.05, 3
	tasks := 0
	for _, rows := range d.Rows {
		if slices.Contains(values[:len(rows)], extreme) {
			tasks++
		}
		values = values[len(rows):]
	}
	// In a tail, each count is about the same share of the one before.
	return count*min(count/next, 1) >= expectedPast && count >= share*all && float64(tasks) >= max(taskShare*float64(len(d.Rows)), min(leastTasks, float64(len(d.Rows))))
}

// BeyondLimit is the concern of readings past a limit that training showed, and AskedBeyond that of a question about such values.
var (
	BeyondLimit = diag.Concern{Kind: "beyond_limit", Unit: "task", Text: "with readings past a limit that training never passed; predictions follow the readings"}
	AskedBeyond = diag.Concern{Kind: "beyond_limit", Text: "training never passed %s, so the model takes that for a limit and gives values past it no chance"}
)
