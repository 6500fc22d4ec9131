package serve

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"net/url"

	"github.com/heed-np/heed/table"
)

// writeFile answers with columns of text as a file. They take far less room in a request than rows would.
func writeFile(_ context.Context, query url.Values, body []byte) ([]byte, error) {
	format := cmp.Or(query.Get("format"), "csv")
	if format != "csv" && format != "xlsx" {
		return nil, problemf(http.StatusBadRequest, `"format" must be csv or xlsx`)
	}
	var request struct {
		Columns []struct {
			Name  string   `json:"name"`
			Cells []string `json:"cells"`
		} `json:"columns"`
	}
	if err := decode(body, &request); err != nil {
		return nil, err
	} else if n := len(request.Columns); n == 0 || n > table.MaxColumns {
		return nil, problemf(http.StatusBadRequest, `give from 1 to %d "columns" to write`, table.MaxColumns)
	}
	var columns []*table.Column
	for _, c := range request.Columns {
		columns = append(columns, table.Strings(c.Name, c.Cells))
	}
	file, err := encodeFile(columns, format)
	if err != nil {
		return nil, problemf(http.StatusBadRequest, "%v", err)
	}
	return file, nil
}

func encodeFile(columns []*table.Column, format string) ([]byte, error) {
	t, err := table.New(columns...)
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	w, err := table.NewWriter(&file, "rows."+format)
	if err != nil {
		return nil, err
	}
	defer w.Discard()
	if err := w.Write(t); err != nil {
		return nil, err
	}
	err = w.Close()
	return file.Bytes(), err
}
