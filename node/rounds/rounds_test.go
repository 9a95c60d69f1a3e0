package rounds_test

import (
	"context"
	"math"
	"testing"
	"time"

	"example.com/squall/chaostest"
	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/node/rounds"
	"example.com/squall/topology"
	"example.com/squall/trace"
	"example.com/squall/workloads"
)

const lastPulse = 4

type word int64

// mixState makes a state depend on every message, its order and its round, and on silence.
func mixState(state, more int64) int64 { return (state*1_000_003 + more) % 999_999_937 }

// generateWords returns what a node in that state says to a peer: nothing, one word or two.
func generateWords(state int64, peer node.ID) []word {
	return []word{word(state), word(state + 1)}[:(state+int64(peer))%3]
}

type mixer struct {
	node.Env
	state int64
}

func (p *mixer) Start() { p.Expose("peers", p.Peers()) }

func (p *mixer) Receive(from node.ID, m node.Message) {
	switch m := m.(type) {
	case word:
		p.state = mixState(p.state, int64(m)+int64(from))
	case rounds.Pulse:
		p.state = mixState(p.state, int64(m.Round)+int64(p.ID()))
		if m.Round == lastPulse {
			p.Expose("state", p.state)
			p.Halt()
			return
		}
		for _, peer := range p.Peers() {
			for _, w := range generateWords(p.state, peer) {
				p.Send(peer, w)
			}
		}
	}
}

// checkMatchesSequentialRun compares the nodes' last states with those of a plain loop over the rounds.
func checkMatchesSequentialRun(_ context.Context, r *workloads.Run) checkers.Result {
	const name = "like-a-loop"
	if !r.Finished {
		return checkers.Undecided(name, "the run is not over")
	}
	peers, got, want := make([][]int64, r.Nodes), make([]int64, r.Nodes), make([]int64, r.Nodes)
	for e := range r.Trace.IterateChanges(nil) {
		if list, ok := trace.Get[[]int64](e, "peers"); ok {
			peers[e.Node] = list
		}
		if state, ok := trace.Get[int64](e, "state"); ok {
			got[e.Node] = state
		}
	}
	for round := range lastPulse + 1 {
		for i := range want {
			want[i] = mixState(want[i], int64(round+i))
		}
		for from, state := range append([]int64(nil), want...) {
			for _, to := range peers[from] {
				for _, w := range generateWords(state, node.ID(to)) {
					if round < lastPulse {
						want[to] = mixState(want[to], int64(w)+int64(from))
					}
				}
			}
		}
	}
	for i := range want {
		if got[i] != want[i] {
			return checkers.Failed(name, "n%d ends with %d, and not %d", i, got[i], want[i])
		}
	}
	return checkers.Passed(name)
}

func newTestAlgorithm(name string, plan rounds.Plan) harness.Algorithm {
	return harness.Algorithm{
		Name: name, Node: func(env node.Env) node.Node { return &mixer{Env: env} }, Messages: []node.Message{word(0)},
		Sizes: harness.Sizes{Default: 6}, AnyTopology: true, Hunted: topology.ListShapes(), Tolerates: nemesis.Model{Kinds: nemesis.Net()},
		Workload: workloads.Workload{
			Name: "mix", Duration: 300 * time.Millisecond, UntilHalted: true, Checks: []workloads.Check{{Judge: checkMatchesSequentialRun, Order: workloads.CausalOrder}},
		},
	}.InRounds(func(int) rounds.Plan { return plan })
}

func TestMain(m *testing.M) {
	chaostest.Main(m, newTestAlgorithm("mix", rounds.Plan{Last: lastPulse}), newTestAlgorithm("endless", rounds.Plan{}),
		newTestAlgorithm("mix+hasty", rounds.Plan{Safe: func(int) bool { return true }}))
}

func newScenarioOn(synchronizer, impl string) harness.Scenario {
	return harness.Scenario{Impl: impl, On: harness.Sim, Set: map[string]string{"synchronizer": synchronizer}}
}

func TestEachLayerGivesTheSynchronousRun(t *testing.T) {
	for _, synchronizer := range []string{"alpha", "beta", "lock-step"} {
		chaostest.Hunt(t, newScenarioOn(synchronizer, "mix"), 300)
		alone := newScenarioOn(synchronizer, "endless")
		alone.Nodes, alone.Faults = 1, []nemesis.Kind{nemesis.None}
		chaostest.Run(t, alone)
	}
	chaostest.Hunt(t, newScenarioOn("alpha", "mix+hasty"), 300)
	chaostest.Hunt(t, newScenarioOn("beta", "mix+hasty"), 300)
}

func TestCosts(t *testing.T) {
	const n = 9
	for _, shape := range topology.ListShapes() {
		graph, _ := topology.New(shape, n)
		graph = graph.ToUndirected()
		costs := func(synchronizer string) (c *harness.RoundCosts, beyondAcknowledgements int) {
			s := newScenarioOn(synchronizer, "mix")
			s.Nodes, s.Topology, s.Faults, s.Latency = n, shape, []nemesis.Kind{nemesis.None}, nemesis.Delay{Shape: nemesis.Constant, Mean: 10 * time.Millisecond}
			result := chaostest.Run(t, s)
			c = result.Rounds
			if c.Rounds != lastPulse || c.OwnMessages != result.Messages || c.Messages != result.LayerMessages[synchronizer] {
				t.Errorf("%s on %s: %+v", synchronizer, shape, c)
			}
			return c, int(math.Round(c.MessagesPerRound*lastPulse)) - c.OwnMessages
		}
		if c, added := costs("alpha"); added != lastPulse*graph.CountLinks() || c.SetUpMessages+c.SetUpHops != 0 || c.HopsPerRound > 3 {
			t.Errorf("alpha on %s: %+v", shape, c)
		}
		// With equal delays the tree is one of shortest paths.
		height := 0
		for _, distance := range graph.ComputeDistances(0) {
			height = max(height, distance)
		}
		c, added := costs("beta")
		if added != lastPulse*2*(n-1) || c.SetUpMessages != graph.CountLinks()+n-1 || c.SetUpHops > 3*height+1 || c.Hops > 3*height+1+lastPulse*(2*height+2) || c.Hops < lastPulse*2*height {
			t.Errorf("beta on %s, of height %d: %+v", shape, height, c)
		}
		if c, _ := costs("lock-step"); c.Messages != c.OwnMessages || c.Hops != lastPulse {
			t.Errorf("lock-step on %s: %+v", shape, c)
		}
	}
}
