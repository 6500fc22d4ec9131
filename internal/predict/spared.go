package predict

import (
	"math"
	"slices"
	"sync"

	"github.com/heed-np/heed/internal/dist"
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

// part returns the rows that are spared for the check, or the rest.
func (g *Guarded) part(spared bool) task.Points {
	const stride = 4
	return pick(g.rows, slices.DeleteFunc(schema.AllRows(g.rows.Rows), func(row int32) bool { return (row%stride == stride/2) != spared }))
}

// sketchRows sketches the rows, and returns their check. A second thread meanwhile starts on that, but goes no
// further than the first member, since the rows may yet change.
func (g *Guarded) sketchRows() (check func() []float32) {
	rest := sync.OnceValue(func() *framed { return sketch(g.ensemble, g.part(false)) })
	check = sync.OnceValue(func() []float32 { return g.lacking(rest) })
	var meanwhile sync.WaitGroup
	if g.Threads > 1 && g.unfamiliar() != nil {
		meanwhile.Go(func() {
			if rest(); len(g.ensemble.Members) == 1 {
				check()
			}
		})
	}
	g.framed = sketch(g.ensemble, g.rows)
	meanwhile.Wait()
	return check
}

// lacking checks an unfamiliar context, on which networks grow too sure. The rest predict the spared rows.
// It returns, for each output, the deviation that their 90% intervals lack.
func (g *Guarded) lacking(sketchRest func() *framed) []float32 {
	// So many spared rows settle the coverage to under three points.
	const enoughRows, pieceRows, z90 = 128, 64, 1.645
	unfamiliar, outputs := g.unfamiliar(), len(g.ensemble.Shape.Outputs)
	if unfamiliar == nil {
		return nil
	}
	rest, spared := sketchRest(), g.part(true)
	spared = pick(spared, dist.Spread(spared.Rows, enoughRows))
	rest.Complete(g.Threads)
	pieces := make([]ensemble.Predictions, (spared.Rows+pieceRows-1)/pieceRows)
	parallel.For(len(pieces), g.Threads, func(i int) {
		rest.predict(&pieces[i], spared.Slice(i*pieceRows, min((i+1)*pieceRows, spared.Rows)))
	})
	deviations := make([]float32, outputs)
	for _, output := range unfamiliar {
		var variances []float64
		for row := range spared.Rows {
			if y := spared.Y[row*outputs+output]; task.Seen(y) {
				mean, sd := pieces[row/pieceRows].At(row%pieceRows, output).Moments()
				variances = append(variances, math.Pow((spared.Nearest(row*outputs+output, mean)-mean)/z90, 2)-sd*sd)
			}
		}
		if slices.Sort(variances); len(variances) > 0 {
			deviations[output] = float32(math.Sqrt(max(variances[len(variances)*9/10], 0)))
		}
	}
	return deviations
}
