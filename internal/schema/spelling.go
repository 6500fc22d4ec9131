package schema

import (
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/heed-np/heed/internal/match"
)

// A lookalike is the places of two names that differ only in letter case or spacing.
type lookalike struct{ rare, usual int }

// lookalikes finds the names that look like one with more rows.
func lookalikes(names []string, rows func(i int) int) (found []lookalike) {
	keys, usual := make([]string, len(names)), make(map[string]int, len(names))
	for i, name := range names {
		keys[i] = match.Fold(name)
		if j, ok := usual[keys[i]]; !ok || rows(i) > rows(j) || rows(i) == rows(j) && name < names[j] {
			usual[keys[i]] = i
		}
	}
	for i := range names {
		if j := usual[keys[i]]; j != i {
			found = append(found, lookalike{rare: i, usual: j})
		}
	}
	return found
}

// mergeMisspelt reads rare spellings of a common label as that label, unless the data tell them apart
// or the user has said that the column holds labels.
func (s *Schema) mergeMisspelt(column int, d *Data, declared bool) {
	x, ids := &s.X[column], d.Values.X[column]
	if len(lookalikes(x.Labels, func(int) int { return 0 })) == 0 {
		return
	}
	rows := make([][]int32, len(x.Labels)+1)
	for row, id := range ids {
		rows[int(id)] = append(rows[int(id)], int32(row))
	}
	rows = rows[1:]
	found := lookalikes(x.Labels, func(i int) int { return len(rows[i]) })
	// Where two spellings stay, a third could be either, so it stays too.
	contested := map[int]bool{}
	for _, l := range found {
		// In codes as short as Aa and aa, the case is likely to be the point.
		slip := !declared && 3*len(rows[l.rare]) <= len(rows[l.usual]) && utf8.RuneCountInString(x.Labels[l.rare]) > 2
		contested[l.usual] = contested[l.usual] || !slip || s.differ(d.Values, rows[l.rare], rows[l.usual])
	}
	labels := slices.Clone(x.Labels)
	for _, l := range found {
		concern := similarLabel
		if !contested[l.usual] {
			concern, labels[l.rare] = mergedLabel, labels[l.usual]
		}
		d.Warnings.Add(concern.In(x.Name), len(rows[l.rare]), fmt.Sprintf("%.60q beside %.60q", x.Labels[l.rare], x.Labels[l.usual]))
	}
	x.Labels, x.index = slices.Compact(slices.Sorted(slices.Values(labels))), nil
	for i, label := range labels {
		place, _ := slices.BinarySearch(x.Labels, label)
		for _, row := range rows[i] {
			ids[row] = float64(place + 1)
		}
	}
}

// differ reports whether some y tells two sets of rows apart: by its mean, its spread, or how it goes
// with a number or date.
func (s *Schema) differ(v *Values, a, b []int32) bool {
	clearly := distuv.StudentsT{Sigma: 1, Nu: float64(len(b) - 1)}.Quantile(0.9995) // standard errors
	centred := func(values []float64) func(int32) float64 {
		mean := stat.Mean(slices.DeleteFunc(gather(values, [][]int32{b}), missing), nil)
		return func(row int32) float64 { return values[row] - mean }
	}
	for _, values := range v.Y {
		y := centred(values)
		factors := []func(int32) float64{func(int32) float64 { return 1 }, y}
		for i, x := range v.X {
			if !s.X[i].IsLabel() {
				factors = append(factors, centred(x))
			}
		}
		for _, factor := range factors {
			var means, counts [2]float64
			var variance float64 // of the last and larger set
			for i, rows := range [][]int32{a, b} {
				var products []float64
				for _, row := range rows {
					products = append(products, y(row)*factor(row))
				}
				products = slices.DeleteFunc(products, missing)
				means[i], variance = stat.MeanVariance(products, nil)
				counts[i] = float64(len(products))
			}
			if math.Abs(means[0]-means[1]) > clearly*math.Sqrt(variance*(1/counts[0]+1/counts[1])) {
				return true
			}
		}
	}
	return false
}
