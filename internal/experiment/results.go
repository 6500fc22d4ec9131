package experiment

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	pretty "github.com/jedib0t/go-pretty/v6/table"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/heed-np/heed/internal/atomicfile"
	"github.com/heed-np/heed/internal/score"
	"github.com/heed-np/heed/table"
)

// entry is one measure of one run.
type entry struct {
	run *record
	measure
}

func (e entry) setting() string { return e.run.Training + "/" + e.Test }
func (e entry) model() string   { return e.run.Model }
func (e entry) metric() string  { return e.Metric }

// groupBy gathers the entries that share a key, in order of first appearance.
func groupBy(entries []entry, key func(entry) string) (groups [][]entry) {
	for _, e := range entries {
		i := slices.IndexFunc(groups, func(group []entry) bool { return key(group[0]) == key(e) })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], e)
	}
	return groups
}

// overSeeds averages runs that took the same test. The standard error has a part from the test's
// tasks, which more runs do not shrink, and a part from the spread of the runs.
func overSeeds(runs []entry) (e score.Estimate) {
	for _, run := range runs {
		e.Value, e.StdErr = e.Value+run.Value/float64(len(runs)), e.StdErr+run.StdErr/float64(len(runs))
	}
	e.StdErr = math.Hypot(e.StdErr, luck(runs))
	return e
}

// luck is the standard error of the runs' mean, or 0 if one run cannot show it.
func luck(runs []entry) float64 {
	if len(runs) == 1 {
		return 0
	}
	return stat.StdErr(stat.StdDev(repeat(len(runs), func(i int) float64 { return runs[i].Value }), nil), float64(len(runs)))
}

// writeResults tabulates the runs by setting and then by model, in an order that does not depend on
// when they were made.
func (s *runner) writeResults() (markdown string, err error) {
	models, trainings := Models(), s.experiment.Trainings
	slices.SortFunc(s.records, func(a, b record) int {
		return cmp.Or(
			slices.Index(trainings, a.Training)-slices.Index(trainings, b.Training),
			slices.Index(models, a.Model)-slices.Index(models, b.Model), cmp.Compare(a.Model, b.Model), cmp.Compare(a.Seed, b.Seed))
	})
	var entries []entry
	for i, run := range s.records {
		for _, m := range run.Measures {
			entries = append(entries, entry{run: &s.records[i], measure: m})
		}
	}
	markdown = fmt.Sprintf("# %s\n\n%s.\n\n%s\n", s.experiment.Name, s.experiment.Description, legend)
	settings := groupBy(entries, entry.setting)
	for _, setting := range settings {
		markdown += fmt.Sprintf("\n## %s\n\n%s\n", setting[0].setting(), markdownTable(setting))
	}
	if s.Size == Long {
		err = writeCurves(s.Dir, settings)
	}
	return markdown, errors.Join(err,
		results(settings).write(filepath.Join(s.Dir, resultsFile), "model", "setting", "metric"),
		differences(settings).write(filepath.Join(s.Dir, differencesFile), "model", "rival", "setting", "metric"),
		atomicfile.WriteFile(filepath.Join(s.Dir, markdownFile), []byte(markdown)))
}

const legend = `Each heading is a training and a test. A log likelihood is per point, summed over the outputs, and
higher is better; "all" counts the context among the targets. A floor on the deviation caps it at
-ln(floor) - 0.919 per output. After ± is the standard error, over the test's tasks and the seeds.`

// A sheet is estimates, each with the cells that say what it is of.
type sheet []sheetRow

type sheetRow struct {
	keys []string
	score.Estimate
}

func (s *sheet) add(e score.Estimate, keys ...string) { *s = append(*s, sheetRow{keys, e}) }

// write takes the names of the keys.
func (s sheet) write(path string, keys ...string) error {
	columns := repeat(len(keys), func(k int) *table.Column {
		return table.Strings(keys[k], repeat(len(s), func(i int) string { return s[i].keys[k] }))
	})
	resolution := []float64{1e-5}
	t, err := table.New(append(columns,
		table.Rounded("value", repeat(len(s), func(i int) float64 { return s[i].Value }), resolution),
		table.Rounded("stderr", repeat(len(s), func(i int) float64 { return s[i].StdErr }), resolution))...)
	if err != nil {
		return err
	}
	return t.Write(path)
}

// results takes the entries of each setting.
func results(settings [][]entry) (s sheet) {
	for _, setting := range settings {
		for _, r := range groupBy(setting, entry.model) {
			for _, runs := range groupBy(r, entry.metric) {
				s.add(overSeeds(runs), r[0].model(), r[0].setting(), runs[0].Metric)
			}
			s.add(score.Estimate{Value: r[0].run.Floor}, r[0].model(), r[0].setting(), "sigma_floor")
		}
	}
	return s
}

// differences sets each model against each other one.
func differences(settings [][]entry) (s sheet) {
	for _, setting := range settings {
		for _, metric := range groupBy(slices.DeleteFunc(slices.Clone(setting), func(e entry) bool { return e.Tasks == nil }), entry.metric) {
			models := groupBy(metric, entry.model)
			for i, own := range models {
				for _, rival := range slices.Concat(models[:i], models[i+1:]) {
					s.add(difference(own, rival), own[0].model(), rival[0].model(), own[0].setting(), own[0].Metric)
				}
			}
		}
	}
	return s
}

// difference takes two models' runs. It pairs them task by task, so that what makes a task hard for both is no part of the error.
func difference(own, rival []entry) score.Estimate {
	gaps := make([]float64, len(own[0].Tasks))
	for sign, runs := range [...][]entry{rival, own} {
		for _, run := range runs {
			floats.AddScaled(gaps, float64(2*sign-1)/float64(len(runs)), widen(run.Tasks))
		}
	}
	var mean score.Mean
	for i, gap := range gaps {
		mean.Add(i, gap)
	}
	e := mean.Estimate()
	e.StdErr = math.Hypot(e.StdErr, math.Hypot(luck(own), luck(rival)))
	return e
}

func markdownTable(setting []entry) string {
	t, header := pretty.NewWriter(), pretty.Row{"model"}
	for _, runs := range groupBy(setting, entry.metric) {
		header = append(header, runs[0].Metric)
	}
	t.AppendHeader(append(header, "sigma_floor", "steps", "batch", "networks", "seeds"))
	for _, r := range groupBy(setting, entry.model) {
		row, first, metrics := slices.Repeat(pretty.Row{""}, len(header)), r[0].run, groupBy(r, entry.metric)
		row[0] = first.Model
		for _, runs := range metrics {
			e := overSeeds(runs)
			row[slices.Index(header, any(runs[0].Metric))] = fmt.Sprintf("%.3f ± %.3f", e.Value, e.StdErr)
		}
		t.AppendRow(append(row, first.Floor, first.Steps, first.Batch, first.Networks, len(metrics[0])))
	}
	return t.RenderMarkdown()
}
