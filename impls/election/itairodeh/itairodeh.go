// Package itairodeh elects a leader on an anonymous one-way ring (Itai and Rodeh).
//
// It assumes FIFO links, and that each node knows the size of the ring and can
// draw random numbers. With probability 1, exactly one node becomes leader and
// all halt. Each node draws an id from 1 to n, and those that tie for the greatest
// draw again. It sends O(n log n) messages on average: under n(ln n + 5).
package itairodeh

import (
	"cmp"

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
	claim struct {
		Round, ID, Hops int
		Tied            bool
	}
	halt struct{}
)

type process struct {
	node.Env
	rules
	round, id         int
	isPassive, leader bool
}

func (p *process) Start() { p.startRound() }

func (p *process) startRound() {
	p.round, p.id = p.round+1, p.chooseID(p)
	p.Expose("drawn", []int{p.round, p.id})
	p.sendToNext(claim{Round: p.round, ID: p.id, Hops: 1})
}

func (p *process) Receive(_ node.ID, m node.Message) {
	switch m := m.(type) {
	case claim:
		p.handleClaim(m)
	case halt:
		if !p.leader {
			p.sendToNext(m)
		}
		p.Halt()
	}
}

func (p *process) handleClaim(c claim) {
	own := c.Hops == p.Size()
	order := cmp.Or(cmp.Compare(c.Round, p.round), cmp.Compare(c.ID, p.id))
	c.Hops++
	switch {
	case p.isPassive || order > 0:
		p.isPassive = true
		p.sendToNext(c)
	case order < 0:
	case !own:
		c.Tied = true
		p.sendToNext(c)
	case c.Tied:
		p.startRound()
	default:
		p.leader = true
		p.Expose(election.Leader, true)
		p.sendToNext(halt{})
	}
}

func (p *process) sendToNext(m node.Message) { ring.SendToNeighbor(p, ring.Forward, m) }

// rules are what a flaw may replace.
type rules struct {
	chooseID func(*process) int
}

var correct = rules{chooseID: func(p *process) int { return 1 + p.Rand().IntN(p.Size()) }}

func (r rules) newNode(env node.Env) node.Node { return &process{Env: env, rules: r} }

// Algorithm describes election/itai-rodeh.
func Algorithm() harness.Algorithm {
	return harness.Algorithm{
		Name:      "election/itai-rodeh",
		Summary:   "Election on an anonymous ring of known size: nodes draw ids, and draw again on a tie.",
		Node:      correct.newNode,
		Messages:  []node.Message{claim{}, halt{}},
		Layers:    link.FIFO(),
		Sizes:     harness.Sizes{Default: 5},
		Topology:  topology.Ring,
		Tolerates: nemesis.Model{Kinds: nemesis.Net(), Roles: []string{election.Leader}},
		Workload:  workloads.AnonymousElection(),
		Costs:     harness.Costs{Messages: harness.Formula{Text: "under n(ln n + 5) on average"}},
	}
}
