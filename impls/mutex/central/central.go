// Package central is mutual exclusion by a coordinator, n0, which lends out one
// token. A request lists the requests that its sender has heard of, and waits for those.
//
// It assumes reliable links, in any order, and no crashes. No two critical
// sections are concurrent, and every request is granted. One that happened
// before another through the program's messages comes first; a chain through the
// token does not count. An entry costs 3 messages. The program here is that each
// node, having asked, tells the next.
package central

import (
	"slices"

	"example.com/squall/checkers/exclusion"
	"example.com/squall/harness"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/node/clock"
	"example.com/squall/node/link"
	"example.com/squall/trace"
	"example.com/squall/workloads"
)

const coordinator node.ID = 0

type (
	request struct{ After clock.Vector }
	grant   struct{}
	release struct{}
	// news is the program's message.
	news struct{ Heard clock.Vector }
)

type pendingRequest struct {
	node  node.ID
	after clock.Vector
}

type process struct {
	node.Env
	rules
	client        node.ID
	knownRequests clock.Vector // of how many requests by each node

	// At the coordinator:
	isTokenOut bool
	granted    clock.Vector
	pending    []pendingRequest
}

func (p *process) Start() {
	p.knownRequests, p.granted = make(clock.Vector, p.Size()), make(clock.Vector, p.Size())
}

func (p *process) Receive(from node.ID, m node.Message) {
	switch m := m.(type) {
	case workloads.Acquire:
		p.client = from
		p.Expose(exclusion.Requesting, true)
		p.Send(coordinator, request{slices.Clone(p.knownRequests)})
		p.knownRequests[p.ID()]++
		p.Send((p.ID()+1)%node.ID(p.Size()), news{slices.Clone(p.knownRequests)})
	case news:
		p.knownRequests.Merge(m.Heard)
	case grant:
		p.Expose(exclusion.Requesting, false)
		p.Expose(exclusion.Critical, true)
		p.Send(p.client, workloads.Acquired{})
	case workloads.Release:
		p.Expose(exclusion.Critical, false)
		p.Send(coordinator, release{})
		p.Send(from, workloads.Released{})

	case request:
		p.pending = append(p.pending, pendingRequest{from, m.After})
		p.grantToken()
	case release:
		p.isTokenOut = false
		p.grantToken()
	}
}

// grantToken gives the token to the first claim whose turn has come.
func (p *process) grantToken() {
	i := slices.IndexFunc(p.pending, func(c pendingRequest) bool { return p.isEligible(c.after, p.granted) })
	if p.isTokenOut || i < 0 {
		return
	}
	next := p.pending[i].node
	p.isTokenOut, p.pending = true, slices.Delete(p.pending, i, i+1)
	p.granted[next]++
	p.Send(next, grant{})
}

// rules are what a flaw may replace.
type rules struct {
	isEligible func(after, granted clock.Vector) bool
}

var correct = rules{isEligible: clock.Vector.AtMost}

func (r rules) newNode(env node.Env) node.Node { return &process{Env: env, rules: r} }

// Algorithm describes mutex/central.
func Algorithm() harness.Algorithm {
	return harness.Algorithm{
		Name:      "mutex/central",
		Summary:   "Mutual exclusion by a coordinator, which lends a token to requests in causal order.",
		Node:      correct.newNode,
		Messages:  []node.Message{request{}, grant{}, release{}, news{}},
		Layers:    link.Reliable(),
		Sizes:     harness.Sizes{Default: 4},
		Tolerates: nemesis.Model{Kinds: nemesis.Net(), Roles: []string{exclusion.Critical}},
		Workload:  workloads.Mutex(),
		Checks:    []workloads.Check{workloads.CausallyFair(news{})},
		Costs: harness.Costs{
			Messages: harness.Exactly("3", func(int) int { return 3 }),
			Counts:   func(send *trace.Event) bool { return send.Layer == trace.Algorithm && send.Type != "news" },
		},
		ExploredOperations: 1, // the program's messages multiply the schedules
	}
}
