package cli

import (
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/heed-np/heed"
)

func (a *app) evaluateCommand() *cobra.Command {
	var (
		q       query
		r       reportFlags
		options heed.EvaluateOptions
	)
	cmd := &cobra.Command{
		Use:   "evaluate MODEL (DATA | --context FILE --at FILE)",
		Short: "Score a model on new tasks",
		Long: `Evaluate scores a model on tasks that it was not trained on, with standard errors over tasks.

Given DATA, it splits each task into context and targets as training did. Given --context and --at,
it scores that one split, against the y that --at holds.`,
		Example: `  heed evaluate wear.heed new-units.csv --report report.html
  heed evaluate wear.heed --context seen.csv --at later.csv --json`,
		Args: arguments(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			data := args[1:]
			if (len(data) == 0) == (q.at == nil) || len(data) > 0 && q.context != nil {
				return usagef("give either DATA, or --context FILE and --at FILE")
			}
			if err := refuseZero(cmd, "origins"); err != nil {
				return err
			} else if options.Origins != 0 && len(data) == 0 {
				return usagef("--origins cuts the tasks of DATA itself, so give that in place of --context and --at")
			}
			q.at = append(q.at, data...)
			options.Seed, options.Threads = a.seed, a.threads
			return a.evaluate(cmd, args[0], &q, len(data) > 0, options, r)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	addFilesFlag(cmd, &q.context, "context", "the `FILE` of rows to show the model")
	addFilesFlag(cmd, &q.at, "at", "the `FILE` of rows to score it on")
	flags.TextVar(&options.ContextSize, "context-size", heed.Range{}, "with DATA, show the model `A[:B]` rows of each task (default: as in training)")
	flags.IntVar(&options.Origins, "origins", 0, "with DATA, backtest each task from `N` successive cut-offs, and score by steps ahead")
	r.add(cmd)
	a.addReadingFlags(cmd)
	return cmd
}

// evaluate scores the rows of q.at. With split, it takes the contexts from among them.
func (a *app) evaluate(cmd *cobra.Command, modelPath string, q *query, split bool, options heed.EvaluateOptions, r reportFlags) error {
	if err := r.check(slices.Concat([]string{modelPath}, q.context, q.at)...); err != nil {
		return err
	}
	in, err := a.readContext(modelPath, q, "")
	if err != nil {
		return err
	}
	if in.At, err = a.readColumns(q.at, in.Model.Columns(), 0); err != nil {
		return err
	}
	limitMemory(workBytes)
	ctx := interruptible(cmd)
	var e *heed.Evaluation
	if split {
		e, err = in.Model.Evaluate(ctx, in.At, options)
	} else {
		e, err = in.Model.EvaluateAt(ctx, in.Seen, in.At, options)
	}
	if err != nil {
		return err
	}
	a.warn(e.Warnings)
	if err := a.report(r, e, []*heed.Evaluation{e}, func(w io.Writer) { printEvaluation(w, e) }); err != nil || r.page == "" {
		return err
	}
	page := evaluationPage(e, in)
	if page.Importance, err = importance(ctx, in, options); err != nil {
		return err
	}
	if split {
		if page.Examples, err = in.Split(options.ContextSize, a.seed); err != nil {
			return err
		}
	}
	return writePage(ctx, r.page, page)
}
