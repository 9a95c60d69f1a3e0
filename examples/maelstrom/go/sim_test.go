package main

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/node/wire"
	"example.com/squall/workloads"
	"example.com/squall/workloads/maelstrom"
)

// These tests put the programs into the simulator, where no verdict depends on the machine's load.

var testbed = &harness.Testbed{Resolve: func(s *harness.Scenario) (*harness.Algorithm, error) {
	test, err := testOf(s)
	if err != nil {
		return nil, err
	}
	journals := map[node.ID][]record{} // of this one run
	return &harness.Algorithm{
		Name: s.Impl, Workload: test.Workload(), Options: []harness.Option{{Name: "topology"}, {Name: "models"}},
		Tolerates: nemesis.Model{Restarts: true, Kinds: []nemesis.Kind{nemesis.Partition, nemesis.Loss, nemesis.Duplicate, nemesis.Reorder}},
		Node: func(env node.Env) node.Node {
			return &simulated{Env: env, test: test, program: programs[s.Impl], journals: journals}
		},
	}, nil
}}

func TestMain(m *testing.M) {
	testbed.Serve()
	m.Run()
}

func testOf(s *harness.Scenario) (*maelstrom.Test, error) {
	workload, _, _ := strings.Cut(s.Impl, "+")
	return maelstrom.New(maelstrom.Options{
		Workload: workload, Topology: s.Set["topology"], ConsistencyModels: strings.Fields(s.Set["models"]),
		Timeout: 200 * time.Millisecond, Recovery: 2 * time.Second,
	})
}

type simulated struct {
	node.Env
	test     *maelstrom.Test
	program  func(*Node)
	node     *Node
	timers   int
	journals map[node.ID][]record
}

func (s *simulated) Start() {
	names := wire.Numbered(s.Size())
	s.node = newNode(s.program)
	s.node.Random = s.Rand()
	s.node.After = func(d time.Duration, f func()) {
		s.timers++
		s.SetTimer(strconv.Itoa(s.timers), d, func() { s.node.Random = s.Rand(); f() })
	}
	s.node.journal = func() ([]record, func(record)) {
		return s.journals[s.ID()], func(r record) { s.journals[s.ID()] = append(s.journals[s.ID()], r) }
	}
	s.node.write = func(Message) {}
	s.node.receive(Message{Body: encode(Fields{"type": "init", "node_id": names[s.ID()], "node_ids": names})})
	if fields := s.test.Topology(names); fields != nil {
		s.node.receive(Message{Body: encode(Fields{"type": "topology", "topology": decode[Fields](fields)["topology"]})})
	}
	s.node.write = func(m Message) {
		to, _ := names.Host(m.Dest)
		out := wire.Message{Type: decode[header](m.Body).Type, Body: string(m.Body)}
		if to.IsClient() {
			out.Dest = m.Dest
		}
		s.Send(to, out)
	}
}

func (s *simulated) Receive(from node.ID, message node.Message) {
	m := message.(wire.Message)
	s.node.Random = s.Rand()
	s.node.receive(Message{Src: cmp.Or(m.Src, from.String()), Body: []byte(m.Body)})
}

// simulate returns the result of a run, and its results.edn.
func simulate(t *testing.T, s harness.Scenario) (*harness.Result, string) {
	t.Helper()
	s.On, s.Seed, s.Clients, s.Duration = harness.Sim, 1, cmp.Or(s.Clients, s.Nodes), cmp.Or(s.Duration, 4*time.Second)
	result, err := testbed.Run(t.Context(), s, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	run, err := harness.Open(result.Dir)
	if err != nil {
		t.Fatal(err)
	}
	test, _ := testOf(&s)
	return result, test.Results(t.Context(), &workloads.Run{History: run.Record.History, Trace: run.Record.Trace}, result.Checks).EDN()
}

var none = []nemesis.Kind{nemesis.None}

func crashes(nodes ...node.ID) nemesis.Plan {
	return nemesis.Plan{{Kind: nemesis.Crash, Nodes: nodes, Start: time.Second, Duration: 100 * time.Millisecond}}
}

func TestCorrectNodesPass(t *testing.T) {
	for _, workload := range maelstrom.Workloads {
		t.Run(workload, func(t *testing.T) {
			s := harness.Scenario{Impl: workload, Nodes: 3, Clients: 4, Rate: 100}
			switch workload {
			case "txn-rw-register":
				s.Set = map[string]string{"models": "read-committed"}
			case "lin-kv":
				s.Plan = append(crashes(0, 1, 2), nemesis.Fault{Kind: nemesis.Partition, Start: 2 * time.Second, Duration: time.Second}, nemesis.Fault{Kind: nemesis.Duplicate, Rate: 0.1})
			case "broadcast", "g-set":
			default:
				s.Faults = none // its nodes do not talk to each other
			}
			if result, edn := simulate(t, s); result.Verdict != checkers.Pass || !strings.HasSuffix(edn, "\n :valid? true}\n") {
				t.Errorf("%v\n%s", result.Checks, edn)
			}
		})
	}
}

func TestBrokenNodesFail(t *testing.T) {
	partition := []nemesis.Kind{nemesis.Partition}
	for _, c := range []struct {
		impl, models string
		nodes        int
		faults       []nemesis.Kind
		want         string
	}{
		{"unique-ids+count-only", "", 2, none, `:duplicated {"1" 2`},
		{"broadcast+no-retry", "", 5, partition, "is lost"},
		{"lin-kv+answer-early", "", 3, partition, `"linearizable" {:valid? false`},
		{"kafka+local", "", 2, none, ":inconsistent-offsets"},
		{"txn-list-append+local", "", 2, none, ":incompatible-order"},
		{"txn-list-append+stale-reads", "", 2, none, ":not #{:strict-serializable}"},
		{"txn-list-append+stale-reads", "serializable", 2, none, "\n :valid? true}"},
		{"txn-rw-register", "snapshot-isolation", 2, none, ":not #{:snapshot-isolation}"},
	} {
		t.Run(c.impl, func(t *testing.T) {
			result, edn := simulate(t, harness.Scenario{Impl: c.impl, Nodes: c.nodes, Faults: c.faults, Rate: 100, Set: map[string]string{"models": c.models}})
			if (result.Verdict == checkers.Fail) == (c.models == "serializable") || !strings.Contains(edn, c.want) {
				t.Errorf("want %s in\n%s", c.want, edn)
			}
		})
	}
}

// The first and the last node cannot hear each other, and the one between them keeps crashing while they stand.
func TestAForgottenVoteElectsTwoLeaders(t *testing.T) {
	const ms = time.Millisecond
	plan := nemesis.Plan{
		{Kind: nemesis.Loss, Nodes: []node.ID{0}, To: []node.ID{2}},
		{Kind: nemesis.Loss, Nodes: []node.ID{2}, To: []node.ID{0}},
	}
	for at := 190 * ms; at < 420*ms; at += 25 * ms {
		plan = append(plan, nemesis.Fault{Kind: nemesis.Crash, Nodes: []node.ID{1}, Start: at, Duration: ms})
	}
	ops := []workloads.Operation{
		{At: 500 * ms, Node: 0, F: "write", Value: 1}, {At: 550 * ms, Node: 2, F: "write", Value: 2},
		{At: 600 * ms, Node: 0, F: "read"}, {At: 4000 * ms, Node: 0, F: "read"},
	}
	for impl, wrong := range map[string]bool{"lin-kv": false, "lin-kv+no-vote": true} {
		if result, edn := simulate(t, harness.Scenario{Impl: impl, Nodes: 3, Plan: plan, Operations: ops}); (result.Verdict == checkers.Fail) != wrong {
			t.Errorf("%s: %s", impl, edn)
		}
	}
}

func TestLatencyReachesServicesButNotClients(t *testing.T) {
	const latency = 10 * time.Millisecond
	result, _ := simulate(t, harness.Scenario{
		Impl: "g-counter", Nodes: 1, Faults: none, Latency: nemesis.Delay{Shape: nemesis.Constant, Mean: latency},
		Operations: []workloads.Operation{{F: "add", Value: 1}},
	})
	run, err := harness.Open(result.Dir)
	if err != nil {
		t.Fatal(err)
	}
	if took := run.Record.History[1].Time.Round(latency); took != 4*latency {
		t.Errorf("a read and a cas took %v", took)
	}
}

func figure(t *testing.T, edn, pattern string) float64 {
	t.Helper()
	match := regexp.MustCompile(`(?s)` + pattern + ` ([\d.]+)`).FindStringSubmatch(edn)
	if match == nil {
		t.Fatalf("no %s in\n%s", pattern, edn)
	}
	x, _ := strconv.ParseFloat(match[1], 64)
	return x
}

// broadcastFigures returns the servers' messages for each operation, and the median and the longest stable latency.
func broadcastFigures(t *testing.T, impl, topology string, latency time.Duration) [3]float64 {
	_, edn := simulate(t, harness.Scenario{
		Impl: impl, Nodes: 25, Rate: 100, Duration: 8 * time.Second, Faults: none,
		Latency: nemesis.Delay{Shape: nemesis.Constant, Mean: latency}, Set: map[string]string{"topology": topology},
	})
	return [3]float64{figure(t, edn, `:servers .*?:msgs-per-op`), figure(t, edn, `:stable-latencies \{.*? 0\.5`), figure(t, edn, `:stable-latencies \{.*?, 1`)}
}

// The figures are those that Maelstrom's tutorial gives for a node that floods.
func TestFiguresMatchMaelstroms(t *testing.T) {
	for topology, want := range map[string][3]float64{"grid": {27.8, 452, 791}, "tree4": {12, 386, 505}} {
		got := broadcastFigures(t, "broadcast+no-retry", topology, 100*time.Millisecond)
		t.Log(topology, got)
		for i := range want {
			if math.Abs(got[i]/want[i]-1) > 0.1 {
				t.Errorf("%s: got %v, want within a tenth of %v", topology, got, want)
			}
		}
	}
}

func TestBroadcastMeetsGossipGlomersTargets(t *testing.T) {
	got := broadcastFigures(t, "broadcast", "", 100*time.Millisecond)
	t.Log(got)
	if got[0] >= 20 || got[1] >= 400 || got[2] >= 600 {
		t.Error(got)
	}
}
