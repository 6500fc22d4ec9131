package predict

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"

	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/internal/task"
)

// Guarded is an ensemble's posterior with the guards round it, in the model's standardised units. It is
// safe for concurrent use.
type Guarded struct {
	// Readings counts, for each output, the context's readings that were used.
	Readings []int
	// Outliers lists the context's rows that held a reading which the others contradict.
	Outliers []int32

	judge
	framed *framed
	// given counts the context's rows, and places gives the one behind each row that members were shown.
	given  int
	places []int32
	// thinned is set if they were shown only some of the rows with a reading.
	thinned bool
}

// Options say how a context is read.
type Options struct {
	// Order is the input that orders the rows, or -1.
	Order   int
	Goal    *Goal
	Threads int
}

// Guard conditions an ensemble on a context of any size.
func Guard(e *ensemble.Ensemble, context task.Points, o Options) *Guarded {
	all, places := inOrder(context, o.Order)
	g := &Guarded{judge: judge{ensemble: e, Options: o, rows: all}, given: context.Rows, places: places}
	var picked []int32
	if g.thinned = all.Rows > ensemble.MaxContext || e.Bytes(all.Rows) > taskBytes; g.thinned {
		picked = thin(e, all)
		g.rows, g.places = pick(all, picked), gather(places, picked)
	}

	// One wild reading can hide a milder one, so the rest are judged again without it.
	const rounds = 3
	check := g.sketchRows()
	for round := 0; round < rounds && g.review(g.framed); round++ {
		check = g.sketchRows()
	}
	g.widenTails()
	for _, s := range g.slips {
		g.Outliers = append(g.Outliers, g.places[s.row])
	}
	for output, deviation := range check() {
		g.framed.frames[output].unexplained = deviation
	}
	g.framed.Complete(o.Threads)

	read := g.rows
	if g.thinned {
		g.extend(all, picked)
		const mostSpared = 512
		others := slices.DeleteFunc(schema.AllRows(all.Rows), func(row int32) bool { _, found := slices.BinarySearch(picked, row); return found })
		spared := gather(others, dist.Spread(len(others), min(len(others)/4, mostSpared)))
		if outliers, ok := g.framed.Absorb(g.framed.enter(all), spared, o.Threads); ok {
			read, g.Outliers = all, append(g.Outliers, gather(places, outliers)...)
		}
	}
	g.catchUp(g.framed)
	slices.Sort(g.Outliers)
	g.Outliers, g.Readings = slices.Compact(g.Outliers), read.Readings(len(e.Shape.Outputs))
	for _, s := range g.undecided {
		g.Readings[s.output]++
	}
	return g
}

// inOrder returns a copy of the rows that have a reading, in an order that depends only on their values
// and follows the ordering input, and the place of each in the context.
func inOrder(context task.Points, order int) (task.Points, []int32) {
	rows, places := context.Canonical()
	if order <= 0 {
		return rows, places
	}
	slices.SortStableFunc(places, func(a, b int32) int { return cmp.Compare(context.Input(int(a), order), context.Input(int(b), order)) })
	return pick(context, places), places
}

func pick(from task.Points, rows []int32) (picked task.Points) {
	picked.AppendRows(from, rows)
	return picked
}

func gather[T any](values []T, places []int32) []T {
	picked := make([]T, len(places))
	for i, place := range places {
		picked[i] = values[place]
	}
	return picked
}

// thin chooses the rows of a large context that members are shown: the latest, and others from all over.
// It takes as many as fit in memory, or fewer if doubling them has stopped making the first member surer.
func thin(e *ensemble.Ensemble, all task.Points) (picked []int32) {
	// A doubling that takes under a twentieth off the variance leaves about 5% to gain in CRPS.
	const gain, fewest, probes = 1.05, 128, 64
	most := max(sort.Search(ensemble.MaxContext, func(rows int) bool { return e.Bytes(rows+1) > taskBytes }), 1)
	at, before := pick(all, dist.Spread(all.Rows, probes)), math.Inf(1)
	for size := min(fewest, most); ; size = min(2*size, most) {
		latest := size / 4
		picked = dist.Spread(all.Rows-latest, size-latest)
		for row := all.Rows - latest; row < all.Rows; row++ {
			picked = append(picked, int32(row))
		}
		if size == most {
			return picked
		}
		variance := sketch(e, pick(all, picked)).Variance(at)
		if before < gain*variance {
			return picked
		}
		before = variance
	}
}

// doubts reports whether a row of the context held a reading that is, or may yet prove, a slip.
func (g *Guarded) doubts(row int32) bool {
	return slices.Contains(g.Outliers, row) || slices.ContainsFunc(g.undecided, func(s slip) bool { return g.places[s.row] == row })
}

// FarOut reports whether the context's y lies well beyond anything in training.
func (g *Guarded) FarOut() bool {
	const worthAWarning = 0.1
	return slices.ContainsFunc(g.framed.frames, func(f frame) bool { return f.doubt > worthAWarning })
}

// Mixtures is the predictions of some rows.
type Mixtures struct {
	plain ensemble.Predictions
	// changed stands in for plain when there are departures.
	changed []dist.Mixture
}

// At returns one row's mixture for an output.
func (m *Mixtures) At(row, output int) dist.Mixture {
	if len(m.changed) > 0 {
		return m.changed[row*m.plain.Outputs+output]
	}
	return m.plain.At(row, output)
}

// Predict overwrites dst, reusing its memory. It does not read the rows' y.
func (g *Guarded) Predict(dst *Mixtures, at task.Points) {
	g.framed.predict(&dst.plain, at)
	dst.changed = dst.changed[:0]
	outputs := dst.plain.Outputs
	for i := 0; len(g.departures) > 0 && i < at.Rows*outputs; i++ {
		m := dst.plain.At(i/outputs, i%outputs)
		for _, d := range g.departures {
			if d.output == i%outputs {
				m = d.apply(m, at.Slice(i/outputs, i/outputs+1))
			}
		}
		dst.changed = append(dst.changed, m)
	}
}

// Sample draws curves whose margins are those of Predict. It fails only if ctx is cancelled.
func (g *Guarded) Sample(ctx context.Context, draw ensemble.Draw) (*ensemble.Curves, error) {
	var margins ensemble.Predictions
	g.framed.predict(&margins, draw.At)
	curves, err := g.framed.Sample(ctx, draw, &margins)
	for i, d := range g.departures {
		if err == nil && d.output == draw.Output {
			d.draw(curves, &draw, i)
		}
	}
	return curves, err
}

// Attention returns where the first member looks: for each row of at, a weight for each of the context's
// rows. It also returns the mean KL to the key prior, or NaN. The weights are nil if the model has no
// attention or was shown only some of the rows.
func (g *Guarded) Attention(at task.Points) (weights []float32, kl float64) {
	shown, kl := g.framed.Attention(at)
	if shown == nil || g.thinned {
		return nil, math.NaN()
	}
	weights = make([]float32, at.Rows*g.given)
	for i, w := range shown {
		weights[i/len(g.places)*g.given+int(g.places[i%len(g.places)])] = w
	}
	return weights, kl
}
