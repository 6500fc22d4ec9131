package serve

import (
	"strings"
	"testing"
)

func TestWhenExplainAndRanges(t *testing.T) {
	s := must(New(growth(), Options{}))
	for _, c := range [][3]string{
		{"when", seenRows + `, "above": -50, "quantiles": [0.5]`, `{"day_last":"2024-03-01","day_q0.5":"2024-03-01","p_crossed":1`},
		{"explain", seenRows + "," + atRows, `"height_from_soil":`},
		{"explain", `"data": [{"day": "2024-03-01", "soil": 7, "height": 3}, {"day": "2024-03-02", "soil": 7, "height": 3.2}]`, `"input":"context"`},
		{"suggest", seenRows + `, "range": ["day=2024-03-03:2024-03-04"], "goal": "max", "require": ["height<=90"]`, `"p_feasible":1`},
	} {
		if got := ask(s, "POST", "/v1/"+c[0], "{"+c[1]+"}"); got.Code != 200 || !strings.Contains(got.Body.String(), c[2]) {
			t.Errorf("%s with %s gave %s", c[0], c[1], got.Body)
		}
	}
	for _, c := range [][3]string{
		{"when", seenRows, `"above" or "below"`}, {"when", `"above": 1`, `"context"`}, {"when", seenRows + `, "above": 1, "horizon": 0`, "at least 1"},
		{"explain", seenRows + `, "data": []`, `either "data"`}, {"suggest", atRows + `, "range": ["day=1:2"], "goal": "max"`, `"range"`},
	} {
		wantProblem(t, ask(s, "POST", "/v1/"+c[0], "{"+c[1]+"}"), 400, c[2])
	}
}
