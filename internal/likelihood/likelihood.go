// Package likelihood says how an output's readings relate to the latent value, of which a network
// predicts a Gaussian mixture.
package likelihood

import (
	"math/rand/v2"

	"github.com/heed-np/heed/internal/dist"
)

// A Likelihood relates one output's readings to its latent value. It is safe for concurrent use.
type Likelihood interface {
	// Encode returns the latent value that a model is shown for a reading. NaN is a gap.
	Encode(y float64) float32
	// Decode returns the reading that a latent value gives.
	Decode(z float64) float64
	// Threshold returns the latent value above which readings are above y.
	Threshold(y float64) float64
	// Distribution returns the distribution of the reading, given that of the latent value.
	Distribution(m dist.Mixture) dist.Distribution
	// Given returns the likelihood for a task whose least reading is this. A limit that was inferred
	// from training gives way to a task that passes it.
	Given(least float64) Likelihood
	// Loss returns how training is to score readings, given some that it holds, encoded and in rising order.
	Loss(sorted []float32) Loss
}

// A Loss scores an encoded reading by the negative log density of the latent value that it draws for it.
type Loss func(z float32, rng *rand.Rand) float32
