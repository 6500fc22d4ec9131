package main

import "github.com/mmcloughlin/avo/operand"

// transpose moves square blocks a vector wide through the registers. Those at the edges are partly empty.
func transpose() {
	function("transpose", "func(dst *float32, dstRow int, src *float32, srcRow, rows, cols int)", func(s isa) {
		dstRow, srcRow := stride("dstRow"), stride("srcRow")
		corner := func(matrix string, row, rowBytes, col gp) gp {
			p := rowOf(matrix, row, rowBytes)
			advance(p, col)
			return p
		}
		// A strip one block wide keeps few lines of dst half written.
		s.blocks("cols", func(j, cols gp, colMask mask) {
			s.blocks("rows", func(i, rows gp, rowMask mask) {
				from, to, block := corner("src", i, srcRow, j), corner("dst", j, dstRow, i), s.zeros(s.lanes)
				upTo(rows, block, func(v vec) {
					asm.VMOVAPS(s.load(at(from), colMask), v)
					asm.ADDQ(srcRow, from)
				})
				upTo(cols, s.transposed(block), func(v vec) {
					s.store(at(to), v, rowMask)
					asm.ADDQ(dstRow, to)
				})
			})
		})
	})
}

// blocks covers the range of the argument named a vector at a time, giving how much is left and its mask.
func (s isa) blocks(count string, body func(start, left gp, only mask)) {
	start, left, top := clone(imm(0)), word(count), newLabel("block")
	place(top)
	body(start, left, s.firstLanes(left))
	asm.ADDQ(imm(s.lanes), start)
	asm.SUBQ(imm(s.lanes), left)
	asm.JGT(top)
}

// upTo visits the first count of the vectors, or all if they are fewer.
func upTo(count gp, vectors []vec, visit func(vec)) {
	done := newLabel("done")
	for i, v := range vectors {
		asm.CMPQ(count, imm(i))
		asm.JLE(done)
		visit(v)
	}
	place(done)
}

// transposed shuffles floats, then pairs of them, then whole groups of four.
func (s isa) transposed(rows []vec) []vec {
	// exchange mixes each vector with the one that is apart further on.
	exchange := func(apart int, first, second func(a, b vec) vec) {
		for i := range rows {
			if i&apart == 0 {
				rows[i], rows[i+apart] = first(rows[i], rows[i+apart]), second(rows[i], rows[i+apart])
			}
		}
	}
	by := func(instruction func(...operand.Op), selector ...operand.Op) func(a, b vec) vec {
		return func(a, b vec) vec { return s.emit(instruction, append(selector, b, a)...) }
	}
	exchange(2, by(asm.VUNPCKLPS), by(asm.VUNPCKHPS))
	exchange(1, by(asm.VUNPCKLPS), by(asm.VUNPCKHPS))
	if s == avx2 {
		permute := func(o ...operand.Op) { asm.VPERM2F128(o[0], o[1], o[2], o[3]) }
		exchange(4, by(permute, operand.U8(0x20)), by(permute, operand.U8(0x31)))
		return rows
	}
	for _, apart := range []int{4, 8} {
		exchange(apart, by(asm.VSHUFF32X4, operand.U8(0x88)), by(asm.VSHUFF32X4, operand.U8(0xdd)))
	}
	return rows
}
