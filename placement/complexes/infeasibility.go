package complexes

import (
	"fmt"
	"slices"
	"strings"
)

// explainInfeasibility explains why not even the least tolerances can be had: the cause first, and then what would help.
func (s *solver) explainInfeasibility() []string {
	ms := s.padWithMinTolerances(nil)
	if need, n := sumMainCounts(ms), s.vertices.size(); need > n {
		return []string{fmt.Sprintf("too few vertices: it takes %d to hold %v, at 3m+1 for a complex, and the graph has %d", need, goal{ms, unlinked}, n)}
	}
	if placement := s.decidedGoals[fmt.Sprint(goal{ms, unlinked})]; placement != nil {
		return s.explainMissingLinks(placement)
	}
	frames := s.findDensestFrames(ms)
	var reasons []string
	if hardest := slices.Max(ms); s.decidedGoals[fmt.Sprint(goal{[]int{hardest}, unlinked})] == nil {
		reasons = s.explainMissingComplex(s.findDensestFrames([]int{hardest})[0])
	} else {
		reasons = []string{fmt.Sprintf("each complex fits by itself, but %v would have to share vertices", goal{ms, unlinked})}
	}
	var arcs []pair
	for _, f := range frames {
		_, missing := s.classifyPairs(f.main)
		arcs = append(arcs, missing...)
	}
	return append(reasons, fmt.Sprintf("there would be room for %v with %s", goal{ms, unlinked}, s.formatArcs(arcs)))
}

// findDensestFrames picks disjoint sets of main vertices that lack few arcs.
func (g *graph) findDensestFrames(ms []int) (frames []frame) {
	free := g.vertices
	for _, m := range slices.Backward(slices.Sorted(slices.Values(ms))) {
		best, most := vertexSet{}, -1
		for first := range free.all() {
			if main, arcs := g.growDenseSet(first, mainCount(m), free); arcs > most {
				best, most = main, arcs
			}
		}
		frames, free = append(frames, frame{m, best}), free.difference(best)
	}
	return frames
}

// growDenseSet grows a set from one vertex, always by the one that brings the most arcs.
func (g *graph) growDenseSet(first ID, size int, free vertexSet) (main vertexSet, arcs int) {
	var brings [MaxVertices]int
	for next := first; ; {
		main, arcs = main.with(next), arcs+brings[next]
		if main.size() == size {
			return main, arcs
		}
		for _, neighbours := range []vertexSet{g.out[next], g.in[next]} {
			for v := range neighbours.all() {
				brings[v]++
			}
		}
		next = slices.MaxFunc(free.difference(main).toSlice(), func(a, b ID) int { return brings[a] - brings[b] })
	}
}

// explainMissingComplex explains why the graph holds no complex of a tolerance, by the example of the closest frame.
func (s *solver) explainMissingComplex(f frame) []string {
	cause := fmt.Sprintf("no %d vertices meet C1 to C3 for tolerance %d", mainCount(f.m), f.m)
	if _, mains := s.computeCore(f.m, s.vertices); mains.size() < mainCount(f.m) {
		cause = fmt.Sprintf("too few arcs: tolerance %d takes %d main vertices with %d arcs in and out, not counting vertices that have under %d, and the graph has %d",
			f.m, mainCount(f.m), mainCount(f.m)-1, computeMajoritySize(f.m), mains.size())
	}
	_, missing := s.classifyPairs(f.main)
	return []string{cause, fmt.Sprintf("among the closest are %s, but %s", formatList(f.main.toSlice(), maxListedItems, s.VertexName), s.describeViolatedCondition(f, missing))}
}

// describeViolatedCondition names the condition that keeps a frame from being completed.
func (s *solver) describeViolatedCondition(f frame, missing []pair) string {
	others := s.vertices.difference(f.main)
	usable := s.findUsableRelays(f, others)
	for _, p := range missing {
		ends := fmt.Sprintf("from %s to %s", s.VertexName(p.from), s.VertexName(p.to))
		if findNearestLayer(s.computeDistanceLayers(p.to, others), s.out[p.from]) < 0 {
			return "no path leads " + ends + " except through the others (C1)"
		}
		if findNearestLayer(s.computeDistanceLayers(p.to, usable), s.out[p.from]) >= 0 {
			continue
		}
		// Follow a shortest path to its first vertex that cannot be a relay.
		layers, at := s.computeDistanceLayers(p.to, others), p.from
		for at == p.from || usable.has(at) {
			at = layers[findNearestLayer(layers, s.out[at])].intersect(s.out[at]).toSlice()[0]
		}
		way, condition := "to", "C2"
		if s.fan.reset(s.out, at, f.main).growTo(computeMajoritySize(f.m), usable) {
			s.fan.reset(s.in, at, f.main).growTo(computeMajoritySize(f.m), usable)
			way, condition = "from", "C3"
		}
		return fmt.Sprintf("the path %s needs a relay such as %s, which through fit relays has disjoint paths %s only %d of them and needs %d (%s)",
			ends, s.VertexName(at), way, s.fan.pathCount, computeMajoritySize(f.m), condition)
	}
	return fmt.Sprintf("the paths in place of %s would have to share a relay (C1)", s.formatArcs(missing))
}

func (s *solver) explainMissingLinks(example *Placement) []string {
	reasons := []string{fmt.Sprintf("the complexes fit, but in no placement do they have links of tolerance %d", s.Between.Min)}
	var frames []frame
	free := s.vertices
	for _, c := range example.Complexes {
		frames, free = append(frames, frame{c.M, newVertexSet(c.Main...)}), free.difference(newVertexSet(c.Members()...))
	}
	medium, _ := s.findMedium(frames, s.Between.Min, free)
	link := medium.Links[len(medium.Links)-1]
	from, to := example.Complexes[link.From], example.Complexes[link.To]
	return append(reasons,
		fmt.Sprintf("for example, %d of %s can be gateways for %s, and it takes %d (L3)",
			len(link.Gateways), formatList(to.Main, maxListedItems, s.VertexName), formatList(from.Main, maxListedItems, s.VertexName), computeMajoritySize(to.M)),
		fmt.Sprintf("a gateway needs arcs from %d of those, or disjoint paths from %d vertices outside the complexes that have such arcs (L1, L2)",
			computeMajoritySize(from.M), computeMajoritySize(s.Between.Min)))
}

func (s *solver) formatArcs(arcs []pair) string {
	names := formatList(arcs, maxListedItems, func(p pair) string { return s.VertexName(p.from) + " -> " + s.VertexName(p.to) })
	if len(arcs) == 1 {
		return "the arc " + names
	}
	return "the arcs " + names
}

// maxListedItems is how many items of a list an explanation names.
const maxListedItems = 24

func formatList[T any](items []T, most int, name func(T) string) string {
	var names []string
	for _, item := range items[:min(len(items), most)] {
		names = append(names, name(item))
	}
	if len(items) > most {
		names = append(names, fmt.Sprintf("%d more", len(items)-most))
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}
