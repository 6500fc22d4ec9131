package experiment

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/heed-np/heed/internal/atomicfile"
	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/fit"
	"github.com/heed-np/heed/internal/report"
)

// curveSuffix ends the name of the file that holds an unfinished run's curve, beside its checkpoint.
const curveSuffix = ".curve"

// follow has a run take its tests as it trains. Nothing is chosen by them.
func (j *job) follow(s *fit.Settings, m trained, path string) error {
	j.Curve = map[int][]measure{}
	kept, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(kept, &j.Curve)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s cannot be read (%w); delete it", path, err)
	}
	s.Watch = func(step int, e *ensemble.Ensemble) error {
		m.ensemble = e
		j.Curve[step] = j.measure(m)
		for i := range j.Curve[step] {
			j.Curve[step][i].Tasks = nil
		}
		data, err := json.Marshal(j.Curve)
		if err != nil {
			return err
		}
		return atomicfile.WriteFile(path, data)
	}
	return nil
}

// writeCurves takes the entries of each setting. It tabulates every measure by the steps taken, and draws
// the held-out score.
func writeCurves(dir string, settings [][]entry) error {
	var s sheet
	var figure report.Figure
	for _, setting := range settings {
		var curves []report.Curve
		for _, r := range groupBy(setting, entry.model) {
			for _, runs := range groupBy(r, entry.metric) {
				c := curveOf(runs)
				for i, steps := range c.Steps {
					s.add(c.Scores[i], c.Name, r[0].setting(), runs[0].Metric, strconv.Itoa(steps))
				}
				if runs[0].Metric == "heldout_loglik" && (runs[0].run.Steps > 0 || c.Name == authorsPrefix+"npsa") {
					curves = append(curves, c)
				}
			}
		}
		figure.AddCurves(setting[0].setting(), "held-out log density", curves)
	}
	return errors.Join(s.write(filepath.Join(dir, curvesFile), "model", "setting", "metric", "steps"), saveFigure(&figure, filepath.Join(dir, curvesFigure)))
}

// curveOf takes one measure of a model's runs. Under a time limit their steps differ, and those of the first stand for all.
func curveOf(runs []entry) report.Curve {
	c := report.Curve{Name: runs[0].model(), Steps: slices.Sorted(maps.Keys(runs[0].run.Curve))}
	for _, steps := range c.Steps {
		var then []entry
		for _, e := range runs {
			for _, m := range e.run.Curve[steps] {
				if m.Test == e.Test && m.Metric == e.Metric {
					then = append(then, entry{e.run, m})
				}
			}
		}
		c.Scores = append(c.Scores, overSeeds(then))
	}
	c.Steps, c.Scores = append(c.Steps, runs[0].run.Steps), append(c.Scores, overSeeds(runs))
	return c
}
