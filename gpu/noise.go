package gpu

import (
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/simd"
)

// A seed is what one query and head need in order to draw for any key.
const (
	seedStart = iota
	seedStride
	seedSalt
	seedSize
)

// noiseSeeds returns the seeds of an OpAttend node, [query][head]. They give the very noise that the CPU
// draws, so a seed means the same on both.
func noiseSeeds(g *ops.Graph, n *ops.Node) []int32 {
	heads := n.Int
	seeds := g.Ints(n.Rows * heads * seedSize)
	for task := range n.Groups.Tasks() {
		first, count := n.Groups.Span(task)
		for done := 0; done < count; done += ops.TileQueries {
			queries := min(ops.TileQueries, count-done)
			for h := range heads {
				key := simd.Scramble(ops.Hash(n.Random.Key(task), uint64(done/ops.TileQueries*heads+h)))
				for i := range queries {
					seed := seeds[((first+done+i)*heads+h)*seedSize:]
					seed[seedStart], seed[seedStride], seed[seedSalt] = int32(key)+int32(i), int32(ops.Aligned(queries)), int32(key>>32)
				}
			}
		}
	}
	return seeds
}

// logWeibull returns simd.LogWeibull's draws for an OpAttend node, laid out as its scores.
func logWeibull(v *value) *graph.Node {
	g, queries := v.index.node.Graph(), v.groups
	seeds := graph.Reshape(queries.blocks(v.index.node), queries.tasks.room, queries.widest.room, v.Int, seedSize)
	seeds = graph.Bitcast(graph.Transpose(seeds, 1, 2), dtypes.Uint32)
	part := func(i int) *graph.Node { return cut(seeds, keyAxis, i, 1) }
	mix := func(x *graph.Node, shift int, factor uint32) *graph.Node {
		return graph.Mul(graph.BitwiseXor(x, graph.BitwiseShiftRightLogicalScalar(x, shift)), graph.Const(g, factor))
	}
	key := graph.ConvertDType(counting(g, v.keys.widest.room, keyAxis, scoreRank), dtypes.Uint32)
	x := mix(graph.Add(graph.Mul(key, part(seedStride)), part(seedStart)), 16, 0x21f0aaad)
	x = mix(mix(graph.BitwiseXor(x, part(seedSalt)), 15, 0x735a2d97), 15, 0x21f0aaad)
	x = graph.BitwiseOr(graph.BitwiseShiftRightLogicalScalar(x, 8), graph.Const(g, uint32(1)))
	uniform := graph.MulScalar(graph.ConvertDType(x, dtypes.Float32), 1.0/(1<<24))
	// A GPU's fast logarithm may round to 0 just under 1.
	exponential := graph.MaxScalar(graph.Neg(graph.Log(uniform)), 1.0/(1<<24))
	return graph.StopGradient(graph.DivScalar(graph.Log(exponential), v.Shift))
}
