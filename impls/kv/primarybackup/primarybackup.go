// Package primarybackup is passive replication: one node serves, and answers
// once its backups have copied what it did.
//
// It assumes that crashed nodes stay down, and that delay is bounded, so that
// silence means death. It is then linearizable through k crashes of k+1 nodes.
// A partition breaks that assumption, and leaves a primary on each side. A write
// costs 2(n-1) messages and a read none, besides n(n-1) heartbeats every 50 ms.
//
// The numbers in the comments are the six steps of a request.
package primarybackup

import (
	"time"

	"example.com/squall/impls/kv"
	"example.com/squall/impls/kv/failover"
	"example.com/squall/node"
	"example.com/squall/workloads"
)

type update struct {
	Number  int
	Command kv.Command
}

// A handover replaces a backup's state with that of a new primary.
type handover struct {
	Number int
	State  kv.Machine
}

type ack struct{ Number int }

type replica struct {
	node.Env
	rules
	timeout time.Duration

	group   *failover.Group
	machine *kv.Machine
	outbox  failover.Outbox
}

func (r *replica) Start() {
	r.machine = kv.NewMachine()
	r.group = failover.JoinGroup(r, r.timeout, r.takeOver, r.releaseReplies)
}

func (r *replica) Receive(from node.ID, m node.Message) {
	if !r.group.FilterMessage(from, m) {
		return
	}
	switch m := m.(type) {
	case workloads.Request: // 1
		r.serveRequest(kv.Command{Client: from, Request: m})
	case update:
		r.apply(r.machine, m.Command) // 4
		r.Send(from, ack{m.Number})   // 5
	case handover:
		r.group.FollowPrimary(from)
		r.machine = m.State.Clone()
		r.Send(from, ack{m.Number})
	case ack:
		r.outbox.ConfirmUpdates(from, m.Number)
		r.releaseReplies()
	}
}

func (r *replica) serveRequest(c kv.Command) {
	switch {
	case !r.group.IsPrimary():
		r.group.RedirectClient(c.Client, c.Request)
		return
	case c.F == workloads.Read:
		r.outbox.HoldReply(c.Client, r.machine.Read(c.Request))
	default:
		result := r.apply(r.machine, c) // 2
		r.replicate(r, c)               // 3
		r.outbox.HoldReply(c.Client, result)
	}
	r.releaseReplies()
}

func (r *replica) sendUpdate(c kv.Command) { r.sendToBackups(update{r.outbox.NextUpdateNumber(), c}) }

func (r *replica) releaseReplies() { r.outbox.ReleaseReplies(r, r.group.Backups()) } // 6

// takeOver levels the backups, as the old primary's last updates may have reached only some.
func (r *replica) takeOver() {
	r.sendToBackups(handover{r.outbox.NextUpdateNumber(), *r.machine.Clone()})
}

func (r *replica) sendToBackups(m node.Message) {
	for _, backup := range r.group.Backups() {
		r.Send(backup, m)
	}
}
