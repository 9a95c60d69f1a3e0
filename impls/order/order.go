// Package order is what the ordering algorithms share. Each is a link layer,
// under nodes that write letters to each other.
package order

import (
	"example.com/squall/harness"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/trace"
	"example.com/squall/workloads"
)

type (
	letter struct{ Client node.ID }
	// A detour is a letter on its way to the node that passes it on.
	detour struct{ Client, To node.ID }
)

type messageSender struct {
	node.Env
	receivedCounts map[node.ID]int // letters, by client
}

func (w *messageSender) Start() { w.receivedCounts = map[node.ID]int{} }

func (w *messageSender) Receive(from node.ID, m node.Message) {
	switch m := m.(type) {
	case workloads.Post:
		w.Send(m.To, letter{from})
		w.Send(m.Via, detour{from, m.To})
	case detour:
		w.Send(m.To, letter{m.Client})
	case letter:
		w.receivedCounts[m.Client]++
		if w.receivedCounts[m.Client]%2 == 0 {
			w.Send(m.Client, workloads.Done{})
		}
	}
}

// Over describes the test of link layers against the order that they promise.
// An operation is three messages, and a benchmark counts what the highest layer makes of them.
func Over(layers []node.Layer, promise workloads.Check) harness.Algorithm {
	// Exploration would put an ideal channel in the place of the very layer that is to be tested.
	highest := layers[0]
	highest.Gives = node.Unreliable
	return harness.Algorithm{
		Node:      func(env node.Env) node.Node { return &messageSender{Env: env} },
		Messages:  []node.Message{letter{}, detour{}},
		Layers:    append([]node.Layer{highest}, layers[1:]...),
		Sizes:     harness.Sizes{Default: 4, Min: 2},
		Tolerates: nemesis.Model{Kinds: nemesis.Net()},
		Workload:  workloads.MessageOrdering(),
		Checks:    []workloads.Check{promise},
		Costs:     harness.Costs{Counts: func(send *trace.Event) bool { return send.Layer == highest.Name }},
	}
}

// NewFlawedVariant returns a variant of an algorithm that stands on other layers.
func NewFlawedVariant(a harness.Algorithm, flaw, summary string, layers []node.Layer) harness.Algorithm {
	a = a.Flawed(flaw, summary)
	a.Layers = layers
	if layers[0].Gives != node.Unreliable {
		a.Costs.Counts = nil // the layer that was counted is gone
	}
	return a
}
