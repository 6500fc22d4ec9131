package report

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/table"
)

// mostBars is how many have room in a panel.
const mostBars = 10

// A part is one named bar.
type part struct {
	name          string
	value, stdErr float64
}

// newBars adds a panel with a line for each part, from the top down, and returns a way to draw bars on them.
func (f *Figure) newBars(title, across string, parts []part) (*panel, func(i int, from, to float64, shade color.NRGBA) *intervals) {
	p, ticks := f.newPanel(title, axis{name: across}, axis{}), plot.ConstantTicks{}
	for i, own := range parts {
		ticks = append(ticks, plot.Tick{Value: float64(-i), Label: fitted(own.name, 22)})
	}
	p.Y.Tick.Marker, p.Y.Min, p.Y.Max = ticks, 0.4-float64(len(parts)), 0.6
	return p, func(i int, from, to float64, shade color.NRGBA) *intervals {
		y := float64(-i)
		return &intervals{low: plotter.XYs{{X: from, Y: y}}, high: plotter.XYs{{X: to, Y: y}}, color: shade, width: min(24, 110/vg.Length(len(parts)))}
	}
}

func number(t *table.Table, name string, row int) float64 {
	return values(t, heed.Column{Name: name, Format: table.Format{Kind: table.Number}})[row]
}

func cell(t *table.Table, name string, row int) string {
	if c, err := t.Column(name); err == nil {
		return c.Text(row)
	}
	return ""
}

// PlotParts draws the first rows that [heed.Model.Explain] returned, each as a waterfall from the base to the
// prediction. Of labels it shows the likeliest.
func PlotParts(m *heed.Model, t *table.Table) *Figure {
	f, c := &Figure{}, m.Describe().Columns
	if t.Len() == 0 {
		f.newPanel("No rows", axis{}, axis{})
	}
	for i := range min(t.Len()*len(c.Y), DefaultPanels) {
		row, y := t.Select([]int{i / len(c.Y)}), c.Y[i%len(c.Y)]
		stem, across := y.Name, y.Name
		if y.Labels != nil {
			label := slices.MaxFunc(y.Labels, func(a, b string) int { return cmp.Compare(number(row, stem+"_p_"+a, 0), number(row, stem+"_p_"+b, 0)) })
			stem, across = stem+"_p_"+label, "chance that "+y.Name+" is "+label
		}
		var parts []part
		for _, name := range row.Names() {
			if input, ok := strings.CutPrefix(name, stem+"_from_"); ok {
				if place(c.X, input) >= 0 {
					input += " = " + cell(row, input, 0)
				}
				parts = append(parts, part{name: input, value: number(row, name, 0)})
			}
		}
		title := fmt.Sprint("row ", i/len(c.Y)+1)
		if len(c.Task) > 0 && row.Has(c.Task[0]) {
			title = fitted(c.Task[0]+" "+cell(row, c.Task[0], 0), 30) + ", " + title
		}
		f.addWaterfall(title, across, number(row, stem+"_base", 0), parts)
	}
	return f
}

func (f *Figure) addWaterfall(title, across string, base float64, parts []part) {
	slices.SortStableFunc(parts, func(a, b part) int { return cmp.Compare(math.Abs(b.value), math.Abs(a.value)) })
	for len(parts) > mostBars {
		last := len(parts) - 1
		parts[last-1], parts = part{name: "the rest", value: parts[last-1].value + parts[last].value}, parts[:last]
	}
	p, bar := f.newBars(title, across, parts)
	upright := func(x float64) plotter.XYs { return plotter.XYs{{X: x, Y: p.Y.Min}, {X: x, Y: p.Y.Max}} }
	p.add(line(upright(base), ink, 1, 4, 3), "mean of training")
	for i, own := range parts {
		if own.value >= 0 {
			p.add(bar(i, base, base+own.value, orange), "raises it")
		} else {
			p.add(bar(i, base, base+own.value, blue), "lowers it")
		}
		base += own.value
	}
	p.add(line(upright(base), ink, 1.4), "prediction")
	pad(&p.X)
}

// PlotImportance draws what [heed.Model.Importance] returned, with a panel for each of the first y.
func PlotImportance(m *heed.Model, t *table.Table) *Figure {
	f, ys := &Figure{}, m.Y()
	for _, y := range ys[:min(len(ys), DefaultPanels)] {
		var parts []part
		for row := 0; row < t.Len() && len(parts) < mostBars; row++ {
			if cell(t, "y", row) == y {
				percent := 100 / cmp.Or(number(t, "error", row), 1)
				parts = append(parts, part{name: cell(t, "input", row), value: percent * number(t, "rise", row), stdErr: percent * number(t, "stderr", row)})
			}
		}
		p, bar := f.newBars(y, "rise in error without it, in %", parts)
		for i, own := range parts {
			if p.Add(bar(i, 0, own.value, blue)); own.stdErr > 0 {
				doubt := bar(i, own.value-own.stdErr, own.value+own.stdErr, ink)
				doubt.width = 1.5
				p.add(doubt, "one standard error")
			}
		}
		pad(&p.X)
	}
	return f
}
