package fit

import (
	"context"
	"time"
)

// clock paces a run: the length of its rounds, the steps that fit a time limit, and its checkpoints.
type clock struct {
	pace
	start     time.Time
	limit     time.Duration
	mostSteps int
	// concluding is about what the final scoring costs, in judgements.
	concluding int

	lastSaved time.Time
	// savingTime is that of the last checkpoint, and saving that of all.
	savingTime, saving time.Duration
}

// pace is the part of a clock that a checkpoint holds.
type pace struct {
	Step, Planned, Judged int
	// StepTime and JudgingTime are the recent wall times of a step of all networks, and of a judgement.
	StepTime, JudgingTime time.Duration
}

func newClock(start time.Time, s *Settings) clock {
	return clock{
		pace: pace{Planned: s.Steps}, start: start, limit: s.Time, mostSteps: s.Steps,
		concluding: 1 + 4*max(s.Network.Draws/judgingDraws, 1), lastSaved: start,
	}
}

// round is what all processes do next: train until a step of so many planned, or stop.
type round struct {
	until, planned int
	cancelled      bool
}

func (c *clock) nextJudgement() int { return judgementStep(c.Judged, c.Planned) }

func judgementStep(judged, planned int) int {
	return ((judged+1)*planned + judgements - 1) / judgements
}

func (c *clock) planRound(ctx context.Context) round {
	const roundTime = 250 * time.Millisecond
	planned, steps := c.mostSteps, 1
	if c.StepTime > 0 {
		steps = min(max(int(roundTime/c.StepTime), 1), 2*c.Step)
		if c.limit > 0 {
			// The last hundredth is for the caller, which has a file to write.
			left := c.limit - c.limit/100 - time.Since(c.start) - time.Duration(judgements-c.Judged+c.concluding)*c.JudgingTime
			planned = min(planned, c.Step+max(int(left/c.StepTime), 0))
		}
	}
	return round{until: max(min(c.Step+steps, judgementStep(c.Judged, planned)), c.Step), planned: planned, cancelled: ctx.Err() != nil}
}

func (c *clock) timeRound(until int, took time.Duration) {
	if steps := until - c.Step; steps > 0 {
		// The first steps are cold, so they are soon forgotten.
		weight := max(float64(steps)/float64(until), 0.15)
		c.StepTime += time.Duration(weight * float64(took/time.Duration(steps)-c.StepTime))
	}
	c.Step = until
}

// checkpointDue spaces checkpoints a second apart at first, and then by a twentieth of the run so far,
// up to five minutes, but never so closely that they take more than a sixtieth of the time.
func (c *clock) checkpointDue() bool {
	gap := max(min(time.Since(c.start)/20, 5*time.Minute), time.Second, 60*c.savingTime)
	return time.Since(c.lastSaved) >= gap
}
