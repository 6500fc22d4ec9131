// Package nn holds layers and their parameters. A network is a struct of layers; one walk over it
// names its weights and lays them out in one flat buffer.
package nn

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"

	"github.com/heed-np/heed/internal/ops"
)

// Role tells an optimiser how to treat a parameter.
type Role uint8

// The roles.
const (
	Plain Role = iota
	// Hidden is a matrix between two wide layers, which Muon may train.
	Hidden
	// Direct is a setting or an embedding that the model uses as it is. It has further to travel than
	// one weight among many, and so learns faster.
	Direct
)

// Param is a matrix of weights. One with no elements is left out of the layout.
type Param struct {
	ops.Param
	Name string
	Role Role
	// Start gives an element's first value; nil means zero.
	Start func(rng *rand.Rand, row, col int) float64
}

// NewParam returns a parameter that Lay has yet to place.
func NewParam(rows, cols int, role Role, start func(rng *rand.Rand, row, col int) float64) Param {
	return Param{Param: ops.Param{Rows: rows, Cols: cols}, Role: role, Start: start}
}

// On returns the parameter as a value of the graph.
func (p *Param) On(g *ops.Graph) ops.Value { return g.Weight(p.Param) }

// Uniform starts elements evenly within ±bound.
func Uniform(bound float64) func(*rand.Rand, int, int) float64 {
	return func(rng *rand.Rand, _, _ int) float64 { return bound * (2*rng.Float64() - 1) }
}

// Constant starts all elements at one value.
func Constant(value float64) func(*rand.Rand, int, int) float64 {
	return func(*rand.Rand, int, int) float64 { return value }
}

// Layout is a network's parameters in the order of the flat buffer.
type Layout struct {
	Params []*Param
	// Size is the buffer's length, with the padding that starts each parameter on a cache line.
	Size int
}

// Lay names and places every Param reached through the exported fields, slices, pointers and
// interfaces of a network, which must be a pointer. Names are lower-case paths: "decoder.0.weight".
// The tag stored gives a field the name that model files know it by.
func Lay(network any) Layout {
	var l Layout
	l.walk(reflect.ValueOf(network), "")
	return l
}

func (l *Layout) walk(v reflect.Value, path string) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		l.walk(v.Elem(), path)
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			l.walk(v.Index(i), fmt.Sprintf("%s.%d", path, i))
		}
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[Param]() {
			l.place(v.Addr().Interface().(*Param), path[1:])
			return
		}
		for field, value := range v.Fields() {
			if field.Anonymous {
				l.walk(value, path)
			} else if field.IsExported() {
				l.walk(value, path+"."+cmp.Or(field.Tag.Get("stored"), strings.ToLower(field.Name)))
			}
		}
	}
}

func (l *Layout) place(p *Param, name string) {
	if size := p.Rows * p.Cols; size > 0 {
		p.Name, p.Offset = name, l.Size
		l.Params = append(l.Params, p)
		l.Size += ops.Aligned(size)
	}
}

// Count returns the number of weights.
func (l Layout) Count() int {
	count := 0
	for _, p := range l.Params {
		count += p.Rows * p.Cols
	}
	return count
}

// Start returns the weights that training begins with.
func (l Layout) Start(seed uint64) []float32 {
	rng := rand.New(rand.NewPCG(seed, 0))
	weights := make([]float32, l.Size)
	for _, p := range l.Params {
		if p.Start == nil {
			continue
		}
		for i := range p.Rows * p.Cols {
			weights[p.Offset+i] = float32(p.Start(rng, i/p.Cols, i%p.Cols))
		}
	}
	return weights
}
