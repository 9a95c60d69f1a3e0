package cuts

// findTwoVariableCut decides a bound on the sum of two nodes' terms. The phases of the second
// that can go with a phase of the first are a range, which only moves forward.
func (s *Search) findTwoVariableCut(a *Atom) (Cut, error) {
	p, err := s.buildProjection(a.Terms)
	if err != nil {
		return nil, err
	}
	x, y := p.findTerm(a, 0).Values, p.findTerm(a, 1).Values
	var minima []int // of the range: the phases that have no smaller y after them
	end := 0
	for i := range x {
		start := p.getRequiredPhase(0, i, 1)
		for ; end < len(y) && p.getRequiredPhase(1, end, 0) <= i; end++ {
			for len(minima) > 0 && y[minima[len(minima)-1]] >= y[end] {
				minima = minima[:len(minima)-1]
			}
			minima = append(minima, end)
		}
		for minima[0] < start {
			minima = minima[1:]
		}
		if x[i]+y[minima[0]] <= a.Bound {
			for x[i]+y[start] > a.Bound {
				start++
			}
			return s.findEntryCut(p, s.InitialCut(), []interval{{0, i}, {1, start}}), nil
		}
	}
	return nil, nil
}
