package model

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/task"
)

// Settings defines a network, as heed.Network documents. Start from Defaults.
type Settings struct {
	Name              string  `json:"name"`
	Width             int     `json:"width"`
	Heads             int     `json:"heads"`
	Layers            int     `json:"layers"`
	SigmaFloor        float64 `json:"sigma_floor"`
	Weibull           float64 `json:"weibull"`
	AttentionNoise    bool    `json:"attention_noise"`
	AttentionKL       float64 `json:"attention_kl"`
	SumAttentionKL    bool    `json:"sum_attention_kl"`
	KeyPrior          bool    `json:"key_prior"`
	SoftmaxOverHeads  bool    `json:"softmax_over_heads"`
	SelfAttention     bool    `json:"self_attention"`
	ScoreContext      bool    `json:"score_context"`
	LatentFromContext bool    `json:"latent_from_context"`
	ImportanceDraws   int     `json:"importance_draws"`
	Draws             int     `json:"draws"`
	Bootstraps        int     `json:"bootstraps"`
	DropoutKL         float64 `json:"dropout_kl"`
	GridDensity       float64 `json:"grid_density"`
}

// kind is one entry in the list of models.
type kind struct {
	defaults Settings
	build    func(s Settings, shape *task.Shape) (Model, error)
	traits   Traits
}

// Traits is what the recipe of training needs to know of a model.
type Traits struct {
	// Regresses is set if it ends in kernel regression.
	Regresses bool
	// OneAxis is set if it lays a grid along one input, and so allows no other to vary within tasks.
	OneAxis bool
	// Companion names a simpler model to train beside it and mix in. Such a model is an ensemble by default.
	Companion string
	// Simplicity is 0 for a neural process, and higher for the classical models, which win a tie.
	Simplicity int
}

// TraitsOf returns the traits of the named model.
func TraitsOf(name string) Traits {
	k, _ := find(name) // an unknown model has none
	return k.traits
}

var kinds = []kind{
	{regressing("hybrid"), newHybrid, Traits{Regresses: true, Companion: "mixed"}},
	{published("npsa"), newNPSA, Traits{}},
	{published("cnp"), newCNP, Traits{}},
	{published("np"), newNP, Traits{}},
	{published("anp"), newANP, Traits{}},
	{published("anp-dropout"), newANPDropout, Traits{}},
	{published("anp-ba"), newANPBA, Traits{}},
	{published("banp"), newBANP, Traits{}},
	{published("metafun"), newMetaFun, Traits{}},
	{published("convcnp"), newConvCNP, Traits{OneAxis: true}},
	{published("tnp"), newTNP, Traits{}},
	{regressing("gp"), newGP, Traits{Regresses: true, Simplicity: 2}},
	{regressing("mixed"), newMixed, Traits{Regresses: true, Simplicity: 1}},
}

// published returns the settings of the paper's network, or of one of its baselines.
func published(name string) Settings {
	s := Settings{
		Name: name, Width: 128, Heads: 8, Layers: 3, SigmaFloor: 1e-3, ScoreContext: true,
		Weibull: 300, AttentionNoise: true, AttentionKL: 1, KeyPrior: true,
		ImportanceDraws: 1, Draws: 4, Bootstraps: 4, DropoutKL: 0.1,
	}
	switch name {
	case "banp":
		s.Draws = 50
	case "convcnp":
		s.ScoreContext = false
	case "metafun":
		s.Heads = 1
	case "tnp":
		s.Width, s.Heads, s.Layers, s.SigmaFloor, s.ScoreContext = 64, 4, 6, 0, false
	}
	return s
}

// regressing returns the settings of a model that ends in kernel regression.
func regressing(name string) Settings {
	s := published(name)
	s.Width, s.Heads, s.Layers, s.ScoreContext = 64, 4, 2, false
	s.AttentionKL = 0.01 // At its full weight it flattens the attention.
	return s
}

// Names lists the models, the default first.
func Names() []string {
	names := make([]string, len(kinds))
	for i, k := range kinds {
		names[i] = k.defaults.Name
	}
	return names
}

func find(name string) (kind, error) {
	for _, k := range kinds {
		if k.defaults.Name == name {
			return k, nil
		}
	}
	return kind{}, fmt.Errorf("no model is called %q; choose from %s", name, strings.Join(Names(), ", "))
}

// Defaults returns the settings of the named model.
func Defaults(name string) (Settings, error) {
	k, err := find(name)
	return k.defaults, err
}

// New builds a network for points of a shape. It allocates no weights; nn.Lay lays them out.
func New(s Settings, shape *task.Shape) (Model, error) {
	k, err := find(s.Name)
	if err != nil {
		return nil, err
	}
	if err := s.Check(); err != nil {
		return nil, err
	}
	return k.build(s, shape)
}

// Check refuses numbers that no network can be built from, or only a vast one.
func (s *Settings) Check() error {
	if err := cmp.Or(
		diag.InRange("width", s.Width, 1, 1024),
		diag.InRange("heads", s.Heads, 1, 32),
		diag.InRange("layers", s.Layers, 1, 24),
		diag.InRange("sigma_floor", s.SigmaFloor, 0, 0.9),
		diag.InRange("weibull", s.Weibull, 0, 1e6),
		diag.InRange("attention_kl", s.AttentionKL, 0, 1e6),
		diag.InRange("importance_draws", s.ImportanceDraws, 1, 64),
		diag.InRange("draws", s.Draws, 1, 64),
		diag.InRange("bootstraps", s.Bootstraps, 1, 64),
		diag.InRange("dropout_kl", s.DropoutKL, 0, 1e6),
		diag.InRange("grid_density", s.GridDensity, 0, 1024),
	); err != nil {
		return err
	}
	if s.Width%s.Heads != 0 {
		return fmt.Errorf("width is %d; it must be a multiple of heads, which is %d", s.Width, s.Heads)
	}
	if 0 < s.Weibull && s.Weibull < 1 {
		return fmt.Errorf("weibull is %v; it must be at least 1, or 0 for neither noise nor KL", s.Weibull)
	}
	return nil
}

// Preset changes the settings to those of the paper's runs: "paper" for the method as written, or
// "released" for the code that its authors released.
func (s *Settings) Preset(name string) error {
	if name != "paper" && name != "released" {
		return fmt.Errorf("no preset is called %q; choose from paper, released", name)
	}
	released := name == "released"
	s.SigmaFloor, s.GridDensity = 0.1, 64
	s.LatentFromContext, s.SoftmaxOverHeads = released, released && s.Name == "npsa"
	return nil
}
