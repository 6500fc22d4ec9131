package ensemble

import "github.com/heed-np/heed/internal/task"

// A Member is anything that an ensemble can mix. It is safe for concurrent use.
type Member interface {
	// Condition reads a context whose rows are in canonical order.
	Condition(context task.Points) Belief
	// Components is the size of its mixtures.
	Components() int
	// Bytes is about how much memory a belief about so many rows holds.
	Bytes(rows int) int
}

// A Belief is a member that has read a context. It owns its memory and is safe for concurrent use.
// Further abilities are the interfaces below.
type Belief interface {
	// Predict writes its components into each of dst's mixtures, from the place first on, with weights
	// that sum to share. It does not read the rows' y.
	Predict(dst *Predictions, first int, share float32, at task.Points)
}

// An Attender shows where it looks.
type Attender interface {
	// Attention returns a weight for each row of at and of the context, or nil if it has none, and the mean
	// KL to the key prior, or NaN.
	Attention(at task.Points) (weights []float32, kl float64)
}

// A Joint belief knows how its predictions vary together, and tells the level from reading noise.
type Joint interface {
	// Covariance lends to use, for one output and component, the covariance of the rows' level and the
	// variance of each one's noise. Only their proportions have meaning.
	Covariance(at task.Points, output, component int, use func(level, noise []float32))
}

// A CrossValidator knows its leave-one-out errors without conditioning again.
type CrossValidator interface {
	// Residuals returns each of the context's readings of an output less what the others predict for it,
	// and the same over its deviation.
	Residuals(output int) (raw, scaled []float32)
}

// A Sparse belief can learn the level from any number of further rows, with its context as inducing points.
type Sparse interface {
	// Absorb reads all of a task's rows. It also returns those that lie too far out to count in full.
	Absorb(all task.Points, usual func(output int, z float32) bool, threads int) (_ Level, outliers []int32)
}

// A Level estimates each row's mean of each output.
type Level func(at task.Points) []float32
