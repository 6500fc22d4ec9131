package serve

import (
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/plain"
	"github.com/heed-np/heed/table"
)

// A sheet holds the model's columns of a file, as text in one plain spelling, and the line of each row.
type sheet struct {
	Columns map[string][]string `json:"columns"`
	Lines   []int               `json:"lines"`
}

// readFile answers with the sheet of a file.
func (s *Server) readFile(ctx context.Context, query url.Values, file []byte) ([]byte, error) {
	found, err := s.readColumns(ctx, query, file)
	if _, known := errors.AsType[*problem](err); err != nil && !known && ctx.Err() == nil {
		return nil, fileFault(err)
	} else if err != nil {
		return nil, err
	}
	return json.Marshal(found)
}

func (s *Server) readColumns(ctx context.Context, query url.Values, file []byte) (*sheet, error) {
	name := cmp.Or(query.Get("name"), "the file")
	if unpackedSize(file) > maxFileBytes {
		return nil, errFileSize
	}
	r, err := table.NewReader(bytes.NewReader(file), name, table.Options{
		Expect: s.model.Columns(), Header: query.Get("header"), Delimiter: query.Get("delimiter"), Decimal: query.Get("decimal"),
		DateOrder: query.Get("date_order"), Sheet: query.Get("sheet"), Encoding: query.Get("encoding"),
	})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	found, size := &sheet{Columns: map[string][]string{}, Lines: []int{}}, 0
	for {
		chunk, err := r.Next()
		if errors.Is(err, io.EOF) {
			return found, nil
		} else if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		columns, err := s.findColumns(chunk, query["columns"], query["require"])
		if err != nil {
			return nil, err
		}
		for _, c := range columns {
			cells, err := plain.Cells(c, s.columns)
			if err != nil {
				return nil, err
			}
			for _, cell := range cells {
				size += len(cell)
			}
			found.Columns[c.Name()] = append(found.Columns[c.Name()], cells...)
		}
		for row := range chunk.Len() {
			found.Lines = append(found.Lines, chunk.Line(row))
		}
		if rows := len(found.Lines); rows > maxRows || rows*len(columns) > maxCells || size > maxFileBytes {
			return nil, errFileSize
		}
	}
}

var errFileSize = problemf(http.StatusRequestEntityTooLarge, "the file is too large: the limits are %d rows, %d cells and %d bytes when unpacked",
	maxRows, maxCells, maxFileBytes)

// unpackedSize returns what a compressed file grows to, or says that it does. Damage is left for the reader to report.
func unpackedSize(file []byte) (size float64) {
	defer func() { _ = recover() }() // Parquet's library can panic on damage
	if packed, err := gzip.NewReader(bytes.NewReader(file)); err == nil {
		file, _ = io.ReadAll(io.LimitReader(packed, maxFileBytes+1))
	}
	size = float64(len(file))
	if workbook, err := zip.NewReader(bytes.NewReader(file), int64(len(file))); err == nil {
		for _, part := range workbook.File {
			size += float64(part.UncompressedSize64)
		}
	} else if columnar, err := parquet.OpenFile(bytes.NewReader(file), int64(len(file)), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true)); err == nil {
		for _, group := range columnar.Metadata().RowGroups {
			size += float64(group.TotalByteSize)
		}
	}
	return size
}

// findColumns returns those of the model's columns that a table has, under the model's names. If it has no
// header, its columns are taken to be the unnamed ones, in order.
func (s *Server) findColumns(t *table.Table, unnamed, required []string) (found []*table.Column, err error) {
	names := s.model.Columns()
	if len(unnamed) > 0 && !slices.ContainsFunc(names, t.Has) {
		if t, err = nameByPosition(t, unnamed); err != nil {
			return nil, err
		}
	}
	for _, name := range names {
		if t.Has(name) || slices.Contains(required, name) {
			c, err := t.Column(name)
			if err != nil {
				return nil, err
			}
			found = append(found, c.Named(name))
		}
	}
	if len(found) == 0 {
		return nil, t.Errorf(-1, "no column is named as one of %q", names)
	}
	return found, nil
}

// nameByPosition names the columns of a table with no header, which the reader has numbered. It leaves any other as it is.
func nameByPosition(t *table.Table, names []string) (*table.Table, error) {
	columns := t.Columns()
	for i, c := range columns {
		position, err := strconv.Atoi(c.Name())
		if err != nil || position < 1 {
			return t, nil
		} else if position > len(names) {
			return nil, t.Errorf(-1, "it has no header, and more columns than %q; put a row of names above them", names)
		}
		columns[i] = c.Named(names[position-1])
	}
	return table.New(columns...)
}

// fileFault words an error of reading in terms of the query's parameters.
func fileFault(err error) *problem {
	p := problemf(http.StatusBadRequest, "%s", diag.Word(err, func(s diag.Setting) string {
		if slices.Contains([]diag.Setting{"header", "delimiter", "decimal", "date_order", "sheet", "encoding"}, s) {
			return strconv.Quote(string(s))
		}
		return ""
	}))
	return p.placed(err)
}
