package predict

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/task"
)

// A judge decides what a reading means when the model, shown the others, finds it all but impossible. It
// is a slip if later readings or close neighbours contradict it. Otherwise something has changed.
type judge struct {
	ensemble *ensemble.Ensemble
	Options
	// rows is what the members are to be shown, in order: the context less its slips and departures.
	rows       task.Points
	slips      []slip
	departures []departure
	// undecided lists readings that are left out of rows, yet count through a departure.
	undecided []slip
	changes   []change
	// trailing lists the outputs whose last reading the members may not keep up with, and drifting says that they did not.
	trailing []int
	drifting bool
}

// A Goal says that a search wants one output high (+1), low (-1) or neither (0). It is after unusually
// good readings, so only repeats can contradict one.
type Goal struct {
	Output int
	Sign   float32
}

// A slip is a reading and by how much the others miss it.
type slip struct {
	row    int32
	output int
	miss   float32
	// certain is set if it is wild enough to show a change.
	certain bool
}

// A miss is how a reading stands to its prediction.
type miss struct {
	// size is its distance from the median, sd half the width of the 68% interval, and tail the chance of
	// missing by so much.
	size, sd float32
	tail     float64
}

// beyond reports whether a miss is of over so many deviations. Its tail must be slight too, which it is not
// where the model has learnt that readings jump.
func (m miss) beyond(deviations float32) bool { return abs(m.size) > deviations*m.sd && m.tail < 1e-3 }

// Discounting a true reading costs less than believing a false change, so a slip takes fewer deviations.
const slipDeviations, changeDeviations = 4, 5

// A reading is judged on about so many others, which is quick and like the contexts of training.
const mostWitnesses = 64

// series is one output's readings, as rows of a judge.
type series struct {
	*judge
	output int
	live   []int32
	// odd has, for each row, how far and which way its residual stands out, in median residuals.
	odd []float32
}

func (j *judge) series(output int) *series {
	s := &series{judge: j, output: output, live: make([]int32, 0, j.rows.Rows)}
	for row := range int32(j.rows.Rows) {
		if task.Seen(*s.y(row)) {
			s.live = append(s.live, row)
		}
	}
	return s
}

// place is that of a row's reading in the rows' Y.
func (s *series) place(row int32) int { return int(row)*len(s.ensemble.Shape.Outputs) + s.output }

func (s *series) y(row int32) *float32 { return &s.rows.Y[s.place(row)] }

// usual reports whether a reading is above suspicion: a common value, or one at a limit.
func (s *series) usual(row int32) bool {
	return s.ensemble.Usual(s.output, *s.y(row)) || s.rows.Open(s.place(row))
}

// remove takes a reading out of what the members are shown, and adds it to a list.
func (s *series) remove(list *[]slip, row int32, size float32) {
	*list, *s.y(row) = append(*list, slip{row: row, output: s.output, miss: size}), float32(math.NaN())
	s.live = slices.DeleteFunc(s.live, func(other int32) bool { return other == row })
}

// misses has the first member predict some readings from others.
func (s *series) misses(from, at []int32) []miss {
	return s.missesOf(sketch(s.ensemble, pick(s.rows, from)), at)
}

func (s *series) missesOf(f *framed, at []int32) []miss {
	var predictions ensemble.Predictions
	f.predict(&predictions, pick(s.rows, at))
	misses := make([]miss, len(at))
	for i, row := range at {
		m, q := predictions.At(i, s.output), []float64{0.16, 0.5, 0.84}
		m.Quantiles(q, q)
		misses[i] = miss{size: float32(s.rows.Nearest(s.place(row), q[1]) - q[1]), sd: float32(q[2]-q[0]) / 2, tail: m.Tail(s.rows.Ends(s.place(row)))}
	}
	return misses
}

// review judges the readings that a sketch of the rows finds odd, and reports whether it changed the rows.
func (j *judge) review(f *framed) bool {
	findings := func() int { return len(j.slips) + len(j.departures) + len(j.changes) }
	before := findings()
	j.trailing = nil
	for output, frame := range f.frames {
		s := j.series(output)
		if len(s.live) < enoughToTell || !slices.ContainsFunc(s.live, func(row int32) bool { return !s.usual(row) }) {
			continue
		}
		suspects := s.screen(f, frame.scale)
		var isolated []slip
		for _, wild := range s.wild(suspects) {
			switch {
			case s.contradicted(wild):
				s.remove(&j.slips, wild.row, wild.miss)
			case wild.certain && (j.Order < 0 || s.wanted(wild)):
				isolated = append(isolated, wild)
			}
		}
		if s.addPeaks(isolated); j.Order >= 0 && len(s.live) >= enoughToTell {
			jumps := s.jumps(suspects, frame.doubt == 0)
			s.findChanges(jumps)
			if len(jumps) > 0 || s.lastStandsOut() {
				j.trailing = append(j.trailing, output)
			}
		}
	}
	return findings() > before
}

// wild returns those of the suspects that their nearest readings cannot account for. Other suspects have
// no say, but for close ones that seem only to have been pulled the other way by this one.
func (s *series) wild(suspects []int32) (found []slip) {
	beside := 2 * int(s.ensemble.Shape.Varying())
	for _, row := range suspects {
		var witnesses []int32
		for i, other := range s.nearest(row, s.live) {
			pulled := i < beside && s.odd[other]*s.odd[row] < 0 && abs(s.odd[other]) < abs(s.odd[row])
			if len(witnesses) < mostWitnesses*min(beside/2, 2) && (pulled || !slices.Contains(suspects, other)) {
				witnesses = append(witnesses, other)
			}
		}
		if m := s.misses(witnesses, []int32{row})[0]; m.beyond(slipDeviations) {
			found = append(found, slip{row: row, output: s.output, miss: m.size, certain: m.beyond(changeDeviations)})
		}
	}
	return found
}

func (s *series) point(row int32) task.Points { return s.rows.Slice(int(row), int(row)+1) }

// nearest returns the other rows of a list, by their distance from one.
func (s *series) nearest(row int32, among []int32) []int32 {
	distances := make([]float32, s.rows.Rows)
	for _, other := range among {
		distances[other] = s.point(row).Distance(s.point(other))
	}
	others := slices.DeleteFunc(slices.Clone(among), func(other int32) bool { return other == row })
	slices.SortStableFunc(others, func(a, b int32) int { return cmp.Compare(distances[a], distances[b]) })
	return others
}

func (s *series) wanted(wild slip) bool {
	return s.Goal != nil && s.Goal.Output == s.output && s.Goal.Sign*wild.miss > 0
}

// opposes reports whether a reading sides with the prediction of a wild one rather than with it.
func (s *series) opposes(other int32, wild slip) bool {
	return (*s.y(wild.row)-*s.y(other))/wild.miss > 0.5
}

// longestSlip is how many readings in a row can be wrong together. More that agree are believed.
const longestSlip = 2

// contradicted reports whether later readings or, with no order, close neighbours show a wild one to be a slip.
func (s *series) contradicted(wild slip) bool {
	if s.Order >= 0 && !s.wanted(wild) {
		at := slices.Index(s.live, wild.row)
		first, end := at, at+1
		for first > 0 && !s.opposes(s.live[first-1], wild) {
			first--
		}
		for end < len(s.live) && !s.opposes(s.live[end], wild) {
			end++
		}
		return end-first <= longestSlip && end < len(s.live)
	}
	radius, needed := s.neighbourhood(), 3
	if s.wanted(wild) {
		radius, needed = radius/100, 2
	}
	// The nearest must oppose it; of the next few, one may be a slip too.
	near := s.nearest(wild.row, s.live)
	for i, other := range near[:min(len(near), needed+1)] {
		if s.opposes(other, wild) && s.point(wild.row).Distance(s.point(other)) <= radius {
			needed--
		} else if i == 0 {
			return false
		}
	}
	return needed <= 0
}

// neighbourhood is the squared distance within which about 15% of pairs of points lie.
func (s *series) neighbourhood() float32 {
	return 2 * float32(distuv.ChiSquared{K: s.ensemble.Shape.Varying()}.Quantile(0.15))
}

// widenTails expects more spikes of an output that has had several.
func (j *judge) widenTails() {
	for output := 0; len(j.slips) > 1 && output < len(j.ensemble.Shape.Outputs); output++ {
		if sizes := j.slipSizes(output); len(sizes) > 1 {
			mean, sd := stat.MeanStdDev(sizes, nil)
			chance := float32(len(sizes)-1) / float32(len(sizes)+len(j.series(output).live))
			size := func(task.Points) (float32, float32) { return float32(mean), float32(max(sd, math.Abs(mean)/10)) }
			j.departures = append(j.departures, departure{output: output, chance: chance, noise: true, size: size})
		}
	}
}

func (j *judge) slipSizes(output int) (sizes []float64) {
	for _, s := range j.slips {
		if s.output == output {
			sizes = append(sizes, float64(s.miss))
		}
	}
	return sizes
}
