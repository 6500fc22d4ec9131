package train_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/heed-np/heed/internal/cpu"
	"github.com/heed-np/heed/internal/model"
	"github.com/heed-np/heed/internal/nn"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/task"
	"github.com/heed-np/heed/internal/train"
)

// workload is a model with its default settings, on random tasks of one size.
type workload struct {
	name                                     string
	inputs, outputs, batch, context, targets int
}

func (w workload) String() string {
	return fmt.Sprintf("%s/%dd/%dx%d+%d", w.name, w.inputs, w.batch, w.context, w.targets)
}

func (w workload) Draw(e *task.Episode, rng *rand.Rand) {
	e.Reset()
	fill := func(p *task.Points, rows int) {
		for p.Rows = 0; p.Rows < rows; p.Rows++ {
			for range w.outputs {
				p.Y = append(p.Y, 4*rng.Float32()-2)
			}
			for range w.inputs {
				p.X = append(p.X, 4*rng.Float32()-2)
			}
		}
	}
	fill(&e.Context, w.context)
	fill(&e.Target, w.targets)
}

func cpuPool() *train.Pool { return train.NewPool(func() ops.Backend { return cpu.NewTraining() }) }

func (w workload) job(t testing.TB, threads int, backends *train.Pool) train.Job {
	shape := task.Bare(w.inputs, w.outputs)
	for i := range shape.Inputs {
		shape.Inputs[i].Low, shape.Inputs[i].High = -2, 2
	}
	settings, err := model.Defaults(w.name)
	if err != nil {
		t.Fatal(err)
	}
	network, err := model.New(settings, &shape)
	if err != nil {
		t.Fatal(err)
	}
	return train.Job{
		Network: network, Layout: nn.Lay(network), Shape: &shape, Source: w, Batch: w.batch, Threads: threads,
		Optimiser: train.Optimiser{Rate: 1e-4, Muon: w.name == "hybrid"}, Backends: backends,
	}
}

func advance(t testing.TB, trainer *train.Trainer, steps int) {
	for range steps {
		if err := trainer.Advance(1000); err != nil {
			t.Fatal(err)
		}
	}
}

// warmStep returns a function that takes one step of a trainer whose buffers have grown to size.
func (w workload) warmStep(t testing.TB, threads int) func() {
	trainer := train.New(w.job(t, threads, cpuPool()))
	t.Cleanup(trainer.Close)
	advance(t, trainer, 2)
	return func() { advance(t, trainer, 1) }
}

func TestNoModelAllocatesInAWarmStep(t *testing.T) {
	for _, name := range model.Names() {
		if allocations := testing.AllocsPerRun(2, workload{name, 1, 1, 2, 5, 3}.warmStep(t, 1)); allocations > 0 {
			t.Errorf("%s makes %v allocations", name, allocations)
		}
	}
}

// BenchmarkStep uses as many threads as -cpu gives. The quickest step is the one that other programs
// on the machine disturbed least.
func BenchmarkStep(b *testing.B) {
	for _, w := range []workload{
		{"hybrid", 1, 1, 16, 25, 13}, {"hybrid", 8, 1, 16, 25, 13}, {"hybrid", 3, 1, 16, 100, 48},
		{"npsa", 1, 1, 100, 24, 13}, {"npsa", 1, 1, 4, 8, 4}, {"npsa", 2, 1, 8, 200, 150},
		{"tnp", 1, 1, 16, 25, 13},
	} {
		b.Run(w.String(), func(b *testing.B) {
			step, best := w.warmStep(b, runtime.GOMAXPROCS(0)), time.Hour
			b.ReportAllocs()
			for b.Loop() {
				start := time.Now()
				step()
				best = min(best, time.Since(start))
			}
			b.ReportMetric(float64(best)/1e3, "best-µs")
		})
	}
}
