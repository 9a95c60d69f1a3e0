package chaostest_test

import (
	"context"
	"errors"
	"slices"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/trace"
	"example.com/squall/workloads"
)

// In these algorithms n0 gives each other node a number, again and again, until
// each has sent one back. Then it has all halt.
type (
	number  struct{ Value int }
	goodbye struct{}
)

func getNodeNumber(id node.ID) int { return 100 + int(id) }

type distributor struct {
	node.Env
	byMap    bool // it sends in the order of a map
	answered map[node.ID]bool
}

func (d *distributor) Start() {
	if d.ID() != 0 {
		return
	}
	d.answered = map[node.ID]bool{}
	for _, peer := range d.Peers() {
		d.answered[peer] = false
	}
	d.Expose("mixed-up", false)
	d.sendNumbers()
}

func (d *distributor) sendNumbers() {
	peers := d.Peers()
	// Many times over, so that two runs cannot agree by chance.
	for i := 0; d.byMap && i < 30; i++ {
		for peer := range d.answered {
			peers = append(slices.Clip(peers), peer)
		}
	}
	for _, peer := range peers {
		d.Send(peer, number{getNodeNumber(peer)})
	}
	d.SetTimer("deal", 20*time.Millisecond, d.sendNumbers)
}

func (d *distributor) Receive(from node.ID, m node.Message) {
	switch {
	case m == goodbye{}:
		d.Halt()
	case d.ID() != 0:
		d.Send(from, m)
	default:
		if m != (number{getNodeNumber(from)}) {
			d.Expose("mixed-up", true)
		}
		d.answered[from] = true
		if !slices.ContainsFunc(d.Peers(), func(peer node.ID) bool { return !d.answered[peer] }) {
			d.Broadcast(goodbye{})
			d.Halt()
		}
	}
}

// An eavesdropper is silent until it has overheard an accomplice's number, and then answers with that.
type eavesdropper struct {
	nemesis.Plot
	overheard []node.Message
}

func (e *eavesdropper) Hear(_, to node.ID, m node.Message) {
	if _, ok := m.(number); ok && to != e.Self {
		e.overheard = []node.Message{m}
	}
}

func (e *eavesdropper) Betray(node.ID, node.Message) []node.Message { return e.overheard }

var ownNumbersCheck = workloads.Always("own-numbers", func(s workloads.State) error {
	if s[0].Bool("mixed-up") {
		return errors.New("a node answered with another's number")
	}
	return nil
})

var anyMessageCheck = workloads.Check{ReadsMessages: true, Judge: func(_ context.Context, r *workloads.Run) checkers.Result {
	if slices.ContainsFunc(r.Trace, func(e trace.Event) bool { return e.Kind == trace.Recv && e.Type == "number" }) {
		return checkers.Passed("some-messages")
	}
	return checkers.Undecided("some-messages", "the trace has none")
}}

func newTestAlgorithm(name string, byMap bool, checks ...workloads.Check) harness.Algorithm {
	return harness.Algorithm{
		Name:     name,
		Node:     func(env node.Env) node.Node { return &distributor{Env: env, byMap: byMap} },
		Messages: []node.Message{number{}, goodbye{}},
		Sizes:    harness.Sizes{Default: 4, Min: 4},
		Tolerates: nemesis.Model{Traitors: map[nemesis.Mode]func(nemesis.Plot) nemesis.Traitor{
			"eavesdrop": func(plot nemesis.Plot) nemesis.Traitor { return &eavesdropper{Plot: plot} },
		}},
		Workload: workloads.Workload{Name: "deal", UntilHalted: true, Checks: append(checks, ownNumbersCheck, anyMessageCheck)},
	}
}

func listTestAlgorithms() []harness.Algorithm {
	never := workloads.Sometimes("never", func(workloads.State) bool { return false })
	return append(buildInvalidAlgorithms(),
		newTestAlgorithm("deal", false), newTestAlgorithm("deal+harmless", false),
		newTestAlgorithm("idle", false, never), newTestAlgorithm("idle+flaw", false, never),
		newTestAlgorithm("map", true), newTestAlgorithm("map+flaw", true),
	)
}
