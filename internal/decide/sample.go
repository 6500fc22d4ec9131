// Package decide turns posteriors into what people act on: curves, chances of crossing a limit, and what
// to measure next.
package decide

import (
	"cmp"
	"context"
	"hash/fnv"
	"slices"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/likelihood"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/predict"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/table"
)

// Limits on drawing curves, and the default numbers of draws. Package heed documents them.
const (
	MaxSampleRows        = 10_000_000
	DefaultDraws         = 10
	DefaultCrossingDraws = 2000
)

// SampleOptions are heed.SampleOptions.
type SampleOptions struct {
	N            int
	Above, Below map[string]float64
	Seed         uint64
	Threads      int
}

// Sample returns curves through a table of targets or, given a limit, the chances of having crossed it.
func Sample(ctx context.Context, m *predict.Model, seen, at *table.Table, o SampleOptions) (out *table.Table, _ []diag.Warning, err error) {
	s := &sampler{seed: o.Seed}
	if s.Tabulator, err = m.Tabulator(seen, predict.TableOptions{Above: o.Above, Below: o.Below, Threads: o.Threads}); err != nil {
		return nil, nil, err
	}
	if s.at, err = s.Read(false, at); err != nil {
		return nil, nil, err
	}
	if len(o.Above)+len(o.Below) > 0 {
		s.draws = cmp.Or(o.N, DefaultCrossingDraws)
		out, err = s.crossings(ctx, at)
	} else {
		s.draws = cmp.Or(o.N, DefaultDraws)
		out, err = s.curves(ctx, at)
	}
	if err != nil {
		return nil, nil, err
	}
	return out, s.Finish(), nil
}

// Curves draws n curves through the rows of v. A curve holds the y of each row in turn.
func Curves(ctx context.Context, p *predict.Posterior, v *schema.Values, n int, seed uint64) ([][]float64, error) {
	if err := checkDraws(n, v.Len(), v.Len()); err != nil {
		return nil, err
	}
	all, outputs := make([][]float64, n), len(p.Schema.Y)
	for i := range all {
		all[i] = make([]float64, v.Len()*outputs)
	}
	path := newPath(p, v, schema.AllRows(v.Len()), seed)
	for output := range outputs {
		err := path.readings(ctx, output, n, func(curve, k int, y float64) { all[curve][int(path.rows[k])*outputs+output] = y })
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// checkDraws refuses too many draws of so many rows, of which the longest task has taskRows.
func checkDraws(draws, rows, taskRows int) error {
	switch {
	case draws < 1:
		return diag.Usagef("the number of draws must be at least 1")
	case taskRows > ensemble.MaxCurveRows:
		return diag.Usagef("a task has %d rows to draw, and the limit is %d; take a longer step", taskRows, ensemble.MaxCurveRows)
	case draws > MaxSampleRows/max(rows, 1):
		return diag.Usagef("%d draws of %s are more than %d values; ask for fewer", draws, diag.Plural(rows, "row"), MaxSampleRows)
	}
	return nil
}

// A path is some targets of one task, in the order of their x.
type path struct {
	*predict.Posterior
	values    *schema.Values
	rows      []int32
	key, seed uint64
}

// taskKey seeds a task's randomness, whatever the other tasks.
func taskKey(seed uint64, task string) uint64 {
	name := fnv.New64a()
	name.Write([]byte(task))
	return ops.Hash(seed, name.Sum64())
}

func newPath(p *predict.Posterior, v *schema.Values, rows []int32, seed uint64) *path {
	path := &path{Posterior: p, values: v, rows: slices.Clone(rows), key: taskKey(seed, p.Key), seed: seed}
	p.Schema.Sort(v, path.rows)
	return path
}

func (p *path) draw(ctx context.Context, output, count int, level bool) (*ensemble.Curves, error) {
	return p.Draw(ctx, p.values, p.rows, ensemble.Draw{Output: output, Count: count, Key: p.key, Level: level, Shock: ensemble.Shock{Seed: p.seed}})
}

// readings draws curves of an output, and hands each one's reading at each row to use.
func (p *path) readings(ctx context.Context, output, count int, use func(curve, k int, y float64)) error {
	if p.Likelihoods[output].Split {
		return p.classes(ctx, output, count, use)
	}
	curves, err := p.draw(ctx, output, count, false)
	ys := make([]float64, len(p.rows))
	for curve := 0; curve < count && err == nil; curve++ {
		for k, z := range curves.Curve(curve) {
			ys[k] = p.Likelihoods[output].Decode(float64(z))
		}
		p.KeepRising(output, ys, p.values, p.rows)
		for k, y := range ys {
			use(curve, k, y)
		}
	}
	return err
}

// classes is readings for a class. Each label's curve gives, by its rank, that label's luck at each row.
func (p *path) classes(ctx context.Context, output, count int, use func(curve, k int, y float64)) (err error) {
	latents := p.Latents(output)
	curves, ranks := make([]*ensemble.Curves, len(latents)), make([]float64, len(latents))
	for label, latent := range latents {
		if curves[label], err = p.draw(ctx, latent, count, false); err != nil {
			return err
		}
	}
	var a predict.Answer
	p.Answer(&a, p.values, p.rows)
	for k := range p.rows {
		chances := a.Chances(k, output)
		for curve := range count {
			for label, latent := range latents {
				ranks[label] = a.Latent(k, latent).Mixture.QuickCDF(float64(curves[label].Curve(curve)[k]))
			}
			use(curve, k, float64(likelihood.Choose(chances, ranks)))
		}
	}
	return nil
}

// A sampler draws curves through a table of targets.
type sampler struct {
	*predict.Tabulator
	at    *predict.Targets
	draws int
	seed  uint64
}

func (s *sampler) longestTask() (rows int) {
	for _, t := range s.at.Tasks {
		rows = max(rows, len(t.Targets))
	}
	return rows
}

// eachPath hands each task's targets to use, with their predictions, concurrently.
func (s *sampler) eachPath(ctx context.Context, use func(*path, *predict.Answer) error) error {
	return s.Each(ctx, s.at.Tasks, func(i int, p *predict.Posterior, _ int) error {
		var a predict.Answer
		path := newPath(p, s.at.Values, s.at.Tasks[i].Targets, s.seed)
		p.Answer(&a, s.at.Values, path.rows)
		a.Review(&s.Warnings)
		return use(path, &a)
	})
}

func (s *sampler) curves(ctx context.Context, at *table.Table) (*table.Table, error) {
	n, ys := at.Len(), s.Schema.Y
	if err := checkDraws(s.draws, n, s.longestTask()); err != nil {
		return nil, err
	}
	values, steps := make([][]float64, len(ys)), make([][]float64, len(ys))
	for output := range ys {
		values[output], steps[output] = make([]float64, s.draws*n), make([]float64, s.draws*n)
	}
	err := s.eachPath(ctx, func(p *path, a *predict.Answer) error {
		for output := range ys {
			sds := make([]float64, len(p.rows))
			for k := 0; k < len(sds) && ys[output].Step == 0; k++ {
				sds[k] = a.At(k, output).StdDev()
			}
			err := p.readings(ctx, output, s.draws, func(curve, k int, y float64) {
				cell := curve*n + int(p.rows[k])
				values[output][cell], steps[output][cell] = y, predict.Resolution*predict.Precision(&ys[output], y, sds[k])
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	repeated, numbers := make([]int, s.draws*n), make([]int, s.draws*n)
	for i := range repeated {
		repeated[i], numbers[i] = i%n, i/n+1
	}
	columns := []*table.Column{table.Ints("sample", numbers)}
	for output, y := range ys {
		c := table.Rounded(y.Name+"_sample", values[output], steps[output])
		if y.IsLabel() {
			labels := make([]string, c.Len())
			for i, place := range values[output] {
				labels[i] = y.Labels[int(place)]
			}
			c = table.Strings(c.Name(), labels)
		}
		columns = append(columns, c)
	}
	return s.Extend(at.Select(repeated), columns...)
}
