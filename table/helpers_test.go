package table_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/table"
)

var (
	number   = table.Format{Kind: table.Number}
	date     = table.Format{Kind: table.Date}
	duration = table.Format{Kind: table.Number, Duration: true}
	nan      = math.NaN()
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func read(text string, opts ...table.Options) (*table.Table, error) {
	return table.ReadFrom(strings.NewReader(text), "t.csv", opts...)
}

func column(t *table.Table, name string) *table.Column { return must(t.Column(name)) }

// understood spells out what a table is taken to mean: a line per column, with its kind and values.
func understood(t *table.Table, err error) string {
	if err != nil {
		return "error: " + diag.Word(err, diag.Flag)
	}
	var lines []string
	for _, c := range t.Columns() {
		f, err := c.Infer()
		if err != nil {
			return "error: " + diag.Word(err, diag.Flag)
		}
		var cells []string
		if f.Kind == table.Label {
			for row := range c.Len() {
				cells = append(cells, c.Label(row))
			}
		} else {
			for _, v := range must(c.Floats(f)) {
				if f.Kind == table.Date && !math.IsNaN(v) {
					cells = append(cells, table.FormatDate(v))
				} else {
					cells = append(cells, strconv.FormatFloat(v, 'f', -1, 64))
				}
			}
		}
		lines = append(lines, fmt.Sprintf("%s %s: %s", f.Kind, c.Name(), strings.Join(cells, "|")))
	}
	return strings.Join(lines, "\n")
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(diag.Word(err, diag.Flag), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func sameFloats(a, b []float64) bool {
	return slices.EqualFunc(a, b, func(x, y float64) bool { return x == y || math.IsNaN(x) && math.IsNaN(y) })
}

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	must(io.WriteString(w, text))
	w.Close()
	return b.String()
}

// written returns the file that the chunks make in the format that name gives.
func written(name string, chunks ...*table.Table) string {
	var b bytes.Buffer
	w := must(table.NewWriter(&b, name))
	for _, chunk := range chunks {
		must(0, w.Write(chunk))
	}
	must(0, w.Close())
	return b.String()
}

func chunksOf(text string, opts ...table.Options) ([]*table.Table, error) {
	r, err := table.NewReader(strings.NewReader(text), "t.csv", opts...)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	var chunks []*table.Table
	for {
		chunk, err := r.Next()
		if err == io.EOF {
			return chunks, nil
		} else if err != nil {
			return nil, err
		}
		chunks = append(chunks, chunk)
	}
}
