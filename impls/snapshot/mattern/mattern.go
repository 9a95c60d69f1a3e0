// Package mattern is Mattern's snapshot by colouring and counting. A payment says
// which snapshots came before its send, and a node joins one before it takes a
// payment from after it. A count tells each peer how many older payments to wait for.
//
// It assumes reliable links, in any order, a graph in which every node reaches
// every other, and no crashes. Any nodes may start a snapshot, once the last is
// complete. The cut is consistent, and each channel's state is exactly what was
// in transit across it. A snapshot costs one count a channel, and each payment carries a number.
package mattern

import (
	"example.com/squall/checkers/snapshots"
	"example.com/squall/harness"
	"example.com/squall/impls/snapshot/bank"
	"example.com/squall/node"
	"example.com/squall/node/link"
	"example.com/squall/workloads"
)

type (
	// A coloured payment is white to the snapshots after its Colour, and red to the rest.
	coloured struct {
		Colour  int
		Payment bank.Payment
	}
	// A count is how many white payments its channel has had since the start.
	count struct{ Number, White int }
)

type process struct {
	node.Env
	bank          *bank.Branch
	incomingCount int // channels

	color                 int // the number of the last snapshot that it has joined
	receivedCount         int // payments
	missingCount          int // white payments that were counted, less those received
	receivedCountMessages int
}

func (p *process) Start() { p.bank = bank.OpenBranch(p) }

func (p *process) Receive(from node.ID, m node.Message) {
	switch m := m.(type) {
	case workloads.Pay:
		to, payment := p.bank.Withdraw(m)
		p.Send(to, coloured{p.color, payment})
	case workloads.TakeSnapshot:
		p.joinSnapshot(m.Number, snapshots.Saved)
	case count:
		p.joinSnapshot(m.Number, snapshots.Saved)
		p.receivedCountMessages++
		p.missingCount += m.White
		p.reportIfComplete()
	case coloured:
		p.joinSnapshot(m.Colour, snapshots.SavedEarly)
		p.bank.Deposit(m.Payment)
		p.receivedCount++
		if m.Colour < p.color {
			p.bank.RecordInTransit(from, m.Payment)
			p.missingCount--
			p.reportIfComplete()
		}
	}
}

func (p *process) joinSnapshot(number int, moment string) {
	if number <= p.color {
		return
	}
	p.color, p.receivedCountMessages, p.missingCount = number, 0, -p.receivedCount
	p.bank.SaveState(number, moment)
	for _, peer := range p.Peers() {
		p.Send(peer, count{number, p.bank.CountPaymentsTo(peer)})
	}
}

func (p *process) reportIfComplete() {
	if p.receivedCountMessages == p.incomingCount && p.missingCount == 0 {
		p.bank.ReportSnapshot(p.color)
	}
}

// Algorithm describes snapshot/mattern.
func Algorithm() harness.Algorithm {
	a := bank.Algorithm(coloured{}, count{})
	a.Name, a.Summary = "snapshot/mattern", "A consistent snapshot over links in any order: colour the messages, and count the white ones."
	a.Layers = link.Reliable()
	a.Configure = bank.Configure(func(env node.Env, incoming int) node.Node { return &process{Env: env, incomingCount: incoming} })
	return a
}
