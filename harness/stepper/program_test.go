package stepper_test

import (
	"math/rand/v2"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/harness/stepper"
	"example.com/squall/history"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/node/link"
	"example.com/squall/topology"
	"example.com/squall/workloads"
)

// A token is passed on until it has no hops left, so that every program ends.
type token struct{ Hops, Mark uint64 }

// A hashingNode is a node or a client whose every move is a hash of all that it has seen.
type hashingNode struct {
	node.Env
	state  uint64
	client bool // whether the cluster has one
	record func(history.Event)
}

func (b *hashingNode) observeInput(what uint64) *rand.Rand {
	random := nemesis.NewKeyedRand(b.state).Derive(what).Rand()
	b.state = random.Uint64()
	return random
}

func (b *hashingNode) Start() {
	if random := b.observeInput(uint64(b.Incarnation())); b.ID() <= 0 || random.IntN(3) == 0 {
		b.performActions(random, 2-uint64(b.Incarnation()))
	}
}

func (b *hashingNode) Receive(from node.ID, m node.Message) {
	t, _ := m.(token) // or the notice of a restart
	b.performActions(b.observeInput(t.Mark+uint64(from)), t.Hops)
}

func (b *hashingNode) performActions(random *rand.Rand, hops uint64) {
	switch {
	case b.record != nil:
		b.record(history.Event{Process: b.ID().Index(), Type: history.Type(random.IntN(2))})
	case random.IntN(3) == 0:
		b.Expose("state", int64(b.state))
	}
	for n := 1 + random.IntN(2); n > 0 && hops > 0; n-- {
		to := node.ID(random.IntN(b.Size()))
		if b.client && b.record == nil && random.IntN(3) == 0 {
			to = topology.Client(0)
		}
		b.Send(to, token{uint64(random.IntN(int(hops))), random.Uint64()})
	}
	switch move := random.IntN(8); {
	case move < 2 && hops > 0:
		b.SetTimer("t", time.Millisecond, func() { b.performActions(b.observeInput(1), hops-1) })
	case move == 2:
		b.StopTimer("t")
	case move == 3:
		b.Halt()
	}
}

// generateProgram returns a small cluster of babblers, on any channel and with any faults.
func generateProgram(seed uint64) (cluster.Spec, stepper.Rules) {
	random := nemesis.NewKeyedRand(seed).Rand()
	nodes, clients := 2+random.IntN(2), random.IntN(2)
	rules := stepper.Rules{
		Channel: node.Channel(random.IntN(3)), Depth: 6 - nodes - clients,
		Checks: []workloads.Check{{Order: workloads.Order(random.IntN(4))}},
	}
	for range random.IntN(3) {
		*[]*int{&rules.MaxFaults.Crashes, &rules.MaxFaults.Losses, &rules.MaxFaults.Duplicates, &rules.MaxFaults.Timeouts}[random.IntN(4)]++
	}
	spec := newSpec(nodes, []node.Message{token{}}, rules.Channel)
	spec.Model.Restarts, spec.UntilHalted, spec.Clients = random.IntN(2) == 0, true, clients
	spec.Node = func(env node.Env) node.Node {
		return &hashingNode{Env: env, state: seed<<8 + uint64(env.ID()), client: clients > 0}
	}
	spec.Client = func(env node.Env, record func(history.Event)) node.Node {
		return &hashingNode{Env: env, state: ^seed, record: record}
	}
	return spec, rules
}

func newSpec(nodes int, messages []node.Message, channel node.Channel) cluster.Spec {
	graph, _ := topology.New(topology.Complete, nodes)
	codec, _ := cluster.NewCodec(append(link.NewIdealLayer(channel).Messages, messages...))
	spec := cluster.Spec{
		Graph: graph, Codec: codec, Model: &nemesis.Model{Kinds: nemesis.Net(nemesis.Crash)},
		Latency: nemesis.Delay{Shape: nemesis.Uniform, Mean: time.Millisecond}, FaultPhaseEnd: time.Hour, ConvergenceTimeout: time.Second, FloodLimit: 1000,
	}
	if channel != node.Unreliable {
		spec.Layers = []node.Layer{link.NewIdealLayer(channel)}
	}
	return spec
}
