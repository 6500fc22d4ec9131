package predict

import (
	"runtime"
	"sync"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/internal/parallel"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/table"
)

// A Single is the posterior of a context that is all one task, for a caller to hold.
type Single struct {
	*Posterior
	Seen *schema.Context
}

// Single conditions on a context of at most one task.
func (m *Model) Single(seen *schema.Context) (*Single, error) {
	c := Context{Values: seen.Values}
	if len(seen.Rows) > 1 {
		return nil, seen.Table.Errorf(int(seen.Rows[1][0]), "a second task starts here, but a posterior is of one; for many, use Model.Predict")
	} else if len(seen.Rows) == 1 {
		c.Key, c.Rows = seen.Keys[0], seen.Rows[0]
	}
	p, err := m.Condition(c, runtime.GOMAXPROCS(0))
	return &Single{Posterior: p, Seen: seen}, err
}

// SingleFloats conditions on rows of plain numbers.
func (m *Model) SingleFloats(x, y []float64) (*Single, error) {
	v, err := m.Schema.ReadFloats(x, y, len(m.Schema.Y))
	if err != nil {
		return nil, err
	}
	return m.Single(m.Schema.ContextOf(v))
}

// Review notes what is odd about the context.
func (s *Single) Review(w *diag.Warnings) {
	s.Seen.Review(w)
	s.Posterior.Review(w, s.Seen.Table)
}

// Answers is the predictions of any number of rows.
type Answers struct {
	pieces    []Answer
	pieceRows int
	// Warnings works out those about the rows and the context, which takes time that many callers would not spend.
	Warnings func() []diag.Warning
}

// At returns the distribution of one row's reading.
func (a *Answers) At(row, output int) dist.Distribution {
	return a.pieces[row/a.pieceRows].At(row%a.pieceRows, output)
}

// Predict answers all the rows of v, which are those of at if that is not nil.
func (s *Single) Predict(v *schema.Values, at *table.Table) *Answers {
	rows, size := schema.AllRows(v.Len()), s.PieceRows()
	a := &Answers{pieces: make([]Answer, (len(rows)+size-1)/size), pieceRows: size}
	parallel.For(len(a.pieces), runtime.GOMAXPROCS(0), func(i int) { s.Answer(&a.pieces[i], v, rows[i*size:min((i+1)*size, len(rows))]) })
	a.Warnings = sync.OnceValue(func() []diag.Warning {
		var w diag.Warnings
		s.Review(&w)
		s.Schema.Review(&w, v)
		for i := range a.pieces {
			a.pieces[i].Review(&w)
		}
		if at != nil && s.Key != "" {
			groups, found, _ := s.Seen.Match(at) // it need name no tasks
			for i, place := range found {
				if place < 0 && groups.Keys[i] != "" {
					w.Add(otherTask, len(groups.Rows[i]), schema.QuoteTask(groups.Keys[i]))
				}
			}
		}
		return w.List()
	})
	return a
}
