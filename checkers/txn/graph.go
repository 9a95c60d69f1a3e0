package txn

import (
	"slices"

	"example.com/squall/history"
)

// A kind is why one transaction must come before another.
type kind int8

const (
	ww            kind = iota // the second overwrote the first's write
	wr                        // the second read the first's write
	rw                        // the first read a state that the second overwrote
	realTime                  // the first ended before the second began
	fromAuxiliary             // out of a hub: the edge into the hub has the kind
)

// An edge joins two steps, and so their transactions. Where many come before many, a hub
// stands between them, to keep the graph linear in size. Hubs are numbered below none.
type edge struct {
	from, to    int32
	witnessRead int32 // the read that shows the order, if it is neither end; or none
	kind        kind
	level       Level // the weakest at which it holds
	chosen      bool  // it is one order of two chains, which the history leaves open
}

// A graph's nodes are the transactions and then the hubs.
type graph struct {
	edges     []edge
	nodeCount int32
}

// estimateBytes estimates what the graph and a search of it hold.
func (g *graph) estimateBytes() int64 {
	return int64(cap(g.edges))*16 + int64(len(g.edges))*12 + int64(g.nodeCount)*48
}

func (c *checker) newAuxiliaryNode() int32 {
	c.nodeCount++
	return none - c.nodeCount
}

// toNodeIndex returns the node of a step or a hub.
func (c *checker) toNodeIndex(end int32) int32 {
	if end < none {
		return none - end - 1
	}
	return c.steps[end].txn
}

func (c *checker) addDependency(from, to int32, kind kind, level Level) {
	c.addEdge(edge{from: from, to: to, witnessRead: none, kind: kind, level: level})
}

// addEdge adds an edge, unless an end is missing or both are in one transaction.
func (c *checker) addEdge(e edge) {
	if e.from != none && e.to != none && c.needsLevel(e.level) && c.toNodeIndex(e.from) != c.toNodeIndex(e.to) {
		c.edges = append(growIfFull(c.edges), e)
	}
}

// growIfFull doubles a full slice. Left to append, a large one grows by quarters and is copied five times over.
func growIfFull[T any](s []T) []T {
	if len(s) < cap(s) {
		return s
	}
	return slices.Grow(s, len(s))
}

// inferRealTime strings hubs along the history: a transaction leads to the hub
// after its success, and is led to by the hub before its call.
func (c *checker) inferRealTime() {
	at := newNoneSlice(len(c.h))
	for _, t := range c.txns {
		if t.committed && t.first < t.end {
			at[t.op.Call] = t.first
			if t.outcome == history.OK {
				at[t.op.Completion] = t.first
			}
		}
	}
	hub, used := none, true
	for event, step := range at {
		switch {
		case step == none || c.isBudgetExhausted():
		case c.h[event].Type == history.Invoke:
			c.addDependency(hub, step, fromAuxiliary, StrictSerializable)
			used = true
		default:
			if previous := hub; used {
				hub, used = c.newAuxiliaryNode(), false
				c.addDependency(previous, hub, fromAuxiliary, StrictSerializable)
			}
			c.addDependency(step, hub, realTime, StrictSerializable)
		}
	}
}
