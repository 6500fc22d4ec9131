package heed_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/table"
)

func TestEveryModelSavesAndLoadsExactly(t *testing.T) {
	for _, name := range heed.Models() {
		t.Run(name, func(t *testing.T) {
			cfg := brief()
			cfg.Model, cfg.Steps = name, 2
			cfg.Network = func(n *heed.Network) { n.Width, n.Draws = 16, 2 }
			m := must(heed.TrainFloats(t.Context(), sines(1, 4, 8), cfg))
			loaded := must(heed.LoadFrom(bytes.NewReader(encoded(m))))
			if !bytes.Equal(encoded(loaded), encoded(m)) || !reflect.DeepEqual(loaded.Describe(), m.Describe()) {
				t.Error("the loaded model differs")
			}
			before := predictFloats(m, sineX, sineY, sineAt)
			for i, p := range predictFloats(loaded, sineX, sineY, sineAt) {
				near(t, "the log density", p.LogProb(0.5), before[i].LogProb(0.5), 0)
			}
		})
	}
}

func TestSameSeedGivesSameBytes(t *testing.T) {
	train := func(seed uint64) []byte {
		cfg := brief()
		cfg.Seed, cfg.Threads, cfg.Ensemble = seed, 4, 2
		return encoded(must(heed.TrainFloats(t.Context(), sines(1, 8, 10), cfg)))
	}
	if first := train(1); !bytes.Equal(first, train(1)) || bytes.Equal(first, train(2)) {
		t.Error("the bytes do not follow the seed alone")
	}
}

func TestResume(t *testing.T) {
	tasks, dir := sines(1, 8, 10), t.TempDir()
	cfg := brief()
	cfg.Checkpoint, cfg.Resume = filepath.Join(dir, "checkpoint"), true
	unbroken := must(heed.TrainFloats(t.Context(), tasks, cfg))
	if len(ofKind(unbroken.Warnings(), heed.StartedAfresh)) != 1 {
		t.Errorf("with no checkpoint, warnings are %v", unbroken.Warnings())
	}

	ctx, cancel := context.WithCancel(t.Context())
	cfg.Progress = func(p heed.Progress) {
		if p.Step >= 7 {
			cancel()
		}
	}
	if _, err := heed.TrainFloats(ctx, tasks, cfg); !errors.Is(err, context.Canceled) {
		t.Fatalf("the error is %v", err)
	}
	_, err := heed.TrainFloats(t.Context(), sines(2, 8, 10), cfg)
	wantError(t, err, "other data")
	changed := cfg
	changed.Seed++
	_, err = heed.TrainFloats(t.Context(), tasks, changed)
	wantError(t, err, "other settings")
	forgotten, kept := cfg, must(os.ReadFile(cfg.Checkpoint))
	forgotten.Resume = false
	_, err = heed.TrainFloats(t.Context(), tasks, forgotten)
	if wantError(t, err, "unfinished run", "Resume"); !bytes.Equal(must(os.ReadFile(cfg.Checkpoint)), kept) {
		t.Error("a run that did not resume changed the checkpoint")
	}
	if mode := must(os.Stat(cfg.Checkpoint)).Mode(); mode.Perm() != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("the checkpoint has the mode %v", mode)
	}
	_, err = heed.Load(cfg.Checkpoint)
	wantError(t, err, "Resume")

	first := math.MaxInt
	cfg.Progress, cfg.Threads = func(p heed.Progress) { first = min(first, p.Step) }, 0
	resumed := must(heed.TrainFloats(t.Context(), tasks, cfg))
	if first <= 7 || !bytes.Equal(encoded(resumed), encoded(unbroken)) {
		t.Errorf("the run that resumed at step %d is not the unbroken one", first)
	}
	if resumed.Save(filepath.Join(dir, "missing", "model")) == nil || len(must(os.ReadDir(dir))) != 1 {
		t.Error("the checkpoint did not outlast a failed save")
	}
	if err := resumed.Save(filepath.Join(dir, "model")); err != nil || must(os.ReadDir(dir))[0].Name() != "model" {
		t.Errorf("the checkpoint outlasted the save: %v", err)
	}
}

func TestDivergenceIsNeverSaved(t *testing.T) {
	cfg := brief()
	cfg.Model, cfg.Steps = "tnp", 80
	cfg.Network = func(n *heed.Network) { n.Width, n.Layers = 16, 2 }
	cfg.Optimiser = func(o *heed.Optimiser) { o.Rate, o.Clip = 1000, 0 }
	m, err := heed.TrainFloats(t.Context(), sines(1, 8, 10), cfg)
	if err != nil {
		wantError(t, err, "not a number")
		return
	}
	// It recovered, so it must load, which no file with a weight that is not finite does.
	p := predictFloats(must(heed.LoadFrom(bytes.NewReader(encoded(m)))), sineX, sineY, sineAt)[0]
	if math.IsNaN(p.Mean() + p.StdDev()) {
		t.Errorf("it predicts %v ± %v", p.Mean(), p.StdDev())
	}
}

func TestLoadConfig(t *testing.T) {
	load := func(text string) (heed.Config, error) {
		path := filepath.Join(t.TempDir(), "heed.toml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return heed.LoadConfig(path)
	}
	cfg := must(load("x = ['x']\ny = ['y']\nmodel = 'cnp'\npreset = 'released'\ntime = '90s'\ncontext_size = '3:5'\ntarget_size = 4\n" +
		"[network]\nwidth = 16\n[optimiser]\nrate = 1\n"))
	if cfg.Time != 90*time.Second || cfg.ContextSize != (heed.Range{Min: 3, Max: 5}) || cfg.TargetSize != (heed.Range{Min: 4, Max: 4}) {
		t.Errorf("the settings are %+v", cfg)
	}
	cfg.Model, cfg.Time, cfg.Steps = "npsa", 0, 1
	d := must(heed.TrainFloats(t.Context(), sines(1, 4, 10), cfg)).Describe()
	if n := d.Members[0].Network; n.Width != 16 || n.Heads != 8 || !n.SoftmaxOverHeads || d.Training.Optimiser.Rate != 1 || d.Training.Optimiser.Warmup == 0 {
		t.Errorf("it trained %+v with %+v", n, d.Training)
	}

	for text, want := range map[string]string{
		"stepz = 1":              "line 1: no setting is called stepz",
		"[network]\nwidht = 1":   "line 2: no setting is called network.widht",
		"steps = 'many'":         "line 1",
		"time = 'soon'":          "such as 90s",
		"context_size = '9:3'":   "rising range",
		"checkpoint = 'nowhere'": "no setting is called checkpoint",
	} {
		_, err := load(text)
		if wantError(t, err, want); !errors.Is(err, heed.ErrUsage) {
			t.Errorf("%v is not wrong usage", err)
		}
	}
}

// Every later version must open this file and give the same predictions.
func TestFormat1(t *testing.T) {
	const model, predictions = "testdata/format1.heed", "testdata/format1.csv"
	m, err := heed.Load(model)
	if err != nil {
		t.Fatal(err)
	}
	got, _ := predictTable(t, m, csv(plantSeen), csv(plantAt+"b,3,sand,4\n"), heed.PredictOptions{})
	same(t, got, must(table.Read(predictions)), got.Names()[4:]...)

	resaved := must(heed.LoadFrom(bytes.NewReader(encoded(m))))
	again, _ := predictTable(t, resaved, csv(plantSeen), csv(plantAt+"b,3,sand,4\n"), heed.PredictOptions{})
	if same(t, again, got, got.Names()[4:]...); m.Describe().FormatVersion != 1 || resaved.Describe().FormatVersion != 2 {
		t.Errorf("the formats are %d and %d", m.Describe().FormatVersion, resaved.Describe().FormatVersion)
	}
}

func TestAnotherModuleCanTrain(t *testing.T) {
	dir := t.TempDir()
	module := strings.Replace(string(must(os.ReadFile("go.mod"))), "module github.com/heed-np/heed", "module example.com/user", 1)
	for name, text := range map[string]string{
		"go.mod": module + "\nrequire github.com/heed-np/heed v0.0.0\nreplace github.com/heed-np/heed => \"" + filepath.ToSlash(must(os.Getwd())) + "\"\n",
		"go.sum": string(must(os.ReadFile("go.sum"))),
		"main.go": `package main

import (
	"context"
	"fmt"

	"github.com/heed-np/heed"
)

func main() {
	tasks := []heed.Points{{X: []float64{1, 2}, Y: []float64{1, 2}}, {X: []float64{1, 2}, Y: []float64{2, 4}}}
	m, err := heed.TrainFloats(context.Background(), tasks, heed.Config{Steps: 2, Network: func(n *heed.Network) { n.Width = 16 }})
	if err != nil {
		panic(err)
	}
	fmt.Print(m.Describe().Members[0].Network.Width)
}
`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	run := exec.Command("go", "run", ".")
	run.Dir, run.Env = dir, append(os.Environ(), "GOWORK=off")
	if out, err := run.CombinedOutput(); err != nil || !strings.HasSuffix(string(out), "16") {
		t.Errorf("%v: %s", err, out)
	}
}

func TestLibraryLeavesOutTheCommandsDependencies(t *testing.T) {
	imports := string(must(exec.Command("go", "list", "-deps", ".").Output()))
	for _, heavy := range []string{"cobra", "prometheus", "gonum.org/v1/plot"} {
		if strings.Contains(imports, heavy) {
			t.Errorf("package heed imports %s", heavy)
		}
	}
}

func TestEveryModelTrainsAtTheEdgesOfItsSettings(t *testing.T) {
	for _, name := range heed.Models() {
		cfg := brief()
		cfg.Model, cfg.Steps = name, 2
		cfg.Network = func(n *heed.Network) {
			n.Width, n.Heads, n.Layers, n.Draws = 1, 1, 1, 1
			n.Weibull, n.SigmaFloor, n.KeyPrior = 0, 0, false
		}
		m := must(heed.TrainFloats(t.Context(), sines(1, 3, 5), cfg))
		if sd := predictFloats(m, sineX, sineY, sineAt)[0].StdDev(); !(sd > 0) {
			t.Errorf("%s predicts a deviation of %v", name, sd)
		}
	}
}
