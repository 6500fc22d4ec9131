package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/atomicfile"
	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/pipe"
	"github.com/heed-np/heed/table"
)

func (a *app) pipeCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "pipe",
		Short:   "Run commands for another program, such as the Python package",
		Example: "  heed pipe",
		Hidden:  true,
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			// Only messages may cross the pipes, even if a command is given the path "-".
			in, out := os.Stdin, os.Stdout
			os.Stdin, os.Stdout = nil, os.Stderr
			signal.Ignore(syscall.SIGPIPE)
			// This turns limitMemory off. Its collection is slow beside a small call, and its limit would outlast the call.
			if err := os.Setenv("GOMEMLIMIT", cmp.Or(os.Getenv("GOMEMLIMIT"), "off")); err != nil {
				return err
			}
			return pipe.Serve(cmd.Context(), in, out, a.runCall)
		},
	}
}

// runCall runs a request through the command of its name, so a new command or flag needs nothing here.
func (a *app) runCall(ctx context.Context, call *pipe.Call) error {
	// Commands change these for the whole process.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	defer debug.SetGCPercent(lazyGCPercent)
	if err := os.Chdir(call.Folder); err != nil {
		return err
	}
	defer os.Chdir(os.TempDir()) //nolint:errcheck // Windows cannot remove a folder that a process is in.

	own := &app{Build: a.Build, stdout: call.Writer("stdout"), stderr: call.Writer("progress"), call: call}
	own.reading.Arrow = call.Bytes
	root := own.rootCommand()
	root.AddCommand(own.modelCommands()...)
	i := slices.IndexFunc(root.Commands(), func(cmd *cobra.Command) bool { return cmd.Name() == call.Command && cmd.RunE != nil })
	if i < 0 {
		return usagef("there is no command %q", call.Command)
	}
	cmd := root.Commands()[i]
	args, err := call.Bind(cmd)
	if err != nil {
		return err
	}
	if err := cmp.Or(own.reading.Check(), own.useThreads()); err != nil {
		return usagef("%v", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cmd.SetContext(ctx)
	return cmd.RunE(cmd, args)
}

// modelCommands are for a calling program, which holds each model as the bytes of its file.
func (a *app) modelCommands() []*cobra.Command {
	load := &cobra.Command{Use: "load PATH", Args: arguments(1, 1), RunE: func(_ *cobra.Command, args []string) error {
		if _, err := heed.Load(args[0]); err != nil {
			return err
		}
		file, err := os.ReadFile(args[0])
		a.call.Send("model", nil, file)
		return err
	}}
	save := &cobra.Command{Use: "save MODEL PATH", Args: arguments(2, 2), RunE: func(_ *cobra.Command, args []string) error {
		file, err := a.call.File()
		if err != nil {
			return err
		}
		return atomicfile.WriteFile(args[1], file)
	}}
	summary := &cobra.Command{Use: "summary MODEL", Args: arguments(1, 1), RunE: func(*cobra.Command, []string) error {
		m, err := a.call.Model()
		if err != nil {
			return err
		}
		d := m.Describe()
		return a.sendReport(d, []*heed.Evaluation{d.Scores}, func(w io.Writer) {
			printf(w, "%s, trained on %d rows in %s.\n\n", d.Model, d.Training.Rows, diag.Plural(d.Training.Tasks, "task"))
			printColumns(w, d.Columns)
			fmt.Fprint(w, "On what was held out of training:\n\n")
			printEvaluation(w, d.Scores)
		})
	}}
	return []*cobra.Command{load, save, summary}
}

// writeTable writes a command's table to the file out. With none, a calling program gets it as Arrow.
func (a *app) writeTable(out string, write func(*table.Writer) error) error {
	if a.call == nil || out != "" {
		return table.WriteWith(out, write)
	}
	w := table.NewArrowWriter(a.call.Writer("table"))
	if err := write(w); err != nil {
		return err
	}
	return w.Close()
}

// handOver gives a calling program a model that was just trained, and saves it if out is a path.
func (a *app) handOver(m *heed.Model, out string) error {
	var file bytes.Buffer
	if _, err := m.WriteTo(&file); err != nil {
		return err
	}
	if a.call.Send("model", nil, file.Bytes()); out == "" {
		return nil
	}
	return m.Save(out)
}

// sendReport gives a calling program a report in all its forms.
func (a *app) sendReport(value any, scores []*heed.Evaluation, show func(io.Writer)) error {
	details, err := json.Marshal(value)
	if err != nil {
		return err
	}
	t, err := scoresTable(scores)
	if err != nil {
		return err
	}
	d := a.call.NewDocument()
	show(d)
	a.call.Send("report", map[string]any{"details": json.RawMessage(details), "text": d.Text.String(), "html": d.HTML.String()}, nil)
	return a.writeTable("", func(w *table.Writer) error { return w.Write(t) })
}
