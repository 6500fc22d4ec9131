//go:build mpi

package mpi

/*
#cgo pkg-config: ompi-c
#include <mpi.h>

// The handles are macros, which cgo cannot name.

static int join(int *rank, int *size) {
	// Goroutines move between threads, but only one calls MPI at a time.
	int level, code = MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
	if (code == MPI_SUCCESS) code = MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
	if (code == MPI_SUCCESS) code = MPI_Comm_rank(MPI_COMM_WORLD, rank);
	if (code == MPI_SUCCESS) code = MPI_Comm_size(MPI_COMM_WORLD, size);
	return code;
}

static int sum(float *values, int count) {
	return MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
}
*/
import "C"

import (
	"errors"
	"fmt"
	"os"
	"unsafe"
)

// Join joins the job that this process was launched in. It returns nil for a process on its own.
func Join() (*World, error) {
	if !oneOfSeveral() && os.Getenv("PMIX_RANK") == "" {
		return nil, nil
	}
	var rank, size C.int
	if err := failure(C.join(&rank, &size)); err != nil {
		return nil, err
	}
	if size == 1 && os.Getenv("PMIX_RANK") == "" { // Open MPI does not know this launcher
		return nil, errors.New("the processes cannot reach each other, so each would train alone; start them with Open MPI's mpirun, or with srun --mpi=pmix")
	}
	return &World{int(rank), int(size)}, nil
}

// Sum replaces the values, in every process, by their sum over the processes.
func (w *World) Sum(values []float32) error {
	return failure(C.sum((*C.float)(unsafe.SliceData(values)), C.int(len(values))))
}

// Leave ends this process's part in a job that went well. After an error, exit without it: it waits
// for the other processes, whereas an exit makes the launcher end them.
func (w *World) Leave() error { return failure(C.MPI_Finalize()) }

func failure(code C.int) error {
	if code == C.MPI_SUCCESS {
		return nil
	}
	var text [C.MPI_MAX_ERROR_STRING]C.char
	var length C.int
	C.MPI_Error_string(code, &text[0], &length)
	return fmt.Errorf("MPI: %s", C.GoStringN(&text[0], length))
}
