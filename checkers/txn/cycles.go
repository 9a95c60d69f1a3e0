package txn

import "slices"

// A cycleSearch looks for the cycles that one level forbids. Snapshot isolation allows a cycle in
// which two rw edges follow each other (Cerone and Gotsman, 2016). So the search is among
// states: twice a node, plus one if it was reached by an rw edge and may not be left by another.
type cycleSearch struct {
	*checker
	starts      []int32 // of each node's arcs
	arcs        []arc
	searchLevel Level
}

// An arc is an edge, filed under its source.
type arc struct {
	to, edge int32
	kind     kind
	level    Level
}

// findCycle reports a cycle at the weakest level that has one.
func (c *checker) findCycle() {
	level := c.level
	if len(c.anomalies) > 0 {
		level--
	}
	if level < ReadUncommitted || c.budgetErr != nil {
		return
	}
	s := c.newCycleSearch()
	var cyclic []int32
	for s.searchLevel = level; s.searchLevel >= ReadUncommitted; s.searchLevel-- {
		weaker := s.findCyclicComponents()
		if weaker == nil {
			break
		}
		cyclic = weaker
	}
	s.searchLevel++
	if cyclic != nil {
		cycle, shortest := s.findShortestCycle(cyclic)
		c.recordAnomaly(classifyCycle(cycle, s.searchLevel), s.searchLevel, func(story *witnessFormatter) string { return c.explainCycle(story, cycle, shortest) })
	}
}

func (c *checker) newCycleSearch() *cycleSearch {
	s := &cycleSearch{checker: c, starts: make([]int32, c.nodeCount+2), arcs: make([]arc, len(c.edges))}
	for _, e := range c.edges {
		s.starts[c.toNodeIndex(e.from)+2]++
	}
	for i := 2; i < len(s.starts); i++ {
		s.starts[i] += s.starts[i-1]
	}
	for i, e := range c.edges {
		free := &s.starts[c.toNodeIndex(e.from)+1]
		s.arcs[*free] = arc{c.toNodeIndex(e.to), int32(i), e.kind, e.level}
		*free++
	}
	return s
}

func (s *cycleSearch) getArcs(state int32) []arc {
	return s.arcs[s.starts[state/2]:s.starts[state/2+1]]
}

// followArc returns the state that an arc leads to, or none if it may not be taken.
func (s *cycleSearch) followArc(state int32, a arc) int32 {
	switch {
	case a.level > s.searchLevel || a.kind == rw && state%2 == 1:
		return none
	case a.kind == fromAuxiliary:
		return 2*a.to + state%2
	case a.kind == rw && s.searchLevel == SnapshotIsolation:
		return 2*a.to + 1
	}
	return 2 * a.to
}

// findCyclicComponents numbers the strongly connected components that have a cycle, from 1, and
// returns each state's number or 0. It returns nil if there are none, or the budget runs out.
// This is Tarjan's algorithm with its own stack, as a path can be as long as the history.
func (s *cycleSearch) findCyclicComponents() []int32 {
	const done = 1<<31 - 1
	type frame struct{ state, arc, order int32 }
	var (
		low            = make([]int32, 2*s.nodeCount)
		components     []int32
		path           []frame
		open           []int32
		visited, count int32
	)
	enter := func(state int32) {
		visited++
		low[state], path, open = visited, append(path, frame{state, 0, visited}), append(open, state)
	}
	// Most edges lead forwards in time, so starting at the end keeps the paths short.
	for root := 2 * int32(len(s.txns)-1); root >= 0; root -= 2 {
		if low[root] == 0 {
			enter(root)
		}
		for len(path) > 0 {
			if s.isBudgetExhausted() {
				return nil
			}
			f := &path[len(path)-1]
			if arcs := s.getArcs(f.state); int(f.arc) < len(arcs) {
				switch next := s.followArc(f.state, arcs[f.arc]); {
				case next == none:
					f.arc++
				case low[next] == 0:
					enter(next) // and look at this arc again afterwards
				default:
					low[f.state] = min(low[f.state], low[next])
					f.arc++
				}
				continue
			}
			path = path[:len(path)-1]
			if low[f.state] < f.order {
				continue
			}
			first := len(open) - 1
			for open[first] != f.state {
				first--
			}
			isCyclic := first < len(open)-1
			if isCyclic && components == nil {
				components = make([]int32, len(low))
			}
			count++
			for _, state := range open[first:] {
				low[state] = done
				if isCyclic {
					components[state] = count
				}
			}
			open = open[:first]
		}
	}
	return components
}

// A hop is the edges from one transaction of a cycle to the next, through any hubs.
type hop []edge

// findShortestCycle searches from each transaction in turn for a cycle shorter than the best so far.
// That is quadratic at worst, so it may stop early, and then says that it is not sure.
func (s *cycleSearch) findShortestCycle(components []int32) (cycle []hop, sure bool) {
	w := breadthFirstSearch{cycleSearch: s, components: components, reached: make([]visit, len(components))}
	allowance := 10_000_000 + 4*len(s.arcs)
	for start := int32(0); int(start) < 2*len(s.txns) && len(cycle) != 2; start += 2 {
		if components[start] == 0 {
			continue
		}
		if cycle != nil && (w.stepCount > allowance || s.isBudgetExhausted()) {
			return cycle, false
		}
		if shorter := w.findCycleThrough(start, len(cycle)); shorter != nil {
			cycle = shorter
		}
		components[start] = 0 // its cycles have been tried
	}
	return cycle, true
}

// A breadthFirstSearch makes breadth-first searches in which passing a hub costs nothing.
type breadthFirstSearch struct {
	*cycleSearch
	components []int32
	reached    []visit
	stepCount  int
}

// A visit says how a state was reached, in the search that has this mark.
type visit struct{ searchID, from, edge int32 }

// findCycleThrough returns the shortest cycle through a state, if it has fewer hops than limit or that is 0.
func (w *breadthFirstSearch) findCycleThrough(start int32, limit int) []hop {
	layer, mark := []int32{start}, start+1
	for hops := 1; len(layer) > 0 && hops != limit; hops++ {
		var nextLayer []int32
		for i := 0; i < len(layer); i++ {
			state := layer[i]
			w.stepCount += len(w.getArcs(state))
			for _, a := range w.getArcs(state) {
				next := w.followArc(state, a)
				if next == none || w.components[next] != w.components[start] || w.reached[next].searchID == mark {
					continue
				}
				w.reached[next] = (visit{mark, state, a.edge})
				switch {
				case next == start:
					return w.reconstructCycle(start)
				case int(a.to) >= len(w.txns):
					layer = append(layer, next)
				default:
					nextLayer = append(nextLayer, next)
				}
			}
		}
		layer = nextLayer
	}
	return nil
}

func (w *breadthFirstSearch) reconstructCycle(start int32) []hop {
	var edges []edge
	for state := start; state != start || edges == nil; state = w.reached[state].from {
		edges = append(edges, w.edges[w.reached[state].edge])
	}
	slices.Reverse(edges)
	return splitIntoHops(edges)
}

// splitIntoHops divides a cycle that starts at a transaction.
func splitIntoHops(edges []edge) (cycle []hop) {
	for _, e := range edges {
		if e.kind != fromAuxiliary {
			cycle = append(cycle, nil)
		}
		cycle[len(cycle)-1] = append(cycle[len(cycle)-1], e)
	}
	return cycle
}
