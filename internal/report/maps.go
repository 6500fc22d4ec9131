package report

import (
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"
	colours "gonum.org/v1/plot/palette"
	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/table"
)

// addMaps adds a panel of the mean and one of the deviation, or else one of each label's chance. Each marks
// the readings that it is about.
func (f *Figure) addMaps(s *scene, across, up heed.Column, output int) {
	y := s.columns.Y[output]
	seen := values(s.Seen, y)
	add := func(title string, value func(heed.Prediction) float64, marked func(row int) bool) {
		v := make([]float64, len(s.predictions))
		for row, p := range s.predictions {
			v[row] = value(p.Output(output))
		}
		p := f.newPanel(titled(s.title, 20, title), axisOf(across), axisOf(up))
		p.shade(values(s.At, across), values(s.At, up), v)
		p.readings(where(values(s.Seen, across), marked), values(s.Seen, up), nil, true)
	}
	for i, label := range y.Labels {
		add("chance of "+fitted(y.Name, 12)+" = "+fitted(label, 16), func(p heed.Prediction) float64 { return p.Prob(float64(i)) },
			func(row int) bool { return seen[row] == float64(i) })
	}
	if read := func(row int) bool { return !math.IsNaN(seen[row]) }; y.Labels == nil {
		add("mean of "+fitted(y.Name, 16), heed.Prediction.Mean, read)
		add("deviation of "+fitted(y.Name, 16), heed.Prediction.StdDev, read)
	}
}

// AddAttention adds a panel of the weight that each target gives to each observation. It has a row of
// cells for each observation, in the order of x.
func (f *Figure) AddAttention(s *Sketch, weight func(target, seen int) float64) {
	across, up := axisOf(s.Input), axis{name: "observation at " + s.Input.Name}
	across.name = "target at " + s.Input.Name
	var xs, ranks, weights []float64
	for rank, seen := range rising(s.SeenX) {
		up.labels = append(up.labels, spell(s.Input, s.SeenX[seen]))
		for target, x := range s.X {
			xs, ranks, weights = append(xs, x), append(ranks, float64(rank)), append(weights, weight(target, seen))
		}
	}
	f.newPanel(s.Title, across, up).shade(xs, ranks, weights)
}

func spell(c heed.Column, v float64) string {
	switch c.Kind {
	case table.Date:
		return table.FormatDate(v)
	case table.Label:
		return c.Labels[int(v)]
	}
	return strconv.FormatFloat(v, 'g', 6, 64)
}

// shade colours the panel by values at some points, and gives it a scale.
func (p *panel) shade(xs, ys, v []float64) {
	shades, _ := moreland.NewLuminance([]color.Color{ // fails only if they do not grow lighter
		color.NRGBA{0x2d, 0x1e, 0x5f, 0xff}, color.NRGBA{0x2a, 0x6f, 0x97, 0xff}, color.NRGBA{0x45, 0xb5, 0x8a, 0xff}, color.NRGBA{0xf6, 0xee, 0x8c, 0xff},
	})
	low, high := floats.Min(v), floats.Max(v)
	if low == high {
		high += max(math.Abs(high)*1e-3, 1e-9)
	}
	shades.SetMin(low)
	shades.SetMax(high)
	p.Add(newCells(xs, ys, v, shades))

	steps := floats.Span(make([]float64, 64), low, high)
	p.scale = newPlot()
	p.scale.Add(newCells(make([]float64, len(steps)), steps, steps, shades))
	p.scale.HideX()
	p.scale.Y.Tick.Marker, p.scale.Y.Tick.Label.Font = axis{}, sans(9)
}

// cells shades a rectangle round each point, by the mean of the values that fall in it.
type cells struct {
	// xs and ys are the edges.
	xs, ys     []float64
	sum, count []float64
	shades     colours.ColorMap
}

func newCells(xs, ys, v []float64, shades colours.ColorMap) *cells {
	// Scattered points would each get a speck, so they share a coarse grid.
	most := 160
	if len(distinct(xs))*len(distinct(ys)) > 4*len(v) {
		most = 24
	}
	c := &cells{xs: edges(xs, most), ys: edges(ys, most), shades: shades}
	c.sum, c.count = make([]float64, len(c.xs)*len(c.ys)), make([]float64, len(c.xs)*len(c.ys))
	for i := range v {
		if column, row := floats.Within(c.xs, xs[i]), floats.Within(c.ys, ys[i]); column >= 0 && row >= 0 {
			c.sum[row*len(c.xs)+column] += v[i]
			c.count[row*len(c.xs)+column]++
		}
	}
	return c
}

// edges returns bounds midway between the different values, or between at most so many even steps.
func edges(v []float64, most int) []float64 {
	centres := distinct(v)
	n := len(centres)
	if n == 1 {
		half := max(0.5, math.Abs(centres[0])*1e-6)
		return []float64{centres[0] - half, centres[0] + half}
	}
	if n > most {
		centres, n = floats.Span(make([]float64, most), centres[0], centres[n-1]), most
	}
	bounds := slices.Concat([]float64{2*centres[0] - centres[1]}, centres, []float64{2*centres[n-1] - centres[n-2]})
	for i := range n + 1 {
		bounds[i] = (bounds[i] + bounds[i+1]) / 2
	}
	return bounds[:n+1]
}

func (m *cells) Plot(c draw.Canvas, p *plot.Plot) {
	const overlap = 0.4 // or anti-aliasing would show the background between cells
	toX, toY := p.Transforms(&c)
	for i, count := range m.count {
		if count == 0 {
			continue
		}
		column, row := i%len(m.xs), i/len(m.xs)
		shade, _ := m.shades.At(min(max(m.sum[i]/count, m.shades.Min()), m.shades.Max())) // in range
		fill(&c, vg.Rectangle{
			Min: vg.Point{X: toX(m.xs[column]), Y: toY(m.ys[row])},
			Max: vg.Point{X: toX(m.xs[column+1]) + overlap, Y: toY(m.ys[row+1]) + overlap},
		}, shade)
	}
}

func (m *cells) DataRange() (xmin, xmax, ymin, ymax float64) {
	return m.xs[0], m.xs[len(m.xs)-1], m.ys[0], m.ys[len(m.ys)-1]
}
