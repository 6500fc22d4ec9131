package simd

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

var awkward = []int{0, 1, 2, 7, 8, 9, 15, 16, 17, 31, 33, 47, 49, 63, 64, 65, 130}

// eachLevel runs test once at every level that this machine has.
func eachLevel(t *testing.T, test func(*testing.T)) {
	defer use(level)
	for _, name := range available() {
		use(name)
		t.Run(name, test)
	}
}

// buffers hands out random slices with sentinels on both sides.
type buffers struct {
	*rand.Rand
	all [][]float32
}

const margin = 17

func (b *buffers) between(n int, low, high float32) []float32 {
	whole := slices.Repeat([]float32{float32(math.NaN())}, n+2*margin)
	b.all = append(b.all, whole)
	inside := whole[margin : margin+n : margin+n]
	for i := range inside {
		inside[i] = low + (high-low)*b.Float32()
	}
	return inside
}

func (b *buffers) signed(n int) []float32   { return b.between(n, -2, 2) }
func (b *buffers) positive(n int) []float32 { return b.between(n, 0.01, 9) }

// matchesTwin runs call on equal buffers at every level, and compares all of them, sentinels included.
func matchesTwin(t *testing.T, name string, tolerance float64, call func(*buffers)) {
	t.Helper()
	defer use(level)
	run := func(level string) []float32 {
		use(level)
		b := &buffers{Rand: rand.New(rand.NewPCG(1, 2))}
		call(b)
		return slices.Concat(b.all...)
	}
	want := run(levelGo)
	levels := available()
	for _, level := range levels[:len(levels)-1] {
		for i, got := range run(level) {
			if !near(float64(got), float64(want[i]), tolerance*(1+math.Abs(float64(want[i])))) {
				t.Fatalf("%s in %s: float %d is %v, and %v in Go", name, level, i, got, want[i])
			}
		}
	}
}

func near(got, want, tolerance float64) bool {
	return got == want || math.Abs(got-want) <= tolerance || math.IsNaN(got) && math.IsNaN(want)
}

func TestLoopsMatchTheirTwins(t *testing.T) {
	loops := map[string]func(b *buffers, n int){
		"Axpy":     func(b *buffers, n int) { Axpy(b.signed(n), b.signed(n), 0.3) },
		"Affine":   func(b *buffers, n int) { Affine(b.signed(n), b.signed(n), 0.3, -2) },
		"Sum":      func(b *buffers, n int) { b.signed(1)[0] = Sum(b.positive(n)) },
		"Dot":      func(b *buffers, n int) { b.signed(1)[0] = Dot(b.positive(n), b.positive(n)) },
		"Normal":   func(b *buffers, n int) { Normal(b.signed(n), uint64(n)) },
		"LogGamma": func(b *buffers, n int) { LogGamma(b.signed(n), b.signed(n), b.between(n, 0, 1)) },
		"Log":      func(b *buffers, n int) { Log(b.signed(n), b.positive(n)) },
		"Sqrt":     func(b *buffers, n int) { Sqrt(b.signed(n), b.positive(n)) },
		"Adam": func(b *buffers, n int) {
			Adam(b.signed(n), b.signed(n), b.signed(n), b.positive(n), &AdamStep{0.1, 0.9, 0.99, 0.01, 0.5, 0.2, 0.7, 0.1})
		},
	}
	for name, f := range map[string]func(dst, a, b []float32){"Add": Add, "Sub": Sub, "Mul": Mul, "Div": Div, "MulAdd": MulAdd, "Gate": Gate} {
		loops[name] = func(b *buffers, n int) { f(b.signed(n), b.signed(n), b.signed(n)) }
	}
	for name, f := range map[string]func(dst, a []float32){
		"Exp": Exp, "Tanh": Tanh, "Sigmoid": Sigmoid, "Softplus": Softplus, "Sin": Sin, "Cos": Cos, "ReLU": ReLU,
	} {
		loops[name] = func(b *buffers, n int) {
			a := b.signed(n)
			f(b.signed(n), a)
			f(a, a)
		}
	}
	for name, f := range covariances {
		loops[name] = func(b *buffers, n int) {
			q := b.positive(n)
			clear(q[:n/4])
			f(b.signed(n), b.signed(n), q)
			f(q, nil, q)
		}
	}
	for name, loop := range loops {
		for _, n := range awkward {
			matchesTwin(t, fmt.Sprint(name, n), 1e-6, func(b *buffers) { loop(b, n) })
		}
	}
	for _, n := range awkward {
		matchesTwin(t, fmt.Sprint("LogWeibull", n), 5e-4, func(b *buffers) { LogWeibull(b.signed(n), 1, uint64(n)) })
	}
}

func TestMatrixLoopsMatchTheirTwins(t *testing.T) {
	for _, rows := range []int{0, 1, 7, 8, 9, 21} {
		for _, cols := range awkward {
			dims := (rows + cols) % 12
			matchesTwin(t, fmt.Sprint(rows, "×", cols), 1e-4, func(b *buffers) {
				Transpose(b.signed(cols*(rows+1)), rows+1, b.signed(rows*(cols+2)), cols+2, rows, cols)
				SumRows(b.signed(cols), b.signed(rows*cols), rows, cols)
				CopyRows(b.signed(rows*(cols+1)), cols+1, b.signed(rows*(cols+2)), cols+2, rows, cols)
				AddRows(b.signed(rows*(cols+1)), cols+1, b.signed(rows*(cols+2)), cols+2, rows, cols)
				FillRows(b.signed(rows*cols), b.signed(rows), cols)
				Norm(b.signed(rows*cols), b.signed(rows), b.signed(rows*cols), cols, float32(dims%2), 0.1)
				NormGrad(b.signed(rows*cols), b.signed(rows), b.signed(rows*cols), cols, float32(dims%2))
				blend := func() Blend {
					return Blend{b.signed(rows * (cols + 1)), b.signed(rows * (cols + 1)), b.signed(rows), b.signed(rows), b.signed(cols)}
				}
				blend().AddTo(b.signed(rows*(cols+1)), cols+1)
				blend().Grad(blend(), cols+1)
				a, bT, g := b.signed(rows*dims), b.signed(dims*cols), b.signed(rows*(cols+3))
				DistancesGrad(b.signed(len(bT)), g, cols+3, a, bT, rows, cols, dims)
				Distances(g, cols+3, a, bT, rows, cols, dims)
			})
		}
	}
}

func TestAttentionLoopsMatchTheirTwins(t *testing.T) {
	for _, rows := range []int{0, 1, 2, 9} {
		for _, cols := range awkward {
			n, row := rows*cols, cols+3
			matchesTwin(t, fmt.Sprint(rows, "×", cols), 2e-5, func(b *buffers) {
				Softmax(b.between(n, -60, 60), rows, cols)
				SoftmaxGrad(b.signed(n), b.between(n, 0, 1), rows, cols)
				Reweight(b.positive(n), b.positive(n), rows, cols)
				ReweightGrad(b.signed(n), b.between(n, 0, 1), b.positive(n), rows, cols)
				RowSums(b.signed(rows), b.signed(rows*row), row, cols)
				LogRowSums(b.signed(rows), b.positive(rows*row), row, cols, 0.1)
				LogRowSumsGrad(b.signed(rows*row), b.signed(rows), b.positive(rows*row), row, cols, 0.1)
				Gaps(b.signed(rows*row), row, b.signed(rows), b.signed(cols))
			})
		}
	}
}

func TestFunctionsAreAccurate(t *testing.T) {
	cases := []struct {
		name      string
		loop      func(dst, a []float32)
		exact     func(float64) float64
		low, high float32
		absolute  float64
	}{
		{"Exp", Exp, math.Exp, expLow, expHigh, 0},
		{"Log", Log, math.Log, 0.5, 2, 0},
		{"Log", Log, math.Log, -1e30, 1e30, 0},
		{"Tanh", Tanh, math.Tanh, -12, 12, 0},
		{"Sigmoid", Sigmoid, func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }, -80, 200, 0},
		{"Softplus", Softplus, func(x float64) float64 { return math.Log1p(math.Exp(x)) }, -80, 200, 0},
		{"Sin", Sin, math.Sin, -1e5, 1e5, 1e-8},
		{"Cos", Cos, math.Cos, -1e5, 1e5, 1e-8},
	}
	eachLevel(t, func(t *testing.T) {
		b := &buffers{Rand: rand.New(rand.NewPCG(3, 4))}
		for _, c := range cases {
			x := append(b.between(20000, c.low, c.high), 0, 1e-12, float32(math.NaN()))
			y := make([]float32, len(x))
			c.loop(y, x)
			for i := range x {
				if want := c.exact(float64(x[i])); !near(float64(y[i]), want, 3e-7*math.Abs(want)+c.absolute) {
					t.Fatalf("%s(%v) = %v, want %v", c.name, x[i], y[i], want)
				}
			}
		}
	})
}

func TestExpSaturates(t *testing.T) {
	eachLevel(t, func(t *testing.T) {
		y := []float32{float32(math.Inf(-1)), -1e30, -88, 89, 1e30, float32(math.Inf(1))}
		Exp(y, y)
		if slices.Min(y) < 0x1p-126 || y[0] > 1e-37 || y[5] < 1e38 || slices.Max(y) > math.MaxFloat32 {
			t.Errorf("got %v", y)
		}
	})
}

var covariances = map[string]func(value, slope, q []float32){"RBF": RBF, "Matern52": Matern52, "Exponential": Exponential}

func TestCovarianceSlopes(t *testing.T) {
	for name, f := range covariances {
		value, slope := make([]float32, 4), make([]float32, 4)
		f(value, slope, []float32{0.69, 0.7, 0.71, 0})
		if want := (value[2] - value[0]) / 0.02; !near(float64(slope[1]), float64(want), 1e-4) || value[3] != 1 {
			t.Errorf("%s: slope %v, want %v; value at 0 is %v", name, slope[1], want, value[3])
		}
	}
}

func TestNormalHasTheRightMoments(t *testing.T) {
	const n = 200000
	x, other := make([]float32, n+1), make([]float32, n)
	Normal(x, 1)
	Normal(other, 2)
	squares := make([]float32, n)
	Mul(squares, x, x)
	for name, c := range map[string]struct{ sum, want, deviation float32 }{
		"mean":          {Sum(x), 0, 1},
		"variance":      {Sum(squares), 1, 1.5},
		"fourth moment": {Dot(squares, squares), 3, 10},
		"lag":           {Dot(x[:n], x[1:]), 0, 1},
		"across keys":   {Dot(other, x), 0, 1},
	} {
		if !near(float64(c.sum/n), float64(c.want), 4*float64(c.deviation)/math.Sqrt(n)) {
			t.Errorf("%s is %v, want %v", name, c.sum/n, c.want)
		}
	}
}

func TestArgumentsStayOnTheStack(t *testing.T) {
	allocations := testing.AllocsPerRun(10, func() {
		var a, b [16]float32
		Exp(a[:], b[:])
		Gemm(&Product{M: 4, N: 4, K: 4, A: a[:], ARow: 4, ACol: 1, B: a[:], BRow: 4, C: b[:], CRow: 4})
		SumRows(a[:4], b[:], 4, 4)
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestWeibullHasTheRightMoments(t *testing.T) {
	const n = 200000
	x := make([]float32, n)
	for _, shape := range []float64{1, 2, 300} {
		mean := math.Gamma(1 + 1/shape)
		variance := math.Gamma(1+2/shape) - mean*mean
		LogWeibull(x, float32(shape), 7)
		Exp(x, x)
		Affine(x, x, 1, float32(-mean))
		if off := float64(Sum(x)) / n; math.Abs(off) > 4*math.Sqrt(variance/n) {
			t.Errorf("shape %v: the mean is off by %v", shape, off)
		}
		if got := float64(Dot(x, x)) / n; !near(got, variance, 0.03*variance) {
			t.Errorf("shape %v: the variance is %v, want %v", shape, got, variance)
		}
	}
}
