//go:build unix

package main

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/heed-np/heed/internal/cpu"
	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/fit"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/parallel"
	"github.com/heed-np/heed/internal/simd"
	"github.com/heed-np/heed/internal/task"
	"github.com/heed-np/heed/internal/train"
)

func stepJob(model string, batch, context, targets, inputs int) job {
	return job{Kind: "step", Model: model, Batch: batch, Context: context, Targets: targets, Inputs: inputs}
}

// usualStep is at heed's default batch size.
func usualStep(model string) job { return stepJob(model, 16, 24, 13, 1) }

var paperStep = stepJob("npsa", 100, 24, 13, 1)

// asTrained returns a step at the precision that heed trains in on this processor.
func (j job) asTrained() job {
	j.BFloat16 = simd.BFloat16()
	return j
}

func (j job) String() string {
	text := fmt.Sprintf("`%s`, %d × (%d + %d)", j.Model, j.Batch, j.Context, j.Targets)
	if j.Inputs > 1 {
		text += fmt.Sprintf(", %d inputs", j.Inputs)
	}
	if j.BFloat16 {
		text += ", bfloat16"
	}
	return text
}

// trainer returns bursts of heed's training step, with the model's default settings.
func (b *bench) trainer(j job, threads int) contender {
	const batches, planned = 8, 1_000_000
	s, shape := must(fit.Defaults(j.Model)), task.Bare(j.Inputs, 1)
	m := must(ensemble.NewNetwork(s.Network, &shape))
	open := cpu.New
	if j.BFloat16 {
		open = cpu.NewTraining
	}
	t := train.New(train.Job{
		Network: m.Model, Layout: m.Layout, Shape: &shape, Source: newEpisodes(j, batches*j.Batch),
		Optimiser: s.Optimiser, Batch: j.Batch, Threads: threads, Backends: train.NewPool(func() ops.Backend { return open() }),
	})
	return b.repeat(func() {
		if check(t.Advance(planned)); t.Skipped > 0 {
			check(fmt.Errorf("%v: the loss is not a number", j))
		}
	})
}

func (b *bench) ours(j job) contender { return b.trainer(j, runtime.GOMAXPROCS(0)) }

// timeRun returns single runs of the heed command, with a value for the flag that ends the arguments.
func (b *bench) timeRun(args []string, value int) contender {
	return func() float64 { return b.measure(append(args, strconv.Itoa(value))...).Seconds }
}

// fastest returns the least time among the contenders that are present.
func fastest(seconds []float64) float64 {
	if present := slices.DeleteFunc(slices.Clone(seconds), func(s float64) bool { return s == 0 }); len(present) > 0 {
		return slices.Min(present)
	}
	return 0
}

// product times the commonest product of the paper's step, and sets that step's rate beside it.
func (b *bench) product() {
	const rows, width = 3700, 128
	threads, share := runtime.GOMAXPROCS(0), rows/runtime.GOMAXPROCS(0)
	// Threads meet once in many products, as in a step.
	const repeats = 16
	products := make([]simd.Product, threads)
	for i := range products {
		a, w := make([]float32, share*width), make([]float32, width*width)
		simd.Normal(a, 1)
		simd.Normal(w, 2)
		products[i] = simd.Product{M: share, N: width, K: width, A: a, ARow: width, ACol: 1, B: w, BRow: width, C: make([]float32, len(a)), CRow: width}
	}
	multiply := b.repeat(func() {
		parallel.For(threads, threads, func(i int) {
			for range repeats {
				simd.Gemm(&products[i])
			}
		})
	})
	j := job{Kind: "product", Targets: rows, Width: width}
	took := b.race(multiply, b.on(torch, j), b.on(jax, j), b.ours(paperStep))

	const flops = 2 * rows * width * width
	peak := float64(2*share*threads*width*width*repeats) / took[0]
	header("Work", "GFLOP/s", "Share of heed's product")
	rate := func(what string, rate float64) { row(what, digits(rate/1e9), percent(rate/peak)) }
	rate("heed, 3,700 × 128 × 128", peak)
	for i, name := range []string{"PyTorch", "JAX"} {
		if took[i+1] > 0 {
			rate(name+", the same product", flops/took[i+1])
		}
	}
	rate("heed's whole step of "+paperStep.String(), foldedFlops(paperStep)/took[3])
}

// foldedFlops counts the products of an npsa step as heed computes them. It leaves out those that are
// narrow or done once a task, so it errs low. A product's gradients cost twice as much as itself.
func foldedFlops(j job) float64 {
	const d, heads = 128, 8
	shown, all := j.Context, j.Context+j.Targets
	perContextPoint := 3*d*d + 2*heads*d*d    // the values' encoder; the heads' keys and values
	perPoint := (1+2+3)*d*d + 2*heads*shown*d // the embedding, the global encoder, the decoder; attention
	return 3 * 2 * float64(j.Batch*(shown*perContextPoint+all*perPoint))
}

func (b *bench) step() {
	header("Network, tasks × (context + further points)", "heed", "PyTorch", "PyTorch, malloc tuned", "torch.compile", "JAX", "Against the fastest")
	compare := func(what string, own, twin job) {
		var byJAX contender
		if !twin.BFloat16 || twin.Model == own.Model { // JAX 0.10's compiler aborts on heed's algebra in bfloat16.
			byJAX = b.on(jax, twin)
		}
		took := b.race(b.ours(own), b.on(torch, twin), b.on(tunedMalloc, twin), b.on(compile, twin), byJAX)
		row(what, duration(took[0]), duration(took[1]), duration(took[2]), duration(took[3]), duration(took[4]), lead(fastest(took[1:]), took[0]))
	}
	precisions := slices.Compact([]job{paperStep, paperStep.asTrained()})
	for _, j := range append(slices.Clone(precisions), usualStep("tnp"), usualStep("hybrid")) {
		compare(j.String(), j, j)
	}
	for _, j := range precisions {
		folded := j
		folded.Model = "npsa-folded"
		compare(j.String()+", peers with heed's algebra", j, folded)
	}

	// The difference of two runs leaves out reading, scoring and saving, which both do alike. A very short run's
	// scoring takes longer, which would flatter the step.
	const fewer, more = 100, 400
	args := append(b.trainingArgs(600, 50), "--model", "npsa", "--batch", "100", "--context-size", "24", "--target-size", "13", "--steps")
	took := b.race(b.on(tunedMalloc, paperStep), b.ours(paperStep.asTrained()), b.timeRun(args, fewer), b.timeRun(args, more), b.ours(paperStep))
	header(paperStep.String(), "heed", "PyTorch in float32, malloc tuned", "Ratio")
	againstPeer("The step, as heed trains", took[1], took[0])
	againstPeer("The step through `heed train`", (took[3]-took[2])/(more-fewer), took[0])
	againstPeer("The step in float32", took[4], took[0])
}

func (b *bench) sizes() {
	header("Network, tasks × (context + further points)", "heed", "PyTorch", "JAX", "Against PyTorch", "Against JAX")
	for _, j := range []job{
		stepJob("npsa", 4, 7, 5, 1), usualStep("npsa"), stepJob("npsa", 33, 3, 46, 1), stepJob("npsa", 13, 61, 29, 50), stepJob("npsa", 8, 300, 100, 2),
		stepJob("tnp", 4, 7, 5, 1), stepJob("tnp", 7, 211, 31, 3),
		stepJob("hybrid", 4, 7, 5, 1), stepJob("hybrid", 13, 61, 29, 50), stepJob("hybrid", 7, 211, 31, 3),
	} {
		took := b.race(b.ours(j), b.on(torch, j), b.on(jax, j))
		row(j.String(), duration(took[0]), duration(took[1]), duration(took[2]), lead(took[1], took[0]), lead(took[2], took[0]))
	}
}

func (b *bench) cores() {
	header("Network, tasks × (context + further points)", "One thread", "Two", "Gain", "AVX2 alone", "PyTorch", "Ratio")
	for _, j := range []job{paperStep, usualStep("tnp"), usualStep("hybrid")} {
		var narrow contender
		if strings.HasPrefix(simd.Level(), "avx512") {
			narrow = b.on(avx2, j)
		}
		took := b.race(b.trainer(j, 1), b.trainer(j, 2), narrow, b.on(torch, j))
		row(j.String(), duration(took[0]), duration(took[1]), times(took[0]/took[1]), duration(took[2]), duration(took[3]), lead(took[3], took[2]))
	}

	// The default model trains several networks, and its threads take whole networks.
	args := append(b.trainingArgs(200, 30), "--steps", "200", "--threads")
	took := b.race(b.timeRun(args, 1), b.timeRun(args, 2))
	row("`heed train` with its defaults, 200 steps", duration(took[0]), duration(took[1]), times(took[0]/took[1]), "", "", "")
}
