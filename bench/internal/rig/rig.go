// Package rig runs the processes that the benchmarks measure, and stops them however a benchmark ends.
package rig

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"
)

var exit struct {
	sync.Mutex
	tasks []func()
}

func atExit(task func()) {
	exit.Lock()
	defer exit.Unlock()
	exit.tasks = append(exit.tasks, task)
}

// CleanUp kills what [Launch] started, and removes what [TempDir] made.
func CleanUp() {
	exit.Lock()
	defer exit.Unlock()
	for _, task := range slices.Backward(exit.tasks) {
		task()
	}
	exit.tasks = nil
}

// Check ends the program on an error, since a figure from a failed job would mean nothing.
func Check(err error) {
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", filepath.Base(os.Args[0]), err)
		CleanUp()
		os.Exit(1)
	}
}

// TempDir makes a folder that lasts until [CleanUp].
func TempDir() string {
	dir, err := os.MkdirTemp("", "heed-bench")
	Check(err)
	atExit(func() { _ = os.RemoveAll(dir) })
	return dir
}

// Launch starts a process that lasts until [CleanUp] at the latest, and returns its standard output.
func Launch(cmd *exec.Cmd) io.Reader {
	out, err := cmd.StdoutPipe()
	Check(err)
	if cmd.Stderr == nil {
		cmd.Stderr = cmd.Stdout
	}
	Check(cmd.Start())
	atExit(func() { _ = cmd.Process.Kill() })
	return out
}

// Server is `heed serve` on a free port of the loopback interface, with a client for it.
type Server struct {
	http.Client
	URL string
	cmd *exec.Cmd
}

// Serve starts the heed command at the path program on a model file, for so many clients at once.
func Serve(program, model string, clients int) *Server {
	s := &Server{cmd: exec.Command(program, "serve", model, "--listen", "127.0.0.1:0")}
	s.Transport = &http.Transport{MaxIdleConnsPerHost: clients}
	out := bufio.NewReader(Launch(s.cmd))
	for address := regexp.MustCompile(`http://127\.0\.0\.1:\d+`); s.URL == ""; {
		line, err := out.ReadString('\n')
		if err != nil {
			Check(fmt.Errorf("%s did not say where it listens: %w", s.cmd, err))
		}
		s.URL = address.FindString(line)
	}
	go io.Copy(io.Discard, out) //nolint:errcheck // it only keeps the pipe from filling
	return s
}

// Stop interrupts the server, which must then exit with status 0.
func (s *Server) Stop() {
	s.CloseIdleConnections()
	Check(s.cmd.Process.Signal(os.Interrupt))
	Check(s.cmd.Wait())
}

// Send posts JSON and reads the whole answer. Any status but 200 is an error, and 0 is no answer.
func (s *Server) Send(route string, body []byte) (status int, err error) {
	answer, err := s.Post(s.URL+route, "application/json", bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK {
		problem, _ := io.ReadAll(answer.Body)
		return answer.StatusCode, fmt.Errorf("%s: %s: %s", route, answer.Status, problem)
	}
	if _, err := io.Copy(io.Discard, answer.Body); err != nil {
		return 0, err
	}
	return answer.StatusCode, nil
}

// Load has each client call request again and again for some time, and returns how long each call took.
func Load(clients int, length time.Duration, request func(client, call int)) []time.Duration {
	var group sync.WaitGroup
	waits, start := make([][]time.Duration, clients), time.Now()
	for client := range clients {
		group.Go(func() {
			for call := 0; call == 0 || time.Since(start) < length; call++ {
				sent := time.Now()
				request(client, call)
				waits[client] = append(waits[client], time.Since(sent))
			}
		})
	}
	group.Wait()
	return slices.Concat(waits...)
}
