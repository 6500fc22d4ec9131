package predict

import "slices"

// Origin returns where the task's relative time most likely begins, or NaN.
func (p *Posterior) Origin() float64 { return p.starts[0].origin }

// Levels returns those of the quantiles that were asked for.
func (t *Tabulator) Levels() []float64 { return slices.Clone(t.levels) }

// Contexts returns all the tasks of the context, with no targets.
func (q *Query) Contexts() (tasks []Task) {
	for place, key := range q.Seen.Keys {
		if key != "" || len(q.Seen.Keys) == 1 {
			tasks = append(tasks, q.task(key, place))
		}
	}
	return tasks
}
