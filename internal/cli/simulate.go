package cli

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/spf13/cobra"

	"github.com/heed-np/heed/internal/simulate"
	"github.com/heed-np/heed/table"
)

func (a *app) simulateCommand() *cobra.Command {
	var (
		tasks int
		out   string
	)
	long := "Simulate writes one of these families of tasks as a table.\n"
	for _, f := range simulate.Families {
		long += fmt.Sprintf("\n  %-20s %s", f.Name, f.Description)
	}
	cmd := &cobra.Command{
		Use:       "simulate KIND -o FILE [--tasks N]",
		Short:     "Write a table of simulated tasks",
		Long:      long,
		Example:   "  heed simulate wear --tasks 300 -o wear.csv",
		Args:      arguments(1, 1),
		ValidArgs: simulate.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			family, err := simulate.Find(args[0])
			if err != nil {
				return usagef("%v", err)
			}
			if !cmd.Flags().Changed("tasks") {
				tasks = family.Tasks
			} else if tasks < 1 {
				return usagef("--tasks must be at least 1")
			}
			return a.simulate(cmd, family, tasks, out)
		},
	}
	cmd.Flags().IntVar(&tasks, "tasks", 0, "draw `N` tasks (default: as many as suit the family)")
	addTableOutputFlag(cmd, &out)
	return cmd
}

func (a *app) simulate(cmd *cobra.Command, family simulate.Family, tasks int, out string) error {
	ctx := interruptible(cmd)
	rng := rand.New(rand.NewPCG(a.seed, 0))
	err := table.WriteWith(out, func(w *table.Writer) error {
		const chunk = 64
		for done := 0; done < tasks && ctx.Err() == nil; done += chunk {
			t, err := drawTable(family, rng, done+1, min(chunk, tasks-done))
			if err == nil {
				err = w.Write(t)
			}
			if err != nil {
				return err
			}
		}
		return ctx.Err()
	})
	if err == nil && out != "" && out != "-" {
		printf(a.stderr, "Wrote %d tasks. To learn from them:\n  %s -o model.heed\n", tasks, trainLine(family, out))
	}
	return err
}

// drawTable draws so many tasks, numbered from first.
func drawTable(family simulate.Family, rng *rand.Rand, first, tasks int) (*table.Table, error) {
	values := make([][]float64, len(family.Columns))
	for task := range tasks {
		for i, drawn := range family.Draw(rng, first+task) {
			values[i] = append(values[i], drawn...)
		}
	}
	columns := make([]*table.Column, len(values))
	for i, c := range family.Columns {
		switch {
		case c.Kind == simulate.Date:
			columns[i] = table.Dates(c.Name, values[i])
		case c.Labels != nil || c.Floor != 0:
			labels := make([]string, len(values[i]))
			for row, v := range values[i] {
				labels[row] = c.Text(v)
			}
			columns[i] = table.Strings(c.Name, labels)
		default:
			columns[i] = table.Floats(c.Name, values[i])
		}
	}
	return table.New(columns...)
}

// trainLine returns the start of the command that trains on a family's table.
func trainLine(f simulate.Family, path string) string {
	line, flags := "heed train "+path, []string{"task", "x", "y", "forecast", "past", "events"}
	for i, names := range [][]string{f.Task(), f.X(), f.Y(), f.Named(simulate.Order), f.Named(simulate.Past), f.Named(simulate.Event)} {
		if names != nil {
			line += " --" + flags[i] + " " + strings.Join(names, ",")
		}
	}
	return line
}
