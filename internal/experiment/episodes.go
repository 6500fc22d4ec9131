package experiment

import (
	"hash/fnv"
	"math/rand/v2"

	"github.com/heed-np/heed/internal/fit"
	"github.com/heed-np/heed/internal/task"
	"github.com/heed-np/heed/internal/train"
)

// source makes a function a train.Source.
type source func(e *task.Episode, rng *rand.Rand)

func (s source) Draw(e *task.Episode, rng *rand.Rand) { s(e, rng) }

// stream returns the randomness behind a named set of data. It is the same for every model and seed.
func stream(name string) *rand.Rand {
	hash := fnv.New64a()
	hash.Write([]byte(name))
	return rand.New(rand.NewPCG(hash.Sum64(), 0))
}

// testName returns the name of a simulated test. Under Validate it is another, and so are its data.
func testName(o *Options, name string) string {
	if o.Validate {
		return "validation-" + name
	}
	return name
}

// sizes is a protocol's numbers of points: m of context, and from least to total - m further ones.
type sizes struct {
	context      task.Range
	least, total int
}

// rest has all the points that are not in the context as targets.
func rest(low, high int) sizes { return sizes{context: task.Range{Min: low, Max: high}} }

func (s sizes) draw(rng *rand.Rand, rows int) (context, targets int) {
	context = s.context.Draw(rng, rows-1)
	if s.total == 0 {
		return context, rows - context
	}
	return context, task.Range{Min: s.least, Max: s.total - context}.Draw(rng, rows-context)
}

// split makes e a random episode of a task.
func (s sizes) split(e *task.Episode, p task.Points, rng *rand.Rand) {
	context, targets := s.draw(rng, p.Rows)
	splitter := task.Splitter{Context: task.Range{Min: context, Max: context}, Target: task.Range{Min: targets, Max: targets}}
	splitter.Split(e, p, rng)
}

// from returns the source of episodes of some tasks.
func (s sizes) from(tasks []task.Points) source {
	return func(e *task.Episode, rng *rand.Rand) { s.split(e, tasks[rng.IntN(len(tasks))], rng) }
}

// repeat returns n results of a function.
func repeat[T any](n int, next func(i int) T) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = next(i)
	}
	return all
}

// fixed returns n episodes that depend only on the name of their stream.
func fixed(name string, n int, s source) []task.Episode {
	rng := stream(name)
	return repeat(n, func(int) (e task.Episode) {
		s(&e, rng)
		return e
	})
}

// appendCurve adds points of one input, with a column of values for each output.
func appendCurve(p *task.Points, x []float64, outputs ...[]float64) {
	for i := range x {
		p.Rows, p.X = p.Rows+1, append(p.X, float32(x[i]))
		for _, y := range outputs {
			p.Y = append(p.Y, float32(y[i]))
		}
	}
}

// generated returns the data of a source. Models that stop or calibrate by held-out episodes do so by
// those of heldOut.
func generated(shape task.Shape, training, heldOut train.Source) *fit.Generator {
	return &fit.Generator{Points: shape, Source: training, HeldOut: heldOut}
}
