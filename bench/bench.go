//go:build unix

package main

import (
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/heed-np/heed/bench/internal/rig"
)

// bench is one run of the program.
type bench struct {
	python, wanted string
	rounds         int
	burst          time.Duration
	cpuTime        bool

	// dir holds the run's files. program is the heed command, once it is built.
	dir, program string
	peers        map[string]*peer
	models       map[recipe]*trained
}

// A contender runs one burst and returns the seconds that its job takes. Nil is one that is absent.
type contender func() float64

// race gives the contenders bursts in turn, so that they meet the same machine, and returns the
// median of each. An absent one gets 0.
func (b *bench) race(contenders ...contender) []float64 {
	// Slow jobs are steadier, and so get fewer rounds.
	const leastRounds, patience = 3, 3 * time.Second
	bursts, start := make([][]float64, len(contenders)), time.Now()
	for round := 0; round < b.rounds && (round < leastRounds || time.Since(start) < patience); round++ {
		for i, c := range contenders {
			if c != nil {
				bursts[i] = append(bursts[i], c())
			}
		}
		if round == 0 {
			start = time.Now() // The first round also compiles.
		}
	}
	medians := make([]float64, len(contenders))
	for i, times := range bursts {
		medians[i] = median(times)
	}
	return medians
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// repeat makes a contender of a function in this process. Its first call is not timed.
func (b *bench) repeat(run func()) contender {
	warm := sync.OnceFunc(run)
	return func() float64 {
		warm()
		start, calls := b.now(), 0.0
		for ; calls == 0 || b.now()-start < b.burst; calls++ {
			run()
		}
		return (b.now() - start).Seconds() / calls
	}
}

var started = time.Now()

func (b *bench) now() time.Duration {
	if !b.cpuTime {
		return time.Since(started)
	}
	var total int64
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		check(syscall.Getrusage(who, &usage))
		total += usage.Utime.Nano() + usage.Stime.Nano()
	}
	return time.Duration(total)
}

var check = rig.Check

func must[T any](value T, err error) T {
	check(err)
	return value
}
