// Package handover is a race that seldom shows. Three nodes write to one file
// in turn, and each has a short flush to finish when its turn ends. The flawed
// node wakes the next before that flush, as a message nearly always takes longer.
//
// A check of the states that a run passed through must wait for a quick
// message. An invariant over causality sees in any run that nothing forbids one.
package handover

import (
	"errors"
	"time"

	"example.com/squall/harness"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/node/link"
	"example.com/squall/workloads"
)

const (
	turn  = 20 * time.Millisecond
	flush = 50 * time.Microsecond
)

type yourTurn struct{}

type writer struct {
	node.Env
	// endTurn is given the flush, which calls back, and the handover.
	endTurn func(flush func(then func()), handOver func())
}

func (w *writer) Start() {
	w.Expose("writing", false)
	if w.ID() == 0 {
		w.Receive(0, yourTurn{})
	}
}

func (w *writer) Receive(node.ID, node.Message) {
	w.Expose("writing", true)
	w.SetTimer("turn", turn, func() { w.endTurn(w.flush, w.handOver) })
}

func (w *writer) flush(then func()) {
	w.SetTimer("flush", flush, func() {
		w.Expose("writing", false)
		then()
		w.Halt()
	})
}

func (w *writer) handOver() {
	if next := w.ID() + 1; int(next) < w.Size() {
		w.Send(next, yourTurn{})
	}
}

// Algorithm hands over after the flush. Its one check looks at the states that a run passed through.
func Algorithm() harness.Algorithm {
	oneWriter := workloads.Always("one-writer", func(state workloads.State) error {
		writers := 0
		for _, vars := range state {
			if vars.Bool("writing") {
				writers++
			}
		}
		if writers > 1 {
			return errors.New("two nodes are writing")
		}
		return nil
	})
	return harness.Algorithm{
		Name:    "handover",
		Summary: "Nodes write in turn, and each wakes the next.",
		Node: func(env node.Env) node.Node {
			return &writer{env, func(flush func(func()), handOver func()) { flush(handOver) }}
		},
		Messages:  []node.Message{yourTurn{}},
		Layers:    link.Reliable(),
		Tolerates: nemesis.Model{Kinds: nemesis.Net()},
		Workload:  workloads.Workload{Name: "turns", Duration: 100 * time.Millisecond, UntilHalted: true, Checks: []workloads.Check{oneWriter}},
	}
}

// Flawed hands over before the flush.
func Flawed() harness.Algorithm {
	a := Algorithm().Flawed("early", "A node wakes the next before it has flushed.")
	a.Node = func(env node.Env) node.Node {
		return &writer{env, func(flush func(func()), handOver func()) {
			handOver()
			flush(func() {})
		}}
	}
	return a
}
