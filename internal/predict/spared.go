package predict

import (
	"math"
	"slices"
	"sync"

	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/parallel"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/internal/task"
)

// unfamiliar lists the outputs with far more readings than any context that calibration saw.
func (g *Guarded) unfamiliar() (outputs []int) {
	const leastRows = 64
	readings := g.rows.Readings(len(g.ensemble.Shape.Outputs))
	for output, c := range g.ensemble.Calibration {
		if readings[output] >= max(leastRows, 2*c.MaxContext) {
			outputs = append(outputs, output)
		}
	}
	return outputs
}

// part returns the rows that checkOnSpared spares, or the rest.
func (g *Guarded) part(spared bool) task.Points {
	const stride = 4
	return pick(g.rows, slices.DeleteFunc(schema.AllRows(g.rows.Rows), func(row int32) bool { return (row%stride == stride/2) != spared }))
}

// sketchRows sketches the rows. The function that it returns sketches those that are not spared, unless a
// second thread has done that meanwhile.
func (g *Guarded) sketchRows() (rest func() *framed) {
	rest = sync.OnceValue(func() *framed { return sketch(g.ensemble, g.part(false)) })
	var meanwhile sync.WaitGroup
	if g.Threads > 1 && g.unfamiliar() != nil {
		meanwhile.Go(func() { rest() })
	}
	g.framed = sketch(g.ensemble, g.rows)
	meanwhile.Wait()
	return rest
}

// checkOnSpared guards an unfamiliar context, on which networks grow too sure. The rest predict some of its
// rows, and what deviation their 90% intervals lack is added.
func (g *Guarded) checkOnSpared(sketchRest func() *framed) {
	const pieceRows, z90 = 64, 1.645
	unfamiliar, outputs := g.unfamiliar(), len(g.framed.frames)
	if unfamiliar == nil {
		return
	}
	rest, spared := sketchRest(), g.part(true)
	rest.Complete(g.Threads)
	pieces := make([]ensemble.Predictions, (spared.Rows+pieceRows-1)/pieceRows)
	parallel.For(len(pieces), g.Threads, func(i int) {
		rest.predict(&pieces[i], spared.Slice(i*pieceRows, min((i+1)*pieceRows, spared.Rows)))
	})
	for _, output := range unfamiliar {
		var lacking []float64
		for row := range spared.Rows {
			if y := spared.Y[row*outputs+output]; task.Seen(y) {
				mean, sd := pieces[row/pieceRows].At(row%pieceRows, output).Moments()
				lacking = append(lacking, math.Pow((spared.Nearest(row*outputs+output, mean)-mean)/z90, 2)-sd*sd)
			}
		}
		if slices.Sort(lacking); len(lacking) > 0 {
			g.framed.frames[output].unexplained = float32(math.Sqrt(max(lacking[len(lacking)*9/10], 0)))
		}
	}
}
