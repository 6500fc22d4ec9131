// Package pipe lets another program run heed's commands in a long-lived child process, over its standard
// input and output. It knows no command by name. docs/python.md describes the protocol.
package pipe

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"
)

// A Part describes some of the bytes that follow a message's line of JSON.
type Part struct {
	Name string `json:"name"`
	Size int    `json:"size"`
}

// A Request asks for one command to be run.
type Request struct {
	Command string `json:"command"`
	// Arguments holds "data" and the flags, by their names with underscores.
	Arguments map[string]json.RawMessage `json:"arguments"`
	// Key stands for a model. Its file is asked for only if the child does not hold it.
	Key string `json:"model"`
	// Folder is the one that paths are relative to.
	Folder string `json:"folder"`
	// Progress asks for a progress bar.
	Progress bool `json:"progress"`
	// Parts are tables, as Arrow streams. An argument gives one's name as it would a file's.
	Parts []Part `json:"parts"`

	// Bytes holds the parts by name.
	Bytes map[string][]byte `json:"-"`
}

// grace is how long a command may take to save a checkpoint or remove a file once its caller has gone.
const grace = 2 * time.Second

// Serve answers requests one at a time. It returns soon after the input ends, even if a command is running.
func Serve(ctx context.Context, in io.Reader, out io.Writer, run func(context.Context, *Call) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &session{requests: make(chan *Request), out: bufio.NewWriterSize(out, 1<<16)}
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for request := range s.requests {
			s.answer(ctx, request, run)
		}
	}()
	lines := bufio.NewReaderSize(in, 1<<16)
	request, err := readRequest(lines)
	for ; err == nil; request, err = readRequest(lines) {
		s.requests <- request
	}
	close(s.requests)
	cancel()
	select {
	case <-stopped:
	case <-time.After(grace):
	}
	if err == io.EOF || err == io.ErrUnexpectedEOF { // the caller has gone
		return nil
	}
	return fmt.Errorf("cannot read a request: %w", err)
}

func readRequest(in *bufio.Reader) (*Request, error) {
	line, err := in.ReadBytes('\n')
	if err != nil {
		return nil, err
	}
	r := &Request{Bytes: map[string][]byte{}}
	if err := json.Unmarshal(line, r); err != nil {
		return nil, err
	}
	for _, part := range r.Parts {
		if part.Size < 0 {
			return nil, fmt.Errorf("the size of %q is negative", part.Name)
		}
		r.Bytes[part.Name] = make([]byte, part.Size)
		if _, err := io.ReadFull(in, r.Bytes[part.Name]); err != nil {
			return nil, err
		}
	}
	return r, nil
}
