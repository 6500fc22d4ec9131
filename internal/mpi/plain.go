//go:build !mpi

package mpi

import "errors"

var errNoMPI = errors.New("this build of heed has no MPI, so each process would train alone; start just one, or in a clone of heed, run `go build -tags mpi ./cmd/heed`, and use that command")

// Join returns nil for a process on its own, and refuses to be one of several.
func Join() (*World, error) {
	if oneOfSeveral() {
		return nil, errNoMPI
	}
	return nil, nil
}

// Sum fails in this build.
func (w *World) Sum([]float32) error { return errNoMPI }

// Leave fails in this build.
func (w *World) Leave() error { return errNoMPI }
