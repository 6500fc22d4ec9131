package predict

import (
	"maps"
	"math"
	"slices"

	"github.com/heed-np/heed/internal/task"
)

// addPeaks takes wild readings that nothing contradicts for peaks, each of which fades out by the nearest
// reading that opposes it. One that is alone may still be a slip.
func (s *series) addPeaks(isolated []slip) {
	type peak struct {
		at            task.Points
		height, reach float32
	}
	byChance := map[float32][]peak{}
	for _, wild := range isolated {
		p, near := peak{at: s.point(wild.row), height: wild.miss, reach: 4 * s.neighbourhood()}, s.nearest(wild.row, s.live)
		opposing := slices.IndexFunc(near, func(other int32) bool { return s.opposes(other, wild) })
		if opposing >= 0 {
			p.reach = max(min(p.reach, p.at.Distance(s.point(near[opposing]))), 1e-6)
		}
		chance := float32(0.5)
		if opposing != 0 || s.wanted(wild) {
			chance = 1
		}
		byChance[chance] = append(byChance[chance], p)
	}
	for _, wild := range isolated {
		*s.y(wild.row) -= wild.miss
	}
	for _, chance := range slices.Sorted(maps.Keys(byChance)) {
		s.departures = append(s.departures, departure{output: s.output, chance: chance, size: func(row task.Points) (mean, sd float32) {
			closest := float32(0)
			for _, p := range byChance[chance] {
				if k := 1 - row.Distance(p.at)/p.reach; k > closest {
					// The top may lie beside the reading, so the doubt is greatest on the flanks.
					closest, mean, sd = k, p.height*k*k, abs(p.height)*k*float32(math.Sqrt(float64(1-k)))
				}
			}
			return mean, sd
		}})
	}
}
