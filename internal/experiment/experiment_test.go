package experiment

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/heed-np/heed/internal/picture"
	"github.com/heed-np/heed/table"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeLines(t *testing.T, path string, n int, line func(i int) string) {
	must(t, os.WriteFile(path, []byte(strings.Join(repeat(n, line), "\n")+"\n"), 0o600))
}

func inventPelts(t *testing.T, dir string) {
	writeLines(t, filepath.Join(dir, "LynxHare.txt"), 91, func(i int) string {
		return fmt.Sprintf("%d %.2f %.2f ", 1845+i, 50+40*math.Sin(float64(i)), 30+20*math.Cos(float64(i)))
	})
}

func inventRatings(t *testing.T, dir string) {
	writeLines(t, filepath.Join(dir, "u.user"), 15, func(i int) string { return fmt.Sprintf("%d|%d|%c|job%d|0123", i+1, 20+i, "MF"[i%2], i%3) })
	writeLines(t, filepath.Join(dir, "u.item"), 20, func(i int) string {
		return fmt.Sprintf("%d|Caf\xe9, The|||%s|%d", i+1, strings.Repeat("|0", 18), i%2)
	})
	rating := func(user, film int) string {
		return fmt.Sprintf("%d\t%d\t%d\t%d", user, film, 1+(user+film)%5, 880e6+user*film*1000)
	}
	writeLines(t, filepath.Join(dir, "u1.base"), 15*16, func(i int) string { return rating(1+i/16, 1+i%16) })
	writeLines(t, filepath.Join(dir, "u1.test"), 10*4, func(i int) string { return rating(1+i/4, 17+i%4) })
}

func inventPictures(t *testing.T, dir string) {
	for _, part := range []string{"train", "test"} {
		must(t, os.Mkdir(filepath.Join(dir, part), 0o700))
		for i := range 4 {
			p := image.NewGray(image.Rect(0, 0, 8, 8))
			copy(p.Pix, repeat(64, func(pixel int) uint8 { return uint8(40*i + pixel) }))
			must(t, picture.Save(filepath.Join(dir, part, fmt.Sprint(i, ".png")), p))
		}
	}
}

// tiny returns options that train one cheap model for a moment, on invented data.
func tiny(t *testing.T, invent func(*testing.T, string)) *Options {
	o := &Options{Dir: t.TempDir(), Size: Quick, Models: []string{"cnp"}, Steps: 3, Threads: 1}
	if invent != nil {
		o.Data = t.TempDir()
		invent(t, o.Data)
	}
	return o
}

// figures runs an experiment and returns results.csv's values by "model,setting,metric".
func figures(t *testing.T, e *Experiment, o *Options) map[string]float64 {
	t.Helper()
	_, err := e.Run(t.Context(), o)
	must(t, err)
	results, err := table.Read(filepath.Join(o.Dir, resultsFile))
	must(t, err)
	if header := strings.Join(results.Names(), ","); header != "model,setting,metric,value,stderr" {
		t.Fatalf("the header is %s", header)
	}
	c := results.Columns()
	values, err := c[3].Floats(table.Format{Kind: table.Number})
	must(t, err)
	found := map[string]float64{}
	for row, v := range values {
		if math.IsNaN(v) || c[4].Text(row) == "" {
			t.Errorf("row %d lacks a number", row)
		}
		found[c[0].Text(row)+","+c[1].Text(row)+","+c[2].Text(row)] = v
	}
	return found
}

func TestEveryExperimentRuns(t *testing.T) {
	for _, c := range []struct {
		*Experiment
		invent          func(*testing.T, string)
		model, training string
		figure, file    string
	}{
		{&gp, nil, "cnp", "noisy", "noisy/periodic,context_loglik", "figures/cnp.noisy.png"},
		{&ablation, nil, "npsa-k3", "noisy", "noisy/rbf,attention_kl_to_prior", "figures/npsa-k3.noisy.attention.png"},
		{&gpBenchmark, nil, "cnp", "rbf", "rbf/matern,bayes_gap", markdownFile},
		{&predatorPrey, inventPelts, "cnp", "clean", "clean/hare-lynx,heldout_loglik", "figures/cnp.clean.png"},
		{&images, inventPictures, "cnp", "paper", "paper/context-500,all_loglik", "figures/cnp.paper.png"},
		{&images, inventPictures, "cnp", "public", "public/context-3-196,heldout_loglik", "figures/cnp.public.png"},
		{&movieLens, inventRatings, "cnp", "u1", "u1/test,heldout_rmse", "test.csv"},
		{&movieLens, inventRatings, "cnp", "new-users", "new-users/context-10,heldout_rmse", "train.csv"},
	} {
		t.Run(c.Name+" "+c.training, func(t *testing.T) {
			t.Parallel()
			o := tiny(t, c.invent)
			o.Models, o.Trainings = []string{c.model}, []string{c.training}
			if found := figures(t, c.Experiment, o); found[c.model+","+c.figure] == 0 {
				t.Errorf("%s is not among %v", c.figure, found)
			}
			_, err := os.Stat(filepath.Join(o.Dir, c.file))
			must(t, err)
		})
	}
}

func TestValidationReadsNoTestSet(t *testing.T) {
	for _, c := range []struct {
		*Experiment
		invent  func(*testing.T, string)
		testSet string
	}{{&predatorPrey, inventPelts, "LynxHare.txt"}, {&images, inventPictures, "test"}, {&movieLens, inventRatings, "u1.test"}} {
		o := tiny(t, c.invent)
		must(t, os.RemoveAll(filepath.Join(o.Data, c.testSet)))
		if _, err := c.plan(o); err == nil || !strings.Contains(err.Error(), c.testSet) {
			t.Errorf("%s without %s: %v", c.Name, c.testSet, err)
		}
		o.Validate = true
		trainings, err := c.plan(o)
		must(t, err)
		for _, test := range trainings[1].tests() {
			if !strings.HasPrefix(test.name, "validation-") || len(test.episodes) == 0 {
				t.Errorf("%s has the test %s of %d episodes", c.Name, test.name, len(test.episodes))
			}
		}
	}
}

func TestEveryExperimentListsModelsThatExist(t *testing.T) {
	for e, invent := range map[*Experiment]func(*testing.T, string){
		&gp: nil, &ablation: nil, &gpBenchmark: nil, &predatorPrey: nil, &images: inventPictures, &movieLens: inventRatings,
	} {
		o := tiny(t, invent)
		trainings, err := e.plan(o)
		must(t, err)
		for i, training := range trainings {
			if training.name != e.Trainings[i] {
				t.Errorf("%s lists the training %s and plans %s", e.Name, e.Trainings[i], training.name)
			}
			for _, name := range slices.Concat(training.models, training.repeated) {
				_, _, err := training.settings(name, o)
				must(t, err)
			}
		}
	}
}

// interrupt starts movielens in a new folder, and stops it half way.
func interrupt(t *testing.T, o *Options) {
	t.Helper()
	o.Dir = t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	o.Progress = func(done float64) {
		if done >= 0.5 {
			cancel()
		}
	}
	if _, err := movieLens.Run(ctx, o); !errors.Is(err, context.Canceled) {
		t.Fatalf("an interrupted run returns %v", err)
	}
}

func TestRunsAreKeptAndResumed(t *testing.T) {
	t.Parallel()
	const figure = "cnp,u1/test,heldout_loglik"
	o := tiny(t, inventRatings)
	o.Steps, o.Trainings = 24, []string{"u1"}
	want := figures(t, &movieLens, o)[figure]

	interrupt(t, o)
	least := 1.0
	o.Progress = func(done float64) { least = min(least, done) }
	if got := figures(t, &movieLens, o)[figure]; got != want || least < 0.5 {
		t.Errorf("resumed from %v of the way, the score is %v and not %v", least, got, want)
	}

	var notes []string
	o.Models, o.Note = []string{"cnp", "np"}, func(line string) { notes = append(notes, line) }
	found := figures(t, &movieLens, o)
	if len(notes) != 1 || !strings.HasPrefix(notes[0], "np.") || found[figure] != want || found["np,u1/test,heldout_loglik"] == 0 {
		t.Errorf("adding a model did %q and gave %v", notes, found)
	}
	if left, _ := filepath.Glob(filepath.Join(o.Dir, runsFolder, "*.checkpoint")); left != nil {
		t.Errorf("checkpoints are left: %v", left)
	}

	o.Steps++
	if _, err := movieLens.Run(t.Context(), o); err == nil || !strings.Contains(err.Error(), "another budget") {
		t.Errorf("mixing budgets gives %v", err)
	}
	o.Models, o.Validate = []string{"anp"}, true
	if _, err := movieLens.Run(t.Context(), o); err == nil || !strings.Contains(err.Error(), "another --data") {
		t.Errorf("mixing tests gives %v", err)
	}
	if _, err := gp.Run(t.Context(), &Options{Dir: o.Dir}); err == nil || !strings.Contains(err.Error(), "holds runs of movielens") {
		t.Errorf("mixing experiments gives %v", err)
	}
}

func TestOthersFilesAreNotOverwritten(t *testing.T) {
	var plain bytes.Buffer
	must(t, png.Encode(&plain, image.NewGray(image.Rect(0, 0, 2, 2))))
	for _, c := range []struct {
		*Experiment
		invent     func(*testing.T, string)
		name, text string
	}{
		{&gp, nil, resultsFile, "site,yield\n1,2\n"},
		{&gp, nil, markdownFile, "# gp\n\nMy notes.\n"},
		{&gp, nil, "figures/cnp.clean.png", plain.String()},
		{&gp, nil, "figures/cnp.noisy.attention.png", ""},
		{&movieLens, inventRatings, "train.csv", "user,film,rating\n1,2,3\n"},
	} {
		o := tiny(t, c.invent)
		path := filepath.Join(o.Dir, c.name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(c.text), 0o600))
		if _, err := c.Run(t.Context(), o); err == nil || !strings.Contains(err.Error(), path+" was not written by heed") {
			t.Errorf("with a foreign %s, the error is %v", c.name, err)
		}
		kept, _ := os.ReadFile(path)
		if entries, _ := os.ReadDir(o.Dir); string(kept) != c.text || len(entries) != 1 {
			t.Errorf("%s now holds %q, and the folder %v", c.name, kept, entries)
		}
	}
}

func TestOwnFilesAreOverwritten(t *testing.T) {
	t.Parallel()
	o := tiny(t, nil)
	o.Trainings = []string{"clean"}
	for _, deleted := range [][]string{nil, {runsFolder}, {resultsFile, markdownFile, "runs/cnp.clean.0.json"}} {
		for _, name := range deleted {
			must(t, os.RemoveAll(filepath.Join(o.Dir, name)))
		}
		figures(t, &gp, o)
	}
	for _, name := range []string{resultsFile, markdownFile, "figures/cnp.clean.png"} {
		must(t, os.WriteFile(filepath.Join(o.Dir, name), []byte("mine"), 0o600))
		if _, err := gp.Run(t.Context(), o); err == nil || !strings.Contains(err.Error(), filepath.Base(name)) {
			t.Errorf("with %s replaced, the error is %v", name, err)
		}
		must(t, os.Remove(filepath.Join(o.Dir, name)))
	}
}

// A folder of results carries on only while these fingerprints stay the same. They digest
// the JSON of the settings and of the schema.
func TestFingerprintsStayTheSame(t *testing.T) {
	o := tiny(t, inventRatings)
	o.Models, o.Trainings = []string{"hybrid", "cnp"}, []string{"u1"}
	s := &runner{Options: o, experiment: &movieLens}
	must(t, s.prepare())
	got := fmt.Sprint(repeat(len(s.jobs), func(i int) string { return s.jobs[i].Data + "/" + s.jobs[i].Recipe }))
	if want := "[d02335b13c05/3058647d4fce d02335b13c05/18d781f390e9]"; got != want {
		t.Errorf("the fingerprints are %s and not %s", got, want)
	}
}

func TestACurveSurvivesAnInterruption(t *testing.T) {
	t.Parallel()
	o := tiny(t, inventRatings)
	o.Size, o.Steps, o.Trainings = Long, 24, []string{"u1"}
	curve := func() string {
		last := figures(t, &movieLens, o)["cnp,u1/test,heldout_rmse"]
		text, err := os.ReadFile(filepath.Join(o.Dir, curvesFile))
		must(t, err)
		if points := strings.Count(string(text), ",heldout_rmse,"); points != 12 || !strings.Contains(string(text), fmt.Sprint("heldout_rmse,24,", last)) {
			t.Errorf("the curve should have 12 points and end at %v:\n%s", last, text)
		}
		return string(text)
	}
	want := curve()

	interrupt(t, o)
	if o.Progress = nil; curve() != want {
		t.Error("the resumed run has another curve")
	}
	if left, _ := filepath.Glob(filepath.Join(o.Dir, runsFolder, "*"+curveSuffix)); left != nil {
		t.Errorf("these are left: %v", left)
	}
}

func TestHybridDoubtsAnotherKernel(t *testing.T) {
	t.Parallel()
	o := tiny(t, nil)
	o.Size, o.Models, o.Trainings, o.Steps, o.Seeds, o.Validate = Usual, []string{"hybrid"}, []string{"clean"}, 1200, 1, true
	if got := figures(t, &gp, o)["hybrid,clean/validation-matern,heldout_loglik"]; !(got > -0.5) {
		t.Errorf("trained on RBF functions, it scores %v on Matern ones", got)
	}
}
