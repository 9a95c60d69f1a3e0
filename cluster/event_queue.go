package cluster

import (
	"math"
	"math/bits"
	"slices"
	"time"

	"example.com/squall/node"
	"example.com/squall/topology"
	"example.com/squall/trace"
)

// An Input is an event that waits to be handled: a start, a message or a timer.
type Input struct {
	Due      time.Duration
	From, To topology.ID
	Cause    Cause

	// A message has its label in Parcel, and its content either in Parcel or in Bytes.
	Parcel node.Parcel
	Bytes  []byte

	timer *timer
}

// MessageID returns the name of the message in a Receive input.
func (in *Input) MessageID() trace.MessageID { return newMessageID(in.From, in.To, in.Parcel.Label) }

// IsStale reports whether the input is a timer that was stopped, set again, or has fired.
func (in *Input) IsStale() bool { return in.timer != nil && in.timer.fire == nil }

// ToStep returns the step that handles the input, without its time and number.
func (in *Input) ToStep() Step {
	step := Step{Node: in.To, Cause: in.Cause}
	switch in.Cause {
	case Receive:
		step.From, step.Sent, step.Nth = in.From, in.Parcel.Label.Step, in.Parcel.Label.Nth
	case Timer:
		step.Timer = in.timer.name
	case Boot, Crash:
	}
	return step
}

func newMessageID(from, to topology.ID, label node.Label) trace.MessageID {
	return trace.MessageID{From: from, To: to, Step: label.Step, Nth: label.Nth}
}

// An EventQueue is a queue of inputs by due time, then by order of arrival. This is
// the simulator's hottest code. Inputs stay in their slots, under a tournament of
// small keys: unlike a heap, that has no branch for the processor to guess wrong.
type EventQueue struct {
	inputs    []Input
	freeSlots []uint64
	// tree[i] is the earlier of tree[2i] and tree[2i+1]. Its second half has each slot's own key.
	tree      []queueKey
	pushCount uint64
	// hasPendingPop says that the last free slot still has its key, which saves a pass if a Push comes next.
	hasPendingPop bool
}

// A key's tie holds the order of arrival, above the slot.
type queueKey struct{ due, tieBreaker uint64 }

const slotBits = 26

var emptyKey = queueKey{math.MaxUint64, math.MaxUint64}

func minKey(a, b queueKey) queueKey {
	_, borrow := bits.Sub64(b.tieBreaker, a.tieBreaker, 0)
	_, borrow = bits.Sub64(b.due, a.due, borrow)
	return queueKey{a.due ^ (a.due^b.due)&-borrow, a.tieBreaker ^ (a.tieBreaker^b.tieBreaker)&-borrow}
}

// PeekDue returns when the first input is due, if there is one.
func (a *EventQueue) PeekDue() (due time.Duration, ok bool) {
	if len(a.freeSlots) == len(a.inputs) {
		return 0, false
	}
	return time.Duration(a.getFirstKey().due), true
}

// Push adds a copy of the input.
func (a *EventQueue) Push(in *Input) {
	if len(a.freeSlots) == 0 {
		a.addSlot()
	}
	slot := a.freeSlots[len(a.freeSlots)-1]
	a.freeSlots = a.freeSlots[:len(a.freeSlots)-1]
	a.pushCount++
	a.setKey(slot, queueKey{uint64(in.Due), a.pushCount<<slotBits | slot})
	a.inputs[slot] = *in
}

// Pop moves the first input into in. The agenda must not be empty.
func (a *EventQueue) Pop(in *Input) {
	slot := a.getFirstKey().tieBreaker & (1<<slotBits - 1)
	*in = a.inputs[slot]
	a.freeSlots, a.hasPendingPop = append(a.freeSlots, slot), true
}

func (a *EventQueue) getFirstKey() queueKey {
	if a.hasPendingPop {
		a.setKey(a.freeSlots[len(a.freeSlots)-1], emptyKey)
	}
	return a.tree[1]
}

// setKey gives a slot its key, and plays that slot's matches again.
func (a *EventQueue) setKey(slot uint64, key queueKey) {
	tree := a.tree
	for i := len(tree)/2 + int(slot); i > 1; i >>= 1 {
		tree[i] = key
		key = minKey(key, tree[i^1])
	}
	tree[1], a.hasPendingPop = key, false
}

func (a *EventQueue) addSlot() {
	slots := len(a.inputs)
	if slots>>slotBits > 0 {
		panic(exceededLimit("reached Squall's limit of %d pending messages and timers", 1<<slotBits))
	}
	a.inputs, a.freeSlots = append(a.inputs, Input{}), append(a.freeSlots, uint64(slots))
	if slots < len(a.tree)/2 {
		return
	}
	leaves := max(2*slots, 16)
	tree := slices.Repeat([]queueKey{emptyKey}, 2*leaves)
	copy(tree[leaves:], a.tree[slots:])
	for i := leaves - 1; i > 0; i-- {
		tree[i] = minKey(tree[2*i], tree[2*i+1])
	}
	a.tree = tree
}
