package complexes

import (
	"cmp"
	"slices"
)

// A frame is the part of a complex that a search chooses first.
type frame struct {
	m    int
	main vertexSet
}

// A relayStructure completes a frame: its relays, and the paths of C1 that are no plain arcs.
type relayStructure struct {
	relays       vertexSet
	relayedPaths []Path
}

// completeByFlows is the default way to complete a frame with relays from a set, if it can be done.
func (s *search) completeByFlows(f frame, allowed vertexSet) (relayStructure, bool) {
	_, missing := s.classifyPairs(f.main)
	if len(missing) == 0 {
		return relayStructure{}, true
	}
	usable := s.findUsableRelays(f, allowed)
	detours, ok := s.routePairs(f, missing, usable)
	if !ok {
		return relayStructure{}, false
	}
	return relayStructure{s.addSupportingRelays(f, collectInnerVertices(detours), usable), detours}, true
}

// findUsableRelays returns the greatest subset whose vertices all meet C2 and C3 within
// it. There is one, as the union of two such sets is another.
func (s *search) findUsableRelays(f frame, relays vertexSet) vertexSet {
	for before := (vertexSet{}); before != relays; {
		before = relays
		for v := range before.all() {
			s.consumeStep()
			if !s.fan.reset(s.out, v, f.main).growTo(computeMajoritySize(f.m), relays) || !s.fan.reset(s.in, v, f.main).growTo(computeMajoritySize(f.m), relays) {
				relays.remove(v)
			}
		}
	}
	return relays
}

// routePairs finds disjoint paths for the missing pairs, the pair with the least choice first.
func (s *search) routePairs(f frame, missing []pair, free vertexSet) ([]Path, bool) {
	if len(missing) == 0 {
		return nil, true
	}
	if !s.hasDisjointFans(f, missing, free) {
		return nil, false
	}
	needed, hardest, leastChoice := 0, 0, 0
	var hardestLayers []vertexSet
	for i, p := range missing {
		layers := s.computeDistanceLayers(p.to, free)
		far := findNearestLayer(layers, s.out[p.from])
		needed += far + 1
		if !s.consumeStep() || far < 0 || needed > free.size() {
			return nil, false
		}
		if choice := layers[far].intersect(s.out[p.from]).size(); i == 0 || choice < leastChoice {
			hardest, leastChoice, hardestLayers = i, choice, layers
		}
	}
	p, others := missing[hardest], slices.Delete(slices.Clone(missing), hardest, hardest+1)

	// A path with a short cut uses more than it needs, so what was a choice at one vertex is none at a later one.
	var extend func(path Path, choices vertexSet) ([]Path, bool)
	extend = func(path Path, choices vertexSet) ([]Path, bool) {
		at := path.Last()
		if s.out[at].has(p.to) {
			paths, ok := s.routePairs(f, others, free.difference(newVertexSet(path...)))
			return append(paths, slices.Concat(path, Path{p.to})), ok
		}
		for _, layer := range hardestLayers {
			for _, v := range s.sortByDegree(layer.intersect(choices).intersect(s.out[at]), f.main) {
				if !s.consumeStep() {
					return nil, false
				}
				if paths, ok := extend(append(path, v), choices.difference(s.out[at])); ok {
					return paths, true
				}
			}
		}
		return nil, false
	}
	return extend(Path{p.from}, free)
}

// hasDisjointFans reports whether the pairs with one start have disjoint paths, and those with one end. That much a flow can tell.
func (s *search) hasDisjointFans(f frame, missing []pair, free vertexSet) bool {
	for v := range f.main.all() {
		var ends, starts vertexSet
		for _, p := range missing {
			if p.from == v {
				ends.add(p.to)
			} else if p.to == v {
				starts.add(p.from)
			}
		}
		if !s.fan.reset(s.out, v, ends).growTo(ends.size(), free) || !s.fan.reset(s.in, v, starts).growTo(starts.size(), free) {
			return false
		}
	}
	return true
}

// sortByDegree puts first the relays that are least likely to need others for C2 and C3.
func (g *graph) sortByDegree(relays, main vertexSet) []ID {
	list := relays.toSlice()
	slices.SortStableFunc(list, func(a, b ID) int { return cmp.Compare(g.computeMinDegree(b, main), g.computeMinDegree(a, main)) })
	return list
}

// addSupportingRelays adds usable relays to the needed ones until all meet C2 and C3, and then drops those that it can.
func (s *search) addSupportingRelays(f frame, needed, usable vertexSet) vertexSet {
	relays := needed
	for done := (vertexSet{}); done != relays; {
		for v := range relays.difference(done).all() {
			done.add(v)
			for _, arcs := range [][]vertexSet{s.out, s.in} {
				if fan := s.fan.reset(arcs, v, f.main); !fan.growTo(computeMajoritySize(f.m), relays) {
					fan.growTo(computeMajoritySize(f.m), usable)
					relays = relays.union(collectInnerVertices(fan.listInwardPaths()))
				}
			}
		}
	}
	for _, helper := range slices.Backward(s.sortByDegree(relays.difference(needed), f.main)) {
		if !relays.has(helper) || s.exhausted {
			continue
		}
		if fewer := s.findUsableRelays(f, relays.without(helper)); needed.difference(fewer).isEmpty() {
			relays = fewer
		}
	}
	return relays
}

// buildWitness spells out every path of a completed frame.
func (g *graph) buildWitness(f frame, st relayStructure) Complex {
	arcs, _ := g.classifyPairs(f.main)
	c := Complex{M: f.m, Main: f.main.toSlice(), Paths: append(arcs, st.relayedPaths...)}
	slices.SortFunc(c.Paths, func(a, b Path) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a.Last(), b.Last())) })
	for v := range st.relays.all() {
		relay := Relay{ID: v}
		g.fan.reset(g.out, v, f.main).growTo(computeMajoritySize(f.m), st.relays)
		relay.Out = g.fan.listOutwardPaths()
		g.fan.reset(g.in, v, f.main).growTo(computeMajoritySize(f.m), st.relays)
		relay.In = g.fan.listInwardPaths()
		c.Relays = append(c.Relays, relay)
	}
	return c
}
