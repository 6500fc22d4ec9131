package experiment

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	pretty "github.com/jedib0t/go-pretty/v6/table"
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
func overSeeds(runs []entry) score.Estimate {
	values, overTasks := make([]float64, len(runs)), 0.0
	for i, run := range runs {
		values[i], overTasks = run.Value, overTasks+run.StdErr/float64(len(runs))
	}
	if len(runs) == 1 {
		return runs[0].Estimate
	}
	mean, sd := stat.MeanStdDev(values, nil)
	return score.Estimate{Value: mean, StdErr: math.Hypot(overTasks, stat.StdErr(sd, float64(len(runs))))}
}

// writeResults tabulates the runs by setting and then by model, in an order that does not depend on
// when they were made.
func (s *runner) writeResults() (markdown string, err error) {
	models, trainings := Models(), s.experiment.Trainings
	slices.SortFunc(s.records, func(a, b record) int {
		return cmp.Or(
			slices.Index(trainings, a.Training)-slices.Index(trainings, b.Training),
			slices.Index(models, a.Model)-slices.Index(models, b.Model), cmp.Compare(a.Seed, b.Seed))
	})
	var entries []entry
	for i, run := range s.records {
		for _, m := range run.Measures {
			entries = append(entries, entry{run: &s.records[i], measure: m})
		}
	}
	var results [][]entry
	markdown = fmt.Sprintf("# %s\n\n%s.\n\n%s\n", s.experiment.Name, s.experiment.Description, legend)
	for _, setting := range groupBy(entries, entry.setting) {
		results = append(results, groupBy(setting, entry.model)...)
		markdown += fmt.Sprintf("\n## %s\n\n%s\n", setting[0].setting(), markdownTable(setting))
	}
	if err := writeCSV(filepath.Join(s.Dir, resultsFile), results); err != nil {
		return "", err
	}
	return markdown, atomicfile.WriteFile(filepath.Join(s.Dir, markdownFile), []byte(markdown))
}

const legend = `Each heading is a training and a test. A log likelihood is per point, summed over the outputs, and
higher is better; "all" counts the context among the targets. A floor on the deviation caps it at
-ln(floor) - 0.919 per output. After ± is the standard error, over the test's tasks and the seeds.`

// writeCSV takes the entries of each model in each setting.
func writeCSV(path string, results [][]entry) error {
	var models, settings, metrics []string
	var values, errs []float64
	for _, r := range results {
		add := func(metric string, e score.Estimate) {
			models, settings, metrics = append(models, r[0].model()), append(settings, r[0].setting()), append(metrics, metric)
			values, errs = append(values, e.Value), append(errs, e.StdErr)
		}
		for _, runs := range groupBy(r, entry.metric) {
			add(runs[0].Metric, overSeeds(runs))
		}
		add("sigma_floor", score.Estimate{Value: r[0].run.Floor})
	}
	resolution := []float64{1e-5}
	t, err := table.New(table.Strings("model", models), table.Strings("setting", settings), table.Strings("metric", metrics),
		table.Rounded("value", values, resolution), table.Rounded("stderr", errs, resolution))
	if err != nil {
		return err
	}
	return t.Write(path)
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
