// Package pbft is a key-value store on Practical Byzantine Fault Tolerance
// (Castro and Liskov), with batching, view changes, checkpoints and state transfer.
//
// It assumes reliable links, signatures, and at most f traitors or crashed
// replicas among 3f+1 or more. It is linearizable whatever the delays, and makes
// progress once they are bounded. A batch costs 2n(n-1) messages in a chain of
// three, and a checkpoint n(n-1).
package pbft

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"example.com/squall/impls/kv"
	"example.com/squall/node"
)

type replica struct {
	node.Env
	settings

	view           viewNumber
	isChangingView bool // it has left the view before, and awaits the new-view message
	log            map[seqNumber]*slot
	machine        *kv.Machine
	executed       seqNumber

	requests  map[node.ID]request // each client's latest
	waiting   []node.ID           // the clients whose latest is not executed, longest waiting first
	unordered []request           // what the primary has yet to propose
	assigned  seqNumber           // the last that this view has used; at a backup, that its new-view message has

	stable            proof
	latestKnownStable proof // the latest known to be stable anywhere
	fetching          bool  // the timer for asking for its state is set
	snapshots         map[seqNumber][]byte
	checkpoints       map[node.ID][]checkpoint // by signer, in order of Seq

	timeout            time.Duration
	timedView          viewNumber             // the last whose new-view message was given a deadline
	viewChanges        map[node.ID]viewChange // each replica's latest
	pendingPrePrepares []prePrepare           // from the new-view message, and not yet accepted

	early       [][]earlyMessage // by sender
	hasAdvanced bool             // the view or the window has, so early messages may be due
}

func (r *replica) Start() {
	r.machine, r.timeout, r.early = kv.NewMachine(), r.baseTimeout, make([][]earlyMessage, r.Size())
	r.log, r.requests, r.snapshots = map[seqNumber]*slot{}, map[node.ID]request{}, map[seqNumber][]byte{}
	r.checkpoints, r.viewChanges = map[node.ID][]checkpoint{}, map[node.ID]viewChange{}
	r.exposeView()
}

func (r *replica) Receive(from node.ID, m node.Message) {
	r.handleMessage(from, m)
	r.processDeferred()
}

func (r *replica) handleMessage(from node.ID, m node.Message) {
	switch m := m.(type) {
	case request:
		r.onRequest(m)
	case proposal:
		if r.admitOrDefer(from, m, m.PrePrepare.Order) {
			r.onProposal(m)
		}
	case prepare:
		if r.admitOrDefer(from, m, m.Order) {
			r.onPrepare(m)
		}
	case commit:
		if r.admitOrDefer(from, m, m.Order) {
			r.onCommit(from, m)
		}
	case checkpoint:
		r.onCheckpoint(m)
	case viewChange:
		r.onViewChange(m)
	case newView:
		r.onNewView(m)
	case fetchState:
		r.onFetchState(from, m)
	case state:
		r.onState(m)
	case fetchBatch:
		r.onFetchBatch(from, m)
	case fetchedBatch:
		r.onFetchedBatch(m)
	}
}

// processDeferred does what the last event has made possible.
func (r *replica) processDeferred() {
	for r.hasAdvanced {
		r.hasAdvanced = false
		r.acceptPendingPrePrepares()
		for from, kept := range r.early {
			r.early[from] = nil
			for _, e := range kept {
				r.handleMessage(node.ID(from), e.message)
			}
		}
	}
	r.proposeBatches()
}

// An earlyMessage is for a view or a window that this replica has not reached.
type earlyMessage struct {
	Order
	message node.Message
}

// admitOrDefer reports whether an order is in the current view and between the water
// marks. One that is early is kept, since the links will not bring it again.
func (r *replica) admitOrDefer(from node.ID, m node.Message, o Order) bool {
	if o.View < r.view || o.Seq <= r.stable.getSeq() {
		return false
	}
	if o.View == r.view && !r.isChangingView && o.Seq <= r.getHighWaterMark() {
		return true
	}
	kept := r.early[from]
	i, _ := slices.BinarySearchFunc(kept, o, func(e earlyMessage, o Order) int {
		return cmp.Or(cmp.Compare(e.View, o.View), cmp.Compare(e.Seq, o.Seq))
	})
	kept = slices.Insert(kept, i, earlyMessage{o, m})
	// A correct replica sends two for each slot. Any before those of its last
	// window are under its stable checkpoint, or from a view that it has left.
	r.early[from] = kept[max(0, len(kept)-2*int(r.getWindowSize())):]
	return false
}

func (r *replica) getWindowSize() seqNumber    { return 2 * r.checkpointPeriod }
func (r *replica) getHighWaterMark() seqNumber { return r.stable.getSeq() + r.getWindowSize() }

func (r *replica) getPrimary(v viewNumber) node.ID { return node.ID(v % viewNumber(r.Size())) }
func (r *replica) isPrimary() bool                 { return !r.isChangingView && r.getPrimary(r.view) == r.ID() }

func (r *replica) exposeView() {
	r.Expose("view", r.view)
	r.Expose(primaryVariable, r.isPrimary())
}

// filterMessages returns the replicas' messages that satisfy a condition, in order of their senders.
func filterMessages[M any](from map[node.ID]M, holds func(M) bool) (messages []M) {
	for _, id := range slices.Sorted(maps.Keys(from)) {
		if holds(from[id]) {
			messages = append(messages, from[id])
		}
	}
	return messages
}

// hasDistinctValidSigners reports whether there are that many messages, each from another replica and each valid.
func hasDistinctValidSigners[M any](messages []M, count int, check func(M) (signer node.ID, valid bool)) bool {
	signers := map[node.ID]bool{}
	return len(messages) == count && !slices.ContainsFunc(messages, func(m M) bool {
		signer, valid := check(m)
		repeated := signers[signer]
		signers[signer] = true
		return repeated || !valid
	})
}
