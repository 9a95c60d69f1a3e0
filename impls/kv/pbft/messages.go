package pbft

import (
	"fmt"

	"example.com/squall/node"
	"example.com/squall/workloads"
)

// Links say who sent a message, so only what may be shown to a third replica is sealed.

type (
	viewNumber uint64
	seqNumber  uint64
	request    = workloads.SignedRequest
	batch      []request
)

// nullDigest stands for the empty batch, with which a new view fills its gaps.
const nullDigest node.Digest = ""

// An Order gives a batch its sequence number in a view.
type Order struct {
	View   viewNumber
	Seq    seqNumber
	Digest node.Digest
}

// The normal case.
type (
	prePrepare struct {
		Order
		node.Seal
	}
	// A proposal carries the batch outside the seal, so that certificates stay small.
	proposal struct {
		PrePrepare prePrepare
		Batch      batch
	}
	prepare struct {
		Order
		node.Seal
	}
	commit struct{ Order }
)

// Checkpoints.
type (
	checkpoint struct {
		Seq   seqNumber
		State node.Digest
		node.Seal
	}
	// A proof is a quorum of matching checkpoints. The empty one proves the initial state.
	proof []checkpoint
)

func (p proof) getSeq() seqNumber {
	if len(p) == 0 {
		return 0
	}
	return p[0].Seq
}

// View changes.
type (
	// A certificate shows that an order was prepared.
	certificate struct {
		PrePrepare prePrepare
		Prepares   []prepare
	}
	viewChange struct {
		View     viewNumber
		Stable   proof
		Prepared []certificate // above Stable, in order
		node.Seal
	}
	newView struct {
		View        viewNumber
		ViewChanges []viewChange
		PrePrepares []prePrepare
		node.Seal
	}
)

// Catching up.
type (
	fetchState struct{ Stable proof }
	state      struct {
		Stable   proof
		Snapshot []byte
	}
	fetchBatch   struct{ Order }
	fetchedBatch struct {
		Seq   seqNumber
		Batch batch
	}
)

var messages = []node.Message{
	proposal{}, prepare{}, commit{}, checkpoint{}, viewChange{}, newView{}, fetchState{}, state{}, fetchBatch{}, fetchedBatch{},
}

func (o Order) formatFields() string {
	if o.Digest == nullDigest {
		return fmt.Sprintf("view %d, seq %d, null", o.View, o.Seq)
	}
	return fmt.Sprintf("view %d, seq %d, batch %v", o.View, o.Seq, o.Digest)
}

func (m proposal) String() string {
	return fmt.Sprintf("prePrepare(%s, size %d)", m.PrePrepare.formatFields(), len(m.Batch))
}
func (m prepare) String() string { return "prepare(" + m.formatFields() + ")" }
func (m commit) String() string  { return "commit(" + m.formatFields() + ")" }
func (m checkpoint) String() string {
	return fmt.Sprintf("checkpoint(seq %d, state %v)", m.Seq, m.State)
}

func (m viewChange) String() string {
	return fmt.Sprintf("viewChange(view %d, stable %d, %d prepared)", m.View, m.Stable.getSeq(), len(m.Prepared))
}

func (m newView) String() string {
	return fmt.Sprintf("newView(view %d, %d pre-prepares)", m.View, len(m.PrePrepares))
}
func (m fetchState) String() string { return fmt.Sprintf("fetchState(seq %d)", m.Stable.getSeq()) }
func (m state) String() string      { return fmt.Sprintf("state(seq %d)", m.Stable.getSeq()) }
func (m fetchBatch) String() string { return "fetchBatch(" + m.formatFields() + ")" }

func (m fetchedBatch) String() string {
	return fmt.Sprintf("batch(seq %d, size %d)", m.Seq, len(m.Batch))
}
