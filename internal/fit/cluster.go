package fit

import (
	"crypto/sha256"
	"errors"
	"fmt"
)

// checkCluster refuses processes that would not take the same steps, and so would hang or mix up two runs.
func (r *run) checkCluster(state []byte) error {
	cluster := r.settings.Cluster
	if cluster == nil {
		return nil
	}
	digest := sha256.Sum256(fmt.Append(nil, r.identity.Data, r.identity.Settings, sha256.Sum256(state)))
	sums := make([]float32, len(digest))
	for i, b := range digest {
		sums[i] = float32(b)
	}
	if err := cluster.Sum(sums); err != nil {
		return err
	}
	for i, b := range digest {
		if sums[i] != float32(int(b)*cluster.Size()) {
			return errors.New("the processes differ in their data, settings or checkpoint; run the same command in each, on files that all can read")
		}
	}
	return nil
}

// agree makes every process of a cluster follow the first one's plan, and stop if any was cancelled.
func (r *run) agree(plan round) (round, error) {
	cluster := r.settings.Cluster
	if cluster == nil {
		return plan, nil
	}
	const base = 1 << 16 // float32 holds such digits exactly.
	var message [5]float32
	if cluster.Rank() == 0 {
		message = [5]float32{float32(plan.until / base), float32(plan.until % base), float32(plan.planned / base), float32(plan.planned % base)}
	}
	if plan.cancelled {
		message[4] = 1
	}
	err := cluster.Sum(message[:])
	return round{int(message[0])*base + int(message[1]), int(message[2])*base + int(message[3]), message[4] > 0}, err
}
