package report

import (
	"gonum.org/v1/plot/plotter"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/score"
)

// A Curve is a model's scores after so many steps of training. With one score, it is a level to reach.
type Curve struct {
	Name   string
	Steps  []int
	Scores []score.Estimate
}

// AddCurves adds a panel of learning curves.
func (f *Figure) AddCurves(title, measure string, curves []Curve) {
	p, last := f.newPanel(title, axis{name: "steps"}, axis{name: measure}), 1
	for _, c := range curves {
		last = max(last, c.Steps[len(c.Steps)-1])
	}
	for n, c := range curves {
		if level := c.Scores[0].Value; len(c.Steps) == 1 {
			p.add(line(plotter.XYs{{Y: level}, {X: float64(last), Y: level}}, ink, 1, 4, 3), c.Name)
			continue
		}
		p.addSeries(n, c.Name, len(c.Steps), func(i int) (float64, heed.Estimate) { return float64(c.Steps[i]), heed.Estimate(c.Scores[i]) })
	}
}
