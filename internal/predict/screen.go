package predict

import (
	"cmp"
	"math"
	"slices"
)

// Asking the model about a reading takes a run of a network. So cheap statistics first pick the few that
// are worth it.

// enoughToTell is the fewest readings of which one can be odd.
const enoughToTell = 3

// standsOut is in medians of the sizes. Six of those are four deviations.
const standsOut = 6

// medianSize returns the median of the values' sizes, or the floor if that is more. It overwrites them.
func medianSize(values []float32, floor float32) float32 {
	for i, v := range values {
		values[i] = abs(v)
	}
	slices.Sort(values)
	return max(values[len(values)/2], floor)
}

// centre returns the values' median, and their median distance from it. It overwrites them.
func centre(values []float32) (median, spread float32) {
	slices.Sort(values)
	median = values[len(values)/2]
	for i := range values {
		values[i] -= median
	}
	return median, medianSize(values, leastNoise)
}

// leastNoise, in the model's units, keeps readings that are all alike from making any other stand out.
const leastNoise = 0.002

// screen returns the readings whose leave-one-out residuals stand out, as they are or over their deviations.
// Where the model has none to give, each reading is set against the two beside it.
func (s *series) screen(f *framed, scale float32) (suspects []int32) {
	const few, large = 8, 0.75
	n := len(s.live)
	raw, scaled := f.Residuals(s.output)
	// One wild reading among n can inflate the deviation until it lies only √n of them out.
	least := min(0.7*float32(math.Sqrt(float64(n))), 3)
	if raw == nil {
		least = 0
		raw, scale = make([]float32, s.rows.Rows), 1
		for i, row := range s.live {
			raw[row] = *s.y(row) - (*s.y(s.live[max(i-1, 1-i)])+*s.y(s.live[min(i+1, 2*n-3-i)]))/2
		}
		scaled = raw
	}
	usualRaw, usualScaled := medianSize(gather(raw, s.live), leastNoise/scale), medianSize(gather(scaled, s.live), 0.1)
	deviations := make([]float32, n)
	for i, row := range s.live {
		deviations[i] = raw[row] / cmp.Or(scaled[row], 1)
	}
	usualDeviation := medianSize(deviations, 0)
	if n <= few { // one wild reading spoils most of their residuals
		usualRaw = min(usualRaw, large/standsOut/scale)
	}
	s.odd = make([]float32, s.rows.Rows)
	for _, row := range s.live {
		if s.odd[row] = raw[row] / usualRaw; abs(scaled[row]/usualScaled) > abs(s.odd[row]) {
			s.odd[row] = scaled[row] / usualScaled
		}
		if abs(s.odd[row]) > standsOut && max(abs(scaled[row]), abs(raw[row])/usualDeviation) >= least && !s.usual(row) {
			suspects = append(suspects, row)
		}
	}
	return s.oddest(suspects, func(row int32) float32 { return abs(s.odd[row]) }, (n+2)/3)
}

// oddest returns, in order, at most so many of the rows, and no more than there is time for.
func (s *series) oddest(rows []int32, size func(row int32) float32, most int) []int32 {
	slices.SortStableFunc(rows, func(a, b int32) int { return cmp.Compare(size(b), size(a)) })
	rows = rows[:min(len(rows), most, max(64/len(s.ensemble.Shape.Outputs), 4))]
	slices.Sort(rows)
	return rows
}

// steps returns, for each row but the first, by how much the step to its reading differs from the median
// step, and the median size of that.
func (s *series) steps() (steps []float32, usual float32) {
	steps = make([]float32, s.rows.Rows)
	for i, row := range s.live[1:] {
		steps[row] = *s.y(row) - *s.y(s.live[i])
	}
	median, usual := centre(gather(steps, s.live[1:]))
	for _, row := range s.live[1:] {
		steps[row] -= median
	}
	return steps, usual
}

// jumps returns the rows at which the level may have changed: the larger step beside each suspect, and any
// step that stands out and that the model has not taken in its stride.
func (s *series) jumps(suspects []int32, inRange bool) (rows []int32) {
	steps, usual := s.steps()
	for i, row := range s.live[1:] {
		before, next := s.live[i], float32(0)
		if i+2 < len(s.live) {
			next = steps[s.live[i+2]]
		}
		size := abs(steps[row])
		if slices.Contains(suspects, before) && size > abs(steps[before]) || slices.Contains(suspects, row) && size >= abs(next) ||
			size > standsOut*usual && (!inRange || abs(s.odd[row]-s.odd[before]) > standsOut/2) {
			rows = append(rows, row)
		}
	}
	return s.oddest(rows, func(row int32) float32 { return abs(steps[row]) }, len(rows))
}

// lastStandsOut reports whether the last reading is far from its prediction, from the other readings, or
// outside the range of training.
func (s *series) lastStandsOut() bool {
	last, trained, ys := s.live[len(s.live)-1], s.ensemble.Shape.Outputs[s.output], make([]float32, len(s.live))
	for i, row := range s.live {
		ys[i] = *s.y(row)
	}
	median, spread := centre(ys)
	y := *s.y(last)
	return abs(s.odd[last]) > standsOut/2 || abs(y-median) > standsOut*spread || y < trained.Low || y > trained.High
}
