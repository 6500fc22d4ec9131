package report

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/table"
)

// A Sketch is one output of a task along one input, as plain numbers. NaN is missing.
type Sketch struct {
	Title         string
	Input, Output heed.Column
	// X and Y are the targets and their readings, if any. SeenX and SeenY are the context.
	X, Y, SeenX, SeenY []float64
	// Quantile returns a quantile of one target's prediction.
	Quantile func(row int, level float64) float64
}

// trace returns a point for each target that has a position, from left to right.
func (s *Sketch) trace(y func(row int) float64) (xys plotter.XYs) {
	for _, row := range rising(s.X) {
		xys = append(xys, plotter.XY{X: s.X[row], Y: y(row)})
	}
	return xys
}

func (s *Sketch) quantiles(level float64) plotter.XYs {
	return s.trace(func(row int) float64 { return s.Quantile(row, level) })
}

// AddBands adds a panel of the median and intervals, with any drawn curves and any limit on y.
func (f *Figure) AddBands(s *Sketch, curves []func(row int) float64, limit *float64) {
	p, median := f.newPanel(s.Title, axisOf(s.Input), axisOf(s.Output)), s.quantiles(0.5)
	// Labels, lone rows and rows that share a position do not make a curve.
	joined := s.Input.Kind != table.Label && len(median) > 1 && len(distinct(s.X)) == len(median)
	for _, b := range []struct {
		meaning        string
		level, opacity float64
	}{{"90% interval", 0.9, 0.18}, {"50% interval", 0.5, 0.3}} {
		low, high := s.quantiles(0.5-b.level/2), s.quantiles(0.5+b.level/2)
		p.add(&intervals{low: low, high: high, color: faded(blue, b.opacity), joined: joined, width: 7}, b.meaning)
	}
	for _, curve := range curves {
		p.add(line(s.trace(curve), faded(ink, 0.35), 0.5), "drawn curve")
	}
	if joined {
		p.add(line(median, blue, 1.6), "median")
	} else {
		p.add(dots(median, blue, draw.BoxGlyph{}), "median")
	}
	if unseen := pairs(s.X, s.Y); len(unseen) > 0 {
		p.add(dots(unseen, ink, draw.RingGlyph{}), "not shown to the model")
	}
	p.observations(s.SeenX, s.SeenY)
	if pad(&p.X); s.Input.Kind == table.Label {
		p.X.Min, p.X.Max = p.X.Min-0.5, p.X.Max+0.5
	}
	if limit != nil {
		p.add(line(plotter.XYs{{X: p.X.Min, Y: *limit}, {X: p.X.Max, Y: *limit}}, ink, 1, 4, 3), "limit")
	}
	pad(&p.Y)
}

func (p *panel) observations(xs, ys []float64) {
	seen := pairs(xs, ys)
	if len(seen) == 0 {
		return
	}
	rim := dots(seen, color.White, draw.CircleGlyph{})
	rim.Radius += 0.7
	p.Add(rim)
	p.add(dots(seen, orange, draw.CircleGlyph{}), "observed")
}

// addFit adds a panel of each target's median and 90% interval against its reading, which is its X.
func (f *Figure) addFit(s *Sketch) {
	p, median := f.newPanel(s.Title, axis{name: "measured " + s.Output.Name}, axis{name: "predicted " + s.Output.Name}), s.quantiles(0.5)
	if len(median) == 0 {
		return
	}
	p.add(&intervals{low: s.quantiles(0.05), high: s.quantiles(0.95), color: faded(blue, 0.2), width: 1.5}, "90% interval")
	p.add(dots(median, blue, draw.CircleGlyph{}), "median")
	p.add(line(plotter.XYs{{X: p.X.Min, Y: p.X.Min}, {X: p.X.Max, Y: p.X.Max}}, ink, 1, 4, 3), "exact")
	pad(&p.X)
	pad(&p.Y)
}

// intervals draws from each low point to its high one: as one band if they are joined, or else as bars.
type intervals struct {
	low, high plotter.XYs
	color     color.Color
	joined    bool
	width     vg.Length
}

func (b *intervals) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	var low, high []vg.Point
	for i := range b.low {
		low = append(low, vg.Point{X: toX(b.low[i].X), Y: toY(b.low[i].Y)})
		high = append(high, vg.Point{X: toX(b.high[i].X), Y: toY(b.high[i].Y)})
	}
	if b.joined {
		slices.Reverse(high)
		c.FillPolygon(b.color, append(low, high...))
		return
	}
	for i := range low {
		c.StrokeLines(draw.LineStyle{Color: b.color, Width: b.width}, []vg.Point{low[i], high[i]})
	}
}

func (b *intervals) DataRange() (xmin, xmax, ymin, ymax float64) {
	return plotter.XYRange(slices.Concat(b.low, b.high))
}

func (b *intervals) Thumbnail(c *draw.Canvas) { fill(c, c.Rectangle, b.color) }

func fill(c *draw.Canvas, r vg.Rectangle, shade color.Color) {
	c.SetColor(shade)
	c.Fill(r.Path())
}
