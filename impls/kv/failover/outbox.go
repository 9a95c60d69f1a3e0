package failover

import (
	"slices"

	"example.com/squall/node"
	"example.com/squall/workloads"
)

// An Outbox holds a primary's replies until the updates that they may have seen
// would survive its crash. Updates are numbered from 1. The zero value is ready to use.
type Outbox struct {
	updateCount int
	confirmed   map[node.ID]int
	held        []heldReply
}

type heldReply struct {
	after  int
	client node.ID
	reply  workloads.Reply
}

// NextUpdateNumber returns the number of a new update.
func (o *Outbox) NextUpdateNumber() int {
	o.updateCount++
	return o.updateCount
}

// HoldReply keeps a reply until all updates so far are confirmed.
func (o *Outbox) HoldReply(client node.ID, reply workloads.Reply) {
	o.held = append(o.held, heldReply{o.updateCount, client, reply})
}

// ConfirmUpdates notes that a node has the updates up to that number.
func (o *Outbox) ConfirmUpdates(keeper node.ID, number int) {
	if o.confirmed == nil {
		o.confirmed = map[node.ID]int{}
	}
	o.confirmed[keeper] = number
}

// ReleaseReplies sends the replies whose updates all the keepers have.
func (o *Outbox) ReleaseReplies(env node.Env, keepers []node.ID) {
	lags := func(keeper node.ID) bool { return o.confirmed[keeper] < o.held[0].after }
	for ; len(o.held) > 0 && !slices.ContainsFunc(keepers, lags); o.held = o.held[1:] {
		env.Send(o.held[0].client, o.held[0].reply)
	}
}
