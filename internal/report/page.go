package report

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"math/rand/v2"
	"slices"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/schema"
)

// A Page is a report on one model, or on several that were scored on the same rows.
type Page struct {
	Title       string
	Verdict     []string
	Warnings    []heed.Warning
	Evaluations []*heed.Evaluation
	// Examples holds tasks that the model was not trained on, with the y of their targets.
	Examples Query
	Tables   []Table
}

// A Table is text in rows under a header.
type Table struct {
	Header []string
	Rows   [][]string
}

// A page shows so many tasks, and at most so many targets of each.
const exampleTasks, exampleRows = 6, 300

// Split divides the first few tasks of q.At into a context of a usual size and the rest.
// The context comes first if the model forecasts, and is otherwise drawn at random.
func (q Query) Split(size heed.Range, seed uint64) (Query, error) {
	d, data := q.Model.Describe(), q.At
	size = cmp.Or(size, d.Training.ContextSize, heed.Range{Min: 1, Max: 12})
	groups, err := schema.NewMatcher(data, q.Model.Task(), q.Model.X())
	if err != nil {
		return Query{}, err
	}
	var order []float64
	if i := place(d.X, d.Order); i >= 0 && d.Forecast {
		order = values(data, d.X[i])
	}
	rng := rand.New(rand.NewPCG(seed, 0))
	var seen, at []int32
	for _, rows := range groups.Rows[:min(len(groups.Rows), exampleTasks)] {
		rng.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		if order != nil {
			slices.SortFunc(rows, func(a, b int32) int { return cmp.Compare(order[a], order[b]) })
		}
		if d.Window > 0 {
			rows = rows[max(len(rows)-d.Window, 0):]
		}
		shown := min(max((len(rows)+2)/3, size.Min), size.Max, len(rows)-1)
		seen, at = append(seen, rows[:shown]...), append(at, rows[shown:]...)
	}
	return Query{q.Model, selectRows(data, seen), selectRows(data, at)}, nil
}

//go:embed page.html
var pageTemplate string

// A picture is a panel as an image that the page itself holds.
type picture struct {
	Source template.URL
	Text   string
}

// Write writes the page as one HTML file, which refers to no other.
func (p *Page) Write(ctx context.Context, w io.Writer) error {
	var examples, calibration, byContext, rivals Figure
	if err := examples.addExamples(ctx, p.Examples); err != nil {
		return err
	}
	for output := range p.Evaluations[0].Outputs {
		calibration.addCalibration(p.Evaluations, output)
		byContext.addByContext(p.Evaluations, output)
		rivals.addRivals(p.Evaluations, output)
	}
	pictures := map[string][]picture{}
	for section, f := range map[string]Figure{"examples": examples, "calibration": calibration, "context": byContext, "rivals": rivals} {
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
		Pictures map[string][]picture
	}{p, pictures})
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
