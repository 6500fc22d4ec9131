package train_test

import (
	"runtime"
	"slices"
	"testing"

	"github.com/heed-np/heed/internal/cpu"
	"github.com/heed-np/heed/internal/model"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/train"
)

func heapBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestBytesAgreesWithMeasuredMemory(t *testing.T) {
	workloads := []workload{{"hybrid", 1, 16, 16, 24, 8}, {"hybrid", 8, 1, 1, 400, 100}, {"tnp", 2, 1, 1, 400, 100}, {"npsa", 2, 3, 1, 400, 100}}
	for _, name := range model.Names() {
		workloads = append(workloads, workload{name, 1, 1, 16, 24, 8}, workload{name, 1, 2, 1, 200, 56})
	}
	for _, w := range workloads {
		job := w.job(t, 1, cpuPool())
		job.Optimiser.Average = 0.1
		perNetwork, perThread := train.Bytes(job.Network, job.Layout, job.Shape, w.context, w.targets)

		start := heapBytes()
		trainer := train.New(job)
		built := heapBytes()
		advance(t, trainer, 3)
		state, backend := built-start, heapBytes()-built
		trainer.Close()

		const overhead = 100_000
		for _, c := range [][2]int64{{perNetwork, state}, {perThread, backend}} {
			if miss := c[0] - c[1]; max(miss, -miss) > c[1]*3/10+overhead {
				t.Errorf("%v: the estimate is %d bytes, and %d are used", w, c[0], c[1])
			}
		}
		t.Logf("%v: %.2f of the state, %.2f of the back end's %d bytes", w, float64(perNetwork)/float64(state), float64(perThread)/float64(backend), backend)
	}
}

func TestTrainersShareBackendsAndKeepTheirResults(t *testing.T) {
	const threads = 2
	opened := 0
	shared := train.NewPool(func() ops.Backend {
		opened++
		return cpu.NewTraining()
	})
	var sharing, alone []*train.Trainer
	for _, name := range model.Names() {
		w := workload{name, 1, 1, 4, 40, 3}
		sharing, alone = append(sharing, train.New(w.job(t, threads, shared))), append(alone, train.New(w.job(t, threads, cpuPool())))
	}
	for range 3 {
		for _, trainer := range slices.Concat(sharing, alone) {
			advance(t, trainer, 1)
		}
	}
	for i, name := range model.Names() {
		if !slices.Equal(sharing[i].Weights, alone[i].Weights) {
			t.Errorf("sharing changes the weights of %s", name)
		}
		if allocations := testing.AllocsPerRun(2, func() {
			advance(t, sharing[i], 1)
			advance(t, sharing[0], 1)
		}); allocations > 0 {
			t.Errorf("taking turns with %s makes %v allocations", name, allocations)
		}
		defer sharing[i].Close()
		defer alone[i].Close()
	}
	if opened != threads {
		t.Errorf("%d back ends serve %d threads", opened, threads)
	}
}
