package modelfile

import (
	"bytes"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/task"
)

// knotted returns a model whose network has knots, in its own shape or else in that of the columns.
func knotted(ownShape bool) *Model {
	m := tiny("hybrid")
	old, shape := m.Ensemble.Networks()[0], &m.Schema.Shape
	if ownShape {
		shape = old.Scaling.Shape(shape)
	}
	shape.Knots = &task.Knots{Inputs: []int{0}, At: [][]float32{{-1}, {0.1}, {1}}}
	n := must(ensemble.NewNetwork(old.Settings, shape))
	if n.Weights = n.Layout.Start(1); ownShape {
		n.Scaling = old.Scaling
	}
	m.Ensemble.Members[0] = n
	return m
}

func TestKnotsSurviveTheFile(t *testing.T) {
	m := knotted(true)
	file := encode(m)
	loaded := must(load(file))
	at := task.Points{Rows: 1, X: make([]float32, len(m.Schema.Shape.Inputs)), Labels: []int32{1}}
	var want, got ensemble.Predictions
	m.Ensemble.Condition(task.Points{}).Predict(&want, at)
	loaded.Ensemble.Condition(task.Points{}).Predict(&got, at)
	if !reflect.DeepEqual(got.At(0, 0), want.At(0, 0)) {
		t.Errorf("it predicted %v, and once loaded %v", want.At(0, 0), got.At(0, 0))
	}
	if !bytes.Equal(encode(loaded), file) {
		t.Error("saving it again gives other bytes")
	}
}

func TestDamagedKnotsAreRefused(t *testing.T) {
	const sound = `[0],\"at\":[[-1],[0.1],[1]]`
	for _, ownShape := range []bool{true, false} {
		file := encode(knotted(ownShape))
		must(load(file))
		for name, change := range map[string][2]string{
			"unsorted":         {"[-1]", "[2]"},
			"a knot twice":     {"[0.1]", "[1]"},
			"an empty knot":    {"[-1]", "[]"},
			"a long knot":      {"[1]", "[1,2]"},
			"a knot lost":      {",[1]", ""},
			"no knots":         {"[[-1],[0.1],[1]]", "null"},
			"an unknown input": {"[0]", "[7]"},
		} {
			if _, err := load(edited(file, sound, strings.Replace(sound, change[0], change[1], 1))); !errors.Is(err, ErrAltered) {
				t.Errorf("%s, own shape %v: %v", name, ownShape, err)
			}
		}
	}
}
