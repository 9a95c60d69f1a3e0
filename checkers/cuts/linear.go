package cuts

import (
	"cmp"
	"slices"
)

func isNonDecreasing(t *Term) bool { return slices.IsSorted(t.Values) }

func isNonIncreasing(t *Term) bool {
	return slices.IsSortedFunc(t.Values, func(a, b int64) int { return cmp.Compare(b, a) })
}

// findForbiddenTerm returns the one term that can mend a false atom, given that all the others only make it worse. It is nil if several can.
func (a *Atom) findForbiddenTerm(worsens func(*Term) bool) *Term {
	if a.Form == Opaque {
		return nil
	}
	culprit, found := &a.Terms[0], false
	for i := 0; i < len(a.Terms) && len(a.Terms) > 1; i++ {
		if !worsens(&a.Terms[i]) {
			if found {
				return nil
			}
			culprit, found = &a.Terms[i], true
		}
	}
	return culprit
}

// isLinear reports whether a cut in which the atom is false has a forbidden
// state: one that no later cut in which it holds can have.
func (a *Atom) isLinear() bool { return a.findForbiddenTerm(isNonDecreasing) != nil }

// isPostLinear is the same for earlier cuts.
func (a *Atom) isPostLinear() bool { return a.findForbiddenTerm(isNonIncreasing) != nil }

// findLeastLinearCut returns the least cut, from the given one on, that satisfies a conjunction of linear atoms, or nil.
func (s *Search) findLeastLinearCut(c clause, cut Cut) Cut {
	return s.eliminateForbiddenStates(c, cut, isNonDecreasing, func(t *Term, moved func(int)) bool {
		next := t.FindIndex(cut[t.Node]) + 1
		if next < len(t.From) {
			s.advanceCut(cut, t.Node, int(t.From[next]), moved)
		}
		return next < len(t.From)
	})
}

// findGreatestPostLinearCut returns the greatest cut of a window that satisfies a conjunction of post-linear atoms, or nil.
func (s *Search) findGreatestPostLinearCut(c clause, w window) Cut {
	cut := slices.Clone(w.high)
	return s.eliminateForbiddenStates(c, cut, isNonIncreasing, func(t *Term, moved func(int)) bool {
		before := int(t.From[t.FindIndex(cut[t.Node])]) - 1
		if before >= w.low[t.Node] {
			s.rewindCut(cut, t.Node, before, moved)
		}
		return before >= w.low[t.Node]
	})
}

// eliminateForbiddenStates has leave move the cut off forbidden states until every atom holds, or a node has no state left.
func (s *Search) eliminateForbiddenStates(c clause, cut Cut, worsens func(*Term) bool, leave func(t *Term, moved func(int)) bool) Cut {
	culprits, readers := make([]*Term, len(c)), make([][]int, len(cut))
	doubted, queued := make([]int, len(c)), make([]bool, len(c))
	for i, a := range c {
		culprits[i], doubted[i], queued[i] = a.findForbiddenTerm(worsens), i, true
		for _, t := range a.Terms {
			readers[t.Node] = append(readers[t.Node], i)
		}
	}
	moved := func(p int) {
		for _, i := range readers[p] {
			if !queued[i] {
				doubted, queued[i] = append(doubted, i), true
			}
		}
	}
	for ; len(doubted) > 0; doubted = doubted[1:] {
		i := doubted[0]
		for !c[i].isSatisfiedBy(cut) {
			if !leave(culprits[i], moved) {
				return nil
			}
		}
		queued[i] = false
	}
	return cut
}
