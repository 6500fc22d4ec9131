package cli

import (
	"context"
	"math"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/report"
	"github.com/heed-np/heed/table"
)

func (a *app) predictCommand() *cobra.Command {
	var (
		q       query
		options heed.PredictOptions
		out     string
	)
	cmd := &cobra.Command{
		Use:   "predict MODEL [--context FILE] --at FILE",
		Short: "Predict rows from what has been seen of their tasks",
		Long: `Predict prints every row of --at, followed for each y by the number of context rows used, and
the mean, standard deviation and quantiles of the prediction. For counts and other steps, quantiles
are values that y can take; for a censored y, they are of the true value. Labels instead get
<y>_likeliest, and the chance <y>_p_<label> of each.

Rows of --context and --at are matched by the task columns. If neither has any, all rows are one
task. A task with no context gets the population's prediction. Past inputs and events, planned
ones too, go in --context; a row there may leave y empty.`,
		Example: `  heed predict wear.heed --context seen.csv --at next.csv
  heed predict wear.heed --context seen.csv --grid cycle=1:50:1 --above 0.6 -o wear.xlsx
  heed predict sales.heed --context past.csv --horizon 12 --total-by month`,
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Threads = a.threads
			return a.predict(cmd, args[0], &q, options, out)
		},
	}
	flags := cmd.Flags()
	a.addQueryFlags(cmd, &q)
	flags.Func("quantiles", "the `LEVELS` of the quantiles (default 0.05,0.5,0.95)", levelsInto(&options.Quantiles))
	flags.Func("above", "add the chance of being strictly above `V`; with several y, COL=V", limitsInto(&options.Above))
	flags.Func("below", "add the chance of being strictly below `V`; with several y, COL=V", limitsInto(&options.Below))
	flags.BoolVar(&options.LogPDF, "logpdf", false, "add the log density of the y that --at holds, or the log probability of a label, a step or a censored value")
	flags.StringSliceVar(&options.TotalBy, "total-by", nil, "predict the sum of y over the rows of each combination of `COLS`")
	addTableOutputFlag(cmd, &out)
	return cmd
}

func (a *app) predict(cmd *cobra.Command, modelPath string, q *query, options heed.PredictOptions, out string) error {
	if q.at == nil && !q.laidOut() {
		return errNoTargets
	}
	if options.LogPDF && q.at == nil {
		return usagef("--logpdf needs --at FILE, with the y that was measured; a grid has none")
	}
	if len(options.TotalBy) > 0 {
		return a.answer(cmd, modelPath, q, out, func(ctx context.Context, in report.Query) (*table.Table, []heed.Warning, error) {
			return in.Model.Predict(ctx, in.Seen, in.At, options)
		})
	}
	in, err := a.readContext(modelPath, q, out)
	if err != nil {
		return err
	}
	var at heed.Source
	if q.laidOut() {
		if at, err = q.layOut(in); err != nil {
			return err
		}
	} else {
		files, err := table.OpenFiles(q.at, a.targetOptions(in.Model))
		if err != nil {
			return err
		}
		defer files.Close()
		at = files
	}
	limitMemory(workBytes)
	debug.SetGCPercent(lazyGCPercent)
	ctx := interruptible(cmd)
	return a.writeTable(out, func(w *table.Writer) error {
		warnings, err := in.Model.PredictStream(ctx, in.Seen, at, w, options)
		a.warn(warnings)
		return err
	})
}

func addTableOutputFlag(cmd *cobra.Command, out *string) {
	cmd.Flags().StringVarP(out, "output", "o", "", "write to `FILE`: .csv, .tsv, .jsonl, .xlsx or .parquet (default: CSV on standard output)")
}

// limitsInto collects V, or COL=V,COL=V.
func limitsInto(limits *map[string]float64) func(string) error {
	*limits = map[string]float64{}
	return func(text string) error {
		for part := range strings.SplitSeq(text, ",") {
			cut := strings.LastIndex(part, "=")
			name := part[:max(cut, 0)]
			v, err := strconv.ParseFloat(strings.TrimSpace(part[cut+1:]), 64)
			if _, twice := (*limits)[name]; twice || err != nil || math.IsNaN(v) {
				return usagef("give each y one number, with a point for decimals, as in 0.5 or wear=0.5")
			}
			(*limits)[name] = v
		}
		return nil
	}
}

// levelsInto collects a list of numbers, which may be empty.
func levelsInto(levels *[]float64) func(string) error {
	return func(text string) error {
		*levels = append([]float64{}, *levels...) // nil would mean the default
		for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == ' ' }) {
			v, err := strconv.ParseFloat(part, 64)
			if err != nil {
				return usagef("list numbers between 0 and 1, as in 0.1,0.9")
			}
			*levels = append(*levels, v)
		}
		return nil
	}
}
