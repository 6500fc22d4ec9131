package model

import (
	"math"

	"github.com/heed-np/heed/internal/nn"
	"github.com/heed-np/heed/internal/ops"
)

// decoder is [z, r_i, x_i] → d → d → d, each with ReLU, then μ and σ. Its first layer is kept in
// parts, so that z is projected once per task and draws of z share the rest of that product.
type decoder struct {
	Z, R, X, Bias nn.Param
	// Net's last layer gives every μ and then every σ.
	Net nn.MLP

	floor float32
}

// newDecoder returns a decoder for codes of these widths; 0 leaves a code out.
func newDecoder(s Settings, f *features, zWidth, rWidth int) decoder {
	// x starts as a layer of its own would. As one input among hundreds it is drowned by the noise in z,
	// and np then learns to ignore z.
	start, own := nn.Uniform(1/math.Sqrt(float64(zWidth+rWidth))), nn.Uniform(1/math.Sqrt(float64(f.xWidth())))
	return decoder{
		Z:     nn.NewParam(zWidth, s.Width, nn.Hidden, start),
		R:     nn.NewParam(rWidth, s.Width, nn.Hidden, start),
		X:     nn.NewParam(f.xWidth(), s.Width, nn.Plain, own),
		Bias:  nn.NewParam(1, s.Width, nn.Plain, own),
		Net:   append(nn.NewHeMLP(s.hidden()...), nn.NewLinear(s.Width, 2*f.outputs)),
		floor: float32(s.SigmaFloor),
	}
}

// apply decodes z, a row per task and draw, and r, a row per point. Either may be absent.
func (d *decoder) apply(z, r ops.Value, at points) normals {
	tasks := at.groups.Tasks()
	if z.Rows <= tasks {
		return d.finish(d.first(z, r, at, true), 1)
	}
	draws, width := z.Rows/tasks, d.Z.Cols
	shared := repeatRows(d.first(ops.Value{}, r, at, false), draws)
	own := z.Dense(d.Z.On(z.Graph()), ops.Value{}, false).Reshape(tasks, draws*width).Spread(at.groups)
	return d.finish(shared.Add(own.Reshape(shared.Rows, width)).Map(ops.ReLU), draws)
}

// first returns the first layer for one z per task.
func (d *decoder) first(z, r ops.Value, at points, relu bool) ops.Value {
	g := at.x.Graph()
	sum := d.Bias.On(g)
	if z.Present() {
		sum = z.Dense(d.Z.On(g), sum, false).Spread(at.groups)
	}
	if r.Present() {
		sum = r.Dense(d.R.On(g), sum, false)
	}
	return at.x.Dense(d.X.On(g), sum, relu)
}

// finish takes the first layer's rectified output, a row per point and draw.
func (d *decoder) finish(hidden ops.Value, draws int) normals {
	return softplusNormals(d.Net.Apply(hidden), d.floor, draws)
}

// normals is a Gaussian for each output, with a row per point and draw.
type normals struct {
	mean, sd ops.Value
	draws    int
}

// softplusNormals reads the first half of the columns as μ, and σ = floor + (1 - floor) softplus
// from the second.
func softplusNormals(head ops.Value, floor float32, draws int) normals {
	outputs := head.Cols / 2
	return normals{head.Columns(0, outputs), head.Columns(outputs, outputs).Map(ops.Softplus).Affine(1-floor, floor), draws}
}

// logLikelihood returns the log density of each point's readings under each draw: points × draws.
func (n normals) logLikelihood(at points) ops.Value {
	density := Prediction{Components: 1, Mean: n.mean, SD: n.sd}.LogProb(repeatRows(at.y, n.draws), repeatRows(at.ends, n.draws))
	return density.Mul(repeatRows(at.seen, n.draws)).RowSum().Reshape(at.y.Rows, n.draws)
}

// surprise returns minus the log likelihood, a row per task. Each point has the mixture of its draws.
func (n normals) surprise(at points) ops.Value {
	return logMeanExp(n.logLikelihood(at)).Pool(at.groups).Scale(-1)
}

// mixture returns the prediction that weighs the draws equally.
func (n normals) mixture(attention ops.Value) Prediction {
	return Prediction{Components: n.draws, Mean: n.byOutput(n.mean), SD: n.byOutput(n.sd), Attention: attention}
}

// byOutput lays v out as a Prediction does.
func (n normals) byOutput(v ops.Value) ops.Value {
	outputs, width := v.Cols, v.Cols*n.draws
	rows := v.Rows / n.draws
	if outputs > 1 && n.draws > 1 {
		index := v.Graph().Ints(rows * width)
		for i := range index {
			column := i % width
			index[i] = int32(i - column + column%n.draws*outputs + column/n.draws)
		}
		v = v.Reshape(len(index), 1).Gather(index)
	}
	return v.Reshape(rows, width)
}

// logMeanExp returns ln mean exp of each row, as a column.
func logMeanExp(v ops.Value) ops.Value {
	if v.Cols == 1 {
		return v
	}
	return v.LogSumExp().Affine(1, -float32(math.Log(float64(v.Cols))))
}
