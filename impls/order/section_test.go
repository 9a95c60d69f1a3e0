package order_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/impls"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/topology"
	"example.com/squall/workloads"
)

var testbed = &harness.Testbed{Algorithms: impls.All()}

func TestMain(m *testing.M) {
	testbed.Serve()
	os.Exit(m.Run())
}

// newSingleOperationMeasurer measures one operation with no faults, and time enough after it for every message to be sent.
func newSingleOperationMeasurer(t *testing.T) func(harness.Scenario, workloads.Operation) harness.Traffic {
	meter := testbed.NewBenchmarker()
	t.Cleanup(meter.Close)
	return func(s harness.Scenario, op workloads.Operation) harness.Traffic {
		last := op
		s.Faults, s.Duration, op.At, last.At = []nemesis.Kind{nemesis.None}, time.Second, 700*time.Millisecond, time.Second+time.Millisecond
		s.Operations = []workloads.Operation{op, last}
		m, err := meter.Measure(t.Context(), s, "")
		if err != nil || m.Worst.Verdict != checkers.Pass || m.SuccessCount != 1 {
			t.Fatalf("%s on %d nodes: %v, %+v", s.Impl, s.Nodes, err, m)
		}
		return m.AlgorithmTraffic
	}
}

func TestCostFormulas(t *testing.T) {
	measure := newSingleOperationMeasurer(t)
	for n := 2; n <= 8; n++ {
		lock, snapshot := workloads.Operation{Client: 1, Node: 1, F: "lock"}, workloads.Operation{Node: 1, F: "snapshot"}
		for _, c := range []struct {
			impl  string
			shape topology.Shape
			op    workloads.Operation
			want  int
		}{
			{"mutex/lamport", "", lock, 3 * (n - 1)},
			{"mutex/ricart-agrawala", "", lock, 2 * (n - 1)},
			{"mutex/central", "", lock, 3},
			{"order/fifo", "", workloads.Operation{F: "post", Value: 1, From: n - 1}, 3},
			{"order/causal", "", workloads.Operation{F: "post", Value: 1, From: n - 1}, 3},
			{"snapshot/chandy-lamport", "", snapshot, n * (n - 1)},
			{"snapshot/chandy-lamport", topology.Ring, snapshot, n},
			{"snapshot/mattern", "", snapshot, n * (n - 1)},
			{"snapshot/mattern", topology.Line, snapshot, 2 * (n - 1)},
		} {
			if got := measure(harness.Scenario{Impl: c.impl, Nodes: n, Topology: c.shape}, c.op).Messages; got != c.want {
				t.Errorf("%s on %d nodes %s: %d messages, want %d", c.impl, n, c.shape, got, c.want)
			}
		}
	}
}

func TestASynchronousMessageCostsTwoDownAndThreeUp(t *testing.T) {
	measure := newSingleOperationMeasurer(t)
	for _, c := range []struct{ sender, via, to, want int }{{2, 1, 0, 6}, {2, 0, 1, 7}, {0, 2, 1, 8}, {0, 1, 2, 9}} {
		op := workloads.Operation{Client: c.sender, Node: node.ID(c.sender), F: "post", From: c.via, Value: c.to}
		if got := measure(harness.Scenario{Impl: "order/synchronous", Nodes: 3}, op).Messages; got != c.want {
			t.Errorf("%+v: %d messages", c, got)
		}
	}
}

// A small counter takes one byte, and so does the head of each row.
func TestCountersOnAMessage(t *testing.T) {
	measure := newSingleOperationMeasurer(t)
	size := func(impl string, n int) int {
		return measure(harness.Scenario{Impl: impl, Nodes: n}, workloads.Operation{F: "post", Value: 1, From: 2}).Bytes / 3
	}
	for n := 3; n <= 9; n += 3 {
		if fifo, causal := size("order/fifo", n), size("order/causal", n); fifo != size("order/fifo", 3) || causal-fifo != n*n+n {
			t.Errorf("on %d nodes a message takes %d bytes in FIFO order, and %d in causal", n, fifo, causal)
		}
	}
}

func TestEveryScheduleOfTwoNodes(t *testing.T) {
	section := []string{"order", "mutex", "snapshot"}
	for _, a := range testbed.Algorithms {
		for _, family := range section {
			if filepath.Dir(a.Name) != family || a.Expect() != checkers.Pass {
				continue
			}
			result, err := testbed.Explore(t.Context(), harness.Scenario{Impl: a.Name, Nodes: 2}, harness.ExploreOptions{Operations: 1, Runs: 10_000, Dir: t.TempDir()})
			if err != nil || result.Verdict != checkers.Pass || len(result.Exploration.Bounds) > 0 {
				t.Errorf("%s: %v, %+v", a.Name, err, result)
			}
		}
	}
}

func TestTheDefaultExplorationOfTheCoordinatorIsComplete(t *testing.T) {
	for impl, want := range map[string]checkers.Verdict{"mutex/central": checkers.Pass, "mutex/central+arrival-order": checkers.Fail} {
		result, err := testbed.Explore(t.Context(), harness.Scenario{Impl: impl}, harness.ExploreOptions{Runs: 10_000, NoShrink: true, Dir: t.TempDir()})
		if err != nil || result.Verdict != want || want == checkers.Pass && result.Exploration.Coverage == harness.Bounded {
			t.Errorf("%s: %v, %+v", impl, err, result)
		}
	}
}

func TestASnapshotIsRefusedWhereItCannotSpread(t *testing.T) {
	for _, impl := range []string{"snapshot/chandy-lamport", "snapshot/mattern"} {
		for shape, want := range map[topology.Shape]string{"n0>n1 n1>n2": "from n1 to n0", "n0-n1 n2>n1": "from n0 to n2"} {
			if _, err := testbed.ResolveScenario(harness.Scenario{Impl: impl, On: harness.Sim, Topology: shape}); err == nil || !strings.HasSuffix(err.Error(), want) {
				t.Errorf("%s on %s: %v", impl, shape, err)
			}
		}
	}
}

func TestASizeThatWouldNotFitInMemoryIsRefused(t *testing.T) {
	for _, impl := range []string{"order/causal", "mutex/lamport", "mutex/ricart-agrawala", "snapshot/chandy-lamport", "snapshot/mattern"} {
		if _, err := testbed.ResolveScenario(harness.Scenario{Impl: impl, On: harness.Sim, Nodes: 1000}); err == nil {
			t.Errorf("%s takes 1000 nodes", impl)
		}
	}
	if _, err := testbed.ResolveScenario(harness.Scenario{Impl: "snapshot/mattern", On: harness.Sim, Nodes: 1000, Topology: topology.Ring}); err != nil {
		t.Error(err)
	}
}
