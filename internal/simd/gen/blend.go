package main

import "github.com/mmcloughlin/avo/operand"

// eachBlendRow visits the rows of a blend, and moves the matrices on to each. own is the row's element of a column.
func eachBlendRow(matrices []gp, visit func(own func(column string) operand.Mem)) {
	row := clone(imm(0))
	repeat(length("left"), func() {
		visit(func(column string) operand.Mem { return at(base(column)).Idx(row, 4) })
		asm.INCQ(row)
		step := word("stride")
		for _, p := range matrices {
			advance(p, step)
		}
	})
}

func blend() {
	const inputs = "smooth, rough *float32, stride int, share, left, right []float32"
	function("blend", "func(dst, "+inputs+")", func(s isa) {
		dst, smooth, rough, right, across := word("dst"), word("smooth"), word("rough"), base("right"), s.across(length("right"))
		eachBlendRow([]gp{dst, smooth, rough}, func(own func(string) operand.Mem) {
			share, left := s.broadcast(own("share")), s.broadcast(own("left"))
			across(func(c cursor) {
				c.put(dst, s.accumulate(c.get(dst), s.mul(left, c.get(right)), s.accumulate(c.get(smooth), share, c.get(rough))))
			})
		})
	})
	function("blendGrad", "func(grad, dRough *float32, dShare, dLeft, dRight []float32, "+inputs+")", func(s isa) {
		grad, dRough, dRight := word("grad"), word("dRough"), base("dRight")
		smooth, rough, right, across := word("smooth"), word("rough"), base("right"), s.across(length("right"))
		eachBlendRow([]gp{grad, dRough, smooth, rough}, func(own func(string) operand.Mem) {
			share, left, dShare, dLeft := s.broadcast(own("share")), s.broadcast(own("left")), s.zero(), s.zero()
			across(func(c cursor) {
				g, r, amplitude, roughSoFar, rightSoFar := c.get(grad), c.get(rough), c.get(right), c.get(dRough), c.get(dRight)
				scaled := s.mul(g, s.accumulate(c.get(smooth), share, r))
				s.accumulate(dLeft, scaled, amplitude)
				c.put(dRight, s.accumulate(rightSoFar, scaled, left))
				g = s.mul(g, s.mul(left, amplitude))
				c.put(grad, g)
				s.accumulate(dShare, g, r)
				c.put(dRough, s.accumulate(roughSoFar, g, share))
			})
			s.addTotal(own("dShare"), dShare)
			s.addTotal(own("dLeft"), dLeft)
		})
	})
}
