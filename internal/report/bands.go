package report

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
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

	// chance returns that of a label or a step, and sides and seenSides say which readings are censored.
	chance           func(row int, y float64) float64
	sides, seenSides []int8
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

// joined reports whether the targets make a curve. Labels, lone rows and rows that share a position do not.
func (s *Sketch) joined() bool {
	n := len(rising(s.X))
	return s.Input.Kind != table.Label && n > 1 && len(distinct(s.X)) == n
}

// stairs makes a line jump from each point to the next, midway between them.
func stairs(points plotter.XYs) (xys plotter.XYs) {
	for i, p := range points {
		if i > 0 {
			middle := (points[i-1].X + p.X) / 2
			xys = append(xys, plotter.XY{X: middle, Y: points[i-1].Y}, plotter.XY{X: middle, Y: p.Y})
		}
		xys = append(xys, p)
	}
	return xys
}

// AddBands adds a panel of the prediction and the readings, with any drawn curves and any limit on y.
func (f *Figure) AddBands(s *Sketch, curves []func(row int) float64, limit *float64) {
	p, path := f.newPanel(s.Title, axisOf(s.Input), axisOf(s.Output)), s.trace
	if s.joined() && (s.Output.Step > 0 || s.Output.Kind == table.Label) {
		path = func(y func(row int) float64) plotter.XYs { return stairs(s.trace(y)) }
	}
	if levels := s.fewValues(); levels != nil {
		p.chances(s, levels)
	} else {
		p.bands(s, path)
	}
	for _, curve := range curves {
		p.add(line(path(curve), faded(ink, 0.35), 0.5), "drawn curve")
	}
	p.readings(s.X, s.Y, s.sides, false)
	p.readings(s.SeenX, s.SeenY, s.seenSides, true)
	if pad(&p.X); s.Input.Kind == table.Label {
		p.X.Min, p.X.Max = p.X.Min-0.5, p.X.Max+0.5
	}
	if limit != nil && s.Output.Kind != table.Label {
		p.add(line(plotter.XYs{{X: p.X.Min, Y: *limit}, {X: p.X.Max, Y: *limit}}, ink, 1, 4, 3), "limit")
	}
	pad(&p.Y)
}

// bands draws the median and intervals.
func (p *panel) bands(s *Sketch, path func(y func(row int) float64) plotter.XYs) {
	edge := func(level, shift float64) plotter.XYs {
		return path(func(row int) float64 { return s.Quantile(row, level) + shift })
	}
	rim := s.Output.Step / 5 // or an interval of one step would not show
	for _, b := range []struct {
		meaning        string
		level, opacity float64
	}{{"90% interval", 0.9, 0.18}, {"50% interval", 0.5, 0.3}} {
		low, high := edge(0.5-b.level/2, -rim), edge(0.5+b.level/2, rim)
		p.add(&intervals{low: low, high: high, color: faded(blue, b.opacity), joined: s.joined(), width: 7}, b.meaning)
	}
	if s.joined() {
		p.add(line(edge(0.5, 0), blue, 1.6), "median")
	} else {
		p.add(dots(edge(0.5, 0), blue, draw.BoxGlyph{}), "median")
	}
}

// fewValues returns the values of an output that has too few for bands to say much: labels, or a short scale.
// An inferred scale gives way to a context that leaves it.
func (s *Sketch) fewValues() []float64 {
	const most = 7
	switch y := s.Output; {
	case y.Kind == table.Label:
		return floats.Span(make([]float64, len(y.Labels)), 0, float64(len(y.Labels)-1))
	case y.Step > 0 && y.Low != nil && y.High != nil && !slices.ContainsFunc(s.SeenY, func(v float64) bool { return v < y.Low.Value || v > y.High.Value }):
		if n := math.Round((y.High.Value-y.Low.Value)/y.Step) + 1; n >= 2 && n <= most {
			return floats.Span(make([]float64, int(n)), y.Low.Value, y.High.Value)
		}
	}
	return nil
}

// chances gives each value a row, which is filled as far as its chance.
func (p *panel) chances(s *Sketch, levels []float64) {
	height := 0.86 * (levels[1] - levels[0])
	for _, y := range levels {
		fill := func(shade color.Color, share func(row int) float64) *intervals {
			low := s.trace(func(int) float64 { return y - height/2 })
			high := s.trace(func(row int) float64 { return y + height*(share(row)-0.5) })
			return &intervals{low: low, high: high, color: shade, joined: s.joined(), width: 7}
		}
		p.add(fill(faded(blue, 0.55), func(row int) float64 { return s.chance(row, y) }), "chance")
		p.add(fill(faded(blue, 0.1), func(int) float64 { return 1 }), "100%")
	}
}

// addFit adds a panel that sets each target's reading, which is its X, against its median and 90% interval or,
// for labels, against the chance that it was given.
func (f *Figure) addFit(s *Sketch) {
	across, up := axisOf(s.Output), axisOf(s.Output)
	across.name, up.name = "measured "+across.name, "predicted "+up.name
	if s.Output.Kind == table.Label {
		p := f.newPanel(s.Title, across, axis{name: "chance that it was given", suffix: "%"})
		p.add(dots(s.trace(func(row int) float64 { return 100 * s.chance(row, s.X[row]) }), faded(blue, 0.5), draw.CircleGlyph{}), "a target")
		p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = -0.5, float64(len(s.Output.Labels))-0.5, -4, 104
		return
	}
	p := f.newPanel(s.Title, across, up)
	if len(rising(s.X)) == 0 {
		return
	}
	p.add(&intervals{low: s.quantiles(0.05), high: s.quantiles(0.95), color: faded(blue, 0.2), width: 1.5}, "90% interval")
	medians := make([]float64, len(s.X))
	for row := range medians {
		medians[row] = s.Quantile(row, 0.5)
	}
	bySide(s.X, medians, s.sides, func(side int8, points plotter.XYs) {
		if side == 0 {
			p.add(dots(points, blue, draw.CircleGlyph{}), "median")
		} else {
			p.add(dots(points, blue, triangle{X: vg.Length(side)}), "median; "+censoring[side])
		}
	})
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
