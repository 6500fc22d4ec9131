package heed

// Network holds a network's settings. A model ignores those that do not apply to it.
type Network struct {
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

// Optimiser says how gradients become steps: Adam, with Muon for hidden matrices if asked.
type Optimiser struct {
	Rate float64 `json:"rate" toml:"rate"`
	Muon bool    `json:"muon" toml:"muon"`
	// Warmup is the number of steps over which the rate rises, and Cooldown the last share of the run
	// over which it falls to zero.
	Warmup   int     `json:"warmup" toml:"warmup"`
	Cooldown float64 `json:"cooldown" toml:"cooldown"`
	// Clip holds the gradient's norm to this many times its usual size; 0 leaves it alone.
	Clip float64 `json:"clip" toml:"clip"`
	// WeightDecay times the weights is added to Adam's gradient, as in the paper.
	WeightDecay float64 `json:"weight_decay" toml:"weight_decay"`
	// Shrink times the rate is the share of each weight that a step takes away, as in AdamW.
	Shrink float64 `json:"shrink" toml:"shrink"`
	// Average is the share of the steps so far that the moving average of the weights spans; 0 keeps none.
	Average float64 `json:"average" toml:"average"`
}
