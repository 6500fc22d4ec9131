package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/report"
	"github.com/heed-np/heed/table"
)

func (a *app) suggestCommand() *cobra.Command {
	var (
		q       query
		options heed.SuggestOptions
		out     string
	)
	cmd := &cobra.Command{
		Use:   "suggest MODEL [--context FILE] --at FILE --goal max|min|learn|LABEL [-n N]",
		Short: "Pick what to measure next",
		Long: `Suggest prints, for each task, the rows of --at that are most worth measuring, best first.

For max and min, the score is the expected improvement on the best reading so far. For learn, it is
the information that a reading would give. Each pick is scored by what it adds to those before it.
Rows that the context holds, even with no y yet, are not picked while others remain.

If y holds labels, the goal is learn or the label that you want, and then the score is its chance.
For grades, max and min stand for the highest and the lowest.`,
		Example: `  heed suggest yield.heed --context tried.csv --at candidates.csv --goal max -n 3
  heed suggest yield.heed --grid temperature=40:90:5 --grid ph=5:9:0.5 --goal learn
  heed suggest outcome.heed --context tried.csv --at candidates.csv --goal passed`,
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if options.N < 1 {
				return usagef("-n must be at least 1")
			}
			options.Seed, options.Threads = a.seed, a.threads
			return a.answer(cmd, args[0], &q, out, func(ctx context.Context, in report.Query) (*table.Table, []heed.Warning, error) {
				return in.Model.Suggest(ctx, in.Seen, in.At, options)
			})
		},
	}
	flags := cmd.Flags()
	a.addQueryFlags(cmd, &q)
	flags.StringVar((*string)(&options.Goal), "goal", "", "what to seek: `max|min|learn`, or one of y's labels")
	flags.IntVarP(&options.N, "number", "n", 1, "pick `N` rows for each task")
	flags.StringVar(&options.Y, "y", "", "the `COL` that the goal is about (default: the model's first y)")
	addTableOutputFlag(cmd, &out)
	_ = cmd.MarkFlagRequired("goal")
	_ = cmd.RegisterFlagCompletionFunc("goal", cobra.FixedCompletions([]string{"max", "min", "learn"}, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}
