package ops

// Arena hands out slices from a block that it reuses after Reset, so warm work allocates nothing. Work
// that outgrows the block goes on in small further ones, and the next round has one that holds it all.
type Arena[T any] struct {
	block []T
	// used counts what has been taken. The first outgrown of those elements lie in earlier blocks.
	used, outgrown int
	// peak is the most that has been in use.
	peak int
}

// Aligned rounds a length up so that slices of float32 start on cache lines.
func Aligned(n int) int { return (n + 15) &^ 15 }

// Take returns n elements that hold junk.
func (a *Arena[T]) Take(n int) []T {
	if a.used-a.outgrown+n > len(a.block) {
		// A little to spare saves work that grows slowly from allocating every time.
		size := max(n, a.peak-a.used, a.used/8, 4096)
		a.block, a.outgrown = make([]T, Aligned(size+size/16)), a.used
	}
	start := a.used - a.outgrown
	a.used += Aligned(n)
	return a.block[start : start+n : start+n]
}

// Mark returns a position that Release can return to.
func (a *Arena[T]) Mark() int { return a.used }

// Release takes back all that was handed out since Mark.
func (a *Arena[T]) Release(mark int) {
	a.peak, a.used, a.outgrown = max(a.peak, a.used), mark, min(a.outgrown, mark)
}

// Reset takes back everything.
func (a *Arena[T]) Reset() {
	a.Release(0)
	if a.peak > len(a.block) {
		a.block = nil
	}
}
