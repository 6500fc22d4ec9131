package cli

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/atomicfile"
	"github.com/heed-np/heed/internal/report"
	"github.com/heed-np/heed/internal/simulate"
	"github.com/heed-np/heed/table"
)

// The sizes of the demo.
const (
	demoPastTasks = 120
	demoNewTasks  = 800
	demoSeenRows  = 8
	demoSteps     = 400
)

func (a *app) demoCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "demo [-o DIR]",
		Short: "See heed work on simulated tool wear",
		Long: `Demo simulates cutting tools that wear at their own rates, trains on them, and forecasts new tools
from their first readings. It leaves the tables, the model and a report in a folder, to try the other commands on.`,
		Example: "  heed demo -o /tmp/demo",
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.demo(interruptible(cmd), dir)
		},
	}
	cmd.Flags().StringVarP(&dir, "output", "o", "heed-demo", "write the files to the folder `DIR`")
	return cmd
}

func (a *app) demo(ctx context.Context, dir string) error {
	path := func(name string) string { return filepath.Join(dir, name) }
	family, err := simulate.Find("wear")
	if err != nil {
		return err
	}
	past, seen, later, err := demoTables(family, a.seed)
	if err != nil {
		return err
	}
	folder, err := openDemoFolder(dir, "past.csv", "seen.csv", "later.csv", "model.heed", "predictions.csv", "report.html")
	if err != nil {
		return err
	}
	for name, t := range map[string]*table.Table{"past.csv": past, "seen.csv": seen, "later.csv": later} {
		if err := folder.write(name, t.Write); err != nil {
			return err
		}
	}
	model := path("model.heed")
	printf(a.stdout, "%d simulated cutting tools each wear at their own rate. First, heed learns from them:\n\n", demoPastTasks)
	printf(a.stdout, "$ %s --steps %d -o %s\n", trainLine(family, path("past.csv")), demoSteps, model)
	m, err := a.train(ctx, past, heed.Config{
		Task: family.Task(), X: family.X(), Y: family.Y(), Forecast: family.Forecast(),
		Steps: demoSteps, Seed: a.seed, Threads: a.threads,
	}, model, false)
	if err == nil {
		err = folder.record("model.heed")
	}
	if err != nil {
		return err
	}

	files := fmt.Sprintf("%s --context %s --at %s", model, path("seen.csv"), path("later.csv"))
	printf(a.stdout, "\nNext, it sees only the first %d readings of %d new tools, and forecasts the rest:\n\n", demoSeenRows, demoNewTasks)
	printf(a.stdout, "$ heed predict %s -o %s\n", files, path("predictions.csv"))
	predictions, _, err := m.Predict(ctx, seen, later, heed.PredictOptions{Threads: a.threads})
	if err != nil {
		return err
	}
	if err := folder.write("predictions.csv", predictions.Write); err != nil {
		return err
	}
	a.printSome(predictions, []int{0, 4, 8, 12, 16})

	printf(a.stdout, "Last, the forecasts are set against what really happened:\n\n$ heed evaluate %s --report %s\n", files, path("report.html"))
	e, err := m.EvaluateAt(ctx, seen, later, heed.EvaluateOptions{Threads: a.threads})
	if err != nil {
		return err
	}
	printLines(a.stdout, e.Verdict)
	printf(a.stdout, "\nThe first verdict covers tools with any number of readings, and this one those with %d. A line is poorest with few.\n", demoSeenRows)
	page := evaluationPage(e, report.Query{Model: m, Seen: seen, At: later})
	if page.Importance, err = importance(ctx, page.Examples, heed.EvaluateOptions{Threads: a.threads}); err != nil {
		return err
	}
	if err := folder.write("report.html", func(path string) error { return writePage(ctx, path, page) }); err != nil {
		return err
	}
	printf(a.stdout, "\nOpen %s to see the forecasts, or try your own readings with: heed serve %s\n", path("report.html"), model)
	return nil
}

// A demoFolder keeps a record of the files that the demo wrote, so that a rerun replaces no others.
type demoFolder struct {
	dir     string
	digests map[string]string // by name
}

const demoRecord = ".heed-demo.json"

// openDemoFolder makes the folder, unless a file of one of the names is there and is not as the demo left it.
func openDemoFolder(dir string, names ...string) (*demoFolder, error) {
	f := &demoFolder{dir: dir}
	if text, err := os.ReadFile(filepath.Join(dir, demoRecord)); err != nil || json.Unmarshal(text, &f.digests) != nil || f.digests == nil {
		f.digests, names = map[string]string{}, append(names, demoRecord)
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err != nil || f.digests[name] != "" && f.digests[name] == f.digest(name)
	})
	if len(names) > 0 {
		return nil, fmt.Errorf("%s holds files that the demo has no record of writing, or that have changed since (%s); move or delete them, or name another folder with -o DIR",
			dir, strings.Join(names, ", "))
	}
	return f, os.MkdirAll(dir, 0o777)
}

func (f *demoFolder) digest(name string) string {
	data, _ := os.ReadFile(filepath.Join(f.dir, name)) // one that cannot be read matches no record
	return fmt.Sprintf("%x", sha256.Sum256(data))
}

func (f *demoFolder) write(name string, write func(path string) error) error {
	if err := write(filepath.Join(f.dir, name)); err != nil {
		return err
	}
	return f.record(name)
}

// record notes each file as soon as it is written, so that an interrupted demo can be run again.
func (f *demoFolder) record(name string) error {
	f.digests[name] = f.digest(name)
	return atomicfile.Write(filepath.Join(f.dir, demoRecord), func(w io.Writer) error { return printJSON(w, f.digests) })
}

// demoTables draws past tasks, and new ones split into their first readings and the rest.
func demoTables(family simulate.Family, seed uint64) (past, seen, later *table.Table, err error) {
	rng := rand.New(rand.NewPCG(seed, 0))
	if past, err = drawTable(family, rng, 1, demoPastTasks); err != nil {
		return nil, nil, nil, err
	}
	fresh, err := drawTable(family, rng, demoPastTasks+1, demoNewTasks)
	if err != nil {
		return nil, nil, nil, err
	}
	_, tasks := fresh.Columns()[0].Labels()
	var first, rest []int
	for row, task := range tasks {
		if row < demoSeenRows || tasks[row-demoSeenRows] != task {
			first = append(first, row)
		} else {
			rest = append(rest, row)
		}
	}
	return past, fresh.Select(first), fresh.Select(rest), nil
}

func (a *app) printSome(t *table.Table, rows []int) {
	cells := make([][]string, len(rows))
	for i, row := range rows {
		for _, c := range t.Columns() {
			cells[i] = append(cells[i], c.Text(row))
		}
	}
	printTable(a.stdout, t.Names(), cells)
}
