package schema

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/internal/likelihood"
	"github.com/heed-np/heed/internal/task"
)

// MaxHorizon is the most steps that are forecast.
const MaxHorizon = 2000

// Series is set for a model that forecasts each task some steps past its last reading. Time is then counted
// from that reading, and each y is seen in the level and scale of the task's own past.
type Series struct {
	Horizon int `json:"horizon"`
	// The networks are shown the latest Shown rows, and a recap of the latest Memory steps.
	Shown  int `json:"shown"`
	Memory int `json:"memory"`
	// Scales has the usual one of each y.
	Scales []Scale `json:"scales"`
}

// A Scale is how far a series moves, in its own units and as a share of its level.
type Scale struct {
	Absolute float64 `json:"absolute"`
	Relative float64 `json:"relative"`
}

func (s *Schema) fitSeries(d *Data, horizon int) {
	const leastShown, mostShown, cycles, mostMemory, enough = 12, 32, 10, 3000, 500
	var shortest, longest int
	if periods := s.Calendar.Periods; len(periods) > 0 {
		shortest, longest = periods[0], periods[len(periods)-1]
	}
	s.Series = &Series{
		Horizon: horizon, Shown: min(max(horizon, 2*shortest, leastShown), mostShown),
		Memory: min(max(cycles*longest, cycles*horizon, 100), mostMemory),
	}
	s.X[s.Order].Warp = dist.Warp{Unit: float64(max(horizon, 4)) / 2}
	for output := range s.Y {
		var absolute, relative []float64
		for _, task := range dist.Spread(len(d.Rows), enough) {
			if r := s.recap(d.Values, d.Rows[task], output, Scale{}); r.length > 1 && r.scale > 0 {
				absolute, relative = append(absolute, r.scale), append(relative, r.scale/max(math.Abs(r.level), r.scale))
			}
		}
		s.Series.Scales = append(s.Series.Scales, Scale{Absolute: cmp.Or(quantile(absolute, 0.5), 1), Relative: cmp.Or(quantile(relative, 0.75), 1)})
	}
}

// recap sums up one output of some rows, which are in order and end where time is counted from.
func (s *Schema) recap(v *Values, rows []int32, output int, usual Scale) recap {
	y := series{times: make([]float64, 0, len(rows)), values: make([]float64, 0, len(rows))}
	for _, row := range rows {
		if at := s.time(v, row); !missing(at) {
			y.times, y.values = append(y.times, at), append(y.values, v.Y[output][row])
		}
	}
	if len(y.times) == 0 {
		return recap{}
	}
	dense := s.Calendar.lay(y, s.Series.Memory)
	if !slices.ContainsFunc(dense, func(v float64) bool { return !missing(v) }) {
		return recap{}
	}
	return newRecap(dense, s.Series.Horizon, s.Calendar.Periods, s.Y[output].Step, usual)
}

// Remembered returns the latest of a series' rows with readings, which are in order, that a forecast draws on.
func (s *Schema) Remembered(rows []int32) []int32 { return rows[max(len(rows)-s.Series.Memory, 0):] }

// Recap adds to a history what a series' remembered readings say of it. It returns those that the
// networks are shown, and puts the likelihoods in the series' own level and scale.
func (s *Schema) Recap(h *History, v *Values, rows []int32, likelihoods []likelihood.Likelihood) (shown []int32) {
	h.Origin, h.recaps = math.NaN(), make([]recap, len(s.Y))
	if len(rows) > 0 {
		h.Origin = s.time(v, rows[len(rows)-1])
	}
	for output := range s.Y {
		r, l := s.recap(v, rows, output, s.Series.Scales[output]), &likelihoods[output]
		if h.recaps[output] = r; r.length > 0 && l.Warp.Kind != dist.Piecewise {
			if least, _ := Span(v.Y[output], rows); l.Warp.Kind != dist.Identity && s.Y[output].Min >= 0 && least >= 0 {
				l.Support = l.Support.AtLeast(0)
			}
			l.Warp = dist.Warp{Origin: r.level, Unit: r.scale}
		}
	}
	return rows[max(len(rows)-s.Series.Shown, 0):]
}

// Cut returns where to part a task's rows, at or just before a place. Readings taken at the same time stay together.
func (s *Schema) Cut(d *Data, task, place int) int {
	for rows := d.Rows[task]; place > 0 && place < len(rows) && s.time(d.Values, rows[place-1]) == s.time(d.Values, rows[place]); {
		place--
	}
	return place
}

// Ahead returns those of some rows, which are in order, that lie within so many steps of the cut. There is at least one.
func (s *Schema) Ahead(v *Values, rows []int32, cut, steps int) []int32 {
	end := s.Calendar.Position(s.time(v, rows[max(cut-1, 0)])) + float64(steps) + 0.5
	last := cut + 1
	for last < len(rows) && s.Calendar.Position(s.time(v, rows[last])) < end {
		last++
	}
	return rows[cut:last]
}

// Before returns a task's rows with no y that come before a time, if the model reads past inputs.
func (s *Schema) Before(d *Data, task int, time float64) []int32 {
	if len(s.Past) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(d.Blank[task]), func(row int32) bool { return !(s.time(d.Values, row) < time) })
}

// DrawForecast makes e a forecast from a random time within the first so many rows of a task.
func (s *Schema) DrawForecast(e *task.Episode, d *Data, chosen, length int, likelihoods []likelihood.Likelihood, rng *rand.Rand) {
	const newShare, shortShare, mostTargets, wildest = 0.02, 0.05, 48, 15
	rows := d.Rows[chosen][:length]
	// The latest years are the most like those to come.
	cut := s.Cut(d, chosen, length-1-int(float64(length-1)*rng.Float64()*rng.Float64()))
	past := s.Remembered(rows[:cut])
	if u := rng.Float64(); u < newShare {
		past = nil
	} else if u < newShare+shortShare {
		past = past[max(len(past)-1-rng.IntN(s.Series.Shown), 0):]
	}
	targets := s.Ahead(d.Values, rows, cut, s.Series.Horizon)
	if len(targets) > mostTargets {
		targets = slices.Clone(targets)
		rng.Shuffle(len(targets), func(i, j int) { targets[i], targets[j] = targets[j], targets[i] })
		targets = targets[:mostTargets]
	}
	var measured []int32
	if len(s.Past) > 0 {
		measured = append(s.Before(d, chosen, s.time(d.Values, rows[cut])), past...)
	}
	h, own := s.History(d.Values, 0, d.Events[chosen], measured), slices.Clone(likelihoods)
	e.Reset()
	e.Forecast = true
	s.Append(&e.Context, d.Values, s.Recap(&h, d.Values, past, own), &h, own)
	s.Append(&e.Target, d.Values, targets, &h, own)
	for i, z := range e.Target.Y { // One leap of a quiet series would swamp a step.
		e.Target.Y[i] = min(max(z, -wildest), wildest)
	}
}

// measureSeries returns the shape of a model of series, from a sample of forecasts.
func (s *Schema) measureSeries(d *Data) task.Shape {
	const samples = 2000
	rng, likelihoods, drawn := rand.New(rand.NewPCG(0, 0)), s.Likelihoods(), make([]task.Points, samples)
	for i := range drawn {
		var e task.Episode
		chosen := i * len(d.Rows) / samples
		s.DrawForecast(&e, d, chosen, len(d.Rows[chosen]), likelihoods, rng)
		e.Context.Append(e.Target)
		drawn[i] = e.Context
	}
	shape, label := s.measure(drawn), 0
	for i := range shape.Outputs {
		if o := &shape.Outputs[i]; likelihoods[i].Warp.Kind != dist.Piecewise {
			o.Low, o.High, o.Usual = min(o.Low, -furthest), max(o.High, furthest), nil
		}
	}
	for i := len(shape.Inputs) - s.recapped(); i < len(shape.Inputs); i++ {
		shape.Inputs[i].Low, shape.Inputs[i].High = -furthest, furthest
	}
	for column := range s.X {
		if s.X[column].IsLabel() {
			clear(shape.Labels[label].Rows)
			for _, id := range gather(d.Values.X[column], d.Rows) {
				shape.Labels[label].Rows[int(id)]++
			}
			label++
		}
	}
	return shape
}

// recapped returns how many inputs the recaps give.
func (s *Schema) recapped() int {
	if s.Series == nil {
		return 0
	}
	return len(s.Y) * recapInputs(len(s.Calendar.Periods))
}

func (s *Schema) checkSeries() error {
	if s.Calendar != nil {
		if err := s.Calendar.check(); err != nil {
			return err
		}
	}
	if r := s.Series; r != nil && (s.Calendar == nil || s.Order < 0 || len(r.Scales) != len(s.Y) || min(r.Horizon, r.Shown, r.Memory) < 1 || r.Horizon > MaxHorizon || r.Memory > 1e5) {
		return errors.New("the horizon is not valid")
	}
	return nil
}
