package cuts

import "slices"

// advanceCut moves node p forward to a state, and the others as far as a consistent
// cut then needs. It calls moved, if that is not nil, for each node that moves.
func (s *Search) advanceCut(cut Cut, p, state int, moved func(int)) {
	type goal struct{ node, state int }
	for goals := []goal{{p, state}}; len(goals) > 0; {
		g := goals[len(goals)-1]
		goals = goals[:len(goals)-1]
		if g.state <= cut[g.node] {
			continue
		}
		for _, m := range s.Nodes[g.node].ListReceived(cut[g.node], g.state) {
			if int(m.Sent) > cut[m.From] {
				goals = append(goals, goal{int(m.From), int(m.Sent)})
			}
		}
		cut[g.node] = g.state
		if moved != nil {
			moved(g.node)
		}
	}
}

// rewindCut is raise, backwards.
func (s *Search) rewindCut(cut Cut, p, state int, moved func(int)) {
	type goal struct{ node, state int }
	for goals := []goal{{p, state}}; len(goals) > 0; {
		g := goals[len(goals)-1]
		goals = goals[:len(goals)-1]
		if g.state >= cut[g.node] {
			continue
		}
		for _, m := range s.Nodes[g.node].ListSent(g.state, cut[g.node]) {
			if m.Received > 0 && int(m.Received) <= cut[m.To] {
				goals = append(goals, goal{int(m.To), int(m.Received) - 1})
			}
		}
		cut[g.node] = g.state
		if moved != nil {
			moved(g.node)
		}
	}
}

// A window is the cuts between two consistent ones.
type window struct{ low, high Cut }

func (w window) countEvents() (events int) {
	for p := range w.low {
		events += w.high[p] - w.low[p]
	}
	return events
}

// splitWindow parts a window into the cuts in which node p has not passed a state, and the rest.
func (s *Search) splitWindow(w window, p, state int) (early, late window) {
	early, late = window{w.low, slices.Clone(w.high)}, window{slices.Clone(w.low), w.high}
	s.rewindCut(early.high, p, state, nil)
	s.advanceCut(late.low, p, state+1, nil)
	return early, late
}

// maxUnsplitWindowSize is a number of events that is not worth parting.
const maxUnsplitWindowSize = 256

// findAnyCut looks in one part of a window after another. Messages tie the nodes to
// each other, so the parts overlap little, and a method that is slower than linear gains.
func (s *Search) findAnyCut(w window, find func(window) Cut) (Cut, error) {
	if err := s.BudgetTracker.CheckLimits(0); err != nil {
		return nil, err
	}
	busiest, most := 0, 0
	for p := range w.low {
		if ties := min(len(s.Nodes[p].ListSent(w.low[p], w.high[p])), len(s.Nodes[p].ListReceived(w.low[p], w.high[p]))); ties > most {
			busiest, most = p, ties
		}
	}
	whole := func() (Cut, error) {
		if cut := find(w); cut != nil {
			return cut, nil
		}
		return nil, s.BudgetTracker.CheckLimits(0) // it may have given up
	}
	if most == 0 || w.countEvents() <= maxUnsplitWindowSize {
		return whole()
	}
	early, late := s.splitWindow(w, busiest, (w.low[busiest]+w.high[busiest]-1)/2)
	if early.countEvents()+late.countEvents() > w.countEvents()*5/4 {
		return whole()
	}
	if cut, err := s.findAnyCut(early, find); cut != nil || err != nil {
		return cut, err
	}
	return s.findAnyCut(late, find)
}

// findFirstCut turns a method that finds some cut in a window into one that finds the
// first in lexical order, which is the least if there is a least. It bisects one node after another.
func (s *Search) findFirstCut(find func(window) Cut) (Cut, error) {
	w := window{s.InitialCut(), s.FinalCut()}
	cut, err := s.findAnyCut(w, find)
	for p := range cut {
		for w.low[p] < cut[p] {
			early, late := s.splitWindow(w, p, (w.low[p]+cut[p]-1)/2)
			earlier, err := s.findAnyCut(early, find)
			if err != nil {
				return nil, err
			}
			w = late
			if earlier != nil {
				cut, w = earlier, early
			}
		}
		s.rewindCut(w.high, p, cut[p], nil)
	}
	return cut, err
}
