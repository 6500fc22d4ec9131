package task

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Range is the whole numbers from Min to Max. The zero Range leaves the choice to the data.
type Range struct {
	Min int `json:"min"`
	Max int `json:"max"`
}

// Set reports whether r is not the zero Range.
func (r Range) Set() bool { return r != Range{} }

// Draw returns one of r's numbers that is at most limit, or limit if there is none.
func (r Range) Draw(rng *rand.Rand, limit int) int {
	low, high := min(r.Min, limit), min(r.Max, limit)
	return low + rng.IntN(high-low+1)
}

// Splitter cuts tasks into episodes at random.
type Splitter struct {
	Context, Target Range
	// Order is the input by which each task's rows are sorted. It matters only if ForecastShare > 0.
	Order int
	// ForecastShare is the chance that the context precedes the targets.
	ForecastShare float64
	// Brief makes long contexts rare, unless Context is set. They cost many times as much, and teach little more.
	Brief bool
}

// The sizes of an episode unless the splitter sets them.
const (
	usualContext = 128
	briefContext = 40
	usualTargets = 48
)

// most draws the limit on a context.
func (s *Splitter) most(rng *rand.Rand) int {
	const longShare = 0.1
	if s.Brief && rng.Float64() > longShare {
		return briefContext
	}
	return usualContext
}

// Split makes e an episode of a task that has at least one row.
func (s *Splitter) Split(e *Episode, p Points, rng *rand.Rand) {
	e.Reset()
	var shown int
	if e.Forecast = rng.Float64() < s.ForecastShare; e.Forecast {
		shown = s.forecast(e, p, rng)
	} else {
		shown = s.contextSize(rng, p.Rows-1)
		e.pick(rng, 0, p.Rows, shown+s.targetSize(rng, p.Rows-shown))
	}
	e.Context.AppendRows(p, e.Rows[:shown])
	e.Target.AppendRows(p, e.Rows[shown:])
}

// forecast picks rows on both sides of a cut, and returns how many are before it.
func (s *Splitter) forecast(e *Episode, p Points, rng *rand.Rand) (shown int) {
	cut, most := rng.IntN(p.Rows), s.most(rng)
	if s.Context.Set() {
		cut, most = s.Context.Draw(rng, p.Rows-1), s.Context.Max
	}
	// Readings taken at the same time stay on the same side.
	for cut > 0 && p.Input(cut-1, s.Order) == p.Input(cut, s.Order) {
		cut--
	}
	// Of a long past, the latest rows matter most: keep them, and a sample of the rest.
	sampled := cut
	if cut > most {
		sampled = cut - most/2
	}
	e.pick(rng, 0, sampled, min(sampled, most-(cut-sampled)))
	for row := sampled; row < cut; row++ {
		e.Rows = append(e.Rows, int32(row))
	}
	shown = len(e.Rows)
	e.pick(rng, cut, p.Rows, s.targetSize(rng, p.Rows-cut))
	return shown
}

// contextSize draws evenly half the time, and otherwise favours the small contexts where most is
// gained from past tasks.
func (s *Splitter) contextSize(rng *rand.Rand, limit int) int {
	if s.Context.Set() {
		return s.Context.Draw(rng, limit)
	}
	limit = min(limit, s.most(rng))
	if rng.IntN(2) == 0 {
		return rng.IntN(limit + 1)
	}
	const offset = 3 // Keeps the empty context from being the commonest by far.
	return min(int(offset*math.Pow(float64(limit+1+offset)/offset, rng.Float64()))-offset, limit)
}

func (s *Splitter) targetSize(rng *rand.Rand, limit int) int {
	if s.Target.Set() {
		return max(s.Target.Draw(rng, limit), 1)
	}
	return min(limit, usualTargets)
}

// pick adds count different rows from first up to end, in random order, by Floyd's method: its time
// does not grow with the task.
func (e *Episode) pick(rng *rand.Rand, first, end, count int) {
	earlier := len(e.Rows)
	for last := end - count; last < end; last++ {
		row := int32(first + rng.IntN(last-first+1))
		if at := slices.Index(e.Rows[earlier:], row); at >= 0 {
			e.Rows = slices.Insert(e.Rows, earlier+at, int32(last))
		} else {
			e.Rows = append(e.Rows, row)
		}
	}
}
