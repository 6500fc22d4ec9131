//go:build !amd64 && !arm64

package simd

const vector, tiledPanels, bfloat16 = false, false, false

func available() []string { return []string{levelGo} }

func use(name string) { level = name }

func panelWidth(left int) int { return left }
