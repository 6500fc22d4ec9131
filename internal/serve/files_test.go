package serve

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/heed-np/heed/table"
)

func TestFilesAreReadIntoOneSpelling(t *testing.T) {
	s, plain := must(New(growth(), Options{})), csv("day,height\n2024-03-13 06:00:00,<0.5\n2024-03-14,\n")
	const want = "map[day:[2024-03-13 06:00:00 2024-03-14] height:[<0.5 ]]"
	for _, c := range [][2]string{
		{"", "Title\n\nHEIGHT;note;Day\n≤0,5;a;13.3.2024 6:00\nNA;b;14.3.2024\n"},
		{"?columns=day&columns=height", "2024-03-13T07:00+01:00\t<.5\n14 Mar 2024\t\n"},
		{"", string(must(encodeFile(plain.Columns(), "xlsx")))},
		{"", string(must(encodeFile(plain.Columns(), "parquet")))},
		{"", string(must(encodeFile(plain.Columns(), "jsonl.gz")))},
	} {
		var got sheet
		w := ask(s, "POST", "/v1/read"+c[0], c[1])
		if err := json.Unmarshal(w.Body.Bytes(), &got); err != nil || fmt.Sprint(got.Columns) != want {
			t.Errorf("%.60q gave %s", c[1], w.Body)
		}
	}
}

func TestBadFilesGetProblems(t *testing.T) {
	s, large := must(New(growth(), Options{})), strings.Repeat("0", maxFileBytes+1)
	var gzipped, zipped bytes.Buffer
	packer, archive := gzip.NewWriter(&gzipped), zip.NewWriter(&zipped)
	must(fmt.Fprint(packer, large))
	must(fmt.Fprint(must(archive.Create("xl/sharedStrings.xml")), large))
	must(0, packer.Close())
	must(0, archive.Close())
	notes := make([]string, 2000)
	for i := range notes {
		notes[i] = fmt.Sprint("note ", i, large[:10_000])
	}
	for _, c := range []struct {
		path, body string
		status     int
		detail     string
	}{
		{"read?name=mine.csv", "day,height\n2024-03-01,1\n2024-03-02,tall\n", 400, `mine.csv, row 3, column "height"`},
		{"read", "day\n01/02/2024\n", 400, `"date_order" dmy`},
		{"read?decimal=x", "height\n1\n", 400, `"decimal" must be`},
		{"read?require=day", "height\n1\n", 400, `no column is named "day"`},
		{"read", "a,b\n1,2\n", 400, "no column is named as one of"},
		{"read?columns=height", "1\t2\n", 400, "more columns than"},
		{"read", "PAR1\x15 cut short PAR1", 400, "Parquet"},
		{"read", "height\n" + strings.Repeat("1\n", maxRows+1), 413, "too large"},
		{"read", gzipped.String(), 413, "too large"},
		{"read", zipped.String(), 413, "too large"},
		{"read", string(must(encodeFile([]*table.Column{table.Strings("note", notes)}, "parquet"))), 413, "too large"},
		{"write?format=exe", `{"columns": [{"name": "a"}]}`, 400, "csv or xlsx"},
		{"write", `{}`, 400, `"columns"`},
		{"write", `{"columns": [{"name": "a", "cells": ["1"]}, {"name": "b"}]}`, 400, `"b"`},
	} {
		wantProblem(t, ask(s, "POST", "/v1/"+c.path, c.body), c.status, c.detail)
	}
}
