package table

import (
	"fmt"
	"strings"
	"testing"
)

func TestUncensored(t *testing.T) {
	for _, c := range []struct{ file, want string }{
		{"id,y\n1,<0.6\n2,2.5\n3,>= 10\n4,≤1\n5,<NA>\n", "[0.6 2.5 10 1 NaN] [-1 0 1 -1 0]"},
		{"id;y\n1;<0,6\n2;3\n", "[0.6 3] [-1 0]"},
		{"id,y\n1,0.6\n2,3\n", "[0.6 3] []"},
	} {
		all, err := ReadFrom(strings.NewReader(c.file), "t.csv")
		if err != nil {
			t.Fatal(err)
		}
		bare, sides := all.Columns()[1].Uncensored()
		values, err := bare.Floats(Format{Kind: Number})
		if got := fmt.Sprint(values, sides); got != c.want || err != nil {
			t.Errorf("%q gives %s, %v", c.file, got, err)
		}
	}
}
