package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/atomicfile"
	"github.com/heed-np/heed/internal/report"
	"github.com/heed-np/heed/table"
)

// check reports, before any long work, why a report could not be written. It reads -o FILE.html as --report.
func (r *reportFlags) check(inputs ...string) error {
	if ext := strings.ToLower(filepath.Ext(r.out)); r.page == "" && (ext == ".html" || ext == ".htm") {
		r.page, r.out = r.out, ""
	}
	if r.page == "-" || r.page != "" && filepath.Clean(r.page) == filepath.Clean(r.out) {
		return usagef("--report needs a file of its own, such as report.html")
	}
	return cmp.Or(atomicfile.Check(r.out, inputs...), atomicfile.Check(r.page, inputs...))
}

func writePage(ctx context.Context, path string, p *report.Page) error {
	return atomicfile.Write(path, func(w io.Writer) error { return p.Write(ctx, w) })
}

func evaluationPage(e *heed.Evaluation, examples report.Query) *report.Page {
	return &report.Page{
		Title:   "How well " + e.Model + " predicts " + strings.Join(examples.Model.Y(), ", "),
		Verdict: e.Verdict, Warnings: e.Warnings, Evaluations: []*heed.Evaluation{e}, Examples: examples, Tables: evaluationTables(e),
	}
}

func comparisonPage(c *heed.Comparison, examples report.Query) *report.Page {
	chosen := c.Models[slices.IndexFunc(c.Models, func(m heed.Contender) bool { return m.Model == c.Use })].Verdict
	return &report.Page{
		Title:   "Which model to use for " + strings.Join(examples.Model.Y(), ", "),
		Verdict: c.Verdict[:len(c.Verdict)-len(chosen)], Chosen: chosen, // which ends the whole verdict
		Warnings: c.Warnings, Evaluations: evaluations(c), Examples: examples, Tables: comparisonTables(c),
	}
}

// importance says which inputs matter on a query's tasks. It returns nil, and so leaves that out of a page, if
// they cannot be split afresh, as when each has one reading.
func importance(ctx context.Context, q report.Query, options heed.EvaluateOptions) (*table.Table, error) {
	data, err := q.Whole()
	if err == nil {
		data, _, err = q.Model.Importance(ctx, data, options)
	}
	if _, inTable := errors.AsType[*table.Error](err); inTable {
		return nil, nil
	}
	return data, err
}
