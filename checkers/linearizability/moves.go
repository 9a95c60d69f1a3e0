package linearizability

// A move lets one operation take effect.
type move struct {
	index int32 // a slot or a sort
	state int32 // the state it leads to
	ret   int32
	from  moveSource
	rank  moveRank
}

type moveSource uint8

const (
	fromOpen    moveSource = iota
	fromCrashed            // a crashed operation
	fromSkipped            // the returning operation is taken to have been hidden, or not to have happened
)

// A moveRank orders moves from the most promising. It never affects a verdict.
type moveRank uint8

const (
	rankUrgentSwap  moveRank = iota // a swap that is due fits now, and may not again
	rankCompletes                   // it deals with the returning operation
	rankAlternative                 // the other way to deal with one that need not take effect
	rankEnablesSwap                 // it lets an open swap do so
	rankIndirect
)

// listOpenMoves lists the moves of open operations, the most promising first.
func (s *search[M]) listOpenMoves() {
	c, returning := &s.current, s.getReturningSlot()
	goal, first := s.open[returning], len(s.moves)
	for word := range len(c.usable) {
		for rest := c.usable[word]; rest != 0; rest &= rest - 1 {
			slot := findLowestSlot(word, rest)
			p := s.open[slot]
			if p.kind == write && c.isLastMoveUnused || p.kind == swap && p.precondition != c.state {
				continue
			}
			m := move{index: slot, state: s.applyOp(c.state, p), ret: p.ret, rank: rankIndirect}
			switch {
			case slot == returning:
				m.rank = rankCompletes
			case p.kind == swap && hasBit(&c.pending, slot):
				m.rank = rankUrgentSwap
				if goal.precondition == c.state {
					m.rank = rankIndirect
				} else if goal.precondition != none {
					m.rank = s.rankState(goal, m.state)
				}
			case !s.isStateNeeded(m.state):
				continue
			default:
				m.rank = s.rankState(goal, m.state)
			}
			s.addUndominatedMove(m, first)
		}
	}
	if !hasBit(&c.pending, returning) {
		m := move{from: fromSkipped, rank: rankCompletes}
		if s.isNeededSooner(s.applyOp(c.state, goal), c.state) {
			m.rank, m.ret = rankAlternative, infiniteTime
		}
		s.moves = append(s.moves, m)
	}
	// There are few, so insertion is the fastest sort.
	for i := first + 1; i < len(s.moves); i++ {
		for j := i; j > first && s.moves[j].isBefore(s.moves[j-1]); j-- {
			s.moves[j], s.moves[j-1] = s.moves[j-1], s.moves[j]
		}
	}
}

func (m move) isBefore(other move) bool {
	return m.rank < other.rank || m.rank == other.rank && m.ret < other.ret
}

// addUndominatedMove lists the move of an open operation, unless an equal one does as well.
func (s *search[M]) addUndominatedMove(m move, first int) {
	for i := first; i < len(s.moves); i++ {
		switch other := &s.moves[i]; {
		case other.state != m.state:
		case s.dominates(other.index, m.index):
			return
		case s.dominates(m.index, other.index):
			*other = m
			return
		}
	}
	s.moves = append(growIfFull(s.moves), m)
}

// dominates reports whether to take one open operation is never worse than to take another.
func (s *search[M]) dominates(slot, other int32) bool {
	p, q, due := s.open[slot], s.open[other], &s.current.pending
	return p.hasSameEffect(q) && p.ret < q.ret && (p.kind == write || hasBit(due, slot) || !hasBit(due, other))
}

func (p op) hasSameEffect(q op) bool {
	return p.kind == q.kind && p.precondition == q.precondition && p.postcondition == q.postcondition
}

// listCrashedMoves lists the crashed operations that lead straight to the state that
// the returning operation needs, or else those that do not.
func (s *search[M]) listCrashedMoves(straight bool) {
	c := &s.current
	goal := s.open[s.getReturningSlot()]
	lacking := hasBit(&c.pending, s.getReturningSlot()) && goal.precondition != c.state
	for _, sorts := range [...][]int32{s.swapGroupsByState[c.state], s.unconditionalGroups} {
		for _, sort := range sorts {
			p := s.crashedGroups[sort].op
			if s.crashedGroups[sort].availableCount == 0 || p.kind == write && c.isLastMoveUnused {
				continue
			}
			state := s.applyOp(c.state, p)
			if (lacking && state == goal.precondition) == straight && s.isStateNeeded(state) && !s.hasOpenEquivalent(p) {
				s.moves = append(growIfFull(s.moves), move{index: sort, state: state, from: fromCrashed})
			}
		}
	}
}

// hasOpenEquivalent reports whether an open operation can do what a crashed one does.
func (s *search[M]) hasOpenEquivalent(p op) bool {
	c := &s.current
	for word := range len(c.usable) {
		for rest := c.usable[word]; rest != 0; rest &= rest - 1 {
			if s.open[findLowestSlot(word, rest)].hasSameEffect(p) {
				return true
			}
		}
	}
	return false
}

// isStateNeeded reports whether anything could make use of a state before the next event.
func (s *search[M]) isStateNeeded(state int32) bool {
	if state == unobservedState || s.prefixes != nil {
		return state != unobservedState
	}
	c := &s.current
	for word := range len(c.pending) {
		for rest := c.pending[word] | c.usable[word]; rest != 0; rest &= rest - 1 {
			if s.open[findLowestSlot(word, rest)].precondition == state {
				return true
			}
		}
	}
	for _, sort := range s.swapGroupsByState[state] {
		if s.crashedGroups[sort].availableCount > 0 {
			return true
		}
	}
	return false
}

// rankState says how much nearer a state brings the returning operation.
func (s *search[M]) rankState(goal op, state int32) moveRank {
	if goal.precondition == state {
		return rankCompletes
	}
	c := &s.current
	for word := range len(c.usable) {
		for rest := c.usable[word]; rest != 0 && goal.precondition != none; rest &= rest - 1 {
			if p := &s.open[findLowestSlot(word, rest)]; p.precondition == state && p.postcondition == goal.precondition {
				return rankEnablesSwap
			}
		}
	}
	return rankIndirect
}

// isNeededSooner guesses whether one state will be of use before another.
func (s *search[M]) isNeededSooner(state, other int32) bool {
	const lookahead = 32
	if s.isStateNeeded(state) {
		return true
	}
	at := int(s.current.eventIndex)
	for _, e := range s.events[at:min(at+lookahead, len(s.events))] {
		if needs := s.ops[e.op()].precondition; !e.isReturn() && (needs == state || needs == other) {
			return needs == state
		}
	}
	return false
}
