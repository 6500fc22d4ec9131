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
func (f *Figure) addByContext(evaluations []*heed.Evaluation, output int) {
	first, across := evaluations[0].Outputs[output], axis{name: "context rows"}
	for _, b := range first.ByContext {
		across.labels = append(across.labels, b.Label())
	}
	p := f.newPanel(first.Column, across, axis{name: "error (" + Measures(first.All)[1].Name + ")"})
	for n, e := range evaluations {
		buckets := e.Outputs[output].ByContext
		p.addSeries(n, e.Model, len(buckets), func(i int) (float64, heed.Estimate) { return float64(i), buckets[i].CRPS })
	}
	p.X.Min, p.X.Max, p.Y.Min = p.X.Min-0.4, p.X.Max+0.4, 0
	p.Y.Max *= 1.05
}

// addRivals draws a bar for each model's error, and for that of the best baseline. It adds a panel
// for filling in and one for forecasting, if they were tried.
func (f *Figure) addRivals(evaluations []*heed.Evaluation, output int) {
	for _, job := range []struct {
		name   string
		scores func(heed.OutputScores) (*heed.Scores, *heed.Rule)
	}{
		{"Filling in ", func(o heed.OutputScores) (*heed.Scores, *heed.Rule) { return o.FillingIn, o.FillingInRule }},
		{"Forecasting ", func(o heed.OutputScores) (*heed.Scores, *heed.Rule) { return o.Forecasting, o.ForecastingRule }},
	} {
		first := evaluations[0].Outputs[output]
		_, rule := job.scores(first)
		if rule == nil {
			continue
		}
		up, errors, last := axis{labels: []string{"baseline"}}, []heed.Estimate{rule.Error}, len(Measures(first.All))-1
		for _, e := range slices.Backward(evaluations) {
			if scores, _ := job.scores(e.Outputs[output]); scores != nil {
				up.labels, errors = append(up.labels, e.Model), append(errors, Measures(*scores)[last].Estimate)
			}
		}
		p := f.newPanel(job.name+first.Column, axis{name: "typical error (" + Measures(first.All)[last].Name + ")"}, up)
		for i, e := range errors {
			bar := func(from, to float64) *intervals {
				return &intervals{low: plotter.XYs{{X: from, Y: float64(i)}}, high: plotter.XYs{{X: to, Y: float64(i)}}, color: ink, width: 1.5}
			}
			value, meaning := bar(0, e.Value), ""
			if value.color, value.width = blue, min(24, 110/vg.Length(len(errors))); i == 0 {
				value.color = faded(ink, 0.3)
				meaning, _, _ = strings.Cut(rule.Name, ",") // the key has room only for the chief one
			}
			p.add(value, meaning)
			p.Add(bar(max(e.Value-e.StdErr, 0), e.Value+e.StdErr))
		}
		p.X.Max, p.Y.Min, p.Y.Max = p.X.Max*1.05, -0.6, float64(len(errors))-0.4
	}
}
