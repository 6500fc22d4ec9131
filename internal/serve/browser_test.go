package serve

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/browsertest"
)

// A tab is a page in headless Chromium, on a phone's screen.
type tab struct {
	*testing.T
	ctx    context.Context
	server *httptest.Server
}

func openTab(t *testing.T, handler http.Handler) tab {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return tab{T: t, ctx: browsertest.Open(t, server.URL), server: server}
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

func value[T any](b tab, expression string) T {
	return must(chromedp.Run(b.ctx, chromedp.Evaluate[T](expression)))
}

func (b tab) await(condition string) {
	b.Helper()
	for start := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](condition)) // which fails while a page loads
		if holds {
			return
		} else if time.Since(start) > 30*time.Second {
			b.Fatalf("it never held (%v) that %s; the page says:\n%s", err, condition, value[string](b, "document.body.innerText"))
		}
	}
}

// settled holds once the page shows the outcome of all that has been entered.
const settled = `results.ariaBusy === "false"`

func openModel(t *testing.T, m *heed.Model) tab {
	b := openTab(t, must(New(m, Options{})))
	b.await(settled)
	return b
}

func quoted(text string) string { return string(must(json.Marshal(text))) }

func node(selector string) string { return "document.querySelector(" + quoted(selector) + ")" }

func (b tab) run(script string) { value[any](b, script+"; null") }

func (b tab) awaitCount(selector string, count int) {
	b.Helper()
	b.await(fmt.Sprintf("%s && document.querySelectorAll(%s).length === %d", settled, quoted(selector), count))
}

// awaitText waits for an element to show text that matches a regular expression.
func (b tab) awaitText(selector, pattern string) {
	b.Helper()
	b.await(fmt.Sprintf("%[1]s.checkVisibility() && new RegExp(%s, 's').test(%[1]s.innerText)", node(selector), quoted(pattern)))
}

// awaitRows waits for the table to hold some cells, with bars between them and a space after each row.
func (b tab) awaitRows(rows string) {
	b.Helper()
	b.await(settled + ` && [...sheet.querySelectorAll("tbody tr")].slice(0, -1).map(row =>
		[...row.querySelectorAll("input")].map(input => input.value).join("|")).join(" ") === ` + quoted(rows))
}

func cell(column string, row int) string {
	return fmt.Sprintf(`[aria-label="%s, row %d"]`, column, row)
}

func (b tab) click(selector string) { b.do(chromedp.Click(chromedp.CSS(selector))) }

// enter types some keys over what a field holds.
func (b tab) enter(selector, keys string) {
	b.run(node(selector) + ".focus(); document.activeElement.select()")
	b.do(chromedp.KeyEvent(keys))
}

func (b tab) choose(selector, option string) {
	b.run(fmt.Sprintf(`%[1]s.value = %s; %[1]s.dispatchEvent(new Event("input"))`, node(selector), quoted(option)))
}

func (b tab) paste(selector, text string) {
	b.run(`{ const clipboardData = new DataTransfer(); clipboardData.setData("text/plain", ` + quoted(text) + `); ` +
		node(selector) + `.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true, cancelable: true})) }`)
}

func (b tab) upload(selector, text string) {
	path := filepath.Join(b.TempDir(), "mine.csv")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		b.Fatal(err)
	}
	b.do(chromedp.SetUploadFiles(chromedp.CSS(selector), []string{path}))
}

// download returns the file that some steps save.
func (b tab) download(name string, steps func()) string {
	b.Helper()
	dir := b.TempDir()
	must(chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: dir}))
	steps()
	for start := time.Now(); time.Since(start) < 30*time.Second; time.Sleep(20 * time.Millisecond) {
		if text, _ := os.ReadFile(filepath.Join(dir, name)); len(text) > 0 {
			return string(text)
		}
	}
	b.Fatalf("%s was never saved; the page says:\n%s", name, value[string](b, "document.body.innerText"))
	return ""
}

// place scrolls to the n-th of some elements, and returns the pixel that lies some shares across and down it.
func (b tab) place(selector string, n int, across, down float64) (x, y float64) {
	at := value[[2]float64](b, fmt.Sprintf(`{ const node = document.querySelectorAll(%s)[%d]; node.scrollIntoView({block: "center"});
		const box = node.getBoundingClientRect(); [box.left + %g * box.width, box.top + %g * box.height] }`, quoted(selector), n, across, down))
	return at[0], at[1]
}

func (b tab) doubleClick(x, y float64) {
	b.do(chromedp.MouseClickXY(x, y), chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
}

// checkSound looks for faults that no state of the page may have.
func (b tab) checkSound() {
	b.Helper()
	b.await(settled)
	for fault, test := range map[string]string{
		"scrolls sideways":       `document.documentElement.scrollWidth > 360`,
		"made markup of a label": `document.querySelector("img, b") !== null`,
		"asked another host":     `performance.getEntriesByType("resource").some(r => !r.name.startsWith(location.origin))`,
		"shows a fault":          `!notice.hidden`,
		"shows no number":        `/NaN|undefined|Infinity/.test(app.innerHTML)`,
		"clips the chart's text": `[...chart.querySelectorAll("text")].some(t => t.getBBox().x < -1 || t.getBBox().x + t.getBBox().width > chart.clientWidth + 1)`,
		"has a nameless control": `[...app.querySelectorAll("input, select, button")].some(c => c.checkVisibility() && !c.ariaLabel && !c.labels.length && !c.textContent)`,
	} {
		if value[bool](b, test) {
			b.Errorf("the page %s:\n%s", fault, value[string](b, "document.body.innerText"))
		}
	}
}
