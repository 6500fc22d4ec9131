package table

import (
	"bytes"
	"math"
	"slices"
	"testing"
)

func arrowExample(t *testing.T) (*Table, []byte) {
	want, err := New(Strings("unit", []string{"007", "", "é"}), Floats("wear", []float64{0.1, math.NaN(), -2}),
		Ints("count", []int{1, -5, 1 << 20}), Dates("day", []float64{0, math.NaN(), 1.5e9}), Durations("age", []float64{1, 2.5, 9e4}))
	var stream bytes.Buffer
	w := NewArrowWriter(&stream)
	if err != nil || w.Write(want) != nil || w.Write(want) != nil || w.Close() != nil {
		t.Fatal("cannot write the example")
	}
	return want, stream.Bytes()
}

func TestArrowRoundTrip(t *testing.T) {
	want, stream := arrowExample(t)
	got, err := Read("at", Options{Arrow: map[string][]byte{"at": stream}})
	if err != nil || got.Len() != 2*want.Len() || !slices.Equal(got.Names(), want.Names()) {
		t.Fatal(got, err)
	}
	for j, c := range got.cols {
		for row := range c.Len() {
			if cell := want.cols[j].Text(row % want.Len()); c.Text(row) != cell {
				t.Errorf("row %d of %s is %q, want %q", row, c.name, c.Text(row), cell)
			}
		}
	}
}

func TestDamagedArrowIsAnErrorAndNoCrash(t *testing.T) {
	_, stream := arrowExample(t)
	if _, err := Read("at", Options{Arrow: map[string][]byte{"at": stream[:len(stream)-20]}}); err == nil {
		t.Error("a stream that was cut short is read")
	}
	for i := range stream {
		damaged := slices.Clone(stream)
		damaged[i] ^= 0x7f
		_, _ = Read("at", Options{Arrow: map[string][]byte{"at": damaged}})
	}
}

func TestALongArrowBatchKeepsItsRowNumbers(t *testing.T) {
	values := make([]float64, 300_000)
	for i := range values {
		values[i] = float64(i)
	}
	long, _ := New(Floats("x", values))
	var stream, answer bytes.Buffer
	_ = NewArrowWriter(&stream).Write(long)
	r, err := Open("at", Options{Arrow: map[string][]byte{"at": stream.Bytes()}})
	if err != nil {
		t.Fatal(err)
	}
	w := NewArrowWriter(&answer)
	for chunk, err := r.Next(); err == nil; chunk, err = r.Next() {
		_ = w.Write(chunk)
	}
	got, err := Read("answer", Options{Arrow: map[string][]byte{"answer": answer.Bytes()}})
	if err != nil || !slices.Equal(got.cols[0].values, values) || got.cols[0].stored.field.lookup("heed:table") != "at" {
		t.Error("the rows are not numbered in order", err)
	}
}
