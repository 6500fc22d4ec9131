package model

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/task"
)

// Settings defines a network. Start from Defaults; a model ignores what does not apply to it.
type Settings struct {
	Name   string `json:"name" toml:"-"`
	Width  int    `json:"width" toml:"width"`
	Heads  int    `json:"heads" toml:"heads"`
	Layers int    `json:"layers" toml:"layers"`
	// SigmaFloor is the least predicted deviation, in standardised units.
	SigmaFloor float64 `json:"sigma_floor" toml:"sigma_floor"`
	// Weibull is the shape k of the attention's noise and KL.
	Weibull float64 `json:"weibull" toml:"weibull"`
	// AttentionNoise switches the noise on in training.
	AttentionNoise bool `json:"attention_noise" toml:"attention_noise"`
	// AttentionKL weighs the mean KL to the key prior.
	AttentionKL float64 `json:"attention_kl" toml:"attention_kl"`
	// SumAttentionKL takes the sum over heads, targets and keys in place of the mean.
	SumAttentionKL bool `json:"sum_attention_kl" toml:"sum_attention_kl"`
	// KeyPrior learns the attention's prior from the keys. Without it, the prior is constant.
	KeyPrior bool `json:"key_prior" toml:"key_prior"`
	// SoftmaxOverHeads takes the attention's softmax over the heads in place of the keys.
	SoftmaxOverHeads bool `json:"softmax_over_heads" toml:"softmax_over_heads"`
	// SelfAttention ends each encoder of [x, y] with a transformer layer.
	SelfAttention bool `json:"self_attention" toml:"self_attention"`
	// ScoreContext counts the context among the targets in training.
	ScoreContext bool `json:"score_context" toml:"score_context"`
	// LatentFromContext trains on z from q(z | context) in place of q(z | all points).
	LatentFromContext bool `json:"latent_from_context" toml:"latent_from_context"`
	// ImportanceDraws, above 1, trains on the importance-weighted bound over that many draws of z.
	ImportanceDraws int `json:"importance_draws" toml:"importance_draws"`
	// Draws is how many draws of z, or bootstrap copies, a prediction mixes.
	Draws int `json:"draws" toml:"draws"`
	// Bootstraps is how many copies banp trains on.
	Bootstraps int `json:"bootstraps" toml:"bootstraps"`
	// DropoutKL weighs the KL of anp-dropout's noise.
	DropoutKL float64 `json:"dropout_kl" toml:"dropout_kl"`
	// GridDensity is convcnp's cells per unit of x; 0 chooses it from the spacing of the data.
	GridDensity float64 `json:"grid_density" toml:"grid_density"`
}

// kind is one entry in the list of models.
type kind struct {
	defaults Settings
	build    func(s Settings, shape *task.Shape) (Model, error)
}

var kinds = []kind{
	{regressing("hybrid"), newHybrid},
	{published("npsa"), newNPSA},
	{published("cnp"), newCNP},
	{published("np"), newNP},
	{published("anp"), newANP},
	{published("anp-dropout"), newANPDropout},
	{published("anp-ba"), newANPBA},
	{published("banp"), newBANP},
	{published("metafun"), newMetaFun},
	{published("convcnp"), newConvCNP},
	{published("tnp"), newTNP},
	{regressing("gp"), newGP},
	{regressing("mixed"), newMixed},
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
