package main

import (
	"bufio"
	_ "embed"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
)

//go:embed optuna/rival.py
var optunaScript string

// A rival is a Python process that searches with Optuna or forecasts with AutoETS.
type rival struct {
	*exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func startRival(python, script string) *rival {
	r := &rival{Cmd: exec.Command(python, "-W", "ignore", "-c", script)}
	r.Stderr, r.Env = os.Stderr, append(os.Environ(), "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1")
	r.in, r.out = must(r.StdinPipe()), bufio.NewReader(must(r.StdoutPipe()))
	check(r.Start())
	return r
}

func (r *rival) stop() {
	check(r.in.Close())
	check(r.Wait())
}

// search returns the regret of a sampler, and the processor time of a suggestion in seconds.
func (r *rival) search(sampler string, o objective, seed uint64) (regret, seconds float64) {
	must(fmt.Fprintln(r.in, sampler, o.inputs, trials, seed))
	regret, u := math.Inf(1), make([]float64, o.inputs)
	for range trials {
		for i := range u {
			must(fmt.Fscan(r.out, &u[i]))
		}
		must(fmt.Fprintln(r.in, o.at(u)))
		regret = min(regret, o.at(u)-o.least)
	}
	must(fmt.Fscan(r.out, &seconds))
	return regret, seconds
}
