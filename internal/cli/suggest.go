package cli

import (
	"context"
	"errors"
	"strings"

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
		Use:   "suggest MODEL [--context FILE] (--at FILE | --range COL=LOW:HIGH) --goal GOAL",
		Short: "Pick what to measure next",
		Long: `Suggest prints, for each task, what is most worth measuring, best first: rows of --at or --grid, or
any values within each --range. With no past campaigns, train on the few runs that you have.

For max and min, the score is the expected improvement on the best reading so far. For learn, it is
the information that a reading would give. Each pick is scored by what it adds to those before it.
Rows that the context holds, even with no y yet, are not picked while others remain.

If y holds labels, the goal is learn or the label that you want, and then the score is its chance.
For grades, max and min stand for the highest and the lowest.

Several goals, as in yield=max,cost=min, are traded off. With --require, picks are nearly sure to
meet it. Those, --range and --quantiles also add each pick's predictions.`,
		Example: `  heed suggest yield.heed --context tried.csv --at candidates.csv --goal max -n 3
  heed suggest yield.heed --context tried.csv --range temperature=40:90 --range ph=5:9 --goal max --require 'cost<=5'
  heed suggest yield.heed --grid temperature=40:90:5 --grid ph=5:9:0.5 --goal learn
  heed suggest outcome.heed --context tried.csv --at candidates.csv --goal passed`,
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if options.N < 1 {
				return usagef("-n must be at least 1")
			}
			options.Seed, options.Threads = a.seed, a.threads
			if options.Range != nil {
				options.Grid = q.grid
				in, err := a.readContext(args[0], &q, out)
				if err != nil {
					return err
				}
				limitMemory(workBytes)
				return a.write(in.Model, out, func() (*table.Table, []heed.Warning, error) {
					return in.Model.Suggest(interruptible(cmd), in.Seen, nil, options)
				})
			} else if q.at == nil && !q.laidOut() {
				return usagef("say what to choose from, with --at FILE, --range COL=LOW:HIGH or --grid COL=A:B:STEP")
			}
			return a.answer(cmd, args[0], &q, out, func(ctx context.Context, in report.Query) (*table.Table, []heed.Warning, error) {
				return in.Model.Suggest(ctx, in.Seen, in.At, options)
			})
		},
	}
	flags := cmd.Flags()
	a.addQueryFlags(cmd, &q)
	flags.StringArrayVar(&options.Range, "range", nil, "in place of --at, search all of `COL=LOW:HIGH`; may be repeated, and stand beside --grid")
	cmd.MarkFlagsMutuallyExclusive("at", "range", "horizon")
	flags.Func("goal", "what to seek: `max|min|learn`, one of y's labels, or COL=max,COL=min", func(goal string) error {
		if options.Goal != "" && (!strings.Contains(goal, "=") || !strings.Contains(string(options.Goal), "=")) {
			return errors.New("it is given twice; write several goals as COL=max,COL=min")
		}
		options.Goal = heed.Goal(strings.TrimPrefix(string(options.Goal)+","+goal, ","))
		return nil
	})
	flags.StringArrayVar(&options.Require, "require", nil, "pick only what is nearly sure to meet `COL<=V`, COL>=V or COL=LABEL; may be repeated")
	flags.Func("quantiles", "the `LEVELS` at which to predict each pick (default 0.05,0.5,0.95)", levelsInto(&options.Quantiles))
	flags.IntVarP(&options.N, "number", "n", 1, "pick `N` rows for each task")
	flags.StringVar(&options.Y, "y", "", "the `COL` that the goal is about (default: the model's first y)")
	addTableOutputFlag(cmd, &out)
	_ = cmd.MarkFlagRequired("goal")
	_ = cmd.RegisterFlagCompletionFunc("goal", cobra.FixedCompletions([]string{"max", "min", "learn"}, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}
