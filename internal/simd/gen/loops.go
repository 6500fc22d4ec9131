package main

func unary(name string, f func(isa, vec) vec) {
	function(name, "func(dst, a []float32)", func(s isa) {
		dst, a := base("dst"), base("a")
		s.each(length("dst"), func(c cursor) { c.put(dst, f(s, c.get(a))) })
	})
}

func binary(name string, f func(s isa, a, b vec) vec) {
	function(name, "func(dst, a, b []float32)", func(s isa) {
		dst, a, b := base("dst"), base("a"), base("b")
		s.each(length("dst"), func(c cursor) { c.put(dst, f(s, c.get(a), c.get(b))) })
	})
}

func (s isa) gate(x, y vec) vec { return s.where(s.less(s.num(0), y), x) }

func arithmetic() {
	binary("add", isa.add)
	binary("sub", isa.sub)
	binary("mul", isa.mul)
	binary("div", isa.div)
	binary("gate", isa.gate)
	unary("relu", isa.relu)

	function("mulAdd", "func(dst, a, b []float32)", func(s isa) {
		dst, a, b := base("dst"), base("a"), base("b")
		s.each(length("dst"), func(c cursor) { c.put(dst, s.accumulate(c.get(dst), c.get(a), c.get(b))) })
	})
	function("axpy", "func(dst, a []float32, scale float32)", func(s isa) {
		dst, a, scale := base("dst"), base("a"), s.scalar("scale")
		s.each(length("dst"), func(c cursor) { c.put(dst, s.accumulate(c.get(dst), c.get(a), scale)) })
	})
	function("affine", "func(dst, a []float32, scale, shift float32)", func(s isa) {
		dst, a, scale, shift := base("dst"), base("a"), s.scalar("scale"), s.scalar("shift")
		s.each(length("dst"), func(c cursor) { c.put(dst, s.mulAdd(c.get(a), scale, shift)) })
	})
	function("adam", "func(w, grad, m, v []float32, gradScale, decay, gain1, gain2, rate, unbias, epsilon float32)", func(s isa) {
		w, grad, m, v := base("w"), base("grad"), base("m"), base("v")
		s.each(length("w"), func(c cursor) {
			weight, mean, square := c.get(w), c.get(m), c.get(v)
			g := s.accumulate(s.mul(c.get(grad), s.scalar("gradScale")), weight, s.scalar("decay"))
			c.put(m, s.accumulate(mean, s.sub(g, mean), s.scalar("gain1")))
			c.put(v, s.accumulate(square, s.sub(s.mul(g, g), square), s.scalar("gain2")))
			size := s.add(s.sqrt(s.mul(square, s.scalar("unbias"))), s.scalar("epsilon"))
			c.put(w, s.sub(weight, s.div(s.mul(mean, s.scalar("rate")), size)))
		})
	})
}

// reduction sums over the slices named, in four chains so that no addition waits for the last.
func reduction(name, signature string, slices []string, step func(s isa, sum vec, x []vec)) {
	function(name, signature, func(s isa) {
		var pointers []gp
		for _, slice := range slices {
			pointers = append(pointers, base(slice))
		}
		visit := func(sum vec, get func(gp) vec) {
			var x []vec
			for _, p := range pointers {
				x = append(x, get(p))
			}
			step(s, sum, x)
		}
		sums := s.zeros(4)
		left, top, rest := length(slices[0]), newLabel("four"), newLabel("rest")
		place(top)
		asm.CMPQ(left, imm(4*s.lanes))
		asm.JLT(rest)
		for i, sum := range sums {
			visit(sum, func(p gp) vec { return s.load(at(p).Offset(i*s.bytes()), nil) })
		}
		for _, p := range pointers {
			asm.ADDQ(imm(4*s.bytes()), p)
		}
		asm.SUBQ(imm(4*s.lanes), left)
		asm.JMP(top)
		place(rest)
		s.each(left, func(c cursor) { visit(sums[0], c.get) })
		result, err := asm.ReturnIndex(0).Resolve()
		check(err)
		asm.VMOVSS(s.total(s.add(s.add(sums[0], sums[1]), s.add(sums[2], sums[3]))), result.Addr)
	})
}

func reductions() {
	reduction("sum", "func(a []float32) float32", []string{"a"},
		func(_ isa, sum vec, x []vec) { asm.VADDPS(x[0], sum, sum) })
	reduction("dot", "func(a, b []float32) float32", []string{"a", "b"},
		func(s isa, sum vec, x []vec) { s.accumulate(sum, x[0], x[1]) })
}

func floatControl() {
	declare("floatControl", "func() uint32")
	result, err := asm.ReturnIndex(0).Resolve()
	check(err)
	asm.STMXCSR(result.Addr)
	asm.RET()

	declare("setFloatControl", "func(bits uint32)")
	asm.LDMXCSR(argument("bits"))
	asm.RET()
}
