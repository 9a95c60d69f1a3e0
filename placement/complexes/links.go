package complexes

// findLink looks for the gateways from one complex into another, and reports
// whether there are enough. It prefers the carriers that are in use already.
func (g *graph) findLink(from, to frame, b int, free, preferred vertexSet) (link Link, ok bool) {
	hears := func(v ID) bool {
		return g.fan.reset(g.in, v, from.main).growTo(computeMajoritySize(from.m), vertexSet{})
	}
	var entries, entered vertexSet
	for v := range free.all() {
		if hears(v) {
			entries.add(v)
		}
	}
	lacking := func() bool { return len(link.Gateways) < computeMajoritySize(to.m) }
	indirect := to.main
	for v := range to.main.all() {
		if lacking() && hears(v) {
			link.Gateways = append(link.Gateways, Fan{v, g.fan.listInwardPaths()})
			indirect.remove(v)
		}
	}
	for v := range indirect.all() {
		if lacking() && (g.fan.reset(g.in, v, entries.intersect(preferred)).growTo(computeMajoritySize(b), preferred.difference(entries)) ||
			g.fan.reset(g.in, v, entries).growTo(computeMajoritySize(b), free.difference(entries))) {
			paths := g.fan.listInwardPaths()
			link.Gateways = append(link.Gateways, Fan{v, paths})
			entered = entered.union(g.fan.used.intersect(entries))
			preferred = preferred.union(entered).union(collectInnerVertices(paths))
		}
	}
	for v := range entered.all() {
		hears(v)
		link.Entries = append(link.Entries, Fan{v, g.fan.listInwardPaths()})
	}
	return link, !lacking()
}

// findMedium links every ordered pair of frames through free vertices. If it cannot, its last link is the one that falls short.
func (s *search) findMedium(frames []frame, b int, free vertexSet) (*Medium, bool) {
	medium := &Medium{B: b}
	var carriers vertexSet
	for i, from := range frames {
		for j, to := range frames {
			if i == j {
				continue
			}
			s.stepCount += free.size() / 4 // it looks at each, for a fraction of a step
			s.consumeStep()
			link, ok := s.findLink(from, to, b, free, carriers)
			link.From, link.To = i, j
			for _, gateway := range link.Gateways {
				for _, path := range gateway.In {
					carriers = carriers.union(newVertexSet(path...).intersect(free))
				}
			}
			medium.Links, medium.Carriers = append(medium.Links, link), carriers.toSlice()
			if !ok {
				return medium, false
			}
		}
	}
	return medium, true
}
