// Package chandylamport is Chandy and Lamport's snapshot: save your state, send
// a marker on every channel, and record each incoming channel until its marker comes.
//
// It assumes reliable FIFO links, a graph in which every node reaches every
// other, and no crashes. Any nodes may start a snapshot, once the last is
// complete. The cut is consistent, and each channel's state is exactly what was
// in transit across it. A snapshot costs one marker a channel.
package chandylamport

import (
	"example.com/squall/checkers/snapshots"
	"example.com/squall/harness"
	"example.com/squall/impls/snapshot/bank"
	"example.com/squall/node"
	"example.com/squall/node/link"
	"example.com/squall/workloads"
)

type marker struct{ Number int }

type process struct {
	node.Env
	rules
	bank          *bank.Branch
	incomingCount int // channels

	snapshotNumber int // of the last snapshot that it has joined
	closed         map[node.ID]bool
}

func (p *process) Start() { p.bank = bank.OpenBranch(p) }

func (p *process) Receive(from node.ID, m node.Message) {
	switch m := m.(type) {
	case workloads.Pay:
		p.Send(p.bank.Withdraw(m))
	case workloads.TakeSnapshot:
		p.joinSnapshot(m.Number)
	case marker:
		first := p.joinSnapshot(m.Number)
		if !p.shouldCloseChannel(first) {
			return
		}
		p.closed[from] = true
		if len(p.closed) == p.incomingCount {
			p.bank.ReportSnapshot(p.snapshotNumber)
		}
	case bank.Payment:
		if p.snapshotNumber > 0 && !p.closed[from] {
			p.bank.RecordInTransit(from, m)
		}
		p.bank.Deposit(m)
	}
}

// joinSnapshot takes part in a snapshot, and reports whether that was new.
func (p *process) joinSnapshot(number int) bool {
	if number <= p.snapshotNumber {
		return false
	}
	p.snapshotNumber, p.closed = number, map[node.ID]bool{}
	p.bank.SaveState(number, snapshots.Saved)
	p.Broadcast(marker{number})
	return true
}

// rules are what a flaw may replace.
type rules struct {
	shouldCloseChannel func(first bool) bool // whether a marker closes its channel
}

var correct = rules{shouldCloseChannel: func(bool) bool { return true }}

func (r rules) newNode(env node.Env, incoming int) node.Node {
	return &process{Env: env, rules: r, incomingCount: incoming}
}

// Algorithm describes snapshot/chandy-lamport.
func Algorithm() harness.Algorithm {
	a := bank.Algorithm(bank.Payment{}, marker{})
	a.Name, a.Summary = "snapshot/chandy-lamport", "A consistent snapshot over FIFO links: a marker on each channel parts before from after."
	a.Configure, a.Layers = bank.Configure(correct.newNode), link.FIFO()
	return a
}
