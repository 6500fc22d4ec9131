package score

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Estimate is a score with its standard error over tasks. The error is 0 for a single task, from
// which it cannot be told.
type Estimate struct {
	Value  float64 `json:"value"`
	StdErr float64 `json:"stderr"`
}

// Mean averages any figure over rows that are grouped in tasks. The zero Mean is empty.
type Mean struct {
	tasks ledger[int, share]
}

// Add counts one row's value, unless it is NaN or infinite.
func (m *Mean) Add(task int, value float64) {
	if !math.IsNaN(value) && !math.IsInf(value, 0) {
		s := m.tasks.at(task)
		s.sum += value
		s.rows++
	}
}

// Empty reports whether no row has been counted.
func (m *Mean) Empty() bool { return len(m.tasks.keys) == 0 }

// Estimate returns the mean of the rows so far.
func (m *Mean) Estimate() Estimate { return pool(m.tasks.values).estimate() }

// share is one task's part in a mean.
type share struct{ sum, rows float64 }

// pooled is a score with each task's influence: how far that task pulls it.
type pooled struct {
	value     float64
	influence []float64
}

func pool(tasks []share) pooled {
	var all share
	for _, s := range tasks {
		all.sum += s.sum
		all.rows += s.rows
	}
	p := pooled{influence: make([]float64, len(tasks))}
	if all.rows == 0 {
		return p
	}
	p.value = all.sum / all.rows
	for i, s := range tasks {
		p.influence[i] = (s.sum - s.rows*p.value) / all.rows
	}
	return p
}

// root takes the square root of the score, and of its influences to first order.
func (p pooled) root() pooled {
	p.value = math.Sqrt(p.value)
	if p.value > 0 {
		floats.Scale(0.5/p.value, p.influence)
	}
	return p
}

// estimate gives the cluster-robust standard error. When the tasks have equal rows, it is the
// usual standard error of their means.
func (p pooled) estimate() Estimate {
	n := float64(len(p.influence))
	if n < 2 {
		return Estimate{Value: p.value}
	}
	return Estimate{p.value, floats.Norm(p.influence, 2) * math.Sqrt(n/(n-1))}
}

// ledger is a map that keeps its keys in the order of their first use, so that sums over it come
// out the same on every run.
type ledger[K comparable, V any] struct {
	keys   []K
	values []V
	index  map[K]int
}

// at returns the value for key, zero if it is new. The pointer is good until the next call.
func (l *ledger[K, V]) at(key K) *V {
	i, ok := l.index[key]
	if !ok {
		if l.index == nil {
			l.index = map[K]int{}
		}
		i = len(l.keys)
		l.index[key] = i
		l.keys, l.values = append(l.keys, key), append(l.values, *new(V))
	}
	return &l.values[i]
}
