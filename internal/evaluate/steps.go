package evaluate

import (
	"cmp"
	"math"
	"slices"

	"github.com/heed-np/heed/internal/score"
)

// StepScores are those of the forecasts so many steps ahead.
type StepScores struct {
	Steps    int             `json:"steps"`
	Rows     int             `json:"rows"`
	CRPS     score.Estimate  `json:"crps"`
	Coverage *score.Estimate `json:"coverage90,omitempty"`
}

type stepScore struct {
	Task, Output, steps int
	crps, covered       float64
}

type stepMeans struct {
	rows          int
	crps, covered score.Mean
}

func (s *Scorer) addSteps(scores []stepScore) {
	for _, own := range scores {
		if s.bySteps == nil {
			s.bySteps = map[[2]int]*stepMeans{}
		}
		key := [2]int{own.Output, own.steps}
		m := cmp.Or(s.bySteps[key], &stepMeans{})
		m.crps.Add(own.Task, own.crps)
		if s.bySteps[key], m.rows = m, m.rows+1; !math.IsNaN(own.covered) {
			m.covered.Add(own.Task, own.covered)
		}
	}
}

func (s *Scorer) stepsOf(output int) (all []StepScores) {
	for key, m := range s.bySteps {
		if key[0] != output {
			continue
		}
		own := StepScores{Steps: key[1], Rows: m.rows, CRPS: m.crps.Estimate()}
		if !m.covered.Empty() {
			own.Coverage = new(m.covered.Estimate())
		}
		all = append(all, own)
	}
	slices.SortFunc(all, func(a, b StepScores) int { return a.Steps - b.Steps })
	return all
}
