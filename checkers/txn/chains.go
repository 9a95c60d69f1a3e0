package txn

import (
	"cmp"
	"slices"
	"sort"

	"example.com/squall/history"
)

// A versionChain is a run of a register's states, each written by a transaction that read the one
// before. It starts with the initial state or a blind write. Nothing comes between its states,
// so what is left to infer is the order of a key's chains. In a list, a chain is an append that no read saw.
type versionChain struct {
	head          int32 // the blind write, or none
	auxiliaryNode int32 // comes after the writer and the readers of the last state
	firstEnded    int32 // of the steps that write or read its states, that whose transaction ended first; or none
	lastBegan     int32 // and that whose transaction began last
}

// maxWitnessSteps bounds the transactions whose other writes are compared with each of their readers' keys.
const maxWitnessSteps = 64

func (o *registerOrder) orderChains() {
	o.chainOf = newNoneSlice(len(o.steps) + len(o.keys))
	for key := range int32(len(o.keys)) { // so a key's index is that of its initial chain
		o.addChain(none, o.getInitialState(key))
	}
	updates := make([]bool, len(o.steps))
	for _, r := range o.snapshots {
		if o.steps[r].next != none {
			updates[o.findSuccessor(o.sources[r])] = true
		}
	}
	for w, s := range o.iterateWrites() {
		if s.next == none && !updates[w] && o.txns[s.txn].committed {
			o.addChain(w, w)
			o.addDependency(o.chains[s.key].auxiliaryNode, w, fromAuxiliary, SnapshotIsolation)
		}
	}
	for _, r := range o.snapshots {
		state := o.sources[r]
		switch in, updater := o.chainOf[state], o.updaters[state]; {
		case in == none: // updates that read from each other, which is a cycle already
			continue
		case updater != none:
			o.addDependency(r, o.steps[updater].next, rw, SnapshotIsolation)
		default:
			o.addDependency(r, o.chains[in].auxiliaryNode, rw, SnapshotIsolation)
		}
		o.addStepToChain(r, o.chainOf[state])
	}
	o.orderByVisibility()
	if o.needsLevel(StrictSerializable) {
		o.orderByTime()
	}
}

func (o *registerOrder) addChain(head, state int32) {
	in, last := int32(len(o.chains)), none
	o.chains = append(growIfFull(o.chains), versionChain{head: head, auxiliaryNode: o.newAuxiliaryNode(), firstEnded: none, lastBegan: none})
	for ; state != none; state = o.findSuccessor(state) {
		o.chainOf[state] = in
		if int(state) < len(o.steps) {
			o.addStepToChain(state, in)
			last = state
		}
	}
	o.addDependency(last, o.chains[in].auxiliaryNode, ww, SnapshotIsolation)
}

func (o *registerOrder) addStepToChain(step, in int32) {
	o.chainOf[step] = in
	ch := &o.chains[in]
	ch.lastBegan = max(ch.lastBegan, step) // steps are in the order of the calls
	if t := o.getTransaction(step); t.outcome == history.OK && t.op.Completion < o.getFirstCompletion(ch) {
		ch.firstEnded = step
	}
}

func (o *registerOrder) getLastCall(ch *versionChain) int32 {
	return o.getTransaction(ch.lastBegan).op.Call
}

func (o *registerOrder) getFirstCompletion(ch *versionChain) int32 {
	if ch.firstEnded == none {
		return int32(len(o.h))
	}
	return o.getTransaction(ch.firstEnded).op.Completion
}

// orderByVisibility uses that a transaction which sees one write of another sees them all.
// So whatever it reads or writes of the other's keys is no older than what the other left there.
func (o *registerOrder) orderByVisibility() {
	touched := newNoneSlice(len(o.keys)) // a step of the transaction at hand that is in a chain
	current := none
	for _, r := range o.snapshots {
		if o.isBudgetExhausted() {
			return
		}
		reader := o.getTransaction(r)
		if current != o.steps[r].txn {
			current = o.steps[r].txn
			for s := reader.end - 1; s >= reader.first; s-- {
				if o.chainOf[s] != none {
					touched[o.steps[s].key] = s
				}
			}
		}
		if int(o.sources[r]) >= len(o.steps) {
			continue
		}
		writer := o.getTransaction(o.sources[r])
		if writer.end-writer.first > maxWitnessSteps {
			continue
		}
		for w := writer.first; w < writer.end; w++ {
			s := touched[o.steps[w].key]
			if !o.steps[w].isWrite || o.chainOf[w] == none || s < reader.first || o.chainOf[s] == o.chainOf[w] {
				continue
			}
			o.addEdge(edge{from: o.chains[o.chainOf[w]].auxiliaryNode, to: o.chains[o.chainOf[s]].head, kind: fromAuxiliary, level: SnapshotIsolation, witnessRead: r})
		}
	}
}

// orderByTime puts a chain before another if one of its transactions ended before one of the other's began.
func (o *registerOrder) orderByTime() {
	byKey := make([][]*versionChain, len(o.keys))
	for i := len(o.keys); i < len(o.chains); i++ {
		key := o.steps[o.chains[i].head].key
		byKey[key] = append(byKey[key], &o.chains[i])
	}
	var hubs []int32
	for _, chains := range byKey {
		slices.SortFunc(chains, func(a, b *versionChain) int { return cmp.Compare(a.lastBegan, b.lastBegan) })
		hubs = hubs[:0] // each leads to one chain's head and to the next hub
		for i, ch := range chains {
			hubs = append(hubs, none)
			if i > 0 {
				hubs[i] = o.newAuxiliaryNode()
				o.addDependency(hubs[i], ch.head, fromAuxiliary, StrictSerializable)
				o.addDependency(hubs[i-1], hubs[i], fromAuxiliary, StrictSerializable)
			}
		}
		for i, ch := range chains {
			if o.isBudgetExhausted() {
				return
			}
			later := sort.Search(len(chains), func(j int) bool { return o.getLastCall(chains[j]) > o.getFirstCompletion(ch) })
			// The hubs before its own would lead back to itself.
			for ; later < i; later++ {
				o.addDependency(ch.auxiliaryNode, chains[later].head, fromAuxiliary, StrictSerializable)
				if o.getFirstCompletion(chains[later]) < o.getLastCall(ch) {
					break // each is before the other, and one cycle is enough
				}
			}
			later = max(later, i+1)
			if later < len(chains) {
				o.addDependency(ch.auxiliaryNode, hubs[later], fromAuxiliary, StrictSerializable)
			}
		}
	}
}
