package linearizability

import "cmp"

// visitedSet holds the positions that the search has reached. A signature only says
// where to look: positions themselves are compared in full.
type visitedSet[M mask] struct {
	latest  map[uint64]int32 // by signature, an index into entries plus one
	entries []visitedEntry[M]
}

type visitedEntry[M mask] struct {
	searchState[M]
	previous int32
}

// markVisited records the current position, unless one as good has been reached before.
func (s *search[M]) markVisited() (index int32, isNew bool) {
	v, signature := &s.visited, s.computeSignature()
	if v.latest == nil {
		v.latest = map[uint64]int32{}
	}
	latest := v.latest[signature]
	for i := latest; i != 0; i = v.entries[i-1].previous {
		if s.isDominatedBy(&v.entries[i-1].searchState) {
			return none, false
		}
	}
	v.entries = append(growIfFull(v.entries), visitedEntry[M]{s.current, latest})
	v.latest[signature] = int32(len(v.entries))
	return int32(len(v.entries) - 1), true
}

// computeSignature covers what two positions must share for one to be as good as the other.
func (s *search[M]) computeSignature() uint64 {
	const odd = 0x9E3779B97F4A7C15
	c := &s.current
	signature := uint64(c.eventIndex)<<32 | uint64(uint32(c.state))
	for word := range len(c.pending) {
		for rest := c.pending[word]; rest != 0; rest &= rest - 1 {
			if slot := findLowestSlot(word, rest); s.open[slot].kind == swap {
				signature = signature*odd + uint64(slot)
			}
		}
	}
	return signature
}

// isDominatedBy reports whether every way on from the current position is open to another too.
func (s *search[M]) isDominatedBy(other *searchState[M]) bool {
	c := &s.current
	if other.eventIndex != c.eventIndex || other.state != c.state || other.isLastMoveUnused && !c.isLastMoveUnused {
		return false
	}
	for word := range len(c.pending) {
		if other.pending[word]&^c.pending[word] != 0 || c.usable[word]&^other.usable[word] != 0 {
			return false
		}
	}
	return other.usageIndex == c.usageIndex || s.isUsageSubset(other.usageIndex, c.usageIndex)
}

// A deferredChoice is a stage of a position that has been put off.
type deferredChoice struct {
	stateIndex int32
	priority   int32 // it comes before choices at events earlier than this
	usedCount  int32
	stage      moveStage
}

// A deferredHeap is a heap of errands: the furthest first, then the thriftiest, then the oldest.
type deferredHeap []deferredChoice

func (a deferredHeap) Len() int      { return len(a) }
func (a deferredHeap) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a *deferredHeap) Push(e any)   { *a = append(*a, e.(deferredChoice)) }

func (a deferredHeap) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(a[j].priority, a[i].priority), cmp.Compare(a[i].usedCount, a[j].usedCount), cmp.Compare(a[i].stateIndex, a[j].stateIndex)) < 0
}

func (a *deferredHeap) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}
