package harness_test

import (
	"slices"
	"testing"

	"example.com/squall/checkers"
	"example.com/squall/harness"
)

// The replay shows that the simulator finds on a disk what the real node did. The rate reaches a checkpoint of the log.
func TestTheLastNodeHasAllThatWasWritten(t *testing.T) {
	for name, keys := range map[string]string{
		"in turn":             "plan: [{kind: crash, nodes: [n0], start: 200ms}, {kind: crash, nodes: [n1], start: 700ms}]",
		"before it took over": "plan: [{kind: crash, nodes: [n0], start: 200ms}, {kind: crash, nodes: [n1], start: 300ms}]",
		"before it started":   "plan: [{kind: crash, nodes: [n0]}, {kind: crash, nodes: [n1], start: 600ms}]",
		"checkpoint":          "plan: [{kind: crash, nodes: [n0], start: 600ms}], rate: 1500, clients: 10",
		"mirrored":            "plan: [{kind: crash, nodes: [n0], start: 600ms}], rate: 1500, clients: 10, set: {sharing: mirrored}",
	} {
		forEachRuntime(t, name, "{impl: kv/shared-disk, "+keys+"}", func(t *testing.T, s harness.Scenario) {
			result, err := testbed.Run(t.Context(), s, t.TempDir())
			if err != nil {
				t.Fatal(err)
			}
			// A busy machine may break the time bound, and the replay must then say so too.
			excused := func(c checkers.Result) bool { return c.Name == "time-bound" && c.Verdict == checkers.Unknown }
			if result.Verdict != checkers.Pass && (s.On == harness.Sim || result.Verdict == checkers.Fail || !slices.ContainsFunc(result.Checks, excused)) {
				t.Fatalf("%+v", result.Checks)
			}
			if replay := requireVerdict(t, result.Verdict)(testbed.Replay(t.Context(), result.Dir, "")); replay.Digest != result.Digest {
				t.Errorf("the replay's digest is %s, not %s", replay.Digest, result.Digest)
			}
		})
	}
}

// Delay can leave two primaries. That breaks the algorithm's assumption even if the slow node crashes later.
func TestASplitByDelayIsNoFailure(t *testing.T) {
	s := parseScenario(t, `{impl: kv/primary-backup, on: sim, nodes: 2, plan: [
		{kind: latency, mode: bandwidth, bytes_per_second: 1, nodes: [n0], to: [n1], start: 100ms, duration: 400ms},
		{kind: crash, nodes: [n0], start: 900ms}]}`)
	if worst := requireVerdict(t, checkers.Unknown)(testbed.Run(t.Context(), s, t.TempDir())).Worst(); worst.Name != "linearizable" {
		t.Errorf("the cluster did not split: %v", worst)
	}
}
