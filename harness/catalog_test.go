package harness_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/impls"
	"example.com/squall/nemesis"
)

// Every flaw is found with no hint, and shrinks to a story and a scenario that
// fails on the flawed variant and passes on the correct algorithm.
func TestEveryFlawIsFoundAndShrunk(t *testing.T) {
	if testing.Short() {
		t.Skip("hunts are slow under the race detector")
	}
	for _, a := range impls.All() {
		correct, _, flawed := strings.Cut(a.Name, "+")
		if !flawed {
			continue
		}
		t.Run(a.Name, func(t *testing.T) {
			options := harness.HuntOptions{Runs: 10_000, Dir: t.TempDir()}
			found := requireVerdict(t, checkers.Fail)(testbed.Hunt(t.Context(), harness.Scenario{Impl: a.Name, Seed: 2}, options))
			if len(found.Faults) > 5 || found.Ops.Total() > 10 || found.OutsideModel != "" {
				t.Errorf("%d faults, %d operations, outside the model: %q", len(found.Faults), found.Ops.Total(), found.OutsideModel)
			}
			if witness := found.Worst().Witness; witness == nil || witness.Kind == "" {
				t.Errorf("check %s attached no witness with a kind", found.Worst().Name)
			}
			if replay := requireVerdict(t, checkers.Fail)(testbed.Replay(t.Context(), found.Dir, "")); replay.Digest != found.Digest {
				t.Error("the shrunk run replays to another digest")
			}
			regression, err := harness.LoadScenario(found.Regression)
			if err != nil {
				t.Fatal(err)
			}
			// The regression goes on past the story's end, so other checks may fail as well.
			same := func(c checkers.Result) bool { return c.Name == found.Worst().Name && c.Verdict == checkers.Fail }
			if again := requireVerdict(t, checkers.Fail)(testbed.Run(t.Context(), regression, t.TempDir())); !slices.ContainsFunc(again.Checks, same) {
				t.Errorf("the regression fails %s, and the story %s", again.Worst().Name, found.Worst().Name)
			}
			// A flaw of size has no correct counterpart.
			regression.Impl = correct
			if testbed.Validate(regression) == nil {
				requireVerdict(t, checkers.Pass)(testbed.Run(t.Context(), regression, t.TempDir()))
			}
		})
	}
}

// The first runs of a hunt also compare messages as values with messages as bytes.
func TestCorrectAlgorithmsRaiseNoAlarm(t *testing.T) {
	for _, a := range impls.All() {
		if a.Expect() == checkers.Pass {
			options := harness.HuntOptions{Runs: 500, Dir: t.TempDir()}
			if testing.Short() {
				options.Runs = 20
			}
			result := requireVerdict(t, checkers.Pass)(testbed.Hunt(t.Context(), harness.Scenario{Impl: a.Name}, options))
			if !strings.Contains(fmt.Sprint(result.Checks), "{deterministic pass") {
				t.Errorf("%s was not checked for determinism", a.Name)
			}
		}
	}
}

func runFaultFree(t *testing.T, s harness.Scenario) *harness.Result {
	s.On, s.Faults = harness.Sim, []nemesis.Kind{nemesis.None}
	return requireVerdict(t, checkers.Pass)(testbed.Run(t.Context(), s, t.TempDir()))
}

func TestCostFormulas(t *testing.T) {
	for n := 4; n <= 7; n++ {
		mutex := runFaultFree(t, harness.Scenario{Impl: "mutex/ricart-agrawala", Nodes: n, Rate: 30})
		if entries := mutex.Ops.OK / 2; mutex.Messages != entries*2*(n-1) {
			t.Errorf("%d entries on %d nodes cost %d messages", entries, n, mutex.Messages)
		}
		if got, m := runFaultFree(t, harness.Scenario{Impl: "agree/eig", Nodes: n}).Messages, (n-1)/3; got != (m+1)*n*(n-1) {
			t.Errorf("agreement on %d nodes cost %d messages", n, got)
		}
	}
}

func TestAFailureOnRealUDPShrinks(t *testing.T) {
	s := parseScenario(t, "{impl: testnode/panic, nodes: 5, plan: [{kind: loss, rate: 0.2}, {kind: partition, nodes: [n4]}]}")
	whole := requireVerdict(t, checkers.Fail)(testbed.Run(t.Context(), s, t.TempDir()))
	small := requireVerdict(t, checkers.Fail)(testbed.Shrink(t.Context(), whole.Dir, filepath.Join(t.TempDir(), "small")))
	if small.Worst().Name != "no-panic" || len(small.Faults) != 0 || small.Nodes != 2 {
		t.Errorf("it shrank to %d nodes and:\n%s", small.Nodes, strings.Join(small.Story, "\n"))
	}
}
