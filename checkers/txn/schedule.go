package txn

import (
	"slices"

	"example.com/squall/history"
)

// A schedule keeps the points of the graph in an order in which every edge leads forwards.
// A node is one point. Under snapshot isolation it is two, a start and a commit: an rw edge
// leads from a start to a commit, and any other from a commit to a start.
type schedule struct {
	*checker
	pointsPerNode int32   // points for each node
	starts        []int32 // of each point's causes
	inEdges       []inEdge
	chosen        [][]*orderChoice // for each transaction, those that put a chain before one of its writes
	order         []int32
	position      []int32
	marks         []pathMark
	stepCount     int
}

// An inEdge is an edge, filed under the point that it leads to.
type inEdge struct {
	from int32
	edge int32 // none from a transaction's start to its commit
}

// A pathMark says how a point leads to the one that is being pulled forward. The zero mark says that it does not.
type pathMark struct {
	choice     *orderChoice // the step is this, or else an edge
	next, edge int32
	cost       int32 // one more than the decisions that the path rests on
}

func (c *checker) newSchedule(level Level) *schedule {
	s := &schedule{checker: c, pointsPerNode: 1, chosen: make([][]*orderChoice, len(c.txns))}
	if level == SnapshotIsolation {
		s.pointsPerNode = 2
	}
	s.starts = make([]int32, c.nodeCount*s.pointsPerNode+2)
	s.forEachInEdge(level, func(to int32, _ inEdge) { s.starts[to+2]++ })
	for i := 2; i < len(s.starts); i++ {
		s.starts[i] += s.starts[i-1]
	}
	s.inEdges = make([]inEdge, s.starts[len(s.starts)-1])
	s.forEachInEdge(level, func(to int32, why inEdge) {
		s.inEdges[s.starts[to+1]] = why
		s.starts[to+1]++
	})
	s.sortByDeadline()
	return s
}

// getStartPoint and commit return the points of a step's transaction, or of a hub.
func (s *schedule) getStartPoint(end int32) int32  { return s.toNodeIndex(end) * s.pointsPerNode }
func (s *schedule) getCommitPoint(end int32) int32 { return s.getStartPoint(end) + s.pointsPerNode - 1 }

func (s *schedule) getInEdges(point int32) []inEdge {
	return s.inEdges[s.starts[point]:s.starts[point+1]]
}

func (s *schedule) forEachInEdge(level Level, visit func(to int32, why inEdge)) {
	for t := int32(0); s.pointsPerNode == 2 && int(t) < len(s.txns); t++ {
		visit(2*t+1, inEdge{2 * t, none})
	}
	for i, e := range s.edges {
		switch {
		case e.level > level:
		case e.kind == fromAuxiliary:
			for half := range s.pointsPerNode {
				visit(s.getStartPoint(e.to)+half, inEdge{s.getStartPoint(e.from) + half, int32(i)})
			}
		case e.kind == rw:
			visit(s.getCommitPoint(e.to), inEdge{s.getStartPoint(e.from), int32(i)})
		default:
			visit(s.getStartPoint(e.to), inEdge{s.getCommitPoint(e.from), int32(i)})
		}
	}
}

// sortByDeadline makes the first guess, for a graph without a cycle. A transaction comes when
// it ended, or as much sooner as its effects need. A hub comes right after its last cause.
func (s *schedule) sortByDeadline() {
	points, firstHub := s.nodeCount*s.pointsPerNode, int32(len(s.txns))*s.pointsPerNode
	effects, times := make([]int32, points), slices.Repeat([]int32{int32(len(s.h))}, int(points))
	for _, why := range s.inEdges {
		effects[why.from]++
	}
	backwards, ready := make([]int32, 0, points), []int32(nil)
	for point := range points {
		if effects[point] == 0 {
			ready = append(ready, point)
		}
	}
	for len(ready) > 0 {
		point := ready[len(ready)-1]
		ready, backwards = ready[:len(ready)-1], append(backwards, point)
		if point < firstHub && s.txns[point/s.pointsPerNode].outcome == history.OK {
			times[point] = min(times[point], s.txns[point/s.pointsPerNode].op.Completion)
		}
		for _, why := range s.getInEdges(point) {
			times[why.from] = min(times[why.from], times[point])
			effects[why.from]--
			if effects[why.from] == 0 {
				ready = append(ready, why.from)
			}
		}
	}
	free := make([]int32, len(s.h)+2) // the next position for each time
	for _, point := range slices.Backward(backwards) {
		if point >= firstHub {
			times[point] = 0
			for _, why := range s.getInEdges(point) {
				times[point] = max(times[point], times[why.from])
			}
		}
		free[times[point]+1]++
	}
	for i := 1; i < len(free); i++ {
		free[i] += free[i-1]
	}
	s.order, s.position, s.marks = make([]int32, points), effects, make([]pathMark, points)
	for _, point := range slices.Backward(backwards) {
		s.setPosition(point, free[times[point]])
		free[times[point]]++
	}
}

func (s *schedule) setPosition(point, at int32) { s.order[at], s.position[point] = point, at }

// markAncestors marks the points that lead to one, back to the position of a goal, and reports whether the goal is among them.
func (s *schedule) markAncestors(point, goal int32) bool {
	first := s.position[goal]
	s.marks[point].cost = 1
	for at := s.position[point]; at > first; at-- {
		next := s.order[at]
		cost := s.marks[next].cost
		s.stepCount++
		if cost == 0 {
			continue
		}
		offer := func(from int32, m pathMark) {
			s.stepCount++
			if old := &s.marks[from]; s.position[from] >= first && s.position[from] < at && (old.cost == 0 || m.cost < old.cost) {
				*old = m
			}
		}
		for _, why := range s.getInEdges(next) {
			offer(why.from, pathMark{nil, next, why.edge, cost})
		}
		if t := next / s.pointsPerNode; int(t) < len(s.txns) {
			for _, ch := range s.chosen[t] {
				offer(s.getStartPoint(ch.first.auxiliaryNode)+next%s.pointsPerNode, pathMark{ch, next, none, cost + int32(len(ch.dependencies))})
			}
		}
	}
	return s.marks[goal].cost > 0
}

// moveMarkedToFront moves the marked points of a range of positions to its front.
func (s *schedule) moveMarkedToFront(first, last int32) {
	var marked []int32
	free := last
	for at := last; at >= first; at-- {
		if point := s.order[at]; s.marks[point].cost > 0 {
			marked = append(marked, point)
		} else {
			s.setPosition(point, free)
			free--
		}
	}
	for i, point := range marked {
		s.setPosition(point, free-int32(i))
	}
}

func (s *schedule) clearMarks(first, last int32) {
	for _, point := range s.order[first : last+1] {
		s.marks[point] = pathMark{}
	}
}
