package fit

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/evaluate"
	"github.com/heed-np/heed/internal/parallel"
	"github.com/heed-np/heed/internal/score"
	"github.com/heed-np/heed/internal/train"
)

// Result is a trained model and the evidence about it.
type Result struct {
	Ensemble *ensemble.Ensemble
	// Settings has the choices filled in, and the steps that were taken.
	Settings Settings
	// Saving is the time that went on checkpoints.
	Saving time.Duration

	// byFold has the members of each fold alone, mixed and calibrated as in Ensemble.
	folds  []*fold
	byFold []*ensemble.Ensemble
}

// alone returns each fold's ensemble of one network with its weights. It believes wild readings within the
// range of training, since whether to doubt them is settled last.
func (r *run) alone(networks []*ensemble.Network, weights [][]float32) (byFold []*ensemble.Ensemble) {
	for i, f := range r.folds {
		byFold = append(byFold, &ensemble.Ensemble{Shape: f.shape, Calibration: slices.Repeat([]score.Calibration{{Jumpy: true}}, len(f.shape.Outputs))})
		byFold[i].Add(networks[i].With(weights[i]), 1)
	}
	return byFold
}

// outcomes predicts every fold's held-out readings with that fold's ensemble.
func (r *run) outcomes(byFold []*ensemble.Ensemble, quick bool) (all []score.Outcome, err error) {
	for i, f := range r.folds {
		own, err := f.outcomes(byFold[i], quick)
		if all = append(all, own...); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// logDensity is that of an outcome in the model's units, held above a floor so that no one reading
// decides a choice.
func logDensity(o *score.Outcome) float64 {
	const floor = -12
	return max(o.Dist.Mixture.LogMass(o.Dist.Interval(o.Y)), floor)
}

// totalCRPS returns the sum for each latent value.
func (r *run) totalCRPS(outcomes []score.Outcome) []float64 {
	const block = 512
	errs, totals := make([]float64, len(outcomes)), make([]float64, len(r.data.Shape().Outputs))
	parallel.For((len(outcomes)+block-1)/block, r.settings.Threads, func(b int) {
		for i := b * block; i < min((b+1)*block, len(outcomes)); i++ {
			errs[i] = outcomes[i].Error() / cmp.Or(outcomes[i].Unit, 1)
		}
	})
	for i := range outcomes {
		totals[outcomes[i].Output] += errs[i]
	}
	return totals
}

// heldOutLoss is mostly the log of the CRPS, since calibration will mend the overconfidence that the
// likelihood punishes. Some likelihood stays in it, as only that sees gains where errors are small.
func (r *run) heldOutLoss(outcomes []score.Outcome) (loss float64) {
	const likelihoodShare = 0.2
	for i := range outcomes {
		loss -= likelihoodShare * logDensity(&outcomes[i]) / float64(len(outcomes))
	}
	totals := r.data.byOutput(r.totalCRPS(outcomes))
	for _, total := range totals {
		loss += math.Log(total+math.SmallestNonzeroFloat64) / float64(len(totals))
	}
	return loss
}

// conclude mixes each kind's best networks and calibrates the mixture.
func (r *run) conclude() (*Result, error) {
	if slices.ContainsFunc(r.kinds, func(k *kind) bool { return k.Weights == nil }) {
		return nil, train.ErrDiverged
	}
	result := &Result{Ensemble: &ensemble.Ensemble{Shape: r.data.Shape()}, Settings: r.settings, Saving: r.saving, folds: r.folds}
	result.Settings.Steps = r.Step
	for _, f := range r.folds {
		result.byFold = append(result.byFold, &ensemble.Ensemble{Shape: f.shape})
	}
	shares, err := r.stack()
	if err != nil {
		return nil, err
	}
	for k, share := range shares {
		for i, n := range r.kinds[k].networks {
			n = n.With(r.kinds[k].Weights[i])
			result.Ensemble.Add(n, float32(share)/float32(len(r.folds)))
			result.byFold[i].Add(n, float32(share))
		}
	}
	if r.settings.Plain {
		return result, nil
	}
	if result.Ensemble.Calibration, err = r.calibrate(result.byFold); err != nil {
		return nil, err
	}
	if t, ok := r.data.(Table); ok && t.Schema.Series != nil {
		shocks, err := evaluate.Shocks(context.Background(), t.query(result.byFold[0], &r.settings), t.Data)
		for i, share := range shocks {
			result.Ensemble.Calibration[i].Shared = share
		}
		return result, err
	}
	return result, nil
}

// calibrate decides, for each output, whether wild readings are to be doubted, and then fits its intervals.
// It gives the folds' ensembles the result too.
func (r *run) calibrate(byFold []*ensemble.Ensemble) ([]score.Calibration, error) {
	const clearly = 0.99 // Doubt is the safer way, so it stays unless it costs a hundredth of the CRPS.
	calibration := make([]score.Calibration, len(r.data.Shape().Outputs))
	for _, e := range byFold {
		e.Calibration = calibration
	}
	var outcomes [2][]score.Outcome
	for i, jumpy := range []bool{false, true} {
		for output := range calibration {
			calibration[output] = score.Calibration{Jumpy: jumpy, MaxContext: MaxContext}
		}
		var err error
		if outcomes[i], err = r.outcomes(byFold, false); err != nil {
			return nil, err
		}
	}
	doubted, believed := r.totalCRPS(outcomes[0]), r.totalCRPS(outcomes[1])
	for output := range calibration {
		own, jumpy := outcomes[0], believed[output] < clearly*doubted[output]
		if jumpy {
			own = outcomes[1]
		}
		calibration[output] = score.Calibrate(slices.DeleteFunc(slices.Clone(own), func(o score.Outcome) bool { return o.Output != output }))
		calibration[output].Jumpy = jumpy
	}
	return calibration, nil
}

// stack returns the kinds' shares, which make the held-out readings likeliest.
func (r *run) stack() ([]float64, error) {
	densities := make([][]float64, len(r.kinds))
	for k := 0; len(r.kinds) > 1 && k < len(r.kinds); k++ {
		outcomes, err := r.outcomes(r.alone(r.kinds[k].networks, r.kinds[k].Weights), true)
		if err != nil {
			return nil, err
		}
		for i := range outcomes {
			densities[k] = append(densities[k], math.Exp(logDensity(&outcomes[i])))
		}
	}
	return likeliestShares(densities), nil
}

// likeliestShares takes each kind's densities of the same readings. The first kind starts with ten tenths,
// and one tenth moves at a time while that helps. Finer shares would keep networks that add only their cost.
func likeliestShares(densities [][]float64) []float64 {
	mixed := make([]float64, len(densities[0]))
	logLikelihood := func(tenths []float64) (sum float64) {
		clear(mixed)
		for k, own := range densities {
			floats.AddScaled(mixed, tenths[k], own)
		}
		for _, density := range mixed {
			sum += math.Log(density)
		}
		return sum
	}
	tenths := make([]float64, len(densities))
	tenths[0] = 10
	for moved := true; moved; {
		moved = false
		for move := range len(tenths) * len(tenths) {
			next := slices.Clone(tenths)
			next[move/len(next)]--
			next[move%len(next)]++
			if next[0] >= 1 && slices.Min(next) >= 0 && logLikelihood(next) > logLikelihood(tenths) {
				tenths, moved = next, true
			}
		}
	}
	floats.Scale(0.1, tenths)
	return tenths
}
