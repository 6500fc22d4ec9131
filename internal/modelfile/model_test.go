package modelfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/nlpodyssey/safetensors"

	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/model"
	"github.com/heed-np/heed/internal/predict"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/internal/score"
	"github.com/heed-np/heed/table"
)

const rows = "id,x,kind,y\n1,1,a,1\n1,2,b,2\n2,,a,3\n2,3,b,5\n"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// tiny returns an untrained model of the named kind.
func tiny(name string) *Model {
	s, d, err := schema.Learn(must(table.ReadFrom(strings.NewReader(rows), "rows")), schema.Roles{Task: []string{"id"}, X: []string{"x", "kind"}, Y: []string{"y"}})
	if err != nil {
		panic(err)
	}
	settings := must(model.Defaults(name))
	settings.Width, settings.Heads, settings.Layers = 4, 2, 1
	m := must(ensemble.NewNetwork(settings, &s.Shape))
	m.Weights = m.Layout.Start(1)
	_, m.Scaling = s.Refit(d)
	return &Model{Schema: s, Ensemble: &ensemble.Ensemble{Shape: &s.Shape, Members: []ensemble.Member{m}, Shares: []float32{1}, Calibration: make([]score.Calibration, 1)}}
}

func encode(m *Model) []byte { return must(m.Encode("training", "scores")) }

func load(file []byte) (*Model, error) { return Read(bytes.NewReader(file), new(string), new(string)) }

// edited returns the file with a change to its header, and with a checksum to match.
func edited(file []byte, from, to string) []byte {
	out := bytes.Replace(file, []byte(from), []byte(to), 1)
	binary.LittleEndian.PutUint64(out, binary.LittleEndian.Uint64(file)+uint64(len(out)-len(file)))
	seal(out)
	return out
}

func TestAnOutsideReaderOpensIt(t *testing.T) {
	m := tiny("hybrid")
	file := must(safetensors.Deserialize(encode(m)))
	member := m.Ensemble.Networks()[0]
	for _, p := range member.Layout.Params {
		view, ok := file.Tensor("member.0." + p.Name)
		want := must(binary.Append(nil, binary.LittleEndian, p.In(member.Weights)))
		if !ok || view.DType() != safetensors.F32 || !slices.Equal(view.Shape(), []uint64{uint64(p.Rows), uint64(p.Cols)}) || !bytes.Equal(view.Data(), want) {
			t.Errorf("%s differs", p.Name)
		}
	}
}

func TestEveryCutAndEveryChangedByteIsCaught(t *testing.T) {
	file := encode(tiny("gp"))
	for n := lengthBytes + 1; n < len(file); n++ {
		if _, err := load(file[:n]); !errors.Is(err, ErrTruncated) {
			t.Fatalf("cut to %d bytes: %v", n, err)
		}
	}
	weights := lengthBytes + int(binary.LittleEndian.Uint64(file))
	for i := range file {
		changed := slices.Clone(file)
		changed[i] ^= 1
		if _, err := load(changed); err == nil || i >= weights && !errors.Is(err, ErrAltered) {
			t.Fatalf("byte %d changed: %v", i, err)
		}
	}
}

func TestAModelOfSeriesMustHaveTheSameColumns(t *testing.T) {
	m := tiny("gp")
	m.Onward = tiny("gp")
	if _, err := load(encode(m)); !errors.Is(err, ErrAltered) || !strings.Contains(err.Error(), "other columns") {
		t.Errorf("the error is %v", err)
	}
}

func TestUnfitFilesSayWhich(t *testing.T) {
	file := encode(tiny("npsa"))
	foreign := must(safetensors.Serialize(map[string]safetensors.TensorView{"w": must(safetensors.NewTensorView(safetensors.U8, []uint64{1}, []byte{1}))}, nil))
	notANumber := slices.Clone(file)
	binary.LittleEndian.PutUint32(notANumber[len(file)-4:], math.Float32bits(float32(math.NaN())))
	seal(notANumber)
	for name, c := range map[string]struct {
		file []byte
		want error
	}{
		"empty":             {nil, ErrForeign},
		"a table":           {[]byte(rows), ErrForeign},
		"other safetensors": {foreign, ErrForeign},
		"newer":             {edited(file, `"format_version":"2"`, `"format_version":"3"`), ErrNewer},
		"extra bytes":       {append(slices.Clone(file), 0), ErrAltered},
		"a NaN weight":      {notANumber, ErrAltered},
		"a vast network":    {edited(file, `\"width\":4,\"heads\":2,\"layers\":1`, `\"width\":1024,\"heads\":32,\"layers\":24`), ErrAltered},
		"a vast header":     {append(binary.LittleEndian.AppendUint64(nil, MaxHeaderBytes), file[lengthBytes:]...), ErrTruncated},
		"a vast tensor":     {edited(file, `"data_offsets":[0,`, `"data_offsets":[0,99999999`), ErrTruncated},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := load(c.file)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, c.want) || allocated > 1<<20 {
			t.Errorf("%s: %v, after allocating %d bytes", name, err, allocated)
		}
	}
}

func TestNaNIsNeverSaved(t *testing.T) {
	m := tiny("gp")
	m.Ensemble.Networks()[0].Weights[0] = float32(math.NaN())
	if _, err := m.Encode(nil, nil); !errors.Is(err, errNotFinite) {
		t.Errorf("the error is %v", err)
	}
}

// FuzzRead changes the header and mends its length and the checksum, so that every later check is
// reached. Whatever loads must then predict.
func FuzzRead(f *testing.F) {
	var weights [][]byte
	for i, name := range []string{"gp", "hybrid", "npsa", "banp"} {
		file := encode(tiny(name))
		end := lengthBytes + binary.LittleEndian.Uint64(file)
		weights = append(weights, file[end:])
		f.Add(file[lengthBytes:end], uint8(i))
	}
	data := must(table.ReadFrom(strings.NewReader(rows), "rows"))
	f.Fuzz(func(t *testing.T, header []byte, which uint8) {
		_, _ = load(header) // as a whole file, it must not panic either
		file := slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header, weights[int(which)%len(weights)])
		seal(file)
		m, err := load(file)
		if err != nil {
			return
		}
		tabulator, err := predict.New(m.Schema, m.Ensemble).Tabulator(data, predict.TableOptions{})
		if err != nil {
			return
		}
		if out, err := tabulator.Tabulate(t.Context(), data); err == nil && out[0].Len() != data.Len() {
			t.Errorf("%d predictions of %d rows", out[0].Len(), data.Len())
		}
	})
}
