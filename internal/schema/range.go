package schema

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/match"
	"github.com/heed-np/heed/table"
)

// A Range is the values of one x from Low to High.
type Range struct {
	Column    int
	Low, High float64
	// axis stands for it in a grid, and step is what its values are rounded to.
	axis string
	step float64
}

// At returns the value at a share of the way, with no more digits than could be set.
func (r *Range) At(share float64) float64 {
	v := math.Round((r.Low+share*(r.High-r.Low))/r.step) * r.step
	if r.step < 1 {
		v = math.Round(v/r.step) / math.Round(1/r.step)
	}
	return min(max(v, r.Low), r.High) + 0 // adding zero turns -0 into 0
}

// Ranges reads texts of the form COL=LOW:HIGH. It also returns the rows of a grid beside them, which have
// those columns at their low ends.
func (c *Context) Ranges(texts, axes []string) (ranges []Range, _ *Grid, _ error) {
	const setRange diag.Setting = "range"
	axes = slices.Clone(axes)
	for _, text := range texts {
		r, err := c.parseRange(text)
		if err == nil && slices.ContainsFunc(axes, func(axis string) bool {
			a, err := c.parseAxis(axis)
			return err == nil && a.name == c.schema.X[r.Column].Name
		}) {
			err = fmt.Errorf("%s has another range or a grid; give it one", c.schema.X[r.Column].Name)
		}
		if err != nil {
			return nil, nil, diag.Usagef("%s %.80s: %v", setRange, text, err)
		}
		ranges, axes = append(ranges, r), append(axes, r.axis)
	}
	g, err := c.Grid(axes)
	if err != nil && len(texts) > 0 && strings.HasPrefix(err.Error(), "the grid gives no value") {
		err = diag.Usagef("%v, or a %s", err, setRange)
	}
	return ranges, g, err
}

func (c *Context) parseRange(text string) (r Range, err error) {
	name, values, _ := strings.Cut(text, "=")
	parts, names := strings.Split(values, ":"), c.schema.Names(Known)
	column, found := match.NewIndex(names).Find(name)
	switch {
	case len(parts)%2 != 0: // times of day hold colons too, so the ends are the two halves
		return r, fmt.Errorf("write it as COL=LOW:HIGH")
	case !found:
		return r, fmt.Errorf("the model's x columns are %s", strings.Join(names, ", "))
	}
	x, low := &c.schema.X[column], strings.Join(parts[:len(parts)/2], ":")
	if x.IsLabel() {
		return r, diag.Errorf("it holds labels; list them with %s %s=A,B", setGrid, x.Name)
	} else if x.Min == x.Max {
		return r, fmt.Errorf("it never changed in training, so the model knows nothing of it; train on rows in which it differs")
	}
	r = Range{Column: column, axis: x.Name + "=" + low}
	format := table.Format{Kind: x.Format.Kind, Duration: x.Format.Duration, DateOrder: cmp.Or(c.formats[column], x.Format).DateOrder, Decimal: "."}
	if r.Low, err = table.Parse(low, format); err == nil {
		r.High, err = table.Parse(strings.Join(parts[len(parts)/2:], ":"), format)
	}
	if err == nil && !(-MaxMagnitude <= r.Low && r.Low < r.High && r.High <= MaxMagnitude) {
		err = fmt.Errorf("its ends must be finite, and the first below the second")
	}
	const digits = 4
	if r.step = math.Pow(10, math.Floor(math.Log10(r.High-r.Low))-digits); x.Format.Kind == table.Date {
		r.step = max(r.step, 1)
	}
	return r, err
}
