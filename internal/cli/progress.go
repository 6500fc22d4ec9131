package cli

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// A bar shows how far some work has got, and how long is left. A nil bar shows nothing.
type bar struct{ *progressbar.ProgressBar }

const barSteps = 1000

// newBar starts a bar on standard error. It returns nil unless that is a terminal, or a calling program wants one.
func (a *app) newBar() *bar {
	f, ok := a.stderr.(*os.File)
	if shown := ok && term.IsTerminal(int(f.Fd())) || a.call != nil && a.call.Progress; !shown {
		return nil
	}
	return &bar{progressbar.NewOptions(barSteps,
		progressbar.OptionSetWriter(a.stderr),
		progressbar.OptionSetWidth(30),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish(),
	)}
}

// show moves the bar to a share of the whole. A terminal that cannot be written to is no reason to stop.
func (b *bar) show(doing string, done float64) {
	if b != nil {
		b.Describe(doing)
		_ = b.Set(min(int(done*barSteps), barSteps-1))
	}
}

// close takes the bar off the screen.
func (b *bar) close() {
	if b != nil {
		_ = b.Finish()
	}
}
