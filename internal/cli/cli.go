// Package cli is the heed command: a file for each subcommand, with flags and printing only.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/pipe"
	"github.com/heed-np/heed/internal/train"
	"github.com/heed-np/heed/table"
)

// Build is what one build of the command adds to the plain one.
type Build struct {
	// Devices holds, by the name that --device takes, how to make training use each device besides the CPU.
	Devices map[string]func(*heed.Config) error
}

// app is what all commands share.
type app struct {
	Build
	stdout, stderr io.Writer
	seed           uint64
	threads        int
	// reading holds the flags that settle how tables are read.
	reading table.Options
	// stdinTaken is set once an input has been read from standard input.
	stdinTaken bool
	// cluster is nil unless this is one process of an MPI job.
	cluster train.Cluster
	// call is nil unless the command was asked for by another program, through heed pipe.
	call *pipe.Call
}

func (a *app) commands() []*cobra.Command {
	return []*cobra.Command{
		a.demoCommand(),
		a.trainCommand(),
		a.predictCommand(),
		a.evaluateCommand(),
		a.compareCommand(),
		a.sampleCommand(),
		a.whenCommand(),
		a.explainCommand(),
		a.suggestCommand(),
		a.plotCommand(),
		a.serveCommand(),
		a.inspectCommand(),
		a.simulateCommand(),
		a.completeCommand(),
		a.reproduceCommand(),
		a.versionCommand(),
		a.pipeCommand(),
	}
}

// The exit statuses.
const (
	exitDone = iota
	exitFailed
	exitUsage
)

// Main runs the command that the process was started with, and returns its exit status.
func Main(b Build) int {
	a := &app{Build: b, stdout: os.Stdout, stderr: os.Stderr}
	return a.run(os.Args[1:])
}

func (a *app) run(args []string) int {
	// Cobra checks the arguments before any hook, so an error from before this one is wrong usage.
	started := false
	root := a.rootCommand()
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := cmp.Or(refuseRepeats(cmd, args), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups(), a.reading.Check(), a.useThreads())
		started = err == nil
		return err
	}
	root.SetArgs(args)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	stderr := a.stderr // a command may send its own text elsewhere
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitDone
	}
	if err == context.Canceled { // alone, it has nothing more to say
		err = errors.New("interrupted")
	}
	message := "heed: " + diag.Word(err, diag.Flag)
	if started { // only cobra's own messages need several lines
		message = strings.ReplaceAll(message, "\n", "; ")
	}
	printLines(stderr, strings.Split(message, "\n"))
	if started && !errors.Is(err, heed.ErrUsage) {
		return exitFailed
	}
	printf(stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
	return exitUsage
}

// repeatable lists the types of flag that collect their values, or take none.
var repeatable = []string{"stringSlice", "stringArray", "func", "bool"}

// refuseRepeats refuses a second value for a flag that would silently keep only the last.
func refuseRepeats(cmd *cobra.Command, args []string) error {
	if cmd.DisableFlagParsing { // the shell is completing a line
		return nil
	}
	given := map[string]bool{}
	return cmd.Flags().ParseAll(args, func(f *pflag.Flag, _ string) error {
		if given[f.Name] && !slices.Contains(repeatable, f.Value.Type()) {
			return usagef("--%s takes one value, but is given twice", f.Name)
		}
		given[f.Name] = true
		return nil
	})
}

// refuseZero refuses a count of 0, which to the library would mean the default.
func refuseZero(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if f := cmd.Flag(name); f.Changed && f.Value.String() == "0" {
			return usagef("--%s must be positive; leave it out for the default", name)
		}
	}
	return nil
}

func (a *app) rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "heed",
		Short: "Predict a new task from a few observations, with honest uncertainty",
		Long: `heed learns from many past tasks (patients, engines, sites, users) and predicts a new one
from a few observations, with calibrated uncertainty and no refit.`,
		Example: `  heed demo
  heed train past.csv --task unit --x cycle,load --y wear -o wear.heed
  heed predict wear.heed --context seen.csv --at next.csv`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetVersionTemplate("heed {{.Version}}\n")
	root.PersistentFlags().Uint64Var(&a.seed, "seed", 0, "the seed, `N`, of all randomness")
	root.PersistentFlags().IntVar(&a.threads, "threads", 0, "use `N` threads (default: all cores)")
	root.AddCommand(a.commands()...)
	addCompletion(root)
	return root
}

// addCompletion adds cobra's completion command, with examples and a refusal of unknown shells.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Short = "Print a script that completes commands in a shell"
	completion.Example = "  source <(heed completion bash)"
	completion.RunE = func(*cobra.Command, []string) error { return usagef("name a shell: bash, zsh, fish or powershell") }
	for _, shell := range completion.Commands() {
		shell.Example = "  heed completion " + shell.Name()
	}
}

func (a *app) useThreads() error {
	if a.threads < 0 || a.threads > heed.MaxThreads {
		return fmt.Errorf("--threads must be from 1 to %d", heed.MaxThreads)
	}
	if a.threads > 0 && a.threads < runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(a.threads)
	}
	return nil
}

// interruptible returns a context that the first Ctrl-C cancels; a second ends the process. Call it
// only once the inputs are read, so that Ctrl-C still ends a wait on standard input.
func interruptible(cmd *cobra.Command) context.Context {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx
}

// usagef returns an error that makes the command exit with status 2.
func usagef(format string, args ...any) error { return diag.Usagef(format, args...) }

// arguments accepts so many arguments, and otherwise shows how the command is used.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("an argument is missing; use: heed %s", cmd.Use)
		case len(args) > most:
			return fmt.Errorf("%q is one argument too many (lists take commas, with no spaces); use: heed %s", args[most], cmd.Use)
		}
		return nil
	}
}

func (a *app) warn(warnings []heed.Warning) {
	for _, w := range warnings {
		if a.call != nil {
			a.call.Warn(w)
		} else {
			printf(a.stderr, "warning: %s\n", w.Message)
		}
	}
}
