package serve

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/table"
)

// query is what all requests for the model hold.
type query struct {
	Context rows     `json:"context"`
	At      rows     `json:"at"`
	Grid    []string `json:"grid"`
	Horizon int      `json:"horizon"`
	// untargeted is set if the request has no rows to predict, or lays them out itself.
	untargeted bool
}

func (q query) rows() query { return q }

// rows is an array that package table is to read.
type rows []byte

func (r *rows) UnmarshalJSON(text []byte) error {
	if text[0] != '[' {
		return json.Unmarshal(text, new([]struct{})) // null, or else an error that says what it is
	}
	*r = slices.Clone(text)
	return nil
}

type predictRequest struct {
	query
	Quantiles []float64 `json:"quantiles"`
	Above     limits    `json:"above"`
	Below     limits    `json:"below"`
	LogPDF    bool      `json:"logpdf"`
	TotalBy   []string  `json:"total_by"`
}

type sampleRequest struct {
	query
	N     *int    `json:"n"`
	Above limits  `json:"above"`
	Below limits  `json:"below"`
	Seed  *uint64 `json:"seed"`
}

type suggestRequest struct {
	query
	Goal      heed.Goal `json:"goal"`
	N         *int      `json:"n"`
	Y         string    `json:"y"`
	Range     []string  `json:"range"`
	Require   []string  `json:"require"`
	Quantiles []float64 `json:"quantiles"`
	Seed      *uint64   `json:"seed"`
}

func (r suggestRequest) rows() query {
	r.untargeted = r.Range != nil && r.At == nil && r.Horizon == 0
	return r.query
}

// limits is a number, or an object of them by y column.
type limits map[string]float64

func (l *limits) UnmarshalJSON(text []byte) error {
	var only *float64
	var each map[string]*float64
	if json.Unmarshal(text, &only) == nil {
		each = map[string]*float64{"": only}
	} else if json.Unmarshal(text, &each) != nil {
		return errors.New(`"above" and "below" each take a number, or an object of numbers by y column`)
	}
	*l = limits{}
	for name, limit := range each {
		if limit != nil {
			(*l)[name] = *limit
		}
	}
	return nil
}

// A call is a request whose rows have been read.
type call struct {
	*Server
	seen, at  *table.Table
	bodyBytes int
}

func (r *predictRequest) answer(ctx context.Context, c *call) (*table.Table, []heed.Warning, error) {
	const otherColumns = 6
	if err := c.checkAnswer(1, min(len(r.Quantiles), heed.MaxQuantiles)+otherColumns, true); err != nil {
		return nil, nil, err
	}
	return c.model.Predict(ctx, c.seen, c.at, heed.PredictOptions{
		Quantiles: r.Quantiles, Above: r.Above, Below: r.Below, LogPDF: r.LogPDF, TotalBy: r.TotalBy, Threads: c.Threads,
	})
}

var errCount = problemf(http.StatusBadRequest, `"n" must be at least 1`)

func (r *sampleRequest) answer(ctx context.Context, c *call) (*table.Table, []heed.Warning, error) {
	n, copies := *cmp.Or(r.N, new(0)), 1
	if r.N != nil && n < 1 {
		return nil, nil, errCount
	}
	if len(r.Above)+len(r.Below) == 0 {
		copies = cmp.Or(n, heed.DefaultDraws)
	}
	if err := c.checkAnswer(copies, 2, false); err != nil {
		return nil, nil, err
	}
	return c.model.Sample(ctx, c.seen, c.at, heed.SampleOptions{
		N: n, Above: r.Above, Below: r.Below, Seed: *cmp.Or(r.Seed, &c.Seed), Threads: c.Threads,
	})
}

func (r *suggestRequest) answer(ctx context.Context, c *call) (*table.Table, []heed.Warning, error) {
	n := *cmp.Or(r.N, new(1))
	if n < 1 {
		return nil, nil, errCount
	}
	if err := c.checkPicks(n, r.query, len(r.Quantiles)); err != nil {
		return nil, nil, err
	}
	if c.at != nil {
		r.Grid = nil // it has been laid out
	}
	return c.model.Suggest(ctx, c.seen, c.at, heed.SuggestOptions{
		Goal: r.Goal, N: n, Y: r.Y, Range: r.Range, Grid: r.Grid, Require: r.Require, Quantiles: r.Quantiles,
		Seed: *cmp.Or(r.Seed, &c.Seed), Threads: c.Threads,
	})
}

// checkPicks refuses, before any work, an answer of n picks for each task if it could be too large.
func (c *call) checkPicks(n int, q query, quantiles int) error {
	const otherColumns, number = 8, 24
	columns := min(quantiles, heed.MaxQuantiles) + otherColumns
	if c.at != nil {
		return c.checkAnswer(1, 1+quantiles, false)
	}
	perTask, tasks := min(n, heed.MaxPicks), 1
	if c.seen != nil {
		groups, err := schema.NewMatcher(c.seen, c.model.Task(), c.model.X())
		if err != nil {
			return err
		}
		tasks = len(groups.Keys)
	}
	perRow := c.longestGridRow(q) + len(c.columns.X)*number
	for _, y := range c.columns.Y {
		perRow += (columns + len(y.Labels)) * (len(y.Name) + number)
	}
	if tasks*perTask*perRow > maxAnswerBytes {
		return errRows("the answer")
	}
	return nil
}

// checkAnswer refuses, before any work, an answer of so many copies of at with so many new columns for each y.
// If there are chances, each label has a column of its own.
func (c *call) checkAnswer(copies, columns int, chances bool) error {
	const punctuation, number = 8, 16
	perRow := 0
	for _, column := range c.at.Columns() {
		perRow += len(column.Name()) + punctuation
	}
	for _, y := range c.columns.Y {
		longest := 0
		for _, label := range y.Labels {
			if longest = max(longest, len(label)); chances {
				perRow += len(y.Name) + len(label) + number
			}
		}
		perRow += columns*(len(y.Name)+number) + longest
	}
	size := float64(c.at.Len()) * float64(perRow)
	if size+float64(c.bodyBytes) > maxAnswerBytes/float64(copies) { // if not, the cells need no counting
		for _, column := range c.at.Columns() {
			for row := range c.at.Len() {
				size += float64(len(column.Text(row)))
			}
		}
	}
	if size > maxAnswerBytes/float64(copies) {
		return problemf(http.StatusRequestEntityTooLarge, "the answer would be over %d bytes; ask for fewer rows, draws or quantiles", maxAnswerBytes)
	}
	return nil
}

// post makes a route of the method that answers one kind of request.
func post[R interface{ rows() query }](s *Server, answer func(*R, context.Context, *call) (*table.Table, []heed.Warning, error)) handler {
	return s.gated(jsonType, func(ctx context.Context, _ url.Values, body []byte) ([]byte, error) {
		var request R
		if err := decode(body, &request); err != nil {
			return nil, err
		}
		c := &call{Server: s, bodyBytes: len(body)}
		if err := c.read(request.rows()); err != nil {
			return nil, err
		}
		rows, warnings, err := answer(&request, ctx, c)
		if err != nil {
			return nil, err
		}
		return encode(rows, warnings)
	})
}

// gated makes a route that reads a request's body and responds to it, within the limits.
func (s *Server) gated(contentType string, respond func(context.Context, url.Values, []byte) ([]byte, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if r.ContentLength > maxBodyBytes {
			return errBodySize
		}
		return s.gate.hold(func() error {
			body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
			if err != nil {
				return readProblem(err)
			}
			err = s.gate.work(r.Context(), func(ctx context.Context) (err error) {
				body, err = respond(ctx, r.URL.Query(), body)
				return err
			})
			if err == nil {
				write(w, http.StatusOK, contentType, body)
			}
			return err
		})
	}
}

func decode(body []byte, request any) error {
	if !utf8.Valid(body) {
		return problemf(http.StatusBadRequest, "the body must be JSON in UTF-8")
	}
	d := json.NewDecoder(bytes.NewReader(body))
	d.DisallowUnknownFields()
	err := d.Decode(request)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := cmp.Or(strings.TrimPrefix(mismatch.Field, "query."), "the body")
		return problemf(http.StatusBadRequest, "%s holds %.40s where %s belongs", field, mismatch.Value, describe(mismatch.Type))
	}
	switch {
	case errors.Is(err, io.EOF):
		return problemf(http.StatusBadRequest, `the body is empty; send {"context": [...], "at": [...]}`)
	case err != nil:
		return problemf(http.StatusBadRequest, "the body is not a valid request: %.200s", strings.TrimPrefix(err.Error(), "json: "))
	case len(bytes.TrimSpace(body[d.InputOffset():])) > 0:
		return problemf(http.StatusBadRequest, "the body goes on after its JSON object")
	}
	return nil
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Slice:
		return "an array"
	case reflect.Map, reflect.Struct:
		return "an object"
	case reflect.String:
		return "text"
	case reflect.Bool:
		return "true or false"
	case reflect.Float64:
		return "a number"
	}
	return "a whole number"
}

func (c *call) read(q query) (err error) {
	if q.untargeted {
		return c.readContext(q.Context)
	}
	if (q.At == nil) == (q.Grid == nil && q.Horizon == 0) || q.Grid != nil && q.Horizon != 0 {
		return problemf(http.StatusBadRequest, `say what to predict, with either "at" or "grid" or "horizon"`)
	}
	if err := c.readContext(q.Context); err != nil {
		return err
	}
	if q.At != nil {
		c.at, err = c.readRows("at", q.At, c.model.X())
		return err
	}
	var grid *heed.Grid
	if q.Grid != nil {
		grid, err = c.model.Grid(c.seen, q.Grid...)
	} else {
		grid, err = c.model.Horizon(c.seen, q.Horizon)
	}
	if err != nil {
		return err
	}
	if grid.Len() > maxRows || grid.Len()*c.longestGridRow(q) > maxAnswerBytes {
		return errRows("the grid")
	}
	c.at, err = grid.Table()
	return err
}

func (c *call) readContext(text rows) error {
	if text == nil {
		return nil
	}
	seen, err := c.readRows("context", text, c.contextKeys())
	if err != nil || seen.Len() == 0 {
		return err
	}
	c.seen, err = c.withAbsent(seen)
	return err
}

// longestGridRow bounds the text in a row of a grid, which repeats cells of the context and of its axes.
func (c *call) longestGridRow(q query) int {
	size := len(strings.Join(q.Grid, ""))
	if c.seen != nil {
		for _, column := range c.seen.Columns() {
			longest := 0
			for row := range column.Len() {
				longest = max(longest, len(column.Text(row)))
			}
			size += longest
		}
	}
	return size
}

func errRows(name string) error {
	return problemf(http.StatusRequestEntityTooLarge, "%s is too large: the limits are %d rows, %d cells and %d bytes",
		name, maxRows, maxCells, maxAnswerBytes)
}

func (c *call) readRows(name string, text rows, required []string) (*table.Table, error) {
	t, err := table.FromJSON(name, text, maxRows, maxCells, required...)
	if errors.Is(err, table.ErrTooLarge) {
		return nil, errRows(name)
	}
	return t, err
}

func encode(rows *table.Table, warnings []heed.Warning) ([]byte, error) {
	// Passing the rows through encoding/json would scan them all again.
	spelt, err := rows.MarshalJSON()
	if err != nil {
		return nil, err
	}
	notes, err := json.Marshal(append([]heed.Warning{}, warnings...))
	return bytes.Join([][]byte{[]byte(`{"rows":`), spelt, []byte(`,"warnings":`), notes, []byte("}\n")}, nil), err
}
