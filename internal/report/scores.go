package report

import (
	"slices"
	"strings"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/heed-np/heed"
)

// addSeries draws the n-th line of a panel through so many estimates, with bars of one standard error.
func (p *panel) addSeries(n int, name string, points int, point func(i int) (x float64, y heed.Estimate)) {
	var low, middle, high plotter.XYs
	for i := range points {
		x, y := point(i)
		middle = append(middle, plotter.XY{X: x, Y: y.Value})
		low, high = append(low, plotter.XY{X: x, Y: y.Value - y.StdErr}), append(high, plotter.XY{X: x, Y: y.Value + y.StdErr})
	}
	shade := palette[n%len(palette)]
	p.Add(&intervals{low: low, high: high, color: faded(shade, 0.5), width: 1.5}, dots(middle, shade, draw.CircleGlyph{}))
	p.add(line(middle, shade, 1.4, slices.Repeat([]vg.Length{3}, 2*(n/len(palette)))...), name)
}

// addCalibration sets how often each model's intervals held the reading, or a label came, against how often they should.
func (f *Figure) addCalibration(evaluations []*heed.Evaluation, output int) {
	first, stated, found := evaluations[0].Outputs[output], "stated interval", "readings inside it"
	if first.Reliability != nil {
		stated, found = "stated chance of a label", "how often it came"
	}
	p := f.newPanel(first.Column, axis{name: stated, suffix: "%"}, axis{name: found, suffix: "%"})
	p.add(line(plotter.XYs{{}, {X: 100, Y: 100}}, ink, 1, 4, 3), "ideal")
	for n, e := range evaluations {
		curve := slices.Concat(e.Outputs[output].Curve, e.Outputs[output].Reliability) // it has one or the other
		p.addSeries(n, e.Model, len(curve), func(i int) (float64, heed.Estimate) {
			return 100 * curve[i].Nominal, heed.Estimate{Value: 100 * curve[i].Observed.Value, StdErr: 100 * curve[i].Observed.StdErr}
		})
	}
}

// addByContext shows each model's error by the size of the context. All were scored on the same splits.
// It adds nothing if there was only one size.
func (f *Figure) addByContext(evaluations []*heed.Evaluation, output int, measure func(heed.Scores) Measure) {
	first, across := evaluations[0].Outputs[output], axis{name: "readings shown to the model"}
	if len(first.ByContext) < 2 {
		return
	}
	for _, b := range first.ByContext {
		across.labels = append(across.labels, b.Label())
	}
	p := f.newPanel(first.Column, across, axis{name: "error (" + measure(first.All).Name + ")"})
	for n, e := range evaluations {
		buckets := e.Outputs[output].ByContext
		p.addSeries(n, e.Model, len(buckets), func(i int) (float64, heed.Estimate) { return float64(i), measure(buckets[i].Summary).Estimate })
	}
	p.X.Min, p.X.Max, p.Y.Min = p.X.Min-0.4, p.X.Max+0.4, 0
	p.Y.Max *= 1.05
}

// addRanking draws a bar for each model's error, by the score that ranks them.
func (f *Figure) addRanking(evaluations []*heed.Evaluation, output int) {
	var errors []part
	for _, e := range evaluations {
		own := Measures(e.Outputs[output].All)[1]
		errors = append(errors, part{name: e.Model, value: own.Value, stdErr: own.StdErr})
	}
	first := evaluations[0].Outputs[output]
	f.addErrors(first.Column, Measures(first.All)[1].Name, errors, "")
}

// addRivals sets a model's error beside that of the best baseline. It adds a panel for filling in and one for
// forecasting, if they were tried.
func (f *Figure) addRivals(e *heed.Evaluation, output int) {
	o := e.Outputs[output]
	add := func(job string, scores *heed.Scores, rule *heed.Rule) {
		if rule == nil {
			return
		}
		all := Measures(*scores)
		own := all[len(all)-1]
		baseline, _, _ := strings.Cut(rule.Name, ",") // the key has room only for the chief one
		f.addErrors(job+o.Column, own.Name, []part{
			{name: e.Model, value: own.Value, stdErr: own.StdErr}, {name: "baseline", value: rule.Error.Value, stdErr: rule.Error.StdErr},
		}, baseline)
	}
	add("Filling in ", o.FillingIn, o.FillingInRule)
	add("Forecasting ", o.Forecasting, o.ForecastingRule)
}

// addErrors draws errors as bars. If a baseline is named, the last is its.
func (f *Figure) addErrors(title, measure string, errors []part, baseline string) {
	p, bar := f.newBars(title, "error ("+measure+")", errors)
	for i, e := range errors {
		if baseline != "" && i == len(errors)-1 {
			p.add(bar(i, 0, e.value, faded(ink, 0.3)), baseline)
		} else {
			p.Add(bar(i, 0, e.value, blue))
		}
		doubt := bar(i, max(e.value-e.stdErr, 0), e.value+e.stdErr, ink)
		doubt.width = 1.5
		p.Add(doubt)
	}
	p.X.Max *= 1.05
}
