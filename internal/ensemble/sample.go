package ensemble

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/simd"
	"github.com/heed-np/heed/internal/task"
)

// MaxCurveRows is the most rows that are drawn together, since the work is cubic in them.
const MaxCurveRows = 2048

// A Draw asks for curves of one output.
type Draw struct {
	// At lists the rows, in the order of time if they have one.
	At            task.Points
	Output, Count int
	// Key seeds the draws. Curves of one number come from the same member for every output.
	Key uint64
	// Level leaves out reading noise, if the ensemble tells it from the level.
	Level bool
	Shock Shock
}

// Curves is joint draws of one output. With reading noise, each row's margin is exactly its prediction.
type Curves struct {
	Rows, Count int
	// Noise is the variance of each row's reading noise, or nil if the ensemble cannot tell.
	Noise  []float32
	values []float32
	// shocks has each row's shared surprise in each curve, if there are any.
	shocks []float32
}

// Curve returns a view of one draw, with a value for each row.
func (c *Curves) Curve(i int) []float32 { return c.values[i*c.Rows:][:c.Rows] }

// The streams of a curve's randomness.
const (
	streamMember = iota
	streamComponent
	streamShared
	streamOwn
)

func (d *Draw) key(curve, stream int) uint64 {
	key := ops.Hash(ops.Hash(d.Key, uint64(curve)), uint64(stream))
	if d.Shock.Share > 0 && stream <= streamComponent { // Tasks that share shocks are wrong in the same way too.
		key = ops.Hash(ops.Hash(d.Shock.Seed, uint64(curve)), uint64(stream))
	}
	if stream == streamMember {
		return key
	}
	return ops.Hash(key, uint64(d.Output))
}

func (d *Draw) uniform(curve, stream int) float32 {
	return float32(d.key(curve, stream)>>40) / (1 << 24)
}

// Sample draws curves through at most MaxCurveRows rows. Their margins are given: the rows' predictions,
// with any guards applied. It fails only if ctx is cancelled.
func (p *Posterior) Sample(ctx context.Context, d Draw, margins *Predictions) (*Curves, error) {
	c := &Curves{Rows: d.At.Rows, Count: d.Count, values: make([]float32, d.At.Rows*d.Count)}
	if len(c.values) == 0 {
		return c, nil
	}
	if slices.ContainsFunc(p.beliefs, func(b Belief) bool { _, ok := b.(Joint); return !ok }) {
		return c, p.sampleByResponse(ctx, c, &d, margins)
	}
	return c, p.sampleJoint(ctx, c, &d, margins)
}

// sampleJoint gives each curve a member and a uniform number, which picks a component in each row by
// that row's weights. The component that it picks on average supplies the correlations. Curves that
// share it are drawn together, so that each covariance is factorised once.
func (p *Posterior) sampleJoint(ctx context.Context, c *Curves, d *Draw, margins *Predictions) error {
	e := p.ensemble
	shares := running(slices.Clone(e.Shares))
	members, us := make([]int, c.Count), make([]float32, c.Count)
	for curve := range c.Count {
		members[curve], us[curve] = pick(shares, d.uniform(curve, streamMember)), d.uniform(curve, streamComponent)
	}
	usual := make([]float32, margins.Components)
	for row := range c.Rows {
		simd.Add(usual, usual, margins.At(row, d.Output).Weight)
	}
	c.Noise = make([]float32, c.Rows)
	first := 0
	for member, m := range e.Members {
		last := first + m.Components()
		byComponent := make([][]int, last-first)
		steps := running(usual[first:last])
		for curve := range c.Count {
			if members[curve] == member {
				k := pick(steps, us[curve])
				byComponent[k] = append(byComponent[k], curve)
			}
		}
		for k, curves := range byComponent {
			if err := ctx.Err(); err != nil {
				return err
			} else if len(curves) == 0 {
				continue
			}
			var f *factor
			p.beliefs[member].(Joint).Covariance(d.At, d.Output, k, func(level, noise []float32) { f = jointFactor(level, noise) })
			f.draw(c, d, curves, !d.Level)
			for row := range c.Rows {
				own := margins.part(row, d.Output, first, last-first)
				c.Noise[row] += f.own[row] * f.own[row] * c.place(row, own, curves, us) / float32(c.Count)
			}
		}
		first = last
	}
	return nil
}

// place turns one row of some curves from standard normals into draws of the components that their
// uniform numbers pick. It returns the sum of those components' variances.
func (c *Curves) place(row int, m dist.Mixture, curves []int, us []float32) (variance float32) {
	steps := running(append(make([]float32, 0, 16), m.Weight...))
	for _, curve := range curves {
		k, value := pick(steps, us[curve]), &c.values[curve*c.Rows+row]
		*value = m.Mean[k] + m.SD[k]**value
		variance += m.SD[k] * m.SD[k]
	}
	return variance
}

// running turns weights, in place, into their running share of the total.
func running(weights []float32) []float32 {
	for i := 1; i < len(weights); i++ {
		weights[i] += weights[i-1]
	}
	for i := range weights {
		weights[i] /= weights[len(weights)-1]
	}
	return weights
}

// pick returns the first place at which a running share passes u.
func pick(steps []float32, u float32) (place int) {
	for _, step := range steps[:len(steps)-1] {
		if step <= u {
			place++
		}
	}
	return place
}

// sampleByResponse draws correlated standard normals, and maps each to its row's margin.
func (p *Posterior) sampleByResponse(ctx context.Context, c *Curves, d *Draw, margins *Predictions) error {
	f, err := p.responseFactor(ctx, d)
	if err != nil {
		return err
	}
	curves := make([]int, c.Count)
	for i := range curves {
		curves[i] = i
	}
	f.draw(c, d, curves, true)
	levels := make([]float64, c.Count)
	for row := range c.Rows {
		if err := ctx.Err(); err != nil {
			return err
		}
		toMargin(c.values[row:], c.Rows, margins.At(row, d.Output), levels)
	}
	return nil
}

// toMargin replaces standard normals, a stride apart, with the mixture's quantiles at their levels.
func toMargin(values []float32, stride int, m dist.Mixture, levels []float64) {
	const furthest = 6
	for i := range levels {
		levels[i] = distuv.UnitNormal.CDF(math.Max(-furthest, math.Min(float64(values[i*stride]), furthest)))
	}
	m.Quantiles(levels, levels)
	for i, q := range levels {
		values[i*stride] = float32(q)
	}
}
