package gpu

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/fit"
	"github.com/heed-np/heed/internal/task"
	"github.com/heed-np/heed/internal/train"
	"github.com/heed-np/heed/table"
)

func TestOpenNamesAnUnknownDevice(t *testing.T) {
	if _, err := Open("abacus"); err == nil || !strings.Contains(err.Error(), "abacus") {
		t.Errorf("got %v", err)
	}
}

func TestFailureGoesToFail(t *testing.T) {
	d, m := open(t), newMember(t, "cnp", curve, nil)
	var failure error
	d.Fail = func(err error) {
		failure = err
		runtime.Goexit()
	}
	d.Close()
	done := make(chan struct{})
	go func() {
		defer close(done)
		differentiate(d.newEngine(), m, fewer.draw(curve, rand.New(rand.NewPCG(1, 2))))
	}()
	if <-done; failure == nil {
		t.Error("a closed device took a step")
	}
}

func TestTrainingGivesTheCPUsModel(t *testing.T) {
	var text strings.Builder
	text.WriteString("task,x,y\n")
	for i := range 30 * 10 {
		id, x := float64(i/10), float64(i%10)/3
		fmt.Fprintf(&text, "%v,%v,%v\n", id, x, math.Sin(x+id)+0.1*math.Sin(float64(i*i)))
	}
	data, err := table.ReadFrom(strings.NewReader(text.String()), "tasks.csv")
	if err != nil {
		t.Fatal(err)
	}
	losses := func(cfg heed.Config) []float32 {
		var last float64
		cfg.Progress = func(p heed.Progress) { last = p.Loss }
		m, err := heed.Train(t.Context(), data, cfg)
		if err != nil {
			t.Fatal(err)
		}
		return []float32{float32(last), float32(m.Describe().Scores.Outputs[0].All.RMSE.Value)}
	}
	cfg := heed.Config{
		Task: []string{"task"}, X: []string{"x"}, Y: []string{"y"}, Steps: 12, Ensemble: 2, Batch: 4, Threads: 2,
		Network: func(n *heed.Network) { n.Width, n.Heads = 8, 2 },
	}
	want, d := losses(cfg), open(t)
	d.Use(&cfg)
	agree(t, "training loss and held-out error", losses(cfg), want, 0)
	if d.compilations == 0 {
		t.Error("the device was not used")
	}
}

var width = flag.Int("width", 512, "the width of BenchmarkImageStep's network")

// pixels draws episodes of the sizes that check.sh gives PyTorch.
type pixels struct{ shape *task.Shape }

func (p pixels) Draw(e *task.Episode, rng *rand.Rand) {
	e.Context, e.Target = drawPoints(p.shape, 200, rng), drawPoints(p.shape, 200, rng)
}

// BenchmarkImageStep times a whole step of the paper's image model: the batch, the
// traffic to and from the device, and the optimiser on the host.
func BenchmarkImageStep(b *testing.B) {
	s, err := fit.Defaults("npsa")
	if err != nil {
		b.Fatal(err)
	}
	s.Network.Width = *width
	shape := task.Bare(2, 3)
	m, err := ensemble.NewNetwork(s.Network, &shape)
	if err != nil {
		b.Fatal(err)
	}
	trainer := train.New(train.Job{
		Network: m.Model, Layout: m.Layout, Shape: &shape, Source: pixels{&shape}, Optimiser: s.Optimiser,
		Batch: 8, Threads: runtime.GOMAXPROCS(0), Backends: train.NewPool(open(b).newEngine),
	})
	defer trainer.Close()
	step := func() {
		if err := trainer.Advance(200_000); err != nil || trainer.Skipped > 0 {
			b.Fatalf("the step failed, or its loss is not a number: %v", err)
		}
	}
	for range 3 {
		step()
	}
	for b.Loop() {
		step()
	}
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "seconds")
	b.ReportMetric(float64(m.Layout.Count()), "weights")
}
