package cpu

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/simd"
)

// attendCase is an attention whose inputs are all weights, so that each has a gradient.
type attendCase struct {
	ops.Attention
	sharedQuery, bias, noKL bool
	dims                    int
	inputs                  [ops.MaxInputs]ops.Param
	// probe weighs the output in the loss.
	probe ops.Param
}

const testKeyWidth, testValueWidth = 3, 5

func (c *attendCase) layOut() (size int) {
	param := func(wanted bool, rows, cols int) ops.Param {
		if !wanted {
			return ops.Param{}
		}
		size += rows * cols
		return ops.Param{Offset: size - rows*cols, Rows: rows, Cols: cols}
	}
	blocks := func(one bool) int {
		if one {
			return 1
		}
		return c.Heads
	}
	n, m := c.Queries.Rows(), c.Keys.Rows()
	c.inputs = [...]ops.Param{
		ops.AttendQuery: param(true, n, blocks(c.sharedQuery)*testKeyWidth), ops.AttendKey: param(true, m, c.Heads*testKeyWidth),
		ops.AttendValue: param(true, m, c.Heads*testValueWidth), ops.AttendKeyBias: param(c.bias, m, c.Heads),
		ops.AttendQueryAt: param(c.dims > 0, n, c.dims), ops.AttendKeyAt: param(c.dims > 0, m, c.dims),
		ops.AttendDecay: param(c.dims > 0, c.Heads, c.dims), ops.AttendPrior: param(c.Weibull > 0, m, c.Heads),
	}
	c.probe = param(true, n, blocks(c.AverageHeads)*testValueWidth)
	return size
}

func (c *attendCase) record(g *ops.Graph) (out, kl, loss ops.Value) {
	a := c.Attention
	for i, v := range []*ops.Value{&a.Query, &a.Key, &a.Value, &a.KeyBias, &a.QueryAt, &a.KeyAt, &a.Decay, &a.Prior} {
		if c.inputs[i].Cols > 0 {
			*v = g.Weight(c.inputs[i])
		}
	}
	out = a.Attend()
	loss = out.Mul(g.Weight(c.probe)).Sum()
	if c.Weibull > 0 && !c.noKL {
		kl = out.AttentionKL()
		loss = loss.Add(kl.Sum().Scale(30))
	}
	return out, kl, loss
}

// noise is the draw that the engine uses for a query and key, counted within the task.
func (c *attendCase) noise(task, h, i, j int) float64 {
	if !c.Random.On() {
		return 1
	}
	_, n := c.Queries.Span(task)
	number := i / ops.TileQueries
	stride := ops.Aligned(min(ops.TileQueries, n-number*ops.TileQueries))
	draws := make([]float32, j*stride+i%ops.TileQueries+1)
	simd.LogWeibull(draws, c.Weibull, ops.Hash(c.Random.Key(task), uint64(number*c.Heads+h)))
	return math.Exp(float64(draws[len(draws)-1]))
}

func weibullGammaKL(k, p, alpha float64) float64 {
	lambda := (p + 1e-20) / math.Gamma(1+1/k)
	logGamma, _ := math.Lgamma(alpha)
	return ops.EulerGamma*alpha/k - alpha*math.Log(lambda+1e-20) + math.Log(k) + lambda*math.Gamma(1+1/k) - ops.EulerGamma - 1 + logGamma
}

// softmaxAt is element i of the softmax of the n numbers that x gives.
func softmaxAt(i, n int, x func(int) float64) float64 {
	all := make([]float64, n)
	for j := range all {
		all[j] = x(j)
	}
	return math.Exp(all[i] - floats.LogSumExp(all))
}

// naive follows the definition of ops.Attention in float64.
func (c *attendCase) naive(flat []float64) (out, kl, weights []float64, loss float64) {
	at := func(input, i, j int) float64 {
		p := c.inputs[input]
		if p.Cols == 0 {
			return 0
		}
		return flat[p.Offset+i*p.Cols+j%p.Cols]
	}
	score := func(h, i, j int) float64 {
		s := at(ops.AttendKeyBias, j, h)
		for d := h * testKeyWidth; d < (h+1)*testKeyWidth; d++ {
			s += float64(c.Scale) * at(ops.AttendQuery, i, d) * at(ops.AttendKey, j, d)
		}
		for d := range c.dims {
			s -= at(ops.AttendDecay, h, d) * math.Abs(at(ops.AttendQueryAt, i, d)-at(ops.AttendKeyAt, j, d))
		}
		return s
	}
	cols, wide := c.probe.Cols, c.Keys.Widest()
	out, kl, weights = make([]float64, c.probe.Rows*cols), make([]float64, c.Keys.Tasks()), make([]float64, c.probe.Rows*wide)
	for task := range kl {
		i0, n := c.Queries.Span(task)
		j0, m := c.Keys.Span(task)
		for each := range c.Heads * n {
			h, i, u := each/n, i0+each%n, make([]float64, m)
			for j := range u {
				p := softmaxAt(j, m, func(j int) float64 { return score(h, i, j0+j) })
				if c.SoftmaxOverHeads {
					p = softmaxAt(h, c.Heads, func(h int) float64 { return score(h, i, j0+j) })
				}
				u[j] = (p + 1e-20) * c.noise(task, h, i-i0, j)
				if c.Weibull > 0 && !c.noKL {
					alpha := softmaxAt(j, m, func(j int) float64 { return at(ops.AttendPrior, j0+j, h) })
					kl[task] += weibullGammaKL(float64(c.Weibull), p, alpha) / float64(c.Heads*n*m)
				}
			}
			for j := range u {
				w := u[j] / floats.Sum(u)
				weights[i*wide+j] += w / float64(c.Heads)
				for d := h * testValueWidth; d < (h+1)*testValueWidth; d++ {
					out[i*cols+d%cols] += w * at(ops.AttendValue, j0+j, d) * float64(cols) / float64(c.Heads*testValueWidth)
				}
			}
		}
	}
	return out, kl, weights, floats.Dot(out, flat[c.probe.Offset:]) + 30*floats.Sum(kl)
}

func TestAttendMatchesItsDefinition(t *testing.T) {
	random := ops.Random{Keys: []uint64{1, 2, 3, 4, 5}}
	for name, c := range map[string]attendCase{
		"plain":        {Attention: ops.Attention{Heads: 2, Scale: 0.5}},
		"one head":     {Attention: ops.Attention{Heads: 1, Scale: 1, Weibull: 300}},
		"decay":        {Attention: ops.Attention{Heads: 4, Scale: 0.25, Weibull: 2, Random: random}, dims: 2},
		"no KL":        {Attention: ops.Attention{Heads: 2, Scale: 1, Weibull: 2, Random: random}, noKL: true},
		"many axes":    {Attention: ops.Attention{Heads: 2, Scale: 0.25}, dims: 33, bias: true},
		"shared query": {Attention: ops.Attention{Heads: 3, Scale: 1, Weibull: 3, Random: random, AverageHeads: true}, sharedQuery: true, bias: true},
		"over heads":   {Attention: ops.Attention{Heads: 3, Scale: 1, Weibull: 3, Random: random, SoftmaxOverHeads: true}, bias: true},
		"floors":       {Attention: ops.Attention{Heads: 3, Scale: 25, Weibull: 300, SoftmaxOverHeads: true, AverageHeads: true}},
		"sharp":        {Attention: ops.Attention{Heads: 2, Scale: 25, Weibull: 300, Random: random}},
	} {
		t.Run(name, func(t *testing.T) {
			// The tasks include one with no keys, one with no queries and one of two tiles.
			c.Queries, c.Keys = ops.Groups{0, 3, 5, 5, 72, 73}, ops.Groups{0, 9, 9, 11, 16, 17}
			r, size := rand.New(rand.NewPCG(1, 2)), c.layOut()
			flat, exact, gradient := make([]float32, size), make([]float64, size), make([]float32, size)
			for i := range flat {
				flat[i] = 2*r.Float32() - 1
				exact[i] = float64(flat[i])
			}
			same := func(what string, got []float32, want ...float64) {
				t.Helper()
				for i := range got {
					if !(math.Abs(float64(got[i])-want[i]) <= 2e-4*(1+math.Abs(want[i]))) {
						t.Fatalf("%s[%d] is %v, want %v", what, i, got[i], want[i])
					}
				}
			}

			e := New()
			e.Bind(flat, gradient)
			out, kl, _ := c.record(e.Begin())
			weights := out.AttentionWeights()
			e.Evaluate([]ops.Value{out, kl, weights})
			wantOut, wantKL, wantWeights, wantLoss := c.naive(exact)
			same("output", e.Read(out), wantOut...)
			same("weights", e.Read(weights), wantWeights...)
			if kl.Present() {
				same("KL", e.Read(kl), wantKL...)
			}

			_, _, loss := c.record(e.Begin())
			same("loss", []float32{e.Differentiate(loss)}, wantLoss)
			for input, p := range c.inputs {
				if p.Cols == 0 || input == ops.AttendQueryAt || input == ops.AttendKeyAt {
					continue
				}
				// A random direction checks every element's gradient at once.
				const step = 1e-6
				above, below, slope := slices.Clone(exact), slices.Clone(exact), 0.0
				for i, g := range p.In(gradient) {
					d := r.NormFloat64()
					above[p.Offset+i] += step * d
					below[p.Offset+i] -= step * d
					slope += d * float64(g)
				}
				_, _, _, high := c.naive(above)
				_, _, _, low := c.naive(below)
				same("slope of input "+string(rune('0'+input)), []float32{float32(slope)}, (high-low)/(2*step))
			}
		})
	}
}

func TestAttentionKLMatchesQuadrature(t *testing.T) {
	for _, c := range []struct{ k, p, alpha, want float64 }{
		{300, 0.125, 0.125, 6.5309165},
		{300, 0.5, 0.1, 6.9485951},
		{2, 0.3, 0.7, 0.5032321 - 0.5*0.3 + 0.7*math.Log(1.5)}, // the quadrature had a rate of 1.5
	} {
		// With two keys the mean also holds the complement's term, which the checked formula gives.
		if got := weibullGammaKL(c.k, c.p, c.alpha); math.Abs(got-c.want) > 1e-6 {
			t.Errorf("the formula gives %v for %v", got, c)
		}
		e := New()
		g := e.Begin()
		logits := func(x float64) ops.Value { return g.Input([]float32{float32(math.Log(x / (1 - x))), 0}, 2, 1) }
		kl := ops.Attention{Query: g.Full(1, 1, 1), Key: logits(c.p), Value: g.Full(0, 2, 1), Prior: logits(c.alpha),
			Queries: g.Even(1, 1), Keys: g.Even(1, 2), Heads: 1, Scale: 1, Weibull: float32(c.k)}.Attend().AttentionKL()
		e.Evaluate([]ops.Value{kl})
		if got := 2*float64(e.Read(kl)[0]) - weibullGammaKL(c.k, 1-c.p, 1-c.alpha); math.Abs(got-c.want) > 1e-5 {
			t.Errorf("the engine gives %v for %v", got, c)
		}
	}
}

func TestAttendPredictsInBoundedMemory(t *testing.T) {
	const n, m = 4000, 500
	e := New()
	g := e.Begin()
	keys := g.Full(1, m, 1)
	e.Evaluate([]ops.Value{ops.Attention{Query: g.Full(1, n, 1), Key: keys, Value: keys, Queries: g.Even(1, n), Keys: g.Even(1, m), Heads: 1}.Attend()})
	if held := e.arena.Mark() + e.largeValues.Mark() + e.smallValues.Mark(); held > 2*n {
		t.Errorf("%d floats are held for %d queries", held, n)
	}
}
