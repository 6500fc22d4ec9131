package task

import (
	"cmp"
	"math"
	"slices"
)

// Points is rows of one task, each matrix row-major.
type Points struct {
	Rows int
	// X is finite and has a column per Shape.Inputs.
	X []float32
	// Labels has a column per Shape.Labels.
	Labels []int32
	// Y has a column per Shape.Outputs, with NaN for a gap. It is empty for rows to be predicted.
	Y []float32
	// Slack says how far each reading's interval runs below and above its Y, which may be infinitely far.
	// It is empty if all readings are exact.
	Slack [][2]float32
}

// Ends returns the interval of the reading at a place in Y.
func (p *Points) Ends(i int) (low, high float64) {
	if low, high = float64(p.Y[i]), float64(p.Y[i]); len(p.Slack) > 0 {
		low, high = low-float64(p.Slack[i][0]), high+float64(p.Slack[i][1])
	}
	return low, high
}

// Nearest returns the point of that interval which is nearest to z.
func (p *Points) Nearest(i int, z float64) float64 {
	low, high := p.Ends(i)
	return min(max(z, low), high)
}

// Open reports whether that interval lacks an end.
func (p *Points) Open(i int) bool {
	return len(p.Slack) > 0 && p.Slack[i][0]+p.Slack[i][1] > math.MaxFloat32
}

// Reset empties p and keeps its memory.
func (p *Points) Reset() {
	*p = Points{X: p.X[:0], Labels: p.Labels[:0], Y: p.Y[:0], Slack: p.Slack[:0]}
}

// Unread returns the points without their readings.
func (p Points) Unread() Points { return Points{Rows: p.Rows, X: p.X, Labels: p.Labels} }

// Slice returns a view of rows from up to to.
func (p Points) Slice(from, to int) Points {
	if p.Rows == 0 {
		return p
	}
	return Points{
		Rows: to - from, X: rowRange(p.X, p.Rows, from, to), Labels: rowRange(p.Labels, p.Rows, from, to),
		Y: rowRange(p.Y, p.Rows, from, to), Slack: rowRange(p.Slack, p.Rows, from, to),
	}
}

func rowRange[T any](matrix []T, rows, from, to int) []T {
	cols := len(matrix) / rows
	return matrix[from*cols : to*cols : to*cols]
}

// Append adds the rows of another.
func (p *Points) Append(other Points) {
	p.Rows += other.Rows
	p.X = append(p.X, other.X...)
	p.Labels = append(p.Labels, other.Labels...)
	p.Y = append(p.Y, other.Y...)
	p.Slack = append(p.Slack, other.Slack...)
}

// AppendRows adds the listed rows of another.
func (p *Points) AppendRows(other Points, rows []int32) {
	if len(rows) == 0 {
		return
	}
	p.Rows += len(rows)
	p.X = appendRows(p.X, other.X, other.Rows, rows)
	p.Labels = appendRows(p.Labels, other.Labels, other.Rows, rows)
	p.Y = appendRows(p.Y, other.Y, other.Rows, rows)
	p.Slack = appendRows(p.Slack, other.Slack, other.Rows, rows)
}

func appendRows[T any](dst, matrix []T, matrixRows int, rows []int32) []T {
	cols := len(matrix) / matrixRows
	if cols == 0 {
		return dst
	}
	dst = slices.Grow(dst, cols*len(rows))
	for _, row := range rows {
		dst = append(dst, matrix[int(row)*cols:][:cols]...)
	}
	return dst
}

// Canonical returns the rows that have some y, in an order that depends only on their values, and
// the place in p of each.
func (p Points) Canonical() (Points, []int32) {
	order := make([]int32, 0, p.Rows)
	for row := range p.Rows {
		if slices.ContainsFunc(rowRange(p.Y, p.Rows, row, row+1), Seen) {
			order = append(order, int32(row))
		}
	}
	slices.SortFunc(order, func(a, b int32) int {
		if c := compareRows(p.X, p.Rows, a, b); c != 0 {
			return c
		}
		return cmp.Or(compareRows(p.Labels, p.Rows, a, b), compareRows(p.Y, p.Rows, a, b))
	})
	var sorted Points
	sorted.AppendRows(p, order)
	return sorted, order
}

func compareRows[T cmp.Ordered](matrix []T, rows int, a, b int32) int {
	cols := len(matrix) / rows
	return slices.Compare(matrix[int(a)*cols:][:cols], matrix[int(b)*cols:][:cols])
}

// Readings counts those of each of so many outputs.
func (p *Points) Readings(outputs int) []int {
	counts := make([]int, outputs)
	for i, z := range p.Y {
		if Seen(z) {
			counts[i%outputs]++
		}
	}
	return counts
}

// Distance is the squared distance between two single rows. A label that differs counts as two
// standardised numbers usually do.
func (p Points) Distance(other Points) (sum float32) {
	for i, x := range p.X {
		sum += (x - other.X[i]) * (x - other.X[i])
	}
	for i, label := range p.Labels {
		if label != other.Labels[i] {
			sum += 2
		}
	}
	return sum
}

// Input returns one row's value of an input.
func (p *Points) Input(row, input int) float32 { return p.X[row*(len(p.X)/p.Rows)+input] }

// Seen reports whether a y is a reading and not a gap.
func Seen(y float32) bool { return y == y }

// Episode is a task split into what a model is shown and what it must predict.
type Episode struct {
	Context, Target Points
	// Forecast is set when the context precedes the targets.
	Forecast bool
	// Rows gives, after a split, the place in the task of each row of the context and then of the targets.
	Rows []int32
}

// All returns a copy of the context and then the targets.
func (e *Episode) All() (all Points) {
	all.Append(e.Context)
	all.Append(e.Target)
	return all
}

// Reset empties e and keeps its memory.
func (e *Episode) Reset() {
	e.Context.Reset()
	e.Target.Reset()
	e.Forecast, e.Rows = false, e.Rows[:0]
}
