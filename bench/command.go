//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/heed-np/heed/bench/internal/rig"
)

// heed returns the path of the command, which it builds as a user would.
func (b *bench) heed() string {
	if b.program == "" {
		b.program = filepath.Join(b.dir, "heed")
		run(exec.Command("go", "build", "-o", b.program, "./cmd/heed"))
	}
	return b.program
}

func run(cmd *exec.Cmd) {
	var messages bytes.Buffer
	cmd.Stderr = &messages
	if err := cmd.Run(); err != nil {
		check(fmt.Errorf("%s: %w\n%s", cmd, err, &messages))
	}
}

// command returns bursts of the heed command, from its start to its exit.
func (b *bench) command(args ...string) contender {
	program := b.heed()
	return b.repeat(func() { run(exec.Command(program, args...)) })
}

// cost is what one run of a command took.
type cost struct{ Seconds, Bytes float64 }

// measure runs the heed command once. It goes through a fresh process, since Linux starts a child's
// peak memory at its parent's.
func (b *bench) measure(args ...string) (c cost) {
	var out bytes.Buffer
	cmd := exec.Command(must(os.Executable()), append([]string{"as-meter", b.heed()}, args...)...)
	cmd.Stdout = &out
	run(cmd)
	check(json.Unmarshal(out.Bytes(), &c))
	return c
}

// meter runs a command and prints its cost.
func meter(args []string) error {
	cmd, start := exec.Command(args[0], args[1:]...), time.Now()
	run(cmd)
	c := cost{time.Since(start).Seconds(), float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)}
	if runtime.GOOS != "darwin" {
		c.Bytes *= 1024
	}
	return json.NewEncoder(os.Stdout).Encode(c)
}

// connections bounds the load on a server.
const connections = 8

func (b *bench) serve(m *trained) *rig.Server { return rig.Serve(b.heed(), m.path, connections) }

// post returns a function that makes one request and reads the whole answer.
func post(s *rig.Server, route string, body map[string]any) func() {
	encoded := must(json.Marshal(body))
	return func() { must(s.Send(route, encoded)) }
}

// load returns bursts of requests on all the connections at once, and gives the time between answers.
func (b *bench) load(post func()) contender {
	return func() float64 {
		start := time.Now()
		answered := len(rig.Load(connections, 3*b.burst, func(int, int) { post() }))
		return time.Since(start).Seconds() / float64(answered)
	}
}
