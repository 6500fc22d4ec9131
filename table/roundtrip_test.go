package table_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/heed-np/heed/table"
)

// A framed column is what a data frame library wrote.
type framed struct {
	Kind             string
	Values           []any
	Refused, Guessed bool
}

func (f framed) format() table.Format {
	if f.Kind == "duration" {
		return duration
	}
	return table.Format{Kind: table.Kind(f.Kind)}
}

// check reads a column, and reports how it differs from what was written.
func (f framed) check(data *table.Table, name string) error {
	c, err := data.Column(name)
	if err != nil || f.Kind == "unknown" {
		return err
	}
	values := make([]float64, c.Len())
	if f.Kind != "label" {
		if values, err = c.Floats(f.format()); err != nil || f.Refused {
			return err
		}
	}
	if got, err := c.Infer(); f.Guessed && (got.Kind != f.format().Kind || got.Duration != f.format().Duration) {
		return fmt.Errorf("it is taken for a %v (%v)", got, err)
	}
	for row, want := range f.Values {
		same := c.Label(row) == ""
		switch want := want.(type) {
		case string:
			same = strings.EqualFold(c.Label(row), want)
		case float64:
			same = math.Abs(values[row]-want) < 1e-6
		}
		if !same {
			return fmt.Errorf("%q is read as %v, not %v", c.Text(row), values[row], want)
		}
	}
	return nil
}

// TestRoundTrip reads what pandas, polars and pyarrow write, and has them join the output to it.
func TestRoundTrip(t *testing.T) {
	python, dir := os.Getenv("HEED_FRAMES_PYTHON"), t.TempDir()
	if python == "" {
		t.Skip("HEED_FRAMES_PYTHON does not name the Python of roundtrip/environment.yml")
	}
	run := func(step string) {
		out, err := exec.CommandContext(t.Context(), python, filepath.Join("roundtrip", "roundtrip_test.py"), step, dir).CombinedOutput()
		if t.Logf("%s", out); err != nil {
			t.Fatal(step, err)
		}
	}
	run("write")
	var files map[string]map[string]framed
	must(0, json.Unmarshal(must(os.ReadFile(filepath.Join(dir, "columns.json"))), &files))
	read, refused := 0, 0
	for file, columns := range files {
		path := filepath.Join(dir, file)
		data := must(table.Read(path))
		for name, f := range columns {
			if err := f.check(data, name); f.Refused {
				wantError(t, err, fmt.Sprintf("%q", name))
				refused++
			} else if read++; err != nil {
				t.Errorf("%s, %s: %v", file, name, err)
			}
		}
		// Columns pass through both as a model's own and as others.
		for _, ext := range []string{".csv", ".jsonl", ".xlsx", ".parquet"} {
			must(0, data.Write(path+".others"+ext))
			must(0, table.WriteWith(path+".own"+ext, func(w *table.Writer) error {
				for name, f := range columns {
					if !f.Refused {
						w.Declare(name, f.format())
					}
				}
				return w.Write(data)
			}))
		}
	}
	t.Logf("%d files: %d columns read, %d refused", len(files), read, refused)
	run("join")
}
