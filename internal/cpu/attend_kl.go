package cpu

import (
	"math"

	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/simd"
)

// logFloor is the f for which ln(λ + 1e-20) = ln(p + f) - ln Γ(1 + 1/k).
func logFloor(k float32) float32 { return simd.WeightFloor * float32(1+math.Gamma(1+1/float64(k))) }

// attentionKL needs only L_hj = Σ_i ln(p_hij + f) from the attention, because α and p are softmaxes and
// so have known means. For a task of n queries and m keys it is
//
//	(γ/k + ln Γ(1 + 1/k))/m + ln k - γ - 1 + mean p + mean over h and j of (ln Γ(α_hj) - α_hj L_hj/n)
//
// It saves α and the slope of the last bracket against ln α, both as keys × heads.
func (e *Engine) attentionKL(n *ops.Node, s *slot) {
	a := e.attentionOf(n)
	logSums, _, _ := a.saved(e.slot(n.In[0]))
	prior, k := a.in(ops.AttendPrior), float64(a.Shift)
	logMean, _ := math.Lgamma(1 + 1/k)
	clear(s.data)
	s.saved = e.take(2 * len(prior))
	copy(s.saved, prior)
	a.eachTile(func(t queryTile) {
		if t.number > 0 {
			return
		}
		_, queries := a.Groups.Span(t.task)
		alpha, slope := a.savedPrior(s, t)
		terms, cross := e.take(len(alpha)), e.transpose(logSums[t.j*a.heads:], t.m, a.heads, t.m)
		simd.Softmax(alpha, t.m, a.heads)
		simd.LogGamma(terms, slope, alpha)
		simd.Mul(cross, cross, alpha)
		simd.Axpy(terms, cross, -1/float32(queries))
		simd.Axpy(slope, cross, -1/float32(queries))
		meanP := 1 / float64(t.m)
		if a.overHeads() {
			meanP = 1 / float64(a.heads)
		}
		s.data[t.task] = float32((ops.EulerGamma/k+logMean)/float64(t.m)+math.Log(k)-ops.EulerGamma-1+meanP) + simd.Sum(terms)/float32(len(terms))
	})
}

func (a *attention) savedPrior(s *slot, t queryTile) (alpha, slope []float32) {
	half := len(s.saved) / 2
	return rowsOf(s.saved[:half], a.heads, a.Keys, t.task), rowsOf(s.saved[half:], a.heads, a.Keys, t.task)
}

// attentionKLGrad leaves the gradient of L for attendGrad, which runs later.
func (e *Engine) attentionKLGrad(n *ops.Node, s *slot) {
	a := e.attentionOf(n)
	e.grad(n.In[0]) // attendGrad must run even if nothing uses the attention's output
	_, logSumsGrad, _ := a.saved(e.slot(n.In[0]))
	dprior := e.zeros(len(s.saved) / 2)
	a.eachTile(func(t queryTile) {
		if t.number > 0 {
			return
		}
		_, queries := a.Groups.Span(t.task)
		alpha, slope := a.savedPrior(s, t)
		g := s.grad[t.task] / float32(len(alpha))
		simd.Axpy(logSumsGrad[t.j*a.heads:][:len(alpha)], e.transpose(alpha, a.heads, t.m, a.heads), -g/float32(queries))

		totals, out := e.zeros(a.heads), rowsOf(dprior, a.heads, a.Keys, t.task)
		simd.SumRows(totals, slope, t.m, a.heads)
		tile(out, totals)
		simd.Mul(out, out, alpha)
		simd.Sub(out, slope, out)
		simd.Affine(out, out, g, 0)
	})
	e.giveGrad(a.In[ops.AttendPrior], dprior)
}
