package report

import (
	"context"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"math/rand/v2"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/table"
)

// A Page is a report on one model, or on several that were scored on the same rows.
type Page struct {
	Title       string
	Verdict     []string
	Warnings    []heed.Warning
	Evaluations []*heed.Evaluation
	// Chosen is set in a comparison, to the verdict on the model that it recommends.
	Chosen []string
	// Examples holds tasks that the model was not trained on, with the y of their targets.
	Examples Query
	// Importance, if set, is what [heed.Model.Importance] found.
	Importance *table.Table
	Tables     []Table
}

// A Table is text in rows under a header.
type Table struct {
	Header []string
	Rows   [][]string
}

// A page shows so many tasks, and at most so many targets of each.
const exampleTasks, exampleRows = 6, 300

//go:embed page.html
var pageTemplate string

// A picture is a panel as an image that the page itself holds.
type picture struct {
	Source template.URL
	Text   string
}

// Write writes the page as one HTML file, which refers to no other.
func (p *Page) Write(ctx context.Context, w io.Writer) error {
	var examples, calibration, byContext, rivals, inputs Figure
	if p.Importance != nil {
		inputs = *PlotImportance(p.Examples.Model, p.Importance)
	}
	if err := examples.addExamples(ctx, p.Examples); err != nil {
		return err
	}
	var numbers, labels bool
	for output, o := range p.Evaluations[0].Outputs {
		numbers, labels = numbers || o.All.LogLoss == nil, labels || o.All.LogLoss != nil
		calibration.addCalibration(p.Evaluations, output)
		byContext.addByContext(p.Evaluations, output, p.measure)
		if len(p.Chosen) > 0 {
			rivals.addRanking(p.Evaluations, output)
		} else {
			rivals.addRivals(p.Evaluations[0], output)
		}
	}
	pictures := map[string][]picture{}
	for section, f := range map[string]Figure{"examples": examples, "calibration": calibration, "context": byContext, "rivals": rivals, "inputs": inputs} {
		for _, one := range f.panels {
			svg, err := (&Figure{panels: []*panel{one}}).Encode(SVG)
			if err != nil {
				return err
			}
			source := template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg))
			pictures[section] = append(pictures[section], picture{source, one.Title.Text + ": " + one.Y.Label.Text + " by " + one.X.Label.Text})
		}
	}
	return template.Must(template.New("page").Parse(pageTemplate)).Execute(w, struct {
		*Page
		Pictures        map[string][]picture
		Numbers, Labels bool
		Model           string
	}{p, pictures, numbers, labels, p.Examples.Model.Describe().Model})
}

// measure returns the error that the verdict speaks of, which the charts show too.
func (p *Page) measure(s heed.Scores) Measure {
	all := Measures(s)
	if len(p.Chosen) > 0 {
		return all[1]
	}
	return all[len(all)-1]
}

// addExamples draws bands where one input leads, and otherwise predictions against readings.
func (f *Figure) addExamples(ctx context.Context, q Query) error {
	l, err := q.layOut(Options{}, exampleTasks)
	if err != nil {
		return err
	}
	for _, s := range l.scenes {
		if s.At.Len() > exampleRows {
			s.At = s.At.Select(rand.New(rand.NewPCG(0, 0)).Perm(s.At.Len())[:exampleRows])
		}
		own := l
		if l.Kind != Bands || checkKnown(s.At, l.along[0]) != nil {
			own.Kind, own.along = Fit, nil
		}
		if err := f.addScene(ctx, s, own); err != nil {
			return err
		}
	}
	return nil
}
