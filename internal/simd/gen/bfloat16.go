package main

import (
	"fmt"
	"regexp"
	"strconv"
)

func pack() {
	function("pack", "func(dst *float32, dstRow int, low *float32, lowRow int, high *float32, highRow, rows, cols int)", func(s isa) {
		dst, low, high, across := word("dst"), word("low"), word("high"), s.across(word("cols"))
		repeat(argument("rows"), func() {
			across(func(c cursor) {
				rounded := func(p gp) vec { return s.addInt(c.get(p), s.bits(1<<15)) }
				c.put(dst, s.or(s.shiftRight(rounded(low), 16), s.and(rounded(high), s.bits(0xffff0000))))
			})
			advance(dst, word("dstRow"))
			advance(low, word("lowRow"))
			advance(high, word("highRow"))
		})
	})
}

// bfloat16Panel is the AVX-512 panel again, to be passed through withDotProducts.
func bfloat16Panel() {
	declare("bfloat16PanelVector", panelSignature)
	avx512.panel()
	leave()
}

// withDotProducts puts VDPBF16PS in place of each multiply-add. Neither avo nor Go's assembler knows that
// instruction, so it is spelt in bytes: EVEX.512.F3.0F38.W0 52 /r.
func withDotProducts(text []byte) []byte {
	multiplyAdd := regexp.MustCompile(`VFMADD231PS +Z(\d+), Z(\d+), Z(\d+)`)
	return multiplyAdd.ReplaceAllFunc(text, func(instruction []byte) []byte {
		var z [3]int
		for i, digits := range multiplyAdd.FindSubmatch(instruction)[1:] {
			var err error
			z[i], err = strconv.Atoi(string(digits))
			check(err)
		}
		a, b, sum := z[0], z[1], z[2]
		// The prefix holds the registers' high bits, inverted.
		p0 := ^sum&8<<4 | ^a&24<<2 | ^sum&16 | 0x02
		p1 := ^b&15<<3 | 0x06
		p2 := ^b&16>>1 | 0x40
		return fmt.Appendf(nil, "LONG $0x%02x%02x%02x62; WORD $0x%02x52 // VDPBF16PS Z%d, Z%d, Z%d", p2, p1, p0, 0xc0|sum&7<<3|a&7, a, b, sum)
	})
}
