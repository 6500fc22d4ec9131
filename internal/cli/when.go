package cli

import (
	"github.com/spf13/cobra"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/table"
)

func (a *app) whenCommand() *cobra.Command {
	var (
		q       query
		options heed.WhenOptions
		out     string
	)
	cmd := &cobra.Command{
		Use:   "when MODEL --context FILE (--above V | --below V)",
		Short: "Say when each task will pass a limit: its remaining life",
		Long: `When prints a row for each task of --context, the soonest first: <x>_last, where its readings end,
the quantiles <x>_q<level> of the x at which its level first passes the limit, and p_crossed, the
chance that it does so within the horizon. A quantile past the horizon is empty.

If the tasks of training were read only until they failed, that is allowed for.`,
		Example: `  heed when wear.heed --context fleet.csv --above 0.6
  heed when battery.heed --context cells.csv --below 0.8 --horizon 200 --quantiles 0.01,0.5`,
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := refuseZero(cmd, "horizon"); err != nil {
				return err
			}
			in, err := a.readContext(args[0], &q, out)
			if err != nil {
				return err
			}
			limitMemory(workBytes)
			options.Seed, options.Threads = a.seed, a.threads
			return a.write(in.Model, out, func() (*table.Table, []heed.Warning, error) {
				return in.Model.When(interruptible(cmd), in.Seen, options)
			})
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	addFilesFlag(cmd, &q.context, "context", "the `FILE` of rows observed so far")
	flags.Func("above", "look for the level rising above `V`; with several y, COL=V", limitsInto(&options.Above))
	flags.Func("below", "look for the level falling below `V`; with several y, COL=V", limitsInto(&options.Below))
	flags.IntVar(&options.Horizon, "horizon", 0, "look `N` steps past each task's last reading (default: as far as training reached)")
	flags.Func("quantiles", "the `LEVELS` of the quantiles (default 0.05,0.5,0.95)", levelsInto(&options.Quantiles))
	addTableOutputFlag(cmd, &out)
	a.addReadingFlags(cmd)
	return cmd
}
