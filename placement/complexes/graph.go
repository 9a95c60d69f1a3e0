package complexes

import (
	"slices"

	"example.com/squall/topology"
)

// A graph has its arcs as sets, both ways round, and room for one fan at a time.
type graph struct {
	vertices vertexSet
	out, in  []vertexSet
	fan      fan
}

func newGraph(t topology.Graph) *graph {
	n := t.Size()
	g := &graph{vertices: newVertexSet(topology.Nodes(n)...), out: make([]vertexSet, n), in: make([]vertexSet, n)}
	for u := range g.vertices.all() {
		g.out[u] = newVertexSet(t.Peers(u)...).without(u)
		for v := range g.out[u].all() {
			g.in[v].add(u)
		}
	}
	return g
}

// computeMinDegree is the lesser of a vertex's arcs to a set and from it.
func (g *graph) computeMinDegree(v ID, among vertexSet) int {
	return min(g.out[v].intersect(among).size(), g.in[v].intersect(among).size())
}

// computeDistanceLayers returns the vertices of a set by their distance, within it, to a vertex outside: first those with an arc to it.
func (g *graph) computeDistanceLayers(to ID, within vertexSet) (layers []vertexSet) {
	for layer := g.in[to].intersect(within); !layer.isEmpty(); {
		layers, within = append(layers, layer), within.difference(layer)
		var next vertexSet
		for v := range layer.all() {
			next = next.union(g.in[v])
		}
		layer = next.intersect(within)
	}
	return layers
}

// findNearestLayer returns the first of the layers that meets a set, or -1.
func findNearestLayer(layers []vertexSet, s vertexSet) int {
	return slices.IndexFunc(layers, func(layer vertexSet) bool { return !layer.intersect(s).isEmpty() })
}

// computeCore returns what is left of a set when the vertices that have too few arcs
// to be in a complex of tolerance m are taken out, and those of it that have enough to be main.
func (g *graph) computeCore(m int, within vertexSet) (core, mains vertexSet) {
	for before := (vertexSet{}); before != within && m > 0; {
		before = within
		for v := range before.all() {
			if g.computeMinDegree(v, within) < computeMajoritySize(m) {
				within.remove(v)
			}
		}
	}
	for v := range within.all() {
		if g.computeMinDegree(v, within) >= mainCount(m)-1 {
			mains.add(v)
		}
	}
	return within, mains
}

// A pair asks for a path.
type pair struct{ from, to ID }

// classifyPairs returns the ordered pairs of a set that have an arc, and those that lack one.
func (g *graph) classifyPairs(among vertexSet) (arcs []Path, missing []pair) {
	for u := range among.all() {
		for v := range among.without(u).all() {
			if g.out[u].has(v) {
				arcs = append(arcs, Path{u, v})
			} else {
				missing = append(missing, pair{u, v})
			}
		}
	}
	return arcs, missing
}

// hasDisjointPaths reports whether so many paths from one vertex to another share no other.
func (g *graph) hasDisjointPaths(from, to ID, paths int) bool {
	if g.out[from].has(to) {
		paths--
	}
	ends := g.in[to].without(from)
	return g.fan.reset(g.out, from, ends).growTo(paths, g.vertices.difference(ends).without(to))
}
