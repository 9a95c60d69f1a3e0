package harness_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/impls"
	"example.com/squall/nemesis"
	"example.com/squall/node"
)

var fullSweep = flag.Bool("full-sweep", false, "make TestLongRunsPass run each kind of fault on its own, for 100 default durations and for 3 minutes")

// maxStepsPerSecond bounds the cost of a long run, for each second of its duration.
const maxStepsPerSecond = 30_000

func listLongRuns(a *harness.Algorithm) map[string]harness.Scenario {
	defaultDuration := a.DurationFor(time.Millisecond)
	if !*fullSweep {
		return map[string]harness.Scenario{"all": {Duration: 10 * defaultDuration}}
	}
	scenarios := map[string]harness.Scenario{"all": {Duration: 100 * defaultDuration}}
	for _, kind := range a.Tolerates.Kinds {
		scenarios[string(kind)] = harness.Scenario{Duration: 100 * defaultDuration, Faults: []nemesis.Kind{kind}}
	}
	target := []node.ID{1}
	if slices.Contains(a.Tolerates.Exempt, 1) {
		target = []node.ID{2}
	}
	for _, fault := range []nemesis.Fault{
		{Kind: nemesis.Pause, Nodes: target},
		{Kind: nemesis.Partition, Nodes: target},
		{Kind: nemesis.Crash, Nodes: target},
		{Kind: nemesis.Loss, Rate: 0.9},
		{Kind: nemesis.Reorder, Mode: nemesis.Stall, Nodes: target},
	} {
		if a.Tolerates.HasKind(fault.Kind) {
			fault.Steps = 2
			scenarios["scripted-"+string(fault.Kind)] = harness.Scenario{Duration: 3 * time.Minute, Plan: nemesis.Plan{fault}}
		}
	}
	return scenarios
}

func TestLongRunsPass(t *testing.T) {
	if testing.Short() {
		t.Skip("long runs are slow under the race detector")
	}
	for _, a := range impls.All() {
		if a.Expect() != checkers.Pass {
			continue
		}
		for name, s := range listLongRuns(&a) {
			t.Run(fmt.Sprintf("%s/%s", a.Name, name), func(t *testing.T) {
				s.Impl, s.Seed = a.Name, 1
				checks, stepCount, err := testbed.CheckInWorker(t.Context(), s)
				if err != nil {
					t.Fatal(err)
				}
				if worst := checkers.Worst(checks); worst.Verdict != checkers.Pass {
					t.Errorf("%v %s: %s", worst.Verdict, worst.Name, worst.Explanation)
				}
				t.Logf("%d steps", stepCount)
				if limit := int(maxStepsPerSecond * s.Duration.Seconds()); stepCount > limit {
					t.Errorf("%d steps, expected at most %d", stepCount, limit)
				}
			})
		}
	}
}

func TestBacklogAfterPauseIsNoFlood(t *testing.T) {
	if testing.Short() {
		t.Skip("long runs are slow under the race detector")
	}
	for name, text := range map[string]string{
		"pbft, 4s":  "{impl: kv/pbft, duration: 5s, plan: [{kind: pause, nodes: [n1], start: 500ms, duration: 4s}]}",
		"pbft, 40s": "{impl: kv/pbft, duration: 41s, plan: [{kind: pause, nodes: [n1], start: 500ms, duration: 40s}]}",
		"sequencer": "{impl: kv/sequencer, seed: 1, duration: 120s}",
	} {
		s := parseScenario(t, text)
		checks, stepCount, err := testbed.CheckInWorker(t.Context(), s)
		if err != nil {
			t.Fatal(err)
		}
		if worst := checkers.Worst(checks); worst.Verdict != checkers.Pass || stepCount > int(maxStepsPerSecond*s.Duration.Seconds()) {
			t.Errorf("%s: %+v after %d steps", name, worst, stepCount)
		}
	}
}
