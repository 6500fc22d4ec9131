package parallel

import (
	"cmp"
	"context"
	"runtime"

	"github.com/heed-np/heed/internal/diag"
)

// MaxThreads is the most threads that can be asked for.
const MaxThreads = 1024

// Threads resolves a setting in which 0 stands for all cores.
func Threads(threads int) (int, error) {
	return cmp.Or(threads, runtime.GOMAXPROCS(0)), diag.InRange(diag.Setting("threads"), threads, 0, MaxThreads)
}

// Try is For with work that may fail. It returns the error of the lowest i, and stops if ctx is cancelled.
func Try(ctx context.Context, n, threads int, do func(i int) error) error {
	errs := make([]error, n)
	For(n, threads, func(i int) {
		if ctx.Err() == nil {
			errs[i] = do(i)
		}
	})
	return cmp.Or(ctx.Err(), cmp.Or(errs...))
}
