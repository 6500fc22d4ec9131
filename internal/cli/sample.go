package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/report"
	"github.com/heed-np/heed/table"
)

func (a *app) sampleCommand() *cobra.Command {
	var (
		q       query
		options heed.SampleOptions
		out     string
	)
	cmd := &cobra.Command{
		Use:   "sample MODEL [--context FILE] --at FILE [-n N]",
		Short: "Draw coherent curves, or the chance of having crossed a limit",
		Long: `Sample prints the rows of --at once for each draw, with the columns sample and <y>_sample. Each
row's draws follow the distribution that predict gives it, reading noise included. So they are
labels or whole steps where y is.

With --above or --below it prints each row once, with <y>_p_crossed: the chance that the level
has passed the limit at that row or an earlier one of --at. That does not apply to labels.`,
		Example: `  heed sample wear.heed --context seen.csv --grid cycle=13:50:1 -n 100
  heed sample wear.heed --context seen.csv --grid cycle=13:50:1 --above 0.6`,
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("number") && options.N < 1 {
				return usagef("-n must be at least 1")
			}
			options.Seed, options.Threads = a.seed, a.threads
			return a.answer(cmd, args[0], &q, out, func(ctx context.Context, in report.Query) (*table.Table, []heed.Warning, error) {
				return in.Model.Sample(ctx, in.Seen, in.At, options)
			})
		},
	}
	a.addQueryFlags(cmd, &q)
	cmd.Flags().IntVarP(&options.N, "number", "n", 0, "draw `N` curves for each task (default 10, or 2000 with a limit)")
	cmd.Flags().Func("above", "give the chance of having risen above `V`; with several y, COL=V", limitsInto(&options.Above))
	cmd.Flags().Func("below", "give the chance of having fallen below `V`; with several y, COL=V", limitsInto(&options.Below))
	addTableOutputFlag(cmd, &out)
	return cmd
}

// answer writes the table that ask makes of a query.
func (a *app) answer(cmd *cobra.Command, modelPath string, q *query, out string, ask func(context.Context, report.Query) (*table.Table, []heed.Warning, error)) error {
	if q.at == nil && !q.laidOut() {
		return errNoTargets
	}
	in, err := a.readInputs(modelPath, q, out)
	if err != nil {
		return err
	}
	ctx := interruptible(cmd)
	return a.write(in.Model, out, func() (*table.Table, []heed.Warning, error) { return ask(ctx, in) })
}

// write writes the table that ask makes with a model, and prints its warnings.
func (a *app) write(m *heed.Model, out string, ask func() (*table.Table, []heed.Warning, error)) error {
	return a.writeTable(out, func(w *table.Writer) error {
		t, warnings, err := ask()
		if err != nil {
			return err
		}
		a.warn(warnings)
		// Formats with types store the task and x columns as what the model takes them for.
		columns := m.Describe().Columns
		for _, name := range columns.Task {
			w.Declare(name, table.Format{Kind: table.Label})
		}
		for _, x := range columns.X {
			w.Declare(x.Name, x.Format)
		}
		return w.Write(t)
	})
}
