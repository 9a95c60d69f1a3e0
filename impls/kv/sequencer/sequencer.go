// Package sequencer is active replication with a numbering server: n0 numbers
// every request, and each replica carries them all out in that order.
//
// It assumes that n0 never crashes, and that other nodes which do stay down. It
// is linearizable on any network, and a replica serves while it can reach n0. An
// operation costs n messages, or n-1 if its client asks n0.
package sequencer

import (
	"example.com/squall/harness"
	"example.com/squall/impls/kv"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/node/link"
	"example.com/squall/workloads"
)

const sequencerID node.ID = 0

// A submit message asks for a number.
type submit struct{ Command kv.Command }

type numbered struct {
	Number  int
	Origin  node.ID // the replica that answers the client
	Command kv.Command
}

type replica struct {
	node.Env
	rules
	machine    *kv.Machine
	nextNumber int // numbers, by the sequencer
	applied    int
	heldBack   map[int]numbered
}

func (r *replica) Start() { r.machine, r.heldBack = kv.NewMachine(), map[int]numbered{} }

func (r *replica) Receive(from node.ID, m node.Message) {
	switch m := m.(type) {
	case workloads.Request:
		if c := (kv.Command{Client: from, Request: m}); r.ID() == sequencerID {
			r.assignNumber(sequencerID, c)
		} else {
			r.Send(sequencerID, submit{c})
		}
	case submit:
		r.assignNumber(from, m.Command)
	case numbered:
		r.deliver(r, m)
	}
}

func (r *replica) assignNumber(origin node.ID, c kv.Command) {
	m := numbered{r.nextNumber, origin, c}
	r.nextNumber++
	r.Broadcast(m)
	r.deliver(r, m)
}

func (r *replica) deliverInOrder(m numbered) {
	r.heldBack[m.Number] = m
	for next, ok := r.heldBack[r.applied]; ok; next, ok = r.heldBack[r.applied] {
		delete(r.heldBack, r.applied)
		r.executeCommand(next)
	}
}

func (r *replica) executeCommand(m numbered) {
	r.applied++
	if reply := r.machine.Apply(m.Command); m.Origin == r.ID() {
		r.Send(m.Command.Client, reply)
	}
}

// rules are what a flaw may replace.
type rules struct{ deliver func(*replica, numbered) }

var correct = rules{deliver: (*replica).deliverInOrder}

// Algorithm describes kv/sequencer.
func Algorithm() harness.Algorithm { return correct.newAlgorithm() }

func (r rules) newAlgorithm() harness.Algorithm {
	return harness.Algorithm{
		Name:      "kv/sequencer",
		Summary:   "Active replication: one node numbers the requests, and every replica carries them out in that order.",
		Node:      func(env node.Env) node.Node { return &replica{Env: env, rules: r} },
		Messages:  []node.Message{submit{}, numbered{}},
		Layers:    link.Reliable(),
		Tolerates: nemesis.Model{Kinds: nemesis.Net(nemesis.Crash), Faulty: nemesis.AllButOne, Exempt: []node.ID{sequencerID}},
		Workload:  kv.Workload(),
		Costs: harness.Costs{
			Messages: harness.Formula{Text: "n-1 to n", Of: func(n int) (atSequencer, elsewhere int) { return n - 1, n }},
		},
	}
}
