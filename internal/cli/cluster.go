package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/heed-np/heed/internal/mpi"
)

// leaderTime is how long a failed process leaves the first one to checkpoint and report the failure.
const leaderTime = 10 * time.Second

// inCluster makes a command one process of the MPI job that it was launched in, if any.
func (a *app) inCluster(run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		world, err := mpi.Join()
		if err != nil {
			return err
		}
		if world == nil {
			return run(cmd, args)
		}
		a.cluster = world
		if !a.leads() {
			a.stdout, a.stderr = io.Discard, io.Discard
		}
		if err = run(cmd, args); err == nil {
			err = world.Leave()
		}
		if err == nil || a.leads() {
			return err
		}
		// Most errors strike all processes. Then the first reports it and exits, which ends the others,
		// so a process that outlives this wait has an error of its own.
		time.Sleep(leaderTime)
		return fmt.Errorf("rank %d: %w", world.Rank(), err)
	}
}

// leads reports whether this is the one process that prints and writes.
func (a *app) leads() bool { return a.cluster == nil || a.cluster.Rank() == 0 }
