package cli

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"

	"github.com/spf13/cobra"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/atomicfile"
	"github.com/heed-np/heed/internal/report"
	"github.com/heed-np/heed/table"
)

// addReadingFlags adds the flags that settle what a table's file leaves in doubt.
func (a *app) addReadingFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&a.reading.Header, "header", "", "whether tables have a header row: `yes|no`")
	flags.StringVar(&a.reading.Delimiter, "delimiter", "", "the `CHAR` between fields, or tab or space")
	flags.StringVar(&a.reading.Decimal, "decimal", "", "the decimal `MARK`: . or ,")
	flags.StringVar(&a.reading.DateOrder, "date-order", "", "the order of a date's parts: `dmy|mdy|ymd`")
	flags.StringVar(&a.reading.Sheet, "sheet", "", "the `NAME` or number of an xlsx sheet")
	flags.StringVar(&a.reading.Encoding, "encoding", "", "the text's character set, a `NAME` such as windows-1250")
}

// claim refuses a second input from standard input.
func (a *app) claim(paths ...string) error {
	for _, path := range paths {
		if path == "-" && a.stdinTaken {
			return usagef("only one input can come from standard input")
		}
		a.stdinTaken = a.stdinTaken || path == "-"
	}
	return nil
}

func (a *app) loadModel(path string) (*heed.Model, error) {
	if a.call != nil {
		return a.call.Model()
	}
	if err := a.claim(path); err != nil {
		return nil, err
	}
	if path != "-" {
		return heed.Load(path)
	}
	m, err := heed.LoadFrom(os.Stdin)
	if err != nil {
		return nil, fmt.Errorf("standard input: %w", err)
	}
	return m, nil
}

// maxContextRows bounds the memory that --context can take, which a small compressed file does not show.
const maxContextRows = 10_000_000

// readColumns reads the named columns of some files as one table. With no files it returns nil.
func (a *app) readColumns(paths, columns []string, maxRows int) (*table.Table, error) {
	options := a.reading
	options.Columns, options.Required, options.MaxRows = columns, columns, maxRows
	return table.ReadFiles(paths, options)
}

// query holds the flags that say what was seen and what to predict.
type query struct {
	context, at, grid []string
	horizon           int
}

// laidOut reports whether the rows to predict come from flags, not from a file.
func (q *query) laidOut() bool { return q.grid != nil || q.horizon != 0 }

func (q *query) layOut(in report.Query) (*heed.Grid, error) {
	if q.grid != nil {
		return in.Model.Grid(in.Seen, q.grid...)
	}
	return in.Model.Horizon(in.Seen, q.horizon)
}

// addFilesFlag adds a flag that names an input table, and may be repeated.
func addFilesFlag(cmd *cobra.Command, paths *[]string, name, usage string) {
	cmd.Flags().Func(name, usage+"; may be repeated", func(path string) error {
		if path != "" {
			*paths = append(*paths, path)
		}
		return nil
	})
}

// addQueryFlags adds --context, --at, --grid and the flags for reading tables.
func (a *app) addQueryFlags(cmd *cobra.Command, q *query) {
	cmd.Flags().SortFlags = false
	addFilesFlag(cmd, &q.context, "context", "the `FILE` of rows observed so far")
	addFilesFlag(cmd, &q.at, "at", "the `FILE` of rows to predict")
	cmd.Flags().StringArrayVar(&q.grid, "grid", nil, "in place of --at, predict at `COL=A:B:STEP` or COL=VALUE; may be repeated")
	cmd.Flags().IntVar(&q.horizon, "horizon", 0, "in place of --at, predict the `N` steps after each task's last reading")
	cmd.MarkFlagsMutuallyExclusive("at", "grid", "horizon")
	a.addReadingFlags(cmd)
}

var errNoTargets = usagef("say what to predict, with --at FILE or --grid COL=A:B:STEP, or --horizon N")

// readContext reads a model and any context, having checked that out can be written.
func (a *app) readContext(modelPath string, q *query, out string) (in report.Query, err error) {
	if err := atomicfile.Check(out, slices.Concat([]string{modelPath}, q.context, q.at)...); err != nil {
		return in, err
	}
	if err := a.claim(slices.Concat(q.context, q.at)...); err != nil {
		return in, err
	}
	if in.Model, err = a.loadModel(modelPath); err != nil {
		return in, err
	}
	if a.call == nil { // or every small call would start a collection
		defer debug.SetGCPercent(debug.SetGCPercent(eagerGCPercent))
	}
	in.Seen, err = a.readColumns(q.context, in.Model.Columns(), maxContextRows)
	return in, err
}

// readInputs is readContext, and then reads all of --at or lays out --grid, if either is given.
func (a *app) readInputs(modelPath string, q *query, out string) (in report.Query, err error) {
	if in, err = a.readContext(modelPath, q, out); err != nil {
		return in, err
	}
	defer limitMemory(workBytes)
	if q.laidOut() {
		grid, err := q.layOut(in)
		if err == nil {
			in.At, err = grid.Table()
		}
		return in, err
	}
	in.At, err = table.ReadFiles(q.at, a.targetOptions(in.Model))
	return in, err
}

// targetOptions keep every column of --at, in which a y is optional.
func (a *app) targetOptions(m *heed.Model) table.Options {
	options := a.reading
	options.Expect, options.Required = m.Columns(), slices.Concat(m.Task(), m.X())
	return options
}

// The garbage collector's pace.
const (
	eagerGCPercent = 25  // a large table is most of the heap and holds few pointers, so collecting often is cheap
	lazyGCPercent  = 200 // trades memory for time while streaming, when little is live and much passes through
)

// relaxGC lets about so much garbage gather, within the two paces. Scoring makes much, and at the eager
// pace a small heap would be collected all the time.
func relaxGC() {
	const garbage = 64 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(min(max(100*garbage/(live[0].Value.Uint64()+1), eagerGCPercent), lazyGCPercent)))
}

// workBytes is what answering may take. Less would save memory, but spend more time on collecting.
const workBytes = 380 << 20

// limitMemory keeps garbage from doubling the peak. Call it once the tables that are held whole are read.
func limitMemory(forWork int64) {
	if os.Getenv("GOMEMLIMIT") == "" {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		debug.SetMemoryLimit(forWork + 2*int64(stats.HeapAlloc))
	}
}
