// Package les elects a leader on a synchronous one-way ring of unknown size.
//
// It assumes distinct ids, and rounds, which a synchronizer gives it. The node
// with the greatest id, and no other, becomes leader in round n, and all have
// halted by round 2n. It sends what election/lea does, from 3n-1 to n(n+3)/2
// messages, and the synchronizer adds its own.
package les

import (
	"example.com/squall/checkers/election"
	"example.com/squall/harness"
	"example.com/squall/impls/election/ring"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/node/rounds"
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
	inbox  []node.Message // of this round
}

func (p *process) Start() {
	p.Expose(election.ID, p.id)
	p.sendToNext(candidate{p.id})
}

func (p *process) Receive(_ node.ID, m node.Message) {
	pulse, ok := m.(rounds.Pulse)
	if !ok {
		p.inbox = append(p.inbox, m)
		return
	}
	for _, m := range p.inbox {
		p.handleMessage(m, pulse.Round)
	}
	p.inbox = nil
}

func (p *process) handleMessage(m node.Message, round int) {
	switch m := m.(type) {
	case candidate:
		if m.ID > p.id {
			p.sendToNext(m)
		} else if m.ID == p.id {
			p.leader = true
			p.Expose(election.Leader, true)
			p.Expose(election.Round, round)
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

// newRoundsPlan ends the pulses when the halt is back at the leader.
func newRoundsPlan(n int) rounds.Plan { return rounds.Plan{Last: 2 * n} }

// Algorithm describes election/les.
func Algorithm() harness.Algorithm {
	return harness.Algorithm{
		Name:      "election/les",
		Summary:   "Ring election in rounds, over a synchronizer: the greatest id is elected in round n.",
		Configure: correct.configure,
		Options:   ring.ListOptions(),
		Messages:  []node.Message{candidate{}, halt{}},
		Sizes:     harness.Sizes{Default: 5, Max: 256}, // 2n rounds at n nodes: the synchronizer sends about 4n²
		Topology:  topology.Ring,
		Tolerates: nemesis.Model{Kinds: nemesis.Net(), Roles: []string{election.Leader}},
		Workload:  workloads.Election(),
		Checks:    []workloads.Check{workloads.ElectedInRound(func(n int) int { return n })},
		Costs:     ring.NewForwardingCosts(),
	}.InRounds(newRoundsPlan)
}

func (r rules) configure(c harness.Config) (node.Factory, error) {
	ids, err := ring.AssignIDs(c)
	return func(env node.Env) node.Node { return &process{Env: env, rules: r, id: ids[env.ID()]} }, err
}
