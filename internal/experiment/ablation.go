package experiment

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/heed-np/heed/internal/score"
	"github.com/heed-np/heed/internal/task"
)

var ablation = Experiment{
	Name:        "ablation",
	Description: "The parts of stochastic attention, changed one at a time, on gp's noisy training",
	Trainings:   []string{"noisy"},
	plan: func(o *Options) ([]training, error) {
		t := gpTraining(o, "noisy")
		t.models = []string{
			"anp", "npsa-noise-only", "npsa-kl-only", "npsa", // the noise and the KL
			"anp-heads", "npsa-heads", "npsa-released", // the softmax's axis, and z in training
			"npsa-k3", "npsa-k30", "npsa-constant-prior", "npsa-kl-100", "npsa-kl-sum",
			"hybrid", "hybrid-deterministic",
		}
		t.repeated = []string{"anp", "npsa-noise-only", "npsa-kl-only", "npsa", "anp-heads", "npsa-heads", "hybrid", "hybrid-deterministic"}
		if o.Size == Usual {
			t.paper.steps, t.own.steps = 1500, 1500
		}
		tests := t.tests
		t.tests = func() []test {
			all := tests()
			all[0].more = information
			return all
		}
		return []training{t}, nil
	},
}

// information estimates how much a prediction takes from its context, and how much the attention
// depends on the target. The paper says that stochastic attention raises both.
func information(m trained, episodes []task.Episode) []measure {
	const mostEpisodes = 300
	t := test{episodes: episodes[:min(len(episodes), mostEpisodes)]}
	measures := []measure{t.average("context_gain", func(i int) float64 { return contextGain(m, t.episodes, i) })}
	toMean, toPrior := make([]float64, len(t.episodes)), make([]float64, len(t.episodes))
	for i, episode := range t.episodes {
		var weights []float32
		if weights, toPrior[i] = m.attention(episode.Context, episode.Target); weights == nil {
			return measures
		}
		toMean[i] = score.TargetDependence(weights, episode.Context.Rows)
	}
	measures = append(measures, t.average("attention_kl_to_mean", func(i int) float64 { return toMean[i] }))
	if !math.IsNaN(toPrior[0]) {
		measures = append(measures, t.average("attention_kl_to_prior", func(i int) float64 { return toPrior[i] }))
	}
	return measures
}

// contextGain sets one task's own context against those of the tasks that follow it.
func contextGain(m trained, episodes []task.Episode, own int) float64 {
	const foreign = 16
	targets := episodes[own].Target
	densities := make([][]float64, targets.Rows)
	for k := range min(1+foreign, len(episodes)) {
		predictions := m.predict(episodes[(own+k)%len(episodes)].Context, targets)
		for row, y := range targets.Y {
			densities[row] = append(densities[row], predictions.At(row, 0).LogProb(float64(y)))
		}
	}
	return stat.Mean(repeat(targets.Rows, func(row int) float64 { return score.ContextGain(densities[row][0], densities[row][1:]) }), nil)
}
