package simd

// Only the dense product is in assembly here: Go's assembler lacks most of NEON's float instructions.
const vector, bfloat16 = false, false

var tiledPanels bool

func available() []string { return []string{"neon", levelGo} }

func use(name string) { level, tiledPanels = name, name == "neon" }

// panelWidth is how many of the columns left panelVector should take: whole vectors, or one column.
func panelWidth(left int) int { return max(1, min(left, 16)&^3) }
