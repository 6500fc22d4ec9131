package decide

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/parallel"
	"github.com/heed-np/heed/internal/predict"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/table"
)

// MaxExplained is the most rows times inputs that are explained at once.
const MaxExplained = 1_000_000

// A quantity is a number to explain: the mean of a y, or the chance of one of its labels.
type quantity struct {
	// name is its column, and stem begins those of its parts.
	name, stem string
	base       float64
}

func quantities(s *schema.Schema) (all []quantity) {
	for _, y := range s.Y {
		if !y.IsLabel() {
			all = append(all, quantity{name: y.Name + "_mean", stem: y.Name, base: y.Mean})
		}
		for k, label := range y.Labels {
			all = append(all, quantity{name: y.Name + "_p_" + label, stem: y.Name + "_p_" + label, base: y.Counts[k] / floats.Sum(y.Counts)})
		}
	}
	return all
}

// An explainer parts predictions among the x, then the events and past inputs, and last the readings.
type explainer struct {
	*predict.Query
	at         *schema.Values
	quantities []quantity
	inputs     []string
	walks      []walk
	// parts has, for each row, each quantity's share of each input and then of the context.
	parts [][][]float64
}

// Explain returns the rows of at, each with its prediction as the population's mean plus a part for each
// input and one for the task's readings.
func Explain(ctx context.Context, m *predict.Model, seen, at *table.Table, threads int) (_ *table.Table, _ []diag.Warning, err error) {
	s := m.Schema
	if s.Population == nil {
		return nil, nil, diag.Usagef("this model is from an earlier release, and holds no summary of its inputs to measure from; train it again")
	}
	e := &explainer{quantities: quantities(s), inputs: s.Names(schema.Known, schema.Given, schema.Measured), walks: newWalks(s)}
	if e.Query, err = m.Query(seen, threads); err != nil {
		return nil, nil, err
	}
	ts, err := e.Read(false, at)
	if err != nil {
		return nil, nil, err
	} else if at.Len() > MaxExplained/len(e.inputs) {
		return nil, nil, diag.Usagef("%d rows of %s are more than %d values to explain; ask about fewer", at.Len(), diag.Plural(len(e.inputs), "input"), MaxExplained)
	}
	e.at, e.parts = ts.Values, make([][][]float64, at.Len())
	err = e.Each(ctx, ts.Tasks, func(i int, p *predict.Posterior, threads int) error { return e.explain(ctx, p, &ts.Tasks[i], threads) })
	if err != nil {
		return nil, nil, err
	}
	out, err := e.Extend(at, e.columns()...)
	return out, e.Finish(), err
}

// expect returns the quantities of each of some rows, and notes any warnings in w, which may be nil.
func expect(p *predict.Posterior, v *schema.Values, rows []int32, w *diag.Warnings) (all [][]float64) {
	var a predict.Answer
	for piece := range slices.Chunk(rows, p.PieceRows()) {
		if p.Answer(&a, v, piece); w != nil {
			a.Review(w)
		}
		for i := range piece {
			var own []float64
			for output := range p.Schema.Y {
				if d := a.At(i, output); p.Schema.Y[output].IsLabel() {
					own = append(own, d.Chances()...)
				} else {
					own = append(own, d.Mean())
				}
			}
			all = append(all, own)
		}
	}
	return all
}

// explain fills in the parts of one task's rows.
func (e *explainer) explain(ctx context.Context, p *predict.Posterior, t *predict.Task, threads int) error {
	stages, err := e.stages(p, t.Context)
	if err != nil {
		return err
	}
	xs, starts := len(e.Schema.X), e.starts(p)
	typical := expect(stages[0], starts, schema.AllRows(starts.Len()), nil)
	pieces := slices.Collect(slices.Chunk(t.Targets, 32))
	return parallel.Try(ctx, len(pieces), threads, func(k int) error {
		var at [][][]float64 // by stage, row and quantity
		for _, stage := range stages {
			at = append(at, expect(stage, e.at, pieces[k], nil))
		}
		at = append(at, expect(p, e.at, pieces[k], &e.Warnings))
		for i, row := range pieces[k] {
			parts, sizes := e.shapley(stages[0], starts, typical, row, at[0][i])
			for q, own := range parts {
				for stage := 1; stage < len(at); stage++ {
					own[xs+stage-1] = at[stage][i][q] - at[stage-1][i][q]
				}
				e.centre(p, own, sizes[q], at[len(at)-1][i][q]-e.quantities[q].base)
			}
			e.parts[row] = parts
		}
		return nil
	})
}

// needsReadings reports whether the model knows the effects of inputs only as they bear on a task's readings.
func needsReadings(p *predict.Posterior) bool {
	return p.Schema.Population.Tasks == 1 || p.Schema.Series != nil
}

// stages returns the posterior that the x are explained under, and then one with each further event and
// past input. They have no readings if the model can do without.
func (e *explainer) stages(p *predict.Posterior, c predict.Context) (stages []*predict.Posterior, err error) {
	s := e.Schema
	for known := 0; known <= len(s.Events)+len(s.Past); known++ {
		own := predict.Context{Key: c.Key, Start: new(p.Origin())}
		if c.Values != nil {
			own.Values, own.Rows = c.Values.Select(c.Rows), schema.AllRows(len(c.Rows))
			hidden := slices.Concat(own.Values.Events, own.Values.Past)[known:]
			if !needsReadings(p) {
				hidden = append(hidden, own.Values.Y...)
			}
			for _, column := range hidden {
				floats.AddConst(math.NaN(), column)
			}
		}
		stage, err := p.Condition(own, 1)
		if stages = append(stages, stage); err != nil {
			return nil, err
		}
	}
	return stages, nil
}

// centre makes the parts add up to a total. What they lack is how far the typical rows, which have no
// events and whose x are independent, are predicted from the population's mean. It goes to the readings
// if they count in that, or else to any events, or else to the x by the sizes of their effects.
func (e *explainer) centre(p *predict.Posterior, parts, sizes []float64, total float64) {
	xs, events, gap := len(sizes), len(e.Schema.Events), total-floats.Sum(parts)
	switch all := floats.Sum(sizes); {
	case needsReadings(p) || events == 0 && all == 0:
		parts[len(parts)-1] += gap
	case events > 0:
		floats.AddConst(gap/float64(events), parts[xs:xs+events])
	default:
		floats.AddScaled(parts[:xs], gap/all, sizes)
	}
}

// A walk leads from a typical row to the one to explain, an x at a time.
type walk struct {
	start []float64
	order []int
}

// newWalks returns walks whose starts are a Latin hypercube of the x of training. Each is followed by one
// in the opposite order, so that two inputs share their interaction evenly.
func newWalks(s *schema.Schema) []walk {
	const work, fewest = 160, 16 // predictions for each row; walks
	count, rng := schema.TypicalValues, rand.New(rand.NewPCG(0, 0))
	for count > fewest && count*len(s.X) > work {
		count /= 2
	}
	walks, stride := make([]walk, count), schema.TypicalValues/count
	for _, typical := range s.Population.Typical {
		for i, k := range rng.Perm(count) {
			walks[i].start = append(walks[i].start, typical[k*stride+(stride-k%2)/2])
		}
	}
	for i := 0; i < count; i += 2 {
		walks[i].order = rng.Perm(len(s.X))
		walks[i+1].order = slices.Clone(walks[i].order)
		slices.Reverse(walks[i+1].order)
	}
	return walks
}

// starts returns those of the walks for one task. The typical times of a series are the steps of its horizon.
func (e *explainer) starts(p *predict.Posterior) *schema.Values {
	s, v := p.Schema, &schema.Values{X: make([][]float64, len(e.Schema.X))}
	for _, w := range e.walks {
		for i, x := range w.start {
			v.X[i] = append(v.X[i], x)
		}
	}
	if s.Series != nil && len(p.Read) > 0 {
		after, horizon := s.Clock(p.Values, p.Read, p.Origin())
		for k := range e.walks {
			v.X[s.Order][k] = after(1 + (2*k+1)*int(horizon)/(2*len(e.walks)))
		}
	} else if !math.IsNaN(p.Origin()) {
		floats.AddConst(p.Origin(), v.X[s.Order])
	}
	return v
}

// shapley returns, for each quantity, room for all parts with the Shapley value of each x, and the mean size
// of that x's steps. The walks begin at starts, which are predicted as typical, and end at a row predicted as end.
func (e *explainer) shapley(p *predict.Posterior, starts *schema.Values, typical [][]float64, row int32, end []float64) (parts, sizes [][]float64) {
	xs := len(e.Schema.X)
	between, point := &schema.Values{X: make([][]float64, xs)}, make([]float64, xs)
	for k, w := range e.walks {
		for i := range point {
			point[i] = starts.X[i][k]
		}
		for _, changed := range w.order[:xs-1] {
			point[changed] = e.at.X[changed][row]
			for i, x := range point {
				between.X[i] = append(between.X[i], x)
			}
		}
	}
	found := expect(p, between, schema.AllRows(between.Len()), nil)
	for range e.quantities {
		parts, sizes = append(parts, make([]float64, len(e.inputs)+1)), append(sizes, make([]float64, xs))
	}
	for k, w := range e.walks {
		along := slices.Concat(typical[k:k+1], found[k*(xs-1):][:xs-1], [][]float64{end})
		for step, changed := range w.order {
			for q := range parts {
				change := (along[step+1][q] - along[step][q]) / float64(len(e.walks))
				parts[q][changed] += change
				sizes[q][changed] += math.Abs(change)
			}
		}
	}
	return parts, sizes
}

// columns rounds the parts alike, and takes each prediction as their sum, so that what is printed adds up.
func (e *explainer) columns() (columns []*table.Column) {
	for q, own := range e.quantities {
		values, size := make([][]float64, len(e.inputs)+3), math.SmallestNonzeroFloat32
		for _, parts := range e.parts {
			size = max(size, floats.Norm(parts[q], math.Inf(1)))
		}
		step := math.Pow10(int(math.Floor(math.Log10(max(size, 1e-6*math.Abs(own.base))))) - 5)
		for _, parts := range e.parts {
			cells := slices.Concat([]float64{0, own.base}, parts[q])
			for i := range cells {
				cells[i] = math.Round(cells[i]/step) * step
			}
			cells[0] = floats.Sum(cells)
			for i, cell := range cells {
				values[i] = append(values[i], cell)
			}
		}
		names := []string{own.name, own.stem + "_base"}
		for _, input := range e.inputs {
			if input == "context" {
				input += "_given"
			}
			names = append(names, own.stem+"_from_"+input)
		}
		for i, name := range append(names, own.stem+"_from_context") {
			columns = append(columns, table.Rounded(name, values[i], []float64{1.5 * step}))
		}
	}
	return columns
}
