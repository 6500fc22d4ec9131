package evaluate

import (
	"math"

	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/internal/predict"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/internal/score"
)

// Information measures, in nats, how a model uses its context.
type Information struct {
	ContextGain      *score.Estimate `json:"context_gain,omitempty"`
	TargetDependence *score.Estimate `json:"target_dependence,omitempty"`
	AttentionKL      *score.Estimate `json:"attention_kl,omitempty"`
}

// The measures are taken on a few targets of the first episodes. Each episode's are also predicted from
// the other contexts of its block.
const measuredEpisodes, blockEpisodes, measuredTargets = 360, 9, 16

// A probe is what one posterior makes of its block.
type probe struct {
	// logProbs has, for each of the block's episodes, the log density of each reading. It is nil with no context.
	logProbs       [][]float64
	dependence, kl float64
}

func newProbe(p *predict.Posterior, v *schema.Values, episodes []Episode, own int) (found probe) {
	first := own - own%blockEpisodes
	for i := first; i < min(first+blockEpisodes, len(episodes)) && len(p.Rows) > 0; i++ {
		rows := dist.Spread(len(episodes[i].Targets), measuredTargets)
		for k, place := range rows {
			rows[k] = episodes[i].Targets[place]
		}
		var a predict.Answer
		var logProbs []float64
		p.Answer(&a, v, rows)
		for k, row := range rows {
			for output, ys := range v.Y {
				logProb := ys[row]
				if !math.IsNaN(logProb) {
					logProb = p.Schema.Y[output].Measurable(a.At(k, output), ys[row], v.Side(output, row)).LogProb(ys[row])
				}
				logProbs = append(logProbs, logProb)
			}
		}
		if found.logProbs = append(found.logProbs, logProbs); i == own {
			var weights []float32
			weights, found.kl = p.Attention(a.Points)
			found.dependence = score.TargetDependence(weights, len(p.Rows))
		}
	}
	return found
}

type information struct{ gain, dependence, kl score.Mean }

func (m *information) add(episodes []Episode, probes []probe) {
	for own, p := range probes {
		if p.logProbs == nil {
			continue
		}
		id, place := episodes[own].ID, own%blockEpisodes
		for reading, logProb := range p.logProbs[place] {
			var foreign []float64
			for i := own - place; i < min(own-place+blockEpisodes, len(probes)) && !math.IsNaN(logProb); i++ {
				if episodes[i].ID != id && probes[i].logProbs != nil {
					foreign = append(foreign, probes[i].logProbs[place][reading])
				}
			}
			m.gain.Add(id, score.ContextGain(logProb, foreign))
		}
		m.dependence.Add(id, p.dependence)
		m.kl.Add(id, p.kl)
	}
}

func (m *information) estimates() *Information {
	estimate := func(mean *score.Mean) *score.Estimate {
		if mean.Empty() {
			return nil
		}
		return new(mean.Estimate())
	}
	return &Information{ContextGain: estimate(&m.gain), TargetDependence: estimate(&m.dependence), AttentionKL: estimate(&m.kl)}
}
