package evaluate

import (
	"strings"
	"testing"

	"github.com/heed-np/heed/internal/dist"
	"github.com/heed-np/heed/internal/score"
)

func TestSimplerModelIsPreferredWhenAsGood(t *testing.T) {
	contender := func(name string, miss func(task int) float64) Contender {
		var scores score.Accumulator
		point := dist.Mixture{Weight: []float32{1}, Mean: []float32{0}, SD: []float32{1e-30}}
		for task := range 30 {
			scores.Add(score.Outcome{Task: task, Y: miss(task), Dist: dist.Distribution{Mixture: point}})
		}
		return Contender{Evaluation: Evaluation{Model: name, Outputs: []OutputScores{{Report: scores.Report(0)}}}, scores: &scores}
	}
	c := Comparison{Tasks: 30, Models: []Contender{
		contender("gp", func(int) float64 { return 2 }),
		contender("mixed", func(task int) float64 { return 0.51 + float64(task%2) }),
		contender("hybrid", func(int) float64 { return 1 }),
	}}
	if err := c.judge(); err != nil {
		t.Fatal(err)
	}
	text := strings.Join(c.Verdict, "\n")
	if c.Use != "mixed" || c.Models[0].Model != "hybrid" || !strings.Contains(text, "simpler than hybrid") || !strings.Contains(text, "gp (+100.0%)") {
		t.Errorf("the verdict is:\n%s", text)
	}
}
