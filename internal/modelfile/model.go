// Package modelfile reads and writes models and checkpoints. Each is one safetensors file whose
// metadata holds a format version and a checksum, and whose bytes depend on nothing but its contents.
package modelfile

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/model"
	"github.com/heed-np/heed/internal/nn"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/internal/score"
	"github.com/heed-np/heed/internal/task"
)

const modelFormat = "heed"

// maxMembers is well above what training makes.
const maxMembers = 256

// Model is the part of a model file that predicts.
type Model struct {
	Schema   *schema.Schema
	Ensemble *ensemble.Ensemble
	// Onward, if set, is the model of series that forecasts past the last date of training.
	Onward *Model
	// Version is the format that it was read from, or 0.
	Version int
}

// member is what the metadata holds of one network.
type member struct {
	Settings model.Settings `json:"settings"`
	Share    float32        `json:"share"`
	// Shape and Scaling are absent from format 1, where all networks read the model's own units.
	Shape   *task.Shape   `json:"shape,omitempty"`
	Scaling *task.Scaling `json:"scaling,omitempty"`
}

// onward begins the names of the tensors and metadata of Model.Onward.
const onward = "onward."

func tensorName(prefix string, member int, param string) string {
	return fmt.Sprintf("%smember.%d.%s", prefix, member, param)
}

var errNotFinite = errors.New("a weight is not a finite number")

func finite(v float32) bool { return v-v == 0 }

// Encode returns the file's bytes. The settings of training and its scores are stored as JSON.
func (m *Model) Encode(training, scores any) ([]byte, error) {
	c := container{metadata: map[string]string{}}
	err := cmp.Or(c.store(record(training, scores)), m.addTo(&c, ""))
	if err == nil && m.Onward != nil {
		err = m.Onward.addTo(&c, onward)
	}
	if err != nil {
		return nil, err
	}
	return c.encode(modelFormat)
}

// addTo stores the columns and networks, under names with a prefix.
func (m *Model) addTo(c *container, prefix string) error {
	var members []member
	for i, e := range m.Ensemble.Networks() {
		if members = append(members, member{Settings: e.Settings, Share: m.Ensemble.Shares[i]}); e.Scaling.Outputs != nil {
			members[i].Shape, members[i].Scaling = e.Shape, &e.Scaling
		}
		for _, p := range e.Layout.Params {
			weights := p.In(e.Weights)
			if slices.ContainsFunc(weights, func(v float32) bool { return !finite(v) }) {
				return errNotFinite
			}
			data, err := binary.Append(nil, binary.LittleEndian, weights)
			if err != nil {
				return err
			}
			c.tensors = append(c.tensors, tensor{tensorName(prefix, i, p.Name), "F32", []int{p.Rows, p.Cols}, data})
		}
	}
	return c.store(sections(prefix, m.Schema, &members, &m.Ensemble.Calibration))
}

func (c *container) store(sections map[string]any) error {
	for key, value := range sections {
		text, err := json.Marshal(value)
		if err != nil {
			return fmt.Errorf("storing the model's %s: %w", key, err)
		}
		c.metadata[key] = string(text)
	}
	return nil
}

func (s *stored) load(sections map[string]any) error {
	for key, value := range sections {
		if err := json.Unmarshal([]byte(s.metadata[key]), value); err != nil {
			return fmt.Errorf("its %s: %w", key, err)
		}
	}
	return nil
}

// sections and record name the parts of the metadata that are JSON.
func sections(prefix string, s *schema.Schema, members *[]member, calibration *[]score.Calibration) map[string]any {
	return map[string]any{prefix + "columns": s, prefix + "members": members, prefix + "calibration": calibration}
}

func record(training, scores any) map[string]any {
	return map[string]any{"training": training, "scores": scores}
}

// Read reads a model, and decodes into training and scores what Encode was given for them.
func Read(r io.Reader, training, scores any) (*Model, error) {
	s, err := read(r, modelFormat)
	if err != nil {
		return nil, err
	}
	m, err := s.model(training, scores)
	if err != nil {
		return nil, fmt.Errorf("%w: %v", ErrAltered, err)
	}
	return m, nil
}

func (s *stored) model(training, scores any) (*Model, error) {
	m, tensors, err := s.part("")
	if err := cmp.Or(err, s.load(record(training, scores))); err != nil {
		return nil, err
	}
	if _, ok := s.metadata[onward+"columns"]; ok {
		more := 0
		if m.Onward, more, err = s.part(onward); err != nil {
			return nil, err
		}
		tensors, err = tensors+more, m.Schema.CheckOnward(m.Onward.Schema)
	}
	if tensors != len(s.entries) {
		return nil, errors.New("it has tensors that its networks do not use")
	}
	return m, err
}

// part returns the model whose names have a prefix, and how many tensors it read.
func (s *stored) part(prefix string) (_ *Model, tensors int, _ error) {
	columns := &schema.Schema{}
	e := &ensemble.Ensemble{Shape: &columns.Shape}
	var members []member
	if err := s.load(sections(prefix, columns, &members, &e.Calibration)); err != nil {
		return nil, 0, err
	}
	if s.version == 1 {
		columns.FromFormat1()
	}
	if err := cmp.Or(columns.Check(), columns.Shape.Knots.Check(len(columns.Shape.Inputs))); err != nil {
		return nil, 0, err
	}
	if len(members) == 0 && len(s.entries) == 0 && columns.Population != nil && columns.Population.Tasks == 1 {
		e.Add(&ensemble.Process{Shape: e.Shape}, 1) // the model of one task has no weights
	} else if len(members) == 0 || len(members) > maxMembers {
		return nil, 0, errors.New("it has no networks, or too many")
	}
	room := len(s.data) / 4
	for i, stored := range members {
		m, err := stored.build(e.Shape)
		if err != nil {
			return nil, 0, err
		}
		// Weights are allocated only if the file is large enough to hold them.
		held := s.held(m.Layout)
		if room -= held.Count(); room < 0 {
			return nil, 0, errors.New("it has fewer weights than its networks need")
		}
		if m.Weights, err = s.weights(held, prefix, i); err != nil {
			return nil, 0, err
		}
		e.Members, e.Shares, tensors = append(e.Members, m), append(e.Shares, stored.Share), tensors+len(held.Params)
	}
	return &Model{Schema: columns, Ensemble: e, Version: s.version}, tensors, e.Check()
}

// build returns the member's network, with no weights yet, for a model of some shape.
func (m *member) build(shape *task.Shape) (*ensemble.Network, error) {
	if m.Scaling == nil || m.Shape == nil {
		return ensemble.NewNetwork(m.Settings, shape)
	}
	if err := cmp.Or(m.Scaling.Check(shape), m.Scaling.Check(m.Shape)); err != nil {
		return nil, err
	}
	m.Shape.Labels = shape.Labels
	n, err := ensemble.NewNetwork(m.Settings, m.Shape)
	if err == nil {
		n.Scaling = *m.Scaling
	}
	return n, err
}

// held returns a layout with only the parameters that the file holds; the rest are 0. Format 1 had the degrees
// of freedom that 0 stands for, and trained on the NLL alone.
func (s *stored) held(layout nn.Layout) nn.Layout {
	layout.Params = slices.DeleteFunc(slices.Clone(layout.Params), func(p *nn.Param) bool {
		return s.version == 1 && (strings.HasSuffix(p.Name, ".freedom") || p.Name == "objective.unit")
	})
	return layout
}

// weights returns those of the member at a place in the file.
func (s *stored) weights(layout nn.Layout, prefix string, place int) ([]float32, error) {
	all := make([]float32, layout.Size)
	for _, p := range layout.Params {
		name, weights := tensorName(prefix, place, p.Name), p.In(all)
		data, err := s.bytes(name, "F32")
		if err != nil {
			return nil, err
		}
		if len(data) != 4*len(weights) || !slices.Equal(s.entries[name].Shape, []int{p.Rows, p.Cols}) {
			return nil, fmt.Errorf("the tensor %q has the wrong shape", name)
		}
		for i := range weights {
			if weights[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:])); !finite(weights[i]) {
				return nil, errNotFinite
			}
		}
	}
	return all, nil
}
