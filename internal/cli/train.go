package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/atomicfile"
	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/table"
)

func (a *app) trainCommand() *cobra.Command {
	var (
		t   trainingFlags
		r   reportFlags
		p   pictureFlags
		out string
	)
	cmd := &cobra.Command{
		Use:   "train DATA --task COLS --x COLS --y COLS -o MODEL",
		Short: "Learn from a table of past tasks",
		Long: `Train learns from a table with a row for each observation, then says how well the model does on
tasks that it held out. Nothing needs to be scaled, encoded, padded or sorted first.

A y may hold numbers, counts or ratings, censored values such as <0.6, yes and no, classes, or grades
in the order of --levels. Its kind is told from its values, and shown before training starts.
Other measurements go in --past, and doses in --events: both are then read only from the context.
With no --task, all rows are one task. That takes about a second, and is enough to start a search.

Ctrl-C keeps the work: run the same command with --resume to finish it.`,
		Example: `  heed train past.csv --task unit --x cycle,load --y wear --forecast cycle -o wear.heed
  heed train care.csv --task patient --x hour --y level --forecast hour --past creatinine --events dose -o level.heed
  heed train visits.csv --task patient --x week --y pain --levels pain=none,mild,severe -o pain.heed
  heed train sales.xlsx --task store --x month --y sold --horizon 12 -o sales.heed
  heed train --images faces/ -o faces.heed`,
		Args: p.arguments,
		RunE: a.inCluster(func(cmd *cobra.Command, args []string) error {
			cfg, err := a.config(cmd, &t)
			if err != nil {
				return err
			}
			if out == "" && a.call == nil || out == "-" {
				return usagef("name the model's file with -o MODEL")
			}
			input := append(args, p.path)[0]
			if cfg.Cluster = a.cluster; atomicfile.IsStream(out) {
				a.keepTextFrom(out)
			} else if out != "" {
				cfg.Checkpoint = out + ".checkpoint"
			}
			if err := cmp.Or(atomicfile.Check(out, input, t.configPath), atomicfile.Check(cfg.Checkpoint, input, t.configPath)); err != nil {
				return err
			}
			data, err := a.readTableOrPictures(input, &p, &cfg)
			if err != nil {
				return err
			}
			_, err = a.train(interruptible(cmd), data, cfg, out, r.json)
			return err
		}),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&out, "output", "o", "", "write the model to `FILE`")
	flags.StringVar(&t.given.Model, "model", "", "the `NAME` of the model: "+strings.Join(heed.Models(), ", ")+" (default: the first)")
	t.add(cmd)
	p.add(cmd)
	flags.BoolVar(&t.given.Resume, "resume", false, "continue the interrupted run whose output is -o")
	r.addJSON(cmd)
	a.addReadingFlags(cmd)
	_ = cmd.RegisterFlagCompletionFunc("model", cobra.FixedCompletions(heed.Models(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

// keepTextFrom moves the text that would go to the same stream as a model.
func (a *app) keepTextFrom(path string) {
	shares := func(w io.Writer) bool {
		f, ok := w.(*os.File)
		if !ok || path == os.DevNull {
			return false
		}
		own, _ := f.Stat()
		other, _ := os.Stat(path)
		return os.SameFile(own, other)
	}
	if shares(a.stdout) {
		a.stdout = a.stderr
	} else if shares(a.stderr) {
		a.stderr = a.stdout
	}
}

// train trains a model, saves it at out, and reports on it.
func (a *app) train(ctx context.Context, data *table.Table, cfg heed.Config, out string, asJSON bool) (*heed.Model, error) {
	var bar *bar
	cfg.Started = func(plan heed.Plan) {
		if !asJSON {
			printf(a.stdout, "Learning from %d rows in %s.\n\n", plan.Rows, diag.Plural(plan.Tasks, "task"))
			printColumns(a.stdout, plan.Columns)
		}
		a.warn(plan.Warnings)
		bar = a.newBar()
	}
	cfg.Progress = func(p heed.Progress) {
		relaxGC()
		bar.show("training", p.Done)
	}
	m, err := heed.Train(ctx, data, cfg)
	if bar.close(); err != nil && ctx.Err() != nil && cfg.Checkpoint != "" {
		return nil, fmt.Errorf("%w; to carry on, run the same command with --resume", err)
	} else if err != nil {
		return nil, err
	}
	if !a.leads() {
		return m, nil
	}
	if a.call != nil {
		return m, a.handOver(m, out)
	}
	if err := m.Save(out); err != nil {
		return nil, err
	}
	if asJSON {
		return m, printJSON(a.stdout, struct {
			heed.Description
			Warnings []heed.Warning `json:"warnings,omitempty"`
		}{m.Describe(), m.Warnings()})
	}
	held := "tasks"
	if cfg.Horizon > 0 {
		held = "the latest readings,"
	} else if m.Describe().Training.Tasks == 1 {
		held = "rows"
	}
	printf(a.stdout, "Saved %s. On %s held out of training:\n\n", out, held)
	printEvaluation(a.stdout, m.Describe().Scores)
	return m, nil
}
