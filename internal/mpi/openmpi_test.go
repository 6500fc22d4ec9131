//go:build mpi

package mpi_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/heed-np/heed/internal/cli"
)

// TestMain makes the test binary serve as the heed command.
func TestMain(m *testing.M) {
	if pids := os.Getenv("HEED_TEST_PIDS"); pids != "" {
		if err := os.WriteFile(filepath.Join(pids, "rank"+os.Getenv("OMPI_COMM_WORLD_RANK")), fmt.Append(nil, os.Getpid()), 0o600); err != nil {
			panic(err)
		}
		os.Exit(cli.Main(cli.Build{}))
	}
	os.Exit(m.Run())
}

// mpirun keeps all traffic in this machine's shared memory and loopback.
var mpirun = strings.Fields(`mpirun --allow-run-as-root --oversubscribe --bind-to none --mca mpi_yield_when_idle 1
	--mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo --mca if_base_do_not_resolve 1`)

// site is a folder with data in it, in which to run heed.
type site struct {
	*testing.T
	dir, pids, heed string
}

func newSite(t *testing.T, tasks int) *site {
	heed, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	s := &site{t, t.TempDir(), t.TempDir(), heed}
	var data bytes.Buffer
	data.WriteString("task,x,y\n")
	for i := range tasks * 12 {
		task, x := float64(i/12), float64(i%12)/4
		fmt.Fprintf(&data, "%v,%v,%v\n", task, x, math.Sin(x+task)+math.Cos(3*task)+0.1*math.Sin(float64(i*i)))
	}
	s.write("data.csv", data.String())
	s.write("small.toml", "[network]\nwidth = 16\nheads = 2\n")
	s.write("seen.csv", "x,y\n0,0.5\n1,1.2\n2,0.9\n")
	s.write("at.csv", "x\n0.5\n1.5\n2.75\n")
	return s
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

func (s *site) write(name, text string) {
	if err := os.WriteFile(s.path(name), []byte(text), 0o600); err != nil {
		s.Fatal(err)
	}
}

func (s *site) exists(name string) bool {
	_, err := os.Stat(s.path(name))
	return !errors.Is(err, fs.ErrNotExist)
}

func (s *site) train(flags string) []string {
	return append([]string{s.heed}, strings.Fields("train data.csv --task task --x x --y y --config small.toml --threads 1 "+flags)...)
}

// ranks returns the mpirun line that gives each rank its own command.
func ranks(first, second []string) []string {
	return slices.Concat(mpirun, []string{"-np", "1"}, first, []string{":", "-np", "1"}, second)
}

func twice(command []string) []string { return slices.Concat(mpirun, []string{"-np", "2"}, command) }

func (s *site) command(line []string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(s.Context(), 3*time.Minute)
	s.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, line[0], line[1:]...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), "HEED_TEST_PIDS="+s.pids)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // so that mpirun ends its ranks
	return cmd
}

func (s *site) run(line []string) string {
	s.Helper()
	out, err := s.command(line).CombinedOutput()
	if err != nil {
		s.Fatalf("%v: %v\n%s", line, err, out)
	}
	return string(out)
}

// predictions returns all the numbers that a model predicts.
func (s *site) predictions(model string) (numbers []float64) {
	s.run([]string{s.heed, "predict", model, "--context", "seen.csv", "--at", "at.csv", "-o", "predicted.csv"})
	text, err := os.ReadFile(s.path("predicted.csv"))
	for _, field := range strings.FieldsFunc(string(text), func(r rune) bool { return r == ',' || r == '\n' }) {
		if number, err := strconv.ParseFloat(field, 64); err == nil {
			numbers = append(numbers, number)
		}
	}
	if err != nil || len(numbers) < 9 {
		s.Fatalf("predictions of %s: %q, %v", model, text, err)
	}
	return numbers
}

func TestTwoRanksTrainTheModelOfOneProcess(t *testing.T) {
	for _, flags := range []string{"--model npsa --steps 60 --batch 7", "--model hybrid --ensemble 2 --steps 24 --batch 8"} {
		s := newSite(t, 40)
		s.run(s.train(flags + " -o one.heed"))
		out := s.run(ranks(s.train(flags+" -o two.heed"), s.train(flags+" -o stray.heed")))
		if strings.Count(out, "Learning from") != 1 || strings.Count(out, "Saved") != 1 || s.exists("stray.heed") || s.exists("stray.heed.checkpoint") {
			t.Errorf("%s: rank 0 was not alone in printing and writing:\n%s", flags, out)
		}
		one, two := s.predictions("one.heed"), s.predictions("two.heed")
		if !slices.EqualFunc(one, two, func(a, b float64) bool { return math.Abs(a-b) < 1e-3 }) {
			t.Errorf("%s: one process predicts\n%v\nand two ranks\n%v", flags, one, two)
		}
	}
}

func TestKilledRankEndsTheJobAndResumeFinishesIt(t *testing.T) {
	s := newSite(t, 4000)
	// On this many tasks, a time limit outlasts the first checkpoint on a machine of any speed.
	const flags = "--model npsa --time 6s -o m.heed"
	var out bytes.Buffer
	job := s.command(twice(s.train(flags)))
	job.Stdout, job.Stderr = &out, &out
	if err := job.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- job.Wait() }()
	for !s.exists("m.heed.checkpoint") {
		select {
		case err := <-ended:
			t.Fatalf("the job ended before any checkpoint: %v\n%s", err, &out)
		case <-time.After(5 * time.Millisecond):
		}
	}
	text, _ := os.ReadFile(filepath.Join(s.pids, "rank1"))
	pid, err := strconv.Atoi(string(text))
	if err != nil {
		t.Fatal(err)
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	if err := <-ended; err == nil || s.exists("m.heed") || !s.exists("m.heed.checkpoint") {
		t.Fatalf("want an error, a checkpoint and no model; the job ended with %v:\n%s", err, &out)
	}

	checkpoint, err := os.ReadFile(s.path("m.heed.checkpoint"))
	if err != nil {
		t.Fatal(err)
	}
	s.fails(ranks(s.train(flags+" --resume"), s.train(flags)), "holds an unfinished run")
	if out := s.run(twice(s.train(flags + " --resume"))); strings.Contains(out, "afresh") || s.exists("m.heed.checkpoint") {
		t.Errorf("the run did not resume, or left its checkpoint:\n%s", out)
	}
	s.predictions("m.heed")

	s.write("m.heed.checkpoint", string(checkpoint))
	if out := s.run(s.train(flags + " --resume")); strings.Contains(out, "afresh") {
		t.Errorf("one process did not resume the run of two:\n%s", out)
	}
}

// fails wants the job to end with an error that is printed once.
func (s *site) fails(line []string, want string) {
	s.Helper()
	out, err := s.command(line).CombinedOutput()
	if err == nil || strings.Count(string(out), "heed: ") != 1 || !strings.Contains(string(out), want) {
		s.Errorf("want one error about %q; the job ended with %v:\n%s", want, err, out)
	}
}

func TestErrorsEndTheJobAndArePrintedOnce(t *testing.T) {
	s := newSite(t, 40)
	const flags = "--model cnp --steps 5 -o m.heed"
	s.fails(twice(s.train(flags+" --y absent")), "absent")
	s.fails(ranks(s.train(flags), s.train(flags+" --seed 1")), "the processes differ")
	s.fails(ranks(s.train(flags), s.train(flags+" --y absent")), "rank 1: ")
}
