package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/table"
)

// A problem is an error as RFC 9457 lays it out. Table, Row (from 1) and Column place a fault in the rows.
type problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
	Table  string `json:"table,omitempty"`
	Row    int    `json:"row,omitempty"`
	Column string `json:"column,omitempty"`
}

func (p *problem) Error() string { return p.Detail }

// placed adds the place of an error, if that is in a table.
func (p *problem) placed(err error) *problem {
	if cell, ok := errors.AsType[*table.Error](err); ok {
		p.Table, p.Row, p.Column = cell.Source, cell.Line, cell.Column
	}
	return p
}

// statusClientLeft is nginx's status for a request whose sender did not wait.
const statusClientLeft = 499

func problemf(status int, format string, args ...any) *problem {
	title := cmp.Or(http.StatusText(status), "Client Closed Request")
	return &problem{Type: "about:blank", Title: title, Status: status, Detail: fmt.Sprintf(format, args...)}
}

func asProblem(err error) *problem {
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	_, inTable := errors.AsType[*table.Error](err)
	switch {
	case inTable || errors.Is(err, heed.ErrUsage):
		return callersFault(err).placed(err)
	case errors.Is(err, context.DeadlineExceeded):
		return problemf(http.StatusUnprocessableEntity, "the work took more than %v; ask for less at a time", workTime)
	case errors.Is(err, context.Canceled):
		return problemf(statusClientLeft, "the request was cancelled")
	}
	return problemf(http.StatusInternalServerError, "%v", err)
}

// requestFields are the settings that a request has.
var requestFields = []diag.Setting{"above", "below", "grid", "n", "goal", "quantiles", "y", "context", "horizon", "range", "require"}

// spellingAdvice stands in for the settings that say how a file is spelt, which a request lacks.
var spellingAdvice = map[diag.Setting]string{
	"date_order": "; write dates like 2019-01-31",
	"decimal":    "; send numbers as JSON numbers",
}

// callersFault words an error in terms of a request's fields.
func callersFault(err error) *problem {
	advice := ""
	detail := diag.Word(err, func(s diag.Setting) string {
		if slices.Contains(requestFields, s) {
			return strconv.Quote(string(s))
		}
		advice = cmp.Or(advice, spellingAdvice[s])
		return ""
	})
	return problemf(http.StatusBadRequest, "%s%s", detail, advice)
}

var errBodySize = problemf(http.StatusRequestEntityTooLarge, "the body is over %d bytes; send fewer rows at a time", maxBodyBytes)

// readProblem says why a body could not be read.
func readProblem(err error) error {
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return errBodySize
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return problemf(http.StatusRequestTimeout, "the body took more than %v to arrive", readTime)
	}
	return problemf(http.StatusBadRequest, "the body could not be read: %v", err)
}

// writeProblem answers with an error, and returns its status.
func writeProblem(w http.ResponseWriter, err error) int {
	p := asProblem(err)
	if p.Status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	}
	body, _ := json.Marshal(p) // text and whole numbers always can be
	write(w, p.Status, "application/problem+json", append(body, '\n'))
	return p.Status
}

func write(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // there is nobody left to tell
}
