package likelihood

import (
	"math"
	"slices"
)

// A class is settled by a run of yes-or-no questions, each with a latent value: is it the commonest label?
// If not, is it the next? So the chances sum to 1, and every model can learn them as it does yes or no.

// A Split is one of those questions.
type Split struct {
	// Order lists the labels as they are asked about, and Place is that of this question.
	Order []int
	Place int
}

// reading is 1 for yes, 0 for no, and NaN if an earlier question settled the label.
func (s *Split) reading(label int) float64 {
	switch place := slices.Index(s.Order, label); {
	case place < s.Place:
		return math.NaN()
	case place == s.Place:
		return 1
	}
	return 0
}

// Chances returns the probability of each label, given that of a yes to each question.
func Chances(order []int, yes func(place int) float64) []float64 {
	chances, left := make([]float64, len(order)), 1.0
	for place, label := range order[:len(order)-1] {
		chances[label] = left * yes(place)
		left -= chances[label]
	}
	chances[order[len(order)-1]] = left
	return chances
}
