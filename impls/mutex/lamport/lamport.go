// Package lamport is Lamport's mutual exclusion: every node keeps every node's
// request, and enters when its own is the oldest and no older one can still come.
//
// It assumes reliable FIFO links, and no crashes. No two critical sections are
// concurrent, and every request is granted, in the order of (stamp, id): one
// that happened before another comes first. An entry costs 3(n-1) messages.
package lamport

import (
	"math"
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
	release struct{ Stamp clock.Lamport }
)

// noRequest is the stamp of a node that asks for nothing.
const noRequest = math.MaxInt

type process struct {
	node.Env
	client node.ID

	clock    *clock.Direct
	requests []clock.Lamport
	waiting  bool
}

func (p *process) Start() {
	p.clock = clock.NewDirect(p.ID(), p.Size())
	p.requests = slices.Repeat([]clock.Lamport{noRequest}, p.Size())
}

func (p *process) Receive(from node.ID, m node.Message) {
	switch m := m.(type) {
	case workloads.Acquire:
		p.client, p.waiting = from, true
		p.Expose(exclusion.Requesting, true)
		p.requests[p.ID()] = p.clock.Send()
		p.Broadcast(request{p.requests[p.ID()]})
	case request:
		p.clock.Receive(from, m.Stamp)
		p.requests[from] = m.Stamp
		p.Send(from, ack{p.clock.Send()})
	case ack:
		p.clock.Receive(from, m.Stamp)
	case workloads.Release:
		p.Expose(exclusion.Critical, false)
		p.requests[p.ID()] = noRequest
		p.Broadcast(release{p.clock.Send()})
		p.Send(from, workloads.Released{})
	case release:
		p.clock.Receive(from, m.Stamp)
		p.requests[from] = noRequest
	}
	if p.waiting && !slices.ContainsFunc(p.Peers(), p.canBeAhead) {
		p.waiting = false
		p.Expose(exclusion.Requesting, false)
		p.Expose(exclusion.Critical, true)
		p.Send(p.client, workloads.Acquired{})
	}
}

// canBeAhead reports whether a peer has an older request, or could still send one.
func (p *process) canBeAhead(peer node.ID) bool {
	mine, theirs := clock.Stamp{Time: p.requests[p.ID()], Node: p.ID()}, clock.Stamp{Time: p.requests[peer], Node: peer}
	return theirs.Before(mine) || p.clock.Latest(peer).Before(mine)
}

// Algorithm describes mutex/lamport.
func Algorithm() harness.Algorithm {
	return harness.Algorithm{
		Name:      "mutex/lamport",
		Summary:   "Mutual exclusion by a queue that every node keeps: the oldest request enters.",
		Node:      func(env node.Env) node.Node { return &process{Env: env} },
		Messages:  []node.Message{request{}, ack{}, release{}},
		Layers:    link.FIFO(),
		Sizes:     harness.Sizes{Default: 4, Max: 256, WhyMax: "each node asks every other, and a run is held in memory"},
		Tolerates: nemesis.Model{Kinds: nemesis.Net(), Roles: []string{exclusion.Critical}},
		Workload:  workloads.Mutex(),
		Checks:    []workloads.Check{workloads.CausallyFair()},
		Costs:     harness.Costs{Messages: harness.Exactly("3(n-1)", func(n int) int { return 3 * (n - 1) })},
	}
}
