package serve

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/table"
)

// tools has tasks of which few last long, as those of the demo do.
var tools = sync.OnceValue(func() *heed.Model {
	rng, text := rand.New(rand.NewPCG(5, 6)), "unit,cycle,load,wear\n"
	for unit := range 30 {
		level := 0.1 * rng.Float64()
		for cycle := range 20 + 30*(unit/27) {
			text += fmt.Sprintf("%d,%d,%d,%.4f\n", unit, cycle+1, 60+unit, level+0.1+0.01*float64(cycle)+0.01*rng.NormFloat64())
		}
	}
	return must(heed.Train(context.Background(), csv(text), heed.Config{
		Task: []string{"unit"}, X: []string{"cycle", "load"}, Y: []string{"wear"}, Forecast: "cycle", Model: "mixed", Steps: 40, Ensemble: 1,
	}))
})

func predictions(t *testing.T, m *heed.Model, seen, at string) *table.Table {
	rows, _, err := m.Predict(t.Context(), csv(seen), csv(at), heed.PredictOptions{})
	return must(rows, err)
}

// awaitMedian waits for the page to give the median of a table's first row, to two or more of its digits.
func (b tab) awaitMedian(y string, rows *table.Table) {
	b.Helper()
	median := must(rows.Column(y + "_q0.5")).Text(0)
	b.await(fmt.Sprintf(`{ const [, shown, decimals] = /%s is about (-?\d+\.(\d+))/.exec(answer.innerText) ?? [];
		%s && decimals?.length >= 2 && shown === (%s).toFixed(decimals.length) }`, y, settled, median))
}

func TestEditingAndUndo(t *testing.T) {
	b := openModel(t, tools())
	b.awaitText("#answer", "no readings yet")
	b.awaitCount("#warnings li", 0)

	b.paste(cell("cycle", 1), "3\t0.12")
	b.awaitRows("3|0.12")
	b.enter(cell("cycle", 2), "4\t0,13\r120\t0.21\r")
	b.awaitRows("3|0.12 4|0.13 120|0.21")
	b.awaitCount(".reading", 3)
	b.awaitText("#odd", "Row 3: cycle is 120")
	b.enter(cell("cycle", 3), "12")
	b.enter("#constants input", "70")
	b.enter("#point input", "15")
	want := predictions(t, tools(), "cycle,load,wear\n3,70,0.12\n4,70,0.13\n12,70,0.21\n", "cycle,load\n15,70\n")
	b.awaitMedian("wear", want)
	b.awaitCount("#odd li", 0)

	b.doubleClick(b.place(`[aria-label="Remove row 1"]`, 0, 0.5, 0.5))
	b.awaitRows("4|0.13 12|0.21")
	b.click("#undo")
	b.awaitRows("3|0.12 4|0.13 12|0.21")
	b.click("#clear")
	b.awaitCount(".reading", 0)
	b.click("#undo")
	b.awaitCount(".reading", 3)

	// A column with a gap and decimal commas lands on the rows that it was beside.
	b.paste(cell("wear", 1), "0,11\r\n\r\n0,2\r\n")
	b.awaitRows("3|0.11 4| 12|0.2")
	b.click("#undo")
	b.click("#redo")
	b.awaitRows("3|0.11 4| 12|0.2")
	b.click("#undo")

	for _, leave := range []chromedp.Action[chromedp.Void]{chromedp.Reload(), chromedp.Steps(chromedp.Navigate(b.server.URL+"/healthz"), chromedp.Evaluate[chromedp.Void]("history.back()"))} {
		b.do(leave)
		b.awaitRows("3|0.12 4|0.13 12|0.21")
		b.awaitMedian("wear", want)
	}
	b.checkSound()
}

func TestThePageUsesWhatItShows(t *testing.T) {
	b := openModel(t, tools())
	b.enter(cell("cycle", 1), "3\t0.1x\r")
	b.awaitText("#error", `^Row 1, wear: "0.1x" is not a number`)
	b.awaitCount(cell("wear", 1)+`[aria-invalid="true"]`, 1)
	b.awaitText("#stale", "out of date")
	b.enter(cell("wear", 1), "0.3")
	b.enter("#constants input", kb.Backspace)
	b.awaitText("#warnings", `"load".* gap`)
	b.awaitMedian("wear", predictions(t, tools(), "cycle,load,wear\n3,,0.3\n", "cycle,load\n4,\n"))

	b.enter("#from", "30\t10")
	b.awaitText("#error", "^To: it must come after From")
	b.enter("#to", "50")
	b.awaitText("#chart", `^wear.*\b30\b.*\b50\b`)
	b.awaitText("#key", "off the chart: 1")
	b.awaitText("#warnings", "under a fifth")
	b.checkSound()
}

func TestClicksOnTheChart(t *testing.T) {
	b := openModel(t, tools())
	b.paste("body", "1\t0.12\n1.5\t0.12\n2\t0.12\n")
	b.awaitCount(".reading", 3)
	b.do(chromedp.MouseClickXY(b.place(".band", 0, 1, 0.2)))
	b.awaitText("#answer", "At cycle 20, from 3 readings")

	b.choose("#click", "edit")
	b.await(settled)
	b.do(chromedp.TapXY(b.place(".reading", 1, 0.5, 0.5)))
	b.awaitRows("1|0.12 2|0.12")
	b.doubleClick(b.place(".band", 0, 0.6, 0.4))
	b.awaitCount(".reading", 3)
	b.click("#curves")
	b.awaitCount(".curve", 8)
	b.checkSound()
}

func TestCrossingAndWhy(t *testing.T) {
	b, seen := openModel(t, tools()), "cycle,load,wear\n1,70,0.15\n2,70,0.16\n3,70,0.17\n"
	b.paste("body", seen)
	b.awaitCount(".reading", 3)
	b.enter("#limit", "0,22")
	when, _, err := tools().When(t.Context(), csv(seen), heed.WhenOptions{Above: map[string]float64{"": 0.22}})
	b.awaitText("#when", "wear should first go above 0.22 at about cycle "+must(must(when, err).Column("cycle_q0.5")).Text(0)+` \(`)

	parts, _, err := tools().Explain(t.Context(), csv(seen), csv("cycle,load\n4,70\n"), heed.ExplainOptions{})
	want := must(strconv.ParseFloat(must(must(parts, err).Column("wear_from_cycle")).Text(0), 64))
	found := regexp.MustCompile(`cycle = 4\s+−0\.(\d+)`).FindStringSubmatch(value[string](b, "why.innerText"))
	if found == nil || "-0."+found[1] != strconv.FormatFloat(want, 'f', len(found[1]), 64) {
		t.Errorf("the part of cycle is %v, but the page says\n%s", want, value[string](b, "why.innerText"))
	}
}

func TestThePageForecastsPastTheEndOfTraining(t *testing.T) {
	b, seen := openModel(t, growth()), "day,soil,height\n2024-03-10,7,5\n2024-03-11,7,5.25\n2024-03-12,7,5.5\n"
	b.paste("body", seen)
	b.awaitMedian("height", predictions(t, growth(), seen, "day,soil\n2024-03-13,7\n"))
	b.checkSound()
}

func TestImportAndExport(t *testing.T) {
	b := openModel(t, growth())
	b.upload("#file", "day,tall\n2024-03-01,1\n")
	b.awaitText("#error", `no column is named "height"`)

	const file = "Height;note;PLANT;soil;day\n3,5;x;=1+1;<img src=x>;01/03/2024\n3,75;;=1+1;<img src=x>;02/03/2024\n8;;007;7;01/03/2024\n"
	b.upload("#file", file)
	b.awaitText("#error", "day and month")
	b.await("reading.open")
	b.choose(`[name="date_order"]`, "dmy")
	b.upload("#file", file)
	b.awaitText("#done", "3 rows of 2 tasks")
	b.awaitRows("2024-03-01|3.5 2024-03-02|3.75")
	b.checkSound()

	const readings = "plant,day,soil,height\n'=1+1,2024-03-01,<img src=x>,3.5\n'=1+1,2024-03-02,<img src=x>,3.75\n007,2024-03-01,7,8\n"
	if got := b.download("readings.csv", func() { b.click("#save-readings") }); got != readings {
		t.Errorf("the readings are saved as\n%s", got)
	}
	want := predictions(t, growth(), readings, "plant,day,soil\n007,2024-03-09,7\n'=1+1,2024-03-05,<img src=x>\n")
	got := b.download("predictions.csv", func() { b.upload("#targets", "plant,day\n007,2024-03-09\n=1+1,2024-03-05\n") })
	if got != string(must(encodeFile(want.Columns(), "csv"))) {
		t.Errorf("the file's predictions are\n%s", got)
	}

	b.choose("#task", `["007"]`)
	b.awaitRows("2024-03-01|8")
	b.choose("#format", "xlsx")
	chart := csv(b.download("predictions.xlsx", func() { b.click("#save-predictions") }))
	if plant, n := must(chart.Column("plant")).Text(0), must(chart.Column("height_n")).Text(0); chart.Len() < 5 || plant != "007" || n != "1" {
		t.Errorf("the chart's %d predictions are of %s, from %s readings", chart.Len(), plant, n)
	}
}

func TestATroubledServerIsInView(t *testing.T) {
	var paused sync.RWMutex
	var current atomic.Pointer[Server]
	current.Store(must(New(tools(), Options{Token: "sesame"})))
	b := openTab(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		paused.RLock()
		defer paused.RUnlock()
		current.Load().ServeHTTP(w, r)
	}))
	awaitTrouble := func(cycle, message string) {
		t.Helper()
		b.enter("#point input", cycle)
		b.run("scrollTo(0, 1e4)")
		b.awaitText("#error", message)
		b.await(`error.getBoundingClientRect().top >= 0 && error.getBoundingClientRect().bottom < innerHeight`)
		b.await(`stale.checkVisibility() && getComputedStyle(answer).opacity < 1`)
	}
	b.awaitText("#error", "^Enter the server's token")
	b.do(chromedp.KeyEvent("open\r"))
	b.awaitText("#error", "That token is wrong")
	b.enter("#token", "sesame\r")
	b.awaitText("#answer", "no readings yet")

	current.Store(must(New(tools(), Options{Token: "barley"})))
	awaitTrouble("5", "That token is wrong")
	b.enter("#token", "barley\r")
	b.awaitText("#answer", "At cycle 5,")

	func() {
		paused.Lock()
		defer paused.Unlock()
		awaitTrouble("6", "slow or paused")
	}()
	b.awaitText("#answer", "At cycle 6,")
	b.await("notice.hidden && stale.hidden")

	b.server.Close()
	awaitTrouble("7", "The server does not answer")
	b.awaitText("#retry", "Try again")
}

func TestKeyboardAloneInTheDark(t *testing.T) {
	b := openModel(t, tools())
	keys := func(text string, held ...chromedp.Modifier) {
		b.do(chromedp.KeyEvent(text, chromedp.KeyModifiers(held...)))
	}
	keys(strings.Repeat("\t", 6) + "1\r0.1\r2\r0.2\r" + kb.ArrowUp + "25")
	b.awaitRows("1|0.1 25|0.2")
	keys("z", kb.ModifierCtrl)
	b.awaitRows("1|0.1 2|0.2")
	keys("\t\t\r") // on the row's button
	b.awaitRows("1|0.1")
	keys("3")
	b.awaitRows("1|0.1 3|")

	for scheme, sign := range map[string]int{"light": -1, "dark": 1} {
		must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}))
		b.await(fmt.Sprintf(`{
			const light = colour => colour.match(/\d+/g).slice(0, 3).reduce((sum, v, i) => sum + [0.2126, 0.7152, 0.0722][i] * (v / 255) ** 2.2, 0.05);
			const style = selector => getComputedStyle(document.querySelector(selector));
			[style("#answer").color, style(".hint").color, style("#sheet input").color, style("#chart text").fill, style(".median").stroke, style(".reading").fill]
				.every(colour => (light(colour) / light(style("body").backgroundColor)) ** %d >= 4.5) }`, sign))
	}
}
