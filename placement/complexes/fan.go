package complexes

import "slices"

// A fan is a set of paths from a hub to distinct ends that share only the hub.
// It grows by augmenting paths. Every vertex carries one path at most, so sets
// of neighbours serve as the network. This is the search's inner loop: building
// a network of package flow for each fan makes the whole search about ten times slower.
type fan struct {
	arcs      []vertexSet
	hub       ID
	ends      vertexSet
	pathCount int

	used        vertexSet
	predecessor [MaxVertices]ID // what precedes a used vertex on its path
	// How the last search came to the way into each vertex, and to the way out of it.
	entryParent, exitParent [MaxVertices]ID
	queue                   []ID
}

// reset empties the fan. With arcs reversed, its paths lead to the hub.
func (f *fan) reset(arcs []vertexSet, hub ID, ends vertexSet) *fan {
	f.arcs, f.hub, f.ends, f.pathCount, f.used = arcs, hub, ends, 0, vertexSet{}
	return f
}

// growTo adds paths with inner vertices from a set, and reports whether there are then as many as wanted.
func (f *fan) growTo(want int, through vertexSet) bool {
	for v := range f.arcs[f.hub].intersect(f.ends).difference(f.used).all() {
		if f.pathCount < want {
			f.used.add(v)
			f.predecessor[v] = f.hub
			f.pathCount++
		}
	}
	for f.pathCount < want && f.augmentPath(through) {
		f.pathCount++
	}
	return f.pathCount >= want
}

func (f *fan) augmentPath(through vertexSet) bool {
	unseen, left := through.union(f.ends).without(f.hub), newVertexSet(f.hub)
	f.queue = append(f.queue[:0], f.hub)
	for i := 0; i < len(f.queue); i++ {
		u := f.queue[i]
		next := f.arcs[u]
		if f.used.has(u) {
			next.add(u) // a path may give u up altogether
		}
		next = next.intersect(unseen)
		unseen = unseen.difference(next)
		for v := range next.all() {
			f.entryParent[v] = u
			onward := v
			if f.used.has(v) {
				onward = f.predecessor[v] // which must then find another way on
			} else if f.ends.has(v) {
				f.applyAugmentingPath(v)
				return true
			}
			if !left.has(onward) {
				left.add(onward)
				f.exitParent[onward], f.queue = v, append(f.queue, onward)
			}
		}
	}
	return false
}

func (f *fan) applyAugmentingPath(end ID) {
	for v := end; ; v = f.exitParent[f.entryParent[v]] {
		u := f.entryParent[v]
		f.predecessor[v] = u
		if u == v {
			f.used.remove(v)
		} else {
			f.used.add(v)
		}
		if u == f.hub {
			return
		}
	}
}

// listInwardPaths returns the paths, each from its end to the hub.
func (f *fan) listInwardPaths() (paths []Path) {
	for end := range f.used.intersect(f.ends).all() {
		path := Path{end}
		for path.Last() != f.hub {
			path = append(path, f.predecessor[path.Last()])
		}
		paths = append(paths, path)
	}
	return paths
}

// listOutwardPaths returns the paths, each from the hub to its end.
func (f *fan) listOutwardPaths() []Path {
	paths := f.listInwardPaths()
	for _, path := range paths {
		slices.Reverse(path)
	}
	return paths
}

func collectInnerVertices(paths []Path) (inner vertexSet) {
	for _, path := range paths {
		inner = inner.union(newVertexSet(path.Inner()...))
	}
	return inner
}
