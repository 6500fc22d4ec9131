package ops

// Input returns a constant. The data is not copied and must last until the graph has run.
func (g *Graph) Input(data []float32, rows, cols int) Value {
	n := g.add(OpInput, rows, cols)
	n.Data = data[:rows*cols]
	return g.record(n)
}

// Full returns a constant that holds one number throughout.
func (g *Graph) Full(value float32, rows, cols int) Value {
	data := g.Floats(rows * cols)
	for i := range data {
		data[i] = value
	}
	return g.Input(data, rows, cols)
}

// Weight returns a parameter.
func (g *Graph) Weight(p Param) Value {
	ref, known := g.weightRefs[p.Offset]
	if !known || g.Node(ref).Rows != p.Rows || g.Node(ref).Cols != p.Cols {
		n := g.add(OpWeight, p.Rows, p.Cols)
		n.Int = p.Offset
		ref = g.apply(n).Ref
		g.weightRefs[p.Offset] = ref
	}
	return Value{g, ref, p.Rows, p.Cols}
}

// Normal returns standard normal draws: simd.Normal of each task's key, over that task's rows.
// Without randomness it returns zeros.
func (g *Graph) Normal(groups Groups, cols int, r Random) Value {
	if !r.On() {
		return g.Full(0, groups.Rows(), cols)
	}
	n := g.add(OpNormal, groups.Rows(), cols)
	n.Groups, n.Random = groups, r
	return g.record(n)
}

// Dense returns v·w + add, with ReLU if asked. add is absent, one row, or as large as the result.
func (v Value) Dense(w, add Value, relu bool) Value {
	mustFit(v.Cols == w.Rows, "dense", v, w)
	mustFit(!add.Present() || add.Cols == w.Cols && (add.Rows == 1 || add.Rows == v.Rows), "dense addend", w, add)
	n := v.graph.add(OpDense, v.Rows, w.Cols, v, w, add)
	n.Flags = flagIf(relu, FlagReLU)
	return v.graph.apply(n)
}

// HeadProduct cuts the columns of v and w into one block per head, and sets the products v_h·w_hᵀ
// side by side. It folds one projection into another.
func (v Value) HeadProduct(w Value, heads int) Value {
	mustFit(v.Cols == w.Cols && v.Cols%heads == 0, "head product", v, w)
	n := v.graph.add(OpHeadProduct, v.Rows, heads*w.Rows, v, w)
	n.Int = heads
	return v.graph.apply(n)
}

// NormEpsilon is added to the mean square in Norm.
const NormEpsilon = 1e-5

// Norm divides each row by its root mean square, first taking its mean away if centre is set.
func (v Value) Norm(centre bool) Value {
	n := v.graph.add(OpNorm, v.Rows, v.Cols, v)
	n.Flags = flagIf(centre, FlagCentre)
	return v.graph.apply(n)
}

// Map applies a function to every element.
func (v Value) Map(f Function) Value {
	n := v.graph.add(OpMap, v.Rows, v.Cols, v)
	n.Int = int(f)
	return v.graph.apply(n)
}

// Affine returns v·scale + shift.
func (v Value) Affine(scale, shift float32) Value {
	n := v.graph.add(OpAffine, v.Rows, v.Cols, v)
	n.Scale, n.Shift = scale, shift
	return v.graph.apply(n)
}

// Scale returns v·by.
func (v Value) Scale(by float32) Value { return v.Affine(by, 0) }

// Add returns v + w. Here and in Sub, Mul and Div, a w of one row or one column is repeated to fit v.
func (v Value) Add(w Value) Value { return v.combine(OpAdd, w) }

// Sub returns v - w.
func (v Value) Sub(w Value) Value { return v.combine(OpSub, w) }

// Mul returns the element-wise product.
func (v Value) Mul(w Value) Value { return v.combine(OpMul, w) }

// Div returns the element-wise quotient.
func (v Value) Div(w Value) Value { return v.combine(OpDiv, w) }

// Square returns the square of every element.
func (v Value) Square() Value { return v.Mul(v) }

func (v Value) combine(op Op, w Value) Value {
	mustFit((w.Rows == v.Rows || w.Rows == 1) && (w.Cols == v.Cols || w.Cols == 1), "element-wise op", v, w)
	return v.graph.apply(v.graph.add(op, v.Rows, v.Cols, v, w))
}

// RowSum returns each row's sum, as a column.
func (v Value) RowSum() Value { return v.graph.apply(v.graph.add(OpRowSum, v.Rows, 1, v)) }

// LogSumExp returns ln Σ exp of each row, as a column.
func (v Value) LogSumExp() Value { return v.graph.apply(v.graph.add(OpLogSumExp, v.Rows, 1, v)) }

// Sum returns the sum of all elements, as a 1×1 value.
func (v Value) Sum() Value { return v.RowSum().Pool(v.graph.Even(1, v.Rows)) }

// Reshape returns the same elements in rows of another length.
func (v Value) Reshape(rows, cols int) Value {
	mustFit(rows*cols == v.Rows*v.Cols, "reshape", v, Value{Rows: rows, Cols: cols})
	if rows == v.Rows && cols == v.Cols {
		return v
	}
	return v.graph.apply(v.graph.add(OpReshape, rows, cols, v))
}

// Detach returns v with no gradient flowing back to it.
func (v Value) Detach() Value { return v.graph.apply(v.graph.add(OpDetach, v.Rows, v.Cols, v)) }

// Columns returns count columns, starting at first.
func (v Value) Columns(first, count int) Value {
	mustFit(first+count <= v.Cols, "columns", v, Value{Rows: first, Cols: count})
	if count == v.Cols {
		return v
	}
	n := v.graph.add(OpColumns, v.Rows, count, v)
	n.Int = first
	return v.graph.apply(n)
}

// Concat sets up to MaxInputs values side by side, passing over absent ones.
func Concat(parts ...Value) Value {
	var present [MaxInputs]Value
	count, cols := 0, 0
	for _, part := range parts {
		if part.Present() {
			present[count], count, cols = part, count+1, cols+part.Cols
			mustFit(part.Rows == present[0].Rows, "concat", present[0], part)
		}
	}
	if count <= 1 {
		return present[0]
	}
	g := present[0].graph
	return g.apply(g.add(OpConcat, present[0].Rows, cols, present[:count]...))
}

// Gather returns the listed rows of v; -1 gives a row of zeros. It looks up embeddings, resamples
// points and lays out the windows of a convolution.
func (v Value) Gather(rows []int32) Value {
	n := v.graph.add(OpGather, len(rows), v.Cols, v)
	n.Index = rows
	return v.graph.record(n)
}

// Join returns, task by task, the rows of v and then those of w.
func (v Value) Join(groups Groups, w Value, others Groups) Value {
	mustFit(v.Cols == w.Cols && v.Rows == groups.Rows() && w.Rows == others.Rows(), "join", v, w)
	n := v.graph.add(OpJoin, v.Rows+w.Rows, v.Cols, v, w)
	n.Groups, n.Keys = groups, others
	return v.graph.record(n)
}

// Pool returns one row per task: the sum of its rows.
func (v Value) Pool(groups Groups) Value { return v.pool(groups, 0) }

// Mean returns one row per task: the mean of its rows, or zeros if it has none.
func (v Value) Mean(groups Groups) Value { return v.pool(groups, FlagMean) }

func (v Value) pool(groups Groups, flags Flag) Value {
	mustFit(v.Rows == groups.Rows(), "pool", v, Value{Rows: groups.Rows()})
	n := v.graph.add(OpPool, groups.Tasks(), v.Cols, v)
	n.Flags = flags
	n.Groups = groups
	return v.graph.record(n)
}

// Spread repeats each task's one row for all of its points.
func (v Value) Spread(groups Groups) Value {
	mustFit(v.Rows == groups.Tasks(), "spread", v, Value{Rows: groups.Tasks()})
	n := v.graph.add(OpSpread, groups.Rows(), v.Cols, v)
	n.Groups = groups
	return v.graph.record(n)
}
