package txn

import "example.com/squall/history"

// A registerOrder infers dependencies between transactions on registers.
// A state of a register is the step that wrote it or, past the steps, its key's initial state.
type registerOrder struct {
	*checker
	sources   []int32 // for each read, the state that it returned
	snapshots []int32 // the reads that are their transaction's first step on the key
	updaters  []int32 // for each state, such a read whose transaction then writes the key
}

func (c *checker) inferRegisters() {
	o := registerOrder{checker: c, sources: newNoneSlice(len(c.steps))}
	for r := range c.iterateReads() {
		o.checkRead(r)
	}
	if c.needsLevel(SnapshotIsolation) {
		o.findUpdates()
	}
	if c.needsLevel(SnapshotIsolation) {
		o.orderChains()
	}
}

func (o *registerOrder) getInitialState(key int32) int32 { return int32(len(o.steps)) + key }

func (o *registerOrder) checkRead(read int32) {
	s := &o.steps[read]
	if s.value.IsNull() {
		o.sources[read] = o.getInitialState(s.key)
		if s.prev != none {
			o.reportMissedOwnWrite(read)
		}
		return
	}
	w := o.findSourceWrite(read, s.value)
	o.sources[read] = w
	switch {
	case w == none || w == s.prev:
	case o.steps[w].txn != s.txn:
		// Where reads may be dirty, they do not show that a transaction committed.
		level := ReadCommitted
		if o.getTransaction(w).outcome == history.OK {
			level = ReadUncommitted
		}
		o.recordReadFrom(w, read)
		o.addEdge(edge{from: s.prev, to: w, kind: ww, level: level, witnessRead: read})
		if level == ReadUncommitted { // otherwise the read's own edge says as much
			o.addEdge(edge{from: w, to: s.next, kind: ww, level: level, witnessRead: read})
		}
	case w > read:
		o.reportFutureRead(read, w)
	default:
		o.reportMissedOwnWrite(read)
	}
}

// findUpdates finds the transactions that read a state and replace it. Nothing may come between the two.
func (o *registerOrder) findUpdates() {
	o.updaters = newNoneSlice(len(o.steps) + len(o.keys))
	firsts := newNoneSlice(len(o.keys))
	for r, s := range o.iterateReads() {
		switch first, state := firsts[s.key], o.sources[r]; {
		case s.prev != none:
		case first >= o.txns[s.txn].first:
			if o.sources[first] != state {
				o.reportNonRepeatableRead(first, r)
			}
		case s.next != none && o.updaters[state] != none:
			o.reportLostUpdate(o.updaters[state], r)
		default:
			firsts[s.key], o.snapshots = r, append(o.snapshots, r)
			if s.next != none {
				o.updaters[state] = r
			}
		}
	}
}

// findSuccessor returns the state that is known to come right after this one, or none.
func (o *registerOrder) findSuccessor(state int32) int32 {
	w := o.updaters[state]
	for w != none && o.steps[w].next != none {
		w = o.steps[w].next
	}
	return w
}
