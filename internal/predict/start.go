package predict

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/task"
)

// Where time is counted from each task's start, and the context may lie anywhere in the task, its first
// row need not be that start. The starts that it allows are weighed by how well each explains the readings.

// mostStarts is how many a prediction mixes. Each costs a posterior.
const mostStarts = 8

// A start is one time at which a task may have begun.
type start struct {
	origin float64
	weight float32
	// guarded is the posterior if it did.
	guarded *Guarded
}

// likelyStarts returns the starts to mix, the likeliest first, for a context whose earliest row is at first.
func (p *Posterior) likelyStarts(first float64) []start {
	origins, logWeights := p.candidateStarts(first)
	if len(origins) == 1 || !p.startMatters(origins) {
		return []start{{origin: first, weight: 1}}
	}
	p.weighStarts(origins, logWeights)

	// Even steps through the running total keep the spread of a vague posterior, as the top few would not.
	count := min(max(taskBytes/max(p.Ensemble.Bytes(min(len(p.Rows), ensemble.MaxContext)), 1), 1), mostStarts)
	var starts []start
	total, running, taken := floats.LogSumExp(logWeights), 0.0, 0
	for i, origin := range origins {
		running += math.Exp(logWeights[i] - total)
		if steps := int(running*float64(count)+0.5) - taken; steps > 0 {
			starts, taken = append(starts, start{origin: origin, weight: float32(steps) / float32(count)}), taken+steps
		}
	}
	slices.SortStableFunc(starts, func(a, b start) int { return cmp.Compare(b.weight, a.weight) })
	return starts
}

// candidateStarts returns the starts that keep the context within the longest task of training, with
// their log prior: half for a context of rows drawn at random, and half for one from anywhere.
func (p *Posterior) candidateStarts(first float64) (origins, logPrior []float64) {
	const most = 32
	s := p.Schema
	warp, input := s.X[s.Order].Warp, p.Ensemble.Shape.Inputs[s.OrderInput()]
	gap := warp.Inverse(float64(input.Low+input.Gap)) - warp.Inverse(float64(input.Low))
	length := warp.Inverse(float64(input.High)) + gap
	last := p.Values.X[s.Order][s.Latest(p.Values, p.Rows, s.Order)]
	places := math.Round((length - (last - first)) / gap)
	if !(places > 1 && gap > 0) {
		return []float64{first}, []float64{0}
	}
	stride := math.Ceil(places / most)
	later := func(place float64) float64 { return math.Pow(max(1-place*gap/length, 0), float64(len(p.Rows))) }
	for place := 0.0; place < places; place += stride {
		origins, logPrior = append(origins, first-place*gap), append(logPrior, math.Log(later(place)-later(place+stride)+stride/places))
	}
	return origins, logPrior
}

// startMatters reports whether the population's prediction of the first row depends on the start.
func (p *Posterior) startMatters(origins []float64) bool {
	const slight = 0.25 // deviations
	var at task.Points
	for _, origin := range origins {
		p.Schema.Append(&at, p.Values.Strip(), p.Rows[:1], p.from(origin), nil)
	}
	var predictions ensemble.Predictions
	sketch(p.Ensemble, task.Points{}).predict(&predictions, at)
	for output := range predictions.Outputs {
		usual, usualSD := predictions.At(0, output).Moments()
		for row := range at.Rows {
			if mean, sd := predictions.At(row, output).Moments(); math.Hypot(mean-usual, sd-usualSD) > slight*usualSD {
				return true
			}
		}
	}
	return false
}

// weighStarts adds to each log weight the evidence of some readings, each few predicted from those before.
func (p *Posterior) weighStarts(origins, logWeights []float64) {
	const most, hopeless, floor = 15, -9, -12
	rows := gather(p.Rows, dist.Spread(len(p.Rows), most))
	rand.New(rand.NewPCG(0, 0)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	var predictions ensemble.Predictions
	for shown := 0; shown < len(rows); shown = 2*shown + 1 {
		best := slices.Max(logWeights)
		for i, origin := range origins {
			if logWeights[i] < best+hopeless {
				logWeights[i] = math.Inf(-1)
				continue
			}
			points := p.encode(rows[:min(2*shown+1, len(rows))], origin)
			next := points.Slice(shown, points.Rows)
			sketch(p.Ensemble, points.Slice(0, shown)).predict(&predictions, next)
			for k, z := range next.Y {
				if task.Seen(z) { // Readings that are predicted together are not independent, so each counts for less.
					density := predictions.At(k/predictions.Outputs, k%predictions.Outputs).LogMass(next.Ends(k))
					logWeights[i] += max(density, floor) / math.Sqrt(float64(next.Rows))
				}
			}
		}
	}
}
