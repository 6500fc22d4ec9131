package main

import (
	"fmt"
	"strings"
)

// avo knows nothing of arm64, so the NEON panel is written as text.
//
// R0 holds the rows left; R2, R3, R4 point to the next rows of A, C and the addend, R5 to the gate's;
// R6 to R10 are the strides aRow, aCol, bRow, cRow and addRow in bytes; R19 up point into A's rows.
// V0 up hold the sums, V24 up a row of B, and V28 up the elements of A.
type neon struct{ strings.Builder }

const neonRows = 6

// A neonTile is 16, 12, 8 or 4 columns wide, or 1: NEON has no masks.
type neonTile struct {
	*neon
	rows, cols int
}

func (n *neon) line(format string, args ...any)  { fmt.Fprintf(n, "\t"+format+"\n", args...) }
func (n *neon) label(format string, args ...any) { fmt.Fprintf(n, "\n"+format+":\n", args...) }

// encode emits an instruction on four floats that Go's assembler lacks.
func (n *neon) encode(name string, opcode uint32, dst, a, b int) {
	n.line("WORD $%#x // %s into V%d", opcode|uint32(b<<16|a<<5|dst), name, dst)
}

func neonPanel() {
	n := &neon{}
	fmt.Fprintf(n, "// %s\n\n#include \"textflag.h\"\n\nTEXT ·panelVector(SB), NOSPLIT, $0-105\n", config.GeneratedWarning())
	for _, load := range []string{"m+0(FP), R0", "n+8(FP), R1", "a+24(FP), R2", "c+64(FP), R3", "add+80(FP), R4", "gate+96(FP), R5"} {
		n.line("MOVD %s", load)
	}
	for i, stride := range []string{"aRow+32", "aCol+40", "bRow+56", "cRow+72", "addRow+88"} {
		n.line("MOVD %s(FP), R%d", stride, 6+i)
		n.line("LSL $2, R%d", 6+i)
	}
	widths := []int{16, 12, 8, 4, 1}
	for _, cols := range widths {
		n.line("CMP $%d, R1", cols)
		n.line("BEQ tile%dx%d", neonRows, cols)
	}
	n.line("RET")
	for _, cols := range widths {
		for rows := neonRows; rows > 0; rows-- {
			t := neonTile{n, rows, cols}
			n.label("tile%dx%d", rows, cols)
			n.line("CMP $%d, R0", rows)
			n.line("BLT tile%dx%d", rows-1, cols)
			t.multiply()
			t.finish()
			n.line("SUB $%d, R0", rows)
			n.line("B tile%dx%d", rows, cols)
		}
		n.label("tile0x%d", cols)
		n.line("RET")
	}
	write("panel_arm64.s", []byte(n.String()))
}

func (t neonTile) vectors() int { return (t.cols + 3) / 4 }

// eachSum visits the registers of one row of sums.
func (t neonTile) eachSum(row int, visit func(sum, j int)) {
	for j := range t.vectors() {
		visit(row*t.vectors()+j, j)
	}
}

// registers lists a row's registers from first.
func (t neonTile) registers(first int) string {
	var list []string
	for j := range t.vectors() {
		list = append(list, fmt.Sprintf("V%d.S4", first+j))
	}
	return "[" + strings.Join(list, ", ") + "]"
}

// loadRow reads a row into V24 up, and moves the pointer on.
func (t neonTile) loadRow(pointer, stride string) {
	if t.cols == 1 {
		t.line("FMOVS (%s), F24", pointer)
	} else {
		t.line("VLD1 (%s), %s", pointer, t.registers(24))
	}
	t.line("ADD %s, %s", stride, pointer)
}

func (t neonTile) multiply() {
	t.line("MOVD k+16(FP), R11")
	t.line("MOVD b+48(FP), R12")
	for i := range t.rows {
		t.line("MOVD R2, R%d", 19+i)
		t.line("ADD R6, R2")
		t.eachSum(i, func(sum, _ int) { t.line("VMOVI $0, V%d.B16", sum) })
	}
	t.label("depth%dx%d", t.rows, t.cols)
	t.loadRow("R12", "R8")
	for i := range t.rows {
		t.line("VLD1R (R%d), [V%d.S4]", 19+i, 28+i%4)
		t.line("ADD R7, R%d", 19+i)
		t.eachSum(i, func(sum, j int) { t.line("VFMLA V%d.S4, V%d.S4, V%d.S4", 24+j, 28+i%4, sum) })
	}
	t.line("SUB $1, R11")
	t.line("CBNZ R11, depth%dx%d", t.rows, t.cols)
}

func (t neonTile) finish() {
	// optional runs a step on every row if the register is not zero.
	optional := func(name, register string, step func(row int)) {
		t.line("CBZ %s, no%s%dx%d", register, name, t.rows, t.cols)
		for i := range t.rows {
			step(i)
		}
		t.label("no%s%dx%d", name, t.rows, t.cols)
	}
	optional("Add", "R4", func(i int) {
		t.loadRow("R4", "R10")
		t.eachSum(i, func(sum, j int) { t.encode("FADD", 0x4e20d400, sum, sum, 24+j) })
	})
	t.line("MOVBU relu+104(FP), R11")
	t.line("VMOVI $0, V28.B16")
	optional("ReLU", "R11", func(i int) {
		t.eachSum(i, func(sum, _ int) { t.encode("FMAX", 0x4e20f400, sum, sum, 28) })
	})
	optional("Gate", "R5", func(i int) {
		t.loadRow("R5", "R9")
		t.eachSum(i, func(sum, j int) {
			t.encode("FCMGT zero", 0x4ea0c800, 24+j, 24+j, 0)
			t.line("VAND V%d.B16, V%d.B16, V%d.B16", 24+j, sum, sum)
		})
	})
	for i := range t.rows {
		if t.cols == 1 {
			t.line("FMOVS F%d, (R3)", i)
		} else {
			t.line("VST1 %s, (R3)", t.registers(i*t.vectors()))
		}
		t.line("ADD R9, R3")
	}
}
