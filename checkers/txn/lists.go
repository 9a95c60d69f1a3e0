package txn

import (
	"slices"

	"example.com/squall/history"
)

// A listState is what the reads of one key show. Appends never move, so the
// longest read has the order of all the appends that any read saw.
type listState struct {
	longestRead   int32   // a read, or none
	appends       []int32 // the write of each of its elements
	ends          []int32 // where each element ends in its text
	unobserved    []int32 // of each committed transaction that has appends beyond it, the first such
	auxiliaryNode int32   // leads to all of those
	updater       int32   // a read of the whole list by a transaction that then appends
}

// A listOrder infers dependencies between transactions on lists.
type listOrder struct {
	*checker
	lists    []listState
	position []int32 // of an append in the longest read of its key, or none
	seenIn   []int32 // the last read in which walk met an append
	elements []history.Value
}

func (c *checker) inferLists() {
	o := listOrder{checker: c, lists: make([]listState, len(c.keys)), position: newNoneSlice(len(c.steps)), seenIn: newNoneSlice(len(c.steps))}
	for k := range o.lists {
		o.lists[k] = listState{longestRead: none, auxiliaryNode: none, updater: none}
	}
	for r, s := range c.iterateReads() {
		if l := &o.lists[s.key]; l.longestRead == none || len(s.value) > len(c.steps[l.longestRead].value) {
			l.longestRead = r
		}
	}
	for k := range o.lists {
		if l := &o.lists[k]; l.longestRead != none && !c.isBudgetExhausted() {
			o.orderObservedAppends(l)
		}
	}
	for r := range c.iterateReads() {
		o.checkRead(r)
	}
	if c.needsLevel(ReadCommitted) {
		o.orderUnobservedAppends()
	}
	if c.needsLevel(SnapshotIsolation) {
		o.orderSnapshots()
	}
	if c.needsLevel(SnapshotIsolation) {
		o.chainUnobservedAppends()
	}
}

func (o *listOrder) orderObservedAppends(l *listState) {
	l.appends, l.ends = o.traceAppends(l.longestRead), make([]int32, len(o.elements))
	end := int32(0)
	for i, w := range l.appends {
		end += 1 + int32(len(o.elements[i]))
		l.ends[i] = end
		if w != none {
			o.position[w] = int32(i)
		}
	}
}

// traceAppends returns the append of each element of a read, and orders their transactions.
func (o *listOrder) traceAppends(read int32) []int32 {
	o.elements = o.steps[read].value.AppendElements(o.elements[:0])
	appends := make([]int32, len(o.elements))
	last, lastOK := none, none
	for i, element := range o.elements {
		w := o.findSourceWrite(read, element)
		appends[i] = w
		if w == none {
			continue
		}
		if o.seenIn[w] == read {
			o.reportAnomaly("duplicate-elements", ReadUncommitted, "%s, which holds an element twice: %s", read, w)
		}
		o.seenIn[w] = read
		// Where reads may be dirty, they do not show that a transaction committed.
		level := ReadCommitted
		if o.getTransaction(w).outcome == history.OK {
			level = ReadUncommitted
			o.addDependency(lastOK, w, ww, level)
		}
		if prev := o.steps[w].prev; prev != none && o.seenIn[prev] != read {
			o.reportAnomaly("internal", level, "%s and then %s, but %s", prev, w, read)
		}
		if last != lastOK || level == ReadCommitted {
			o.addDependency(last, w, ww, ReadCommitted)
		}
		last = w
		if level == ReadUncommitted {
			lastOK = w
		}
	}
	return appends
}

// getPrefixLength returns how many elements a read has, or false if the longest read does not start with them.
func (o *listOrder) getPrefixLength(read int32) (int32, bool) {
	s := &o.steps[read]
	l, end := &o.lists[s.key], len(s.value)-1
	if s.value == "[]" {
		return 0, true
	}
	last, whole := slices.BinarySearch(l.ends, int32(end))
	return int32(last + 1), whole && s.value[:end] == o.steps[l.longestRead].value[:end]
}

func (o *listOrder) checkRead(read int32) {
	s := &o.steps[read]
	l := &o.lists[s.key]
	n, isPrefix := o.getPrefixLength(read)
	holds := func(w int32) bool { return o.position[w] != none && o.position[w] < n }
	if !isPrefix {
		o.reportAnomaly("incompatible-order", ReadCommitted, "%s and %s; neither list starts with the other", read, l.longestRead)
		o.traceAppends(read)
		holds = func(w int32) bool { return o.seenIn[w] == read }
	}
	if s.prev != none && !holds(s.prev) {
		o.reportMissedOwnWrite(read)
	}
	if s.next != none && holds(s.next) {
		o.reportFutureRead(read, s.next)
	}
	if isPrefix && n > 0 {
		if last := l.appends[n-1]; last != none && o.steps[last].txn != s.txn {
			o.recordReadFrom(last, read)
		}
	}
}

// orderUnobservedAppends puts the committed appends that no read saw after those that one did.
func (o *listOrder) orderUnobservedAppends() {
	for w, s := range o.iterateWrites() {
		if !o.txns[s.txn].committed || o.position[w] != none || s.prev != none && o.position[s.prev] == none {
			continue
		}
		l := &o.lists[s.key]
		l.unobserved = append(l.unobserved, w)
		if len(l.appends) > 0 {
			o.addEdge(edge{from: l.appends[len(l.appends)-1], to: w, kind: ww, level: ReadCommitted, witnessRead: l.longestRead})
		}
	}
}

// chainUnobservedAppends makes a chain of each append that no read saw, if it has a rival.
func (o *listOrder) chainUnobservedAppends() {
	for _, l := range o.lists {
		for i := 0; len(l.unobserved) > 1 && i < len(l.unobserved); i++ {
			ch := versionChain{head: l.unobserved[i], auxiliaryNode: o.newAuxiliaryNode()}
			o.chains = append(o.chains, ch)
			o.addDependency(ch.head, ch.auxiliaryNode, ww, SnapshotIsolation)
		}
	}
}

// A snapshot is how much of a list a transaction found.
type snapshot struct{ read, length int32 }

// orderSnapshots puts each reader before the first append that it did not see.
func (o *listOrder) orderSnapshots() {
	firsts := slices.Repeat([]snapshot{{read: none}}, len(o.keys)) // the latest of each key
	updaters := newNoneSlice(len(o.steps))                         // by the first append that they did not see
	earlier := o.seenIn                                            // now, of a write: how many its transaction has made to the key so far
	for w, s := range o.iterateWrites() {
		earlier[w] = 1
		if s.prev != none {
			earlier[w] += earlier[s.prev]
		}
	}
	for r, s := range o.iterateReads() {
		l, first := &o.lists[s.key], &firsts[s.key]
		n, _ := o.getPrefixLength(r)
		if s.prev != none {
			n -= earlier[s.prev]
		}
		if first.read >= o.txns[s.txn].first {
			if first.length != n {
				o.reportNonRepeatableRead(first.read, r)
			}
			continue
		}
		*first = snapshot{r, n}
		updater := &l.updater
		if int(n) < len(l.appends) {
			updater = &updaters[l.appends[n]]
		}
		if s.prev == none && s.next != none {
			if *updater != none {
				o.reportLostUpdate(*updater, r)
				continue
			}
			*updater = r
		}
		o.orderReader(l, r, n)
	}
}

func (o *listOrder) orderReader(l *listState, read, length int32) {
	switch {
	case int(length) < len(l.appends):
		o.addDependency(read, l.appends[length], rw, SnapshotIsolation)
	case l.updater == read: // its own append must be the very next
		for _, w := range l.unobserved {
			o.addDependency(read, w, ww, SnapshotIsolation)
		}
	case len(l.unobserved) > 0:
		if l.auxiliaryNode == none {
			l.auxiliaryNode = o.newAuxiliaryNode()
			for _, w := range l.unobserved {
				o.addDependency(l.auxiliaryNode, w, fromAuxiliary, SnapshotIsolation)
			}
		}
		o.addDependency(read, l.auxiliaryNode, rw, SnapshotIsolation)
	}
}
