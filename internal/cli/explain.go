package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/atomicfile"
	"github.com/heed-np/heed/internal/report"
	"github.com/heed-np/heed/table"
)

func (a *app) explainCommand() *cobra.Command {
	var (
		q         query
		out, plot string
	)
	cmd := &cobra.Command{
		Use:   "explain MODEL (DATA | --context FILE --at FILE)",
		Short: "Say why a prediction is what it is, or which inputs matter",
		Long: `Explain prints the rows of --at with <y>_mean, and parts that sum to it: <y>_base, the mean of
training; <y>_from_<column> for each input; and <y>_from_context, what the task's own readings add.
For labels it explains the chance of each.

Given DATA, a table of whole tasks, it instead prints how much the error on them rises without each
input, and without the context. Inputs that are correlated share their credit in both.`,
		Example: `  heed explain wear.heed --context seen.csv --grid cycle=40 --plot why.png
  heed explain wear.heed new-units.csv --plot inputs.svg`,
		Args: arguments(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			data := args[1:]
			if (len(data) == 0) == (q.at == nil && !q.laidOut()) || len(data) > 0 && q.context != nil {
				return usagef("give either DATA, or --context FILE with --at FILE or --grid COL=VALUE")
			}
			q.at = append(q.at, data...)
			if _, err := report.FormatOf(plot); plot == "-" || plot != "" && err != nil {
				return usagef("--plot needs a file that ends in .png or .svg")
			} else if err := atomicfile.Check(plot, slices.Concat(args, q.context, q.at)...); err != nil {
				return err
			}
			in, err := a.readInputs(args[0], &q, out)
			if err != nil {
				return err
			}
			return a.write(in.Model, out, func() (t *table.Table, warnings []heed.Warning, err error) {
				ctx, draw := interruptible(cmd), report.PlotParts
				if len(data) > 0 {
					draw = report.PlotImportance
					t, warnings, err = in.Model.Importance(ctx, in.At, heed.EvaluateOptions{Seed: a.seed, Threads: a.threads})
				} else {
					t, warnings, err = in.Model.Explain(ctx, in.Seen, in.At, heed.ExplainOptions{Threads: a.threads})
				}
				if err == nil && plot != "" {
					err = writeFigure(plot, draw(in.Model, t))
				}
				return t, warnings, err
			})
		},
	}
	a.addQueryFlags(cmd, &q)
	cmd.Flags().StringVar(&plot, "plot", "", "also draw the answer, or its first rows, in `FILE`: .png or .svg")
	addTableOutputFlag(cmd, &out)
	return cmd
}

func writeFigure(path string, f *report.Figure) error {
	format, err := report.FormatOf(path)
	if err != nil {
		return err
	}
	picture, err := f.Encode(format)
	if err != nil {
		return err
	}
	return atomicfile.WriteFile(path, picture)
}
