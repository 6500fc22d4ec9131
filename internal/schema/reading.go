package schema

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/match"
	"github.com/heed-np/heed/table"
)

// inferY finds whether a column holds numbers or labels, and applies what the user has said of it.
func inferY(c *table.Column, o Declared, w *diag.Warnings) (y Y, err error) {
	y = Y{Name: c.Name(), Kind: o.Kind, Flag: o.Flag}
	if o.Levels == nil && o.Kind != Class && (o.Kind != "" || !binned(c)) {
		bare, _ := c.Uncensored()
		y.Format, err = bare.InferAs(table.Number)
		if own, hinted := bare.Infer(); err == nil || o.Kind != "" || own.Kind != table.Label || mostlyNumbers(bare) {
			if err != nil && o.Kind == "" {
				err = cmp.Or(hinted, err)
			}
			y.Low, y.High = declaredLimit(o.Low), declaredLimit(o.High)
			return y, err
		}
	}
	if o.Flag != "" || o.Low != nil || o.High != nil {
		return y, c.Errorf(-1, "it holds labels, so %s and %s do not apply", setBounds, setCensored)
	}
	y.Format, y.Kind, y.Labels = table.Format{Kind: table.Label}, Grades, o.Levels
	if o.Levels == nil || o.Kind == Class {
		y.Kind = Class
	}
	if o.Levels == nil {
		y.Labels = classesOf(c, w)
	}
	if n := len(y.Labels); n < 2 || n > MaxClasses {
		return y, c.Errorf(-1, "it has %s, and a y that is not numbers needs 2 to %d; check it for stray text, or group the rare ones", diag.Plural(n, "different label"), MaxClasses)
	}
	return y, nil
}

func declaredLimit(value *float64) *Limit {
	if value == nil {
		return nil
	}
	return &Limit{Value: *value, Declared: true}
}

// binned reports whether every cell has a sign, as in <5 and >=5. Those are the names of ranges, not censored numbers.
func binned(c *table.Column) bool {
	_, sides := c.Uncensored()
	for row, side := range sides {
		if side == 0 && !table.IsMissing(c.Label(row)) {
			return false
		}
	}
	return sides != nil
}

// mostlyNumbers reports whether a column's different values are numbers but for a word or two, such as BLQ.
func mostlyNumbers(c *table.Column) bool {
	labels, _ := c.Labels()
	numbers, words := 0, 0
	for _, label := range labels[:min(len(labels), 4*MaxClasses)] {
		if _, err := table.Parse(label, table.Format{Kind: table.Number}); err == nil {
			numbers++
		} else if !table.IsMissing(label) {
			words++
		}
	}
	return numbers > 2*words
}

// noLabel reports whether a cell of a y is empty. None is a label like any other.
func noLabel(cell string) bool { return table.IsMissing(cell) && !strings.EqualFold(cell, "none") }

// classesOf returns a column's labels in order. Spellings of a word that differ only in case or spacing are one label.
func classesOf(c *table.Column, w *diag.Warnings) []string {
	labels, codes := c.Labels()
	if len(labels) > 4*MaxClasses {
		return labels
	}
	counts := make([]int, len(labels))
	for _, code := range codes {
		counts[code]++
	}
	kept := slices.Clone(labels)
	for _, l := range lookalikes(labels, func(i int) int { return counts[i] }) {
		rare, usual := labels[l.rare], labels[l.usual]
		concern := similarLabel
		// In codes as short as Aa and aa, the case is likely to be the point.
		if match.Tidy(rare) == match.Tidy(usual) || 3*counts[l.rare] <= counts[l.usual] && (utf8.RuneCountInString(rare) > 2 || strings.EqualFold(rare, "no")) {
			concern, kept[l.rare] = mergedClass, ""
		}
		if !noLabel(rare) {
			w.Add(concern.In(c.Name()), counts[l.rare], fmt.Sprintf("%.60q beside %.60q", rare, usual))
		}
	}
	kept = slices.DeleteFunc(kept, noLabel)
	slices.SortFunc(kept, func(a, b string) int {
		first, _ := strconv.ParseFloat(a, 64) // words count as 0
		second, _ := strconv.ParseFloat(b, 64)
		return cmp.Or(cmp.Compare(first, second), strings.Compare(a, b))
	})
	return kept
}

var mergedClass = diag.Concern{Kind: "similar_labels", Unit: "row", Text: "with a rare spelling of a common label, which is read as that label"}

// ReadY reads a table's y columns into v.
func (s *Schema) ReadY(t *table.Table, v *Values) (err error) {
	v.Y, v.Sides = make([][]float64, len(s.Y)), make([][]int8, len(s.Y))
	for i := range s.Y {
		y := &s.Y[i]
		c, err := t.Column(y.Name)
		if err != nil {
			return err
		}
		if v.Y[i], v.Sides[i], err = y.read(c); err == nil && y.Flag != "" {
			v.Sides[i], err = y.readFlags(t, v.Sides[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (y *Y) read(c *table.Column) (values []float64, sides []int8, err error) {
	if y.IsLabel() {
		values, err = y.readLabels(c)
		return values, nil, err
	}
	bare, sides := c.Uncensored()
	values, err = readFloats(bare, y.Format)
	for i, limit := range []*Limit{y.Low, y.High} {
		if sign := float64(2*i - 1); limit != nil && limit.Declared {
			if row := slices.IndexFunc(values, func(v float64) bool { return sign*v > sign*limit.Value }); row >= 0 {
				return nil, nil, c.Errorf(row, "%s is past the limit of %g that was declared with %s", c.Label(row), limit.Value, setBounds)
			}
		}
	}
	return values, sides, err
}

func (y *Y) readLabels(c *table.Column) ([]float64, error) {
	labels, codes := c.Labels()
	index, places, values := match.NewIndex(y.Labels), make([]float64, len(labels)), make([]float64, len(codes))
	for i, label := range labels {
		place, known := index.Find(label)
		if places[i] = float64(place); known {
			continue
		} else if places[i] = math.NaN(); !table.IsMissing(label) || !noLabel(label) {
			return nil, c.Errorf(slices.Index(codes, int32(i)), "%.60q is none of the labels %.300s; correct it, or leave it empty if it is missing", label, strings.Join(y.Labels, ", "))
		}
	}
	for row, code := range codes {
		values[row] = places[code]
	}
	return values, nil
}

// readFlags adds the sides that the flag column gives to those of the cells themselves.
func (y *Y) readFlags(t *table.Table, sides []int8) ([]int8, error) {
	c, err := t.Column(y.Flag)
	if err != nil {
		return nil, err
	}
	if sides == nil {
		sides = make([]int8, c.Len())
	}
	marks, codes := c.Labels()
	flags := make([]float64, len(marks))
	for i, mark := range marks {
		if flags[i], err = table.Parse(mark, table.Format{Kind: table.Number}); err != nil {
			flags[i] = math.NaN()
		}
	}
	for row, code := range codes {
		mark := marks[code]
		side, known := flagSides[flags[code]]
		switch {
		case !known && !table.IsMissing(mark):
			return nil, c.Errorf(row, "%.60s is not a mark of censoring; write 0 for exact, 1 for at most %s, and -1 or 2 for at least %[2]s", mark, y.Name)
		case sides[row] != 0 && known && side != sides[row]:
			return nil, c.Errorf(row, "%s disagrees with the sign in %s; correct one of them", mark, y.Name)
		case known:
			sides[row] = side
		}
	}
	return sides, nil
}

// flagSides leaves out true and false, which would not say on which side the value lies.
var flagSides = map[float64]int8{0: 0, 1: -1, -1: 1, 2: 1}
