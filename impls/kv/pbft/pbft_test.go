package pbft

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"example.com/squall/chaostest"
	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/trace"
)

const (
	name = "kv/pbft"
	// clientsOnly is judged by what its clients saw, and by nothing else.
	clientsOnly = "kv/pbft-clients-only"
)

func TestMain(m *testing.M) {
	a := Algorithm()
	a.Name, a.Checks = clientsOnly, nil
	chaostest.Main(m, append(Flaws(), Algorithm(), a)...)
}

func newByzantinePlan(mode nemesis.Mode, nodes ...node.ID) nemesis.Plan {
	return nemesis.Plan{{Kind: nemesis.Byzantine, Mode: mode, Nodes: nodes}}
}

func TestNoViolationWithFByzantineReplicas(t *testing.T) {
	byzantine := []nemesis.Kind{nemesis.Byzantine, nemesis.Partition, nemesis.Reorder}
	chaostest.Hunt(t, harness.Scenario{Impl: name, Nodes: 4, Faults: byzantine, Set: map[string]string{"checkpoint": "2"}}, 100)
	chaostest.Hunt(t, harness.Scenario{Impl: name, Nodes: 7, Faults: byzantine}, 30)
}

func TestViolationWithFPlusOneByzantineReplicas(t *testing.T) {
	for f := 1; f <= 2; f++ {
		s := harness.Scenario{Impl: name, Nodes: 3*f + 1, Faulty: f + 1, Faults: []nemesis.Kind{nemesis.Byzantine}, Expect: new(checkers.Fail)}
		if found := chaostest.Hunt(t, s, 500); found.OutsideModel == "" {
			t.Errorf("%d nodes: the failure is within the model: %v", s.Nodes, found.Worst())
		}
		// So many could stop it by silence alone. They can also make it answer wrongly.
		s.Impl, s.Faults, s.Plan = clientsOnly, nil, newByzantinePlan("equivocate", []node.ID{0, 1, 2}[:f+1]...)
		if worst := chaostest.Hunt(t, s, 500).Worst(); worst.Name != "linearizable" {
			t.Errorf("%d nodes: %v", s.Nodes, worst)
		}
	}
}

// The first two primaries are traitors, so the second also gets to lead a view change.
func TestEveryByzantineModeAsPrimary(t *testing.T) {
	for _, mode := range []nemesis.Mode{"equivocate", "forge", nemesis.Twins, nemesis.Mutate, nemesis.Replay, nemesis.Garbage, nemesis.Silence, nemesis.Slow} {
		t.Run(string(mode), func(t *testing.T) {
			plan := newByzantinePlan(mode, 0, 1)
			if mode == nemesis.Slow {
				plan[0].Delay = 200 * time.Millisecond
			}
			result := chaostest.Run(t, harness.Scenario{Impl: name, On: harness.Sim, Nodes: 7, Plan: plan, Rate: 30, Duration: 500 * time.Millisecond})
			if view := getFinalValue(t, result, 6, "view"); mode != nemesis.Replay && view < 2 {
				t.Errorf("the correct replicas are in view %d, under a traitor", view)
			}
		})
	}
}

// Run also replays the run in the simulator, to the same digest.
func TestRealSignaturesReplay(t *testing.T) {
	chaostest.Run(t, harness.Scenario{Impl: name, On: "udp", Plan: newByzantinePlan(nemesis.Mutate, 0), Rate: 50, Duration: 2 * time.Second})
}

// Once n1 has crashed, nothing commits without n3, whose log has a gap that only a snapshot can fill.
func TestAReplicaThatFellBehindCatchesUp(t *testing.T) {
	result := chaostest.Run(t, harness.Scenario{Impl: name, On: harness.Sim, Set: map[string]string{"checkpoint": "2"}, Plan: nemesis.Plan{
		{Kind: nemesis.Partition, Nodes: []node.ID{3}, Duration: 400 * time.Millisecond},
		{Kind: nemesis.Crash, Nodes: []node.ID{1}, Start: 800 * time.Millisecond},
	}})
	if fetched, executed := getFinalValue(t, result, 3, fetchedSeqVariable), getFinalValue(t, result, 3, executedSeqVariable); fetched == 0 || executed <= fetched {
		t.Errorf("n3 fetched checkpoint %d, and executed up to %d", fetched, executed)
	}
}

func TestCostOfBatchesAndCheckpoints(t *testing.T) {
	for _, n := range []int{4, 5} {
		for _, size := range []int{1, 4} {
			result := chaostest.Run(t, harness.Scenario{
				Impl: name, On: harness.Sim, Nodes: n, Faults: []nemesis.Kind{nemesis.None}, Set: map[string]string{"batch": fmt.Sprint(size)},
				Latency: nemesis.Delay{Shape: nemesis.Constant, Mean: time.Millisecond}, Clients: 8, Rate: 2000, Duration: 40 * time.Millisecond,
			})
			ops, batches := result.Ops.OK, getFinalValue(t, result, 0, executedSeqVariable)
			if size == 1 && batches != ops || size > 1 && (2*batches > ops || size*batches < ops) {
				t.Errorf("%d nodes: %d operations took %d batches of up to %d", n, ops, batches, size)
			}
			if want := (2*batches + batches/defaultCheckpointPeriod) * n * (n - 1); result.Messages != want {
				t.Errorf("%d nodes: %d batches cost %d messages, want %d", n, batches, result.Messages, want)
			}
		}
	}
}

// getFinalValue returns the final value of a replica's variable in a stored run.
func getFinalValue(t *testing.T, result *harness.Result, id node.ID, variable string) int {
	t.Helper()
	file, err := os.Open(filepath.Join(result.Dir, "trace.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	events, err := trace.ReadJSONL(file)
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range slices.Backward(events) {
		if value, ok := trace.Get[int64](&e, variable); ok && e.Node == id {
			return int(value)
		}
	}
	return 0
}
