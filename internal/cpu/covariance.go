package cpu

import (
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/simd"
)

// blended holds the inputs of a covariance but for its features, or their gradients.
type blended [ops.CovarianceFeatures][]float32

func (e *Engine) blended(n *ops.Node) (values blended) {
	for i := range values {
		values[i] = e.data(n.In[i])
	}
	return values
}

// of returns one task's part.
func (b *blended) of(t block, cols int) simd.Blend {
	return simd.Blend{
		Smooth: rowsAt(b[ops.CovarianceSmooth], cols, t), Rough: rowsAt(b[ops.CovarianceRough], cols, t), Share: rowsAt(b[ops.CovarianceShare], 1, t),
		Left: rowsAt(b[ops.CovarianceAmplitude], 1, t), Right: b[ops.CovarianceKeyAmplitude][t.j:][:t.m],
	}
}

func (e *Engine) covariance(n *ops.Node, s *slot) {
	features := n.In[ops.CovarianceFeatures]
	_, d := e.shape(features)
	e.innerProducts(s.data, e.data(features), e.data(n.In[ops.CovarianceKeyFeatures]), d, n.Groups, n.Keys)
	values := e.blended(n)
	e.eachBlock(n.Groups, n.Keys, func(t block) { values.of(t, n.Cols).AddTo(s.data[t.i*n.Cols:], n.Cols) })
}

func (e *Engine) covarianceGrad(n *ops.Node, s *slot) {
	e.innerProductsGrad(n, s, n.In[ops.CovarianceFeatures], n.In[ops.CovarianceKeyFeatures])
	values, grads := e.blended(n), blended{ops.CovarianceSmooth: s.grad}
	for i := ops.CovarianceRough; i < len(grads); i++ {
		if e.live(n.In[i]) {
			grads[i] = e.grad(n.In[i])
		} else {
			grads[i] = e.zeros(len(e.data(n.In[i])))
		}
	}
	for task := range n.Groups.Tasks() {
		t := blockOf(n.Groups, n.Keys, task)
		values.of(t, n.Cols).Grad(grads.of(t, n.Cols), n.Cols)
		e.clearSpareOf(s.grad, n.Cols, t)
	}
	e.giveGrad(n.In[ops.CovarianceSmooth], s.grad)
}
