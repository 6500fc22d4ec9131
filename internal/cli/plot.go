package cli

import (
	"math"

	"github.com/spf13/cobra"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/atomicfile"
	"github.com/heed-np/heed/internal/report"
)

func (a *app) plotCommand() *cobra.Command {
	var (
		q       query
		options report.Options
		limit   float64
		out     string
	)
	cmd := &cobra.Command{
		Use:   "plot MODEL --context FILE [--at FILE] -o FILE",
		Short: "Draw bands, maps or attention as PNG or SVG",
		Long: `Plot draws a panel for each task: bands over one input, or maps of the mean and the deviation over
two. Without --at or --grid it covers the range of training, and holds the other inputs as in the
context's last row. Any y that --at holds is drawn too, though the model does not see it.

For labels and short scales it draws the chance of each value. A censored reading is a triangle that
points to the true value, and events are bars along the foot.`,
		Example: `  heed plot wear.heed --context seen.csv --limit 0.6 -o wear.png
  heed plot yield.heed --context tried.csv --x temperature,ph -o yield.svg
  heed plot wear.heed --context seen.csv --task 121 --kind attention -o attention.png`,
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if options.Seed = a.seed; cmd.Flags().Changed("limit") {
				options.Limit = &limit
			}
			if math.IsNaN(limit) || math.IsInf(limit, 0) {
				return usagef("--limit must be a finite number")
			}
			return a.plot(cmd, args[0], &q, options, out)
		},
	}
	flags := cmd.Flags()
	a.addQueryFlags(cmd, &q)
	flags.StringVar((*string)(&options.Kind), "kind", "", "what to draw: `bands|map|attention|fit` (default: by the inputs that vary)")
	flags.StringSliceVar(&options.X, "x", nil, "the one or two `COLS` on the axes")
	flags.StringSliceVar(&options.Y, "y", nil, "the outputs to show, as `COLS` (default: all)")
	flags.StringSliceVar(&options.Tasks, "task", nil, "the `IDS` of the tasks to show (default: the first few)")
	flags.IntVar(&options.Curves, "curves", 0, "add `N` drawn curves to the bands")
	flags.Float64Var(&limit, "limit", 0, "mark the value `V` of y on the bands")
	flags.StringVarP(&out, "output", "o", "", "write to `FILE`: .png or .svg, or - for SVG on standard output")
	_ = cmd.MarkFlagRequired("output")
	return cmd
}

func (a *app) plot(cmd *cobra.Command, modelPath string, q *query, options report.Options, out string) error {
	format, err := report.FormatOf(out)
	if err != nil {
		return usagef("%v", err)
	}
	in, err := a.readInputs(modelPath, q, out)
	if err != nil {
		return err
	}
	figure, notes, err := report.Plot(interruptible(cmd), in, options)
	if err != nil {
		return err
	}
	for _, note := range notes {
		a.warn([]heed.Warning{{Kind: "plot", Message: note}})
	}
	picture, err := figure.Encode(format)
	if err != nil {
		return err
	}
	if out == "-" {
		_, err = a.stdout.Write(picture)
		return err
	}
	return atomicfile.WriteFile(out, picture)
}
