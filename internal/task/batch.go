package task

import "github.com/heed-np/heed/internal/ops"

// Set is the points of several tasks end to end, with no padding: what a network reads.
type Set struct {
	Groups ops.Groups
	X      []float32
	// Labels has one slice per Shape.Labels.
	Labels [][]int32
	// Y is 0 in a gap, where Seen is 0 too; elsewhere Seen is 1. Both are empty for rows to be predicted.
	Y, Seen []float32
	// Slack is as in Points. Either all tasks have it or none.
	Slack [][2]float32
}

// Rows returns the number of points.
func (s *Set) Rows() int { return s.Groups.Rows() }

// Reset empties s and keeps its memory.
func (s *Set) Reset(shape *Shape) {
	labels := s.Labels
	if len(labels) != len(shape.Labels) {
		labels = make([][]int32, len(shape.Labels))
	}
	for i := range labels {
		labels[i] = labels[i][:0]
	}
	*s = Set{Groups: append(s.Groups[:0], 0), X: s.X[:0], Labels: labels, Y: s.Y[:0], Seen: s.Seen[:0], Slack: s.Slack[:0]}
}

// Add appends the points as one more task.
func (s *Set) Add(p Points) {
	s.Groups = append(s.Groups, int32(s.Rows()+p.Rows))
	s.X, s.Slack = append(s.X, p.X...), append(s.Slack, p.Slack...)
	for i, label := range p.Labels {
		column := i % len(s.Labels)
		s.Labels[column] = append(s.Labels[column], label)
	}
	for _, y := range p.Y {
		if Seen(y) {
			s.Y, s.Seen = append(s.Y, y), append(s.Seen, 1)
		} else {
			s.Y, s.Seen = append(s.Y, 0), append(s.Seen, 0)
		}
	}
}

// Batch is several episodes.
type Batch struct {
	// Target holds the further points only.
	Context, Target Set
	// All groups each task's context followed by its targets, as ops.Value.Join lays them out.
	All ops.Groups
	// Keys seeds each task's noise.
	Keys []uint64
}

// Reset empties b and keeps its memory.
func (b *Batch) Reset(shape *Shape) {
	b.Context.Reset(shape)
	b.Target.Reset(shape)
	b.All, b.Keys = append(b.All[:0], 0), b.Keys[:0]
}

// Add appends an episode.
func (b *Batch) Add(e *Episode, key uint64) {
	b.Context.Add(e.Context)
	b.Target.Add(e.Target)
	b.All = append(b.All, int32(b.Context.Rows()+b.Target.Rows()))
	b.Keys = append(b.Keys, key)
}

// Random returns the batch's randomness.
func (b *Batch) Random() ops.Random { return ops.Random{Keys: b.Keys} }
