package train

import (
	"slices"

	"github.com/heed-np/heed/internal/cpu"
	"github.com/heed-np/heed/internal/model"
	"github.com/heed-np/heed/internal/nn"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/task"
)

// Bytes estimates the memory of training on the CPU, from shapes alone: that of a trainer with one
// thread, and that of a back end once it has run episodes of these sizes. Each further thread of a
// trainer adds a fifth to perNetwork.
func Bytes(network model.Model, layout nn.Layout, shape *task.Shape, contextRows, targetRows int) (perNetwork, perThread int64) {
	const copies = 5 // the weights, their average, their gradient and its two moments
	var batch task.Batch
	batch.Reset(shape)
	episode := task.Episode{Context: blankPoints(shape, contextRows), Target: blankPoints(shape, targetRows)}
	rows := max(contextRows+targetRows, 1)
	for range max((cpu.New().PreferredRows()+rows/2)/rows, 1) {
		batch.Add(&episode, 0)
	}
	// Regression records hundreds of nodes for each output. Growing to that many leaves much garbage.
	g := &ops.Graph{Nodes: make([]ops.Node, 0, 600*len(shape.Outputs))}
	network.Loss(g, &model.Encoding{Context: &batch.Context, Random: batch.Random()}, &batch)
	return copies * 4 * int64(layout.Size), cpu.DifferentiateBytes(g)
}

// blankPoints returns points that span the range of each input, which sets the size of convcnp's grid.
func blankPoints(shape *task.Shape, rows int) task.Points {
	var ends []float32
	for _, input := range shape.Inputs {
		ends = append(ends, input.Low)
	}
	for _, input := range shape.Inputs {
		ends = append(ends, input.High)
	}
	return task.Points{
		Rows: rows, X: slices.Repeat(ends, (rows+1)/2)[:rows*len(shape.Inputs)],
		Labels: make([]int32, rows*len(shape.Labels)), Y: make([]float32, rows*len(shape.Outputs)),
	}
}
