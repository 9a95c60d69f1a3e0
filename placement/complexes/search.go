package complexes

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
)

// A goal fixes every tolerance.
type goal struct {
	tolerances    []int
	linkTolerance int // or unlinked
}

const unlinked = -1

// A search decides goals on one graph. It is complete unless its steps run out.
type search struct {
	*graph
	ctx      context.Context
	complete func(frame, vertexSet) (relayStructure, bool)
	// minRelayCounts is how many relays two main vertices need at least, for the paths both ways.
	minRelayCounts [][]int
	// compatibility remembers, for a tolerance and a vertex, which others it may and may not be main with.
	compatibility map[[2]int]*struct{ yes, no vertexSet }

	stepCount, stepLimit int
	exhausted            bool
	skipped              bool // it left a branch unfinished, so it has refuted nothing
	tooLarge             bool // the algebra has met an expression over its limit
	order                int
	rank                 []int // by vertex, its place in that order, relays aside

	linkTolerance   int
	mainVertexCount int     // of all the frames
	frames          []frame // the greatest tolerance first
	found           []relayStructure
	unusedVertices  vertexSet
}

func newSearch(ctx context.Context, g *graph, method Method) *search {
	n := len(g.out)
	s := &search{graph: g, ctx: ctx, rank: make([]int, n), compatibility: map[[2]int]*struct{ yes, no vertexSet }{}}
	s.complete = s.completeByFlows
	if method == Algebra {
		s.complete = s.completeByAlgebra
	}
	for range n {
		s.minRelayCounts = append(s.minRelayCounts, make([]int, n))
	}
	for v := range g.vertices.all() {
		for inner, layer := range g.computeDistanceLayers(v, g.vertices.without(v)) {
			for u := range layer.all() {
				s.minRelayCounts[u][v] += inner
				s.minRelayCounts[v][u] += inner
			}
		}
	}
	return s
}

// consumeStep counts a step, and reports whether the search may go on.
func (s *search) consumeStep() bool {
	s.stepCount++
	if s.stepCount > s.stepLimit || s.ctx.Err() != nil {
		s.exhausted = true
	}
	return !s.exhausted
}

// extendStepLimit gives the search that many more steps.
func (s *search) extendStepLimit(steps int) {
	s.stepLimit, s.exhausted, s.skipped = s.stepCount+steps, s.ctx.Err() != nil, false
}

// runWithPartialBudget gives a branch only a share of the steps that are left, so that one that is hard to refute does not hide an easy one after it.
func (s *search) runWithPartialBudget(branch func() bool) bool {
	const share = 4
	limit := s.stepLimit
	s.stepLimit = min(limit, s.stepCount+max((limit-s.stepCount)/share, initialAttemptStepLimit/share))
	ok := branch()
	s.stepLimit = limit
	if s.exhausted && s.stepCount < limit && !s.tooLarge && s.ctx.Err() == nil {
		s.exhausted, s.skipped = false, true
	}
	return ok
}

// The orderCount in which rounds take turns to try main vertices.
const (
	nearestThenHubs = iota // those that need the fewest relays, and of these the ones with the most arcs
	hubsFirst              // the nearest of the top hubs, as many as there are main vertices to find, and then of the next as many
	nearestThenAny
	orderCount
)

// setVertexOrder sets the order for a round. It is the same on every machine.
func (s *search) setVertexOrder(round int) {
	s.order = round % orderCount
	order := s.vertices.toSlice()
	if round > 0 {
		rand.New(rand.NewPCG(uint64(round), 0)).Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	}
	if s.order != nearestThenAny {
		slices.SortStableFunc(order, func(a, b ID) int {
			return cmp.Compare(s.computeMinDegree(b, s.vertices), s.computeMinDegree(a, s.vertices))
		})
	}
	for rank, v := range order {
		s.rank[v] = rank
	}
}

// findPlacement returns a placement that meets the goal, or nil: there is none, unless the search is exhausted or has skipped.
func (s *search) findPlacement(g goal) *Placement {
	order := make([]int, len(g.tolerances))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(g.tolerances[b], g.tolerances[a]) })
	s.linkTolerance, s.frames, s.found = g.linkTolerance, make([]frame, len(order)), make([]relayStructure, len(order))
	s.mainVertexCount = sumMainCounts(g.tolerances)
	for i, asked := range order {
		s.frames[i].m = g.tolerances[asked]
	}
	if !s.placeComplexes(0, s.vertices, vertexSet{}) {
		return nil
	}
	placement, frames := &Placement{Complexes: make([]Complex, len(order))}, make([]frame, len(order))
	for i, asked := range order {
		frames[asked], placement.Complexes[asked] = s.frames[i], s.buildWitness(s.frames[i], s.found[i])
	}
	if g.linkTolerance != unlinked {
		placement.Medium, _ = s.findMedium(frames, g.linkTolerance, s.unusedVertices)
	}
	return placement
}

// placeComplexes puts the complexes from the i-th on free vertices. The barred have been
// tried as main vertices of a complex that could change places with this one.
func (s *search) placeComplexes(i int, free, barred vertexSet) bool {
	if !s.canLinkFrames(i, free) {
		return false
	}
	if i == len(s.frames) {
		s.unusedVertices = free
		return true
	}
	c := complexSearch{search: s, i: i, free: free, slack: free.size()}
	m, mainsAlike := s.frames[i].m, 0
	for _, later := range s.frames[i:] {
		c.slack -= mainCount(later.m)
		if later.m == m {
			mainsAlike += mainCount(m)
		}
	}
	var candidates vertexSet
	c.core, candidates = s.computeCore(m, free)
	for _, first := range c.sortByRelayCount(nil, candidates.difference(barred)) {
		c.excluded = barred
		if c.slack < 0 || candidates.difference(barred).size() < mainsAlike || s.exhausted {
			return false
		}
		barred.add(first)
		if c.addMain([]ID{first}, 0, candidates.difference(barred)) {
			return true
		}
	}
	return false
}

// canLinkFrames reports whether the first frames can have what links the goal asks for.
func (s *search) canLinkFrames(frames int, free vertexSet) bool {
	if s.linkTolerance == unlinked {
		return true
	}
	_, ok := s.findMedium(s.frames[:frames], s.linkTolerance, free)
	return ok
}

// A complexSearch is the search for the i-th complex, once those before it are placed.
type complexSearch struct {
	*search
	i                    int
	free, core, excluded vertexSet
	slack                int // how many vertices no complex needs as a main one
}

// addMain tries every way to add candidates to the chosen main vertices, which need at least that many relays.
func (c *complexSearch) addMain(chosen []ID, relays int, candidates vertexSet) bool {
	m := c.frames[c.i].m
	lacking := mainCount(m) - len(chosen)
	if lacking == 0 {
		main := newVertexSet(chosen...)
		c.frames[c.i].main = main
		return c.canLinkFrames(c.i+1, c.free.difference(main)) && c.runWithPartialBudget(func() bool { return c.addRelays(main, vertexSet{}) })
	}
	for v := range candidates.all() {
		if !c.consumeStep() || !c.canBothBeMain(m, chosen[len(chosen)-1], v) {
			candidates.remove(v)
		}
	}
	cheapest := c.sortByRelayCount(chosen, candidates)
	for len(cheapest) >= lacking && !c.exhausted {
		least := relays
		for _, v := range cheapest[:lacking] {
			least += c.countRequiredRelays(chosen, v)
		}
		if least > c.slack {
			return false
		}
		v := cheapest[0]
		if c.order == hubsFirst {
			v = slices.MinFunc(cheapest, func(a, b ID) int { return c.rank[a]/c.mainVertexCount - c.rank[b]/c.mainVertexCount })
		}
		candidates.remove(v)
		if needed := relays + c.countRequiredRelays(chosen, v); needed <= c.slack && c.addMain(append(chosen, v), needed, candidates) {
			return true
		}
		cheapest = slices.DeleteFunc(cheapest, func(u ID) bool { return u == v })
	}
	return false
}

func (s *search) countRequiredRelays(chosen []ID, v ID) (relays int) {
	for _, u := range chosen {
		relays += s.minRelayCounts[u][v]
	}
	return relays
}

func (s *search) sortByRelayCount(chosen []ID, candidates vertexSet) []ID {
	var keys [MaxVertices]int32
	list := candidates.toSlice()
	for _, v := range list {
		keys[v] = int32(s.countRequiredRelays(chosen, v)*MaxVertices + s.rank[v])
	}
	slices.SortStableFunc(list, func(a, b ID) int { return cmp.Compare(keys[a], keys[b]) })
	return list
}

// canBothBeMain reports whether two vertices have what two main ones do: their own path each way, and one by way of each of the others.
func (s *search) canBothBeMain(m int, u, v ID) bool {
	known := s.compatibility[[2]int{m, u.Index()}]
	if known == nil {
		known = &struct{ yes, no vertexSet }{}
		s.compatibility[[2]int{m, u.Index()}] = known
	}
	switch paths := mainCount(m) - 1; {
	case known.yes.has(v) || known.no.has(v):
	case s.hasDisjointPaths(u, v, paths) && s.hasDisjointPaths(v, u, paths):
		known.yes.add(v)
	default:
		known.no.add(v)
	}
	return known.yes.has(v)
}

// addRelays tries the complexes on the chosen frame that take some vertices and
// avoid others. If one leaves no room for the rest, then so does any that has
// all its relays: it remains to try avoiding the first, taking that and avoiding the second, and so on.
func (c *complexSearch) addRelays(taken, avoided vertexSet) bool {
	f := c.frames[c.i]
	st, ok := c.complete(f, c.core.difference(f.main).difference(avoided))
	if !ok || c.exhausted {
		return false
	}
	if c.placeRemaining(taken.union(st.relays)) {
		c.found[c.i] = st
		return true
	}
	for v := range st.relays.difference(taken).all() {
		if !c.placeRemaining(taken) {
			return false
		}
		if c.addRelays(taken, avoided.with(v)) {
			return true
		}
		taken.add(v)
	}
	return false
}

func (c *complexSearch) placeRemaining(taken vertexSet) bool {
	next, barred := c.i+1, vertexSet{}
	if next < len(c.frames) && c.frames[next].m == c.frames[c.i].m {
		barred = c.excluded
	}
	return c.consumeStep() && c.placeComplexes(next, c.free.difference(taken), barred)
}
