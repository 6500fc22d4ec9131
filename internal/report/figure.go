// Package report draws predictions as pictures, and scores as a page.
package report

import (
	"bytes"
	"fmt"
	"image/color"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/jedib0t/go-pretty/v6/text"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// A Figure is panels in rows, above a key.
type Figure struct {
	panels []*panel
	// paired keeps each two panels side by side.
	paired bool
}

// A panel is one chart.
type panel struct {
	*plot.Plot
	// scale, if set, is a colour bar to its right.
	scale *plot.Plot
	key   []keyEntry
}

// A keyEntry is a mark and its meaning. layKey sets its place.
type keyEntry struct {
	mark    plot.Thumbnailer
	meaning string
	x       vg.Length
	row     int
}

// A panel is about as wide as a phone, so its text can be read on one.
const (
	panelWidth, panelHeight vg.Length = 320, 240
	margin, keyHeight       vg.Length = 8, 18
	barWidth                vg.Length = 12
)

var (
	ink    = color.NRGBA{0x1c, 0x24, 0x30, 0xff}
	rule   = color.NRGBA{0xe3, 0xe7, 0xec, 0xff}
	blue   = color.NRGBA{0x1f, 0x6f, 0xb2, 0xff}
	orange = color.NRGBA{0xd5, 0x5e, 0x00, 0xff}
	// palette is Okabe and Ito's, which the colour-blind can tell apart.
	palette = []color.NRGBA{blue, orange, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, ink}
)

func faded(c color.NRGBA, opacity float64) color.NRGBA {
	c.A = uint8(opacity * 0xff)
	return c
}

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

// fitted makes a user's text one line of at most so many characters.
func fitted(s string, most int) string {
	return text.Snip(strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, s), most, "…")
}

// titled puts a task's title, if it has one, before some text.
func titled(title string, most int, text string) string {
	return strings.TrimPrefix(fitted(title, most)+": "+text, ": ")
}

func newPlot() *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	p.Title.TextStyle.Font, p.Title.Padding = sans(12), 5
	for _, a := range []*plot.Axis{&p.X, &p.Y} {
		a.Label.TextStyle.Font, a.Tick.Label.Font = sans(11), sans(10)
		a.Padding, a.Label.Padding, a.Tick.Length = 0, 4, 4
	}
	return p
}

// newPanel adds an empty panel.
func (f *Figure) newPanel(title string, across, up axis) *panel {
	p := &panel{Plot: newPlot()}
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = fitted(title, 44), fitted(across.name, 44), fitted(up.name, 32)
	across.horizontal = true
	p.X.Tick.Marker, p.Y.Tick.Marker = across, up
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = rule, rule
	p.Add(grid)
	f.panels = append(f.panels, p)
	return p
}

// add draws a mark, and lists it in the key if it has a meaning.
func (p *panel) add(mark interface {
	plot.Plotter
	plot.Thumbnailer
}, meaning string) {
	if p.Add(mark); meaning != "" {
		p.key = append(p.key, keyEntry{mark: mark, meaning: meaning})
	}
}

func line(xys plotter.XYs, c color.Color, width vg.Length, dashes ...vg.Length) *plotter.Line {
	return &plotter.Line{XYs: xys, LineStyle: draw.LineStyle{Color: c, Width: width, Dashes: dashes}}
}

func dots(xys plotter.XYs, c color.Color, shape draw.GlyphDrawer) *plotter.Scatter {
	radius := vg.Length(2.5)
	if len(xys) > 150 {
		radius = 1.3
	}
	return &plotter.Scatter{XYs: xys, GlyphStyle: draw.GlyphStyle{Color: c, Radius: radius, Shape: shape}}
}

// A Format is a kind of picture file.
type Format string

// The formats.
const (
	PNG Format = ".png"
	SVG Format = ".svg"
)

// FormatOf returns the format that a file's name asks for. Standard output, "-", takes SVG.
func FormatOf(path string) (Format, error) {
	switch f := Format(strings.ToLower(filepath.Ext(path))); {
	case path == "-":
		return SVG, nil
	case f == PNG || f == SVG:
		return f, nil
	}
	return "", fmt.Errorf("%s must end in .png or .svg", path)
}

// Encode returns the figure as a file.
func (f *Figure) Encode(format Format) ([]byte, error) {
	columns := min(len(f.panels), 3)
	if f.paired || len(f.panels) == 4 {
		columns = 2
	}
	rows, width := (len(f.panels)+columns-1)/columns, panelWidth*vg.Length(columns)
	key, keyRows := f.layKey(width)
	height := panelHeight*vg.Length(rows) + keyHeight*vg.Length(keyRows) + margin/2

	var canvas vg.CanvasWriterTo = vgsvg.New(width, height)
	if format == PNG {
		dpi := []int{240, 160, 120}[columns-1]
		canvas = vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(dpi))}
	}
	all := draw.New(canvas)
	fill(&all, all.Rectangle, color.White)
	for i, p := range f.panels {
		corner := vg.Point{X: panelWidth * vg.Length(i%columns), Y: height - panelHeight*vg.Length(i/columns+1)}
		p.draw(draw.Crop(region(all, corner, panelWidth, panelHeight), margin, -margin, margin/2, -margin))
	}
	for _, k := range key {
		y := keyHeight*vg.Length(keyRows-1-k.row) + margin
		k.mark.Thumbnail(new(region(all, vg.Point{X: k.x, Y: y}, markWidth, 9)))
		all.FillText(keyStyle, vg.Point{X: k.x + markWidth + 4, Y: y - 1}, k.meaning)
	}

	var b bytes.Buffer
	if _, err := canvas.WriteTo(&b); err != nil || format == PNG {
		return b.Bytes(), err
	}
	// Few readers have the font itself, and Arial has the same widths.
	return bytes.ReplaceAll(b.Bytes(), []byte("font-family:Liberation Sans;"), []byte("font-family:Liberation Sans,Arial,sans-serif;")), nil
}

func region(c draw.Canvas, corner vg.Point, width, height vg.Length) draw.Canvas {
	c.Rectangle = vg.Rectangle{Min: corner, Max: corner.Add(vg.Point{X: width, Y: height})}
	return c
}

func (p *panel) draw(c draw.Canvas) {
	if p.scale != nil {
		var widest vg.Length
		for _, t := range p.scale.Y.Tick.Marker.Ticks(p.scale.Y.Min, p.scale.Y.Max) {
			widest = max(widest, p.scale.Y.Tick.Label.Width(t.Label))
		}
		scaleWidth := widest + barWidth + 2*margin
		c = draw.Crop(c, 0, -scaleWidth, 0, 0)
		data := p.DataCanvas(c)
		p.scale.Draw(region(c, vg.Point{X: c.Max.X + margin, Y: data.Min.Y}, scaleWidth-margin, data.Size().Y))
	}
	p.Draw(c)
}

const markWidth vg.Length = 16

var keyStyle = draw.TextStyle{Color: ink, Font: sans(10), Handler: plot.DefaultTextHandler}

// layKey lists each meaning of the panels' marks once, from left to right, and wraps at the width.
func (f *Figure) layKey(width vg.Length) (key []keyEntry, rows int) {
	listed, x := map[string]bool{}, width
	for _, p := range f.panels {
		for _, k := range p.key {
			if listed[k.meaning] {
				continue
			}
			needs := markWidth + keyStyle.Width(k.meaning) + 2*margin
			if x+needs > width {
				x, rows = 2*margin, rows+1
			}
			k.x, k.row = x, rows-1
			key, listed[k.meaning], x = append(key, k), true, x+needs
		}
	}
	return key, rows
}
