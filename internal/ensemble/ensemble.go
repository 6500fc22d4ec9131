// Package ensemble runs members on a context, and mixes and calibrates their answers. All its numbers are
// in the model's standardised units. It has no guards: package predict puts those round it.
package ensemble

import (
	"errors"
	"slices"

	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/internal/score"
	"github.com/heed-np/heed/internal/task"
)

// MaxContext is the most rows that members are shown, since regression is cubic in them.
const MaxContext = 1024

// Ensemble is members whose predictions are mixed. It is safe for concurrent use.
type Ensemble struct {
	// Shape has the ranges of training.
	Shape   *task.Shape
	Members []Member
	// Shares are the members' weights in the mixture, and sum to 1.
	Shares []float32
	// Calibration has an entry per output, or none.
	Calibration []score.Calibration
}

// Add gives the ensemble one more member, unless its share is 0.
func (e *Ensemble) Add(m Member, share float32) {
	if share != 0 {
		e.Members, e.Shares = append(e.Members, m), append(e.Shares, share)
	}
}

// Networks returns those of the members that are networks.
func (e *Ensemble) Networks() (networks []*Network) {
	for _, m := range e.Members {
		if n, ok := m.(*Network); ok {
			networks = append(networks, n)
		}
	}
	return networks
}

// Check reports why an ensemble that was read from a file cannot be used.
func (e *Ensemble) Check() error {
	if total := sum(e.Shares); !(total > 0.999 && total < 1.001) || slices.Min(e.Shares) <= 0 {
		return errors.New("the networks' shares do not sum to 1")
	}
	if len(e.Calibration) != 0 && len(e.Calibration) != len(e.Shape.Outputs) {
		return errors.New("the calibration does not match the outputs")
	}
	for _, c := range e.Calibration {
		if err := c.Check(); err != nil {
			return err
		}
	}
	return nil
}

func sum(values []float32) (total float32) {
	for _, v := range values {
		total += v
	}
	return total
}

// Usual reports whether training often had readings like this one, which is then never an outlier.
func (e *Ensemble) Usual(output int, z float32) bool {
	o, within := &e.Shape.Outputs[output], func(r [2]float32) bool { return r[0] <= z && z <= r[1] }
	return slices.ContainsFunc(o.Usual, within) || len(e.Calibration) > 0 && e.Calibration[output].Jumpy && within([2]float32{o.Low, o.High})
}

// Bytes is about how much memory a posterior of so many rows holds.
func (e *Ensemble) Bytes(rows int) (total int) {
	for _, m := range e.Members {
		total += m.Bytes(rows)
	}
	return total
}

// Predictions is a mixture for each row and output. The members' components follow one another in the
// members' order.
type Predictions struct {
	Rows, Outputs, Components int
	weight, mean, sd          []float32
}

// Resize makes room for other mixtures, reusing the memory.
func (p *Predictions) Resize(rows, outputs, components int) {
	size := rows * outputs * components
	resize := func(s []float32) []float32 { return slices.Grow(s[:0], size)[:size] }
	*p = Predictions{Rows: rows, Outputs: outputs, Components: components, weight: resize(p.weight), mean: resize(p.mean), sd: resize(p.sd)}
}

// At returns a view of one mixture.
func (p *Predictions) At(row, output int) dist.Mixture { return p.part(row, output, 0, p.Components) }

// part returns a view of some of a mixture's components.
func (p *Predictions) part(row, output, first, count int) dist.Mixture {
	from := (row*p.Outputs+output)*p.Components + first
	to := from + count
	return dist.Mixture{Weight: p.weight[from:to:to], Mean: p.mean[from:to:to], SD: p.sd[from:to:to]}
}
