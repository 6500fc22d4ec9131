package report

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/browsertest"
)

func written(t *testing.T, p Page) string {
	var b strings.Builder
	if err := p.Write(t.Context(), &b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestChartsUseTheVerdictsMeasure(t *testing.T) {
	q := ponds()
	e := must(q.Model.Evaluate(t.Context(), q.At, heed.EvaluateOptions{}))
	for want, chosen := range map[string][]string{"RMSE": nil, "CRPS": e.Verdict} {
		html := written(t, Page{Evaluations: []*heed.Evaluation{e}, Chosen: chosen, Examples: must(q.Split(heed.Range{}, 0))})
		charts := regexp.MustCompile(`alt="[^"]*error \((\w+)\)`).FindAllStringSubmatch(html, -1)
		if len(charts) < 4 || slices.ContainsFunc(charts, func(found []string) bool { return found[1] != want }) || !strings.Contains(html, "The error is the "+want) {
			t.Errorf("the charts are %q, want all in %s and that explained", charts, want)
		}
	}
}

func TestOneSizeOfContextGetsNoChart(t *testing.T) {
	q := must(ponds().Split(heed.Range{Min: 3, Max: 3}, 0))
	e := must(q.Model.EvaluateAt(t.Context(), q.Seen, q.At, heed.EvaluateOptions{}))
	if strings.Contains(written(t, Page{Evaluations: []*heed.Evaluation{e}, Examples: q}), `id="context"`) {
		t.Error("the page has a chart of one dot")
	}
}

func TestWholeJoinsFilesOfDifferentSpellings(t *testing.T) {
	seen, at := csv("day;depth;kind;oxygen\n13.3.2024;1;a;<8,5\n"), csv("Oxygen,kind,depth,day\n8.25,b,2,03/14/2024\n")
	var rows []string
	for _, c := range must(Query{Model: ponds().Model, Seen: seen, At: at}.Whole()).Columns() {
		rows = append(rows, c.Text(0)+" "+c.Text(1))
	}
	if got := strings.Join(rows, "|"); got != "1 1|2024-03-13 2024-03-14|1 2|a b|<8.5 8.25| " {
		t.Errorf("the columns hold %s", got)
	}
}

func TestAWideTableIsReadableOnAPhone(t *testing.T) {
	q, path := must(ponds().Split(heed.Range{}, 0)), filepath.Join(t.TempDir(), "report.html")
	wide := Table{Header: slices.Repeat([]string{"CRPS behind best"}, 9), Rows: [][]string{slices.Repeat([]string{"0.001234 ± 0.00056"}, 9)}}
	html := written(t, Page{Evaluations: []*heed.Evaluation{q.Model.Describe().Scores}, Examples: q, Tables: []Table{wide}})
	must(0, os.WriteFile(path, []byte(html), 0o666))
	const readable = `[...document.querySelectorAll("td")].filter((cell, i) => cell.getBoundingClientRect().right <= 360 &&
		cell.scrollWidth <= cell.clientWidth && (i === 0 || getComputedStyle(cell, "::before").content.includes("behind best"))).length`
	if got := must(chromedp.Run(browsertest.Open(t, "file://"+path), chromedp.Evaluate[int](readable))); got != 9 {
		t.Errorf("%d of 9 cells are in view under their names", got)
	}
}
