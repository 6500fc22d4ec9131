package task

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat"

	"github.com/heed-np/heed/internal/ops"
)

// Perturbation changes training episodes a little, so that a network cannot learn few tasks by heart
// and has met what real contexts hold.
type Perturbation struct {
	// Constants has, for each input, the deviation of its change. It may be nil.
	Constants []float64
	// Forget is the chance that a label's value is replaced by the generic one.
	Forget float64
	// Rough is the chance that the whole episode is made rougher than its task.
	Rough float64
	// Outlier is the chance that one reading of the context is wrong.
	Outlier float64
}

// Jitter returns how far to move each input that tasks hold constant, by which a network could tell them
// apart. That is further where tasks are few, and less far for an input that plainly bears on their level.
func Jitter(tasks []Points, shape *Shape) []float64 {
	const many, plainly, enough = 35, 4, 2000 // tasks; standard errors; tasks
	deviations, outputs, scarcity := make([]float64, len(shape.Inputs)), len(shape.Outputs), min(many/float64(len(tasks)), 1)
	tasks = tasks[:min(len(tasks), enough)]
	levels := make([][]float64, outputs)
	for _, p := range tasks {
		sums, counts := make([]float64, outputs), p.Readings(outputs)
		for i, y := range p.Y {
			if Seen(y) {
				sums[i%outputs] += float64(y) / float64(counts[i%outputs])
			}
		}
		for output, level := range sums {
			levels[output] = append(levels[output], level)
		}
	}
	values := make([]float64, len(tasks))
	for d, input := range shape.Inputs {
		if input.Gap > 0 || input.Low == input.High || input.Derived {
			continue
		}
		for i := range tasks {
			values[i] = float64(tasks[i].Input(0, d))
		}
		evidence := 0.0 // the square of the t statistic
		for _, own := range levels {
			if r := stat.Correlation(values, own, nil); len(tasks) >= 10 && r*r < 1 {
				evidence = max(evidence, float64(len(tasks)-2)*r*r/(1-r*r))
			}
		}
		deviations[d] = scarcity * max(1/math.Sqrt(1+evidence/(plainly*plainly)), 0.3)
	}
	return deviations
}

// Apply changes the episode in place.
func (p *Perturbation) Apply(e *Episode, shape *Shape, rng *rand.Rand) {
	for d, deviation := range p.Constants {
		if deviation > 0 {
			shift := float32(deviation * rng.NormFloat64())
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
	if p.Rough > 0 && rng.Float64() < p.Rough && e.Context.Rows > 1 {
		roughen(e, shape, rng)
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
