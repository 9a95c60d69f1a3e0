package compare

import (
	"context"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/cluster"
	"example.com/squall/cluster/udp"
	"example.com/squall/harness"
	"example.com/squall/history"
	"example.com/squall/impls"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/workloads"
)

// An echo answers each request at once, so its figures can be worked out by hand.
type echo struct{ node.Env }

func (echo) Start() {}

func (e echo) Receive(from node.ID, m node.Message) {
	e.Send(from, workloads.Reply{Seq: m.(workloads.Request).Seq})
}

func newEchoAlgorithm(name string, model nemesis.Model) harness.Algorithm {
	neverRefused := workloads.Check{Judge: func(_ context.Context, r *workloads.Run) checkers.Result {
		if slices.ContainsFunc(r.History, func(e history.Event) bool { return e.Type == history.Fail }) {
			return checkers.Failed("never-refused", "an operation failed")
		}
		return checkers.Passed("never-refused")
	}}
	return harness.Algorithm{
		Checks: []workloads.Check{neverRefused},
		Figures: []workloads.Figure{
			{Name: "size_bytes", Title: "size", Better: -1, Of: func(r *workloads.Run) (float64, bool) { return float64(r.Nodes), true }},
			{Name: "undefined", Title: "undefined", Of: func(*workloads.Run) (float64, bool) { return math.NaN(), true }},
		},
		Name: name, Node: func(env node.Env) node.Node { return echo{env} }, Sizes: harness.Sizes{Default: 1},
		Tolerates: model, Workload: workloads.Service{Name: "echo", Functions: []string{workloads.Read, workloads.Write, workloads.CAS}, Draw: workloads.KV().Draw, Retry: true}.Workload(),
	}
}

var testbed = &harness.Testbed{
	Runtimes: []cluster.Runtime{udp.Runtime{}},
	Algorithms: append(impls.All(),
		newEchoAlgorithm("echo", nemesis.Model{Kinds: nemesis.Net()}),
		newEchoAlgorithm("echo/crash", nemesis.Model{Kinds: []nemesis.Kind{nemesis.Crash}}),
		newEchoAlgorithm("echo/timed", nemesis.Model{Kinds: nemesis.Net(), MaxDelay: 8 * time.Millisecond})),
}

func TestMain(m *testing.M) {
	testbed.Serve()
	os.Exit(m.Run())
}

func TestAllFaultsWarnsIfVariantsTolerateNoneInCommon(t *testing.T) {
	for variants, expected := range map[string]bool{"echo,echo/crash": true, "echo,echo/timed": false} {
		c := runComparison(t, parseExperiment(t, "faults=all nodes=3 count=1 duration=200ms impl="+variants))
		if warned := strings.Contains(strings.Join(c.Warnings, "\n"), "faults=all injects no fault"); warned != expected {
			t.Errorf("%s gives the warnings %q", variants, c.Warnings)
		}
	}
}

// parseExperiment takes settings as in "impl=kv/raft nodes=3,5".
func parseExperiment(t testing.TB, settings string) *Experiment {
	t.Helper()
	e := new(Experiment)
	for setting := range strings.FieldsSeq(settings) {
		key, text, _ := strings.Cut(setting, "=")
		if err := e.Override(key, text); err != nil {
			t.Fatal(key, err)
		}
	}
	return e
}

func runComparison(t testing.TB, e *Experiment) *Comparison {
	t.Helper()
	c, err := e.Run(t.Context(), testbed, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// requireMedianNear demands a median within a share of what is wanted.
func requireMedianNear(t *testing.T, cell *Cell, metric string, want, share float64) {
	t.Helper()
	if f := cell.FindSummary(metric); f == nil || math.Abs(f.Median-want) > share*want {
		t.Errorf("%s: %s is %+v, want %v", cell.Name(), metric, f, want)
	}
}

func TestCountsMatchTheoreticalCosts(t *testing.T) {
	for _, impl := range []string{"election/lea", "agree/eig", "mutex/ricart-agrawala"} {
		c := runComparison(t, parseExperiment(t, "nodes=4,7 count=2 duration=500ms latency=100us impl="+impl))
		for _, cell := range c.Cells {
			for _, f := range cell.Summaries {
				// With equal delays the rounds of agree/eig still interleave, which lengthens its chain.
				if book := f.TheoreticalCost; book != nil && (f.Median < 0.98*book.Min || f.Median > 1.02*book.Max && impl+f.Metric != "agree/eigchain") {
					t.Errorf("%s: %s is %v, and should be %+v", cell.Name(), f.Metric, f.Median, book)
				}
			}
			if cell.FindSummary(Messages).TheoreticalCost == nil {
				t.Errorf("%s has no formula", cell.Name())
			}
		}
	}
}

func TestLinkTrafficIsCountedApart(t *testing.T) {
	c := runComparison(t, parseExperiment(t, "impl=mutex/ricart-agrawala nodes=3 count=1 rate=20 duration=5s latency=1ms"))
	requireMedianNear(t, &c.Cells[0], Messages, 4, 0.02)
	requireMedianNear(t, &c.Cells[0], LinkMessages, 4, 0.02) // an acknowledgement for each
	requireMedianNear(t, &c.Cells[0], Chain, 2, 0.05)
	requireMedianNear(t, &c.Cells[0], LatencyP50, 0.004, 0.01)
}

func TestAStallShowsInEveryOperationThatItHeldUp(t *testing.T) {
	// The one client makes a single call into the pause, which lasts a third of the window.
	e := parseExperiment(t, "impl=echo count=1 clients=1 rate=1000 duration=1s latency=10us")
	e.Plan = nemesis.Plan{{Kind: nemesis.Pause, Start: 400 * time.Millisecond, Duration: 300 * time.Millisecond}}
	cell := &runComparison(t, e).Cells[0]
	requireMedianNear(t, cell, LatencyP99, 0.291, 0.03)
	requireMedianNear(t, cell, Availability, 50.0/300, 0.3) // those due in the pause's last 50 ms
	requireMedianNear(t, cell, Recovery, 0.006, 0.3)        // 250 late ones, at 24 µs each
}

func TestRecoveryFromALastingFaultCountsFromItsStart(t *testing.T) {
	e := parseExperiment(t, "impl=echo count=1 clients=1 rate=1000 duration=1s latency=10us")
	e.Plan = nemesis.Plan{{Kind: nemesis.Pause, Start: 400 * time.Millisecond}}
	requireMedianNear(t, &runComparison(t, e).Cells[0], Recovery, 0.6, 0.01)
}

func TestASlowStartShowsThoughTheWarmUpCoversIt(t *testing.T) {
	e := parseExperiment(t, "impl=echo count=1 rate=1000 duration=1s latency=1ms")
	requireMedianNear(t, &runComparison(t, e).Cells[0], FirstSuccess, 0.002, 0.02)
	e.Plan = nemesis.Plan{{Kind: nemesis.Pause, Duration: 300 * time.Millisecond}}
	cell := &runComparison(t, e).Cells[0]
	requireMedianNear(t, cell, FirstSuccess, 0.3, 0.05)
	requireMedianNear(t, cell, LatencyP50, 0.002, 0.02)
}

func TestAPeakNeedsTheHighestRateOverloadedAndNoFaults(t *testing.T) {
	e := parseExperiment(t, "impl=echo count=1 rate=200,2000 duration=1s")
	e.Plan = nemesis.Plan{{Kind: nemesis.Pause, Start: 600 * time.Millisecond, Duration: 400 * time.Millisecond}}
	c := runComparison(t, e)
	if !c.Cells[1].Overloaded || strings.Contains(c.Conclusion, "peaks") || !strings.Contains(c.Cells[1].Notes[len(c.Cells[1].Notes)-1], "due to the faults") {
		t.Error(c.Conclusion, c.Cells[1].Notes)
	}
	c = runComparison(t, parseExperiment(t, "impl=echo count=1 rate=2000,200 duration=1s"))
	c.Cells[1].Overloaded = true
	if len(c.describePeaks()) > 0 {
		t.Errorf("with only the lower rate overloaded: %q", c.describePeaks())
	}
}

func TestLoadAndFaultsHaveNoWinner(t *testing.T) {
	for settings, want := range map[string]string{
		"impl=echo rate=100,400":                 "The setting of rate clearly changes throughput",
		"impl=kv/raft nodes=3 faults=none,crash": "The setting of faults clearly changes ",
	} {
		c := runComparison(t, parseExperiment(t, "duration=1s "+settings))
		if !strings.HasPrefix(c.Conclusion, want) || strings.Contains(c.Conclusion, "wins") {
			t.Errorf("%s: %s", settings, c.Conclusion)
		}
		for _, f := range slices.Concat(c.Cells[0].Summaries, c.Cells[1].Summaries) {
			if f.Best || f.Change != nil && (f.Change.Outcome == Better || f.Change.Outcome == Worse) {
				t.Errorf("%s: %s is ranked", settings, f.Metric)
			}
		}
	}
}

func TestABusyNodeSaturates(t *testing.T) {
	c := runComparison(t, parseExperiment(t, "impl=echo count=1 cpu=1ms clients=10 rate=500,2000 duration=1s"))
	requireMedianNear(t, &c.Cells[0], Throughput, 500, 0.1)
	requireMedianNear(t, &c.Cells[1], Throughput, 1000, 0.01)
	if c.Cells[0].Overloaded || !c.Cells[1].Overloaded || !strings.Contains(c.Conclusion, "; echo peaks at ") {
		t.Error(c.Conclusion, c.Cells[0].Explanation)
	}
	// Half of the requests carry the payload.
	c = runComparison(t, parseExperiment(t, "impl=echo count=1 cpu=1us+1ms/kB payload=2kB clients=10 rate=4000 duration=1s"))
	requireMedianNear(t, &c.Cells[0], Throughput, 950, 0.1)
}

func TestTheNetworkDelaysAndLimits(t *testing.T) {
	e := parseExperiment(t, "impl=echo count=1 rate=20 duration=5s payload=0,10kB")
	e.Network = []nemesis.Network{{
		Regions: []nemesis.Region{
			{Name: "a", RoundTrips: []time.Duration{0, 20 * time.Millisecond}},
			{Name: "b", RoundTrips: []time.Duration{40 * time.Millisecond, 0}, Uplink: 8e6},
		},
		Nodes: []string{"a"}, Clients: []string{"b"},
	}}
	c := runComparison(t, e)
	requireMedianNear(t, &c.Cells[0], LatencyP50, 0.030, 0.01)
	requireMedianNear(t, &c.Cells[1], LatencyP99, 0.040, 0.01)
}

func TestVariantsWithDifferentModelsGetSamePlans(t *testing.T) {
	g, err := parseExperiment(t, "impl=echo,echo/timed nodes=3 faults=latency").buildGrid(testbed)
	if err != nil {
		t.Fatal(err)
	}
	plan := func(s harness.Scenario, err error) nemesis.Plan {
		settled, settleErr := testbed.ResolveScenario(s)
		if err != nil || settleErr != nil {
			t.Fatal(err, settleErr)
		}
		return settled.Scenario.Plan
	}
	first, second := plan(g.buildScenario(g.cells[0], 1)), plan(g.buildScenario(g.cells[1], 1))
	if own := plan(g.cells[0].scenario, nil); !reflect.DeepEqual(first, second) || reflect.DeepEqual(first, own) {
		t.Errorf("the first has %v, the second %v, and alone the first would have %v", first, second, own)
	}
}

func TestSimulatedMetricsAreExactForSeed(t *testing.T) {
	e := parseExperiment(t, "impl=kv/raft,kv/raft nodes=3 count=2 duration=1s faults=crash+partition")
	first, second := runComparison(t, e), runComparison(t, e)
	if !reflect.DeepEqual(first, second) {
		t.Errorf("first %+v, then %+v", first, second)
	}
	for i, f := range first.Cells[0].Summaries {
		if other := first.Cells[1].Summaries[i]; !slices.Equal(f.Samples, other.Samples) {
			t.Errorf("%s: %v, and in the same variant %v", f.Metric, f.Samples, other.Samples)
		}
	}
}

func TestRealRunsAreInterleavedAndAnInterruptKeepsThem(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	c, err := parseExperiment(t, "impl=election/lea on=udp nodes=2,3 count=5").Run(ctx, testbed, Options{Progress: func(done, _ int) {
		if done == 3 {
			interrupt()
		}
	}})
	if err != nil {
		t.Fatal(err)
	}
	// The second round goes backwards. Any run may have saturated the machine, but then its cell shows them all.
	for i, want := range []int{1, 2} {
		cell := &c.Cells[i]
		if got := len(cell.FindSummary(Messages).Samples); got != want || cell.Usage[0].CPUSeconds <= 0 {
			t.Errorf("%s has %d samples, want %d; usage %+v", cell.Name(), got, want, cell.Usage)
		}
	}
	requireMedianNear(t, &c.Cells[0], Messages, 5, 0)
	if c.Verdict != checkers.Unknown || c.Warnings[0] != "interrupted after 3 of 10 runs" {
		t.Errorf("verdict %v, warnings %q", c.Verdict, c.Warnings)
	}
}

func TestTheStandardSuiteIsValid(t *testing.T) {
	covered := map[string]bool{}
	for _, e := range BuildStandardSuite(impls.All()) {
		if err := e.Validate(testbed); err != nil {
			t.Errorf("%s: %v", e.Name, err)
		}
		for _, name := range e.Impl {
			covered[name] = true
		}
		if slices.Contains(e.Impl, "detect/wcp-vector") && slices.Contains(e.Impl, "detect/scp") {
			t.Errorf("%s ranks detectors of different questions", e.Name)
		}
	}
	for _, a := range impls.All() {
		if a.Expect() == checkers.Pass && !covered[a.Name] {
			t.Errorf("the suite leaves out %s", a.Name)
		}
	}
}

func TestVariantsOfDifferentModelsLoseTheSameNodes(t *testing.T) {
	g, err := parseExperiment(t, "impl=kv/raft,kv/primary-backup,kv/pbft faults=crash").buildGrid(testbed)
	if err != nil {
		t.Fatal(err)
	}
	raft, err := g.buildScenario(g.cells[0], 1)
	if err != nil {
		t.Fatal(err)
	}
	// Primary-backup cannot take a node back, and PBFT survives one of five.
	if restarts := func(f nemesis.Fault) bool { return f.Duration > 0 }; len(raft.Plan) == 0 || slices.ContainsFunc(raft.Plan, restarts) || raft.Faulty != 1 {
		t.Errorf("Raft gets:\n%s", raft.YAML())
	}
}

func TestTheShippedExperimentsAreValid(t *testing.T) {
	shipped, err := LoadDirectory("../../examples/experiments")
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range shipped {
		if err := e.Validate(testbed); err != nil {
			t.Error(err)
		}
	}
}

func TestCalibrationRecoversKnownCosts(t *testing.T) {
	did := func(steps, kilobytes float64) runCost {
		return runCost{0.05 + 20e-6*steps + 3e-6*kilobytes, steps, kilobytes}
	}
	step, kilobyte := solveCosts([]runCost{did(5000, 100), did(80000, 3000), did(75000, 200000)})
	if math.Abs(step-20e-6) > 1e-12 || math.Abs(kilobyte-3e-6) > 1e-12 {
		t.Errorf("a step costs %v and a kilobyte %v", step, kilobyte)
	}
}

func TestASweepBySizeHasSeveralSizes(t *testing.T) {
	for _, e := range BuildStandardSuite(impls.All()) {
		if strings.HasSuffix(e.Name, " by size") && len(e.Nodes) < 3 {
			t.Errorf("%s has only %v", e.Name, e.Nodes)
		}
	}
}

func TestOtherVariantsDoNotChangeGroupBounds(t *testing.T) {
	c, err := parseExperiment(t, "impl=agree/complex,agree/multi-complex faults=byzantine count=10").Run(t.Context(), testbed, Options{})
	if err != nil {
		t.Fatal(err)
	}
	if c.Verdict != checkers.Pass {
		t.Errorf("verdict %v: %+v", c.Verdict, c.Cells[1])
	}
}
