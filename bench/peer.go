//go:build unix

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/heed-np/heed/bench/internal/rig"
)

// job is one thing to time, as peers/harness.py defines it.
type job struct {
	Kind     string `json:"kind"`
	Model    string `json:"model"`
	Batch    int    `json:"batch"`
	Context  int    `json:"context"`
	Targets  int    `json:"targets"`
	Inputs   int    `json:"inputs"`
	Width    int    `json:"width"`
	BFloat16 bool   `json:"bfloat16"`
}

// request asks for a burst of a job or, given weights and episodes, for their loss.
type request struct {
	Job      job                    `json:"job"`
	Seconds  float64                `json:"seconds"`
	CPU      bool                   `json:"cpu"`
	Weights  map[string][][]float32 `json:"weights,omitempty"`
	Episodes [][][][]float32        `json:"episodes,omitempty"`
}

type reply struct {
	Version string  `json:"version"`
	Seconds float64 `json:"seconds"`
	Loss    float64 `json:"loss"`
}

// peer is a long-lived process that answers requests. It is stopped between them, because the idle
// threads of OpenMP and XLA spin, and would take time from the next contender.
type peer struct {
	process *os.Process
	in      *json.Encoder
	out     *json.Decoder
	version string
}

func defaultPython() string {
	return cmp.Or(os.Getenv("HEED_PYTHON"), filepath.Join("bench", ".env", "bin", "python"))
}

// pythonCommand runs a script of the peers' directory, with compile caches that outlast the run.
func pythonCommand(python, script string, args ...string) *exec.Cmd {
	cache := filepath.Join(must(os.UserCacheDir()), "heed-bench")
	cmd := exec.Command(python, append([]string{script, "--serve"}, args...)...)
	// A setting that pins OpenBLAS to an older processor would handicap the peers.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "OPENBLAS_") })
	cmd.Env = append(cmd.Env,
		"OMP_NUM_THREADS="+strconv.Itoa(runtime.GOMAXPROCS(0)),
		"TORCHINDUCTOR_CACHE_DIR="+filepath.Join(cache, "torch"),
		"TORCHINDUCTOR_COMPILE_THREADS=1",
		"JAX_COMPILATION_CACHE_DIR="+filepath.Join(cache, "jax"),
		"JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS=0",
	)
	return cmd
}

func startPeer(cmd *exec.Cmd) *peer {
	cmd.Stderr = os.Stderr
	p := &peer{in: json.NewEncoder(must(cmd.StdinPipe())), out: json.NewDecoder(rig.Launch(cmd))}
	p.process = cmd.Process
	p.version = p.receive().Version
	return p
}

func (p *peer) ask(r request) reply {
	check(p.process.Signal(syscall.SIGCONT))
	check(p.in.Encode(r))
	return p.receive()
}

func (p *peer) receive() (r reply) {
	if err := p.out.Decode(&r); err != nil {
		check(fmt.Errorf("a peer gave no answer: %w", err))
	}
	check(p.process.Signal(syscall.SIGSTOP))
	return r
}

// The peers. tunedMalloc is PyTorch with glibc told to keep the memory that is freed, which spares it page
// faults. avx2 is heed itself, held to those instructions.
const (
	torch       = "torch"
	compile     = "compile"
	tunedMalloc = "hoarding"
	jax         = "jax"
	avx2        = "avx2"
)

func (b *bench) peerCommand(name string) *exec.Cmd {
	if name == avx2 {
		cmd := exec.Command(must(os.Executable()), "as-peer")
		cmd.Env = append(os.Environ(), "HEED_SIMD=avx2")
		return cmd
	}
	if _, err := exec.LookPath(b.python); err != nil {
		check(fmt.Errorf("%w; run `micromamba create -p bench/.env -f bench/peers/environment.yml`, or pass -python or -peers ''", err))
	}
	switch scripts := filepath.Join("bench", "peers"); name {
	case jax:
		return pythonCommand(b.python, filepath.Join(scripts, "jax_peer.py"))
	case compile:
		return pythonCommand(b.python, filepath.Join(scripts, "torch_peer.py"), "--compile")
	case tunedMalloc:
		cmd := b.peerCommand(torch)
		cmd.Env = append(cmd.Env, "MALLOC_TRIM_THRESHOLD_=4000000000", "MALLOC_MMAP_THRESHOLD_=33000000")
		return cmd
	default:
		return pythonCommand(b.python, filepath.Join(scripts, "torch_peer.py"))
	}
}

// on returns a peer's bursts of a job, or nil if that peer is not wanted.
func (b *bench) on(name string, j job) contender {
	if name != avx2 && !slices.Contains(strings.Split(b.wanted, ","), name) {
		return nil
	}
	if b.peers[name] == nil {
		b.peers[name] = startPeer(b.peerCommand(name))
	}
	return func() float64 {
		return b.peers[name].ask(request{Job: j, Seconds: b.burst.Seconds(), CPU: b.cpuTime}).Seconds
	}
}

func (b *bench) versions() []string {
	versions := []string{runtime.Version()}
	for _, p := range b.peers {
		versions = append(versions, p.version)
	}
	slices.Sort(versions)
	return slices.Compact(versions)
}

// helpers are what this program does when it runs itself.
var helpers = map[string]func(args []string) error{"as-peer": servePeer, "as-meter": meter}

// servePeer answers requests for training steps, as the Python peers do.
func servePeer([]string) error {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	prepared, answer := map[job]contender{}, reply{Version: runtime.Version()}
	for {
		var r request
		if err := cmp.Or(out.Encode(answer), in.Decode(&r)); err != nil {
			return err
		}
		if prepared[r.Job] == nil {
			b := bench{burst: time.Duration(r.Seconds * float64(time.Second)), cpuTime: r.CPU}
			prepared[r.Job] = b.trainer(r.Job, runtime.GOMAXPROCS(0))
		}
		answer = reply{Seconds: prepared[r.Job]()}
	}
}
