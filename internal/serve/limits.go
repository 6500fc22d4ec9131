package serve

import (
	"context"
	"net/http"
	"time"
)

// Limits on one request.
const (
	maxBodyBytes   = 4 << 20
	maxAnswerBytes = 64 << 20
	maxFileBytes   = 16 << 20  // unpacked
	maxRows        = 100_000   // of context, and of at
	maxCells       = 2_000_000 // rows times different names

	headerTime = 5 * time.Second
	readTime   = 15 * time.Second
	waitTime   = 10 * time.Second
	workTime   = 30 * time.Second
	writeTime  = 15 * time.Second
)

// maxWaiting is how many requests may be held besides those at work.
const maxWaiting = 128

// A gate bounds the requests that are held in memory, and those among them that are at work.
type gate struct{ held, working chan struct{} }

func newGate(working, waiting int) *gate {
	return &gate{make(chan struct{}, working+waiting), make(chan struct{}, working)}
}

var errBusy = problemf(http.StatusTooManyRequests, "the server is busy; try again shortly")

// hold runs do, unless too many requests are held already.
func (g *gate) hold(do func() error) error {
	select {
	case g.held <- struct{}{}:
		defer func() { <-g.held }()
		return do()
	default:
		return errBusy
	}
}

// work runs do in its turn, with a context that ends when its time is up.
func (g *gate) work(ctx context.Context, do func(context.Context) error) error {
	select {
	case g.working <- struct{}{}:
	case <-time.After(waitTime):
		return errBusy
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-g.working }()
	ctx, cancel := context.WithTimeout(ctx, workTime)
	defer cancel()
	return do(ctx)
}

// RequestBytes is about the most memory that requests hold at once, apart from the model's own work.
func (s *Server) RequestBytes() int64 {
	const atWork = 128 << 20 // its rows as JSON and as a table, and its answer
	return int64(cap(s.gate.held))*maxBodyBytes + int64(cap(s.gate.working))*atWork
}
