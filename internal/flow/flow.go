// Package flow finds maximum flows and minimum cuts, by Dinic's algorithm.
package flow

import "math"

// Unbounded is the capacity of an edge that no minimum cut crosses while any other cut exists.
// The other capacities of a network must sum to less.
const Unbounded = math.MaxInt64 / 4

// An arc is one direction of an edge. Arcs a and a^1 are each other's reverse.
type arc struct {
	residual int64
	to       int32
	next     int32 // the next arc that leaves the same vertex, or none
}

const none = -1

// A Network is a directed graph with capacities, and the flow pushed through it so far.
type Network struct {
	// ShouldStop, if set, is asked before each phase of a push. Once it says yes, the flow is not the most that fits.
	ShouldStop func() bool

	arcs     []arc
	first    []int32 // of each vertex: the first arc that leaves it
	current  []int32 // of each vertex: the first arc not yet found useless in this phase
	distance []int32 // of each vertex: to the sink, over arcs with spare capacity
	queue    []int32
}

// New returns a network of the vertices 0 to vertices-1, with no edges.
func New(vertices int) *Network {
	n := &Network{
		first:    make([]int32, vertices),
		current:  make([]int32, vertices),
		distance: make([]int32, vertices),
	}
	for v := range n.first {
		n.first[v] = none
	}
	return n
}

// AddEdge adds an edge that carries up to capacity in one direction.
func (n *Network) AddEdge(from, to int, capacity int64) { n.addArcPair(from, to, capacity, 0) }

// AddLink adds an edge that carries up to capacity in either direction.
func (n *Network) AddLink(a, b int, capacity int64) { n.addArcPair(a, b, capacity, capacity) }

func (n *Network) addArcPair(from, to int, forwards, backwards int64) {
	a := int32(len(n.arcs))
	n.arcs = append(n.arcs, arc{forwards, int32(to), n.first[from]})
	n.first[from] = a
	n.arcs = append(n.arcs, arc{backwards, int32(from), n.first[to]})
	n.first[to] = a + 1
}

// ComputeMaxFlow pushes as much as fits from source to sink, and returns how much that was: Unbounded if every
// cut crosses an unbounded edge.
func (n *Network) ComputeMaxFlow(source, sink int) (pushed int64) {
	for pushed < Unbounded && (n.ShouldStop == nil || !n.ShouldStop()) && n.computeDistances(int32(source), int32(sink)) {
		copy(n.current, n.first)
		pushed += n.augment(int32(source), int32(sink), Unbounded-pushed)
	}
	return pushed
}

// computeDistances finds the distances to the sink as far out as the source, and reports whether it got there.
func (n *Network) computeDistances(source, sink int32) bool {
	for v := range n.distance {
		n.distance[v] = none
	}
	n.distance[sink] = 0
	n.queue = append(n.queue[:0], sink)
	for head := 0; head < len(n.queue) && n.distance[source] == none; head++ {
		v := n.queue[head]
		for a := n.first[v]; a != none; a = n.arcs[a].next {
			if u := n.arcs[a].to; n.arcs[a^1].residual > 0 && n.distance[u] == none {
				n.distance[u] = n.distance[v] + 1
				n.queue = append(n.queue, u)
			}
		}
	}
	return n.distance[source] != none
}

// augment pushes up to limit from v to the sink along shortest paths.
func (n *Network) augment(v, sink int32, limit int64) int64 {
	if v == sink {
		return limit
	}
	var pushed int64
	for ; n.current[v] != none; n.current[v] = n.arcs[n.current[v]].next {
		a := n.current[v]
		if out := &n.arcs[a]; out.residual > 0 && n.distance[out.to] == n.distance[v]-1 {
			amount := n.augment(out.to, sink, min(limit-pushed, out.residual))
			out.residual -= amount
			n.arcs[a^1].residual += amount
			pushed += amount
			if pushed == limit {
				break
			}
		}
	}
	return pushed
}

// FindSourceSide marks the vertices that the source can still reach. After Max they are the smallest
// source side of a minimum cut.
func (n *Network) FindSourceSide(source int) []bool {
	reached := make([]bool, len(n.first))
	reached[source] = true
	n.queue = append(n.queue[:0], int32(source))
	for head := 0; head < len(n.queue); head++ {
		for a := n.first[n.queue[head]]; a != none; a = n.arcs[a].next {
			if out := n.arcs[a]; out.residual > 0 && !reached[out.to] {
				reached[out.to] = true
				n.queue = append(n.queue, out.to)
			}
		}
	}
	return reached
}
