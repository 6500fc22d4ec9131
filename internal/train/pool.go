package train

import (
	"sync"

	"github.com/heed-np/heed/internal/model"
	"github.com/heed-np/heed/internal/ops"
)

// Pool lends back ends to trainers for a step at a time, so there are only as many as work at once.
// It is safe for concurrent use.
type Pool struct {
	open  func() ops.Backend
	mutex sync.Mutex
	idle  []idleBackend
}

// idleBackend is a back end and the network that it last ran.
type idleBackend struct {
	backend ops.Backend
	network model.Model
}

// NewPool returns a pool that calls open whenever it has no idle back end.
func NewPool(open func() ops.Backend) *Pool { return &Pool{open: open} }

func (p *Pool) borrow(network model.Model) ops.Backend {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.idle) == 0 {
		return p.open()
	}
	last := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	// Gradients are summed in the order of the fixed nodes, which another network must not decide.
	if last.network != network {
		last.backend.Begin().ResetFixed()
	}
	return last.backend
}

func (p *Pool) giveBack(backend ops.Backend, network model.Model) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.idle = append(p.idle, idleBackend{backend: backend, network: network})
}
