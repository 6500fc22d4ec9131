//go:build !mpi

package mpi

import (
	"strings"
	"testing"
)

func TestPlainBuildRefusesToBeOneOfSeveral(t *testing.T) {
	for env, refused := range map[string]bool{
		"":                       false,
		"OMPI_COMM_WORLD_SIZE=2": true,
		"PMI_SIZE=2":             true,
		"PMI_SIZE=1":             false,
		"PMIX_RANK=0":            true,

		"OMPI_COMM_WORLD_SIZE=1 PMIX_RANK=0":                   false,
		"SLURM_NTASKS=4":                                       false, // salloc
		"SLURM_NTASKS=4 SLURM_PROCID=0":                        false, // sbatch
		"SLURM_NTASKS=4 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=4": true,
		"SLURM_NTASKS=4 SLURM_STEP_NUM_TASKS=1 PMIX_RANK=0":    false,
		"SLURM_NTASKS=4 SLURM_PROCID=3":                        true,
	} {
		t.Run(env, func(t *testing.T) {
			for pair := range strings.FieldsSeq(env) {
				name, value, _ := strings.Cut(pair, "=")
				t.Setenv(name, value)
			}
			world, err := Join()
			if world != nil || refused != (err != nil && strings.Contains(err.Error(), "-tags mpi")) {
				t.Errorf("got %v, %v", world, err)
			}
		})
	}
}
