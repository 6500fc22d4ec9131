package simulate

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

func TestFamiliesDrawWholeTables(t *testing.T) {
	for _, name := range Names() {
		f, err := Find(name)
		if err != nil || f.Description == "" || f.Tasks < 1 || len(f.Task()) != 1 || len(f.X()) == 0 || len(f.Y()) == 0 {
			t.Fatalf("%s: %+v (%v)", name, f, err)
		}
		columns := f.Draw(seeded(1), 7)
		if len(columns) != len(f.Columns) || f.Columns[0].Text(columns[0][0]) != "7" {
			t.Fatalf("%s: drew %v", name, columns)
		}
		for c, values := range columns {
			column := f.Columns[c]
			if len(values) != len(columns[0]) || len(values) < 30 {
				t.Errorf("%s: %s has %d rows", name, column.Name, len(values))
			}
			for _, v := range values {
				if math.IsInf(v, 0) || column.Text(v) == "" && name != "correlated" && name != "dosing" {
					t.Errorf("%s: %s holds %g", name, column.Name, v)
				}
			}
			if column.Name == f.Forecast() && !slices.IsSorted(values) {
				t.Errorf("%s: %s is not in order", name, column.Name)
			}
		}
		if drawn := fmt.Sprint(columns); drawn != fmt.Sprint(f.Draw(seeded(1), 7)) || drawn == fmt.Sprint(f.Draw(seeded(2), 7)) {
			t.Errorf("%s: the seed does not decide the rows", name)
		}
	}
	if _, err := Find("ware"); err == nil || !strings.Contains(err.Error(), "wear") {
		t.Errorf("an unknown family gave %v", err)
	}
}

func TestRolesAndText(t *testing.T) {
	f, date := wearFamily, sitesFamily.Columns[1]
	got := fmt.Sprintln(f.Task(), f.X(), f.Y(), f.Forecast(), f.Columns[2].Text(1), f.Columns[4].Text(0.25), date.Text(86400))
	if want := "[unit] [cycle material load] [wear] cycle carbide 0.25 1970-01-02\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// Over many runs, each kind of event must happen as often as its rate, integrated over time, says.
func TestGillespieKeepsItsRates(t *testing.T) {
	rng := seeded(2)
	counts, expected := map[[2]float64]float64{}, map[[2]float64]float64{}
	for range 10 {
		run := gillespie(rng)
		if last := run[len(run)-1]; len(run) != 20000 && last.predators*last.prey != 0 {
			t.Errorf("stopped after %d events at %+v", len(run), last)
		}
		near(t, "first predators", run[0].predators, 50, 6)
		near(t, "first prey", run[0].prey, 100, 6)
		for i, next := range run[1:] {
			x, y, wait := run[i].predators, run[i].prey, next.time-run[i].time
			counts[[2]float64{next.predators - x, next.prey - y}]++
			expected[[2]float64{1, 0}] += wait * 0.01 * x * y
			expected[[2]float64{-1, 0}] += wait * 0.5 * x
			expected[[2]float64{0, 1}] += wait * y
			expected[[2]float64{0, -1}] += wait * 0.01 * x * y
		}
	}
	for change, count := range counts {
		near(t, fmt.Sprint("events ", change), count, expected[change], 4*math.Sqrt(count))
	}
}

func TestPredatorPreyNoise(t *testing.T) {
	var ratios []float64
	for seed := range uint64(100) {
		clean, noisy := PredatorPrey(seeded(seed), 40, false), PredatorPrey(seeded(seed), 40, true)
		if len(clean.Time) != 40 || !slices.IsSorted(clean.Time) || !slices.Equal(clean.Time, noisy.Time) {
			t.Fatalf("times %v and %v", clean.Time, noisy.Time)
		}
		for i, at := range clean.Time {
			sd := 100 * math.Sqrt(PeriodicNoise(at, at))
			ratios = append(ratios, (noisy.Predators[i]-clean.Predators[i])/sd, (noisy.Prey[i]-clean.Prey[i])/sd)
		}
	}
	near(t, "standardised noise", stat.StdDev(ratios, nil), 1, 0.08)
}

func TestSines(t *testing.T) {
	rng := seeded(3)
	var amplitudes, phases, noises []float64
	for range 300 {
		x, y := Sine(rng, 200)
		basis := mat.NewDense(len(x), 2, nil)
		for i := range x {
			basis.SetRow(i, []float64{math.Sin(x[i]), math.Cos(x[i])})
		}
		var c, fit mat.VecDense
		if err := c.SolveVec(basis, mat.NewVecDense(len(y), y)); err != nil {
			t.Fatal(err)
		}
		fit.MulVec(basis, &c)
		amplitudes, phases = append(amplitudes, c.Norm(2)), append(phases, math.Atan2(c.AtVec(1), c.AtVec(0)))
		noises = append(noises, floats.Distance(y, fit.RawVector().Data, 2)/math.Sqrt(198))
	}
	near(t, "least amplitude", floats.Min(amplitudes), 0.5, 0.05)
	near(t, "greatest amplitude", floats.Max(amplitudes), 2, 0.05)
	near(t, "spread of the phase", stat.StdDev(phases, nil), math.Pi/math.Sqrt(3), 0.15)
	near(t, "noise", stat.Mean(noises, nil), SineNoise, 0.002)
}

func TestCorrelatedOutputsHaveGaps(t *testing.T) {
	rng := seeded(4)
	var a, b []float64
	for range 500 {
		_, first, second := Correlated(rng, 30)
		for i := range first {
			if !math.IsNaN(first[i] + second[i]) {
				a, b = append(a, first[i]), append(b, second[i])
			}
		}
	}
	near(t, "share of whole rows", float64(len(a))/(500*30), 0.6*0.6, 0.015)
	near(t, "correlation", stat.Correlation(a, b, nil), 0.95, 0.01)
}

func TestWearGrowsAtEachUnitsOwnRate(t *testing.T) {
	rng := seeded(5)
	var noise, loads, early, late []float64
	for range 500 {
		u := Wear(rng)
		if !slices.IsSorted(u.Level) || floats.Min(u.Reading) <= 0 || floats.Max(u.Level) > 5 {
			t.Fatalf("implausible unit %+v", u)
		}
		noise = append(noise, floats.SubTo(make([]float64, len(u.Level)), u.Reading, u.Level)...)
		loads, early, late = append(loads, u.Load), append(early, u.Level[14]-u.Level[0]), append(late, u.Level[29]-u.Level[15])
	}
	near(t, "reading noise", stat.StdDev(noise, nil), WearNoise, 0.0003)
	if byLoad, byPast := stat.Correlation(loads, late, nil), stat.Correlation(early, late, nil); byLoad < 0.3 || byPast < byLoad+0.2 {
		t.Errorf("later wear correlates %.2f with load and %.2f with earlier wear", byLoad, byPast)
	}
}

func TestLevelsFollowDosesAndCreatinine(t *testing.T) {
	rng, censored := seeded(8), 0.0
	var doses, creatinines, levels []float64
	for range 500 {
		first := dosingFamily.Draw(rng, 0) // its rows are a dose, a test and a level
		doses, creatinines, levels = append(doses, first[3][0]), append(creatinines, first[4][1]), append(levels, first[5][2])
		if dosingFamily.Columns[5].Text(first[5][2]) == "<2" {
			censored++
		}
	}
	if byDose, byTest := stat.Correlation(doses, levels, nil), stat.Correlation(creatinines, levels, nil); !(byDose > 0.5 && byTest > 0.1) {
		t.Errorf("the first level correlates %.2f with the dose and %.2f with creatinine", byDose, byTest)
	}
	near(t, "share of first levels that are censored", censored/500, 0.3, 0.1)
}

func TestTuningOptimaDiffer(t *testing.T) {
	rng, optima := seeded(6), map[int]bool{}
	for range 100 {
		yields := tuningFamily.Draw(rng, 0)[3]
		if least, most := floats.Min(yields), floats.Max(yields); least < 0 || most > 100 || most < least+20 {
			t.Fatalf("yields from %g to %g", least, most)
		}
		optima[floats.MaxIdx(yields)] = true
	}
	if len(optima) < 30 {
		t.Errorf("100 reactions have only %d best settings", len(optima))
	}
}

func TestSitesHaveSeasons(t *testing.T) {
	rng := seeded(7)
	var sundayDrop, autumnRise []float64
	for range 300 {
		columns := sitesFamily.Draw(rng, 0)
		dates, office, energy := columns[1], columns[2][0] == 0, columns[3]
		for i := 7; i < len(dates); i++ {
			day := time.Unix(int64(dates[i]), 0).UTC()
			if office && day.Weekday() == time.Sunday {
				sundayDrop = append(sundayDrop, math.Log(energy[i]/energy[i-4]))
			}
			if day.Month() == time.October {
				autumnRise = append(autumnRise, math.Log(energy[i]/energy[i-7]))
			}
		}
	}
	near(t, "an office's Sunday against its Wednesday", stat.Mean(sundayDrop, nil), -0.55, 0.05)
	near(t, "a week's rise in October", stat.Mean(autumnRise, nil), 0.25*2*math.Pi*7/365, 0.01)
}
