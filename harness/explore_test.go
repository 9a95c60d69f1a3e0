package harness_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/workloads"
)

// newWriteReadScenario has one client write at n0 while another reads at the given node.
func newWriteReadScenario(impl string, at node.ID) harness.Scenario {
	return harness.Scenario{Impl: impl, Nodes: 2, Clients: 2, Operations: []workloads.Operation{
		{Client: 0, Node: 0, F: workloads.Write, Value: 1}, {Client: 1, Node: at, F: workloads.Read},
	}}
}

func TestExploreCountsSchedulesAndNamesItsBounds(t *testing.T) {
	type scenario = harness.Scenario
	for _, c := range []struct {
		scenario  scenario
		options   harness.ExploreOptions
		schedules int
		bounds    string
	}{
		// On a FIFO ring each node has one sender, so there is nothing to choose.
		{scenario: scenario{Impl: "election/lea", Nodes: 7}, schedules: 1},
		{scenario: scenario{Impl: "mutex/ricart-agrawala"}, options: harness.ExploreOptions{Operations: 1}, schedules: 28},
		{scenario: scenario{Impl: "mutex/ricart-agrawala"}, schedules: 3748},
		{scenario: scenario{Impl: "mutex/ricart-agrawala", Nodes: 3}, options: harness.ExploreOptions{Operations: 1, Depth: 4}, schedules: 1524, bounds: "depth"},
		{scenario: scenario{Impl: "mutex/ricart-agrawala"}, options: harness.ExploreOptions{Runs: 1000}, schedules: 350, bounds: "budget"},
		// Each of four nodes takes two of three messages, in either order.
		{scenario: scenario{Impl: "agree/eig", Set: map[string]string{"values": "0,0,0,0"}, Faults: []nemesis.Kind{nemesis.Latency}},
			options: harness.ExploreOptions{Depth: 3}, schedules: 6 * 6 * 6 * 6, bounds: "depth random clock time-bound byzantine"},
		// Three nodes change a variable twice each: 6!/2!2!2! orders, or one if no check can see them.
		{scenario: scenario{Impl: "testnode/undeclared-order"}, schedules: 90},
		{scenario: scenario{Impl: "testnode/causal-order"}, schedules: 1},
		{scenario: scenario{Impl: "testnode/undecided"}, schedules: 1, bounds: "undecided"},
		{scenario: scenario{Impl: "testnode/fifo"}, schedules: 6},
		{scenario: scenario{Impl: "testnode/mortal-receivers"}, schedules: 46},
		{scenario: scenario{Impl: "testnode/mortal", Faults: []nemesis.Kind{nemesis.None}}, schedules: 6, bounds: "crash"},
		{scenario: scenario{Impl: "testnode/lossy", Nodes: 2}, options: harness.ExploreOptions{Losses: new(0)}, schedules: 2, bounds: "loss"},
		{scenario: scenario{Impl: "testnode/patient"}, schedules: 48, bounds: "time-bound"},
		{scenario: newWriteReadScenario("testnode/hasty", 0), schedules: 4},
		// A sender hears of a restart even against the direction of its link.
		{scenario: scenario{Impl: "testnode/insistent"}, schedules: 4},
		{scenario: scenario{Impl: "testnode/dice"}, schedules: 1, bounds: "random"},
		{scenario: scenario{Impl: "testnode/unused-dice"}, schedules: 1},
		{scenario: scenario{Impl: "testnode/clock"}, schedules: 1, bounds: "clock"},
		{scenario: scenario{Impl: "testnode/ticker"}, schedules: 1, bounds: "depth timer"},
		{scenario: scenario{Impl: "testnode/sleeper"}, schedules: 1, bounds: "horizon"},
		{scenario: scenario{Impl: "testnode/two-timers"}, schedules: 1, bounds: "timer-order"},
	} {
		t.Run(c.scenario.Impl, func(t *testing.T) {
			if c.options.Runs == 0 {
				c.options.Runs = 100_000 // and so no limit of time
			}
			result, err := testbed.Explore(t.Context(), c.scenario, c.options)
			if err != nil {
				t.Fatal(err)
			}
			e := result.Exploration
			var bounds []string
			for _, bound := range e.Bounds {
				bounds = append(bounds, bound.Name)
			}
			if e.Schedules != c.schedules || strings.Join(bounds, " ") != c.bounds || (e.Coverage == harness.Complete) != (c.bounds == "") {
				t.Errorf("%s with %d schedules and bounds %q, want %d and %q; %v", e.Coverage, e.Schedules, bounds, c.schedules, c.bounds, result.Worst())
			}
			if e.Coverage == harness.Complete && result.Verdict != checkers.Pass {
				t.Errorf("complete, but %v", result.Worst())
			}
		})
	}
}

func TestExploredFailuresReplayAndShrink(t *testing.T) {
	type scenario = harness.Scenario
	for _, c := range []struct {
		scenario scenario
		check    string
		faults   []nemesis.Kind
	}{
		{scenario{Impl: "election/lea+no-halt"}, "progress", nil},
		{scenario{Impl: "mutex/ricart-agrawala+tie-enters"}, "mutual-exclusion", nil},
		{scenario{Impl: "mutex/ricart-agrawala+tie-defers"}, "progress", nil},
		{scenario{Impl: "mutex/ricart-agrawala+spurious-ack"}, "mutual-exclusion", nil},
		{scenario{Impl: "testnode/unordered"}, "invariant", nil},
		{scenario{Impl: "testnode/lossy"}, "progress", []nemesis.Kind{nemesis.Loss}},
		{scenario{Impl: "testnode/repeating"}, "invariant", []nemesis.Kind{nemesis.Duplicate}},
		{scenario{Impl: "testnode/mortal"}, "progress", []nemesis.Kind{nemesis.Loss, nemesis.Crash}},
		{scenario{Impl: "testnode/forgetful"}, "progress", []nemesis.Kind{nemesis.Crash}},
		{scenario{Impl: "testnode/meek"}, "heard", []nemesis.Kind{nemesis.Crash}},
		{scenario{Impl: "testnode/all-lit"}, "not-all-lit", nil},
		{scenario{Impl: "testnode/impatient"}, "accurate", nil},
		{scenario{Impl: "testnode/asynchronous"}, "accurate", nil},
		{newWriteReadScenario("testnode/hasty", 1), "linearizable", nil},
		{scenario{Impl: "testnode/mute"}, "progress", nil},
		{scenario{Impl: "testnode/livelock"}, "progress", nil},
		{scenario{Impl: "testnode/panic"}, "no-panic", nil},
	} {
		t.Run(c.scenario.Impl, func(t *testing.T) {
			found := requireVerdict(t, checkers.Fail)(testbed.Explore(t.Context(), c.scenario, harness.ExploreOptions{Runs: 50_000, Dir: t.TempDir()}))
			var faults []nemesis.Kind
			for _, f := range found.Faults {
				faults = append(faults, f.Kind)
			}
			if found.Worst().Name != c.check || !slices.Equal(faults, c.faults) || found.OutsideModel != "" || len(found.Story) == 0 {
				t.Errorf("%v with faults %v, outside the model: %q\n%s", found.Worst(), faults, found.OutsideModel, strings.Join(found.Story, "\n"))
			}
			if replay := requireVerdict(t, checkers.Fail)(testbed.Replay(t.Context(), found.Dir, "")); replay.Digest != found.Digest {
				t.Error("the shrunk run replays to another digest")
			}
			regression, err := harness.LoadScenario(found.Regression)
			if err != nil {
				t.Fatal(err)
			}
			requireVerdict(t, checkers.Fail)(testbed.Run(t.Context(), regression, t.TempDir()))
			if correct, _, flawed := strings.Cut(regression.Impl, "+"); flawed {
				regression.Impl = correct
				requireVerdict(t, checkers.Pass)(testbed.Run(t.Context(), regression, t.TempDir()))
			}
		})
	}
}

// A probe keeps PBFT's messages waiting until its timeouts are most of an hour long. It is then slow, and not stuck.
func TestExploreWaitsForTimeoutsThatItMadeGrow(t *testing.T) {
	requireVerdict(t, checkers.Pass)(testbed.Explore(t.Context(), harness.Scenario{Impl: "kv/pbft"}, harness.ExploreOptions{Runs: 30_000, Dir: t.TempDir()}))
}

func TestAnEndlessExplorationStopsAndSaysSo(t *testing.T) {
	endless := harness.Scenario{Impl: "testnode/chatter"}
	result, err := testbed.Explore(t.Context(), endless, harness.ExploreOptions{Budget: 100 * time.Millisecond})
	if err != nil || result.Verdict == checkers.Fail || result.Exploration.Coverage != harness.Bounded || result.Exploration.Bounds[0].Name != "budget" {
		t.Fatalf("at the end of its budget: %+v, %v", result, err)
	}

	// It reports progress, and what is interrupted is no pass.
	ctx, interrupt := context.WithCancel(t.Context())
	options := harness.ExploreOptions{Budget: time.Hour, Progress: func(harness.ExplorationStats) { interrupt() }}
	if e := requireVerdict(t, checkers.Unknown)(testbed.Explore(ctx, endless, options)).Exploration; e.Runs == 0 || e.Coverage != harness.Bounded {
		t.Errorf("interrupted: %+v", e)
	}
}

// Ideal channels keep their guarantee in a run that no explorer steers.
func TestIdealChannelsSurviveAHunt(t *testing.T) {
	for _, impl := range []string{"election/lea", "mutex/ricart-agrawala"} {
		s := harness.Scenario{Impl: impl, Channels: harness.IdealChannels}
		requireVerdict(t, checkers.Pass)(testbed.Hunt(t.Context(), s, harness.HuntOptions{Runs: 64, Dir: t.TempDir()}))
	}
}
