package pipe

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/spf13/cobra"
)

func testCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "try"}
	flags := cmd.Flags()
	flags.StringSlice("x", nil, "`COLS`")
	flags.StringArray("grid", nil, "`COL=A:B:STEP`")
	flags.Func("levels", "`COL=LOW,HIGH`", nil)
	flags.String("goal", "", "`GOAL`")
	flags.String("context-size", "", "`A[:B]`")
	flags.IntP("number", "n", 0, "`N`")
	return cmd
}

func TestValuesAreSpeltAsOnACommandLine(t *testing.T) {
	for _, c := range []struct {
		name, value string
		want        []string
	}{
		{"x", `"a,b"`, []string{`"a,b"`}},
		{"x", `["a", 7]`, []string{"a,7"}},
		{"x", `[]`, []string{""}},
		{"grid", `{"t": [0, null, 0.5], "m": [["a", "b"]], "k": 1}`, []string{"t=0::0.5", "m=a,b", "k=1"}},
		{"grid", `["t=1", "k=2"]`, []string{"t=1", "k=2"}},
		{"grid", `{}`, nil},
		{"levels", `{"y": ["a,b", "c"]}`, []string{`y="a,b",c`}},
		{"goal", `{"b": "max", "a": "min"}`, []string{"b=max,a=min"}},
		{"context_size", `[2, 5]`, []string{"2:5"}},
		{"n", `9223372036854775807`, []string{"9223372036854775807"}},
	} {
		if got := spell(findFlag(testCommand().Flags(), c.name), json.RawMessage(c.value)); !slices.Equal(got, c.want) {
			t.Errorf("%s=%s is spelt %q, want %q", c.name, c.value, got, c.want)
		}
	}
}

func TestOnlyFlagsAreReworded(t *testing.T) {
	got := reword(testCommand(), `pass --context-size or -n, not "--goal", --other or a--x`)
	if want := "pass `context_size` or `n`, not \"--goal\", --other or a--x"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
