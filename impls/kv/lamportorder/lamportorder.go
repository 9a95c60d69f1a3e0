// Package lamportorder is active replication by logical clocks: each replica
// stamps the requests that it takes, and all carry them out in order of the stamps.
//
// It assumes FIFO channels, and that no node crashes. A request is carried out
// only once it is stable, when no earlier one can still be on its way. It is
// linearizable on any network, and serves while all nodes can talk. An operation
// costs n(n-1) messages.
package lamportorder

import (
	"slices"

	"example.com/squall/harness"
	"example.com/squall/impls/kv"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/node/clock"
	"example.com/squall/node/link"
	"example.com/squall/workloads"
)

type stamped struct {
	Stamp   clock.Stamp
	Command kv.Command
}

// An ack promises that all its sender's later stamps are after Time.
type ack struct{ Time clock.Lamport }

type replica struct {
	node.Env
	rules
	machine *kv.Machine
	clock   clock.Lamport
	latest  map[node.ID]clock.Lamport // heard from each peer
	queue   []stamped                 // in order of the stamps
}

func (r *replica) Start() {
	r.machine, r.latest = kv.NewMachine(), map[node.ID]clock.Lamport{}
}

func (r *replica) Receive(from node.ID, m node.Message) {
	switch m := m.(type) {
	case workloads.Request:
		r.clock.Tick() // so no stamp is 0, which stands for nothing heard
		request := stamped{clock.Stamp{Time: r.clock.Send(), Node: r.ID()}, kv.Command{Client: from, Request: m}}
		r.enqueue(request)
		r.Broadcast(request)
	case stamped:
		r.observeTime(from, m.Stamp.Time)
		r.enqueue(m)
		r.Broadcast(ack{r.clock.Send()})
	case ack:
		r.observeTime(from, m.Time)
	}
	for ; len(r.queue) > 0 && r.isDeliverable(r, r.queue[0].Stamp); r.queue = r.queue[1:] {
		first := r.queue[0]
		if reply := r.machine.Apply(first.Command); first.Stamp.Node == r.ID() {
			r.Send(first.Command.Client, reply)
		}
	}
}

func (r *replica) observeTime(from node.ID, time clock.Lamport) {
	r.clock.Receive(time)
	r.latest[from] = time
}

func (r *replica) enqueue(request stamped) {
	at, _ := slices.BinarySearchFunc(r.queue, request, func(a, b stamped) int { return a.Stamp.Compare(b.Stamp) })
	r.queue = slices.Insert(r.queue, at, request)
}

// isStable reports whether every peer's clock is known to have reached the stamp. On FIFO channels, all that came before is then here.
func (r *replica) isStable(stamp clock.Stamp) bool {
	return !slices.ContainsFunc(r.Peers(), func(peer node.ID) bool { return r.latest[peer] < stamp.Time })
}

// rules are what a flaw may replace.
type rules struct {
	isDeliverable func(*replica, clock.Stamp) bool
}

var correct = rules{isDeliverable: (*replica).isStable}

// Algorithm describes kv/lamport-order.
func Algorithm() harness.Algorithm { return correct.newAlgorithm() }

func (r rules) newAlgorithm() harness.Algorithm {
	return harness.Algorithm{
		Name:           "kv/lamport-order",
		Summary:        "Active replication: requests are stamped by logical clocks, and carried out once no earlier one can come.",
		Node:           func(env node.Env) node.Node { return &replica{Env: env, rules: r} },
		Messages:       []node.Message{stamped{}, ack{}},
		Layers:         link.FIFO(),
		Sizes:          harness.Sizes{Max: 64, WhyMax: "an operation takes n² messages, and a run is held in memory"},
		Tolerates:      nemesis.Model{Kinds: nemesis.Net()},
		WaitsOutFaults: true,
		Workload:       kv.Workload(),
		Costs:          harness.Costs{Messages: harness.Exactly("n(n-1)", func(n int) int { return n * (n - 1) })},
	}
}
