// Package eig is Byzantine agreement by exponential information gathering
// (Pease, Shostak and Lamport).
//
// It assumes a complete graph of more than 3m nodes, at most m traitors, and
// bounded delay. All correct nodes decide the same vector, and it holds each
// correct node's own value. It takes m+1 rounds of n(n-1) messages, whose size
// grows as n to the power m.
package eig

import (
	"fmt"
	"time"

	"example.com/squall/checkers/agreement"
	"example.com/squall/harness"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/workloads"
)

// MaxDelay is the bound on the delay of a message, and of a timer.
const MaxDelay = 200 * time.Millisecond

// ComputeRoundLength outlasts a late timer at the sender, and then a late message on each of so many links.
func ComputeRoundLength(links int) time.Duration { return time.Duration(1+links)*MaxDelay + MaxDelay/2 }

// ValuesOption is the option that gives the nodes their values.
var ValuesOption = harness.Option{Name: "values", Help: "each node's value; drawn from 1 to 9 where it is 0 or not given", PerNode: true}

// ProposeValue returns a node's own value, given the list of [ValuesOption], and exposes it.
func ProposeValue(env node.Env, values []int) (value int) {
	if values != nil {
		value = values[env.ID()]
	}
	if value == noValue {
		value = 1 + env.Rand().IntN(9)
	}
	env.Expose(agreement.Value, value)
	return value
}

// A relay tells what its sender heard in the round before.
type relay struct {
	Round  int
	Values []int
}

type process struct {
	node.Env
	values []int
	tree   *Tree

	round        int
	receivedFrom []map[node.ID]bool // by round
}

func (p *process) Start() {
	p.tree.StoreReceived(1, p.ID().Index(), []int{ProposeValue(p, p.values)})
	for range 1 + p.tree.rounds {
		p.receivedFrom = append(p.receivedFrom, map[node.ID]bool{})
	}
	p.startNextRound()
}

func (p *process) startNextRound() {
	p.round++
	if p.round > p.tree.rounds {
		p.Expose(agreement.Vector, p.tree.Resolve())
		p.Halt()
		return
	}
	mine := relay{p.round, p.tree.GetValuesToSend(p.round, p.ID().Index())}
	p.Broadcast(mine)
	p.SetTimer("round", time.Duration(p.round)*ComputeRoundLength(1)-p.Now(), p.startNextRound)
	p.Receive(p.ID(), mine)
}

func (p *process) Receive(from node.ID, m node.Message) {
	r, ok := m.(relay)
	if !ok || r.Round < p.round || r.Round > p.tree.rounds || p.receivedFrom[r.Round][from] {
		return
	}
	p.receivedFrom[r.Round][from] = true
	p.tree.StoreReceived(r.Round, from.Index(), r.Values)
	// With everyone heard, there is no need to wait for the round's end.
	if len(p.receivedFrom[p.round]) == p.Size() {
		p.startNextRound()
	}
}

// maxNodes is the greatest size whose trees take at most MaxBytes.
const maxNodes = 15

var sizes = harness.Sizes{
	Default: 5,
	Min:     4, WhyMin: "m traitors take 3m+1 nodes",
	Max: maxNodes, WhyMax: fmt.Sprintf("the trees of more would not fit in the %d MiB that are allowed them", MaxBytes>>20),
}

// rules are what a flaw may replace.
type rules struct {
	byzantineBound nemesis.Bound
	countRounds    func(m int) int
}

var correct = rules{byzantineBound: nemesis.UnderAThird, countRounds: func(m int) int { return m + 1 }}

// Algorithm describes agree/eig.
func Algorithm() harness.Algorithm { return correct.newAlgorithm() }

func (r rules) newAlgorithm() harness.Algorithm {
	return harness.Algorithm{
		Name:    "agree/eig",
		Summary: "Byzantine agreement: relay all that was heard for m+1 rounds, then take majorities.",
		Configure: func(c harness.Config) (node.Factory, error) {
			values, err := c.Ints("values")
			owners := make([]int, c.Nodes) // each brings one input
			for i := range owners {
				owners[i] = i
			}
			rounds := r.countRounds(r.byzantineBound.Of(c.Nodes))
			return func(env node.Env) node.Node {
				return &process{Env: env, values: values, tree: NewTree(c.Nodes, rounds, owners)}
			}, err
		},
		Options:   []harness.Option{withBinaryValues(ValuesOption)},
		Messages:  []node.Message{relay{}},
		Sizes:     sizes,
		Tolerates: nemesis.Model{Kinds: []nemesis.Kind{nemesis.Byzantine, nemesis.Latency}, Faulty: r.byzantineBound, MaxDelay: MaxDelay, Lies: forgeRelay},
		Workload:  workloads.Agreement(),
		Costs: harness.Costs{
			Messages: harness.Exactly("(m+1)n(n-1)", func(n int) int { return (r.byzantineBound.Of(n) + 1) * n * (n - 1) }),
			Chain:    harness.Exactly("m+1 rounds", func(n int) int { return r.byzantineBound.Of(n) + 1 }),
		},
	}
}
