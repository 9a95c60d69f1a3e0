package link_test

import (
	"slices"
	"testing"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/cluster/sim"
	"example.com/squall/internal/testutil/testnodes"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/node/link"
	"example.com/squall/topology"
)

// A letter is the Nth that one incarnation has sent to a peer since it last heard of that peer's restart.
type letter struct{ Incarnation, Session, N int }

// A sessionNode sends for 400 ms, and remembers what it has sent and got in the current session with each peer.
type sessionNode struct {
	node.Env
	sessions, sent map[node.ID]int
	got            map[node.ID][]letter
}

func (c *sessionNode) Start() {
	testnodes.RunPeriodically(c, 5*time.Millisecond, func() {
		for _, peer := range topology.Nodes(c.Size()) {
			if c.Now() < 400*time.Millisecond {
				c.Send(peer, letter{c.Incarnation(), c.sessions[peer], c.sent[peer]})
				c.sent[peer]++
			}
		}
	})
}

func (c *sessionNode) Receive(from node.ID, m node.Message) {
	if m == (link.Restarted{}) {
		c.sessions[from]++
		c.sent[from], c.got[from] = 0, nil
		return
	}
	c.got[from] = append(c.got[from], m.(letter))
}

// runSessionNodes returns the nodes' last incarnations after a run under random faults.
func runSessionNodes(t *testing.T, seed uint64, layers []node.Layer) (last [3]*sessionNode) {
	graph, _ := topology.New(topology.Complete, len(last))
	model := &nemesis.Model{Kinds: nemesis.Net(nemesis.Crash, nemesis.Crash), Restarts: true}
	messages := []node.Message{letter{}}
	for _, layer := range layers {
		messages = append(messages, layer.Messages...)
	}
	codec, err := cluster.NewCodec(messages)
	if err != nil {
		t.Fatal(err)
	}
	const heal = 300 * time.Millisecond
	spec := &cluster.Spec{
		Seed: seed, Graph: graph, Layers: layers, Model: model, Codec: codec, FloodLimit: 1e6, FaultPhaseEnd: 10 * heal, ConvergenceTimeout: time.Minute,
		Plan:    nemesis.GenerateSwarmPlan(seed, nemesis.PlanOptions{Kinds: model.Kinds, Model: model, NodeCount: len(last), FaultPhaseEnd: heal}, nemesis.Tactics{Late: true}),
		Latency: nemesis.Delay{Shape: nemesis.Exponential, Mean: 3 * time.Millisecond},
		Node: func(env node.Env) node.Node {
			last[env.ID()] = &sessionNode{env, map[node.ID]int{}, map[node.ID]int{}, map[node.ID][]letter{}}
			return last[env.ID()]
		},
	}
	if record := sim.Run(t.Context(), spec); record.ExitReason != cluster.Finished {
		t.Fatalf("seed %d: %s %v", seed, record.ExitReason, record.NodeFailures)
	}
	return last
}

// Between two last incarnations, exactly what was sent in their session arrives, once.
func TestGuaranteesHoldBetweenIncarnations(t *testing.T) {
	for _, c := range []struct {
		name           string
		layers         []node.Layer
		exact, inOrder bool
	}{{"bare", nil, false, false}, {"reliable", link.Reliable(), true, false}, {"fifo", link.FIFO(), true, true}} {
		exact, inOrder, restarts := true, true, 0
		for seed := range uint64(150) {
			nodes := runSessionNodes(t, seed, c.layers)
			for _, from := range nodes {
				restarts += from.Incarnation()
				for _, to := range topology.Nodes(len(nodes)) {
					var want []letter
					for n := range from.sent[to] {
						want = append(want, letter{from.Incarnation(), from.sessions[to], n})
					}
					exact = exact && from.sessions[from.ID()] == 0 // nobody is told of its own restart
					got := nodes[to].got[from.ID()]
					inOrder = inOrder && slices.Equal(got, want)
					exact = exact && slices.Equal(slices.SortedFunc(slices.Values(got), func(a, b letter) int { return a.N - b.N }), want)
				}
			}
		}
		if exact != c.exact || inOrder != c.inOrder || restarts == 0 {
			t.Errorf("%s: exactly once %v, in order %v, with %d restarts", c.name, exact, inOrder, restarts)
		}
	}
}
