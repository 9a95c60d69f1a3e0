// Package lea elects a leader on a one-way ring of unknown size (Le Lann, Chang
// and Roberts).
//
// It assumes distinct ids and FIFO links. The node with the greatest id, and no
// other, becomes leader, and all halt. It sends from 3n-1 messages, when ids
// rise along the ring, to n(n+3)/2, when they fall.
package lea

import (
	"example.com/squall/checkers/election"
	"example.com/squall/harness"
	"example.com/squall/impls/election/ring"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/node/link"
	"example.com/squall/topology"
	"example.com/squall/workloads"
)

type (
	candidate struct{ ID int }
	halt      struct{}
)

type process struct {
	node.Env
	rules
	id     int
	leader bool
}

func (p *process) Start() {
	p.Expose(election.ID, p.id)
	p.sendToNext(candidate{p.id})
}

func (p *process) Receive(_ node.ID, m node.Message) {
	switch m := m.(type) {
	case candidate:
		if m.ID > p.id {
			p.sendToNext(m)
		} else if m.ID == p.id {
			p.leader = true
			p.Expose(election.Leader, true)
			p.sendToNext(halt{})
		}
	case halt:
		if p.shouldForwardHalt(p.leader) {
			p.sendToNext(m)
		}
		p.Halt()
	}
}

func (p *process) sendToNext(m node.Message) { ring.SendToNeighbor(p, ring.Forward, m) }

// rules are what a flaw may replace.
type rules struct {
	shouldForwardHalt func(leader bool) bool
}

var correct = rules{shouldForwardHalt: func(leader bool) bool { return !leader }}

// Algorithm describes election/lea.
func Algorithm() harness.Algorithm {
	return harness.Algorithm{
		Name:      "election/lea",
		Summary:   "Ring election: each node passes on only ids greater than its own.",
		Configure: correct.configure,
		Options:   ring.ListOptions(),
		Messages:  []node.Message{candidate{}, halt{}},
		Layers:    link.FIFO(),
		Sizes:     harness.Sizes{Default: 5},
		Topology:  topology.Ring,
		Tolerates: nemesis.Model{Kinds: nemesis.Net(), Roles: []string{election.Leader}},
		Workload:  workloads.Election(),
		Costs:     ring.NewForwardingCosts(),
	}
}

func (r rules) configure(c harness.Config) (node.Factory, error) {
	ids, err := ring.AssignIDs(c)
	return func(env node.Env) node.Node { return &process{Env: env, rules: r, id: ids[env.ID()]} }, err
}
