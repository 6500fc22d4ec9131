package predict

import (
	"context"
	"errors"
	"io"

	"github.com/heed-np/heed/internal/parallel"
	"github.com/heed-np/heed/table"
)

// A batch is chunks that are answered together, and the error that ended them, if any.
type batch struct {
	chunks []*table.Table
	err    error
}

// Stream answers the chunks that next gives, until io.EOF, and writes them in order. It reads one batch
// while it answers another.
func (t *Tabulator) Stream(ctx context.Context, next func() (*table.Table, error), out *table.Writer) error {
	for _, name := range t.Schema.Task {
		out.Declare(name, table.Format{Kind: table.Label})
	}
	for _, x := range t.Schema.X {
		out.Declare(x.Name, x.Format)
	}
	batches := make(chan batch, 1)
	read := func() { batches <- t.readBatch(ctx, next) }
	go read()
	for {
		var b batch
		select {
		case <-ctx.Done(): // the source may be waiting for input that never comes
			return ctx.Err()
		case b = <-batches:
		}
		if b.err == nil {
			go read()
		}
		if err := t.write(ctx, b.chunks, out); err != nil {
			if b.err == nil { // no reading outlives the call
				select {
				case <-ctx.Done():
				case <-batches:
				}
			}
			return err
		}
		if errors.Is(b.err, io.EOF) {
			return nil
		} else if b.err != nil {
			return b.err
		}
	}
}

// readBatch gathers enough rows that conditioning on their tasks afresh costs little, even if those take
// turns, and so no posterior need be kept.
func (t *Tabulator) readBatch(ctx context.Context, next func() (*table.Table, error)) (b batch) {
	const perThread, perTask, mostCells = 4096, 256, 1 << 20
	wanted, cells := perThread*t.Threads+perTask*len(t.Seen.Keys), 0
	if t.Seen.Values != nil {
		wanted += 8 * t.Seen.Values.Len()
	}
	for rows := 0; rows < wanted && cells < mostCells && b.err == nil; {
		var chunk *table.Table
		if chunk, b.err = next(); b.err == nil {
			b.chunks, b.err, rows = append(b.chunks, chunk), ctx.Err(), rows+chunk.Len()
			cells += chunk.Len() * (len(chunk.Columns()) + len(t.likelihoods)*(3+len(t.levels))) / 2
		}
	}
	return b
}

func (t *Tabulator) write(ctx context.Context, chunks []*table.Table, out *table.Writer) error {
	if len(chunks) == 0 {
		return nil
	}
	tables, err := t.Tabulate(ctx, chunks...)
	if err != nil {
		return err
	}
	encoded := make([]*table.Encoded, len(tables))
	err = parallel.Try(ctx, len(tables), t.Threads, func(i int) (err error) {
		encoded[i], err = out.Encode(tables[i])
		return err
	})
	for i := 0; i < len(encoded) && err == nil; i++ {
		err = out.WriteEncoded(encoded[i])
	}
	return err
}
