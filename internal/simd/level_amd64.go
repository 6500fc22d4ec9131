package simd

import "golang.org/x/sys/cpu"

var (
	vector      bool // the loops run in assembly
	tiledPanels bool // so does the dense product
	wide        bool // the assembly takes its AVX-512 branch
	bfloat16    bool // packed products run in assembly
)

func available() []string {
	switch x := &cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA:
		return []string{levelGo}
	case !x.HasAVX512F || !x.HasAVX512DQ || !x.HasAVX512VL || !x.HasBMI2:
		return []string{"avx2", levelGo}
	case !x.HasAVX512BF16 || x.HasAMXBF16: // Processors with AMX keep their speed in bfloat16 for that unit.
		return []string{"avx512", "avx2", levelGo}
	}
	return []string{"avx512bf16", "avx512", "avx2", levelGo}
}

func use(name string) {
	level, vector, bfloat16 = name, name != levelGo, name == "avx512bf16"
	tiledPanels, wide = vector, bfloat16 || name == "avx512"
}

// panelWidth is how many of the columns left panelVector should take.
func panelWidth(left int) int {
	if wide {
		return min(left, widestPanel)
	}
	return min(left, 16)
}

// FlushDenormals makes this thread treat denormal numbers, which are slow, as zero.
// The caller holds runtime.LockOSThread until it has passed the result to RestoreDenormals.
func FlushDenormals() (old uint32) {
	const flushToZero, denormalsAreZero = 1 << 15, 1 << 6
	old = floatControl()
	setFloatControl(old | flushToZero | denormalsAreZero)
	return old
}

// RestoreDenormals undoes FlushDenormals.
func RestoreDenormals(old uint32) { setFloatControl(old) }
