// Package simd holds the inner loops of the CPU engine.
//
// Each exported function checks its arguments and then runs either generated assembly
// (see the gen directory) or the plain Go twin that follows the call. The twin is the
// definition: the assembly is tested against it. Nothing here allocates.
//
// The widest level that the processor has is chosen at start-up. The environment variable
// HEED_SIMD (avx512bf16, avx512, avx2, neon or go) picks another; one that the processor lacks is ignored.
package simd

import (
	"os"
	"slices"
)

//go:generate go run -C gen . ..

// levelGo runs the plain twins, and is available everywhere.
const levelGo = "go"

var level string

func init() {
	levels := available()
	use(levels[max(0, slices.Index(levels, os.Getenv("HEED_SIMD")))])
}

// Level names the instruction set in use: avx512bf16, avx512, avx2, neon or go.
func Level() string { return level }
