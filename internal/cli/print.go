package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	pretty "github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
	"github.com/spf13/cobra"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/atomicfile"
	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/pipe"
	"github.com/heed-np/heed/internal/report"
	"github.com/heed-np/heed/table"
)

// reportFlags say where a report goes, and in what form.
type reportFlags struct {
	json bool
	out  string
	page string
}

func (r *reportFlags) addJSON(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&r.json, "json", false, "report in JSON")
}

func (r *reportFlags) add(cmd *cobra.Command) {
	r.addJSON(cmd)
	cmd.Flags().StringVarP(&r.out, "output", "o", "", "write to `FILE`: .json, .txt, or a table of the scores such as .csv or .xlsx")
	cmd.Flags().StringVar(&r.page, "report", "", "also write a page with pictures to `FILE`.html")
}

// report writes value as JSON, or the scores as a table, or what show prints.
func (a *app) report(r reportFlags, value any, scores []*heed.Evaluation, show func(io.Writer)) error {
	if a.call != nil {
		if err := a.sendReport(value, scores, show); err != nil {
			return err
		}
	}
	var b bytes.Buffer
	toFile := r.out != "" && r.out != "-"
	switch ext := strings.ToLower(filepath.Ext(r.out)); {
	case r.json || ext == ".json":
		if err := printJSON(&b, value); err != nil {
			return err
		}
	case toFile && ext != ".txt" && ext != "":
		t, err := scoresTable(scores)
		if err != nil {
			return err
		}
		return t.Write(r.out)
	default:
		show(&b)
	}
	if toFile {
		return atomicfile.WriteFile(r.out, b.Bytes())
	}
	_, err := b.WriteTo(a.stdout)
	return err
}

func printJSON(w io.Writer, value any) error {
	e := json.NewEncoder(w)
	e.SetIndent("", "  ")
	return e.Encode(value)
}

// printTable lines up rows under a header, and ends with an empty line.
func printTable(w io.Writer, header []string, rows [][]string) {
	cells := func(texts []string) (row pretty.Row) {
		for _, t := range texts {
			row = append(row, printable(t))
		}
		return row
	}
	t := pretty.NewWriter()
	t.Style().Options = pretty.OptionsNoBordersAndSeparators
	t.Style().Format.Header = text.FormatDefault
	t.SuppressTrailingSpaces()
	t.SuppressEmptyColumns()
	t.AppendHeader(cells(header))
	for _, row := range rows {
		t.AppendRow(cells(row))
	}
	if d, ok := w.(*pipe.Document); ok {
		d.AddTable(t.Render(), t.RenderHTML())
	} else {
		fmt.Fprintf(w, "%s\n\n", t.Render())
	}
}

// printLines prints sentences, each on a line of its own.
func printLines(w io.Writer, lines []string) {
	for _, line := range lines {
		fmt.Fprintln(w, printable(line))
	}
}

// printf is fmt.Fprintf for text that is meant for a person, with its strings made printable.
func printf(w io.Writer, format string, args ...any) {
	for i, arg := range args {
		if s, ok := arg.(string); ok {
			args[i] = printable(s)
		}
	}
	fmt.Fprintf(w, format, args...)
}

// printable keeps a name from a file from steering the terminal.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, s)
}

// printColumns shows how each column was understood, so that a misreading stands out.
func printColumns(w io.Writer, c heed.Columns) {
	var rows [][]string
	var inputs []string
	for _, name := range c.Task {
		rows = append(rows, []string{name, "task", "label", "", "", ""})
	}
	for i, x := range slices.Concat(c.X, c.Past) {
		role, within := "past", "constant"
		if x.Varies {
			within = "varying"
		}
		if i < len(c.X) {
			role, inputs = "x", append(inputs, x.Name)
		}
		rows = append(rows, []string{x.Name, role, x.String(), columnValues(x), within, columnNotes(x, c)})
	}
	for _, e := range c.Events {
		rows = append(rows, []string{e.Name, "event", e.String(), columnValues(e), "", "acts from its time on"})
	}
	for _, y := range c.Y {
		kind, values := y.Reading, columnValues(y)
		switch {
		case y.Reading == "grades":
			values = text.Snip(strings.Join(y.Labels, " < "), 72, "...")
		case y.Step > 0:
			kind = fmt.Sprintf("steps of %.6g", y.Step)
		case y.Kind == table.Number:
			kind = y.String()
		}
		rows = append(rows, []string{y.Name, "y", kind, values, "", columnNotes(y, c)})
	}
	printTable(w, []string{"column", "role", "read as", "values", "within tasks", "notes"}, rows)
	if c.Forecast {
		printf(w, "To forecast along %s, every x must be known ahead: %s. Name any that is measured along with y in --past.\n\n",
			c.Order, strings.Join(inputs, ", "))
	}
}

func columnValues(c heed.Column) string {
	spell := func(v float64) string { return strconv.FormatFloat(v, 'g', 13, 64) }
	switch c.Kind {
	case table.Label:
		const shown = 3
		var first []string
		for _, label := range c.Labels[:min(shown, len(c.Labels))] {
			first = append(first, text.Snip(label, 16, "..."))
		}
		if len(c.Labels) > shown {
			first = append(first, fmt.Sprintf("... (%d in all)", len(c.Labels)))
		}
		return strings.Join(first, ", ")
	case table.Date:
		spell = table.FormatDate
	}
	if c.Min == c.Max {
		return "always " + spell(c.Min)
	}
	return spell(c.Min) + " to " + spell(c.Max)
}

func columnNotes(c heed.Column, all heed.Columns) string {
	var notes []string
	if c.Name == all.Order {
		notes = append(notes, "orders the rows")
		if all.Relative {
			notes = append(notes, "counted from each task's start")
		}
		if all.Horizon > 0 {
			notes = append(notes, "forecast "+diag.Plural(all.Horizon, "step")+" ahead")
		}
		for _, period := range all.Periods {
			notes = append(notes, fmt.Sprintf("seasons of %d steps", period))
		}
	}
	if c.Transform != "" {
		notes = append(notes, c.Transform+" scale")
	}
	if len(c.Seasons) > 0 {
		notes = append(notes, "cycles: "+strings.Join(c.Seasons, ", "))
	}
	for i, limit := range []*heed.Limit{c.Low, c.High} {
		if limit != nil {
			source := map[bool]string{true: "declared", false: "inferred"}[limit.Declared]
			notes = append(notes, fmt.Sprintf("%s %.13g (%s)", []string{"at least", "at most"}[i], limit.Value, source))
		}
	}
	if c.Flag != "" {
		notes = append(notes, fmt.Sprintf("%d censored, marked by %s", c.Censored, c.Flag))
	} else if c.Censored > 0 {
		notes = append(notes, fmt.Sprintf("%d censored", c.Censored))
	}
	if c.Missing > 0 {
		notes = append(notes, fmt.Sprintf("%d missing", c.Missing))
	}
	return strings.Join(notes, "; ")
}

// A part is some of an evaluation's rows.
type part struct {
	name string
	heed.Scores
}

func parts(o heed.OutputScores) []part {
	all := []part{{"all", o.All}}
	if o.FillingIn != nil && o.Forecasting != nil {
		all = append(all, part{"filling in", *o.FillingIn}, part{"forecasting", *o.Forecasting})
	}
	for _, b := range o.ByContext {
		all = append(all, part{"context " + b.Label(), b.Summary})
	}
	return all
}

func scoreHeader(s heed.Scores) []string {
	header := []string{"tasks", "rows"}
	for _, m := range report.Measures(s) {
		header = append(header, m.Name)
	}
	if s.LogLoss != nil { // labels have no intervals
		return header
	}
	return append(header, "in 90% interval")
}

func scoreCells(s heed.Scores) []string {
	cells := []string{strconv.Itoa(s.Tasks), strconv.Itoa(s.Rows)}
	for _, m := range report.Measures(s) {
		cells = append(cells, spellEstimate(m.Estimate))
	}
	if s.LogLoss != nil {
		return cells
	}
	cover := s.Interval(0.9).Coverage
	covered := fmt.Sprintf("%.1f%%", 100*cover.Value)
	if s.Tasks > 1 { // one task gives no standard error
		covered += fmt.Sprintf(" ± %.1f", 100*cover.StdErr)
	}
	return append(cells, covered)
}

// spellEstimate gives a value as many digits as its standard error warrants.
func spellEstimate(e heed.Estimate) string {
	if e.StdErr == 0 {
		return diag.Significant(e.Value, 4)
	}
	digits := 2 + math.Floor(math.Log10(math.Abs(e.Value))) - math.Floor(math.Log10(e.StdErr))
	return diag.Significant(e.Value, int(min(max(digits, 1), 6))) + " ± " + diag.Significant(e.StdErr, 2)
}

// printScores shows tables of scores, and ends with the verdict.
func printScores(w io.Writer, tables []report.Table, verdict []string) {
	for _, t := range tables {
		printTable(w, t.Header, t.Rows)
	}
	printLines(w, verdict)
}

func printEvaluation(w io.Writer, e *heed.Evaluation) {
	tables := evaluationTables(e)
	if e.Information != nil {
		tables = append(tables, informationTable(e))
	}
	printScores(w, tables, e.Verdict)
}

func evaluationTables(e *heed.Evaluation) (tables []report.Table) {
	for _, o := range e.Outputs {
		var rows [][]string
		for _, p := range parts(o) {
			rows = append(rows, append([]string{p.name}, scoreCells(p.Scores)...))
		}
		tables = append(tables, report.Table{Header: append([]string{o.Column}, scoreHeader(o.All)...), Rows: rows})
		if len(o.BySteps) > 0 {
			tables = append(tables, stepsTable(o))
		}
	}
	return tables
}

// stepsTable shows some of the scores by steps ahead. The JSON has them all.
func stepsTable(o heed.OutputScores) report.Table {
	const most = 18
	t := report.Table{Header: []string{o.Column + ": steps ahead", "rows", "CRPS", "in 90% interval"}}
	for i, s := range o.BySteps {
		if stride := (len(o.BySteps) + most - 1) / most; i > 0 && (len(o.BySteps)-1-i)%stride != 0 {
			continue
		}
		covered := ""
		if s.Coverage != nil {
			covered = fmt.Sprintf("%.1f%%", 100*s.Coverage.Value)
		}
		t.Rows = append(t.Rows, []string{strconv.Itoa(s.Steps), strconv.Itoa(s.Rows), spellEstimate(s.CRPS), covered})
	}
	return t
}

func informationTable(evaluations ...*heed.Evaluation) report.Table {
	var rows [][]string
	for _, e := range evaluations {
		row := []string{e.Model}
		for _, measure := range []*heed.Estimate{e.Information.ContextGain, e.Information.TargetDependence, e.Information.AttentionKL} {
			if row = append(row, ""); measure != nil {
				row[len(row)-1] = spellEstimate(*measure)
			}
		}
		rows = append(rows, row)
	}
	return report.Table{Header: []string{"information (nats)", "context gain", "target dependence", "attention KL"}, Rows: rows}
}

// scoresTable lays scores out with a row for each model, output, part and metric.
func scoresTable(evaluations []*heed.Evaluation) (*table.Table, error) {
	var models, outputs, names, metrics []string
	var values, errs []float64
	for _, e := range evaluations {
		for _, o := range e.Outputs {
			for _, p := range parts(o) {
				add := func(metric string, v heed.Estimate) {
					models, outputs, names = append(models, e.Model), append(outputs, o.Column), append(names, p.name)
					metrics, values, errs = append(metrics, metric), append(values, v.Value), append(errs, v.StdErr)
				}
				for _, m := range report.Measures(p.Scores) {
					add(m.Key, m.Estimate)
				}
				for _, i := range p.Intervals {
					add(fmt.Sprintf("coverage%.0f", 100*i.Level), i.Coverage)
				}
			}
		}
	}
	return table.New(table.Strings("model", models), table.Strings("output", outputs), table.Strings("rows", names),
		table.Strings("metric", metrics), table.Floats("value", values), table.Floats("stderr", errs))
}
