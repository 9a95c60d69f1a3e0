package linearizability

import (
	"container/heap"
	"fmt"
	"math/bits"
	"unsafe"
)

// This is the search for registers, mutexes, sets and kv keys whose values repeat.
//
// It walks the timeline and linearizes nothing until an operation is about to
// return without having taken effect. So all it needs to know of the past is the
// state, which open operations are still due, and which crashed ones are spent.
// Four rules, none of which loses a linearization, keep the choices few:
//
//   - A read takes effect as soon as it fits.
//   - Of equal operations, the one that returns first is taken first.
//   - Crashed operations are a stock of each sort, to be spent only on a need.
//   - A write that was open during another may have been hidden by it. From then
//     on it is no longer due, but can still be used.

// maxOpenOps is how many operations may be open at once on one object, crashed ones aside.
const maxOpenOps = 4096

// A mask has a bit for each slot that an open operation can hold.
type mask interface {
	[1]uint64 | [4]uint64 | [maxOpenOps / 64]uint64
}

// A searchState is one way the history can have gone, up to an event.
type searchState[M mask] struct {
	pending    M // open operations that have yet to take effect
	usable     M // open operations, other than reads, that still can
	eventIndex int32
	state      int32
	usageIndex int32 // the latest entry of this position's ledger
	// isLastMoveUnused says that the last move has been of no use so far. Overwriting it
	// would only do worse than not having made it.
	isLastMoveUnused bool
}

// A choicePoint is a position with moves that remain to be tried.
type choicePoint struct {
	stateIndex  int32 // an index into visited
	first, next int32 // its part of the list of moves, which ends where the list does
	stage       moveStage
}

// A moveStage is one of the lists of moves that a position has. The later ones are
// put off: what is spent too readily may be missed much later, at great cost.
type moveStage uint8

const (
	stageOpen            moveStage = iota // moves of open operations
	stageCrashedDirect                    // of crashed ones that give the returning operation just what it needs
	stageCrashedIndirect                  // of the other crashed ones
)

// A searcher is a search that can be paused.
type searcher interface {
	// run goes on until there is an answer, or until it has taken this many
	// steps without getting further than ever before.
	run(allowed *stepBudget, patience int64) (searchStatus, error)
	// getStuckOp returns the operation whose return no order has got past.
	getStuckOp() op
}

type searchStatus uint8

const (
	stalled searchStatus = iota
	linearized
	exhausted
)

type search[M mask] struct {
	*searchPlan
	current            searchState[M]
	visited            visitedSet[M]
	choices            []choicePoint
	moves              []move
	deferred           deferredHeap
	stepsSinceProgress int // steps since the search last got further or took up something put off
	furthestEvent      int32

	open []op // by slot, as of the current position
}

func newSearch(o *object, ops []op) (searcher, error) {
	switch p := newSearchPlan(o, ops); {
	case p.slotCount <= 64:
		return startSearch[[1]uint64](p), nil
	case p.slotCount <= 256:
		return startSearch[[4]uint64](p), nil
	case p.slotCount <= maxOpenOps:
		return startSearch[[maxOpenOps / 64]uint64](p), nil
	default:
		return nil, fmt.Errorf("the limit of %d open operations on repeated values was passed (%d are open)", maxOpenOps, p.slotCount)
	}
}

func startSearch[M mask](p *searchPlan) *search[M] {
	return &search[M]{searchPlan: p, current: searchState[M]{state: p.initial}, open: make([]op, p.slotCount)}
}

func (s *search[M]) getStuckOp() op { return s.ops[s.events[s.furthestEvent].op()] }

func (s *search[M]) run(allowed *stepBudget, patience int64) (searchStatus, error) {
	for waited := int64(0); waited < patience; waited++ {
		if s.advanceToChoice() {
			return linearized, nil
		}
		if s.current.eventIndex > s.furthestEvent {
			s.furthestEvent, waited, s.stepsSinceProgress = s.current.eventIndex, 0, 0
		}
		if err := allowed.consumeStep(s.estimateBytes()); err != nil {
			return stalled, err
		}
		if index, isNew := s.markVisited(); isNew {
			s.pushChoicePoint(index, stageOpen)
		}
		if !s.applyNextMove() {
			return exhausted, nil
		}
	}
	return stalled, nil
}

// advanceToChoice passes events until one calls for a move, and reports whether it got to the end.
func (s *search[M]) advanceToChoice() bool {
	c := &s.current
	for ; int(c.eventIndex) < len(s.events); c.eventIndex++ {
		e := s.events[c.eventIndex]
		p, slot := s.ops[e.op()], s.slotByOp[e.op()]
		switch {
		case e.isReturn() && (hasBit(&c.pending, slot) || hasBit(&c.usable, slot) && p.postcondition != unobservedState):
			return false
		case e.isReturn():
			clearBit(&c.usable, slot)
		case p.ret == infiniteTime:
			s.crashedGroups[slot].availableCount++
		default:
			s.open[slot] = p
			if p.kind != read {
				setBit(&c.usable, slot)
			}
			if !p.optional && (p.kind != read || p.precondition != c.state) {
				setBit(&c.pending, slot)
			}
		}
	}
	return true
}

// pushChoicePoint lists one stage of the moves of the current position.
func (s *search[M]) pushChoicePoint(position int32, stage moveStage) {
	first := int32(len(s.moves))
	s.choices = append(growIfFull(s.choices), choicePoint{position, first, first, stage})
	if stage == stageOpen {
		s.listOpenMoves()
	} else {
		s.listCrashedMoves(stage == stageCrashedDirect)
	}
}

// applyNextMove makes the next move: depth first, but turning to what was put off
// when that has led too far back or gone on too long.
func (s *search[M]) applyNextMove() bool {
	const mostThrift = 256
	reach := int32(2*s.slotCount + 4)
	for s.stepsSinceProgress++; ; {
		if len(s.deferred) > 0 && (len(s.choices) == 0 || s.stepsSinceProgress > mostThrift ||
			s.visited.entries[s.choices[len(s.choices)-1].stateIndex].eventIndex < s.deferred[0].priority) {
			next := heap.Pop(&s.deferred).(deferredChoice)
			s.restoreState(next.stateIndex)
			s.pushChoicePoint(next.stateIndex, next.stage)
			s.stepsSinceProgress = 0
		}
		if len(s.choices) == 0 {
			return false
		}
		top := &s.choices[len(s.choices)-1]
		if int(top.next) < len(s.moves) {
			s.restoreState(top.stateIndex)
			top.next++
			s.applyMove(s.moves[top.next-1])
			return true
		}
		if top.stage != stageCrashedIndirect && len(s.crashedGroups) > 0 {
			p := &s.visited.entries[top.stateIndex]
			heap.Push(&s.deferred, deferredChoice{top.stateIndex, p.eventIndex - reach*int32(top.stage+1), s.usageLog[p.usageIndex].depth, top.stage + 1})
		}
		s.moves, s.choices = s.moves[:top.first], s.choices[:len(s.choices)-1]
	}
}

// restoreState makes a visited position the current one.
func (s *search[M]) restoreState(index int32) {
	target := &s.visited.entries[index].searchState
	from, to, sign := s.current.eventIndex, target.eventIndex, int32(1)
	if to < from {
		from, to, sign = from-1, to-1, -1
	}
	for at := from; at != to; at += sign {
		e := s.events[at]
		if p, slot := s.ops[e.op()], s.slotByOp[e.op()]; p.ret == infiniteTime {
			s.crashedGroups[slot].availableCount += sign
		} else {
			s.open[slot] = p
		}
	}
	for sort, surplus := range s.diffUsage(s.current.usageIndex, target.usageIndex) {
		sort.availableCount += surplus
	}
	s.current = *target
}

// getReturningSlot is the slot of the operation that is about to return.
func (s *search[M]) getReturningSlot() int32 { return s.slotByOp[s.events[s.current.eventIndex].op()] }

func (s *search[M]) applyMove(m move) {
	c, returning := &s.current, s.getReturningSlot()
	if m.from == fromSkipped {
		clearBit(&c.usable, returning)
		return
	}
	setBit(&c.pending, returning) // even if it might have been hidden: that was the move from nowhere
	var p op
	if m.from == fromCrashed {
		p = s.crashedGroups[m.index].op
		s.crashedGroups[m.index].availableCount--
		c.usageIndex, c.isLastMoveUnused = s.recordUsage(c.usageIndex, m.index), true
	} else {
		p = s.open[m.index]
		c.isLastMoveUnused = p.kind != swap || !hasBit(&c.pending, m.index)
		clearBit(&c.pending, m.index)
		clearBit(&c.usable, m.index)
	}
	c.state = m.state
	for word := range len(c.pending) {
		for rest := c.pending[word]; rest != 0; rest &= rest - 1 {
			slot := findLowestSlot(word, rest)
			switch q := &s.open[slot]; {
			case q.kind == read && q.precondition == c.state:
				clearBit(&c.pending, slot)
				c.isLastMoveUnused = false
			case p.kind == write && q.precondition == none && slot != returning:
				clearBit(&c.pending, slot)
			}
		}
	}
	c.isLastMoveUnused = c.isLastMoveUnused && hasBit(&c.pending, returning)
}

// estimateBytes estimates what the search holds. A slice has room to spare and leaves
// copies behind as it grows, hence the factor.
func (s *search[M]) estimateBytes() int64 {
	size := int(unsafe.Sizeof(visitedEntry[M]{})) + 16 // with its place in the map
	return int64(4 * (len(s.visited.entries)*size + 16*(len(s.choices)+len(s.moves)+len(s.deferred)+len(s.usageLog))))
}

// growIfFull makes room for one more element, by doubling.
func growIfFull[T any](s []T) []T {
	if len(s) < cap(s) {
		return s
	}
	return append(make([]T, 0, 2*len(s)+32), s...)
}

func hasBit[M mask](m *M, slot int32) bool { return (*m)[slot>>6]>>(slot&63)&1 != 0 }
func setBit[M mask](m *M, slot int32)      { (*m)[slot>>6] |= 1 << (slot & 63) }
func clearBit[M mask](m *M, slot int32)    { (*m)[slot>>6] &^= 1 << (slot & 63) }

func findLowestSlot(word int, rest uint64) int32 { return int32(word<<6 + bits.TrailingZeros64(rest)) }
