package schema

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/heed-np/heed/table"
)

func learnCells(t *testing.T, roles Roles, cell func(rng *rand.Rand) any) (*Schema, error) {
	t.Helper()
	var text strings.Builder
	rng := rand.New(rand.NewPCG(1, 1))
	for row := range 1000 {
		fmt.Fprintf(&text, "%d\t%d\t%v\n", row/10, row%10, cell(rng))
	}
	data, err := table.ReadFrom(strings.NewReader("id\tx\ty\n"+text.String()), "t.tsv")
	if err != nil {
		t.Fatal(err)
	}
	roles.Task, roles.X, roles.Y = []string{"id"}, []string{"x"}, []string{"y"}
	s, _, err := Learn(data, roles)
	return s, err
}

func oneOf(cells ...any) func(*rand.Rand) any {
	return func(rng *rand.Rand) any { return cells[rng.IntN(len(cells))] }
}

func TestKindsAreToldFromTheValues(t *testing.T) {
	poisson := func(rate float64) func(*rand.Rand) any {
		return func(rng *rand.Rand) any { return distuv.Poisson{Lambda: rate, Src: rng}.Rand() }
	}
	declare := func(o Declared) Roles { return Roles{Outputs: map[string]Declared{"Y": o}} }
	for _, c := range []struct {
		want  string
		roles Roles
		cell  func(*rand.Rand) any
	}{
		{want: "number 0 -Inf +Inf []", cell: func(rng *rand.Rand) any { return rng.NormFloat64() }},
		{want: "number 0 -Inf +Inf []", cell: func(rng *rand.Rand) any { return math.Round(500 + 40*rng.NormFloat64()) }},
		{want: "number 0 -Inf 100 []", cell: func(rng *rand.Rand) any { return min(math.Round(850+200*rng.NormFloat64()), 1000) / 10 }},
		{want: "number 0 0 +Inf []", cell: func(rng *rand.Rand) any { return max(rng.NormFloat64(), 0) }},
		{want: "steps 1 0 +Inf []", cell: poisson(0.3)},
		{want: "steps 1 0 +Inf []", cell: poisson(6)},
		{want: "steps 1 0 1 []", cell: func(rng *rand.Rand) any { return rng.IntN(100) / 99 }},
		{want: "steps 0.5 1 3 []", cell: oneOf(1, 1.5, 2, 2.5, 3)},
		{want: "steps 2 -1 1 []", cell: oneOf(-1, 1)},
		{want: "steps 1 1 5 []", cell: func(rng *rand.Rand) any { return map[bool]any{true: 2.5, false: 1 + rng.IntN(5)}[rng.IntN(200) == 0] }},
		{want: "number 0 -Inf +Inf []", roles: declare(Declared{Kind: Number}), cell: oneOf(1, 2, 3)},
		{want: "number 0 -Inf +Inf []", roles: Roles{Continuous: true}, cell: oneOf(1, 2, 3)},
		{want: "number 0 -9 +Inf []", roles: declare(Declared{Low: new(-9.0)}), cell: func(rng *rand.Rand) any { return rng.NormFloat64() }},
		{want: "number 0 -Inf +Inf []", cell: func(rng *rand.Rand) any { return oneOf("<1", "≥ 2", 1+rng.Float64())(rng) }},
		{want: "class 1 0 1 [FALSE TRUE]", cell: oneOf("TRUE", "FALSE", "NA")},
		{want: "class 1 0 2 [Mild None Severe]", cell: oneOf("None", "Mild", "Mild", "Mild", "Mild", "mild", "Severe", "n/a")},
		{want: "class 1 0 2 [2 9 10]", roles: Roles{Categorical: []string{"y"}}, cell: oneOf(10, 2, 9)},
		{want: "class 1 0 1 [< 5 >= 5]", cell: oneOf("< 5", ">= 5")},
		{want: "grades 1 0 2 [low mid high]", roles: declare(Declared{Levels: []string{"low", "mid", "high"}}), cell: oneOf("high", "Low")},
		{want: `"BLQ" is not a number`, cell: func(rng *rand.Rand) any { return oneOf("BLQ", "BLQ", rng.IntN(20))(rng) }},
		{want: `"top" is none of the labels low, high`, roles: declare(Declared{Levels: []string{"low", "high"}}), cell: oneOf("top", "low")},
		{want: "is past the limit of 2", roles: declare(Declared{High: new(2.0)}), cell: oneOf(1, 2, 3)},
		{want: "not a whole number of steps", roles: declare(Declared{Kind: Steps}), cell: func(rng *rand.Rand) any { return rng.NormFloat64() }},
		{want: "needs 2 to 64", cell: func(rng *rand.Rand) any { return fmt.Sprint("note ", rng.IntN(500)) }},
	} {
		s, err := learnCells(t, c.roles, c.cell)
		got := fmt.Sprint(err)
		if err == nil {
			low, high := s.Y[0].Limits()
			got, err = fmt.Sprint(s.Y[0].Kind, " ", s.Y[0].Step, low, high, s.Y[0].Labels), s.Check()
		}
		if !strings.Contains(got, c.want) || s != nil && err != nil {
			t.Errorf("got %s (%v), want %s", got, err, c.want)
		}
	}
}
