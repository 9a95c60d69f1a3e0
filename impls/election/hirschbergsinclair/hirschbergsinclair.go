// Package hirschbergsinclair elects a leader on a two-way ring of unknown size
// (Hirschberg and Sinclair).
//
// It assumes distinct ids and reliable links. The node with the greatest id, and
// no other, becomes leader, and all halt. In phase k a candidate probes 2^k nodes
// each way, and goes on only if none has a greater id. So at most one node in
// 2^k + 1 survives phase k, and it sends at most 8n⌈log n⌉ + 4n messages, whatever
// the order of the ids.
package hirschbergsinclair

import (
	"math/bits"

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
	probe struct {
		ID, HopsLeft int
		Way          ring.Way
	}
	reply struct {
		ID  int
		Way ring.Way
	}
	halt struct{}
)

type process struct {
	node.Env
	id                int
	phase, replyCount int
	leader            bool
}

func (p *process) Start() {
	p.Expose(election.ID, p.id)
	p.startPhase()
}

func (p *process) startPhase() {
	p.Expose("phase", p.phase)
	for _, way := range []ring.Way{ring.Forward, ring.Backward} {
		ring.SendToNeighbor(p, way, probe{p.id, 1 << p.phase, way})
	}
}

func (p *process) Receive(_ node.ID, m node.Message) {
	switch m := m.(type) {
	case probe:
		switch {
		case m.ID > p.id && m.HopsLeft > 1:
			ring.SendToNeighbor(p, m.Way, probe{m.ID, m.HopsLeft - 1, m.Way})
		case m.ID > p.id:
			ring.SendToNeighbor(p, -m.Way, reply{m.ID, -m.Way})
		case m.ID == p.id && !p.leader:
			p.leader = true
			p.Expose(election.Leader, true)
			ring.SendToNeighbor(p, ring.Forward, halt{})
		}
	case reply:
		if m.ID != p.id {
			ring.SendToNeighbor(p, m.Way, m)
		} else if p.replyCount++; p.replyCount == 2 {
			p.phase, p.replyCount = p.phase+1, 0
			p.startPhase()
		}
	case halt:
		if !p.leader {
			ring.SendToNeighbor(p, ring.Forward, m)
		}
		p.Halt()
	}
}

// Algorithm describes election/hirschberg-sinclair.
func Algorithm() harness.Algorithm {
	return harness.Algorithm{
		Name:    "election/hirschberg-sinclair",
		Summary: "Election on a two-way ring: candidates probe twice as far in each phase, for O(n log n) messages.",
		Configure: func(c harness.Config) (node.Factory, error) {
			ids, err := ring.AssignIDs(c)
			return func(env node.Env) node.Node { return &process{Env: env, id: ids[env.ID()]} }, err
		},
		Options:   ring.ListOptions(),
		Messages:  []node.Message{probe{}, reply{}, halt{}},
		Layers:    link.Reliable(),
		Sizes:     harness.Sizes{Default: 5},
		Topology:  topology.TwoWayRing,
		Tolerates: nemesis.Model{Kinds: nemesis.Net(), Roles: []string{election.Leader}},
		Workload:  workloads.Election(),
		Costs: harness.Costs{Messages: harness.Formula{Text: "3n to 8n⌈log n⌉+4n", Of: func(n int) (least, most int) {
			return 3 * n, 8*n*bits.Len(uint(n-1)) + 4*n
		}}},
	}
}
