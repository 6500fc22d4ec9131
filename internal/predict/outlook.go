package predict

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/schema"
)

// An outlook is what a task's calendar says of a row that the networks cannot know.
type outlook struct {
	// floors has, for each output that is a running total, its last reading, and else NaN. It is nil if there is none.
	floors []float64
	// end is the time of the last reading, and fell lists the running totals that have fallen in the context.
	end  float64
	fell []string
	// skipped has a bit for each day of the week that neither training nor the context holds.
	skipped uint8
}

var (
	strangeDay = diag.Concern{Kind: "extrapolation", Unit: "target", Text: "on a day of the week that neither training nor the context holds; its interval is widened, but treat it as a guess"}
	fallen     = diag.Concern{Kind: "beyond_limit", Unit: "task", Text: "whose readings fall, as they never did in training; predictions may fall too"}
)

func (p *Posterior) newOutlook() (o outlook) {
	s := p.Schema
	if s.Calendar != nil {
		o.skipped = s.Calendar.Skipped
	}
	for i := 0; i < len(p.Read) && o.skipped != 0; i++ {
		if at := p.Values.X[s.Order][p.Read[i]]; !math.IsNaN(at) {
			o.skipped &^= schema.Weekday(at)
		}
	}
	if len(p.Read) == 0 || !slices.ContainsFunc(s.Y, func(y schema.Y) bool { return y.Rising }) {
		return o
	}
	rows := p.ReadInOrder()
	o.end, o.floors = p.Values.X[s.Order][rows[len(rows)-1]], slices.Repeat([]float64{math.NaN()}, len(p.Likelihoods))
	for output := range s.Y {
		if ys := slices.DeleteFunc(gather(p.Values.Y[output], rows), math.IsNaN); !s.Y[output].Rising || len(ys) == 0 {
			continue
		} else if slices.IsSorted(ys) {
			o.floors[output] = ys[len(ys)-1]
		} else {
			o.fell = append(o.fell, s.Y[output].Name)
		}
	}
	return o
}

func (o *outlook) strange(time float64) bool {
	return o.skipped != 0 && !math.IsNaN(time) && o.skipped&schema.Weekday(time) != 0
}

// doubt is the deviation, in a latent value's units, that a strange day adds: the spread of training or,
// for a series, a third of its level.
func (p *Posterior) doubt(latent int) float32 {
	if w := p.Likelihoods[latent].Warp; p.Schema.Series != nil && w.Kind == dist.Identity && w.Center == 0 {
		return float32(max(math.Abs(w.Origin/w.Unit)/3, 2))
	}
	return 1.5
}

// at returns the distribution of a reading at a time, given the networks' mixture.
func (p *Posterior) at(time float64, latent int, m dist.Mixture) dist.Distribution {
	if p.strange(time) {
		m.SD = slices.Clone(m.SD)
		for k, sd := range m.SD {
			m.SD[k] = hypot(sd, p.doubt(latent))
		}
	}
	d := p.Likelihoods[latent].Distribution(m)
	if p.floors != nil && time > p.end && !math.IsNaN(p.floors[latent]) {
		d.Support = d.Support.AtLeast(p.floors[latent])
	}
	return d
}

// widenDraws gives curves the doubt of strange days.
func (p *Posterior) widenDraws(curves *ensemble.Curves, v *schema.Values, rows []int32, d *ensemble.Draw) {
	for k := 0; k < len(rows) && p.skipped != 0; k++ {
		for i, rng := 0, rand.New(rand.NewPCG(d.Key, uint64(k))); i < d.Count && p.strange(v.X[p.Schema.Order][rows[k]]); i++ {
			curves.Curve(i)[k] += p.doubt(d.Output) * float32(rng.NormFloat64())
		}
	}
}

// KeepRising puts a drawn curve's readings in order past the end of the context, if the output is a running total.
// The rows of v are in order of time.
func (p *Posterior) KeepRising(output int, ys []float64, v *schema.Values, rows []int32) {
	if p.floors == nil || math.IsNaN(p.floors[output]) {
		return
	}
	for len(rows) > 0 && !(v.X[p.Schema.Order][rows[0]] > p.end) {
		ys, rows = ys[1:], rows[1:]
	}
	slices.Sort(ys)
	for i, y := range ys {
		ys[i] = max(y, p.floors[output])
	}
}
