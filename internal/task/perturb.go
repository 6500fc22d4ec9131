package task

import (
	"math/rand/v2"

	"github.com/heed-np/heed/internal/ops"
)

// Perturbation changes training episodes a little, so that a network cannot learn few tasks by heart
// and has met what real contexts hold.
type Perturbation struct {
	// Constants is the deviation of the change in each input that tasks hold constant.
	Constants float64
	// Forget is the chance that a label's value is replaced by the generic one.
	Forget float64
	// Outlier is the chance that one reading of the context is wrong.
	Outlier float64
}

// Apply changes the episode in place.
func (p *Perturbation) Apply(e *Episode, shape *Shape, rng *rand.Rand) {
	for d, input := range shape.Inputs {
		if input.Gap == 0 && input.Low < input.High && !input.Derived {
			shift := float32(p.Constants * rng.NormFloat64())
			moveColumn(e.Context.X, len(shape.Inputs), d, shift)
			moveColumn(e.Target.X, len(shape.Inputs), d, shift)
		}
	}
	// A value is forgotten throughout the episode or not at all.
	key, threshold := rng.Uint64(), uint64(p.Forget*(1<<32))
	for _, labels := range [...][]int32{e.Context.Labels, e.Target.Labels} {
		for i, value := range labels {
			if ops.Hash(key+uint64(i%len(shape.Labels)), uint64(value))>>32 < threshold {
				labels[i] = 0
			}
		}
	}
	const enoughToTell = 4
	if rng.Float64() < p.Outlier && e.Context.Rows >= enoughToTell {
		const coarse = 0.4 // No slip can be told among a few wide steps.
		i := rng.IntN(len(e.Context.Y))
		if low, high := e.Context.Ends(i); !(high-low > coarse) {
			e.Context.Y[i] += float32((1.5 + 6*rng.Float64()) * float64(2*rng.IntN(2)-1))
		}
	}
}

func moveColumn(matrix []float32, cols, column int, shift float32) {
	for i := column; i < len(matrix); i += cols {
		matrix[i] += shift
	}
}
