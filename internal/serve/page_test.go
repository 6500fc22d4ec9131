package serve

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// A tab is a page in headless Chromium, on a phone's screen.
type tab struct {
	*testing.T
	ctx context.Context
}

func openTab(t *testing.T, handler http.Handler) tab {
	chromium, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("HEED_REQUIRE_SHARED") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("needs chromium on the PATH")
	}
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WSURLReadTimeout(time.Minute))
	ctx, timeUp := context.WithTimeout(context.Background(), 3*time.Minute)
	ctx, quit := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { closeTab(); quit(); timeUp() })
	b := tab{t, ctx}
	b.do(chromedp.EmulateViewport(360, 740), chromedp.Navigate(server.URL))
	return b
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
	for start := time.Now(); !value[bool](b, condition); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > 30*time.Second {
			b.Fatalf("it never held that %s; the page says:\n%s", condition, value[string](b, "document.body.innerText"))
		}
	}
}

func (b tab) awaitCount(selector, count string) {
	b.Helper()
	b.await(`document.querySelectorAll("` + selector + `").length === ` + count)
}

func (b tab) screenshot(name string) {
	if dir := os.Getenv("HEED_SCREENSHOTS"); dir != "" {
		_ = os.WriteFile(filepath.Join(dir, name), must(chromedp.Run(b.ctx, chromedp.FullScreenshot(100))), 0o666)
	}
}

func TestThePageFollowsClicks(t *testing.T) {
	b := openTab(t, must(New(growth(), Options{Token: "sesame"})))
	b.await(`!document.getElementById("login").hidden`)
	b.do(chromedp.SendKeys("#token", "sesame\r"))
	b.awaitCount(".band", "2")

	const band = `(({top, height}) => [top + height / 2, height])(document.querySelector(".band").getBoundingClientRect())`
	before := value[[2]float64](b, band)
	at := value[[2]float64](b, `(({left, top, width, height}) => [left + width / 3, top + height / 4])(chart.getBoundingClientRect())`)
	b.do(chromedp.MouseClickXY(at[0], at[1]))
	b.awaitCount(".observation", "1")
	if after := value[[2]float64](b, band); after[0] > before[0]-20 || after[1] > before[1] {
		t.Errorf("a high reading took the band's middle and height from %v to %v pixels", before, after)
	}
	b.do(chromedp.Click("#curves"))
	b.awaitCount(".curve", "8")
	b.screenshot("page.png")

	for fault, test := range map[string]string{
		"scrolls sideways":         `document.documentElement.scrollWidth > innerWidth`,
		"made markup of a label":   `document.images.length > 0 || !inputs.textContent.includes("<img src=x>")`,
		"asked another host":       `performance.getEntriesByType("resource").some(r => !r.name.startsWith(location.origin))`,
		"does not show dates":      `!chart.textContent.includes("2024-03-")`,
		"clips the chart's labels": `[...chart.querySelectorAll("text")].some(t => t.getBBox().x < -1 || t.getBBox().x + t.getBBox().width > chart.clientWidth)`,
	} {
		if value[bool](b, test) {
			t.Errorf("the page %s", fault)
		}
	}

	value[any](b, "scrollTo(0, 0) && null")
	b.do(chromedp.MouseClickXY(at[0], at[1]))
	b.awaitCount(".observation", "0")
	value[any](b, `typed.querySelectorAll("input").forEach((input, i) => input.value = ["2024-03-04", "2.5"][i]), null`)
	b.do(chromedp.Click("#add button"))
	b.awaitCount(".observation", "1")
	value[any](b, `across.value = 1, across.dispatchEvent(new Event("change"))`)
	b.await(`chart.textContent.includes("<img src=x>")`)
	b.do(chromedp.Click("#clear"))
	b.awaitCount(".observation", "0")
	if problem := strings.TrimSpace(value[string](b, `document.getElementById("error").textContent`)); problem != "" {
		t.Error(problem)
	}
}
