package experiment

import (
	"gonum.org/v1/gonum/floats/scalar"

	"github.com/heed-np/heed/internal/atomicfile"
	"github.com/heed-np/heed/internal/report"
)

// drawCurves returns a training's draw for tasks of one input and the named outputs. It saves the
// predictions for each test's first episode, and the attention weights if the model has any.
func drawCurves(outputs ...string) func(trained, []test, string) error {
	return func(m trained, tests []test, path string) error {
		var bands, maps report.Figure
		attends := false
		for _, t := range tests {
			all, seen := t.episodes[0].All(), t.episodes[0].Context
			predictions := m.predict(seen, all)
			s := &report.Sketch{Title: t.name, X: widen(all.X), SeenX: widen(seen.X)}
			s.Input.Name = "x"
			for output, name := range outputs {
				ys := repeat(all.Rows, func(row int) float64 { return float64(all.Y[row*len(outputs)+output]) })
				s.Output.Name, s.Y, s.SeenY = name, ys, ys[:seen.Rows]
				s.Quantile = func(row int, level float64) float64 { return predictions.At(row, output).Quantile(level) }
				bands.AddBands(s, nil, nil)
			}
			weights, _ := m.attention(seen, all)
			if attends = weights != nil; attends {
				s.SeenX = repeat(seen.Rows, func(row int) float64 { return scalar.Round(s.X[row], 2) }) // They label the rows.
				maps.AddAttention(s, func(target, row int) float64 { return float64(weights[target*seen.Rows+row]) })
			}
		}
		if err := saveFigure(&bands, path+".png"); err != nil || !attends {
			return err
		}
		return saveFigure(&maps, path+".attention.png")
	}
}

func saveFigure(f *report.Figure, path string) error {
	data, err := f.Encode(report.PNG)
	if err != nil {
		return err
	}
	return atomicfile.WriteFile(path, data)
}
