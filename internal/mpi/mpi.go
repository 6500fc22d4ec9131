// Package mpi lets the processes that mpirun or srun starts share each batch of training. It calls
// Open MPI only under the build tag mpi, so the plain build needs no cgo.
package mpi

import (
	"os"
	"strconv"
)

// World is the processes of a job, as a train.Cluster.
type World struct{ rank, size int }

// Rank returns this process's number, from 0.
func (w *World) Rank() int { return w.rank }

// Size returns the number of processes.
func (w *World) Size() int { return w.size }

// oneOfSeveral reports whether a launcher started this process as one of several.
func oneOfSeveral() bool {
	// Open MPI, MPICH and its kin, and srun each give the size; the innermost launcher comes first.
	// SLURM_NTASKS will not do, since sbatch and salloc set it for a lone shell too.
	for _, name := range []string{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"} {
		if size, err := strconv.Atoi(os.Getenv(name)); err == nil {
			return size > 1
		}
	}
	// PMIx does not give the size, so even its rank 0 may be one of several. A batch script is Slurm's rank 0.
	slurmRank, _ := strconv.Atoi(os.Getenv("SLURM_PROCID"))
	return os.Getenv("PMIX_RANK") != "" || slurmRank > 0
}
