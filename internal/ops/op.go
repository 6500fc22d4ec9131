package ops

// Op is a kind of node. The method of the same name defines each; the comments here give the
// fields of Node that it uses beside In.
type Op uint8

// The operations.
const (
	OpInput  Op = iota // Data
	OpWeight           // Int: the offset
	OpNormal           // Groups, Random

	OpDense       // Flags: FlagReLU
	OpHeadProduct // Int: heads
	OpNorm        // Flags: FlagCentre

	OpMap    // Int: the Function
	OpAffine // Scale, Shift
	OpAdd
	OpSub
	OpMul
	OpDiv
	OpRowSum
	OpLogSumExp

	OpReshape
	OpDetach
	OpColumns // Int: the first column
	OpConcat
	OpGather // Index
	OpJoin   // Groups, Keys: those of the first input and of the second
	OpPool   // Groups; Flags: FlagMean
	OpSpread // Groups

	OpAttend           // In: see AttendQuery; Int: heads; Scale; Shift: k; Groups: the queries'; Keys; Random; Flags
	OpAttentionKL      // In[0]: the OpAttend node
	OpAttentionWeights // In[0]: the OpAttend node

	OpPairs      // Groups, Keys
	OpKernel     // Groups, Keys; Int: the Kernel
	OpCovariance // In: see CovarianceSmooth; Groups, Keys
	OpApply      // Groups, Keys
	OpWhiten     // Groups
	OpDiagonal   // Groups

	// OpCount is the number of operations.
	OpCount
)

// Flag is a set of switches on a node.
type Flag uint8

// The switches.
const (
	FlagReLU Flag = 1 << iota
	FlagCentre
	FlagMean
	FlagAverageHeads
	FlagSoftmaxOverHeads
)

func flagIf(on bool, f Flag) Flag {
	if on {
		return f
	}
	return 0
}

// Function is an element-wise function.
type Function int

// The element-wise functions.
const (
	Exp Function = iota
	Log
	Sqrt
	Tanh
	Sigmoid
	Softplus
	Sin
	ReLU
)

// Kernel is a covariance function of the distance r between two points.
type Kernel int

// The covariance functions.
const (
	RBF         Kernel = iota // exp(-r²/2)
	Matern52                  // (1 + √5 r + 5r²/3) exp(-√5 r)
	Exponential               // exp(-r)
)

// Random is counter-based randomness: one key per task, so that a task's draws do not depend on
// which tasks share its graph. The zero Random means no noise.
type Random struct {
	Keys []uint64
	Salt uint64
}

// On reports whether there is noise to draw.
func (r Random) On() bool { return r.Keys != nil }

// Fork returns randomness independent of r and of forks by other numbers.
func (r Random) Fork(n int) Random { return Random{r.Keys, Hash(r.Salt, uint64(n))} }

// Key returns the key of a task's draws.
func (r Random) Key(task int) uint64 { return Hash(r.Keys[task], r.Salt) }

// Hash mixes two numbers into one that looks random, by SplitMix64's finaliser.
func Hash(a, b uint64) uint64 {
	z := a*0xd1342543de82ef95 + (b+1)*0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}
