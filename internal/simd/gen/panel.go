package main

import "github.com/mmcloughlin/avo/operand"

// A tile is the part of C that is held in registers while k runs.
type tile struct {
	isa
	rows, vectors int
	masked        bool // the last vector may be partly filled
}

// tiles lists the tallest tile of each width, narrowest first.
func (s isa) tiles() []tile {
	if s == avx512 {
		return []tile{{s, 12, 1, true}, {s, 12, 2, true}, {s, 8, 3, true}, {s, 6, 4, true}}
	}
	return []tile{{s, 12, 1, true}, {s, 6, 2, true}, {s, 6, 2, false}} // masks are slow in AVX2
}

const panelSignature = "func(m, n, k int, a *float32, aRow, aCol int, b *float32, bRow int, " +
	"c *float32, cRow int, add *float32, addRow int, gate *float32, relu bool)"

// panel computes m rows of a product that is at most one tile wide. m, n and k are positive.
func panel() { function("panel", panelSignature, isa.panel) }

func (s isa) panel() {
	tiles := s.tiles()
	for i, t := range tiles[:len(tiles)-1] {
		widest, wider := t.vectors*s.lanes, newLabel("wider")
		if tiles[i+1].vectors == t.vectors {
			widest--
		}
		asm.CMPQ(word("n"), imm(widest))
		asm.JGT(wider)
		t.sweep()
		leave()
		place(wider)
	}
	tiles[len(tiles)-1].sweep()
}

// sweep runs whole tiles down the panel, and then one of the height that is left.
func (t tile) sweep() {
	var tail mask
	if t.masked {
		lanes := word("n")
		asm.SUBQ(imm((t.vectors-1)*t.lanes), lanes)
		tail = t.firstLanes(lanes)
	}
	row, top, done := clone(imm(0)), newLabel("sweep"), newLabel("done")
	place(top)
	left := word("m")
	asm.SUBQ(row, left)
	for ; t.rows > 0; t.rows-- {
		shorter := done
		if t.rows > 1 {
			shorter = newLabel("shorter")
		}
		asm.CMPQ(left, imm(t.rows))
		asm.JLT(shorter)
		t.prefetch(row)
		t.finish(t.multiply(row, tail), row, tail)
		asm.ADDQ(imm(t.rows), row)
		asm.JMP(top)
		place(shorter)
	}
}

func (t tile) maskOf(vector int, tail mask) mask {
	if vector == t.vectors-1 {
		return tail
	}
	return nil
}

// rowOf points to a row of the matrix named.
func rowOf(matrix string, row, rowBytes gp) gp {
	p := clone(row)
	asm.IMULQ(rowBytes, p)
	asm.ADDQ(argument(matrix), p)
	return p
}

// prefetch draws the tile of C that starts at row into the second-level cache while the sums are made.
// The gradients of a large network do not stay there from one product to the next.
func (t tile) prefetch(row gp) {
	const line = 64
	step := stride("cRow")
	p := rowOf("c", row, step)
	for range t.rows {
		for offset := 0; offset < t.vectors*t.bytes(); offset += line {
			asm.PREFETCHT1(at(p).Offset(offset))
		}
		asm.ADDQ(step, p)
	}
}

// multiply returns the tile of A·B that starts at row.
func (t tile) multiply(row gp, tail mask) [][]vec {
	aRow, aCol, b, bRow := stride("aRow"), stride("aCol"), word("b"), stride("bRow")
	a := []gp{rowOf("a", row, aRow)} // one pointer reaches three rows
	for len(a)*3 < t.rows {
		next := asm.GP64()
		asm.LEAQ(at(a[len(a)-1]).Idx(aRow, 2), next)
		asm.ADDQ(aRow, next)
		a = append(a, next)
	}
	zero, sums := t.num(0), make([][]vec, t.rows)
	for i := range sums {
		for range t.vectors {
			sums[i] = append(sums[i], t.copy(zero))
		}
	}
	repeat(argument("k"), func() {
		var right []vec
		for j := range t.vectors {
			right = append(right, t.load(at(b).Offset(j*t.bytes()), t.maskOf(j, tail)))
		}
		for i := range sums {
			address := at(a[i/3])
			if i%3 > 0 {
				address = address.Idx(aRow, uint8(i%3))
			}
			left := t.broadcast(address)
			for j, sum := range sums[i] {
				t.accumulate(sum, left, right[j])
			}
		}
		for _, p := range a {
			asm.ADDQ(aCol, p)
		}
		asm.ADDQ(bRow, b)
	})
	return sums
}

// finish applies the addend, ReLU and gate, and stores the tile.
func (t tile) finish(sums [][]vec, row gp, tail mask) {
	over := func(matrix, rowStride string, visit func(sum vec, m operand.Mem, only mask)) {
		step := stride(rowStride)
		p := rowOf(matrix, row, step)
		for i := range sums {
			for j, sum := range sums[i] {
				visit(sum, at(p).Offset(j*t.bytes()), t.maskOf(j, tail))
			}
			asm.ADDQ(step, p)
		}
	}
	unlessZero(word("add"), func() {
		over("add", "addRow", func(sum vec, m operand.Mem, only mask) { asm.VADDPS(t.load(m, only), sum, sum) })
	})
	relu := asm.GP64()
	asm.MOVBQZX(argument("relu"), relu)
	unlessZero(relu, func() {
		zero := t.num(0)
		for i := range sums {
			for _, sum := range sums[i] {
				asm.VMAXPS(sum, zero, sum)
			}
		}
	})
	unlessZero(word("gate"), func() {
		zero := t.num(0)
		over("gate", "cRow", func(sum vec, m operand.Mem, only mask) {
			asm.VMOVAPS(t.where(t.less(zero, t.load(m, only)), sum), sum)
		})
	})
	over("c", "cRow", func(sum vec, m operand.Mem, only mask) { t.store(m, sum, only) })
}
