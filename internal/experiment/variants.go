package experiment

import (
	"cmp"
	"slices"

	"github.com/heed-np/heed/internal/fit"
	"github.com/heed-np/heed/internal/model"
	"github.com/heed-np/heed/internal/train"
)

// variant is a model with some of its settings changed.
type variant struct {
	name, model string
	change      func(*fit.Settings)
}

var variants = []variant{
	{"npsa-released", "npsa", func(s *fit.Settings) { _ = s.Network.Preset("released") }},
	{"anp-decay", "anp", func(s *fit.Settings) { s.Optimiser.WeightDecay = 1e-3 }},
	{"anp-iwae", "anp", func(s *fit.Settings) { s.Network.ImportanceDraws = 5 }},
	{"anp-heads", "anp", func(s *fit.Settings) { s.Network.SoftmaxOverHeads = true }},
	{"npsa-heads", "npsa", func(s *fit.Settings) { s.Network.SoftmaxOverHeads = true }},
	{"npsa-noise-only", "npsa", func(s *fit.Settings) { s.Network.AttentionKL = 0 }},
	{"npsa-kl-only", "npsa", func(s *fit.Settings) { s.Network.AttentionNoise = false }},
	{"npsa-k3", "npsa", func(s *fit.Settings) { s.Network.Weibull = 3 }},
	{"npsa-k30", "npsa", func(s *fit.Settings) { s.Network.Weibull = 30 }},
	{"npsa-constant-prior", "npsa", func(s *fit.Settings) { s.Network.KeyPrior = false }},
	{"npsa-kl-100", "npsa", func(s *fit.Settings) { s.Network.AttentionKL = 100 }},
	{"npsa-kl-sum", "npsa", func(s *fit.Settings) { s.Network.SumAttentionKL = true }},
	{"hybrid-deterministic", "hybrid", func(s *fit.Settings) { s.Network.AttentionNoise, s.Network.AttentionKL = false, 0 }},
}

// Models lists what an experiment can train: heed's models, then the variants of them.
func Models() []string {
	names := model.Names()
	for _, v := range variants {
		names = append(names, v.name)
	}
	return names
}

// paperFloor is the least deviation of the paper's models.
const paperFloor = 0.1

// settings returns how the named model or variant is trained, and the budget that it falls under.
func (t *training) settings(name string, o *Options) (fit.Settings, budget, error) {
	if given := t.given[name]; given != nil {
		return fit.Settings{Network: given.Networks()[0].Settings}, budget{}, nil
	}
	v := variant{model: name, change: func(*fit.Settings) {}}
	if i := slices.IndexFunc(variants, func(v variant) bool { return v.name == name }); i >= 0 {
		v = variants[i]
	}
	s, err := fit.Defaults(v.model)
	if err != nil {
		return s, budget{}, err
	}
	b := t.own
	if !slices.Contains([]string{"hybrid", "mixed", "gp"}, v.model) {
		b, s.Plain, s.Optimiser = t.paper, true, train.Optimiser{Rate: 1e-3}
		// At a constant rate, a score depends mostly on the last few batches. A falling rate would bend a
		// learning curve, so there the weights are averaged instead.
		switch o.Size {
		case Usual, Quick:
			s.Optimiser = train.Optimiser{Rate: 1e-3, Warmup: 100, Cooldown: 0.7, Clip: 2}
		case Long:
			s.Optimiser = train.Optimiser{Rate: 1e-3, Warmup: 100, Clip: 2, Average: 0.02}
		case Full:
		}
		// Where the protocol sets no floor, each model has the one it was published with: tnp has none.
		if t.floor > 0 || v.model != "tnp" {
			err = s.Network.Preset("paper")
		}
		if v.model != "tnp" {
			s.Network.Width = cmp.Or(b.width, s.Network.Width)
		}
	}
	s.Steps, s.Batch = b.steps, cmp.Or(b.batch, s.Batch)
	if o.Size == Long {
		s.Steps = int(longShare * float64(s.Steps))
	}
	if o.Steps > 0 || o.Time > 0 {
		s.Steps, s.Time = o.Steps, o.Time
	}
	v.change(&s)
	return s, b, cmp.Or(err, s.Check())
}
