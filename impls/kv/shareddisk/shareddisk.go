// Package shareddisk is passive replication through a disk: one node serves and
// keeps a log, and its successor rebuilds the state from that log.
//
// The disk is switched to the successor, or mirrored on every backup. It assumes
// that crashed nodes stay down, that delay is bounded and that disks do not fail.
// It is then linearizable through k crashes of k+1 nodes. A write costs a sync, and
// 2(n-1) messages if it is mirrored, besides n(n-1) heartbeats every 50 ms.
package shareddisk

import (
	"time"

	"example.com/squall/impls/kv"
	"example.com/squall/impls/kv/failover"
	"example.com/squall/node"
	"example.com/squall/workloads"
)

// A write makes Data the end of the log, from Offset on.
type write struct {
	Number int
	Offset int64
	Data   []byte
}

// A synced message says that a mirror's disk has the writes up to Number.
type synced struct{ Number int }

type replica struct {
	node.Env
	rules
	timeout  time.Duration
	mirrored bool

	group   *failover.Group
	log     *log        // nil until this node has a disk
	machine *kv.Machine // nil until it serves
	outbox  failover.Outbox
}

func (r *replica) Start() {
	r.group = failover.JoinGroup(r, r.timeout, func() { r.takeOver(0) }, r.releaseReplies)
	if r.group.IsPrimary() {
		r.takeOver(0)
	} else if r.mirrored {
		r.log = openLog(r, r.sync)
	}
}

// takeOver follows a switched disk along the nodes that may have had it, and then recovers from the log.
func (r *replica) takeOver(from node.ID) {
	if !r.mirrored && from < r.ID() {
		r.TakeOver(from, func() { r.takeOver(from + 1) })
		return
	}
	if r.log == nil {
		r.log = openLog(r, r.sync)
	}
	r.machine = r.log.recoverMachine()
	// This also levels the mirrors, as the old primary's last writes may have reached only some.
	r.storeWrite(r.log.buildCheckpointWrite(r.machine))
}

func (r *replica) Receive(from node.ID, m node.Message) {
	if !r.group.FilterMessage(from, m) {
		return
	}
	switch m := m.(type) {
	case workloads.Request:
		r.serveRequest(kv.Command{Client: from, Request: m})
	case write:
		r.group.FollowPrimary(from)
		r.log.applyWrite(m, func(number int) { r.Send(from, synced{number}) })
	case synced:
		r.outbox.ConfirmUpdates(from, m.Number)
		r.releaseReplies()
	}
}

func (r *replica) serveRequest(c kv.Command) {
	switch {
	case r.machine == nil:
		r.group.RedirectClient(c.Client, c.Request)
		return
	case c.F == workloads.Read:
		r.outbox.HoldReply(c.Client, r.machine.Read(c.Request))
	default:
		result := r.machine.Apply(c)
		r.storeWrite(r.log.buildCommandWrite(c, r.machine))
		r.outbox.HoldReply(c.Client, result)
	}
	r.releaseReplies()
}

func (r *replica) storeWrite(w write) {
	w.Number = r.outbox.NextUpdateNumber()
	for _, mirror := range r.listLogNodes()[1:] {
		r.Send(mirror, w)
	}
	r.log.applyWrite(w, func(number int) {
		r.outbox.ConfirmUpdates(r.ID(), number)
		r.releaseReplies()
	})
}

func (r *replica) releaseReplies() { r.outbox.ReleaseReplies(r, r.listLogNodes()) }

// listLogNodes returns the nodes that keep the log: this one, and any mirrors.
func (r *replica) listLogNodes() []node.ID {
	if r.mirrored {
		return append([]node.ID{r.ID()}, r.group.Backups()...)
	}
	return []node.ID{r.ID()}
}
