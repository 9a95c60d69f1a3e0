package global_test

import (
	"math"
	"os"
	"slices"
	"testing"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/impls"
	"example.com/squall/nemesis"
	"example.com/squall/topology"
)

var testbed = &harness.Testbed{Algorithms: impls.All()}

func TestMain(m *testing.M) {
	testbed.Serve()
	os.Exit(m.Run())
}

func newFaultFreeMeasurer(t *testing.T) func(harness.Scenario) *harness.Measurement {
	meter := testbed.NewBenchmarker()
	t.Cleanup(meter.Close)
	return func(s harness.Scenario) *harness.Measurement {
		s.Faults = []nemesis.Kind{nemesis.None}
		m, err := meter.Measure(t.Context(), s, "")
		if err != nil || m.Worst.Verdict != checkers.Pass {
			t.Fatalf("%s on %d nodes: %v, %+v", s.Impl, s.Nodes, err, m)
		}
		return m
	}
}

func TestPhasesOnKnownGraphs(t *testing.T) {
	measure := newFaultFreeMeasurer(t)
	for _, c := range []struct {
		shape           topology.Shape
		nodes, messages int
	}{{"line", 1, 0}, {"line", 3, 12}, {"line", 4, 22}, {"ring", 5, 30}, {"complete", 4, 24}, {"ring", 32, 1088}} {
		if got := measure(harness.Scenario{Impl: "global/phases", Topology: c.shape, Nodes: c.nodes}).AlgorithmTraffic.Messages; got != c.messages {
			t.Errorf("a %s of %d costs %d messages, want %d", c.shape, c.nodes, got, c.messages)
		}
	}
}

// A link closes in the phase after the least radius at which its ends see the same nodes.
func TestPhasesOnAnyGraph(t *testing.T) {
	measure := newFaultFreeMeasurer(t)
	for _, shape := range topology.ListShapes() {
		for n := 2; n <= 16; n++ {
			graph, _ := topology.NewWithSeed(shape, n, uint64(n))
			graph = graph.ToUndirected()
			want := 0
			for _, p := range topology.Nodes(n) {
				for _, q := range graph.Peers(p) {
					radius := 0
					for !slices.EqualFunc(graph.ComputeDistances(p), graph.ComputeDistances(q), func(a, b int) bool { return (a <= radius) == (b <= radius) }) {
						radius++
					}
					want += radius + 1
				}
			}
			m, phases := measure(harness.Scenario{Impl: "global/phases", Topology: shape, Nodes: n, Seed: uint64(n)}), graph.Diameter()+1
			if m.AlgorithmTraffic.Messages != want || want > graph.CountLinks()*phases || m.CustomMetrics["phases"] != float64(phases) {
				t.Errorf("a %s of %d: %d messages in %g phases, want %d in %d", shape, n, m.AlgorithmTraffic.Messages, m.CustomMetrics["phases"], want, phases)
			}
		}
	}
}

func TestHierarchyCosts(t *testing.T) {
	measure := newFaultFreeMeasurer(t)
	for power := 8; power <= 64; power *= 2 {
		full, half := float64(power-1), float64(power/2)
		for _, c := range []struct {
			impl, next        string
			nodes             int
			aStep, theBusiest float64
		}{
			{"global/static-tree", "", power - 1, full - 1, 3},
			{"global/revolving-tree", "", power - 1, half, (full + 1) / full},
			{"global/tournament", "snext", power, half, 1},
			{"global/tournament", "n_snext2", power, half, 1},
		} {
			s := harness.Scenario{Impl: c.impl, Nodes: c.nodes}
			if c.next != "" {
				s.Set = map[string]string{"next": c.next}
			}
			a, _ := testbed.Algorithm(c.impl)
			m := measure(s)
			if want, _ := a.Costs.Messages.Of(c.nodes); m.AlgorithmTraffic.Messages != want || m.CustomMetrics["step_messages"] != c.aStep ||
				math.Abs(m.CustomMetrics["busiest_step_messages"]-c.theBusiest) > 1e-9 {
				t.Errorf("%+v: %d messages, and %v", c, m.AlgorithmTraffic.Messages, m.CustomMetrics)
			}
		}
	}
}
