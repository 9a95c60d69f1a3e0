package link_test

import (
	"slices"
	"testing"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/checkers/ordering"
	"example.com/squall/cluster"
	"example.com/squall/cluster/sim"
	"example.com/squall/internal/testutil/testnodes"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/node/link"
	"example.com/squall/topology"
	"example.com/squall/trace"
)

const (
	gossipFaultPhaseEnd = 300 * time.Millisecond
	// A rumour sent after this is between two nodes that know of each other's last restart.
	gossipConvergenceTime = 2 * time.Second
)

type rumour struct {
	Hops    int
	Settled bool
}

// A gossipNode writes to random peers and to itself, before the faults heal and again long after.
type gossipNode struct {
	node.Env
	sending         bool
	reentered       bool
	said, committed []rumour
	seen            []trace.Kind
	settled         int // sent less received
}

func (g *gossipNode) Start() {
	testnodes.RunPeriodically(g, 20*time.Millisecond, func() {
		if late := g.Now() - gossipConvergenceTime; g.Now() < gossipFaultPhaseEnd || late > 0 && late < 100*time.Millisecond {
			g.sendRumor(rumour{2, late > 0})
			g.sendRumor(rumour{0, late > 0})
		}
	})
}

func (g *gossipNode) sendRumor(r rumour) {
	choices := slices.Concat(g.Peers(), []node.ID{g.ID()})
	g.said, g.sending = append(g.said, r), true
	if r.Settled {
		g.settled++
	}
	g.Send(choices[g.Rand().IntN(len(choices))], r)
	g.sending = false
}

func (g *gossipNode) Receive(_ node.ID, m node.Message) {
	g.reentered = g.reentered || g.sending
	switch m := m.(type) {
	case link.Committed:
		g.committed, g.seen = append(g.committed, m.Message.(rumour)), append(g.seen, trace.Send)
	case rumour:
		g.seen = append(g.seen, trace.Recv)
		if m.Settled {
			g.settled--
		}
		if m.Hops > 0 {
			g.sendRumor(rumour{m.Hops - 1, m.Settled})
		}
	}
}

func runGossip(t *testing.T, seed uint64, layers []node.Layer, kinds []nemesis.Kind) (last [4]*gossipNode, events trace.Trace) {
	graph, _ := topology.New([]topology.Shape{topology.Complete, topology.Ring}[seed%2], len(last))
	model := &nemesis.Model{Kinds: kinds, Restarts: true}
	messages := []node.Message{rumour{}}
	for _, layer := range layers {
		messages = append(messages, layer.Messages...)
	}
	codec, err := cluster.NewCodec(messages)
	if err != nil {
		t.Fatal(err)
	}
	record := sim.Run(t.Context(), &cluster.Spec{
		Seed: seed, Graph: graph, Layers: layers, Model: model, Codec: codec, FloodLimit: 1e6, FaultPhaseEnd: 2 * gossipConvergenceTime, ConvergenceTimeout: time.Minute,
		Plan:    nemesis.GenerateSwarmPlan(seed, nemesis.PlanOptions{Kinds: kinds, Model: model, NodeCount: len(last), FaultPhaseEnd: gossipFaultPhaseEnd}, nemesis.Tactics{Late: true}),
		Latency: nemesis.Delay{Shape: nemesis.Exponential, Mean: 2 * time.Millisecond},
		Detail:  cluster.Detail{Messages: true},
		Node: func(env node.Env) node.Node {
			last[env.ID()] = &gossipNode{Env: env}
			return last[env.ID()]
		},
	})
	if record.ExitReason != cluster.Finished {
		t.Fatalf("seed %d: %s %v", seed, record.ExitReason, record.NodeFailures)
	}
	return last, record.Trace
}

func TestCommittedNoticesComeInTheOrderOfTheTrace(t *testing.T) {
	for seed := range uint64(25) {
		nodes, events := runGossip(t, seed, link.Synchronous(), nemesis.Net())
		if worst := checkers.Worst([]checkers.Result{ordering.CheckSynchronous(events), ordering.CheckDelivered(events, true)}); worst.Verdict != checkers.Pass {
			t.Fatalf("seed %d: %+v", seed, worst)
		}
		for _, g := range nodes {
			var traced []trace.Kind
			for _, e := range events {
				if e.Node == g.ID() {
					traced = append(traced, e.Kind)
				}
			}
			if g.reentered || !slices.Equal(g.said, g.committed) || !slices.Equal(g.seen, traced) {
				t.Fatalf("seed %d: %v said %v, committed %v, saw %v, and its trace is %v", seed, g.ID(), g.said, g.committed, g.seen, traced)
			}
		}
	}
}

// What a crash loses must not hold up later messages for ever.
func TestOrderingLayersGoOnAfterRestarts(t *testing.T) {
	for _, layers := range [][]node.Layer{link.Causal(), link.Synchronous()} {
		restarts := 0
		for seed := range uint64(50) {
			nodes, events := runGossip(t, seed, layers, nemesis.Net(nemesis.Crash, nemesis.Crash))
			missing := 0
			for _, g := range nodes {
				missing, restarts = missing+g.settled, restarts+g.Incarnation()
			}
			if fifo := ordering.CheckFIFO(events); missing != 0 || fifo.Verdict != checkers.Pass {
				t.Fatalf("%s, seed %d: %d messages are missing, and %+v", layers[0].Name, seed, missing, fifo)
			}
		}
		if restarts == 0 {
			t.Error("no node restarted")
		}
	}
}

func TestCausalKeepsItsGuaranteeBetweenIncarnations(t *testing.T) {
	for seed := range uint64(25) {
		nodes := runSessionNodes(t, seed, link.Causal())
		for _, from := range nodes {
			for _, to := range nodes {
				var want []letter
				for n := range from.sent[to.ID()] {
					want = append(want, letter{from.Incarnation(), from.sessions[to.ID()], n})
				}
				if got := to.got[from.ID()]; !slices.Equal(got, want) {
					t.Fatalf("seed %d: %v sent %v %v, which got %v", seed, from.ID(), to.ID(), want, got)
				}
			}
		}
	}
}
