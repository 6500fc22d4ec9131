package heed

import (
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/heed-np/heed/internal/atomicfile"
	"github.com/heed-np/heed/internal/modelfile"
	"github.com/heed-np/heed/internal/predict"
	"github.com/heed-np/heed/internal/schema"
)

// A Model is what training learnt. It comes from [Train] or [Load], never changes, and is safe for
// concurrent use.
type Model struct {
	file      *modelfile.Model
	predictor *predict.Model
	training  Training
	scores    *Evaluation

	// The rest is known only to a model fresh from training.
	warnings   []Warning
	checkpoint string
}

func newModel(file *modelfile.Model, training Training, scores *Evaluation) *Model {
	m := &Model{file: file, predictor: predict.New(file.Schema, file.Ensemble), training: training, scores: scores}
	if o := file.Onward; o != nil {
		m.predictor.Onward = predict.New(o.Schema, o.Ensemble)
	}
	return m
}

// The ways in which a model file can be unfit, for [errors.Is].
var (
	ErrForeignFile   = modelfile.ErrForeign
	ErrTruncatedFile = modelfile.ErrTruncated
	ErrAlteredFile   = modelfile.ErrAltered
	ErrNewerFile     = modelfile.ErrNewer
)

// Load reads a model file.
func Load(path string) (*Model, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	m, err := LoadFrom(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// LoadFrom reads a model from r, such as a file that is embedded in a program.
func LoadFrom(r io.Reader) (*Model, error) {
	training, scores := Training{}, &Evaluation{}
	file, err := modelfile.Read(r, &training, scores)
	if err != nil {
		return nil, err
	}
	return newModel(file, training, scores), nil
}

// Save writes the model to a file. An old file at path is replaced whole or not at all. Once the
// model is safe, the checkpoint of its training is removed.
func (m *Model) Save(path string) error {
	err := atomicfile.Write(path, func(w io.Writer) error {
		_, err := m.WriteTo(w)
		return err
	})
	if err == nil && m.checkpoint != "" && m.checkpoint != path {
		os.Remove(m.checkpoint) // a short run has none
	}
	return err
}

// Warnings returns those of training. A loaded model has none.
func (m *Model) Warnings() []Warning { return slices.Clone(m.warnings) }

// WriteTo writes the model to w, and returns the number of bytes.
func (m *Model) WriteTo(w io.Writer) (int64, error) {
	data, err := m.file.Encode(m.training, m.scores)
	if err != nil {
		return 0, err
	}
	n, err := w.Write(data)
	return int64(n), err
}

// Task returns the names of the task columns.
func (m *Model) Task() []string { return m.file.Schema.Names(schema.TaskID) }

// X returns the names of the x columns.
func (m *Model) X() []string { return m.file.Schema.Names(schema.Known) }

// Y returns the names of the y columns.
func (m *Model) Y() []string { return m.file.Schema.Names(schema.Output) }

// Columns returns the names of all columns that the model reads: task, x, y, and any that only
// a context needs, which are past inputs, events and marks of censoring.
func (m *Model) Columns() []string {
	return m.file.Schema.Names(schema.TaskID, schema.Known, schema.Output, schema.Measured, schema.Given, schema.Flag)
}
