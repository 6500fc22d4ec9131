package model

import (
	"github.com/heed-np/heed/internal/nn"
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/task"
)

// tnp is the diagonal transformer neural process, TNP-D, of Nguyen and Grover (ICML 2022). Every
// point attends to the context only, so the encoding is the context's keys and values in each layer.
type tnp struct {
	features
	Embed  nn.MLP
	Layers []nn.Transformer
	Head   nn.MLP

	floor float32
}

func newTNP(s Settings, shape *task.Shape) (Model, error) {
	f, d := newFeatures(shape), s.Width
	m := &tnp{features: f, Embed: f.newPairNet(d, d, d, d), Head: nn.NewMLP(d, 2*d, 2*f.outputs), floor: float32(s.SigmaFloor)}
	for range s.Layers {
		m.Layers = append(m.Layers, nn.NewTransformer(d, s.Heads))
	}
	return m, nil
}

func (m *tnp) Encode(g *ops.Graph, e *Encoding) {
	context := m.observe(g, e.Context)
	tokens := m.Embed.Apply(context.pairs())
	for i := range m.Layers {
		memory := m.Layers[i].Remember(tokens, context.groups)
		e.Values = append(e.Values, memory.Key, memory.Value)
		if i < len(m.Layers)-1 {
			tokens, _ = m.Layers[i].Apply(tokens, context.groups, memory)
		}
	}
}

func (m *tnp) Answer(g *ops.Graph, e *Encoding, targets *task.Set) Prediction {
	at := m.locate(g, targets)
	at.y, at.seen = g.Full(0, at.x.Rows, m.outputs), g.Full(1, at.x.Rows, m.outputs)
	tokens, attention := m.Embed.Apply(at.pairs()), ops.Value{}
	for i := range m.Layers {
		memory := nn.Memory{Key: e.Values[2*i], Value: e.Values[2*i+1], Groups: e.Context.Groups}
		tokens, attention = m.Layers[i].Apply(tokens, at.groups, memory)
	}
	head := m.Head.Apply(tokens)
	sd := head.Columns(m.outputs, m.outputs).Map(ops.Exp).Affine(1, m.floor)
	return Prediction{Components: 1, Mean: head.Columns(0, m.outputs), SD: sd, Attention: attention}
}

func (m *tnp) Loss(g *ops.Graph, e *Encoding, batch *task.Batch) ops.Value {
	m.Encode(g, e)
	return m.Answer(g, e, &batch.Target).NLL(&batch.Target)
}
