package cli

import (
	"encoding/csv"
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/table"
)

// trainingFlags are those of every command that trains.
type trainingFlags struct {
	given              heed.Config
	configPath, device string
}

func (t *trainingFlags) add(cmd *cobra.Command) {
	flags, c := cmd.Flags(), &t.given
	flags.StringSliceVar(&c.Task, "task", nil, "the `COLS` that tell one task from another; '' if all rows are one")
	flags.StringSliceVar(&c.X, "x", nil, "the `COLS` to predict from: numbers, dates or labels")
	flags.StringSliceVar(&c.Y, "y", nil, "the `COLS` to predict: numbers, counts or labels")
	flags.StringVar(&c.Forecast, "forecast", "", "the x, `COL`, in which the context will precede the targets")
	flags.StringSliceVar(&c.Categorical, "categorical", nil, "treat the numbers in `COLS` as labels")
	flags.StringSliceVar(&c.Past, "past", nil, "the `COLS` that are measured along with y, and so are read only from the context")
	flags.StringSliceVar(&c.Events, "events", nil, "the `COLS` of amounts given at a time, such as doses; '' for none (default: told from the data)")
	byColumn(flags, &c.Kind, "kind", "read a y as a number, steps or a class: `COL=KIND` (default: told from the data)", func(text string) (string, error) { return text, nil })
	byColumn(flags, &c.Levels, "levels", "order a y's labels as grades: `COL=LOW,MID,HIGH`", readLevels)
	byColumn(flags, &c.Bounds, "bounds", "declare a y's limits, of which one may be left out: `COL=LOW:HIGH`", func(text string) (b heed.Bounds, err error) {
		err = b.UnmarshalText([]byte(text))
		return b, err
	})
	byColumn(flags, &c.Censored, "censored", "name the column that marks a y's readings as exact (0), at most (1) or at least (-1 or 2): `COL=FLAG`",
		func(text string) (string, error) { return text, nil })
	flags.IntVar(&c.Horizon, "horizon", 0, "learn to forecast `N` steps past the end of each series")
	flags.IntVar(&c.Window, "window", 0, "cut each long series into tasks of `N` rows, to forecast")
	flags.IntVar(&c.Steps, "steps", 0, "take exactly `N` optimiser steps per network (default: chosen from the data)")
	flags.Var((*durationFlag)(&c.Time), "time", "train the best model that fits in this `TIME`, such as 90s or 10m")
	flags.IntVar(&c.Ensemble, "ensemble", 0, "train and mix `N` networks (default: chosen from the data for hybrid, else 1)")
	flags.IntVar(&c.Batch, "batch", 0, "use `N` tasks per step")
	flags.TextVar(&c.ContextSize, "context-size", heed.Range{}, "train on `A[:B]` context rows per task")
	flags.TextVar(&c.TargetSize, "target-size", heed.Range{}, "train on `A[:B]` further rows per task")
	flags.StringVar(&t.configPath, "config", "", "read settings from a TOML `FILE`; flags win")
	flags.StringVar(&t.device, "device", "cpu", "train on the device `NAME`: cpu or cuda")
}

// byColumn adds a flag of the form COL=VALUE, which may be repeated for other columns.
func byColumn[T any](flags *pflag.FlagSet, into *map[string]T, name, usage string, parse func(string) (T, error)) {
	*into = map[string]T{}
	flags.Func(name, usage, func(text string) (err error) {
		column, value, _ := strings.Cut(text, "=")
		if _, repeated := (*into)[column]; repeated {
			return fmt.Errorf("%s is given twice", column)
		} else if column == "" || value == "" {
			return errors.New("name the column first, as in COL=VALUE")
		}
		(*into)[column], err = parse(value)
		return err
	})
}

// readLevels reads labels as a line of CSV, so that one with a comma can be quoted.
func readLevels(text string) ([]string, error) {
	levels, err := csv.NewReader(strings.NewReader(text)).Read()
	for i := range levels {
		levels[i] = strings.TrimSpace(levels[i])
	}
	return levels, err
}

// config returns the settings of --config, overridden by the flags that were given.
func (a *app) config(cmd *cobra.Command, t *trainingFlags) (cfg heed.Config, err error) {
	if t.configPath != "" {
		if cfg, err = heed.LoadConfig(t.configPath); err != nil {
			return cfg, err
		}
	}
	if err := refuseZero(cmd, "steps", "ensemble", "batch", "window", "horizon"); err != nil {
		return cfg, err
	}
	if t.given.Steps != 0 || t.given.Time != 0 { // either replaces the file's budget
		cfg.Steps, cfg.Time = 0, 0
	}
	// A flag sets the field of its own name, as --context-size does ContextSize.
	t.given.Seed, t.given.Threads = a.seed, a.threads
	cmd.Flags().Visit(func(f *pflag.Flag) {
		name := diag.Go(diag.Setting(strings.ReplaceAll(f.Name, "-", "_")))
		field, given := reflect.ValueOf(&cfg).Elem().FieldByName(name), reflect.ValueOf(t.given).FieldByName(name)
		if field.Kind() == reflect.Map && !field.IsNil() { // what the file says of other columns stands
			for column, value := range given.Seq2() {
				field.SetMapIndex(column, value)
			}
		} else if field.IsValid() {
			field.Set(given)
		}
	})
	return cfg, a.useDevice(t.device, &cfg)
}

func (a *app) useDevice(name string, cfg *heed.Config) error {
	switch use, built := a.Devices[name]; {
	case built:
		return use(cfg)
	case name == "cpu":
		return nil
	case name == "cuda":
		return errors.New("this build of heed has no GPU back end; in a clone of heed, run `cd gpu && go build ./cmd/heed`, and use that command")
	}
	return usagef("--device is cpu or cuda, not %q", name)
}

// readTraining checks the settings, and reads the columns that they name.
func (a *app) readTraining(path string, cfg heed.Config) (*table.Table, error) {
	if err := cfg.Check(); err != nil {
		return nil, err
	}
	debug.SetGCPercent(eagerGCPercent)
	if cfg.Task == nil && cfg.Window == 0 && cfg.Horizon == 0 { // the other columns may show that a task id was forgotten
		options := a.reading
		options.Expect, options.Required = cfg.Columns(), cfg.Columns()
		return table.ReadFiles([]string{path}, options)
	}
	return a.readColumns([]string{path}, cfg.Columns(), 0)
}

// durationFlag takes a duration, or a bare number of seconds.
type durationFlag time.Duration

func (*durationFlag) String() string { return "" }
func (*durationFlag) Type() string   { return "duration" }

func (d *durationFlag) Set(text string) error {
	limit, err := heed.ParseTime(text)
	*d = durationFlag(limit)
	return err
}
