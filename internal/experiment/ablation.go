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
	const mostEpisodes = 100
	episodes = episodes[:min(len(episodes), mostEpisodes)]
	var gain, toPrior, toMean score.Mean
	hasPrior, hasAttention := false, false
	for i, episode := range episodes {
		gain.Add(i, contextGain(m, episodes, i))
		weights, kl := m.attention(episode.Context, episode.Target)
		if hasAttention, hasPrior = weights != nil, !math.IsNaN(kl); hasAttention {
			toPrior.Add(i, kl)
			toMean.Add(i, score.TargetDependence(weights, episode.Context.Rows))
		}
	}
	measures := []measure{{Metric: "context_gain", Estimate: gain.Estimate()}}
	if hasAttention {
		measures = append(measures, measure{Metric: "attention_kl_to_mean", Estimate: toMean.Estimate()})
	}
	if hasPrior {
		measures = append(measures, measure{Metric: "attention_kl_to_prior", Estimate: toPrior.Estimate()})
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
