//go:build unix

// Command bench times heed beside the same networks in PyTorch and JAX, and prints Markdown.
//
//	go run ./bench [flags] [section...]
//
// Run it from the root of the repository. docs/performance.md gives the method.
package main

import (
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/heed-np/heed/bench/internal/rig"
	"github.com/heed-np/heed/internal/simd"
)

type section struct {
	name, title string
	run         func(*bench)
}

var sections = []section{
	{"product", "Dense product", (*bench).product},
	{"step", "Training step", (*bench).step},
	{"sizes", "Training step at other sizes", (*bench).sizes},
	{"cores", "Threads and instruction sets", (*bench).cores},
	{"predict", "Many targets", (*bench).manyTargets},
	{"latency", "One target", (*bench).oneTarget},
	{"shapes", "Predicting at other sizes", (*bench).shapes},
	{"models", "Every model", (*bench).everyModel},
	{"interfaces", "Every interface", (*bench).interfaces},
	{"tasks", "Many tasks", (*bench).manyTasks},
	{"kinds", "Other kinds of output and input", (*bench).kinds},
	{"formats", "File formats", (*bench).formats},
	{"limits", "Large inputs", (*bench).limits},
}

func main() {
	if len(os.Args) > 1 && helpers[os.Args[1]] != nil {
		check(helpers[os.Args[1]](os.Args[2:]))
		return
	}
	var names []string
	for _, s := range sections {
		names = append(names, s.name)
	}
	b := &bench{peers: map[string]*peer{}, models: map[recipe]*trained{}}
	flag.StringVar(&b.python, "python", defaultPython(), "the Python `program` that has PyTorch and JAX")
	flag.StringVar(&b.wanted, "peers", "torch,compile,hoarding,jax", "the `list` of peers to run; empty for none")
	flag.IntVar(&b.rounds, "rounds", 5, "how many bursts each contender gets")
	flag.DurationVar(&b.burst, "burst", 120*time.Millisecond, "the least `time` of a burst")
	flag.BoolVar(&b.cpuTime, "cpu-time", false, "count processor time in place of wall time, for rough ratios on a busy machine")
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "Usage: go run ./bench [flags] [section...]\n\nSections: %s\n\n", strings.Join(names, " "))
		flag.PrintDefaults()
	}
	flag.Parse()
	if b.rounds < 1 || slices.ContainsFunc(flag.Args(), func(name string) bool { return !slices.Contains(names, name) }) {
		flag.Usage()
		os.Exit(2)
	}

	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	go func() { check(fmt.Errorf("%v", <-interrupts)) }()
	defer rig.CleanUp()

	start := time.Now()
	b.dir = rig.TempDir()
	for _, s := range sections {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), s.name) {
			fmt.Printf("## %s\n", s.title)
			s.run(b)
			fmt.Println()
			fmt.Fprintf(os.Stderr, "%s done at %.0f s\n", s.name, time.Since(start).Seconds())
		}
	}
	fmt.Printf("Measured on %d cores with %s, by %s.\n", runtime.GOMAXPROCS(0), simd.Level(), strings.Join(b.versions(), ", "))
}
