package cpu

import (
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/simd"
)

// attention is an OpAttend node at work. It takes a task's queries a tile at a time, and lays a tile's
// scores out as [head][key][query], so that a softmax runs down columns with a query in each lane.
type attention struct {
	*Engine
	*ops.Node
	heads  int
	withKL bool
	// A head's columns of the queries and keys number keyWidth, and of the values valueWidth. In the
	// queries and the output, heads lie queryStep and outStep apart: 0 if they share one block.
	keyWidth, valueWidth, queryStep, outStep int
	queryCols, keyCols, valueCols, dims      int
}

// gapBlock is about how many distances along an axis are held at once.
const gapBlock = 1 << 13

// queryTile is n queries from row i against their task's m keys from row j. number counts the task's tiles.
// stride pads n to whole vectors; the padding holds finite numbers and reaches no result.
type queryTile struct {
	block
	task, number, stride int
}

// perHead is the size of one head's scores.
func (t queryTile) perHead() int { return t.m * t.stride }

// ofHead returns one head's part of a tile's scores.
func (t queryTile) ofHead(scores []float32, h int) []float32 { return row(scores, t.perHead(), h) }

func (e *Engine) attention(n *ops.Node, s *slot) attention {
	a := attention{Engine: e, Node: n, heads: n.Int, withKL: s.wantsKL}
	_, a.queryCols = e.shape(n.In[ops.AttendQuery])
	_, a.keyCols = e.shape(n.In[ops.AttendKey])
	_, a.valueCols = e.shape(n.In[ops.AttendValue])
	a.keyWidth, a.valueWidth = a.keyCols/a.heads, a.valueCols/a.heads
	if a.queryCols == a.keyCols {
		a.queryStep = a.keyWidth
	}
	if n.Flags&ops.FlagAverageHeads == 0 {
		a.outStep = a.valueWidth
	}
	if a.has(ops.AttendDecay) {
		_, a.dims = e.shape(n.In[ops.AttendDecay])
	}
	return a
}

// attentionOf returns the attention that is n's input.
func (e *Engine) attentionOf(n *ops.Node) attention {
	return e.attention(e.graph.Node(n.In[0]), e.slot(n.In[0]))
}

func (a *attention) has(input int) bool { return a.In[input] != 0 }

func (a *attention) in(input int) []float32 { return a.data(a.In[input]) }

func (a *attention) overHeads() bool { return a.Flags&ops.FlagSoftmaxOverHeads != 0 }

func (a *attention) noisy() bool { return a.Shift > 0 && a.Random.On() }

// reweighted reports whether the weights are made from the probabilities. Otherwise one softmax gives
// them, with any noise added to the scores: that is the same but for the floor of 1e-20.
func (a *attention) reweighted() bool { return a.noisy() && a.withKL || a.overHeads() }

// eachTile visits the tiles in order, and takes back what each visit took from the arena.
func (a *attention) eachTile(visit func(t queryTile)) {
	mark := a.arena.Mark()
	for task := range a.Groups.Tasks() {
		first, count := a.Groups.Span(task)
		j, m := a.Keys.Span(task)
		for done := 0; done < count && m > 0; done += ops.TileQueries {
			n := min(ops.TileQueries, count-done)
			visit(queryTile{block{first + done, n, j, m}, task, done / ops.TileQueries, ops.Aligned(n)})
			a.arena.Release(mark)
		}
	}
}

// tileSize is the room for a tile's probabilities and weights.
func (a *attention) tileSize(t queryTile) int {
	if a.reweighted() {
		return 2 * a.heads * t.perHead()
	}
	return a.heads * t.perHead()
}

// split cuts a tile's probabilities and weights, which may be the same, from the front of room.
func (a *attention) split(t queryTile, room []float32) (p, w, rest []float32) {
	size, end := a.heads*t.perHead(), a.tileSize(t)
	return room[:size], room[end-size : end], room[end:]
}

// sumsSize is the room at the front of saved for each of the KL's log sums and their gradient.
func (a *attention) sumsSize() int {
	if !a.withKL {
		return 0
	}
	return ops.Aligned(a.Keys.Rows() * a.heads)
}

// saved splits a slot's saved memory: Σ_i ln(p_hij + floor) as [task][head][key], its gradient, and the tiles.
func (a *attention) saved(s *slot) (logSums, logSumsGrad, tiles []float32) {
	size := a.sumsSize()
	return s.saved[:size], s.saved[size : 2*size], s.saved[2*size:]
}

// byQuery returns a tile's rows of a matrix with a query in each column.
func (a *attention) byQuery(t queryTile, matrix []float32, cols int) []float32 {
	out := a.take(cols * t.stride)
	if t.n < t.stride {
		clear(out)
	}
	simd.Transpose(out, t.stride, matrix[t.i*cols:], cols, t.n, cols)
	return out
}

// ready returns room for a matrix with a row per query or key, cleared if a task has no tiles to fill it.
func (a *attention) ready(room []float32) []float32 {
	for t := range a.Groups.Tasks() {
		if a.Groups[t] == a.Groups[t+1] || a.Keys[t] == a.Keys[t+1] {
			clear(room)
			break
		}
	}
	return room
}

// addIf returns sofar as a product's addend, or nil if nothing has been written to it yet.
func addIf(written bool, sofar []float32) []float32 {
	if written {
		return sofar
	}
	return nil
}

// eachGaps visits runs of a tile's keys, giving |QueryAt - KeyAt| as [axis][key][query]. The run is
// the part of a head's scores that starts at offset and has the given size.
func (a *attention) eachGaps(t queryTile, visit func(gaps []float32, offset, size int)) {
	if a.dims == 0 {
		return
	}
	queries := a.byQuery(t, a.in(ops.AttendQueryAt), a.dims)
	keys := a.transpose(a.in(ops.AttendKeyAt)[t.j*a.dims:], a.dims, t.m, a.dims)
	most := min(t.m, max(4, gapBlock/(a.dims*t.stride)))
	gaps := a.take(a.dims * most * t.stride)
	for j := 0; j < t.m; j += most {
		run := min(most, t.m-j)
		size := run * t.stride
		for d := range a.dims {
			simd.Gaps(gaps[d*size:], t.stride, keys[d*t.m+j:][:run], row(queries, t.stride, d))
		}
		visit(gaps, j*t.stride, size)
	}
}

// score writes a tile's scores to s.
func (a *attention) score(t queryTile, s []float32) {
	queries := a.byQuery(t, a.in(ops.AttendQuery), a.queryCols)
	simd.Affine(queries, queries, a.Scale, 0)
	keys := a.in(ops.AttendKey)[t.j*a.keyCols:]
	for h := range a.heads {
		simd.Gemm(&simd.Product{M: t.m, N: t.stride, K: a.keyWidth, A: keys[h*a.keyWidth:], ARow: a.keyCols, ACol: 1,
			B: queries[h*a.queryStep*t.stride:], BRow: t.stride, C: t.ofHead(s, h), CRow: t.stride})
	}
	if a.has(ops.AttendKeyBias) {
		ones := a.take(t.stride)
		fill(ones, 1)
		simd.Gemm(&simd.Product{M: a.heads * t.m, N: t.stride, K: 1, A: a.transpose(a.in(ops.AttendKeyBias)[t.j*a.heads:], a.heads, t.m, a.heads),
			ARow: 1, B: ones, C: s, CRow: t.stride, Add: s, AddRow: t.stride})
	}
	if a.has(ops.AttendDecay) {
		rates := a.take(a.heads * a.dims)
		simd.Affine(rates, a.in(ops.AttendDecay), -1, 0)
		a.eachGaps(t, func(gaps []float32, offset, size int) {
			simd.Gemm(&simd.Product{M: a.heads, N: size, K: a.dims, A: rates, ARow: a.dims, ACol: 1, B: gaps, BRow: size,
				C: s[offset:], CRow: t.perHead(), Add: s[offset:], AddRow: t.perHead()})
		})
	}
}

// weigh writes a tile's probabilities to p and its weights to w.
func (a *attention) weigh(t queryTile, p, w []float32) {
	a.score(t, p)
	if a.overHeads() {
		simd.Softmax(p, a.heads, t.perHead())
	}
	noise := a.take(t.perHead())
	for h := range a.heads {
		p, w := t.ofHead(p, h), t.ofHead(w, h)
		if a.noisy() {
			simd.LogWeibull(noise, a.Shift, ops.Hash(a.Random.Key(t.task), uint64(t.number*a.heads+h)))
		}
		switch {
		case a.noisy() && a.reweighted():
			simd.Exp(w, noise)
		case a.noisy():
			simd.Add(p, p, noise)
		case a.reweighted():
			fill(w, 1)
		}
		if !a.overHeads() {
			simd.Softmax(p, t.m, t.stride)
		}
		if a.reweighted() {
			simd.Reweight(w, p, t.m, t.stride)
		}
	}
}

// attend keeps every tile for the gradient in training, and otherwise one at a time.
func (e *Engine) attend(n *ops.Node, s *slot) {
	a, keep := e.attention(n, s), e.training && s.live
	size := 2 * a.sumsSize()
	if keep {
		a.eachTile(func(t queryTile) { size += a.tileSize(t) })
	}
	s.data, s.saved = a.ready(s.data), e.take(size)
	clear(s.saved[:2*a.sumsSize()])
	logSums, _, tiles := a.saved(s)

	a.eachTile(func(t queryTile) {
		if !keep {
			tiles = e.take(a.tileSize(t))
		}
		var p, w []float32
		p, w, tiles = a.split(t, tiles)
		a.weigh(t, p, w)
		if len(logSums) > 0 {
			simd.LogRowSums(logSums[t.j*a.heads:][:t.m*a.heads], p, t.stride, t.n, logFloor(n.Shift))
		}
		a.gather(t, w, s.data[t.i*n.Cols:])
	})
	a.average(s.data)
}

// gather writes a tile's weighted sums of the values. It runs the products along the queries if they fill
// more vectors than a head's values do. The sums are the same either way.
func (a *attention) gather(t queryTile, w, out []float32) {
	values := a.in(ops.AttendValue)[t.j*a.valueCols:]
	if a.outStep > 0 && t.stride > a.valueWidth {
		turned := a.take(a.Cols * t.stride)
		for h := range a.heads {
			simd.Gemm(&simd.Product{M: a.valueWidth, N: t.stride, K: t.m, A: values[h*a.valueWidth:], ARow: 1, ACol: a.valueCols, B: t.ofHead(w, h), BRow: t.stride,
				C: turned[h*a.outStep*t.stride:], CRow: t.stride})
		}
		simd.Transpose(out, a.Cols, turned, t.stride, a.Cols, t.n)
		return
	}
	for h := range a.heads {
		out := out[h*a.outStep:]
		simd.Gemm(&simd.Product{M: t.n, N: a.valueWidth, K: t.m, A: t.ofHead(w, h), ARow: 1, ACol: t.stride, B: values[h*a.valueWidth:], BRow: a.valueCols,
			C: out, CRow: a.Cols, Add: addIf(h > 0 && a.outStep == 0, out), AddRow: a.Cols})
	}
}

// average turns a sum over heads into their mean, if that is what the node gives.
func (a *attention) average(out []float32) {
	if a.outStep == 0 {
		simd.Affine(out, out, 1/float32(a.heads), 0)
	}
}

func (e *Engine) attendGrad(n *ops.Node, s *slot) {
	a := e.attention(n, s)
	q, k, v := a.in(ops.AttendQuery), a.in(ops.AttendKey), a.in(ops.AttendValue)
	dq, dk, dv := a.ready(e.take(len(q))), a.ready(e.take(len(k))), a.ready(e.take(len(v)))
	var dbias, ddecay []float32
	if bias := n.In[ops.AttendKeyBias]; e.live(bias) {
		dbias = e.grad(bias)
	}
	if decay := n.In[ops.AttendDecay]; e.live(decay) {
		ddecay = e.grad(decay)
	}
	_, logSumsGrad, tiles := a.saved(s)
	a.average(s.grad)
	floor := logFloor(n.Shift)

	// toKeys adds weights·right, where right has a row per query, to a head's block of dst.
	toKeys := func(t queryTile, dst []float32, cols int, weights, right []float32, rightRow int) {
		simd.Gemm(&simd.Product{M: t.m, N: cols / a.heads, K: t.n, A: weights, ARow: t.stride, ACol: 1, B: right, BRow: rightRow,
			C: dst, CRow: cols, Add: addIf(t.number > 0, dst), AddRow: cols})
	}
	a.eachTile(func(t queryTile) {
		var p, w []float32
		p, w, tiles = a.split(t, tiles)
		g, dout := e.take(len(p)), a.byQuery(t, s.grad, n.Cols)
		for h := range a.heads {
			g, p, w, at := t.ofHead(g, h), t.ofHead(p, h), t.ofHead(w, h), t.j*a.valueCols+h*a.valueWidth
			toKeys(t, dv[at:], a.valueCols, w, s.grad[t.i*n.Cols+h*a.outStep:], n.Cols)
			simd.Gemm(&simd.Product{M: t.m, N: t.stride, K: a.valueWidth, A: v[at:], ARow: a.valueCols, ACol: 1,
				B: dout[h*a.outStep*t.stride:], BRow: t.stride, C: g, CRow: t.stride})
			if a.reweighted() {
				simd.ReweightGrad(g, w, p, t.m, t.stride)
			}
			if len(logSumsGrad) > 0 {
				simd.LogRowSumsGrad(g, logSumsGrad[t.j*a.heads+h*t.m:][:t.m], p, t.stride, t.n, floor)
			}
			if !a.overHeads() {
				simd.SoftmaxGrad(g, p, t.m, t.stride)
			}
		}
		if a.overHeads() {
			simd.SoftmaxGrad(g, p, a.heads, t.perHead())
		}
		a.offsetsGrad(t, g, dbias, ddecay)

		if a.Scale != 1 {
			simd.Affine(g, g, a.Scale, 0)
		}
		for h := range a.heads {
			g, query, key := t.ofHead(g, h), t.i*a.queryCols+h*a.queryStep, t.j*a.keyCols+h*a.keyWidth
			toKeys(t, dk[key:], a.keyCols, g, q[query:], a.queryCols)
			simd.Gemm(&simd.Product{M: t.n, N: a.keyWidth, K: t.m, A: g, ARow: 1, ACol: t.stride, B: k[key:], BRow: a.keyCols,
				C: dq[query:], CRow: a.queryCols, Add: addIf(h > 0 && a.queryStep == 0, dq[query:]), AddRow: a.queryCols})
		}
	})
	e.giveGrad(n.In[ops.AttendQuery], dq)
	e.giveGrad(n.In[ops.AttendKey], dk)
	e.giveGrad(n.In[ops.AttendValue], dv)
}

// offsetsGrad adds to the gradients, where wanted, of the key bias and the decay. g, the gradient of
// a tile's scores, is zero in the padding.
func (a *attention) offsetsGrad(t queryTile, g, dbias, ddecay []float32) {
	if dbias != nil {
		sums := a.zeros(a.heads * t.m)
		simd.RowSums(sums, g, t.stride, t.stride)
		dbias = dbias[t.j*a.heads:][:len(sums)]
		simd.Add(dbias, dbias, a.transpose(sums, t.m, a.heads, t.m))
	}
	if ddecay != nil {
		a.eachGaps(t, func(gaps []float32, offset, size int) {
			for h := range a.heads {
				for d := range a.dims {
					ddecay[h*a.dims+d] -= simd.Dot(row(gaps, size, d), t.ofHead(g, h)[offset:])
				}
			}
		})
	}
}

func (e *Engine) attentionWeights(n *ops.Node, s *slot) {
	a := e.attentionOf(n)
	clearSpare(s.data, a.Keys)
	a.eachTile(func(t queryTile) {
		p, w, _ := a.split(t, e.take(a.tileSize(t)))
		a.weigh(t, p, w)
		mean := e.zeros(t.perHead())
		for h := range a.heads {
			simd.Axpy(mean, t.ofHead(w, h), 1/float32(a.heads))
		}
		simd.Transpose(s.data[t.i*n.Cols:], n.Cols, mean, t.stride, t.m, t.n)
	})
}
