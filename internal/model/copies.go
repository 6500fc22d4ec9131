package model

import (
	"github.com/heed-np/heed/internal/ops"
	"github.com/heed-np/heed/internal/task"
)

// copies lays out several copies of each task's points, every copy a task of its own.
type copies struct {
	groups ops.Groups
	// rows gives the original of each copied row. byPoint lists the copied rows by their original,
	// which has perPoint of them.
	rows, byPoint   []int32
	count, perPoint int
}

// copyGroups returns the groups of count copies of each task. When pick is on, it chooses one copy
// per task and leaves the others empty.
func copyGroups(g *ops.Graph, original ops.Groups, count int, pick ops.Random) ops.Groups {
	groups := g.Ints(original.Tasks()*count + 1)
	groups[0] = 0
	for i := range len(groups) - 1 {
		_, size := original.Span(i / count)
		if pick.On() && pick.Fork(forkBootstrap).Key(i/count)%uint64(count) != uint64(i%count) {
			size = 0
		}
		groups[i+1] = groups[i] + int32(size)
	}
	return groups
}

func newCopies(g *ops.Graph, original ops.Groups, count int, pick ops.Random) copies {
	groups := copyGroups(g, original, count, pick)
	c := copies{groups, g.Ints(groups.Rows()), g.Ints(groups.Rows()), count, count}
	if pick.On() {
		c.perPoint = 1
	}
	for i := range groups.Tasks() {
		first, size := groups.Span(i)
		for j := range size {
			row := int(original[i/count]) + j
			c.rows[first+j] = int32(row)
			c.byPoint[row*c.perPoint+i%c.perPoint] = int32(first + j)
		}
	}
	return c
}

// key seeds one copy's draws. Without randomness, every task has the same seeds.
func (c copies) key(group int, r ops.Random) uint64 {
	key := uint64(0)
	if r.On() {
		key = r.Fork(forkBootstrap).Key(group / c.count)
	}
	return ops.Hash(key, uint64(group%c.count))
}

// resampleRows draws, for each copied row, one of its task's original rows.
func (c copies) resampleRows(g *ops.Graph, r ops.Random) []int32 {
	drawn := g.Ints(len(c.rows))
	for i := range c.groups.Tasks() {
		first, size := c.groups.Span(i)
		key := c.key(i, r)
		for j := range size {
			drawn[first+j] = c.rows[first+int(ops.Hash(key, uint64(j))%uint64(size))]
		}
	}
	return drawn
}

// resampleReadings draws, for each element of the copies' y, a reading of the same output in the
// same copy. A gap draws -1.
func (c copies) resampleReadings(g *ops.Graph, set *task.Set, outputs int, r ops.Random) []int32 {
	drawn, room := g.Ints(len(c.rows)*outputs), g.Ints(set.Groups.Widest())
	for i := range c.groups.Tasks() {
		for output := range outputs {
			readings := room[:0]
			for row := int(c.groups[i]); row < int(c.groups[i+1]); row++ {
				drawn[row*outputs+output] = -1
				if set.Seen[int(c.rows[row])*outputs+output] != 0 {
					readings = append(readings, int32(row*outputs+output))
				}
			}
			key := ops.Hash(^c.key(i, r), uint64(output))
			for j, reading := range readings {
				drawn[reading] = readings[ops.Hash(key, uint64(j))%uint64(len(readings))]
			}
		}
	}
	return drawn
}

// gather returns the listed points, in new groups.
func (p points) gather(rows []int32, groups ops.Groups) points {
	return points{x: p.x.Gather(rows), y: p.y.Gather(rows), seen: p.seen.Gather(rows), groups: groups}
}
