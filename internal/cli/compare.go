package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/report"
	"github.com/heed-np/heed/table"
)

func (a *app) compareCommand() *cobra.Command {
	var (
		t       trainingFlags
		r       reportFlags
		options heed.CompareOptions
	)
	cmd := &cobra.Command{
		Use:   "compare DATA --task COLS --x COLS --y COLS [--models LIST]",
		Short: "Cross-validate models by task and say which to use",
		Long: `Compare deals the tasks into folds, trains each model on all folds but one, and scores it on the
rest. All models are scored on the same splits. --steps and --time are the budget of one such run.`,
		Example: `  heed compare past.csv --task unit --x cycle,load --y wear --forecast cycle
  heed compare past.csv --task unit --x cycle --y wear --models hybrid,npsa,gp --time 20s`,
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := a.config(cmd, &t)
			if err != nil {
				return err
			}
			if err := r.check(args[0], t.configPath); err != nil {
				return err
			}
			data, err := a.readTraining(args[0], cfg)
			if err != nil {
				return err
			}
			ctx := interruptible(cmd)
			bar := a.newBar()
			options.Progress = func(model string, run, runs int, p heed.Progress) {
				bar.show(model, (float64(run)+p.Done)/float64(runs))
			}
			last := map[string]report.Query{}
			options.Trained = func(model string, m *heed.Model, held *table.Table) { last[model] = report.Query{Model: m, At: held} }
			c, err := heed.Compare(ctx, data, cfg, options)
			if bar.close(); err != nil {
				return err
			}
			a.warn(c.Warnings)
			if err := a.report(r, c, evaluations(c), func(w io.Writer) { printComparison(w, c) }); err != nil || r.page == "" {
				return err
			}
			examples, err := last[c.Use].Split(heed.Range{}, a.seed)
			if err != nil {
				return err
			}
			page := comparisonPage(c, examples)
			if page.Importance, err = importance(ctx, last[c.Use], heed.EvaluateOptions{Seed: a.seed, Threads: a.threads}); err != nil {
				return err
			}
			return writePage(ctx, r.page, page)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringSliceVar(&options.Models, "models", nil, "the `LIST` of models to try (default hybrid,mixed,gp)")
	flags.IntVar(&options.Folds, "folds", 3, "deal the tasks into `N` folds")
	t.add(cmd)
	r.add(cmd)
	a.addReadingFlags(cmd)
	return cmd
}

func evaluations(c *heed.Comparison) (all []*heed.Evaluation) {
	for i := range c.Models {
		all = append(all, &c.Models[i].Evaluation)
	}
	return all
}

func printComparison(w io.Writer, c *heed.Comparison) {
	printScores(w, append(comparisonTables(c), informationTable(evaluations(c)...)), c.Verdict)
}

func comparisonTables(c *heed.Comparison) (tables []report.Table) {
	for i, o := range c.Models[0].Outputs {
		var rows [][]string
		for p := range parts(o) {
			for rank, m := range c.Models {
				part, behind := parts(m.Outputs[i])[p], ""
				if p == 0 && rank > 0 {
					behind = spellEstimate(m.Behind[i])
				}
				if rank > 0 {
					part.name = ""
				}
				rows = append(rows, append(append([]string{part.name, m.Model}, scoreCells(part.Scores)...), behind))
			}
		}
		header := append([]string{o.Column, "model"}, scoreHeader(o.All)...)
		tables = append(tables, report.Table{Header: append(header, report.Measures(o.All)[1].Name+" behind best"), Rows: rows})
	}
	return tables
}
