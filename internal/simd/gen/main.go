// Command gen writes the assembly of package simd into the directory given as its argument.
//
// A loop is described once, against the vector operations of an isa, and emitted twice:
// each assembly function holds an AVX-512 branch and an AVX2 branch.
package main

import (
	"log"
	"os"
	"path/filepath"
	"regexp"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
)

// asm collects the instructions of the file being generated.
var asm *build.Context

var config = printer.Config{Name: "gen", Pkg: "simd"}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: gen DIRECTORY")
	}
	generate("loops", arithmetic, maths, reductions, covariance, blend, softmax, rows, pack, transpose, floatControl)
	generate("panel", panel)
	generate("panel_bfloat16", bfloat16Panel)
	neonPanel()
}

// generate writes name's assembly for amd64, and its Go declarations for all architectures.
func generate(name string, parts ...func()) {
	asm, constants = build.NewContext(), nil
	for _, part := range parts {
		part()
	}
	writeConstants()
	file, err := asm.Result()
	check(err)
	check(pass.Compile.Execute(file))

	text, err := printer.NewGoAsm(config).Print(file)
	check(err)
	if spill := regexp.MustCompile(`.*\bY(1[6-9]|[23]\d)\b.*`).Find(text); spill != nil {
		log.Fatalf("AVX2 has only 16 registers: %s", spill)
	}
	if name == "panel_bfloat16" {
		text = withDotProducts(text)
	}
	write(name+"_amd64.s", text)
	text, err = printer.NewStubs(config).Print(file)
	check(err)
	write(name+".go", text)
}

// declare starts an assembly function.
func declare(name, signature string) {
	asm.Function(name)
	asm.Attributes(attr.NOSPLIT)
	asm.Pragma("noescape")
	asm.SignatureExpr(signature)
}

// function defines nameVector, which runs body at the level in use.
func function(name, signature string, body func(isa)) {
	declare(name+"Vector", signature)
	narrow := newLabel("avx2")
	asm.CMPB(operand.NewDataAddr(operand.Symbol{Name: "·wide"}, 0), operand.Imm(0))
	asm.JEQ(narrow)
	body(avx512)
	leave()
	place(narrow)
	body(avx2)
	leave()
}

func leave() {
	asm.VZEROUPPER()
	asm.RET()
}

func write(name string, text []byte) {
	check(os.WriteFile(filepath.Join(os.Args[1], name), text, 0o644))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
