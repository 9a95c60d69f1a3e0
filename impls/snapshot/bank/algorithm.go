package bank

import (
	"fmt"
	"reflect"

	"example.com/squall/harness"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/topology"
	"example.com/squall/trace"
	"example.com/squall/workloads"
)

// Algorithm describes a snapshot algorithm that sends one control message on each channel.
func Algorithm(payment, control node.Message) harness.Algorithm {
	counted := reflect.TypeOf(control).Name()
	return harness.Algorithm{
		Messages:    []node.Message{payment, control},
		Sizes:       harness.Sizes{Default: 4, Min: 2},
		AnyTopology: true,
		Hunted:      []topology.Shape{topology.Complete, topology.Ring, topology.Line, topology.Random},
		Tolerates:   nemesis.Model{Kinds: nemesis.Net()},
		Workload:    workloads.Snapshots(payment),
		Costs: harness.Costs{
			Messages: harness.Exactly("1 a channel: n(n-1) if complete", func(n int) int { return n * (n - 1) }),
			Counts:   func(send *trace.Event) bool { return send.Layer == trace.Algorithm && send.Type == counted },
		},
	}
}

// maxChannels keeps a run, which is held in memory, to a few gigabytes. It allows a complete graph of 100 nodes.
const maxChannels = 10_000

// Configure makes nodes that are told how many channels come in to them. It refuses a graph on which a snapshot cannot spread from every node.
func Configure(newNode func(env node.Env, incoming int) node.Node) func(harness.Config) (node.Factory, error) {
	return func(c harness.Config) (node.Factory, error) {
		if channels := c.Graph.CountLinks(); channels > maxChannels {
			return nil, &harness.KeyError{Key: "nodes", Err: fmt.Errorf("%d channels are over the limit of %d; take at most 100 nodes, or a sparser topology such as ring", channels, maxChannels)}
		}
		if from, to, found := c.Graph.FindUnreachablePair(); found {
			return nil, &harness.KeyError{Key: "topology", Err: fmt.Errorf("a snapshot needs a path from each node to every other, and none leads from %v to %v", from, to)}
		}
		incoming := make([]int, c.Nodes)
		for _, from := range topology.Nodes(c.Nodes) {
			for _, to := range c.Graph.Peers(from) {
				incoming[to]++
			}
		}
		return func(env node.Env) node.Node { return newNode(env, incoming[env.ID()]) }, nil
	}
}
