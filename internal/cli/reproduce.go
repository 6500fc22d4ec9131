package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/heed-np/heed/internal/experiment"
)

func (a *app) reproduceCommand() *cobra.Command {
	var (
		o                 experiment.Options
		quick, long, full bool
	)
	cmd := &cobra.Command{
		Use:   "reproduce EXPERIMENT [--data PATH] [--models LIST] [--quick] -o DIR",
		Short: "Rerun one of the paper's experiments",
		Long:  reproduceHelp(),
		Example: `  heed reproduce gp --quick -o gp
  heed reproduce movielens --data ml-100k --models hybrid,npsa -o movielens`,
		Args:      arguments(1, 1),
		ValidArgs: experiment.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			e, err := experiment.Find(args[0])
			if err != nil {
				return usagef("%v", err)
			}
			if err := refuseZero(cmd, "steps", "seeds"); err != nil {
				return err
			}
			if o.Seed, o.Threads = a.seed, a.threads; quick {
				o.Size = experiment.Quick
			} else if long {
				o.Size = experiment.Long
			} else if full {
				o.Size = experiment.Full
			}
			if err := e.Check(&o); err != nil {
				return usagef("%v", err)
			}
			return a.reproduce(cmd, e, &o)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&o.Dir, "output", "o", "", "keep the results in the folder `DIR`")
	flags.StringVar(&o.Data, "data", "", "the `PATH` of the data set")
	flags.StringVar(&o.Weights, "weights", "", "also score the authors' predator-prey networks in the folder `DIR`")
	flags.StringSliceVar(&o.Models, "models", nil, "train this `LIST` of models (default: those that apply)")
	flags.StringSliceVar(&o.Trainings, "trainings", nil, "use only this `LIST` of the experiment's trainings")
	flags.BoolVar(&quick, "quick", false, "only check that it works, in under two minutes")
	flags.BoolVar(&long, "long", false, "use a tenth of the paper's budget, and give learning curves")
	flags.BoolVar(&full, "full", false, "use the paper's own budget, which takes days")
	flags.IntVar(&o.Steps, "steps", 0, "train each model for `N` steps")
	flags.Var((*durationFlag)(&o.Time), "time", "train each model for this `TIME`, such as 90s or 10m")
	flags.IntVar(&o.Seeds, "seeds", 0, "train each model `N` times (default: 1 or 2; 3 with --full)")
	flags.BoolVar(&o.Validate, "validate", false, "score on validation data, and leave the test sets unread")
	cmd.MarkFlagsMutuallyExclusive("quick", "long", "full")
	cmd.MarkFlagsMutuallyExclusive("steps", "time")
	_ = cmd.RegisterFlagCompletionFunc("models", cobra.FixedCompletions(experiment.Models(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func reproduceHelp() string {
	help := `Reproduce trains and scores the models of an experiment, and writes tables of results and figures.
Finished runs stay in the folder: the same command carries on after Ctrl-C, and one with other
--models or more --seeds adds to the results.
`
	for _, e := range experiment.All {
		help += fmt.Sprintf("\n%s\n    %s.\n    Trainings: %s.\n", e.Name, e.Description, strings.Join(e.Trainings, ", "))
		if e.Data != "" {
			help += fmt.Sprintf("    --data is %s.\n", e.Data)
		}
	}
	return help + "\nModels: " + strings.Join(experiment.Models(), ", ") + "."
}

func (a *app) reproduce(cmd *cobra.Command, e *experiment.Experiment, o *experiment.Options) error {
	bar := a.newBar()
	o.Progress = func(done float64) { bar.show(e.Name, done) }
	o.Note = func(line string) {
		if bar != nil {
			_ = bar.Clear()
		}
		printf(a.stderr, "%s\n", line)
	}
	results, err := e.Run(interruptible(cmd), o)
	if bar.close(); errors.Is(err, context.Canceled) {
		return errors.New("interrupted; to carry on, run the same command")
	} else if err != nil {
		return err
	}
	_, err = fmt.Fprint(a.stdout, results)
	return err
}
