package schema

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// A Past is an input that is measured along with y, and so is read only from the context.
type Past struct {
	X
	// Gap is the usual time between its readings.
	Gap     float64  `json:"gap"`
	Signals []Signal `json:"signals"`
}

// A Signal is a standardised number that a past input gives: its value or, of labels, whether it is one of them.
type Signal struct {
	// Label is the label's id, and Share how common it is.
	Label int     `json:"label,omitempty"`
	Share float64 `json:"share,omitempty"`
	// Rate is how fast a reading ceases to say what the value is.
	Rate float64 `json:"rate"`
	// Lags lists how long before a row its value bears on that row's y.
	Lags []float64 `json:"lags"`
}

func (p *Past) value(s *Signal, cell float64) float64 {
	switch {
	case !p.IsLabel():
		return p.Warp.Observe(cell)
	case missing(cell):
		return cell
	case int(cell) == s.Label:
		return math.Sqrt((1 - s.Share) / s.Share)
	}
	return -math.Sqrt(s.Share / (1 - s.Share))
}

// inputs counts one for how fresh its readings are and, for each signal, its mean. Where rows have an order
// there are also its recent mean and its value at each lag.
func (p *Past) inputs(ordered bool) int {
	n := 1 + len(p.Signals)
	for i := 0; ordered && i < len(p.Signals); i++ {
		n += 1 + len(p.Signals[i].Lags)
	}
	return n
}

// recent is the time, in gaps, over which readings count as fresh.
const recent = 4

func (p *Past) encode(inputs []float32, all []series, time float64, ordered bool) {
	clear(inputs[:p.inputs(ordered)])
	for i, rest := 0, inputs[1:]; i < len(p.Signals) && len(all[i].times) > 0 && !missing(time); i++ {
		s := &all[i]
		if rest[0], rest = bound(s.mean), rest[1:]; !ordered {
			inputs[0] = float32(1 - 1/math.Sqrt(1+float64(len(s.times))))
			continue
		}
		mean, distance := s.near(time, recent*p.Gap)
		inputs[0], rest[0], rest = float32(math.Exp(-distance/(recent*p.Gap))), bound(mean), rest[1:]
		for _, lag := range p.Signals[i].Lags {
			rest[0], rest = bound(s.at(time-lag, p.Signals[i].Rate)), rest[1:]
		}
	}
}

// near returns the mean of the values near a time, whose weights fade over a length, and the distance to the nearest.
func (s *series) near(time, length float64) (mean, distance float64) {
	const most = 16
	at := s.upTo(time)
	distance = min(math.Abs(time-s.times[max(at-1, 0)]), math.Abs(time-s.times[min(at, len(s.times)-1)]))
	var total float64
	for i := max(at-most, 0); i < min(at+most, len(s.times)); i++ {
		weight := math.Exp((distance - math.Abs(time-s.times[i])) / length)
		mean, total = mean+weight*s.values[i], total+weight
	}
	return mean / total, distance
}

// at estimates the value at a time, as for an Ornstein-Uhlenbeck process about 0 that forgets at a rate.
func (s *series) at(time, rate float64) float64 {
	var values, bonds [2]float64 // of the readings on either side
	at := s.upTo(time)
	for side, i := range [...]int{at - 1, at} {
		if 0 <= i && i < len(s.times) {
			values[side], bonds[side] = s.values[i], math.Exp(-rate*math.Abs(time-s.times[i]))
		}
	}
	a, b := bonds[0], bonds[1]
	return (a*(1-b*b)*values[0] + b*(1-a*a)*values[1]) / max(1-a*a*b*b, 1e-12)
}

// usualGap returns the median time between a task's readings.
func (s *Schema) usualGap(d *Data) float64 {
	var gaps []float64
	for _, rows := range d.Rows {
		gaps = appendSteps(gaps, s.times(d.Values, rows))
	}
	return cmp.Or(quantile(gaps, 0.5), 1)
}

// fitPast scales each past input, and finds how it moves and how long before y.
func (s *Schema) fitPast(d *Data) {
	const mostLabels = 6
	for i := range s.Past {
		p := &s.Past[i]
		values := append(gather(d.Values.Past[i], d.Rows), gather(d.Values.Past[i], d.Blank)...)
		p.Varies = varies(d.Values.Past[i], d.Rows) || varies(d.Values.Past[i], d.Blank)
		if !p.IsLabel() {
			if p.Min, p.Max, p.Missing = extent(values); p.Min < p.Max {
				p.Warp, p.Signals = p.fit(values), []Signal{{}}
			}
			continue
		}
		counts, order := make([]float64, len(p.Labels)), make([]int, len(p.Labels))
		for _, id := range slices.DeleteFunc(values, missing) {
			counts[int(id)-1]++
		}
		p.Missing = len(values) - int(floats.Sum(counts))
		floats.ArgsortStable(counts, order)
		for k := len(order) - 2; k >= max(len(order)-1-mostLabels, 0) && counts[k] > 0; k-- { // the commonest is implied
			p.Signals = append(p.Signals, Signal{Label: order[k] + 1, Share: counts[k] / floats.Sum(counts)})
		}
	}
	for i := 0; i < len(s.Past) && s.Order >= 0; i++ {
		for k := range s.Past[i].Signals {
			s.fitSignal(d, i, &s.Past[i].Signals[k])
		}
	}
}

func (s *Schema) fitSignal(d *Data, column int, signal *Signal) {
	p, all := &s.Past[column], make([]series, len(d.Rows))
	var gaps, before, after []float64
	for task := range all {
		all[task] = s.seriesOf(d.Values, slices.Concat(d.Rows[task], d.Blank[task]), func(row int32) float64 { return p.value(signal, d.Values.Past[column][row]) })
		if own := all[task].values; len(own) > 1 {
			gaps, before, after = appendSteps(gaps, all[task].times), append(before, own[:len(own)-1]...), append(after, own[1:]...)
		}
	}
	p.Gap, signal.Lags = cmp.Or(quantile(gaps, 0.5), s.usualGap(d)), []float64{0}
	bond := 0.5
	if own := stat.Correlation(before, after, nil); !missing(own) {
		bond = min(max(own, 0.05), 0.999)
	}
	signal.Rate = -math.Log(bond) / p.Gap
	for output := range s.Y {
		for _, lag := range s.leadingLags(d, output, all, signal.Rate, min(p.Gap, s.usualGap(d))) {
			const mostLags = 4
			if !slices.Contains(signal.Lags, lag) && len(signal.Lags) < mostLags {
				signal.Lags = append(signal.Lags, lag)
			}
		}
	}
}

// leadingLags returns the lags at which a signal's moves clearly go with those of an output, by forward selection.
func (s *Schema) leadingLags(d *Data, output int, all []series, rate, gap float64) (lags []float64) {
	const longest, most, enough, clearly = 24, 3, 20_000, 4.5
	var moves []float64
	lagged := make([][]float64, longest+1)
	for task := 0; task < len(all) && len(moves) < enough; task++ {
		y := s.seriesOf(d.Values, d.Rows[task], func(row int32) float64 { return s.Y[output].Warp.Observe(d.Values.Y[output][row]) })
		for i := 1; i < min(len(y.times), enough); i++ {
			moves = append(moves, y.values[i]-y.values[i-1])
			for k := range lagged {
				lagged[k] = append(lagged[k], all[task].at(y.times[i]-float64(k)*gap, rate)-all[task].at(y.times[i-1]-float64(k)*gap, rate))
			}
		}
	}
	for range most {
		best, top := 0, 0.0
		for k := range lagged {
			if r := math.Abs(stat.Correlation(moves, lagged[k], nil)); r > top {
				best, top = k, r
			}
		}
		if !(top*math.Sqrt(float64(len(moves))) > clearly) {
			break
		}
		_, slope := stat.LinearRegression(lagged[best], moves, nil, false)
		floats.AddScaled(moves, -slope, lagged[best])
		lags = append(lags, float64(best)*gap)
	}
	return lags
}

func (p *Past) check(ordered bool) error {
	for _, s := range p.Signals {
		if ordered && !(p.Gap > 0) || s.Rate < 0 || len(s.Lags) > 64 || p.IsLabel() && !(0 < s.Share && s.Share < 1) {
			return errors.New("its signals are not valid")
		}
	}
	return p.X.check()
}
