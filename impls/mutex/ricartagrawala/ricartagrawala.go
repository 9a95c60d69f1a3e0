// Package ricartagrawala is Ricart and Agrawala's mutual exclusion: ask
// everyone, and enter when all have agreed.
//
// It assumes reliable links, in any order, and no crashes. No two critical
// sections are concurrent, and every request is granted, in the order of
// (stamp, id): one that happened before another comes first. An entry costs
// 2(n-1) messages.
package ricartagrawala

import (
	"slices"

	"example.com/squall/checkers/exclusion"
	"example.com/squall/harness"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/node/clock"
	"example.com/squall/node/link"
	"example.com/squall/workloads"
)

type (
	request struct{ Stamp clock.Lamport }
	ack     struct{ Stamp clock.Lamport }
)

type process struct {
	node.Env
	rules
	client node.ID

	clock               clock.Lamport
	isRequesting        bool
	isInCriticalSection bool
	requestStamp        clock.Stamp
	acked               []clock.Lamport // the stamp of each node's latest ack
	deferred            []node.ID
}

func (p *process) Start() { p.acked = make([]clock.Lamport, p.Size()) }

func (p *process) Receive(from node.ID, m node.Message) {
	switch m := m.(type) {
	case workloads.Acquire:
		p.client = from
		p.clock.Tick()
		p.isRequesting, p.requestStamp = true, clock.Stamp{Time: p.clock, Node: p.ID()}
		p.Expose(exclusion.Requesting, true)
		p.Broadcast(request{p.clock})
		p.tryToEnter()
	case request:
		p.clock.Receive(m.Stamp)
		if !p.isRequesting || p.precedes(clock.Stamp{Time: m.Stamp, Node: from}, p.requestStamp) {
			p.Send(from, ack{p.clock})
		} else {
			p.deferred = append(p.deferred, from)
		}
	case ack:
		p.clock.Receive(m.Stamp)
		p.acked[from] = max(p.acked[from], m.Stamp)
		p.tryToEnter()
	case workloads.Release:
		p.isRequesting, p.isInCriticalSection = false, false
		p.Expose(exclusion.Critical, false)
		for _, peer := range p.listPeersToAck(p) {
			p.Send(peer, ack{p.clock})
		}
		p.deferred = nil
		p.Send(from, workloads.Released{})
	}
}

func (p *process) tryToEnter() {
	silent := func(peer node.ID) bool { return p.acked[peer] <= p.requestStamp.Time }
	if p.isRequesting && !p.isInCriticalSection && !slices.ContainsFunc(p.Peers(), silent) {
		p.isInCriticalSection = true
		p.Expose(exclusion.Requesting, false)
		p.Expose(exclusion.Critical, true)
		p.Send(p.client, workloads.Acquired{})
	}
}

// rules are what a flaw may replace.
type rules struct {
	precedes       func(a, b clock.Stamp) bool
	listPeersToAck func(*process) []node.ID // who gets an ack on release
}

var correct = rules{
	precedes:       clock.Stamp.Before,
	listPeersToAck: func(p *process) []node.ID { return p.deferred },
}

func (r rules) newNode(env node.Env) node.Node { return &process{Env: env, rules: r} }

// Algorithm describes mutex/ricart-agrawala.
func Algorithm() harness.Algorithm {
	return harness.Algorithm{
		Name:      "mutex/ricart-agrawala",
		Summary:   "Mutual exclusion by permission: ask everyone, and defer later requests until release.",
		Node:      correct.newNode,
		Messages:  []node.Message{request{}, ack{}},
		Layers:    link.Reliable(),
		Sizes:     harness.Sizes{Default: 4, Max: 256, WhyMax: "each node asks every other, and a run is held in memory"},
		Tolerates: nemesis.Model{Kinds: nemesis.Net(), Roles: []string{exclusion.Critical}},
		Workload:  workloads.Mutex(),
		Checks:    []workloads.Check{workloads.CausallyFair()},
		Costs:     harness.Costs{Messages: harness.Exactly("2(n-1)", func(n int) int { return 2 * (n - 1) })},
	}
}
