package pipe

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/table"
)

// A session is what lasts from one request to the next.
type session struct {
	requests chan *Request
	models   []held // the most recently used first

	mu  sync.Mutex
	out *bufio.Writer
}

type held struct {
	key   string
	model *heed.Model
}

// mostModels trades memory for the time that loading a model again takes.
const mostModels = 16

// A Call is a request that is being answered.
type Call struct {
	*Request
	*session
	// Reword spells the flags in a message as the caller's arguments.
	Reword func(string) string
}

// A reply is one message to the caller. So many bytes follow it.
type reply struct {
	Type  string `json:"type"`
	Value any    `json:"value,omitempty"`
	Size  int    `json:"size"`
}

func (s *session) answer(ctx context.Context, r *Request, run func(context.Context, *Call) error) {
	c := &Call{Request: r, session: s, Reword: func(text string) string { return text }}
	stop := s.beat()
	err := run(ctx, c)
	if stop(); err != nil {
		c.Send("error", c.failure(err), nil)
	}
	c.Send("end", nil, nil)
	s.flush()
}

// beat sends a message a few times a second until it is stopped. A caller that is blocked on a read may
// notice an interrupt only when something arrives, as Python does on Windows.
func (s *session) beat() (stop func()) {
	ticker, done := time.NewTicker(200*time.Millisecond), make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
				s.Send("working", nil, nil)
				s.flush()
			}
		}
	}()
	return func() { done <- struct{}{} }
}

// Send queues a message. A caller that has gone is noticed by the end of the input, so it cannot fail.
func (s *session) Send(kind string, value any, payload []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = json.NewEncoder(s.out).Encode(reply{Type: kind, Value: value, Size: len(payload)})
	_, _ = s.out.Write(payload)
}

func (s *session) flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.out.Flush()
}

// Writer returns what sends each write as a message of one type.
func (c *Call) Writer(kind string) io.Writer { return sender{c.session, kind} }

type sender struct {
	*session
	kind string
}

func (s sender) Write(p []byte) (int, error) {
	if s.Send(s.kind, nil, p); s.kind == "progress" {
		s.flush()
	}
	return len(p), nil
}

// Warn passes a warning on at once, since long work may follow.
func (c *Call) Warn(w heed.Warning) {
	w.Message = c.Reword(w.Message)
	c.Send("warning", w, nil)
	c.flush()
}

// Model returns the model that the request names. If it is not held, the caller is asked for its file.
func (c *Call) Model() (*heed.Model, error) {
	if i := slices.IndexFunc(c.models, func(h held) bool { return h.key == c.Key }); i >= 0 {
		found := c.models[i]
		c.models = slices.Insert(slices.Delete(c.models, i, i+1), 0, found)
		return found.model, nil
	}
	file, err := c.File()
	if err != nil {
		return nil, err
	}
	m, err := heed.LoadFrom(bytes.NewReader(file))
	if err == nil {
		c.models = append([]held{{c.Key, m}}, c.models[:min(len(c.models), mostModels-1)]...)
	}
	return m, err
}

// File asks the caller for the file of the model that the request names.
func (c *Call) File() ([]byte, error) {
	c.Send("need_model", nil, nil)
	c.flush()
	answer, open := <-c.requests
	if !open {
		return nil, context.Canceled
	}
	return answer.Bytes["model"], nil
}

type failure struct {
	Kind    string `json:"kind"`
	Message string `json:"message"`
	Table   string `json:"table,omitempty"`
	Row     int    `json:"row,omitempty"`
	Column  string `json:"column,omitempty"`
}

func (c *Call) failure(err error) failure {
	f := failure{Kind: "failed", Message: c.Reword(diag.Word(err, diag.Flag))}
	is := func(target error) bool { return errors.Is(err, target) }
	if e, ok := errors.AsType[*table.Error](err); ok {
		f.Kind, f.Table, f.Row, f.Column = "data", e.Source, e.Line, e.Column
	}
	switch {
	case is(heed.ErrUsage):
		f.Kind = "usage"
	case slices.ContainsFunc([]error{heed.ErrForeignFile, heed.ErrTruncatedFile, heed.ErrAlteredFile, heed.ErrNewerFile}, is):
		f.Kind = "model"
	case is(fs.ErrNotExist) || is(fs.ErrPermission):
		f.Kind = "file"
	}
	return f
}
