package report

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// censoring says where the true value of a censored reading lies.
var censoring = map[int8]string{-1: "at most this", 1: "at least this"}

// bySide hands over the exact points, and then those that are censored on each side, where there are any.
func bySide(xs, ys []float64, sides []int8, use func(side int8, points plotter.XYs)) {
	for _, side := range []int8{0, -1, 1} {
		own := where(ys, func(row int) bool { return sides == nil && side == 0 || sides != nil && sides[row] == side })
		if points := pairs(xs, own); len(points) > 0 {
			use(side, points)
		}
	}
}

// readings marks those that the model was shown, or others in outline. A censored one points to its true value.
func (p *panel) readings(xs, ys []float64, sides []int8, shown bool) {
	bySide(xs, ys, sides, func(side int8, points plotter.XYs) {
		shade, meaning, shape := ink, "not shown to the model", draw.GlyphDrawer(draw.RingGlyph{})
		if shown {
			shade, meaning, shape = orange, "observed", draw.CircleGlyph{}
		}
		if side != 0 {
			meaning, shape = meaning+": "+censoring[side], triangle{Y: vg.Length(side), hollow: !shown}
		}
		if rim := dots(points, color.White, shape); shown {
			rim.Radius += 0.7
			p.Add(rim)
		}
		p.add(dots(points, shade, shape), meaning)
	})
}

// A triangle is a glyph that points along the unit vector (X, Y).
type triangle struct {
	X, Y   vg.Length
	hollow bool
}

// DrawGlyph implements [draw.GlyphDrawer].
func (t triangle) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, at vg.Point) {
	ahead, aside := vg.Point{X: t.X, Y: t.Y}.Scale(style.Radius), vg.Point{X: t.Y, Y: t.X}.Scale(1.3*style.Radius)
	corners := []vg.Point{at.Add(ahead.Scale(1.5)), at.Sub(ahead).Add(aside), at.Sub(ahead).Sub(aside)}
	if t.hollow {
		c.StrokeLines(draw.LineStyle{Color: style.Color, Width: 0.5}, append(corners, corners[0]))
	} else {
		c.FillPolygon(style.Color, corners)
	}
}

// events adds the n-th strip along the foot of a panel, with a bar for each event that is as tall as its amount.
func (p *panel) events(n int, name string, xs, amounts []float64) {
	high := pairs(xs, where(amounts, func(row int) bool { return amounts[row] != 0 }))
	if len(high) == 0 {
		return
	}
	low, room := slices.Clone(high), (p.Y.Max-p.Y.Min)/10
	largest := floats.Norm(distinct(amounts), math.Inf(1))
	for i := range high {
		low[i].Y = p.Y.Min - room
		high[i].Y = low[i].Y + room*max(math.Abs(high[i].Y)/largest, 0.15)
	}
	p.Y.Tick.Marker = above{p.Y.Tick.Marker, p.Y.Min}
	p.add(&intervals{low: low, high: high, color: palette[2+n%(len(palette)-2)], width: 2}, fitted(name, 24))
}
