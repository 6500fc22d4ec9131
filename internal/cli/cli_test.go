package cli

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"

	"github.com/heed-np/heed"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"heed": func() { os.Exit(Main(Build{})) }})
}

// TestScripts runs the scripts in testdata. In them, "exits N ARGS" runs heed and checks its status.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				status := 0
				if err := ts.Exec("heed", args[1:]...); err != nil {
					status = err.(interface{ ExitCode() int }).ExitCode()
				}
				if strconv.Itoa(status) != args[0] {
					ts.Fatalf("the exit status is %d", status)
				}
			},
		},
	})
}

func TestEveryCommandHasAnExample(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit((&app{}).rootCommand())
}

func TestABuildCanAddADevice(t *testing.T) {
	var out bytes.Buffer
	asked := false
	a := &app{stdout: &out, stderr: &out, Build: Build{Devices: map[string]func(*heed.Config) error{
		"cuda": func(*heed.Config) error { asked = true; return nil },
	}}}
	status := a.run([]string{"train", "absent.csv", "--x", "x", "--y", "y", "--device", "cuda", "-o", t.TempDir() + "/model"})
	if !asked || status != exitFailed || !strings.Contains(out.String(), "absent.csv") {
		t.Errorf("asked %v, status %d: %s", asked, status, &out)
	}
}

// inFolder runs heed in a new folder that holds a table and a model of it, whose x has the given name.
func inFolder(t *testing.T, x string) (run func(args ...string) (text string, status int)) {
	t.Chdir(t.TempDir())
	limit := debug.SetMemoryLimit(-1)
	t.Cleanup(func() { debug.SetMemoryLimit(limit) })
	if err := os.WriteFile("past.csv", []byte("id,"+x+",y\n1,1,1\n1,2,2\n2,1,2\n2,2,4\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	run = func(args ...string) (string, int) {
		var out bytes.Buffer
		status := (&app{stdout: &out, stderr: &out}).run(args)
		if strings.ContainsFunc(out.String(), func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
			t.Errorf("%q printed %q", args, &out)
		}
		return out.String(), status
	}
	if text, status := run("train", "past.csv", "--task", "id", "--x", x, "--y", "y", "--steps", "1", "--ensemble", "1", "-o", "m.heed"); status != exitDone {
		t.Fatal(text)
	}
	return run
}

func TestControlCharactersNeverReachTheTerminal(t *testing.T) {
	const x = "x\x1b[2J\a\u009b"
	run := inFolder(t, x)
	run("inspect", "m.heed")
	run("predict", "m.heed", "--grid", "other=1")
	run("predict", "m.heed", "--grid", x+"=1:2")
	run("predict", "m.heed", "--grid", x+"=1e9", "-o", "out.csv")
	run("predict", "m.heed", "--at", x)
	run("plot", "m.heed", "--x", "other", "-o", "out.svg")
	run("--" + x)
}

func TestAHugeContextIsRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("reads ten million rows")
	}
	run := inFolder(t, "x")
	if err := os.WriteFile("half.csv", []byte("x,y\n"+strings.Repeat("1,2\n", maxContextRows/2+1)), 0o666); err != nil {
		t.Fatal(err)
	}
	text, status := run("predict", "m.heed", "--context", "half.csv", "--context", "half.csv", "--grid", "x=1")
	if status != exitFailed || !strings.Contains(text, "more than 10000000 rows in all") {
		t.Errorf("status %d: %s", status, text)
	}
}

func TestMemoryIsLimitedUnlessTheUserHas(t *testing.T) {
	run := inFolder(t, "x")
	for env, limited := range map[string]bool{"": true, "off": false} {
		t.Setenv("GOMEMLIMIT", env)
		for _, args := range []string{
			"predict m.heed --grid x=1 -o out.csv", "sample m.heed --grid x=1 -o out.csv", "evaluate m.heed past.csv",
			"suggest m.heed --grid x=1 --goal max -o out.csv", "plot m.heed --context past.csv -o out.svg",
		} {
			debug.SetMemoryLimit(math.MaxInt64)
			text, _ := run(strings.Fields(args)...)
			if limit := debug.SetMemoryLimit(-1); limited != (limit > 380<<20 && limit < 1<<30) {
				t.Errorf("%s with %q: the limit is %d: %s", args, env, limit, text)
			}
		}
	}
}

func TestFlagsOverrideTheConfigFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "c.toml")
	if err := os.WriteFile(path, []byte("x = ['a']\ny = ['b']\ntime = 5\nseed = 3\nthreads = 2\ncontext_size = 4"), 0o666); err != nil {
		t.Fatal(err)
	}
	a, flags, cmd := &app{}, &trainingFlags{}, &cobra.Command{}
	flags.add(cmd)
	cmd.Flags().Uint64Var(&a.seed, "seed", 0, "")
	if err := cmd.ParseFlags([]string{"--x", "c", "--config", path, "--x", "d", "--steps", "7", "--seed", "0", "--context-size", "1:2"}); err != nil {
		t.Fatal(err)
	}
	c, err := a.config(cmd, flags)
	if got := fmt.Sprint(c.X, c.Y, c.Steps, c.Time, c.Seed, c.Threads, c.ContextSize, err); got != "[c d] [b] 7 0s 0 2 1:2 <nil>" {
		t.Errorf("got %s", got)
	}
}
