package complexes

import "slices"

// maxTerms bounds an expression, and so the algebra's memory.
const maxTerms = 200_000

// A term is a conjunction of paths. An expression, in disjunctive normal form, is a list of terms.
type term struct {
	paths []Path
	// used has the vertices that no other path of a product may have.
	used vertexSet
}

// completeByAlgebra is Lobanov's way to complete a frame. It writes down every path of
// each pair, multiplies these expressions out, and strikes each term that
// repeats a symbol. The strict reading of C1 strikes across all main vertices, not only within one's bundle.
func (s *search) completeByAlgebra(f frame, allowed vertexSet) (relayStructure, bool) {
	_, missing := s.classifyPairs(f.main)
	subgraphs := []term{{}}
	for _, p := range missing {
		if len(subgraphs) > 0 {
			subgraphs = s.multiplyExpressions(subgraphs, s.listSimplePaths(s.out, p.from, p.to, allowed))
		}
	}
	failed := map[[2]vertexSet]bool{}
	for _, t := range subgraphs {
		if relays, ok := s.admitRelays(f, t.used, vertexSet{}, allowed, failed); ok {
			return relayStructure{relays, t.paths}, true
		}
	}
	return relayStructure{}, false
}

// listSimplePaths returns every simple path between two vertices, by putting in
// place of each term's last symbol the vertices that follow it, until no term is left.
func (s *search) listSimplePaths(arcs []vertexSet, from, to ID, allowed vertexSet) (paths []term) {
	for front := []Path{{from}}; len(front) > 0; {
		var longer []Path
		for _, path := range front {
			if !s.consumeStepForTerms(len(paths) + len(longer)) {
				return nil
			}
			if arcs[path.Last()].has(to) {
				paths = append(paths, term{[]Path{slices.Concat(path, Path{to})}, newVertexSet(path[1:]...)})
			}
			for v := range arcs[path.Last()].intersect(allowed).difference(newVertexSet(path...)).all() {
				longer = append(longer, slices.Concat(path, Path{v}))
			}
		}
		front = longer
	}
	return paths
}

// multiplyExpressions returns the conjunction of two expressions. Of terms with the same symbols it keeps one.
func (s *search) multiplyExpressions(left, right []term) (product []term) {
	seen := map[vertexSet]bool{}
	for _, a := range left {
		for _, b := range right {
			if !s.consumeStepForTerms(len(product)) {
				return nil
			}
			if used := a.used.union(b.used); a.used.intersect(b.used).isEmpty() && !seen[used] {
				seen[used] = true
				product = append(product, term{slices.Concat(a.paths, b.paths), used})
			}
		}
	}
	return product
}

// listBundles returns the ways for a relay to reach any 2m+1 of the main vertices.
func (s *search) listBundles(arcs []vertexSet, relay ID, f frame, allowed vertexSet) []term {
	reaching := make([][]term, computeMajoritySize(f.m)+1) // by how many main vertices
	reaching[0] = []term{{}}
	for main := range f.main.all() {
		paths := s.listSimplePaths(arcs, relay, main, allowed)
		for k := computeMajoritySize(f.m); k > 0; k-- {
			reaching[k] = append(reaching[k], s.multiplyExpressions(reaching[k-1], paths)...)
		}
	}
	return reaching[computeMajoritySize(f.m)]
}

// admitRelays gives each relay that is not yet done its bundles out and in. Their inner vertices become relays in turn.
func (s *search) admitRelays(f frame, relays, done, allowed vertexSet, failed map[[2]vertexSet]bool) (vertexSet, bool) {
	if relays == done {
		return relays, true
	}
	if failed[[2]vertexSet{relays, done}] || !s.consumeStepForTerms(len(failed)) {
		return vertexSet{}, false
	}
	v := relays.difference(done).toSlice()[0]
	incoming := s.listBundles(s.in, v, f, allowed)
	for _, out := range s.listBundles(s.out, v, f, allowed) {
		for _, in := range incoming {
			if !s.consumeStep() {
				return vertexSet{}, false
			}
			if all, ok := s.admitRelays(f, relays.union(out.used).union(in.used), done.with(v), allowed, failed); ok {
				return all, true
			}
		}
	}
	failed[[2]vertexSet{relays, done}] = true
	return vertexSet{}, false
}

// consumeStepForTerms counts a step on an expression of that many terms.
func (s *search) consumeStepForTerms(terms int) bool {
	if terms > maxTerms {
		s.tooLarge, s.exhausted = true, true
	}
	return s.consumeStep()
}
