package predict

import (
	"math"
	"slices"

	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/task"
)

// A change is a jump in an output's level, somewhere between two times. The members are shown the earlier
// readings moved to the new level.
type change struct {
	output int
	// last is the time of the last reading before it, and first and level are those of the first after.
	last, first, level, size float32
}

func (s *series) time(row int32) float32 { return s.rows.Input(int(row), s.Order) }

// findChanges judges the rows at which the level may have jumped, in order of time.
func (s *series) findChanges(starts []int32) {
	for ; len(starts) > 0; starts = starts[1:] {
		// A jump may be the first of a run, as when a machine fails.
		if row := starts[0]; s.follow(row) {
			if next := slices.Index(s.live, row) + 1; next < len(s.live) && !slices.Contains(starts, s.live[next]) {
				starts = slices.Insert(starts, 1, s.live[next])
			}
		}
	}
}

// follow forecasts a reading from those before it. If it is wild, the later ones decide what it was. It
// reports whether the level changed there.
func (s *series) follow(row int32) bool {
	const ahead = 8
	if !slices.Contains(s.live, row) || s.usual(row) {
		return false
	}
	cut := slices.IndexFunc(s.live, func(other int32) bool { return s.time(other) >= s.time(row) })
	if cut < 2 {
		return false
	}
	others := slices.DeleteFunc(slices.Clone(s.live[cut:min(cut+ahead, len(s.live))]), func(other int32) bool { return other == row })
	later := append([]int32{row}, others...)
	misses := s.misses(s.live[max(cut-mostWitnesses, 0):cut], later)
	// A miss with no step beside it is the fault of the model.
	if !misses[0].beyond(changeDeviations) || (*s.y(row)-*s.y(s.live[cut-1]))/misses[0].size < 0.25 {
		return false
	}
	agreeing, alike, jump := 0, float32(0), float32(0)
	for ; agreeing < len(later) && misses[agreeing].size/misses[0].size > 0.5; agreeing++ {
		if m := misses[agreeing]; abs(m.size-misses[0].size) <= 3*misses[0].sd {
			alike, jump = alike+1, jump+m.size
		}
	}
	c := change{output: s.output, last: s.time(s.live[cut-1]), first: s.time(row), level: *s.y(row), size: jump / alike}
	switch {
	case agreeing < len(later) && agreeing <= longestSlip:
		// If the readings never came back, it is the model that has moved.
		steps, usual := s.steps()
		if stayed := (*s.y(later[agreeing]) - *s.y(s.live[cut-1])) / steps[row]; abs(steps[row]) > standsOut*usual && abs(stayed-1) < 0.1 {
			return false
		}
		for i, row := range later[:agreeing] {
			s.remove(&s.slips, row, misses[i].size)
		}
		return false
	case len(later) == 1 && !s.continues(c):
		// With nothing after it, it is a change as often as this task's earlier surprises were.
		const prior = 0.35
		changes := float32(len(slices.DeleteFunc(slices.Clone(s.changes), func(c change) bool { return c.output != s.output })))
		s.remove(&s.undecided, row, c.size)
		s.after(c.last, (prior+changes)/(1+changes+float32(len(s.slipSizes(s.output)))), c.size, abs(c.size)/10)
		return false
	}
	s.add(c, s.live[:cut], len(s.live)-cut)
	return true
}

// continues reports whether a change comes straight after another in the same direction.
func (s *series) continues(c change) bool {
	return slices.ContainsFunc(s.changes, func(earlier change) bool {
		return earlier.output == c.output && earlier.first == c.last && earlier.size*c.size > 0
	})
}

// add makes a change, which so many readings have shown.
func (s *series) add(c change, earlier []int32, since int) {
	for _, row := range earlier {
		*s.y(row) += c.size
	}
	order, end := s.Order, s.time(s.live[len(s.live)-1])
	s.departures = append(s.departures, departure{output: s.output, chance: 1, size: func(row task.Points) (mean, sd float32) {
		if t := row.X[order]; t <= c.last {
			return -c.size, 0
		} else if t < c.first {
			return -c.size / 2, abs(c.size) / 2
		}
		return 0, 0
	}})
	// A level that is still moving may go on, and one that few readings have shown may go back.
	const settled = 8
	if s.continues(c) && since == 1 {
		s.after(end, 1, 0, 2*abs(c.size))
	} else if since < settled {
		s.after(end, 0.65/float32(since*since*since), -c.size, abs(c.size)/10)
	}
	s.changes = append(s.changes, c)
}

// catchUp handles a drift, in which no one step is wild. If the members' own predictions of the latest
// readings all fall well short of them, what they lack is added to forecasts.
func (j *judge) catchUp(f *framed) {
	const latest, leastReadings, chance = 2, 6, 0.9
	for _, output := range j.trailing {
		s := j.series(output)
		if len(s.live) < leastReadings {
			continue
		}
		rows := s.live[len(s.live)-latest:]
		_, usual := s.steps() // about the deviation of the noise
		misses := s.missesOf(f, rows)
		last := misses[latest-1]
		behind := func(m miss) bool { return abs(m.size) > 2*usual && m.size*last.size > 0 }
		if behind(misses[0]) && behind(last) && abs(misses[0].size+last.size) > 6*usual && abs(last.size) > 1.5*last.sd && !s.usual(rows[latest-1]) {
			j.drifting = true
			s.after(s.time(rows[0]), chance, last.size, abs(last.size)/2)
		}
	}
}

// after adds a departure that may hold past a time.
func (s *series) after(time, chance, mean, sd float32) {
	order := s.Order
	s.departures = append(s.departures, departure{output: s.output, chance: chance, size: func(row task.Points) (float32, float32) {
		if row.X[order] > time {
			return mean, sd
		}
		return 0, 0
	}})
}

// extend does to all of a large context what was done to the rows that were picked from it. A reading
// between the two times of a change belongs to the level that it is nearer to.
func (j *judge) extend(all task.Points, picked []int32) {
	outputs := len(j.ensemble.Shape.Outputs)
	for _, c := range j.changes {
		for row := 0; row < all.Rows && all.Input(row, j.Order) < c.first; row++ {
			if y := &all.Y[row*outputs+c.output]; all.Input(row, j.Order) <= c.last || (c.level-*y)/c.size > 0.5 {
				*y += c.size
			}
		}
	}
	for i, row := range picked {
		copy(all.Y[int(row)*outputs:][:outputs], j.rows.Y[i*outputs:])
	}
}

// Surprised reports whether something seems to have changed: a level, or the last two readings, whose
// chances, given those before them, are under one in a thousand by their geometric mean.
func (j *judge) Surprised() bool {
	const latest, leastEarlier, rare = 2, 3, 1e-3
	if len(j.changes)+len(j.undecided) > 0 || j.drifting {
		return true
	}
	n := j.rows.Rows
	if j.Order < 0 || n < latest+leastEarlier {
		return false
	}
	var forecasts ensemble.Predictions
	last := j.rows.Slice(n-latest, n)
	sketch(j.ensemble, j.rows.Slice(max(n-latest-mostWitnesses, 0), n-latest)).predict(&forecasts, last)
	for output := range forecasts.Outputs {
		chance := 1.0
		for row := range latest {
			if i := row*forecasts.Outputs + output; task.Seen(last.Y[i]) {
				chance *= forecasts.At(row, output).Tail(last.Ends(i))
			}
		}
		if chance < math.Pow(rare, latest) {
			return true
		}
	}
	return false
}
