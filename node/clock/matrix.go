package clock

import (
	"slices"

	"example.com/squall/node"
)

// A Grid has a counter for each ordered pair of nodes.
type Grid []Vector

// NewGrid returns a grid of zeros.
func NewGrid(nodes int) Grid { return splitRows(make(Vector, nodes*nodes), nodes) }

// Clone returns a copy that shares no memory with g.
func (g Grid) Clone() Grid { return splitRows(slices.Concat(g...), len(g)) }

func splitRows(cells Vector, nodes int) Grid {
	g := make(Grid, nodes)
	for i := range g {
		g[i] = cells[i*nodes : (i+1)*nodes : (i+1)*nodes]
	}
	return g
}

// Merge raises each counter of g to that of h.
func (g Grid) Merge(h Grid) {
	for i := range g {
		g[i].Merge(h[i])
	}
}

// Matrix is the matrix clock: what this node knows of what each node knows.
//
// It numbers a node's intervals, the stretches between its sends and receipts,
// from 1. In the label of a state of node k, [k][k] is the current interval;
// [i][i] and [k][i] are the last interval of i that happened before it, or 0;
// and [i][j] is the last interval of j that happened before that one of i.
type Matrix struct {
	self node.ID
	now  Grid
}

// NewMatrix returns the clock of one among so many nodes.
func NewMatrix(self node.ID, nodes int) *Matrix {
	c := &Matrix{self, NewGrid(nodes)}
	c.now[self][self] = 1
	return c
}

// Now returns the label of the current state.
func (c *Matrix) Now() Grid { return c.now.Clone() }

// Send counts a send, and returns the stamp for the message.
func (c *Matrix) Send() Grid {
	stamp := c.Now()
	c.now[c.self][c.self]++
	return stamp
}

// Receive counts the receipt of a message with the given stamp.
func (c *Matrix) Receive(from node.ID, stamp Grid) {
	c.now.Merge(stamp)
	c.now[c.self].Merge(stamp[from])
	c.now[c.self][c.self]++
}

// KnownToAll returns the last interval of a node that every node is known to
// have heard of. What was kept for resending up to there can be discarded.
func (c *Matrix) KnownToAll(id node.ID) int {
	known := c.now[0][id]
	for _, row := range c.now {
		known = min(known, row[id])
	}
	return known
}
