package cuts

import (
	"maps"
	"slices"

	"example.com/squall/trace/computation"
)

// A projection is a computation without the events that change none of some
// terms. Its rows are the nodes of those terms, and its phases the stretches of
// states that are left: phase k of a row starts with the k-th event that matters.
type projection struct {
	nodes  []int
	phases []computation.Series[struct{}]
	clocks [][]int32 // by row, a vector clock for each phase
}

// getRequiredPhase returns the phase that row j is in at least, once row i is in phase k.
func (p *projection) getRequiredPhase(i, k, j int) int { return int(p.clocks[i][k*len(p.nodes)+j]) }

// countPhases returns the number of a row's phases.
func (p *projection) countPhases(i int) int { return len(p.phases[i].From) }

func (s *Search) buildProjection(terms []Term) (*projection, error) {
	starts := map[int][]int32{}
	for _, t := range terms {
		starts[t.Node] = append(starts[t.Node], t.From...)
	}
	p := &projection{nodes: slices.Sorted(maps.Keys(starts))}
	size, width := 0, len(p.nodes)
	for _, node := range p.nodes {
		slices.Sort(starts[node])
		p.phases = append(p.phases, computation.Series[struct{}]{From: slices.Compact(starts[node])})
		size += 4 * width * p.countPhases(len(p.phases)-1)
	}
	if err := s.BudgetTracker.CheckLimits(int64(size)); err != nil {
		return nil, err
	}
	for i := range p.nodes {
		p.clocks = append(p.clocks, make([]int32, width*p.countPhases(i)))
	}
	var known [][]int32
	for j, q := range p.nodes {
		known = s.ComputeClockComponent(q, known)
		for i, node := range p.nodes {
			phase := 0
			for k, state := range p.phases[i].From {
				for phase+1 < p.countPhases(j) && p.phases[j].From[phase+1] <= known[node][state] {
					phase++
				}
				p.clocks[i][k*width+j] = int32(phase)
			}
		}
		if err := s.BudgetTracker.CheckLimits(0); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// An interval is one phase of one row.
type interval struct{ row, phase int }

// precedes reports whether a has ended whenever b has begun.
func (p *projection) precedes(a, b interval) bool {
	return p.getRequiredPhase(b.row, b.phase, a.row) > a.phase
}

// findEntryCut returns the least consistent cut, from the given one on, in which the intervals have begun.
func (s *Search) findEntryCut(p *projection, from Cut, intervals []interval) Cut {
	cut := slices.Clone(from)
	for _, i := range intervals {
		s.advanceCut(cut, p.nodes[i.row], int(p.phases[i.row].From[i.phase]), nil)
	}
	return cut
}

// findTerm returns the term of a row, in an atom that has one for it.
func (p *projection) findTerm(a *Atom, row int) *Term {
	return &a.Terms[slices.IndexFunc(a.Terms, func(t Term) bool { return t.Node == p.nodes[row] })]
}
